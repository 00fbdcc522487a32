"""What a tensor is: its shape, dtype and device, and its elements on the host."""

from __future__ import annotations

import math
import sys
from typing import TYPE_CHECKING, Any, overload

from libtg import _data
from libtg import _native as c
from libtg.dtype import BY_CODE, DType, DTypeLike, dtypes, to_dtype
from libtg.errors import ShapeError
from libtg.sizes import has_variables, sint, size_from

if TYPE_CHECKING:
    from libtg.tensor import Tensor


class Base(c.Handle):
    @property
    def _tensor(self) -> Tensor:
        return self  # type: ignore[return-value]

    def _in(self, dtype: DTypeLike | None) -> Tensor:
        """Itself, in the dtype that a method's optional argument asks for."""
        return _data.converted(self._tensor, None if dtype is None else to_dtype(dtype))

    def _as_logits(self, dtype: DTypeLike | None = None) -> Tensor:
        """Itself as floats, since tinygrad takes integers for logits."""
        return self._in(dtype or (None if self.is_floating_point() else dtypes.default_float))

    def _axis(self, axis: int) -> int:
        """The axis, counted from the start."""
        if not -self.ndim <= axis < self.ndim:
            raise ShapeError(f"axis {axis} is out of range for shape {self.shape}")
        return axis % self.ndim

    @property
    def shape(self) -> tuple[Any, ...]:
        """The size of each axis: an int, or a `Size` where it depends on a variable."""
        sizes = c.sizes_of(self)
        if not sizes or not has_variables(self):
            return sizes
        return tuple(size_from(c.tg_dim_sym(self, axis)) for axis in range(len(sizes)))

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return c.tg_ndim(self)

    @property
    def dtype(self) -> DType:
        """The element type."""
        return BY_CODE[c.tg_dtype_of(self)]

    @property
    def device(self) -> str:
        """The name of the device that holds it."""
        return c.tg_device_name(c.tg_device_of(self))

    @overload
    def size(self, dim: None = None) -> tuple[Any, ...]: ...
    @overload
    def size(self, dim: int) -> Any: ...
    def size(self, dim: int | None = None) -> Any:
        """The shape, or the size of one axis."""
        return self.shape if dim is None else self.shape[self._axis(dim)]

    def numel(self) -> sint:
        """The number of elements."""
        count: sint = math.prod(self.shape)
        return count

    def element_size(self) -> int:
        """The bytes that an element takes."""
        return self.dtype.itemsize

    def nbytes(self) -> int:
        """The bytes that all elements take."""
        return int(self.numel()) * self.element_size()

    def is_floating_point(self) -> bool:
        """Whether it holds floats."""
        return self.dtype in dtypes.floats

    def item(self) -> Any:
        """The only element, as a Python number."""
        if c.tg_numel(self) == 1 and self.dtype in (dtypes.int64, dtypes.uint64):
            return _data.to_list(c.tg_reshape(self, ()))
        value = c.tg_item(self)
        if self.dtype in dtypes.floats:
            return value
        return bool(value) if self.dtype is dtypes.bool else int(value)

    def tolist(self) -> Any:
        """The elements as nested lists, or as a number if there are no axes."""
        return _data.to_list(self._tensor)

    def numpy(self) -> Any:
        """A copy as a NumPy array. bfloat16 becomes float32."""
        return _data.to_numpy(self._tensor)

    def data(self) -> memoryview:
        """A copy of the elements. What memoryview has no format for comes as unsigned integers."""
        sizes, data = _data.read(self)
        code: Any = self.dtype.fmt
        if code is None or (code == "e" and sys.version_info < (3, 12)):
            code = "H"
        return memoryview(data).cast(code, sizes) if data else memoryview(data).cast(code)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        if copy is False:
            raise ValueError("this makes a copy; numpy.from_dlpack does not")
        return self.numpy() if dtype is None else self.numpy().astype(dtype, copy=False)

    def __len__(self) -> int:
        if self.ndim == 0:
            raise TypeError("len() of a 0-d tensor")
        return int(self.shape[0])

    def __bool__(self) -> bool:
        return bool(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __index__(self) -> int:
        if self.dtype not in dtypes.ints or c.tg_numel(self) != 1:
            raise TypeError(f"only a tensor of one integer can stand for one, not {self!r}")
        return int(self.item())

    def __repr__(self) -> str:
        return f"<Tensor {self.shape} {self.dtype.label} on {self.device}>"
