"""Python's data as tensors, and back. NumPy is needed only to get its arrays."""

from __future__ import annotations

import math
import os
import sys
from array import array
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from libtg import _native as c
from libtg._library import context
from libtg.dtype import BY_CODE, DType, dtypes
from libtg.errors import ArgumentError, DTypeError, ShapeError
from libtg.sizes import Size, Variable

if TYPE_CHECKING:
    from libtg.tensor import Tensor

_NUMBERS = {bool, int, float}
_MOST_AXES = 16
_BY_FORMAT = {dtype.fmt: dtype for dtype in dtypes.all} | {"l": dtypes.int64, "L": dtypes.uint64}


def converted(x: Tensor, dtype: DType | None) -> Tensor:
    """x in this dtype, if one is given."""
    return x if dtype is None or x.dtype is dtype else c.tg_cast(x, dtype.code)


def _plain(item: Any) -> Any:
    if hasattr(item, "tolist"):
        return item.tolist()
    for kind in (bool, int, float):
        if isinstance(item, kind):
            return kind(item)
    if isinstance(item, (list, tuple, range)):
        return list(item)
    raise DTypeError(f"a tensor can't hold {type(item).__name__}")


def _flattened(data: object) -> tuple[list[int], list[Any], set[type]]:
    """The shape of nested lists, their numbers, and the types of those. A level at a time, so that
    the loops run in C."""
    shape: list[int] = []
    items: list[Any] = [data]
    while len(shape) <= _MOST_AXES:
        kinds = set(map(type, items))
        if not kinds <= _NUMBERS | {list, tuple}:
            items = [_plain(item) for item in items]
            kinds = set(map(type, items))
        if kinds <= _NUMBERS:
            return shape, items, kinds
        if not kinds <= _NUMBERS | {list, tuple}:
            raise DTypeError("a tensor can hold only bools, integers and floats")
        if kinds & _NUMBERS or len(set(map(len, items))) > 1:
            raise ShapeError(
                f"the lists are inhomogeneous: their lengths differ on axis {len(shape)}"
            )
        shape.append(len(items[0]))
        items = list(chain.from_iterable(items))
    raise ShapeError(f"the lists are nested more than {_MOST_AXES} deep")


def _from_numbers(data: object, dtype: DType | None, device: c.Handle) -> Tensor:
    shape, numbers, kinds = _flattened(data)
    if dtype is dtypes.bool or (dtype is None and kinds == {bool}):
        return c.tg_from_data(device, c.TG_BOOL, shape, bytes(map(bool, numbers)))
    if dtype is None and (float in kinds or not kinds):
        dtype = dtypes.default_float
    if float in kinds or dtype in dtypes.floats:
        holders = [dtypes.float32 if dtype is dtypes.float32 else dtypes.float64]
    else:
        holders = [dtype or dtypes.default_int, dtypes.int64, dtypes.uint64]
    for holder in holders:
        try:
            packed = array(str(holder.fmt), numbers)
        except OverflowError:
            continue
        return converted(c.tg_from_data(device, holder.code, shape, packed), dtype)
    raise OverflowError("the integers do not fit in 64 bits")


def _from_buffer(data: Any, device: c.Handle) -> Tensor:
    try:
        view = memoryview(data)
    except (TypeError, ValueError):
        raise DTypeError(f"can't make a tensor from {type(data).__name__}") from None
    dtype = _BY_FORMAT.get(view.format.lstrip("@=<>"))
    if dtype is None or dtype.itemsize != view.itemsize:
        raise DTypeError(f"a tensor can't hold {getattr(data, 'dtype', view.format)}")
    packed: Any = view if view.c_contiguous else view.tobytes()
    if view.format[0] == {"little": ">", "big": "<"}[sys.byteorder]:
        packed = array({2: "H", 4: "I", 8: "Q"}[view.itemsize], view.tobytes())
        packed.byteswap()
    return c.tg_from_data(device, dtype.code, view.shape or (), packed)


