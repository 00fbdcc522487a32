use std::sync::mpsc;

use tg::options::{ContextSetOptions, Conv2dOptions, PadMode, PadOptions};
use tg::options::{IscloseOptions, LinearLayerOptions};
use tg::{DType, Layer};

use super::*;

#[test]
fn each_type_of_option_reaches_libtg() -> Result<()> {
    let (context, device) = context_with(ContextOptions::new().interpret(true).device("CPU:2"));
    assert_eq!(device.name(), "CPU:2");
    let x = vector(&device, &[1.0, 2.0, 3.0]);

    let reflect = PadOptions::new().mode(PadMode::Reflect);
    assert_eq!(floats(x.pad_with(&[1, 0], 0.0, &reflect)), [2.0, 1.0, 2.0, 3.0]);
    assert_eq!(floats(x.pad_with(&[1, 0], 0.0, &PadOptions::default())), [0.0, 1.0, 2.0, 3.0]);

    let close = |atol| x.allclose_with(&x + 0.25, &IscloseOptions::new().atol(atol)).item::<bool>();
    assert_eq!((close(1e-300)?, close(0.5)?), (false, true));

    let image = Tensor::ones(&device, DType::Float32, &[1, 1, 6, 6]);
    let kernel = Tensor::ones(&device, DType::Float32, &[1, 1, 1, 1]);
    // The later value of an option replaces the earlier.
    let strided = Conv2dOptions::new().stride(&[1]).stride(&[2, 3]).groups(1);
    assert_eq!(image.conv2d_with(kernel, None, &strided).shape()?, [1, 1, 3, 2]);

    let bare = LinearLayerOptions::new().bias(false).dtype(DType::Float64);
    let weights = tg::state_dict(&Layer::linear_with(&device, 1, 1, &bare)?)?.tensors()?;
    assert_eq!(format!("{weights:?}"), "[Tensor(float64 [1, 1])]");

    context.set(&ContextSetOptions::new().training(true).memory_limit(1 << 10))?;
    assert!(context.is_training());
    let large = Tensor::from_slice(&device, &[1 << 12], &[0u8; 1 << 12]);
    assert_refused(large.check(), ErrorKind::Memory, "limit");
    Ok(())
}

#[test]
fn text_never_becomes_a_further_option() {
    let cache = Scratch::new("50% of a, b\tdebug=1 é");
    let (_, device) = context_with(ContextOptions::new().cache(cache.0.to_str().unwrap()));
    assert_eq!(floats(-vector(&device, &[1.0])), [-1.0]);
    assert!(cache.0.is_dir());
    let no_threads = Context::new_with(&ContextOptions::new().threads(0));
    assert_refused(no_threads, ErrorKind::Argument, "option threads must be");
}

#[test]
fn the_log_goes_down_a_channel_until_it_is_taken_away() -> Result<()> {
    let (context, device) = context_with(ContextOptions::new().debug(2));
    let (sender, receiver) = mpsc::channel();
    context.set_log(Some(sender))?;
    assert_eq!(floats(-vector(&device, &[1.0])), [-1.0]);
    context.set_log(None)?;
    // This ends only if the sender has been dropped.
    assert!(receiver.iter().collect::<String>().contains("schedule"));
    Ok(())
}
