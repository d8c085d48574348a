//! Every PyTorch operator, on the CPU or a simulated Ascend NPU.
//!
//! Most operators are methods of [`Tensor`], and arithmetic on tensors gives a [`Result`]. Beneath them, [`ops`] has a
//! safe function for each operator, and [`sys`] is the C API. `None` gives an argument its default.
//!
//! # Threads
//!
//! A [`Tensor`] may move to another thread, but threads cannot borrow one. **The compiler does not see two handles to
//! the same tensor, or to the same memory.** They come from [`Tensor::retain`], from views, and from whatever holds
//! tensors, such as an optimiser. If one thread changes such a tensor while another uses it, that is a data race, and
//! where the change is to its shape or size (`resize_`, `set_`, an `out` argument) the program can crash, with no
//! `unsafe` in it. To share weights between threads safely, use [`SharedTensor`].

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

#[rustfmt::skip]
mod forms;
#[rustfmt::skip]
mod methods;
#[rustfmt::skip]
pub mod ops;
#[rustfmt::skip]
mod runtime;
#[rustfmt::skip]
pub mod sys;
#[rustfmt::skip]
mod types;

pub use closures::{custom_function, on_warning, Backward};
pub use error::{Error, Result};
pub use files::{load, save, Weights};
pub use index::{Index, Indices, Position, Span};
pub use programs::{record, record_call, record_frozen};
pub use runtime::*;
pub use scalar::{OptionalScalar, Scalar};
pub use scopes::*;
pub use shared::SharedTensor;
pub use sugar::Operand;
pub use tensor::Element;
pub use types::*;
