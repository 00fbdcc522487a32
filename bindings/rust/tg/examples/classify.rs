//! Classifies the Fashion-MNIST test set from several threads, with the file that scripts/demo
//! saves. It knows nothing of the network, and needs no compiler.
//!
//! Usage: cargo run --release --example classify FILE [DATA_DIR]

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, thread};

use tg::options::{ContextOptions, LoadOptions};
use tg::{Context, Device, Jit, Tensor};

const DEFAULT_DATA: &str = "/usr/share/datasets/fashion-mnist";
const SIDE: i64 = 28;
const IMAGE_BYTES: usize = (SIDE * SIDE) as usize;
const BATCH: usize = 64;
const THREADS: usize = 4;

/// The data of an IDX file with this many axes, which may have ".gz" after its name.
fn read_idx(path: PathBuf, axes: usize) -> Result<Vec<u8>, Box<dyn Error>> {
    let path = if path.exists() { path } else { path.with_extension("gz") };
    // With --force, gzip passes on as it is what is not compressed.
    let gzip = Command::new("gzip").args(["-dc", "--force", "--"]).arg(&path).output()?;
    if !gzip.status.success() {
        return Err(String::from_utf8_lossy(&gzip.stderr).trim().into());
    }
    let mut bytes = gzip.stdout;
    let header = 4 * (1 + axes);
    if bytes.len() < header || bytes[..4] != [0, 0, 8, axes as u8] {
        return Err(format!("{}: not an IDX file with {axes} axes", path.display()).into());
    }
    Ok(bytes.split_off(header))
}

/// How many of the images the model gets right.
fn score(device: &Device, model: &Jit, images: &[u8], labels: &[u8]) -> tg::Result<usize> {
    let mut correct = 0;
    for (images, labels) in images.chunks(BATCH * IMAGE_BYTES).zip(labels.chunks(BATCH)) {
        let images = Tensor::from_slice(device, &[labels.len() as i64, 1, SIDE, SIDE], images);
        let [classes] = model.call(&[&images])?;
        let classes = classes.to_vec::<i32>()?;
        correct += classes.iter().zip(labels).filter(|&(&a, &b)| a == i32::from(b)).count();
    }
    Ok(correct)
}

fn classify(file: &Path, data: &Path) -> Result<(), Box<dyn Error>> {
    let images = read_idx(data.join("t10k-images-idx3-ubyte"), 3)?;
    let labels = read_idx(data.join("t10k-labels-idx1-ubyte"), 1)?;
    let count = labels.len();
    if count == 0 || images.len() != count * IMAGE_BYTES {
        return Err(format!("{} bytes of images for {count} labels", images.len()).into());
    }

    let device = Context::new_with(&ContextOptions::new().compiler(false))?.default_device()?;
    // SAFETY: this runs the file's machine code, and the user named it as one would a program.
    let trusting = unsafe { LoadOptions::new().trust(true) };
    let model: Jit = tg::load_with(&device, file, &trusting)?;

    let share = count.div_ceil(THREADS);
    let correct = thread::scope(|scope| {
        let workers: Vec<_> = (images.chunks(share * IMAGE_BYTES).zip(labels.chunks(share)))
            .map(|(images, labels)| scope.spawn(|| score(&device, &model, images, labels)))
            .collect();
        let scores = workers.into_iter().map(|worker| worker.join().expect("no worker panics"));
        scores.sum::<tg::Result<usize>>()
    })?;
    println!("accuracy from the file: {:.4}, {count} images", correct as f64 / count as f64);
    Ok(())
}

fn main() -> ExitCode {
    let arguments: Vec<PathBuf> = env::args_os().skip(1).map(PathBuf::from).collect();
    let outcome = match &arguments[..] {
        [file] => classify(file, Path::new(DEFAULT_DATA)),
        [file, data] => classify(file, data),
        _ => Err("usage: classify FILE [DATA_DIR]".into()),
    };
    if let Err(error) = &outcome {
        eprintln!("error: {error}");
    }
    ExitCode::from(u8::from(outcome.is_err()))
}
