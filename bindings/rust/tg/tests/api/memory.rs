use std::sync::{mpsc, Arc};
use std::thread;

use tg::{DType, Error, Jit, Layer, Optimizer};

use super::*;

// Objects and errors may cross threads.
const _: () = {
    const fn shared<T: Send + Sync>() {}
    shared::<(Tensor, Context, Layer, Optimizer, Error)>();
};

#[test]
fn a_tight_loop_of_large_tensors_stays_bounded() -> Result<()> {
    const BYTES: u64 = 1 << 20;
    let (context, device) = compiling();
    let data = vec![1f32; BYTES as usize / 4];
    for _ in 0..200 {
        tg::realize(&[-vector(&device, &data)])?;
    }
    assert!((BYTES..3 * BYTES).contains(&context.counter("peak_bytes")?));
    assert_eq!((context.counter("live_bytes")?, context.counter("live_tensors")?), (0, 0));
    Ok(())
}

#[test]
fn wrapped_data_is_not_copied_never_written_and_dropped_after_its_last_use() -> Result<()> {
    let (_, device) = compiling();
    let data: Arc<[f32]> = Arc::from([1.0, 2.0]);
    let x = Tensor::wrap(&device, &[2], data.clone());
    assert_eq!(x.data_pointer()?, data.as_ptr().cast());
    assert_refused(x.assign(0), ErrorKind::Argument, "readonly");
    assert_refused(x.flip(&[0]).assign(0), ErrorKind::Argument, "readonly");
    let copy = x.deep_clone();
    tg::realize(&[&copy])?;
    copy.assign(&copy + 1)?;
    assert_eq!(floats(copy), [2.0, 3.0]);

    let lazy = x * 2;
    assert_eq!(Arc::strong_count(&data), 2);
    assert_eq!(floats(lazy), [2.0, 4.0]);
    assert_eq!((Arc::strong_count(&data), &*data), (1, &[1.0, 2.0][..]));
    Ok(())
}

#[test]
fn neither_a_replay_nor_an_optimizer_writes_into_wrapped_data() -> Result<()> {
    let (context, device) = compiling();
    let data: Arc<[f32]> = Arc::from([1.0, 2.0]);
    let x = Tensor::wrap(&device, &[2], data.clone());

    let negate = Jit::new(&context, |[x]| x.assign(-&x).map(|()| []))?;
    for _ in 0..3 {
        let [] = negate.call(&[&vector(&device, &[5.0, 6.0])])?;
    }
    assert_refused(negate.call::<0>(&[&x]), ErrorKind::Argument, "readonly");

    let step = Optimizer::sgd(&[&x], 1.0).and_then(|optimizer| {
        x.sum(None, false).backward()?;
        optimizer.step()
    });
    assert_refused(step, ErrorKind::Argument, "readonly");
    assert_eq!(*data, [1.0, 2.0]);
    Ok(())
}

#[test]
fn a_shape_that_does_not_cover_the_data_is_refused_and_the_data_dropped() {
    let (_, device) = interpreting();
    let data: Arc<[u8]> = Arc::from([1, 2]);
    let too_many_axes = [[1; 16].as_slice(), &[2]].concat();
    for shape in [&[3][..], &[-1, -2], &[1 << 62, 1 << 62, 2], &too_many_axes] {
        let error = Tensor::wrap(&device, shape, data.clone()).check().unwrap_err();
        assert_eq!((error.kind(), Arc::strong_count(&data)), (ErrorKind::Shape, 1), "{error}");
    }
}

