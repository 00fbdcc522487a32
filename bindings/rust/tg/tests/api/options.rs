use std::sync::mpsc;

use tg::options::{ContextSetOptions, Conv2dOptions, PadMode, PadOptions, SaveOptions};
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
fn text_never_becomes_a_further_option_or_item() {
    for text in ["CPU threads=1", "CPU\tthreads=1", "CPU\nthreads=1"] {
        let context = Context::new_with(&ContextOptions::new().device(text));
        assert_refused(context, ErrorKind::Argument, "option device can't have a space");
    }
    let (context, _) = interpreting();
    let two_in_one = SaveOptions::new().native(true).cpus(&["host,x86-64"]);
    assert_refused(tg::save_bytes_with(&context, &two_in_one), ErrorKind::Argument, "comma");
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
