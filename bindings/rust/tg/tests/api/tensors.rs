use tg::{AnyObject, Blob, DType, Dict, Element, Object};

use super::*;

#[test]
fn every_element_type_comes_back_as_it_went_in() {
    fn round_trip<T: Element + PartialEq + Debug>(device: &Device, values: [T; 2]) {
        let x = Tensor::from_slice(device, &[2, 1], &values);
        assert_eq!((x.dtype().unwrap(), x.shape().unwrap()), (T::DTYPE, vec![2, 1]));
        assert_eq!(T::DTYPE.size(), size_of::<T>());
        assert_eq!(x.to_vec::<T>().unwrap(), values);
        assert_eq!(x.slice(0, 1, 2, 1).item::<T>().unwrap(), values[1]);
        let mut reversed = values;
        x.flip(&[0]).read_into(&mut reversed).unwrap();
        assert_eq!(reversed, [values[1], values[0]]);
    }
    let (_, device) = interpreting();
    macro_rules! extremes {
        ($($t:ty),*) => { $(round_trip(&device, [<$t>::MIN, <$t>::MAX]);)* };
    }
    extremes!(i8, i16, i32, i64, u8, u16, u32, u64, f32, f64);
    round_trip(&device, [true, false]);
}

#[test]
fn empty_tensors_scalars_and_raw_bytes_are_read() -> Result<()> {
    let (_, device) = interpreting();
    assert_eq!(floats(Tensor::from_slice::<f32>(&device, &[0, 3], &[])), []);
    let scalar = Tensor::from_slice(&device, &[], &[7u8]);
    assert_eq!((scalar.ndim()?, scalar.numel()?, scalar.to_f64()?), (0, 1, 7.0));
    let half = Tensor::from_data(&device, DType::Float16, &[1], &[0x00, 0x3c]);
    assert_eq!(half.to_bytes()?, [0x00, 0x3c]);
    assert_eq!(format!("{half:?}"), "Tensor(float16 [1])");
    Ok(())
}

#[test]
fn reads_that_do_not_fit_are_refused() {
    let (_, device) = interpreting();
    let x = vector(&device, &[1.0, 2.0]);
    assert_refused(x.to_vec::<i32>(), ErrorKind::DType, "is float32, not int32");
    assert_refused(x.item::<f32>(), ErrorKind::Shape, "one element, not shape [2]");
    assert_refused(x.read_into(&mut [0f32; 3]), ErrorKind::Shape, "8 bytes, not 12");
    assert_refused(x.dim(1), ErrorKind::Shape, "axis 1");
    let huge = x.expand(&[1 << 46, 2]);
    assert_refused(huge.to_vec::<f32>(), ErrorKind::Memory, "out of memory");
    assert_refused(x.chunk(0, usize::MAX), ErrorKind::Argument, "past 2^24");
    let short = Tensor::from_slice(&device, &[3], &[1f32]);
    assert_refused(short.check(), ErrorKind::Shape, "12 bytes");
}

#[test]
fn an_error_travels_until_a_result_is_asked_for() {
    let (_, device) = interpreting();
    let x = Tensor::ones(&device, DType::Float32, &[2, 3]);
    let y = (1.0 - (x.matmul(&x) + &x).relu() * 2).sum(None, false);
    for result in [y.to_vec::<f32>().map(drop), y.shape().map(drop), y.backward(), x.assign(&y)] {
        assert_refused(result, ErrorKind::Shape, "matmul: cannot multiply (2, 3) by (2, 3)");
    }
    assert!(format!("{y:?}").starts_with("Tensor(error: matmul"));
    // So do the binding's own errors.
    assert_refused(x.index("0\0", &[]).exp().check(), ErrorKind::Argument, "zero byte");
    assert_refused((&x + u64::MAX).exp().check(), ErrorKind::Argument, "past the range of int64");
}

#[test]
fn operators_take_owned_tensors_borrowed_ones_and_numbers() {
    let (_, device) = interpreting();
    let (a, b) = (vector(&device, &[7.0]), vector(&device, &[-2.0]));
    macro_rules! every_mix {
        ($($operator:tt $compound:tt),*) => {$({
            let mut compound = a.clone();
            compound $compound &b;
            let mixes = [
                &a $operator &b, a.clone() $operator &b, &a $operator b.clone(),
                a.clone() $operator b.clone(), &a $operator -2.0, a.clone() $operator -2f32,
                &a $operator -2, 7.0 $operator &b, 7 $operator b.clone(), compound,
            ];
            assert_eq!(mixes.map(floats), [[7f32 $operator -2.0]; 10], stringify!($operator));
        })*};
    }
    every_mix!(+ +=, - -=, * *=, / /=, % %=);
    assert_eq!((floats(-&a), floats(a)), (vec![-7.0], vec![7.0]));
}

