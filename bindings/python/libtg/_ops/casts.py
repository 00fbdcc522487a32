"""Casts. They stand apart because their names hide the built-in types."""

from __future__ import annotations

import builtins
from typing import TYPE_CHECKING

from libtg import _native as c
from libtg._ops.base import Base
from libtg.dtype import DTypeLike, dtypes, to_dtype

if TYPE_CHECKING:
    from libtg.tensor import Tensor


class Casts(Base):
    def cast(self, dtype: DTypeLike) -> Tensor:
        """The values in another dtype; the same tensor if it has that dtype."""
        return self._in(to_dtype(dtype))

    def bitcast(self, dtype: DTypeLike) -> Tensor:
        """The bytes read as another dtype. If its size differs, so does the last axis."""
        return c.tg_bitcast(self, to_dtype(dtype).code)

    def quantize(self, axis: builtins.int = 0) -> tuple[Tensor, Tensor]:
        """Symmetric int8 values, and a float32 scale for each position along the axis."""
        return c.tg_quantize(self, axis)

    def dequantize(self, scales: Tensor) -> Tensor:
        """These integers times their scales. A product converts them as it reads them."""
        return c.tg_dequantize(self, scales)

    def float(self) -> Tensor:
        """The values as float32."""
        return self._in(dtypes.float32)

    def half(self) -> Tensor:
        """The values as float16."""
        return self._in(dtypes.float16)

    def double(self) -> Tensor:
        """The values as float64."""
        return self._in(dtypes.float64)

    def bfloat16(self) -> Tensor:
        """The values as bfloat16."""
        return self._in(dtypes.bfloat16)

    def int(self) -> Tensor:
        """The values as int32."""
        return self._in(dtypes.int32)

    def long(self) -> Tensor:
        """The values as int64."""
        return self._in(dtypes.int64)

    def short(self) -> Tensor:
        """The values as int16."""
        return self._in(dtypes.int16)

    def bool(self) -> Tensor:
        """The values as bool."""
        return self._in(dtypes.bool)
