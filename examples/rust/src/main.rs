//! Fits a small network to the sum of the sines of its inputs, on the simulated NPU.

use atenbind::ops::*;
use atenbind::{manual_seed, no_grad, Device, Result, Tensor};

const SAMPLES: i64 = 64;
const INPUTS: i64 = 4;
const HIDDEN: i64 = 16;
const STEPS: usize = 200;
const RATE: f64 = 0.05;

fn draw(deviation: f64, shape: &[i64]) -> Result<Tensor> {
    aten_normal_float_float(0.0, deviation, shape, None, None, None, Some(Device::NPU), None)
}

fn parameter(shape: &[i64]) -> Result<Tensor> {
    let tensor = draw(0.5, shape)?;
    tensor.set_requires_grad(true)?;
    Ok(tensor)
}

fn descend(parameter: &Tensor) -> Result<()> {
    if let Some(gradient) = parameter.grad()? {
        no_grad(|| aten_sub__tensor(parameter, &gradient, Some(RATE.into())))?;
    }
    parameter.set_grad(None)
}

fn main() -> Result<()> {
    manual_seed(42)?;
    let x = draw(1.0, &[SAMPLES, INPUTS])?;
    let y = aten_sum_dim_intlist(&aten_sin(&x)?, Some(&[1]), Some(true), None)?;
    let (w1, b1) = (parameter(&[HIDDEN, INPUTS])?, parameter(&[HIDDEN])?);
    let (w2, b2) = (parameter(&[1, HIDDEN])?, parameter(&[1])?);

    for step in 0..=STEPS {
        let hidden = aten_tanh(&aten_linear(&x, &w1, Some(&b1))?)?;
        let loss = aten_mse_loss(&aten_linear(&hidden, &w2, Some(&b2))?, &y, None)?;
        if step % 50 == 0 {
            println!("step {step:3}  loss {:.6}", loss.to_vec::<f32>()?[0]);
        }
        loss.backward(None, None, None)?;
        [&w1, &b1, &w2, &b2].into_iter().try_for_each(descend)?;
    }
    Ok(())
}
