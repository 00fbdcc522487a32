"""The element types."""

from __future__ import annotations

import builtins
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

from libtg import _native as c
from libtg.errors import DTypeError

__all__ = ["ConstType", "DType", "DTypeLike", "dtypes", "to_dtype"]

ConstType: TypeAlias = float | int | bool


@dataclass(frozen=True, eq=False, repr=False)
class DType:
    """One of the members of `dtypes`."""

    code: int  # in tg.h
    label: str  # in tg.h's options, and in NumPy
    name: str  # in C
    fmt: str | None  # for the struct module

    @property
    def itemsize(self) -> int:
        """The bytes that an element takes."""
        return c.tg_dtype_size(self.code)

    @property
    def bitsize(self) -> int:
        """The bits that an element takes."""
        return 8 * self.itemsize

    @property
    def min(self) -> ConstType:
        """The least value, which for floats is minus infinity."""
        if self in dtypes.ints:
            return 0 if self in dtypes.uints else -(1 << (self.bitsize - 1))
        return False if self is dtypes.bool else -math.inf

    @property
    def max(self) -> ConstType:
        """The greatest value, which for floats is infinity."""
        if self in dtypes.ints:
            return (1 << self.bitsize) - 1 + self.min
        return True if self is dtypes.bool else math.inf

    def __repr__(self) -> str:
        return f"dtypes.{self.label}"

    def __reduce__(self) -> tuple[Callable[[str], DType], tuple[str]]:
        return to_dtype, (self.label,)


DTypeLike: TypeAlias = DType | str


class dtypes:
    """The dtypes, their aliases and their families. The two defaults may be assigned."""

    bool = DType(c.TG_BOOL, "bool", "bool", "?")
    int8 = char = DType(c.TG_INT8, "int8", "signed char", "b")
    int16 = short = DType(c.TG_INT16, "int16", "short", "h")
    int32 = int = DType(c.TG_INT32, "int32", "int", "i")
    int64 = long = DType(c.TG_INT64, "int64", "long", "q")
    uint8 = uchar = DType(c.TG_UINT8, "uint8", "unsigned char", "B")
    uint16 = ushort = DType(c.TG_UINT16, "uint16", "unsigned short", "H")
    uint32 = uint = DType(c.TG_UINT32, "uint32", "unsigned int", "I")
    uint64 = ulong = DType(c.TG_UINT64, "uint64", "unsigned long", "Q")
    float16 = half = DType(c.TG_FLOAT16, "float16", "half", "e")
    bfloat16 = DType(c.TG_BFLOAT16, "bfloat16", "__bf16", None)
    float32 = float = DType(c.TG_FLOAT32, "float32", "float", "f")
    float64 = double = DType(c.TG_FLOAT64, "float64", "double", "d")

    default_float = float32
    default_int = int32

    floats = (float16, bfloat16, float32, float64)
    uints = (uint8, uint16, uint32, uint64)
    sints = (int8, int16, int32, int64)
    ints = uints + sints
    all = (*floats, *ints, bool)

    @staticmethod
    def is_float(dtype: DType) -> builtins.bool:
        """Whether the dtype holds floats."""
        return dtype in dtypes.floats

    @staticmethod
    def is_int(dtype: DType) -> builtins.bool:
        """Whether it holds integers, signed or not."""
        return dtype in dtypes.ints

    @staticmethod
    def is_unsigned(dtype: DType) -> builtins.bool:
        """Whether it holds unsigned integers."""
        return dtype in dtypes.uints

    @staticmethod
    def is_bool(dtype: DType) -> builtins.bool:
        """Whether it is `dtypes.bool`."""
        return dtype is dtypes.bool

    @staticmethod
    def min(dtype: DType) -> ConstType:
        """The same as `dtype.min`."""
        return dtype.min

    @staticmethod
    def max(dtype: DType) -> ConstType:
        """The same as `dtype.max`."""
        return dtype.max

    @staticmethod
    def finfo(dtype: DType) -> tuple[builtins.int, builtins.int]:
        """The bits of a float's exponent and of its mantissa."""
        if dtype not in dtypes.floats:
            raise DTypeError(f"{dtype} does not hold floats")
        exponent = {dtypes.float16: 5, dtypes.float64: 11}.get(dtype, 8)
        return exponent, dtype.bitsize - 1 - exponent

    @staticmethod
    def from_py(value: object) -> DType:
        """The default dtype for a number, or for nested lists of numbers."""
        if isinstance(value, (list, tuple)):
            found = {dtypes.from_py(item) for item in value} or {dtypes.default_float}
            return next(
                d for d in (dtypes.default_float, dtypes.default_int, dtypes.bool) if d in found
            )
        if isinstance(value, bool):
            return dtypes.bool
        if isinstance(value, (int, float)):
            return dtypes.default_int if isinstance(value, int) else dtypes.default_float
        raise DTypeError(f"a tensor can't hold {type(value).__name__}")


BY_CODE = {dtype.code: dtype for dtype in dtypes.all}


def to_dtype(dtype: DTypeLike) -> DType:
    """A dtype, from itself or from its name."""
    found = getattr(dtypes, dtype.lower(), None) if isinstance(dtype, str) else dtype
    if not isinstance(found, DType):
        raise DTypeError(f"{dtype!r} is not one of libtg's dtypes")
    return found


def code_of(dtype: DTypeLike | None, default: DType) -> int:
    """The tg_dtype for an argument that may be left out."""
    return (default if dtype is None else to_dtype(dtype)).code
