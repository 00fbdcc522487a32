//! The Rust program of check_exchange.py, which says what it does.

use std::fmt::LowerHex;

use tg::options::JitOptions;
use tg::{Context, DType, Device, Dict, Element, Jit, Result, Tensor};

fn square<T: Element>(device: &Device, values: [T; 4]) -> Tensor {
    Tensor::from_slice(device, &[2, 2], &values)
}

fn save(context: &Context, device: &Device, folder: &str) -> Result<()> {
    let x = Tensor::randn(device, DType::Float32, &[4, 3]);
    let w = Tensor::randn(device, DType::Float32, &[3, 5]);
    let (weight, at_once) = (w.clone(), JitOptions::new().warmup(0));
    let model = Jit::new_with(context, &at_once, move |[x]| Ok([x.matmul(&weight).softmax(-1)]))?;
    let [y] = model.call(&[&x])?;
    tg::save(&model, format!("{folder}/model"))?;

    let floats = square(device, [-0.0, 1e-45, f32::INFINITY, 0.1]);
    let tensors = Dict::from_entries([
        ("bool", &square(device, [true, false, false, true])),
        ("uint8", &square(device, [0u8, 1, 128, 255])),
        ("int64", &square(device, [i64::MIN, -1, (1 << 53) + 1, i64::MAX])),
        ("float16", &floats.cast(DType::Float16)),
        ("bfloat16", &floats.cast(DType::BFloat16)),
        ("float32", &floats),
        ("float64", &square(device, [-0.0, 5e-324, f64::NEG_INFINITY, 0.1])),
        ("x", &x),
        ("w", &w),
        ("y", &y),
    ])?;
    tg::save(&tensors, format!("{folder}/tensors"))
}

fn hex<T: Element, Bits: LowerHex>(tensor: &Tensor, bits: fn(T) -> Bits) -> Result<String> {
    let words: Vec<_> = tensor.to_vec()?.into_iter().map(|x| format!("{:x}", bits(x))).collect();
    Ok(words.join(" "))
}

fn bits_of(tensor: &Tensor) -> Result<String> {
    match tensor.dtype()? {
        DType::Bool => hex(tensor, |b: bool| u8::from(b)),
        DType::UInt8 => hex(tensor, |n: u8| n),
        DType::Int64 => hex(tensor, |n: i64| n),
        DType::Float16 | DType::BFloat16 => hex(&tensor.bitcast(DType::UInt16), |n: u16| n),
        DType::Float64 => hex(tensor, f64::to_bits),
        _ => hex(tensor, f32::to_bits),
    }
}

fn show(device: &Device, folder: &str) -> Result<()> {
    let tensors: Dict = tg::load(device, format!("{folder}/tensors"))?;
    for (name, tensor) in tensors.entries()? {
        println!("{name} {}", bits_of(&tensor)?);
    }
    let model: Jit = tg::load(device, format!("{folder}/model"))?;
    let [output] = model.call(&[&tensors.get("x")?])?;
    println!("output {}", bits_of(&output)?);
    Ok(())
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().collect();
    let context = Context::new()?;
    let device = context.default_device()?;
    if arguments[1] == "save" {
        context.seed(arguments[3].parse().expect("the seed is a number"))?;
        return save(&context, &device, &arguments[2]);
    }
    arguments[2..].iter().try_for_each(|folder| show(&device, folder))
}