def from_dlpack(source: Any, device: c.Handle) -> Tensor:
    """A tensor over the memory of an array that speaks DLPack, or of its capsule."""
    if hasattr(source, "__dlpack__"):
        try:
            source = source.__dlpack__(max_version=(1, 0))
        except TypeError:  # from a library older than DLPack 1
            source = source.__dlpack__()
    return c.from_capsule(device, source)


def tensor_from(data: Any, dtype: DType | None, device: c.Handle) -> Tensor:
    """A new tensor with a copy of the data."""
    if isinstance(data, (list, tuple, range, int)) or type(data) is float:
        return _from_numbers(data, dtype, device)
    if isinstance(data, c.Handle):
        return converted(c.tg_to(data, device), dtype)
    if isinstance(data, Variable):
        raise ArgumentError("a Variable has no value: use what its bind gives")
    if isinstance(data, os.PathLike):
        data = Path(data).read_bytes()
    if isinstance(data, (bytes, bytearray)):
        dtype = dtype or dtypes.uint8
        return c.tg_from_data(device, dtype.code, [len(data) // dtype.itemsize], data)
    if hasattr(data, "__dlpack__") and not hasattr(data, "__array_interface__"):
        shared = from_dlpack(data, c.tg_device_get(context, "CPU"))
        return converted(c.tg_from_data(device, shared.dtype.code, *read(shared)), dtype)
    return converted(_from_buffer(data, device), dtype)


def operand(like: c.Handle, x: Any) -> c.Handle:
    """The other operand of an operation on `like`. Numbers are weak, as in PyTorch."""
    if isinstance(x, c.Handle):
        return x
    device = c.tg_device_of(like)
    if isinstance(x, float):
        return c.tg_scalar(device, x)
    if isinstance(x, int) and not isinstance(x, bool):
        if dtypes.int64.min <= x <= dtypes.int64.max:
            return c.tg_scalar_int(device, x)
        if BY_CODE[c.tg_dtype_of(like)] in dtypes.floats:
            return c.tg_scalar(device, x)
    elif getattr(x, "shape", None) == () and hasattr(x, "item"):
        return operand(like, x.item())
    return tensor_from(x, None, device)


def is_exact_as_double(value: object) -> bool:
    """Whether tg.h's `double` arguments can carry this value."""
    if isinstance(value, Size):
        return False
    number = _plain(value)
    return not isinstance(number, int) or abs(number) <= 1 << sys.float_info.mant_dig


def read(x: c.Handle) -> tuple[tuple[int, ...], bytearray]:
    """The sizes that x has now, and its elements."""
    sizes = c.sizes_of(x)
    # A size below 0 belongs to a capture, which the read then refuses.
    data = bytearray(max(c.tg_numel(x), 0) * c.tg_dtype_size(c.tg_dtype_of(x)))
    c.tg_read(x, data)
    return sizes, data


def to_list(x: Tensor) -> Any:
    """x as nested lists, or as a number if it has no axes."""
    if x.dtype in (dtypes.float16, dtypes.bfloat16):
        x = c.tg_cast(x, c.TG_FLOAT32)
    sizes, data = read(x)
    code: Any = x.dtype.fmt
    items: list[Any] = memoryview(data).cast(code).tolist() if data else []
    for axis in reversed(range(len(sizes))):
        step = sizes[axis]
        items = [items[i * step : (i + 1) * step] for i in range(math.prod(sizes[:axis]))]
    return items[0]


def to_numpy(x: Tensor) -> Any:
    """A copy of x. NumPy has no bfloat16, so that becomes float32."""
    import numpy

    if x.dtype is dtypes.bfloat16:
        x = c.tg_cast(x, c.TG_FLOAT32)
    result = numpy.empty([max(size, 0) for size in c.sizes_of(x)], x.dtype.label)
    c.tg_read(x, result)
    return result
