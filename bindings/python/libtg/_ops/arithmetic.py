"""Arithmetic, comparisons and their operators."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias

from libtg import _native as c
from libtg._data import operand
from libtg._library import options
from libtg._ops.base import Base
from libtg.dtype import DType, dtypes
from libtg.errors import ArgumentError, DTypeError
from libtg.sizes import Size

if TYPE_CHECKING:
    from libtg.tensor import Tensor

Operand: TypeAlias = "Tensor | Size | float"
_Binary: TypeAlias = "Callable[[Any, Any], Tensor]"


def _binary(function: _Binary, a: Base, b: Operand, reverse: bool) -> Tensor:
    other = operand(a, b)
    return function(other, a) if reverse else function(a, other)


def _kind(dtype: DType) -> int:
    return 2 if dtype in dtypes.floats else int(dtype in dtypes.ints)


def _reflected(method: Callable[[Any, Operand, bool], Tensor]) -> Callable[[Any, Operand], Tensor]:
    return lambda self, x: method(self, x, True)


def _in_place(method: _Binary) -> Callable[[Any, Operand], Tensor]:
    def update(self: Tensor, x: Operand) -> Tensor:
        result = method(self, x)
        if _kind(result.dtype) > _kind(self.dtype):
            raise DTypeError(f"a result of {result.dtype} can't be stored in {self.dtype}")
        return self.assign(result.cast(self.dtype))

    return update


class Arithmetic(Base):
    """`reverse` swaps the operands."""

    def add(self, x: Operand, reverse: bool = False) -> Tensor:
        """self + x."""
        return _binary(c.tg_add, self, x, reverse)

    def sub(self, x: Operand, reverse: bool = False) -> Tensor:
        """self - x."""
        return _binary(c.tg_sub, self, x, reverse)

    def mul(self, x: Operand, reverse: bool = False) -> Tensor:
        """self * x."""
        return _binary(c.tg_mul, self, x, reverse)

    def div(self, x: Operand, reverse: bool = False, rounding_mode: str | None = None) -> Tensor:
        """self / x, or with a `rounding_mode` of "trunc" or "floor", a whole number."""
        divisions = {None: c.tg_div, "trunc": c.tg_trunc_div, "floor": c.tg_floor_div}
        if rounding_mode not in divisions:
            raise ArgumentError(f"rounding_mode is None, 'trunc' or 'floor', not {rounding_mode!r}")
        return _binary(divisions[rounding_mode], self, x, reverse)

    def _floor_div(self, x: Operand, reverse: bool = False) -> Tensor:
        return _binary(c.tg_floor_div, self, x, reverse)

    def mod(self, x: Operand, reverse: bool = False) -> Tensor:
        """self % x, which has the sign of x."""
        return _binary(c.tg_mod, self, x, reverse)

    def fmod(self, x: Operand) -> Tensor:
        """The remainder that has the sign of self."""
        return c.tg_fmod(self, operand(self, x))

    def pow(self, x: Operand, reverse: bool = False) -> Tensor:
        """self ** x."""
        return _binary(c.tg_pow, self, x, reverse)

    def bitwise_and(self, x: Operand, reverse: bool = False) -> Tensor:
        """self & x."""
        return _binary(c.tg_bitwise_and, self, x, reverse)

    def bitwise_or(self, x: Operand, reverse: bool = False) -> Tensor:
        """self | x."""
        return _binary(c.tg_bitwise_or, self, x, reverse)

    def bitwise_xor(self, x: Operand, reverse: bool = False) -> Tensor:
        """self ^ x."""
        return _binary(c.tg_bitwise_xor, self, x, reverse)

    def lshift(self, x: Operand, reverse: bool = False) -> Tensor:
        """self << x."""
        return _binary(c.tg_lshift, self, x, reverse)

    def rshift(self, x: Operand, reverse: bool = False) -> Tensor:
        """self >> x."""
        return _binary(c.tg_rshift, self, x, reverse)

    def neg(self) -> Tensor:
        """-self."""
        return c.tg_neg(self)

    def logical_not(self) -> Tensor:
        """Whether each element is 0."""
        return c.tg_logical_not(self)

    def bitwise_not(self) -> Tensor:
        """~self."""
        return c.tg_bitwise_not(self)

    def maximum(self, x: Operand) -> Tensor:
        """The larger of each pair; NaN if either is."""
        return c.tg_maximum(self, operand(self, x))

    def minimum(self, x: Operand) -> Tensor:
        """The smaller of each pair; NaN if either is."""
        return c.tg_minimum(self, operand(self, x))

    def copysign(self, other: Operand) -> Tensor:
        """The magnitude of self with the sign of other."""
        return c.tg_copysign(self, operand(self, other))

    def logaddexp(self, other: Operand) -> Tensor:
        """log(exp(self) + exp(other)), without overflow."""
        return c.tg_logaddexp(self, operand(self, other))

    def lerp(self, end: Operand, weight: Operand) -> Tensor:
        """self + weight * (end - self)."""
        return c.tg_lerp(self, operand(self, end), operand(self, weight))

    def clamp(self, min_: Operand | None = None, max_: Operand | None = None) -> Tensor:
        """Raised to `min_` and then lowered to `max_`. One of them may be left out."""
        low, high = (None if bound is None else operand(self, bound) for bound in (min_, max_))
        return c.tg_clamp(self, low, high)

    clip = clamp

    def where(self, x: Operand, y: Operand) -> Tensor:
        """x where self is not 0, else y."""
        return c.tg_where(self._in(dtypes.bool), operand(self, x), operand(self, y))

    def eq(self, x: Operand) -> Tensor:
        """self == x."""
        return c.tg_eq(self, operand(self, x))

    def ne(self, x: Operand) -> Tensor:
        """self != x."""
        return c.tg_ne(self, operand(self, x))

    def isclose(
        self, other: Operand, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
    ) -> Tensor:
        """Whether each element is within atol + rtol * |other| of other."""
        tolerances = options(rtol=rtol, atol=atol, equal_nan=equal_nan)
        return c.tg_isclose(self, operand(self, other), tolerances)

    def allclose(
        self, other: Operand, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
    ) -> Tensor:
        """Whether every element is close, as a tensor of one bool."""
        tolerances = options(rtol=rtol, atol=atol, equal_nan=equal_nan)
        return c.tg_allclose(self, operand(self, other), tolerances)

    def __lt__(self, x: Operand) -> Tensor:
        return c.tg_lt(self, operand(self, x))

    def __le__(self, x: Operand) -> Tensor:
        return c.tg_le(self, operand(self, x))

    def __gt__(self, x: Operand) -> Tensor:
        return c.tg_gt(self, operand(self, x))

    def __ge__(self, x: Operand) -> Tensor:
        return c.tg_ge(self, operand(self, x))

    # None and text compare as they do with any other object, so that `x in (None, "")` works.
    def __eq__(self, x: Any) -> Tensor:  # type: ignore[override]
        return NotImplemented if x is None or isinstance(x, str) else self.eq(x)

    def __ne__(self, x: Any) -> Tensor:  # type: ignore[override]
        return NotImplemented if x is None or isinstance(x, str) else self.ne(x)

    __hash__ = object.__hash__

    def __pos__(self) -> Tensor:
        return self._tensor

    def __abs__(self) -> Tensor:
        return c.tg_abs(self)

    __neg__ = neg
    __invert__ = bitwise_not
    __add__, __radd__, __iadd__ = add, _reflected(add), _in_place(add)
    __sub__, __rsub__, __isub__ = sub, _reflected(sub), _in_place(sub)
    __mul__, __rmul__, __imul__ = mul, _reflected(mul), _in_place(mul)
    __truediv__, __rtruediv__, __itruediv__ = div, _reflected(div), _in_place(div)
    __floordiv__, __rfloordiv__, __ifloordiv__ = (
        _floor_div,
        _reflected(_floor_div),
        _in_place(_floor_div),
    )
    __mod__, __rmod__, __imod__ = mod, _reflected(mod), _in_place(mod)
    __pow__, __rpow__, __ipow__ = pow, _reflected(pow), _in_place(pow)
    __and__, __rand__, __iand__ = bitwise_and, _reflected(bitwise_and), _in_place(bitwise_and)
    __or__, __ror__, __ior__ = bitwise_or, _reflected(bitwise_or), _in_place(bitwise_or)
    __xor__, __rxor__, __ixor__ = bitwise_xor, _reflected(bitwise_xor), _in_place(bitwise_xor)
    __lshift__, __rlshift__, __ilshift__ = lshift, _reflected(lshift), _in_place(lshift)
    __rshift__, __rrshift__, __irshift__ = rshift, _reflected(rshift), _in_place(rshift)
