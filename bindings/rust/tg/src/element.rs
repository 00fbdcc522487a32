//! The Rust types that a tensor's elements can be read as and made from.

use crate::{sys, DType};

mod sealed {
    pub trait Sealed {}
}

/// A Rust type with the layout of a [`DType`]: `bool`, the integers of 8 to 64 bits, `f32` and
/// `f64`.
///
/// Rust has no half floats. [`cast`](crate::Tensor::cast) to and from `f32`, or
/// [`bitcast`](crate::Tensor::bitcast) to and from `u16`.
pub trait Element: sealed::Sealed + Copy + Send + Sync + 'static {
    /// The dtype of a tensor of these.
    const DTYPE: DType;
}

macro_rules! elements {
    ($($element:ty => $dtype:ident),*) => {$(
        impl sealed::Sealed for $element {}

        impl Element for $element {
            const DTYPE: DType = DType::$dtype;
        }
    )*};
}

elements!(bool => Bool, f32 => Float32, f64 => Float64);
elements!(i8 => Int8, i16 => Int16, i32 => Int32, i64 => Int64);
elements!(u8 => UInt8, u16 => UInt16, u32 => UInt32, u64 => UInt64);

impl DType {
    /// The bytes that one element takes.
    pub fn size(self) -> usize {
        // SAFETY: it takes any number.
        unsafe { sys::tg_dtype_size(self.to_raw()) }
    }
}
