use tg::options::{OnnxGraphOptions, OnnxOpenOptions};
use tg::{Dict, Onnx, Optimizer};

use super::*;

const DENSE: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../../../tests/format/fixtures/onnx/dense.onnx");

#[test]
fn an_onnx_model_runs_and_trains() -> Result<()> {
    let (_, device) = interpreting();
    let model = Onnx::open_with(&device, DENSE, &OnnxOpenOptions::new().outputs(&["hidden"]))?;
    let graph = model.graph_with(None, &OnnxGraphOptions::new().dims(&["batch:1..8"]))?;
    let x = Tensor::from_slice(&device, &[1, 2], &[1.0f32, 1.0]);
    let inputs = Dict::from_entries([("x", &x)])?;
    let hidden = || graph.apply(&inputs)?.get::<Tensor>("hidden");
    assert_eq!(floats(hidden()?), [4.0, -2.0]);

    let optimizer = Optimizer::sgd(&tg::parameters(&model)?.tensors()?, 0.5)?;
    hidden()?.sum(None, false).backward()?;
    optimizer.step()?;
    assert_eq!(floats(hidden()?), [3.0, -3.0]);
    assert_refused(Onnx::open_bytes(&device, &[8]), ErrorKind::Format, "ONNX");
    Ok(())
}
