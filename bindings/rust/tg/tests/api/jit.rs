use std::num::ParseIntError;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread;

use tg::options::JitOptions;
use tg::{DType, Dict, Error, Graph, Jit, Token};

use super::*;

#[test]
fn the_closure_runs_twice_and_is_dropped_with_the_jit() -> Result<()> {
    let (context, device) = compiling();
    let runs = Arc::new(AtomicUsize::new(0));
    let counted = runs.clone();
    let jit = Jit::new(&context, move |[a, b]| {
        counted.fetch_add(1, SeqCst);
        Ok([&a + &b, a * b])
    })?;
    for n in [1.0, 2.0, 3.0, 4.0] {
        let outputs = jit.call(&[&vector(&device, &[n]), &vector(&device, &[5.0])])?;
        assert_eq!(outputs.map(floats), [[n + 5.0], [n * 5.0]]);
    }
    assert_eq!(runs.load(SeqCst), 2);
    assert!(jit.kernel_count() > 0);
    let longer = vector(&device, &[1.0, 2.0]);
    assert_refused(jit.call::<2>(&[&longer, &longer.deep_clone()]), ErrorKind::Jit, "(2");
    drop(jit);
    assert_eq!(Arc::strong_count(&runs), 1);
    Ok(())
}

#[test]
fn wrong_counts_and_outputs_that_hold_errors_fail_the_call() -> Result<()> {
    let (context, device) = interpreting();
    let x = vector(&device, &[1.0]);
    let jit = Jit::new(&context, |[x]| Ok([x.reshape(&[3])]))?;
    assert_refused(jit.call::<1>(&[]), ErrorKind::Jit, "0 arguments, but the function takes 1");
    assert_refused(jit.call::<2>(&[&x]), ErrorKind::Jit, "2 outputs, but the function gives 1");
    assert_refused(jit.call::<1>(&[&x]), ErrorKind::Shape, "reshape");
    Ok(())
}

#[test]
fn replacing_a_tensor_instead_of_assigning_to_it_is_refused() -> Result<()> {
    let (context, device) = compiling();
    let total = Mutex::new(vector(&device, &[0.0]));
    let jit = Jit::new_with(&context, &JitOptions::new().warmup(0), move |[x]| {
        let mut total = total.lock().unwrap();
        *total += x;
        Ok([&*total * 2])
    })?;
    assert_refused(jit.call::<1>(&[&vector(&device, &[1.0])]), ErrorKind::Jit, "assign");
    Ok(())
}

/// A JIT inside a JIT, whose inner closure runs `fail` until the flag is cleared.
fn failing(context: &Context, warmup: i64, fail: fn() -> Result<()>) -> (Jit, Arc<AtomicBool>) {
    let flag = Arc::new(AtomicBool::new(true));
    let fails = flag.clone();
    let inner = Jit::new(context, move |[x]| {
        if fails.load(SeqCst) {
            fail()?;
        }
        Ok([-x])
    });
    let (inner, options) = (inner.unwrap(), JitOptions::new().warmup(warmup));
    (Jit::new_with(context, &options, move |[x]| inner.call::<1>(&[&x])).unwrap(), flag)
}

#[test]
fn the_closures_error_comes_back_as_itself() -> Result<()> {
    let (context, device) = compiling();
    let x = vector(&device, &[1.0]);
    let parse = || "x".parse::<i32>().map(drop).map_err(|e| Error::new(ErrorKind::Format, e));
    for warmup in [0, 1] {
        let (jit, fails) = failing(&context, warmup, parse);
        let error = jit.call::<1>(&[&x]).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Format);
        assert_eq!(error.downcast::<ParseIntError>()?, "x".parse::<i32>().unwrap_err());
        // The next error is its own, and the next good call works.
        assert_refused(x.dim(9), ErrorKind::Shape, "axis 9");
        fails.store(false, SeqCst);
        assert_eq!(jit.call(&[&x])?.map(floats), [[-1.0]]);
    }
    Ok(())
}

#[test]
fn the_closures_panic_goes_on_in_the_caller() -> Result<()> {
    let (context, device) = compiling();
    let x = vector(&device, &[1.0]);
    for warmup in [0, 1] {
        let (jit, fails) = failing(&context, warmup, || panic::resume_unwind(Box::new(42u8)));
        let payload = panic::catch_unwind(AssertUnwindSafe(|| jit.call::<1>(&[&x]))).unwrap_err();
        assert_eq!(payload.downcast_ref(), Some(&42u8));
        fails.store(false, SeqCst);
        assert_eq!(jit.call(&[&x])?.map(floats), [[-1.0]]);
    }
    assert_eq!(context.counter("live_tensors")?, 1);
    Ok(())
}

