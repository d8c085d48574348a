//! Every PyTorch operator, on the CPU, an accelerator or a simulated Ascend NPU.
//!
//! ```no_run
//! use atenbind::{Result, Tensor, TensorOptions};
//!
//! fn main() -> Result<()> {
//!     let x = Tensor::randn_with(&[2, 3], TensorOptions::default())?;
//!     x.set_requires_grad(true)?;
//!     x.relu()?.sum(None)?.backward_with(Default::default())?;
//!     println!("{:?}", x.grad()?);
//!     Ok(())
//! }
//! ```
//!
//! Most operators are methods of [`Tensor`], and arithmetic on tensors gives a [`Result`]. Beneath them, [`ops`] has a
//! safe function for each operator, and [`sys`] is the C API. `None` gives an argument its default.
//! Where three or more have one, a second spelling that ends in `_with` takes those as a struct.
//!
//! # Threads
//!
//! A [`Tensor`] may move to another thread, but threads cannot borrow one. They can still reach the same tensor or the
//! same memory, through [`Tensor::retain`], views, and whatever holds tensors, such as an optimiser. A call that may
//! change the shape, storage or history of such a tensor (`resize_`, `set_`, an `out` argument) waits for the calls of
//! other threads to end, and runs alone. Plain writes to floating-point elements do not wait, so a thread that reads
//! them meanwhile sees some old and some new. [`SharedTensor`] has values that no thread can change.

mod closures;
mod convert;
mod error;
mod files;
mod index;
mod macros;
mod programs;
mod scalar;
mod scopes;
mod shared;
mod sugar;
mod tensor;
mod turns;

#[rustfmt::skip]
mod forms;
#[rustfmt::skip]
mod methods;
#[rustfmt::skip]
pub mod ops;
#[rustfmt::skip]
mod options;
#[rustfmt::skip]
mod runtime;
#[rustfmt::skip]
pub mod sys;
#[rustfmt::skip]
mod types;

pub use closures::{custom_function, on_warning, Backward};
pub use error::{Error, Result};
pub use files::{load, load_bytes, save, save_bytes, weights_load_bytes, Weights};
pub use index::{Index, Indices, Position, Span};
pub use options::*;
pub use programs::{record, record_call, record_frozen};
pub use runtime::*;
pub use scalar::{OptionalScalar, Scalar};
pub use scopes::*;
pub use shared::SharedTensor;
pub use sugar::Operand;
pub use tensor::Element;
pub use types::*;
