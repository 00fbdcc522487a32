"""Reductions, scans and sorting."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeAlias

from libtg import _native as c
from libtg._library import as_tuple
from libtg._ops.base import Base
from libtg.dtype import DTypeLike

if TYPE_CHECKING:
    from libtg.tensor import Tensor

Axes: TypeAlias = int | Sequence[int] | None


def axes_of(axis: Axes) -> tuple[int, ...] | None:
    return None if axis is None else as_tuple(axis)


class Reductions(Base):
    """None for `axis` means all axes, and `dtype` is the one to compute in."""

    def sum(
        self, axis: Axes = None, keepdim: bool = False, dtype: DTypeLike | None = None
    ) -> Tensor:
        """The sum."""
        return c.tg_sum(self._in(dtype), axes_of(axis), keepdim)._in(dtype)

    def prod(
        self, axis: Axes = None, keepdim: bool = False, dtype: DTypeLike | None = None
    ) -> Tensor:
        """The product."""
        return c.tg_prod(self._in(dtype), axes_of(axis), keepdim)._in(dtype)

    def mean(self, axis: Axes = None, keepdim: bool = False) -> Tensor:
        """The mean."""
        return c.tg_mean(self, axes_of(axis), keepdim)

    def max(self, axis: Axes = None, keepdim: bool = False) -> Tensor:
        """The largest value, or NaN if there is one."""
        return c.tg_max(self, axes_of(axis), keepdim)

    def min(self, axis: Axes = None, keepdim: bool = False) -> Tensor:
        """The smallest value, or NaN if there is one."""
        return c.tg_min(self, axes_of(axis), keepdim)

    def any(self, axis: Axes = None, keepdim: bool = False) -> Tensor:
        """Whether any element is not 0."""
        return c.tg_any(self, axes_of(axis), keepdim)

    def all(self, axis: Axes = None, keepdim: bool = False) -> Tensor:
        """Whether every element is not 0."""
        return c.tg_all(self, axes_of(axis), keepdim)

    def logsumexp(self, axis: Axes = None, keepdim: bool = False) -> Tensor:
        """log(sum(exp(x))), without overflow."""
        return c.tg_logsumexp(self, axes_of(axis), keepdim)

    def var(self, axis: Axes = None, keepdim: bool = False, correction: float = 1) -> Tensor:
        """The variance, whose divisor is the count less `correction`."""
        return c.tg_var(self, axes_of(axis), keepdim, correction)

    def std(self, axis: Axes = None, keepdim: bool = False, correction: float = 1) -> Tensor:
        """The square root of `var`."""
        return c.tg_std(self, axes_of(axis), keepdim, correction)

    def var_mean(
        self, axis: Axes = None, keepdim: bool = False, correction: float = 1
    ) -> tuple[Tensor, Tensor]:
        """Both `var` and `mean`."""
        return c.tg_var_mean(self, axes_of(axis), keepdim, correction)

    def std_mean(
        self, axis: Axes = None, keepdim: bool = False, correction: float = 1
    ) -> tuple[Tensor, Tensor]:
        """Both `std` and `mean`."""
        return c.tg_std_mean(self, axes_of(axis), keepdim, correction)

    def argmax(self, axis: int | None = None, keepdim: bool = False) -> Tensor:
        """The index of the first largest value, along an axis or among all elements."""
        if axis is not None:
            return c.tg_argmax(self, axis, keepdim)
        return self._as_whole(c.tg_argmax(c.tg_flatten(self, 0, -1), 0, False), keepdim)

    def argmin(self, axis: int | None = None, keepdim: bool = False) -> Tensor:
        """The index of the first smallest value, along an axis or among all elements."""
        if axis is not None:
            return c.tg_argmin(self, axis, keepdim)
        return self._as_whole(c.tg_argmin(c.tg_flatten(self, 0, -1), 0, False), keepdim)

    def _as_whole(self, index: Tensor, keepdim: bool) -> Tensor:
        return c.tg_reshape(index, (1,) * self.ndim) if keepdim else index

    def softmax(self, axis: int = -1, dtype: DTypeLike | None = None) -> Tensor:
        """exp(x), scaled to sum to 1 along the axis."""
        return c.tg_softmax(self._as_logits(dtype), axis)

    def log_softmax(self, axis: int = -1, dtype: DTypeLike | None = None) -> Tensor:
        """The logarithm of softmax, without underflow."""
        return c.tg_log_softmax(self._as_logits(dtype), axis)

    def softmin(self, axis: int = -1, dtype: DTypeLike | None = None) -> Tensor:
        """The softmax of -x."""
        return c.tg_softmin(self._as_logits(dtype), axis)

    def normalize(self, p: float = 2.0, dim: int = 1, eps: float = 1e-12) -> Tensor:
        """Divided by its p-norm along the axis, or by `eps` if that is larger."""
        return c.tg_normalize(self, p, dim, eps)

    def cumsum(self, axis: int = 0) -> Tensor:
        """The running sum."""
        return c.tg_cumsum(self, axis)

    def cumprod(self, axis: int = 0) -> Tensor:
        """The running product."""
        return c.tg_cumprod(self, axis)

    def logcumsumexp(self, axis: int = 0) -> Tensor:
        """The logarithm of the running sum of exp(x)."""
        return c.tg_logcumsumexp(self, axis)

    def cummax(self, axis: int = 0) -> tuple[Tensor, Tensor]:
        """The running maximum, and the last index that has it."""
        return c.tg_cummax(self, axis)

    def cummin(self, axis: int = 0) -> tuple[Tensor, Tensor]:
        """The running minimum, and the last index that has it."""
        return c.tg_cummin(self, axis)

    def sort(self, dim: int = -1, descending: bool = False) -> tuple[Tensor, Tensor]:
        """The values in order, and where each came from. Equal ones keep their order."""
        return c.tg_sort(self, dim, descending)

    def argsort(self, dim: int = -1, descending: bool = False) -> Tensor:
        """The indices that `sort` gives."""
        return c.tg_argsort(self, dim, descending)

    def topk(
        self, k: int, dim: int = -1, largest: bool = True, sorted_: bool = True
    ) -> tuple[Tensor, Tensor]:
        """The k largest or smallest values and their indices, always in order."""
        return c.tg_topk(self, k, dim, largest)
