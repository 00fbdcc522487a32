//! The C interface of libtg, as bindgen translates `tg.h`, which is its reference. The `tg` crate
//! is the safe layer over it.
//!
//! The build finds libtg through pkg-config. The `static` feature links `libtg.a`.
#![no_std]
#![allow(non_camel_case_types)]

mod generated;

pub use generated::*;
