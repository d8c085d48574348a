//! Copies each batch to the device on one stream, while another stream still computes with the batch before it.
//!
//! Usage: `overlap DEVICE [--no-wait]`, with a device such as `npu`, `cuda:1` or `cpu`. `--no-wait` leaves out the wait
//! for each copy: a card would then give wrong sums now and then, and the simulator reports the race every time.

use atenbind::{with_current_device, with_stream, Device, EventFlags, Result, Tensor};
use std::process::ExitCode;

const BATCHES: usize = 8;
const SHAPE: [i64; 2] = [256, 256];

fn run(device: Device, waits: bool) -> Result<f64> {
    let (computing, copying) = (device.current_stream()?, device.new_stream(None)?);
    let zeros = |shape: &[i64]| Tensor::zeros(shape, None, None, device, None);
    let weights = Tensor::full(&SHAPE, 1.0 / SHAPE[1] as f64, None, None, device, None)?;
    let total = zeros(&[])?;

    // Two buffers take turns. Each has an event for when its batch has arrived, and one for when that has been used.
    let event = || device.new_event(EventFlags::DEFAULT);
    let slots = [(zeros(&SHAPE)?, event()?, event()?), (zeros(&SHAPE)?, event()?, event()?)];
    copying.wait_stream(&computing)?;

    for number in 0..BATCHES {
        let (buffer, arrived, used) = &slots[number % 2];
        // Only from pinned memory does a copy return before it is done.
        let batch = device.pin_memory(&Tensor::full(&SHAPE, number as f64, None, None, Device::CPU, None)?)?;
        used.wait(Some(&copying))?;
        with_stream(&copying, || buffer.copy_(&batch, true))?;
        arrived.record(Some(&copying))?;

        if waits {
            arrived.wait(Some(&computing))?;
        }
        total.add_(&buffer.mm(&weights)?.mean(None)?, 1)?;
        used.record(Some(&computing))?;
    }
    f64::try_from(&total)
}

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (name, waits) = match arguments.as_slice() {
        [name] => (name, true),
        [name, flag] if flag == "--no-wait" => (name, false),
        _ => {
            eprintln!("usage: overlap DEVICE [--no-wait]");
            return ExitCode::from(2);
        }
    };
    match Device::parse(name).and_then(|device| with_current_device(device, || run(device, waits))) {
        Ok(total) => {
            println!("the means of {BATCHES} batches add up to {total}");
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}
