//! Fits a small network to the sum of the sines of its inputs, on the simulated NPU.

use atenbind::{manual_seed, Device, Optimizer, Result, SgdOptions, Tensor};

const SAMPLES: i64 = 64;
const INPUTS: i64 = 4;
const HIDDEN: i64 = 16;
const STEPS: usize = 200;

fn randn(shape: &[i64]) -> Result<Tensor> {
    Tensor::randn(shape, None, None, Device::NPU, None)
}

fn parameter(shape: &[i64]) -> Result<Tensor> {
    let tensor = (0.5 * randn(shape)?)?;
    tensor.set_requires_grad(true)?;
    Ok(tensor)
}

fn main() -> Result<()> {
    manual_seed(42)?;
    let x = randn(&[SAMPLES, INPUTS])?;
    let y = x.sin()?.sum_dim(Some(&[1]), true, None)?;
    let (w1, b1) = (parameter(&[HIDDEN, INPUTS])?, parameter(&[HIDDEN])?);
    let (w2, b2) = (parameter(&[1, HIDDEN])?, parameter(&[1])?);
    let optimizer = Optimizer::sgd(&[&w1, &b1, &w2, &b2], SgdOptions { lr: 0.05, ..Default::default() })?;

    for step in 0..=STEPS {
        let loss = x.linear(&w1, Some(&b1))?.tanh()?.linear(&w2, Some(&b2))?.mse_loss(&y, None)?;
        if step % 50 == 0 {
            println!("step {step:3}  loss {:.6}", f64::try_from(&loss)?);
        }
        loss.backward(None, None, None)?;
        optimizer.step()?;
        optimizer.zero_grad(None)?;
    }
    Ok(())
}
