//! All tests are in one program, since each program takes long to link.

#[cfg(feature = "ndarray")]
mod arrays;
mod files;
mod graphs;
mod jit;
mod memory;
mod onnx;
mod options;
mod tensors;
mod training;

use std::fmt::Debug;
use std::path::PathBuf;
use std::{env, fs, process};

use tg::options::ContextOptions;
use tg::{Context, Device, ErrorKind, Result, Tensor};

fn context_with(options: ContextOptions) -> (Context, Device) {
    let context = Context::new_with(&options).unwrap();
    let device = context.default_device().unwrap();
    (context, device)
}

/// For tests of kernels and the JIT.
fn compiling() -> (Context, Device) {
    context_with(ContextOptions::new())
}

/// For tests of the binding's own work, which need not wait for the compiler.
fn interpreting() -> (Context, Device) {
    context_with(ContextOptions::new().interpret(true))
}

fn vector(device: &Device, values: &[f32]) -> Tensor {
    Tensor::from_slice(device, &[values.len() as i64], values)
}

#[track_caller]
fn floats(tensor: impl AsRef<Tensor>) -> Vec<f32> {
    tensor.as_ref().to_vec().unwrap()
}

#[track_caller]
fn assert_refused<T: Debug>(result: Result<T>, kind: ErrorKind, words: &str) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    assert!(error.to_string().contains(words), "{words:?} is not in: {error}");
}

/// A file or a folder that is removed afterwards.
struct Scratch(PathBuf);

impl Scratch {
    fn new(name: &str) -> Self {
        Self(env::temp_dir().join(format!("tg-{}-{name}", process::id())))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.0).or_else(|_| fs::remove_dir_all(&self.0));
    }
}
