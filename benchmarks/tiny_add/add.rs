use atenbind::{ops::aten_add_tensor, Device, Result, Tensor};

const CALLS: u32 = 1000;

fn main() -> Result<()> {
    let x = Tensor::from_slice(&[1f32, 2.0, 3.0, 4.0], &[4], Device::CPU)?;
    for mode in std::io::stdin().lines() {
        let as_method = mode.is_ok_and(|mode| mode == "method");
        let start = std::time::Instant::now();
        for _ in 0..CALLS {
            if as_method {
                x.add(&x, None)?
            } else {
                aten_add_tensor(&x, &x, None)?
            };
        }
        println!("{}", start.elapsed().as_secs_f64() * 1e9 / f64::from(CALLS));
    }
    Ok(())
}
