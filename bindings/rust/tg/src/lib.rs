//! Train, compile and ship a model with libtg.
//!
//! ```
//! use tg::{Context, Tensor};
//!
//! let device = Context::new()?.default_device()?;
//! let x = Tensor::from_slice(&device, &[1, 2], &[1f32, 2.0]);
//! let w = Tensor::from_slice(&device, &[2, 2], &[1f32, -1.0, 1.0, -1.0]);
//! let b = Tensor::from_slice(&device, &[2], &[0.5f32, 0.5]);
//! let y = (x.matmul(&w) + &b).relu().to_vec::<f32>()?;
//! assert_eq!(y, [3.5, 0.0]);
//! # Ok::<(), tg::Error>(())
//! ```
//!
//! - **Errors travel in tensors.** What gives one [`Tensor`] never fails on the spot: the tensor
//!   holds the error and passes it on, until a call that gives a [`Result`], such as
//!   [`Tensor::to_vec`] or [`Tensor::check`].
//! - **Every object is a counted reference**, like an [`Arc`](std::sync::Arc): `clone` gives the
//!   same object, the last `drop` frees it, and any thread may use it.
//! - **Options have types.** A function that has [`options`] has a twin, ending in `_with`, that
//!   takes them.
//! - **A [`Jit`]** captures a closure once and replays its kernels. [`save`] and [`load`] ship it.

#[cfg(feature = "ndarray")]
mod array;
mod blob;
mod callback;
mod context;
mod dict;
mod element;
mod error;
mod ffi;
mod files;
mod generated;
mod jit;
mod object;
mod operand;
mod operators;
mod option_list;
mod tensor;
mod wrap;

pub use element::Element;
pub use error::{Error, Result};
pub use files::*;
pub use generated::*;
pub use object::{AnyObject, Object};
pub use operand::{Operand, OptionalOperand};
/// The C interface, for what the safe one leaves out, such as DLPack.
pub use tg_sys as sys;

#[cfg(doctest)]
#[doc = include_str!("../../../../docs/rust.md")]
struct Manual;
