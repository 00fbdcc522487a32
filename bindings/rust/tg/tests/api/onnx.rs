use tg::options::{OnnxGraphOptions, OnnxOpenOptions};
use tg::{Dict, Graph, Onnx, Optimizer};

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
    let one_name = OnnxOpenOptions::new().outputs(&["hidden,y"]);
    assert_refused(Onnx::open_with(&device, DENSE, &one_name), ErrorKind::Argument, "hidden,y");
    Ok(())
}

/// A field of a protocol buffer, of fewer than 128 bytes.
fn field(number: u8, parts: &[&[u8]]) -> Vec<u8> {
    let bytes = parts.concat();
    [&[(number << 3) | 2, bytes.len() as u8][..], &bytes].concat()
}

/// A model whose output "y" is the negation of "w", two floats in the file "w.bin".
fn model_with_external_data() -> Vec<u8> {
    let (two_floats, is_external) = ([0x08, 2, 0x10, 1], [0x70, 1]);
    let (ir_version, opset) = ([0x08, 8], [0x10, 17]);
    let location = field(13, &[&field(1, &[b"location"]), &field(2, &[b"w.bin"])]);
    let weight = field(5, &[&two_floats, &field(8, &[b"w"]), &location, &is_external]);
    let node = field(1, &[&field(1, &[b"w"]), &field(2, &[b"y"]), &field(4, &[b"Neg"])]);
    let output = field(12, &[&field(1, &[b"y"])]);
    [ir_version.to_vec(), field(7, &[&node, &weight, &output]), field(8, &[&opset])].concat()
}

#[test]
fn external_data_is_found_and_then_no_longer_needed() -> Result<()> {
    let (_, device) = interpreting();
    let folder = Scratch::new("external");
    let (model, data) = (folder.0.join("m.onnx"), folder.0.join("w.bin"));
    fs::create_dir(&folder.0)?;
    fs::write(&model, model_with_external_data())?;
    fs::write(&data, [1f32, 2.0].map(f32::to_le_bytes).concat())?;
    let graphs = [tg::load::<Graph>(&device, &model)?, Onnx::open(&device, &model)?.graph(None)?];
    fs::write(&data, [0; 8])?;
    for graph in graphs {
        assert_eq!(floats(graph.apply(&Dict::new()?)?.get::<Tensor>("y")?), [-1.0, -2.0]);
    }
    Ok(())
}