#[test]
fn raw_memory_has_strides_and_takes_assignments() -> Result<()> {
    let (_, device) = interpreting();
    let mut data = vec![1f32, 2.0, 3.0];
    let first = data.as_mut_ptr();
    // SAFETY: the tensor owns the vector, which is used only between calls and while it lives.
    unsafe {
        let unfit = Tensor::from_raw_parts(&device, &[2], Some(&[]), first, ());
        assert_refused(unfit.check(), ErrorKind::Shape, "strides");
        let x = Tensor::from_raw_parts(&device, &[2], Some(&[-2]), first.add(2), data);
        assert_eq!(floats(&x), [3.0, 1.0]);
        x.assign(9)?;
        assert_eq!((*first, *first.add(1)), (9.0, 2.0));
        *first = 4.0;
        x.mark_changed()?;
        assert_eq!(floats(x), [9.0, 4.0]);
    }
    Ok(())
}

/// Threads share a JIT, whose closure fails now and then, while another drops what they make.
fn stress(options: ContextOptions) -> Result<()> {
    let (context, device) = context_with(options);
    let weight = vector(&device, &[2.0]);
    let jit = Jit::new(&context, move |[x]| Ok([x * &weight]))?;
    let refuser = Jit::new(&context, |[x]| -> Result<[Tensor; 1]> {
        Err(Error::new(ErrorKind::Argument, format!("<{}>", x.to_f64()?)))
    })?;
    let (bin, rubbish) = mpsc::channel::<(Jit, Tensor)>();
    thread::scope(|scope| {
        scope.spawn(|| rubbish.into_iter().for_each(drop));
        for worker in 0..8 {
            let (jit, refuser, device, bin) = (&jit, &refuser, &device, bin.clone());
            scope.spawn(move || {
                for round in 0..200 {
                    let n = (1000 * worker + round) as f32;
                    let x = Tensor::wrap(device, &[1], vec![n]);
                    let [y] = jit.call(&[&x]).unwrap();
                    bin.send((jit.clone(), y.clone())).unwrap();
                    assert_eq!(floats(y), [2.0 * n]);
                    assert_refused(
                        refuser.call::<1>(&[&x]),
                        ErrorKind::Argument,
                        &format!("<{n}>"),
                    );
                }
            });
        }
        drop(bin);
    });
    drop(jit);
    assert_eq!((context.counter("live_tensors")?, context.counter("live_bytes")?), (0, 0));
    Ok(())
}

/// `process::exit` runs C's exit handlers while the other threads go on.
#[test]
fn the_process_exits_while_threads_compile_and_replay() -> Result<()> {
    const AS_CHILD: &str = "TG_TEST_AS_CHILD";
    const STATUS: i32 = 42;
    if env::var_os(AS_CHILD).is_none() {
        let mut child = process::Command::new(env::current_exe()?);
        let ended = child.args(["the_process_exits", "--nocapture"]).env(AS_CHILD, "1").output()?;
        assert_eq!(String::from_utf8_lossy(&ended.stderr), "");
        assert_eq!(ended.status.code(), Some(STATUS));
        return Ok(());
    }
    let (context, device) = context_with(ContextOptions::new().threads(2));
    let random = |shape: &[i64]| Tensor::rand(&device, DType::Float32, shape);
    let (jit, x) = (Jit::new(&context, |[x]| Ok([x.matmul(&x)]))?, random(&[128, 128]));
    let works: [&(dyn Fn(i64) -> Result<()> + Sync); 2] =
        [&|_| jit.call::<1>(&[&x]).map(drop), &|round| {
            random(&[round]).max(None, false).to_f64().map(drop)
        }];
    let (busy, waiting) = mpsc::channel();
    thread::scope(|scope| {
        for work in works {
            let busy = &busy;
            scope.spawn(move || {
                for round in 1.. {
                    let outcome = work(round);
                    if round == 4 {
                        busy.send(outcome).unwrap();
                    }
                }
            });
        }
        let worked = waiting.iter().take(works.len()).all(|outcome| outcome.is_ok());
        process::exit(if worked { STATUS } else { 1 })
    })
}

#[test]
fn many_threads_replay_one_jit() -> Result<()> {
    stress(ContextOptions::new())
}

#[test]
fn many_threads_run_one_closure() -> Result<()> {
    stress(ContextOptions::new().jit(false))
}
