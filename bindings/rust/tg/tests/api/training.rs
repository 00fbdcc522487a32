use tg::options::LinearLayerOptions;
use tg::{Jit, Layer, Optimizer};

use super::*;

#[test]
fn gradients_are_returned_stored_and_cleared() -> Result<()> {
    let (_, device) = interpreting();
    let x = vector(&device, &[3.0]);
    x.set_requires_grad(true)?;
    let cube = (&x * &x * &x).sum(None, false);
    let slope = cube.gradient(&[&x])?.remove(0);
    assert_eq!((floats(&slope), floats(&slope.gradient(&[&x])?[0])), (vec![27.0], vec![18.0]));
    cube.backward()?;
    assert_eq!(floats(x.grad()), [27.0]);
    x.set_grad(None)?;
    assert!(!x.has_grad());
    Ok(())
}

#[test]
fn a_replayed_step_trains_a_layer_and_follows_the_learning_rate() -> Result<()> {
    let (context, device) = compiling();
    let new_layer = || Layer::linear_with(&device, 1, 1, &LinearLayerOptions::new().bias(false));
    let layer = new_layer()?;
    let weight: Tensor = tg::state_dict(&layer)?.get("weight")?;
    weight.assign(0)?;
    let optimizer = Optimizer::sgd(&tg::parameters(&layer)?.tensors()?, 0.25)?;
    let (rate, trained) = (optimizer.learning_rate(), layer.clone());
    let step = Jit::new(&context, move |[x]| {
        optimizer.zero_grad()?;
        (trained.call(&x) - 8).square().sum(None, false).backward()?;
        optimizer.step()?;
        Ok([])
    })?;
    let x = vector(&device, &[1.0]);
    for expected in [4.0, 6.0, 7.0] {
        let [] = step.call(&[&x])?;
        assert_eq!(floats(&weight), [expected]);
    }
    rate.assign(0.5)?;
    let [] = step.call(&[&x])?;

    let restored = new_layer()?;
    tg::load_state_dict(&restored, &tg::state_dict(&layer)?)?;
    assert_eq!(floats(restored.call(&x)), [8.0]);
    Ok(())
}
