//! Operators between owned tensors, borrowed ones and numbers.

use std::ops;

use crate::operand::sealed::ToTensor;
use crate::{Operand, Tensor};

macro_rules! binary {
    ($operator:ident::$method:ident, $compound:ident::$compound_method:ident, $operation:ident) => {
        impl<R: Operand> ops::$operator<R> for &Tensor {
            type Output = Tensor;

            fn $method(self, right: R) -> Tensor {
                Tensor::$operation(self, right)
            }
        }

        impl<R: Operand> ops::$operator<R> for Tensor {
            type Output = Tensor;

            fn $method(self, right: R) -> Tensor {
                Tensor::$operation(&self, right)
            }
        }

        /// Makes the variable hold the result, and leaves the old tensor and its clones as they
        /// are. [`Tensor::assign`] writes into a tensor.
        impl<R: Operand> ops::$compound<R> for Tensor {
            fn $compound_method(&mut self, right: R) {
                *self = Tensor::$operation(self, right);
            }
        }

        // One type of each kind: with two, Rust could not tell the type of `(1.0 - x).log()`.
        number_first!($operator::$method, $operation: f64, i64, bool);
    };
}

macro_rules! number_first {
    ($operator:ident::$method:ident, $operation:ident: $($number:ty),*) => {$(
        impl ops::$operator<&Tensor> for $number {
            type Output = Tensor;

            fn $method(self, right: &Tensor) -> Tensor {
                Tensor::$operation(&self.to_tensor(right), right)
            }
        }

        impl ops::$operator<Tensor> for $number {
            type Output = Tensor;

            fn $method(self, right: Tensor) -> Tensor {
                ops::$operator::$method(self, &right)
            }
        }
    )*};
}

macro_rules! unary {
    ($operator:ident::$method:ident, $operation:ident: $($operand:ty),*) => {$(
        impl ops::$operator for $operand {
            type Output = Tensor;

            fn $method(self) -> Tensor {
                Tensor::$operation(&self)
            }
        }
    )*};
}

binary!(Add::add, AddAssign::add_assign, add);
binary!(Sub::sub, SubAssign::sub_assign, sub);
binary!(Mul::mul, MulAssign::mul_assign, mul);
binary!(Div::div, DivAssign::div_assign, div);
// As for Rust's own numbers, the remainder has the sign of the left side.
binary!(Rem::rem, RemAssign::rem_assign, fmod);
binary!(BitAnd::bitand, BitAndAssign::bitand_assign, bitwise_and);
binary!(BitOr::bitor, BitOrAssign::bitor_assign, bitwise_or);
binary!(BitXor::bitxor, BitXorAssign::bitxor_assign, bitwise_xor);
binary!(Shl::shl, ShlAssign::shl_assign, lshift);
binary!(Shr::shr, ShrAssign::shr_assign, rshift);
unary!(Neg::neg, neg: Tensor, &Tensor);
unary!(Not::not, bitwise_not: Tensor, &Tensor);