#[test]
fn a_panic_in_dropping_the_closure_stays_out_of_c() -> Result<()> {
    struct Brittle(Arc<AtomicBool>);
    impl Drop for Brittle {
        fn drop(&mut self) {
            self.0.store(true, SeqCst);
            panic::resume_unwind(Box::new(()));
        }
    }
    let (context, _) = interpreting();
    let dropped = Arc::new(AtomicBool::new(false));
    let brittle = Brittle(dropped.clone());
    let refused = Jit::new_with(&context, &JitOptions::new().warmup(-1), move |[x]| {
        let _owned = &brittle;
        Ok([x])
    });
    assert_refused(refused, ErrorKind::Argument, "warmup");
    assert!(dropped.load(SeqCst));
    Ok(())
}

#[test]
fn another_thread_cancels_calls_through_a_token() -> Result<()> {
    let (context, device) = compiling();
    let x = vector(&device, &[1.0]);
    let (jit, token) = (Jit::new(&context, |[x]| Ok([-x]))?, Token::new()?);
    assert_eq!(jit.call_cancellable(&[&x], &token)?.map(floats), [[-1.0]]);
    let stopped = thread::scope(|scope| {
        scope.spawn(|| token.cancel().unwrap());
        loop {
            if let failure @ Err(_) = jit.call_cancellable::<1>(&[&x], &token) {
                break failure;
            }
        }
    });
    assert_refused(stopped, ErrorKind::Cancelled, "cancel");
    assert_refused(tg::realize_cancellable(&[&x + 1], &token), ErrorKind::Cancelled, "cancel");
    assert_eq!(jit.call(&[&x])?.map(floats), [[-1.0]]);

    let named = Jit::new_dict(&context, |inputs| Ok(inputs.clone()))?;
    let stopped = named.call_dict_cancellable(&Dict::from_entries([("x", &x)])?, &token);
    assert_refused(stopped, ErrorKind::Cancelled, "cancel");
    Ok(())
}

#[test]
fn a_closure_over_vectors_tells_its_interface_once_captured() -> Result<()> {
    let (context, device) = compiling();
    let jit = Jit::new_vec(&context, |inputs| Ok(inputs.into_iter().map(|x| -x).collect()))?;
    let inputs = [vector(&device, &[1.0]), vector(&device, &[2.0, 3.0])];
    for _ in 0..2 {
        assert_refused(jit.outputs(), ErrorKind::Jit, "captured nothing");
        assert_eq!(floats(&jit.call_vec(&inputs, 2, None)?[1]), [-2.0, -3.0]);
    }
    assert_eq!(jit.inputs()?.names(), ["input_0", "input_1"]);
    assert_eq!(jit.outputs()?.get::<Tensor>("output_1")?.shape()?, [2]);
    Ok(())
}

#[test]
fn names_and_a_dynamic_axis_need_one_capture() -> Result<()> {
    let (context, device) = compiling();
    let jit = Jit::new_dict_with(&context, &JitOptions::new().warmup(0), |inputs| {
        let x: Tensor = inputs.get("x")?;
        assert_refused(x.shape(), ErrorKind::Jit, "use dim_sym");
        assert_eq!(format!("{x:?}"), "Tensor(float32 [?])");
        Dict::from_entries([("column", &-x.reshape_sym(&[&x.dim_sym(0), &1]))])
    })?;
    jit.set_dynamic(0, 0, "n", 1, 8)?;
    for n in [2, 5] {
        let inputs = Dict::from_entries([("x", &vector(&device, &vec![3.0; n]))])?;
        let column: Tensor = jit.call_dict(&inputs)?.get("column")?;
        assert_eq!((column.shape()?, floats(column)), (vec![n as i64, 1], vec![-3.0; n]));
    }
    assert!(tg::describe(&jit)?.replace(' ', "").contains("\"captures\":1"));
    Ok(())
}

#[test]
fn a_graph_with_a_variable_compiles_once_for_all_its_values() -> Result<()> {
    let (context, device) = compiling();
    let length = |value| Tensor::variable(&device, "length", 1, 4, value);
    let (x, n) = (Tensor::input(&device, DType::Float32, &[4]), length(1));
    let outputs = Dict::from_entries([("sum", &x.slice_sym(0, 0, &n, 1).sum(None, false))])?;
    let jit = Graph::new(&Dict::from_entries([("x", &x), ("n", &n)])?, &outputs)?.compile()?;
    let compiled = context.counter("kernels_compiled")?;
    for (value, sum) in [(2, 3.0), (4, 10.0)] {
        let inputs = [vector(&device, &[1.0, 2.0, 3.0, 4.0]), length(value)];
        assert_eq!(floats(&jit.call_vec(&inputs, 1, None)?[0]), [sum]);
    }
    assert_eq!(context.counter("kernels_compiled")?, compiled);
    Ok(())
}
