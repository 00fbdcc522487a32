"""The operations of neural networks, and losses."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from libtg import _native as c
from libtg._library import as_tuple, options
from libtg._ops.algebra import all_in
from libtg._ops.base import Base
from libtg._ops.reductions import Axes, axes_of
from libtg.dtype import DTypeLike
from libtg.helpers import make_tuple

if TYPE_CHECKING:
    from libtg.tensor import Tensor

Ints: TypeAlias = int | Sequence[int]


class Networks(Base):
    """`stride`, `dilation` and `padding` are one number, or one for each spatial axis. `padding`
    may also be (before, after) pairs as for `pad`. A window given as one number has two axes."""

    def conv2d(
        self,
        weight: Tensor,
        bias: Tensor | None = None,
        groups: int = 1,
        stride: Ints = 1,
        dilation: Ints = 1,
        padding: Ints = 0,
        dtype: DTypeLike | None = None,
    ) -> Tensor:
        """Convolves with a weight (out, in / groups, kernel...), over one to three axes."""
        x, w, b = all_in(dtype, self, weight, bias)
        return c.tg_conv2d(
            x, w, b, options(groups=groups, stride=stride, dilation=dilation, padding=padding)
        )

    def conv_transpose2d(
        self,
        weight: Tensor,
        bias: Tensor | None = None,
        groups: int = 1,
        stride: Ints = 1,
        dilation: Ints = 1,
        padding: Ints = 0,
        output_padding: Ints = 0,
    ) -> Tensor:
        """The transpose of `conv2d`, with a weight (in, out / groups, kernel...)."""
        how = options(
            groups=groups,
            stride=stride,
            dilation=dilation,
            padding=padding,
            output_padding=output_padding,
        )
        return c.tg_conv_transpose2d(self, weight, bias, how)

    def avg_pool2d(
        self,
        kernel_size: Ints = (2, 2),
        stride: Ints | None = None,
        dilation: Ints = 1,
        padding: Ints = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
    ) -> Tensor:
        """The mean of each window over the last axes."""
        how = options(
            stride=stride,
            dilation=dilation,
            padding=padding,
            ceil_mode=ceil_mode,
            count_include_pad=count_include_pad,
        )
        return c.tg_avg_pool2d(self, make_tuple(kernel_size, 2), how)

    def max_pool2d(
        self,
        kernel_size: Ints = (2, 2),
        stride: Ints | None = None,
        dilation: Ints = 1,
        padding: Ints = 0,
        ceil_mode: bool = False,
        return_indices: bool = False,
    ) -> Any:
        """The largest value in each window, and with `return_indices` also where it lies."""
        window = make_tuple(kernel_size, 2)
        how = options(stride=stride, dilation=dilation, padding=padding, ceil_mode=ceil_mode)
        values = c.tg_max_pool2d(self, window, how)
        return (values, c.tg_max_pool2d_indices(self, window, how)) if return_indices else values

    def max_unpool2d(
        self,
        indices: Tensor,
        kernel_size: Ints = (2, 2),
        stride: Ints | None = None,
        dilation: Ints = 1,
        padding: Ints = 0,
        output_size: Sequence[int] | None = None,
    ) -> Tensor:
        """Puts pooled values back at their indices, among zeros."""
        window = make_tuple(kernel_size, 2)
        if output_size is not None and len(output_size) == self.ndim:
            output_size = output_size[-len(window) :]
        how = options(stride=stride, dilation=dilation, padding=padding, output_size=output_size)
        return c.tg_max_unpool2d(self, indices, window, how)

    def interpolate(self, size: Ints, mode: str = "linear", align_corners: bool = False) -> Tensor:
        """Resizes the last axes. The modes are "linear", "nearest" and "nearest-exact"."""
        return c.tg_interpolate(
            self, as_tuple(size), options(mode=mode, align_corners=align_corners)
        )

    def layernorm(self, axis: Axes = -1, eps: float = 1e-5) -> Tensor:
        """(x - mean) / sqrt(variance + eps) over the axes."""
        return c.tg_layernorm(self, axes_of(axis), None, None, eps)

    def batchnorm(
        self,
        weight: Tensor | None,
        bias: Tensor | None,
        mean: Tensor,
        invstd: Tensor,
        axis: Ints = 1,
    ) -> Tensor:
        """(x - mean) * invstd * weight + bias, where those four lie along the axes."""
        return c.tg_batchnorm(self, weight, bias, mean, invstd, as_tuple(axis))

    def dropout(self, p: float = 0.5) -> Tensor:
        """In training mode, zeroes each element with probability p and scales up the rest."""
        return c.tg_dropout(self, p)

    def scaled_dot_product_attention(
        self,
        key: Tensor,
        value: Tensor,
        attn_mask: Tensor | None = None,
        dropout_p: float = 0.0,
        is_causal: bool = False,
        enable_gqa: bool = False,
        scale: float | None = None,
    ) -> Tensor:
        """Attention, with self as the query. A mask of bools says which keys a query sees."""
        how = options(causal=is_causal, grouped=enable_gqa, dropout=dropout_p, scale=scale)
        return c.tg_scaled_dot_product_attention(self, key, value, attn_mask, how)

    def sequential(self, ll: Iterable[Callable[[Tensor], Tensor]]) -> Tensor:
        """Applies the functions one after another."""
        x = self._tensor
        for function in ll:
            x = function(x)
        return x


class Losses(Base):
    """`Y` is the target, and `reduction` is "mean", "sum" or "none"."""

    def cross_entropy(
        self,
        Y: Tensor,
        reduction: str = "mean",
        label_smoothing: float = 0.0,
        weight: Tensor | None = None,
        ignore_index: int | None = None,
    ) -> Tensor:
        """Of logits with the classes on axis 1, against labels or probabilities."""
        how = options(
            reduction=reduction, label_smoothing=label_smoothing, ignore_index=ignore_index
        )
        if weight is None:
            return c.tg_cross_entropy(self._as_logits(), Y, how)
        return c.tg_weighted_cross_entropy(self._as_logits(), Y, weight, how)

    def sparse_categorical_crossentropy(
        self,
        Y: Tensor,
        ignore_index: int = -1,
        label_smoothing: float = 0.0,
        reduction: str = "mean",
    ) -> Tensor:
        """The cross entropy of logits with the classes on the last axis, against labels."""
        how = options(
            reduction=reduction, label_smoothing=label_smoothing, ignore_index=ignore_index
        )
        return c.tg_sparse_categorical_crossentropy(self._as_logits(), Y, how)

    def nll_loss(
        self,
        Y: Tensor,
        weight: Tensor | None = None,
        ignore_index: int | None = None,
        reduction: str = "mean",
    ) -> Tensor:
        """Minus the log-probability of each label."""
        return c.tg_nll_loss(
            self, Y, weight, options(reduction=reduction, ignore_index=ignore_index)
        )

    def binary_crossentropy(
        self, Y: Tensor, reduction: str = "mean", weight: Tensor | None = None
    ) -> Tensor:
        """The cross entropy of probabilities of one class."""
        return c.tg_binary_crossentropy(self, Y, weight, options(reduction=reduction))

    def binary_crossentropy_logits(
        self,
        Y: Tensor,
        reduction: str = "mean",
        pos_weight: Tensor | None = None,
        weight: Tensor | None = None,
    ) -> Tensor:
        """The same from logits, where `pos_weight` scales the positive part."""
        how = options(reduction=reduction)
        return c.tg_binary_crossentropy_logits(self, Y, weight, pos_weight, how)
