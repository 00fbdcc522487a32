//! Numbers in the place of tensors.

use std::borrow::Cow;
use std::fmt::Display;

use crate::{Device, Error, ErrorKind, Tensor};

pub(crate) mod sealed {
    use super::*;

    /// The first argument of an operation, which says where its numbers go.
    pub trait Place {
        fn scalar(&self, make: &dyn Fn(&Device) -> Tensor) -> Tensor;
    }

    pub trait ToTensor {
        fn to_tensor(&self, place: &dyn Place) -> Cow<'_, Tensor>;
    }

    pub trait ToOptionalTensor {
        fn to_optional_tensor(&self, place: &dyn Place) -> Option<Cow<'_, Tensor>>;
    }
}

use sealed::{Place, ToOptionalTensor, ToTensor};

/// An operation's further argument: a tensor, owned or borrowed, or a number.
///
/// A number is weakly typed, as in PyTorch: `x * 0.5` has `x`'s dtype if that is a float. A new
/// value compiles no new kernel.
pub trait Operand: ToTensor {}

/// An [`Operand`] that may be left out with `None`.
pub trait OptionalOperand: ToOptionalTensor {}

impl<T: ToTensor + ?Sized> Operand for T {}
impl<T: ToOptionalTensor> OptionalOperand for T {}

impl Place for Device {
    fn scalar(&self, make: &dyn Fn(&Device) -> Tensor) -> Tensor {
        make(self)
    }
}

impl Place for Tensor {
    fn scalar(&self, make: &dyn Fn(&Device) -> Tensor) -> Tensor {
        Tensor::or_error(|| Ok(make(&self.device()?)))
    }
}

impl ToTensor for Tensor {
    fn to_tensor(&self, _: &dyn Place) -> Cow<'_, Tensor> {
        Cow::Borrowed(self)
    }
}

impl<T: ToTensor + ?Sized> ToTensor for &T {
    fn to_tensor(&self, place: &dyn Place) -> Cow<'_, Tensor> {
        (**self).to_tensor(place)
    }
}

impl<T: ToTensor> ToOptionalTensor for T {
    fn to_optional_tensor(&self, place: &dyn Place) -> Option<Cow<'_, Tensor>> {
        Some(self.to_tensor(place))
    }
}

// The only `Option`, so that a bare `None` has a type.
impl ToOptionalTensor for Option<&Tensor> {
    fn to_optional_tensor(&self, _: &dyn Place) -> Option<Cow<'_, Tensor>> {
        self.map(Cow::Borrowed)
    }
}

pub(crate) fn to_tensors<'a>(
    operands: &[&'a dyn Operand],
    place: &dyn Place,
) -> Vec<Cow<'a, Tensor>> {
    operands.iter().map(|&operand| operand.to_tensor(place)).collect()
}

fn boolean(device: &Device, value: bool) -> Tensor {
    Tensor::from_slice(device, &[], &[value])
}

fn float(device: &Device, value: impl Into<f64>) -> Tensor {
    Tensor::scalar(device, value.into())
}

fn integer(device: &Device, value: impl TryInto<i64> + Display + Copy) -> Tensor {
    Tensor::or_error(|| {
        let fitted = value.try_into().map_err(|_| {
            let message = format!("the number {value} is past the range of int64");
            Error::new(ErrorKind::Argument, message)
        })?;
        Ok(Tensor::scalar_int(device, fitted))
    })
}

macro_rules! numbers {
    ($make:ident: $($number:ty),*) => {$(
        impl ToTensor for $number {
            fn to_tensor(&self, place: &dyn Place) -> Cow<'_, Tensor> {
                Cow::Owned(place.scalar(&|device| $make(device, *self)))
            }
        }
    )*};
}

numbers!(boolean: bool);
numbers!(float: f32, f64);
numbers!(integer: i8, i16, i32, i64, isize, u8, u16, u32, u64, usize);
