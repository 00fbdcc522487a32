use tg::options::{ContextSetOptions, ExportGraphFormat, ExportGraphOptions, JitOptions};
use tg::{DType, Dict, Graph, Jit};

use super::*;

#[test]
fn a_graph_is_exported_as_json_and_dot() -> Result<()> {
    let (context, device) = compiling();
    let sum = vector(&device, &[1.0, 2.0]) + vector(&device, &[3.0, 4.0]);
    let json = tg::export_graph(&sum)?;
    assert!(json.contains(r#""op":"add""#) && !json.contains(r#""kernels""#), "{json}");
    assert!(!sum.is_realized());

    let jit = Jit::new_with(&context, &JitOptions::new().warmup(0), |[x]| Ok([-x]))?;
    assert_refused(tg::export_graph(&jit), ErrorKind::Jit, "captured nothing");
    assert_eq!(jit.call(&[&sum])?.map(floats), [[-4.0, -6.0]]);
    let export = |format| tg::export_graph_with(&jit, &ExportGraphOptions::new().format(format));
    assert!(export(ExportGraphFormat::Json)?.contains(r#""kernels":[{"#));
    assert!(export(ExportGraphFormat::Dot)?.starts_with("digraph"));
    assert_refused(tg::export_graph(&device), ErrorKind::Argument, "device");
    Ok(())
}

#[test]
fn a_compiled_graph_is_called_in_order_without_a_capture() -> Result<()> {
    let (context, device) = compiling();
    for captures in [false, true] {
        context.set(&ContextSetOptions::new().jit(captures))?;
        let x = Tensor::input(&device, DType::Float32, &[2]);
        let outputs = Dict::from_entries([("twice", &(&x * 2)), ("negative", &-&x)])?;
        let jit = Graph::new(&Dict::from_entries([("x", &x)])?, &outputs)?.compile()?;
        jit.reset()?;
        let results = jit.call(&[&vector(&device, &[1.0, 2.0])])?;
        assert_eq!(results.map(floats), [[2.0, 4.0], [-1.0, -2.0]]);
    }
    Ok(())
}