#[test]
fn integer_operators_agree_with_rusts_and_keep_the_dtype() -> Result<()> {
    let (_, device) = interpreting();
    let n = Tensor::from_slice(&device, &[], &[-13i8]);
    let results = [&n & 6, 6 | &n, &n ^ &n, &n << 2, &n >> 1, !&n, &n % 4usize];
    let expected = [-13 & 6, 6 | -13, 0, -13 << 2, -13 >> 1, !-13, -13 % 4];
    assert_eq!(results.map(|x| x.item::<i8>().unwrap()), expected);
    assert!((true & n.lt(0)).item::<bool>()?);
    Ok(())
}

#[test]
fn optional_arguments_lists_and_several_results_pass_through() -> Result<()> {
    let (_, device) = interpreting();
    let x = Tensor::from_slice(&device, &[2, 2], &[4f32, 1.0, 2.0, 3.0]);
    assert_eq!(floats(x.sum(None, false)), [10.0]);
    assert_eq!(floats(x.sum(Some(&[0]), false)), [6.0, 4.0]);
    assert_eq!(floats(x.sum(Some(&[]), false)), floats(&x));
    assert_eq!(floats(x.clamp(2, None)), [4.0, 2.0, 2.0, 3.0]);
    assert_eq!(floats(x.gt(2).where_(&x, 0)), [4.0, 0.0, 0.0, 3.0]);
    assert_eq!(floats(x.index("?, ::-1", &[&1])), [3.0, 2.0]);
    assert_eq!(floats(x.rearrange("a b -> (b a)", None)), [4.0, 2.0, 1.0, 3.0]);

    let (values, indices) = x.sort(1, false)?;
    assert_eq!(floats(values), [1.0, 4.0, 2.0, 3.0]);
    assert_eq!(indices.to_vec::<i32>()?, [1, 0, 0, 1]);
    let rows = x.chunk(0, 5)?;
    assert_eq!(rows.len(), 2);
    assert_eq!(tg::cat(&rows, 1).shape()?, [1, 4]);
    assert_refused(x.sort(2, false), ErrorKind::Shape, "axis 2");
    Ok(())
}

#[test]
fn a_clone_is_the_same_tensor_and_a_deep_clone_is_not() -> Result<()> {
    let (_, device) = interpreting();
    let x = vector(&device, &[1.0, 2.0]);
    let (same, copy) = (x.clone(), x.deep_clone());
    x.assign(5)?;
    drop(x);
    assert_eq!((floats(same), floats(copy)), (vec![5.0, 5.0], vec![1.0, 2.0]));
    Ok(())
}

#[test]
fn devices_have_names_and_numbers_follow_their_tensor() -> Result<()> {
    let (context, device) = interpreting();
    assert_eq!(context.devices()?.names()[0], "CPU");
    let x = vector(&device, &[1.0]);
    let moved = 2.0 * x.to(&context.device("CPU:1")?) + 1;
    assert_eq!((moved.device()?.name(), floats(&moved)), ("CPU:1".into(), vec![3.0]));
    assert_refused((moved + x).check(), ErrorKind::Device, "CPU:1");
    assert_refused(context.device("abacus"), ErrorKind::Device, "abacus");
    assert_refused(context.counter("beans"), ErrorKind::Argument, "beans");
    Ok(())
}

#[test]
fn a_dict_gives_its_entries_only_as_what_they_are() -> Result<()> {
    let (_, device) = interpreting();
    let dict = Dict::from_entries([("x", &vector(&device, &[1.0]))])?;
    assert_eq!(floats(&dict.tensors()?[0]), [1.0]);
    dict.set("note", &Blob::new(b"a\0b")?)?;
    assert_eq!(&*dict.get::<Blob>("note")?, b"a\0b");
    let entries = dict.entries::<AnyObject>()?;
    let kinds: Vec<_> =
        entries.iter().map(|(name, any)| format!("{name} {}", any.kind())).collect();
    assert_eq!(kinds, ["x tensor", "note blob"]);
    let mixed = Dict::from_entries([("device", &device.to_any()), ("dict", &dict.to_any())])?;
    assert_eq!(mixed.get::<Dict>("dict")?.len(), 2);
    assert_refused(dict.get::<Tensor>("note"), ErrorKind::Argument, "kind tensor, not blob");
    assert_refused(dict.get::<Tensor>("y"), ErrorKind::Argument, "no entry \"y\"");
    assert_refused(dict.tensors(), ErrorKind::Argument, "note");
    Ok(())
}

#[test]
fn handles_pass_to_and_from_the_c_interface() {
    let (_, device) = interpreting();
    let x = vector(&device, &[1.0]);
    // SAFETY: `x` is live, and the result is a new tensor.
    let negated = unsafe { Tensor::from_raw(tg::sys::tg_neg(x.as_raw())) };
    assert_eq!(floats(negated), [-1.0]);
    assert_eq!(tg::version(), env!("CARGO_PKG_VERSION"));
}
