//! Rust's closures as the library's callbacks. Their errors and panics come back out of the call that led to them.

use std::any::Any;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::panic::{catch_unwind, resume_unwind, AssertUnwindSafe};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};

use crate::convert::check;
use crate::*;

type Body = Mutex<Box<dyn FnMut(&Call) -> Result<()> + Send>>;

enum Failure {
    Error(Error),
    Panic(Box<dyn Any + Send>),
}

/// Failures on their way through the library, by token.
/// One that libtorch dropped reaches no caller, so only the latest are kept.
static FAILURES: Mutex<BTreeMap<u64, Failure>> = Mutex::new(BTreeMap::new());
const KEPT_FAILURES: usize = 256;
static NEXT_TOKEN: AtomicU64 = AtomicU64::new(1);

thread_local! {
    static RUNNING: RefCell<Vec<*mut c_void>> = const { RefCell::new(Vec::new()) };
}

/// The error that a closure returned. If it panicked instead, the panic goes on from here.
pub(crate) fn failure_of(token: u64) -> Option<Error> {
    let failure = FAILURES.lock().unwrap_or_else(PoisonError::into_inner).remove(&token)?;
    match failure {
        Failure::Error(error) => Some(error),
        Failure::Panic(payload) => resume_unwind(payload),
    }
}

fn run(context: *mut c_void, body: &Body, call: &Call) -> Result<()> {
    if RUNNING.with(|running| running.borrow().contains(&context)) {
        return Err(Error::new(ErrorKind::RUNTIME, "Closure", "the closure was called again from within itself"));
    }
    RUNNING.with(|running| running.borrow_mut().push(context));
    let _leave = scopes::OnExit(|| RUNNING.with(|running| running.borrow_mut().retain(|&other| other != context)));
    body.lock().unwrap_or_else(PoisonError::into_inner)(call)
}

unsafe extern "C" fn enter(context: *mut c_void, call: sys::ab_call) {
    let call = Call::from_raw(call);
    let (kind, message, failure) = match catch_unwind(AssertUnwindSafe(|| run(context, &*context.cast(), &call))) {
        Ok(Ok(())) => return,
        Ok(Err(error)) => (error.kind(), error.message().replace('\0', " "), Failure::Error(error)),
        Err(payload) => (ErrorKind::RUNTIME, "a Rust closure panicked".into(), Failure::Panic(payload)),
    };
    let token = NEXT_TOKEN.fetch_add(1, Ordering::Relaxed);
    if call.fail(kind, &message, Some(token)).is_ok() {
        let mut failures = FAILURES.lock().unwrap_or_else(PoisonError::into_inner);
        failures.insert(token, failure);
        let oldest = (failures.len() > KEPT_FAILURES).then(|| failures.pop_first());
        // A panic's payload may have a destructor that calls the library.
        drop((failures, oldest));
    }
}

unsafe extern "C" fn release(context: *mut c_void) {
    // A destructor's panic has been printed, and has no caller to go to.
    drop(catch_unwind(AssertUnwindSafe(|| drop(Box::<Body>::from_raw(context.cast())))));
}

impl Closure {
    /// A closure that handles its [`Call`] itself. Each type of closure has a typed constructor, such as
    /// [`Closure::gradient_hook`].
    pub fn new(body: impl FnMut(&Call) -> Result<()> + Send + 'static) -> Result<Self> {
        let context = Box::into_raw(Box::new(Body::new(Box::new(body))));
        let mut result = std::ptr::null_mut();
        unsafe {
            check(sys::ab_closure_new(&mut result, Some(enter), context.cast(), Some(release)))?;
            Ok(Self::from_raw(result))
        }
    }
}

/// What the backward of a [`custom_function`] is given.
#[derive(Debug)]
pub struct Backward {
    /// The gradient of each output.
    pub gradients: Vec<Tensor>,
    pub saved: Vec<Tensor>,
    /// For each input, whether its gradient is wanted.
    pub needs_gradient: Vec<bool>,
}

/// A function of `inputs` with a derivative of your own.
///
/// `forward` runs with autograd off, and returns the outputs and the tensors to save. `backward` returns the gradient
/// of each input. It can be differentiated in turn if what was saved are inputs and outputs, through `retain`.
pub fn custom_function(
    inputs: &[&Tensor],
    forward: impl FnOnce() -> Result<(Vec<Tensor>, Vec<Tensor>)>,
    mut backward: impl FnMut(Backward) -> Result<Vec<Option<Tensor>>> + Send + 'static,
) -> Result<Vec<Tensor>> {
    let (outputs, saved) = no_grad(forward)?;
    let closure = Closure::custom_backward(move |gradients, saved, needs_gradient| {
        backward(Backward { gradients, saved, needs_gradient })
    })?;
    let saved: Vec<_> = saved.iter().map(Some).collect();
    autograd_function(inputs, &outputs.iter().collect::<Vec<_>>(), &closure, Some(&saved), None, None)
}

impl Tensor {
    /// Calls `hook` with each gradient of the tensor, which a tensor that it returns replaces. Gives the number for
    /// [`remove_hook`](Self::remove_hook).
    pub fn on_gradient(&self, hook: impl FnMut(&Tensor) -> Result<Option<Tensor>> + Send + 'static) -> Result<i64> {
        self.register_hook(&Closure::gradient_hook(hook)?)
    }
}

/// Sends libtorch's warnings to `handler`. `set_warning_handler(None)` sends them to standard error again.
pub fn on_warning(mut handler: impl FnMut(&str) + Send + 'static) -> Result<()> {
    set_warning_handler(Some(&Closure::warning_handler(move |message| {
        handler(message);
        Ok(())
    })?))
}
