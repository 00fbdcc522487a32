"""Sizes that change without compiling anything: bound variables, and arithmetic on them."""

from __future__ import annotations

import numbers
import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias, cast

from libtg import _native as c
from libtg._library import from_dict
from libtg.device import device_handle
from libtg.errors import ArgumentError

if TYPE_CHECKING:
    from libtg.tensor import Tensor

__all__ = ["Size", "Variable", "sint"]


@dataclass(frozen=True)
class Variable:
    """An integer that may take any value from `min_val` to `max_val`."""

    name: str
    min_val: int
    max_val: int

    def __post_init__(self) -> None:
        self.bind(self.min_val)  # which checks the name and the range

    @property
    def vmin(self) -> int:
        """The same as `min_val`."""
        return self.min_val

    @property
    def vmax(self) -> int:
        """The same as `max_val`."""
        return self.max_val

    def bind(self, value: int) -> Size:
        """The variable with a value, for shapes, slices and a JIT's arguments."""
        return Size(
            c.tg_variable(device_handle(None), self.name, self.min_val, self.max_val, value)
        )


class Size(c.Handle):
    """An integer that depends on variables.

    `int` gives its present value. A comparison uses that too, unless the variables' ranges decide
    it, and so both are refused while a JIT captures.
    """

    def __init__(self, scalar: c.Handle) -> None:
        self._hold(scalar)

    def _with(
        self, function: Callable[[Any, Any], Tensor], other: object, reverse: bool = False
    ) -> sint:
        if isinstance(other, numbers.Integral):
            other = int(other)
        if not isinstance(other, (int, Size)):
            if not isinstance(other, float):
                return cast("sint", NotImplemented)
            number = c.tg_scalar(c.tg_device_of(self), other)  # which makes the result a tensor
            return cast("sint", function(number, self) if reverse else function(self, number))
        (operand,) = size_tensors([other], c.tg_device_of(self))
        return size_from(function(operand, self) if reverse else function(self, operand))

    def __add__(self, other: sint) -> sint:
        return self._with(c.tg_add, other)

    def __sub__(self, other: sint) -> sint:
        return self._with(c.tg_sub, other)

    def __rsub__(self, other: sint) -> sint:
        return self._with(c.tg_sub, other, reverse=True)

    def __mul__(self, other: sint) -> sint:
        return self._with(c.tg_mul, other)

    def __floordiv__(self, other: sint) -> sint:
        return self._with(c.tg_floor_div, other)

    def __mod__(self, other: sint) -> sint:
        return self - self // other * other

    def __truediv__(self, other: sint | float) -> Tensor:
        return c.tg_cast(self, c.TG_FLOAT32) / other

    def __rtruediv__(self, other: float) -> Tensor:
        return other / c.tg_cast(self, c.TG_FLOAT32)

    def __neg__(self) -> sint:
        return size_from(c.tg_neg(self))

    __radd__ = __add__
    __rmul__ = __mul__

    def maximum(self, other: sint) -> sint:
        """The larger of the two."""
        return self._with(c.tg_maximum, other)

    def minimum(self, other: sint) -> sint:
        """The smaller of the two."""
        return self._with(c.tg_minimum, other)

    def _is_at_least(self, other: sint) -> bool:
        excess = self - other
        if isinstance(excess, Size):
            # These are constants if the sign is the same over the whole range.
            if isinstance(excess.minimum(0), int):
                return True
            if isinstance(excess.maximum(-1), int):
                return False
        return int(excess) >= 0

    # Beside a tensor these leave the answer to it.
    def __ge__(self, other: sint) -> bool:
        return self._is_at_least(other) if isinstance(other, (int, Size)) else NotImplemented

    def __gt__(self, other: sint) -> bool:
        return self._is_at_least(other + 1) if isinstance(other, (int, Size)) else NotImplemented

    def __le__(self, other: sint) -> bool:
        return not self > other if isinstance(other, (int, Size)) else NotImplemented

    def __lt__(self, other: sint) -> bool:
        return not self >= other if isinstance(other, (int, Size)) else NotImplemented

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, (int, Size)):
            return NotImplemented
        # One that the ranges rule out needs no present value.
        difference = self - other
        if isinstance(difference, Size) and isinstance(difference.maximum(-1), int):
            return False
        return not self > other and self >= other

    def __hash__(self) -> int:
        return hash(int(self))

    def __bool__(self) -> bool:
        return self != 0

    def __int__(self) -> int:
        return int(c.tg_item(self))

    @property
    def val(self) -> int:
        """The present value."""
        return int(self)

    def __repr__(self) -> str:
        return f"<Size of {', '.join(from_dict(c.tg_variables(self)))}>"

    def __reduce__(self) -> tuple[Callable[[bytes], Size], tuple[bytes]]:
        return _load_size, (c.bytes_of(c.tg_save_bytes(self, None)),)


sint: TypeAlias = int | Size


def _load_size(saved: bytes) -> Size:
    return Size(c.tg_load_bytes(device_handle(None), saved, None))


def has_variables(tensor: c.Handle) -> bool:
    """Whether there are variables in a tensor's shape, or in a size."""
    return c.tg_dict_size(c.tg_variables(tensor)) > 0


def size_from(scalar: c.Handle) -> sint:
    """A size of tg.h, as a plain integer where it is one."""
    return Size(scalar) if has_variables(scalar) else int(c.tg_item(scalar))


def symbolic(sizes: Iterable[object]) -> bool:
    """Whether any of these needs a function's _sym twin."""
    kinds = set(map(type, sizes))
    if Variable in kinds:
        raise ArgumentError("a Variable has no value: use what its bind gives")
    return Size in kinds


def size_tensors(sizes: Iterable[sint], device: c.Handle) -> list[c.Handle]:
    """The sizes as a _sym function takes them."""
    return [s if isinstance(s, Size) else c.tg_scalar_int(device, operator.index(s)) for s in sizes]


def spread(arguments: tuple[Any, ...]) -> tuple[Any, ...]:
    """Values that were given one by one, or as one list."""
    if len(arguments) == 1 and isinstance(arguments[0], (tuple, list)):
        return tuple(arguments[0])
    return arguments
