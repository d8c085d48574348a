//! Modes of the calling thread, which are restored when the closure returns or panics.

use crate::*;

pub(crate) struct OnExit<F: FnMut()>(pub F);

impl<F: FnMut()> Drop for OnExit<F> {
    fn drop(&mut self) {
        (self.0)()
    }
}

/// Runs `body` with autograd on or off.
pub fn with_grad_enabled<T>(enabled: bool, body: impl FnOnce() -> T) -> T {
    let before = grad_enabled();
    let _restore = OnExit(|| set_grad_enabled(before));
    set_grad_enabled(enabled);
    body()
}

/// Runs `body` with autograd off.
pub fn no_grad<T>(body: impl FnOnce() -> T) -> T {
    with_grad_enabled(false, body)
}

/// Runs `body` in inference mode.
pub fn inference_mode<T>(body: impl FnOnce() -> T) -> T {
    // Leaving inference mode turns grad mode on, so that is restored around it.
    no_grad(|| {
        let before = inference_enabled();
        let _restore = OnExit(|| set_inference_enabled(before));
        set_inference_enabled(true);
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
    let device = stream.device()?;
    with_current_device(device, || {
        let before = device.current_stream()?;
        stream.set_current()?;
        let _restore = OnExit(|| drop(before.set_current()));
        body()
    })
}

/// Runs `body` with the device as the one that its type means when given no index, for any type of device.
pub fn with_current_device<T>(device: Device, body: impl FnOnce() -> Result<T>) -> Result<T> {
    let before = device.current()?;
    device.set_current()?;
    let _restore = OnExit(|| drop(before.set_current()));
    body()
}

fn with_autocast<T>(device: Device, dtype: Option<Dtype>, body: impl FnOnce() -> Result<T>) -> Result<T> {
    let (was_enabled, before) = autocast_get(device)?;
    autocast_set(device, dtype.is_some(), dtype)?;
    let _restore = OnExit(|| drop(autocast_set(device, was_enabled, Some(before))));
    body()
}

/// Runs `body` with the operators on this type of device in `dtype` where that is safe.
pub fn autocast<T>(device: Device, dtype: Dtype, body: impl FnOnce() -> Result<T>) -> Result<T> {
    with_autocast(device, Some(dtype), body)
}

/// Runs `body` with autocast off for this type of device.
pub fn no_autocast<T>(device: Device, body: impl FnOnce() -> Result<T>) -> Result<T> {
    with_autocast(device, None, body)
}
