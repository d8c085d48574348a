use atenbind::{Device, Result, Tensor};

fn main() -> Result<()> {
    // Device::NPU runs the same on the simulated device.
    let x = Tensor::from_slice(&[1f32, 2.0, 3.0, 4.0], &[2, 2], Device::CPU)?;
    x.set_requires_grad(true)?;

    let square = x.matmul(&x)?;
    println!("x @ x\n{square}");

    square.sum(None)?.backward(None, None, None)?;
    if let Some(gradient) = x.grad()? {
        println!("the gradient of its sum\n{gradient}");
    }
    Ok(())
}
