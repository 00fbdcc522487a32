//! Trains a small network under the JIT to tell three interleaved spirals apart.
//!
//! Usage: cargo run --release --example train

use std::f64::consts::TAU;

use tg::options::AdamwOptions;
use tg::{Context, DType, Device, Dict, Jit, Layer, Optimizer, Result, Tensor};

const CLASSES: i64 = 3;
const HIDDEN: i64 = 64;
const BATCH: i64 = 256;
const STEPS: usize = 400;

/// Cloning it shares the weights.
#[derive(Clone)]
struct Network {
    hidden: Layer,
    output: Layer,
}

impl Network {
    fn new(device: &Device) -> Result<Self> {
        Ok(Self {
            hidden: Layer::linear(device, 2, HIDDEN)?,
            output: Layer::linear(device, HIDDEN, CLASSES)?,
        })
    }

    fn logits(&self, points: &Tensor) -> Tensor {
        self.output.call(self.hidden.call(points).relu())
    }

    fn parameters(&self) -> Result<Vec<Tensor>> {
        let layers = Dict::from_entries([("hidden", &self.hidden), ("output", &self.output)])?;
        tg::parameters(&layers)?.tensors()
    }
}

/// Random points, and the spiral that each lies on.
fn spirals(device: &Device) -> (Tensor, Tensor) {
    let labels = Tensor::randint(device, DType::Int32, &[BATCH], 0, CLASSES);
    let radius = Tensor::uniform(device, DType::Float32, &[BATCH], 0.2, 1.0);
    let angle = TAU * (&labels / CLASSES + &radius / 2);
    (tg::stack(&[&radius * angle.cos(), &radius * angle.sin()], 1), labels)
}

fn main() -> Result<()> {
    let context = Context::new()?;
    let device = context.default_device()?;
    let network = Network::new(&device)?;
    let options = AdamwOptions::new().weight_decay(1e-3);
    let optimizer = Optimizer::adamw_with(&network.parameters()?, 0.02, &options)?;

    let trained = network.clone();
    let step = Jit::new(&context, move |[points, labels]| {
        optimizer.zero_grad()?;
        let loss = trained.logits(&points).cross_entropy(labels);
        loss.backward()?;
        optimizer.step()?;
        Ok([loss])
    })?;

    for number in 1..=STEPS {
        let (points, labels) = spirals(&device);
        let [loss] = step.call(&[&points, &labels])?;
        if number % 100 == 0 {
            let (loss, bytes) = (loss.item::<f32>()?, context.counter("live_bytes")?);
            println!("step {number}: loss {loss:.4}, {bytes} live bytes");
        }
    }

    let (points, labels) = spirals(&device);
    let right = network.logits(&points).argmax(1, false).eq(labels);
    println!("accuracy: {:.4}", right.cast(DType::Float32).mean(None, false).to_f64()?);
    Ok(())
}
