"""Picking and placing elements by index."""

from __future__ import annotations

import operator
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from libtg import _gradients
from libtg import _native as c
from libtg._data import operand, tensor_from
from libtg._library import options
from libtg._ops.arithmetic import Operand
from libtg._ops.base import Base
from libtg.dtype import BY_CODE, dtypes
from libtg.errors import ArgumentError
from libtg.sizes import Size

if TYPE_CHECKING:
    from libtg.tensor import Tensor


class _Key:
    """What stands between brackets, as the text and the tensors that tg_index takes."""

    def __init__(self, target: Base, key: object) -> None:
        self._target = target
        self.tensors: list[c.Handle] = []
        self.text = ",".join(map(self._entry, key if isinstance(key, tuple) else (key,)))

    def _stand_in(self, tensor: c.Handle) -> str:
        if BY_CODE[c.tg_dtype_of(tensor)] in dtypes.floats:
            raise ArgumentError("can't index with floats")
        if c.tg_dtype_of(tensor) == c.TG_BOOL:
            c.tg_realize([tensor])  # as tg_index would, but letting other threads run
        self.tensors.append(tensor)
        return "?"

    def _bound(self, bound: Any) -> str:
        if bound is None:
            return ""
        if isinstance(bound, Size):
            return self._stand_in(bound)
        # Python lets a bound lie any distance past the axis.
        return str(max(-dtypes.int64.max, min(operator.index(bound), dtypes.int64.max)))

    def _entry(self, entry: Any) -> str:
        if type(entry) is int or entry is None:
            return str(entry)
        if isinstance(entry, slice):
            return ":".join(map(self._bound, (entry.start, entry.stop, entry.step)))
        if entry is Ellipsis:
            return "..."
        if isinstance(entry, c.Handle):
            return self._stand_in(entry)
        if not isinstance(entry, (list, tuple, range, bool)) and not getattr(entry, "ndim", 0):
            if not hasattr(entry, "__index__"):
                raise ArgumentError(f"can't index with {type(entry).__name__}")
            return str(operator.index(entry))
        index = tensor_from(entry, None, c.tg_device_of(self._target))
        is_empty_list = c.tg_numel(index) == 0 and index.is_floating_point()
        return self._stand_in(index.int() if is_empty_list else index)


class Indexing(Base):
    def _element(self, value: Any) -> c.Handle:
        """What is to be stored in this tensor, in its dtype."""
        if isinstance(value, (list, tuple)):
            return tensor_from(value, self.dtype, c.tg_device_of(self))
        given = operand(self, value)
        return (
            given if c.tg_dtype_of(given) == self.dtype.code else c.tg_cast(given, self.dtype.code)
        )

    def __getitem__(self, indices: Any) -> Tensor:
        key = _Key(self, indices)
        return c.tg_index(self, key.text, key.tensors)

    def __setitem__(self, indices: Any, v: Any) -> None:
        key = _Key(self, indices)
        c.tg_index_assign(self, key.text, key.tensors, self._element(v))
        _gradients.write_through(self._tensor)

    def __delitem__(self, indices: Any) -> None:
        raise ArgumentError("a tensor's elements can't be deleted")

    def __iter__(self) -> Iterator[Tensor]:
        return (self[index] for index in range(len(self)))

    def gather(self, dim: int, index: Tensor) -> Tensor:
        """Picks along an axis: for axis 1, out[i][j] = self[i][index[i][j]]."""
        return c.tg_gather(self, dim, index)

    def scatter(self, dim: int, index: Tensor, src: Operand, reduce: str | None = None) -> Tensor:
        """With `src` put where `gather` would read, or combined by "add" or "multiply"."""
        values = src if isinstance(src, Base) else self._element(src)
        if reduce is None:
            return c.tg_scatter(self, dim, index, values)
        reductions = {"add": "sum", "multiply": "prod"}
        if reduce not in reductions:
            raise ArgumentError(f"scatter: reduce is None, 'add' or 'multiply', not {reduce!r}")
        return c.tg_scatter_reduce(self, dim, index, values, options(reduce=reductions[reduce]))

    def scatter_reduce(
        self, dim: int, index: Tensor, src: Tensor, reduce: str, include_self: bool = True
    ) -> Tensor:
        """Scatters, and combines by "sum", "prod", "mean", "amax" or "amin"."""
        how = options(reduce=reduce, include_self=include_self)
        return c.tg_scatter_reduce(self, dim, index, src, how)

    def masked_fill(self, mask: Tensor, value: Operand) -> Tensor:
        """With `value` where the mask holds."""
        return c.tg_masked_fill(self, mask, operand(self, value))

    def masked_select(self, mask: Tensor, size: int | None = None, fill_value: float = 0) -> Tensor:
        """The elements where the mask holds: all of them, or cut or filled to `size`."""
        return c.tg_masked_select(self, mask, options(size=size, fill=fill_value))

    def nonzero(self, size: int | None = None, fill_value: float = 0) -> Tensor:
        """A row of indices for each element that is not 0, cut or filled to `size` if given."""
        return c.tg_nonzero(self, options(size=size, fill=fill_value))

    def one_hot(self, num_classes: int) -> Tensor:
        """Rows on a new last axis, with 1 at each integer and 0 elsewhere."""
        return c.tg_one_hot(self, num_classes)
