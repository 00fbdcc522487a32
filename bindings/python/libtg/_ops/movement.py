"""Views, and the operations that move elements without changing them."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from libtg import _native as c
from libtg._data import is_exact_as_double, operand
from libtg._library import as_tuple, options
from libtg._ops.base import Base
from libtg.errors import ArgumentError, ShapeError
from libtg.helpers import ceildiv, flatten
from libtg.sizes import sint, size_tensors, spread, symbolic

if TYPE_CHECKING:
    from libtg.tensor import Tensor

_KEEP = -1  # the size that stays as it is


class Movement(Base):
    """Shapes and axes may be given one by one, or as a tuple."""

    def _sizes(self, sizes: Iterable[sint]) -> list[c.Handle]:
        return size_tensors(sizes, c.tg_device_of(self))

    def _for_each_axis(self, items: Sequence[Any], what: str) -> Iterable[tuple[Any, Any]]:
        """Each item with the size of its axis."""
        if len(items) != self.ndim:
            raise ShapeError(f"{what} {items} needs an entry for each axis of {self.shape}")
        return zip(items, self.shape, strict=True)

    def reshape(self, shape: Any, *args: sint | None) -> Tensor:
        """The same elements in another shape. One size may be -1, and None keeps a size."""
        sizes = [self.size(i) if s is None else s for i, s in enumerate(spread((shape, *args)))]
        if symbolic(sizes):
            return c.tg_reshape_sym(self, self._sizes(sizes))
        try:
            return c.tg_reshape(self, sizes)
        except ShapeError:
            if not symbolic(self.shape):
                raise
        # Plain numbers match symbolic sizes only once those are fixed at their present values.
        return c.tg_reshape(self.pad([(0, int(size) - size) for size in self.shape]), sizes)

    view = reshape

    def expand(self, shape: Any, *args: sint | None) -> Tensor:
        """A view that repeats axes of size 1, and may add leading ones. -1 or None keeps a size."""
        sizes = [_KEEP if size is None else size for size in spread((shape, *args))]
        if symbolic(sizes):
            return c.tg_expand_sym(self, self._sizes(sizes))
        return c.tg_expand(self, sizes)

    def permute(self, order: int | Sequence[int], *args: int) -> Tensor:
        """A view with the axes in this order."""
        return c.tg_permute(self, spread((order, *args)))

    def transpose(self, dim0: int = 1, dim1: int = 0) -> Tensor:
        """A view with two axes swapped."""
        return c.tg_transpose(self, dim0, dim1)

    @property
    def T(self) -> Tensor:
        """A view with the first two axes swapped."""
        return self.transpose()

    def flip(self, axis: int | Sequence[int], *args: int) -> Tensor:
        """A view with these axes reversed."""
        return c.tg_flip(self, spread((axis, *args)))

    def roll(self, shifts: int | Sequence[int], dims: int | Sequence[int] | None = None) -> Tensor:
        """Moves the elements up the axes, or without `dims` all of them in one row, and around."""
        if dims is None:
            return self.flatten().roll(shifts, 0).reshape(self.shape)
        shifts, dims = as_tuple(shifts), as_tuple(dims)
        if len(shifts) != len(dims):
            raise ShapeError(f"roll: the shifts {shifts} and the axes {dims} differ in number")
        x = self._tensor
        for shift, dim in zip(shifts, dims, strict=True):
            x = c.tg_roll(x, shift, dim)
        return x

    def shrink(self, arg: Sequence[tuple[sint, sint] | None]) -> Tensor:
        """A view from start to stop on each axis. None keeps the whole axis."""
        pairs = self._for_each_axis(arg, "shrink:")
        bounds = flatten((0, size) if pair is None else pair for pair, size in pairs)
        if symbolic(bounds):
            return c.tg_shrink_sym(self, self._sizes(bounds))
        return c.tg_shrink(self, bounds)

    def shrink_to(self, shape: Any, *args: sint | None) -> Tensor:
        """A view of the start of each axis. None keeps a size."""
        sizes = spread((shape, *args))
        if symbolic(sizes):
            return self.shrink([None if size is None else (0, size) for size in sizes])
        return c.tg_shrink_to(self, [_KEEP if size is None else size for size in sizes])

    def pad(self, padding: Sequence[Any], mode: str = "constant", value: float = 0.0) -> Tensor:
        """Adds elements around the axes, or where an amount is negative, cuts.

        `padding` is flat as in PyTorch, the last axis first, or has a pair or None for each axis.
        The other modes are "reflect", "replicate" and "circular".
        """
        if any(item is None or isinstance(item, (tuple, list)) for item in padding):
            pairs = [pair or (0, 0) for pair, _ in self._for_each_axis(padding, "pad:")]
            if any(len(pair) != 2 for pair in pairs):
                raise ShapeError(f"pad: {padding} must hold pairs")
            padding = flatten(reversed(pairs))
        if mode == "constant" and not is_exact_as_double(value):
            inside = self._tensor.ones_like(dtype="bool").pad(padding)
            return c.tg_where(inside, self.pad(padding), operand(self, value))
        if symbolic(padding):
            return c.tg_pad_sym(self, self._sizes(padding), value, options(mode=mode))
        return c.tg_pad(self, padding, value, options(mode=mode))

    def pad_to(self, shape: Any, *args: sint | None, value: float = 0) -> Tensor:
        """Adds elements at the end of each axis. None keeps a size."""
        sizes = spread((shape, *args))
        if symbolic(sizes) or not is_exact_as_double(value):
            pairs = self._for_each_axis(sizes, "pad_to:")
            return self.pad(
                [None if new is None else (0, new - old) for new, old in pairs], value=value
            )
        return c.tg_pad_to(self, [_KEEP if size is None else size for size in sizes], value)

    def squeeze(self, dim: int | Sequence[int] | None = None) -> Tensor:
        """A view without this axis if it has size 1, or without all such axes."""
        return c.tg_squeeze(self, None if dim is None else as_tuple(dim))

    def unsqueeze(self, dim: int) -> Tensor:
        """A view with a new axis of size 1."""
        return c.tg_unsqueeze(self, dim)

    def flatten(self, start_dim: int = 0, end_dim: int = -1) -> Tensor:
        """Merges these axes, and those between, into one."""
        return c.tg_flatten(self, start_dim, end_dim)

    def unflatten(self, dim: int, sizes: Sequence[Any]) -> Tensor:
        """Splits one axis into several. One size may be -1."""
        if symbolic(sizes):
            axis = self._axis(dim)
            return self.reshape((*self.shape[:axis], *sizes, *self.shape[axis + 1 :]))
        return c.tg_unflatten(self, dim, sizes)

    def unfold(self, dim: int, size: int, step: int) -> Tensor:
        """The windows of `size` at every `step`, with their elements on a new last axis."""
        return c.tg_unfold(self, dim, size, step)

    def cat(self, *args: Tensor, dim: int = 0) -> Tensor:
        """Joins itself and the others along an axis."""
        return c.tg_cat(spread((self, *args)), dim)

    def stack(self, *args: Tensor, dim: int = 0) -> Tensor:
        """Joins itself and the others along a new axis."""
        return c.tg_stack(spread((self, *args)), dim)

    def meshgrid(self, *args: Tensor, indexing: str = "ij") -> tuple[Tensor, ...]:
        """Itself and the other vectors, each repeated along the others' axes."""
        return tuple(c.tg_meshgrid(spread((self, *args)), options(indexing=indexing)))

    def split(self, sizes: int | Sequence[int], dim: int = 0) -> tuple[Tensor, ...]:
        """Views of these sizes along an axis, or of one size with the last perhaps shorter."""
        if not isinstance(sizes, Sequence):
            each, total = operator.index(sizes), int(self.size(dim))
            if each < min(total, 1):
                raise ArgumentError(f"split: parts of {each} can't cover a size of {total}")
            whole = ceildiv(total, each) - 1 if total > 0 else 0
            sizes = [each] * whole + [total - each * whole]
        return tuple(c.tg_split(self, dim, sizes))

    def chunk(self, chunks: int, dim: int = 0) -> list[Tensor]:
        """At most this many views of one size along an axis, with the last perhaps shorter."""
        return [part for part in c.tg_chunk(self, dim, chunks) if part is not None]

    def repeat(self, repeats: int | Sequence[int], *args: int) -> Tensor:
        """The whole tensor, several times along each axis."""
        return c.tg_repeat(self, spread((repeats, *args)))

    def repeat_interleave(self, repeats: int, dim: int | None = None) -> Tensor:
        """Each element several times in a row, along an axis or with all in one row."""
        if dim is None:
            return c.tg_repeat_interleave(self.flatten(), repeats, 0)
        return c.tg_repeat_interleave(self, repeats, dim)

    def rearrange(self, formula: str, **sizes: int) -> Tensor:
        """Splits, reorders and merges axes as an einops formula says: "b (h d) -> h b d"."""
        return c.tg_rearrange(self, formula, options(**sizes))

    def diag(self) -> Tensor:
        """A square matrix with this vector on its diagonal, or the diagonal of this matrix."""
        return c.tg_diag(self)

    def diagonal(self, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Tensor:
        """The elements [i][i + offset] of two axes, on a new last axis."""
        return c.tg_diagonal(self, offset, dim1, dim2)

    def tril(self, diagonal: sint = 0) -> Tensor:
        """With zeros above this diagonal of the last two axes."""
        if isinstance(diagonal, c.Handle):
            return c.tg_tril_sym(self, diagonal)
        return c.tg_tril(self, diagonal)

    def triu(self, diagonal: sint = 0) -> Tensor:
        """With zeros below this diagonal of the last two axes."""
        if isinstance(diagonal, c.Handle):
            return c.tg_triu_sym(self, diagonal)
        return c.tg_triu(self, diagonal)
