"""Functions of one element, and activations."""

from __future__ import annotations

from typing import TYPE_CHECKING

from libtg import _native as c
from libtg._library import options
from libtg._ops.base import Base

if TYPE_CHECKING:
    from libtg.tensor import Tensor


class Functions(Base):
    def abs(self) -> Tensor:
        """The magnitude."""
        return c.tg_abs(self)

    def sign(self) -> Tensor:
        """-1, 0 or 1."""
        return c.tg_sign(self)

    def square(self) -> Tensor:
        """x * x."""
        return c.tg_square(self)

    def sqrt(self) -> Tensor:
        """The square root."""
        return c.tg_sqrt(self)

    def rsqrt(self) -> Tensor:
        """1 / sqrt(x)."""
        return c.tg_rsqrt(self)

    def reciprocal(self) -> Tensor:
        """1 / x."""
        return c.tg_reciprocal(self)

    def exp(self) -> Tensor:
        """e to the power x."""
        return c.tg_exp(self)

    def exp2(self) -> Tensor:
        """2 to the power x."""
        return c.tg_exp2(self)

    def expm1(self) -> Tensor:
        """exp(x) - 1, accurate near 0."""
        return c.tg_expm1(self)

    def log(self) -> Tensor:
        """The natural logarithm."""
        return c.tg_log(self)

    def log2(self) -> Tensor:
        """The logarithm to base 2."""
        return c.tg_log2(self)

    def log10(self) -> Tensor:
        """The logarithm to base 10."""
        return c.tg_log10(self)

    def log1p(self) -> Tensor:
        """log(1 + x), accurate near 0."""
        return c.tg_log1p(self)

    def sin(self) -> Tensor:
        """The sine."""
        return c.tg_sin(self)

    def cos(self) -> Tensor:
        """The cosine."""
        return c.tg_cos(self)

    def tan(self) -> Tensor:
        """The tangent."""
        return c.tg_tan(self)

    def asin(self) -> Tensor:
        """The inverse sine."""
        return c.tg_asin(self)

    def acos(self) -> Tensor:
        """The inverse cosine."""
        return c.tg_acos(self)

    def atan(self) -> Tensor:
        """The inverse tangent."""
        return c.tg_atan(self)

    def sinh(self) -> Tensor:
        """The hyperbolic sine."""
        return c.tg_sinh(self)

    def cosh(self) -> Tensor:
        """The hyperbolic cosine."""
        return c.tg_cosh(self)

    def tanh(self) -> Tensor:
        """The hyperbolic tangent."""
        return c.tg_tanh(self)

    def asinh(self) -> Tensor:
        """The inverse hyperbolic sine."""
        return c.tg_asinh(self)

    def acosh(self) -> Tensor:
        """The inverse hyperbolic cosine."""
        return c.tg_acosh(self)

    def atanh(self) -> Tensor:
        """The inverse hyperbolic tangent."""
        return c.tg_atanh(self)

    def erf(self) -> Tensor:
        """The error function."""
        return c.tg_erf(self)

    def floor(self) -> Tensor:
        """Rounded down."""
        return c.tg_floor(self)

    def ceil(self) -> Tensor:
        """Rounded up."""
        return c.tg_ceil(self)

    def round(self) -> Tensor:
        """Rounded to the nearest whole number, a half to the even one."""
        return c.tg_round(self)

    def trunc(self) -> Tensor:
        """Rounded towards zero."""
        return c.tg_trunc(self)

    def isnan(self) -> Tensor:
        """Whether each element is NaN."""
        return c.tg_isnan(self)

    def isfinite(self) -> Tensor:
        """Whether each element is neither NaN nor infinite."""
        return c.tg_isfinite(self)

    def isinf(self, detect_positive: bool = True, detect_negative: bool = True) -> Tensor:
        """Whether each element is an infinity of these signs."""
        if detect_positive:
            return c.tg_isinf(self) if detect_negative else c.tg_isposinf(self)
        return c.tg_isneginf(self) if detect_negative else self._tensor.zeros_like(dtype="bool")


class Activations(Base):
    def relu(self) -> Tensor:
        """max(x, 0)."""
        return c.tg_relu(self)

    def relu6(self) -> Tensor:
        """x clamped to [0, 6]."""
        return c.tg_relu6(self)

    def leaky_relu(self, neg_slope: float = 0.01) -> Tensor:
        """x where it is positive, else neg_slope * x."""
        return c.tg_leaky_relu(self, neg_slope)

    def elu(self, alpha: float = 1.0) -> Tensor:
        """x where it is positive, else alpha * (exp(x) - 1)."""
        return c.tg_elu(self, alpha)

    def celu(self, alpha: float = 1.0) -> Tensor:
        """x where it is positive, else alpha * (exp(x / alpha) - 1)."""
        return c.tg_celu(self, alpha)

    def selu(self, alpha: float = 1.67326, gamma: float = 1.0507) -> Tensor:
        """gamma * elu(x, alpha)."""
        return c.tg_selu(self, alpha, gamma)

    def gelu(self, approximate: str = "tanh") -> Tensor:
        """The Gaussian error linear unit: by "tanh", or with "none" exactly, by erf."""
        return c.tg_gelu(self, options(approximate=approximate))

    def quick_gelu(self) -> Tensor:
        """x * sigmoid(1.702 * x)."""
        return c.tg_quick_gelu(self)

    def sigmoid(self) -> Tensor:
        """1 / (1 + exp(-x))."""
        return c.tg_sigmoid(self)

    def logsigmoid(self) -> Tensor:
        """log(sigmoid(x)), without underflow."""
        return c.tg_logsigmoid(self)

    def hardsigmoid(self, alpha: float = 1 / 6, beta: float = 0.5) -> Tensor:
        """alpha * x + beta, clamped to [0, 1]."""
        return c.tg_hardsigmoid(self, alpha, beta)

    def silu(self) -> Tensor:
        """x * sigmoid(x)."""
        return c.tg_silu(self)

    def hardswish(self) -> Tensor:
        """x * relu6(x + 3) / 6."""
        return c.tg_hardswish(self)

    def hardtanh(self, min_val: float = -1, max_val: float = 1) -> Tensor:
        """x clamped to [min_val, max_val]."""
        return c.tg_hardtanh(self, min_val, max_val)

    def mish(self) -> Tensor:
        """x * tanh(softplus(x))."""
        return c.tg_mish(self)

    def softplus(self, beta: float = 1.0) -> Tensor:
        """log(1 + exp(beta * x)) / beta."""
        return c.tg_softplus(self, beta)

    def softsign(self) -> Tensor:
        """x / (1 + |x|)."""
        return c.tg_softsign(self)

    swish = silu
