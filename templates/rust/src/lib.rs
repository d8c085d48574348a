//! Every PyTorch operator, on the CPU or a simulated Ascend NPU.
//!
//! [`ops`] has a safe function for each operator, and [`sys`] is the C API. An argument with a default is an `Option`,
//! and `None` gives the default.

mod convert;
mod error;
mod macros;
mod scalar;
mod scopes;
mod tensor;

#[rustfmt::skip]
pub mod ops;
#[rustfmt::skip]
mod runtime;
#[rustfmt::skip]
pub mod sys;
#[rustfmt::skip]
mod types;

pub use error::{Error, Result};
pub use runtime::*;
pub use scalar::Scalar;
pub use scopes::*;
pub use tensor::Element;
pub use types::*;

/// atenbind's release.
pub fn version() -> String {
    unsafe { convert::copy_text(sys::ab_version()) }
}

/// The PyTorch release that the library was compiled against.
pub fn torch_version() -> String {
    unsafe { convert::copy_text(sys::ab_torch_version()) }
}

/// How many tensor, generator, storage and stream handles are out and not yet freed.
pub fn live_handles() -> i64 {
    unsafe { sys::ab_live_handles() }
}
