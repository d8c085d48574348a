use atenbind::{ops::aten_add_tensor, Device, Result, Tensor};

const CALLS: u32 = 1000;

fn main() -> Result<()> {
    let x = Tensor::from_slice(&[1f32, 2.0, 3.0, 4.0], &[4], Device::CPU)?;
    for _ in std::io::stdin().lines() {
        let start = std::time::Instant::now();
        for _ in 0..CALLS {
            aten_add_tensor(&x, &x, None)?;
        }
        println!("{}", start.elapsed().as_secs_f64() * 1e9 / f64::from(CALLS));
    }
    Ok(())
}
