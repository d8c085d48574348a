//! Modes of the calling thread, which are restored when the closure returns or panics.

use crate::{npu, sys, Result, Stream};

struct OnExit<F: FnMut()>(F);

impl<F: FnMut()> Drop for OnExit<F> {
    fn drop(&mut self) {
        (self.0)()
    }
}

pub fn grad_enabled() -> bool {
    unsafe { sys::ab_grad_enabled() != 0 }
}

pub fn inference_enabled() -> bool {
    unsafe { sys::ab_inference_enabled() != 0 }
}

pub fn with_grad_enabled<T>(enabled: bool, body: impl FnOnce() -> T) -> T {
    let before = grad_enabled();
    let _restore = OnExit(|| unsafe { sys::ab_set_grad_enabled(before.into()) });
    unsafe { sys::ab_set_grad_enabled(enabled.into()) };
    body()
}

pub fn no_grad<T>(body: impl FnOnce() -> T) -> T {
    with_grad_enabled(false, body)
}

pub fn inference_mode<T>(body: impl FnOnce() -> T) -> T {
    // Leaving inference mode turns grad mode on, so that is restored around it.
    no_grad(|| {
        let before = inference_enabled();
        let _restore = OnExit(|| unsafe { sys::ab_set_inference_enabled(before.into()) });
        unsafe { sys::ab_set_inference_enabled(1) };
        body()
    })
}

/// Runs `body` with that npu as the current one.
pub fn with_device<T>(device: i32, body: impl FnOnce() -> Result<T>) -> Result<T> {
    let before = npu::current_device()?;
    npu::set_device(Some(device))?;
    let _restore = OnExit(|| drop(npu::set_device(Some(before))));
    body()
}

/// Runs `body` with the stream, and its device, as the current ones.
pub fn with_stream<T>(stream: &Stream, body: impl FnOnce() -> Result<T>) -> Result<T> {
    with_device(stream.device_index()?, || {
        let before = Stream::current(None)?;
        stream.set_current()?;
        let _restore = OnExit(|| drop(before.set_current()));
        body()
    })
}
