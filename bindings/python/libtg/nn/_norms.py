"""The layers that normalise."""

from __future__ import annotations

from libtg import _native as c
from libtg._library import as_tuple, options
from libtg._ops.networks import Ints
from libtg.errors import ShapeError
from libtg.nn._layers import initial_tensors
from libtg.tensor import Tensor


class BatchNorm:
    """Normalises each channel of (batch, channels, ...): by the batch's statistics in training
    mode, and otherwise by their running averages."""

    def __init__(
        self,
        sz: int,
        eps: float = 1e-5,
        affine: bool = True,
        track_running_stats: bool = True,
        momentum: float = 0.1,
    ) -> None:
        self.eps, self.track_running_stats, self.momentum = eps, track_running_stats, momentum
        tensors = initial_tensors(
            c.tg_batchnorm_layer,
            sz,
            eps=eps,
            affine=affine,
            momentum=momentum,
            track_running_stats=track_running_stats,
        )
        self.weight, self.bias = tensors.pop("weight", None), tensors.pop("bias", None)
        for statistic in tensors.values():
            statistic.requires_grad = False
        self.num_batches_tracked = tensors.get("num_batches_tracked")
        self.running_mean, self.running_var = (
            tensors.get("running_mean"),
            tensors.get("running_var"),
        )

    def calc_stats(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """The mean and the variance of each channel that a call would normalise by."""
        mean, variance = self.running_mean, self.running_var
        if mean is None or variance is None or not self.track_running_stats or Tensor.training:
            variance, mean = x.var_mean((0, *range(2, x.ndim)), correction=0)
        return mean, variance

    def __call__(self, x: Tensor) -> Tensor:
        statistics = (self.running_mean, self.running_var, self.num_batches_tracked)
        if not self.track_running_stats:
            statistics = (None, None, None)
        how = options(eps=self.eps, momentum=self.momentum)
        return c.tg_batchnorm_running(x, self.weight, self.bias, *statistics, how)


BatchNorm2d = BatchNorm
BatchNorm3d = BatchNorm


def _check_sizes(layer: object, x: Tensor, axes: slice, sizes: tuple[int, ...]) -> None:
    if x.shape[axes] != sizes:
        raise ShapeError(f"{type(layer).__name__} over {sizes} can't take the shape {x.shape}")


class GroupNorm:
    """Normalises each group of the channels of (batch, channels, ...)."""

    def __init__(
        self, num_groups: int, num_channels: int, eps: float = 1e-5, affine: bool = True
    ) -> None:
        self.num_groups, self.num_channels, self.eps = num_groups, num_channels, eps
        tensors = initial_tensors(
            c.tg_groupnorm_layer, num_groups, num_channels, eps=eps, affine=affine
        )
        self.weight, self.bias = tensors.get("weight"), tensors.get("bias")

    def __call__(self, x: Tensor) -> Tensor:
        return c.tg_groupnorm(x, self.num_groups, self.weight, self.bias, self.eps)


class InstanceNorm:
    """Normalises each channel of each example."""

    def __init__(self, num_features: int, eps: float = 1e-5, affine: bool = True) -> None:
        self.num_features, self.eps = num_features, eps
        tensors = initial_tensors(c.tg_instancenorm_layer, num_features, eps=eps, affine=affine)
        self.weight, self.bias = tensors.get("weight"), tensors.get("bias")

    def __call__(self, x: Tensor) -> Tensor:
        _check_sizes(self, x, slice(1, 2), (self.num_features,))
        return c.tg_groupnorm(x, self.num_features, self.weight, self.bias, self.eps)


class LayerNorm:
    """Normalises over the last axes, which have this shape."""

    def __init__(
        self, normalized_shape: Ints, eps: float = 1e-5, elementwise_affine: bool = True
    ) -> None:
        self.normalized_shape, self.eps = as_tuple(normalized_shape), eps
        self.axis = tuple(range(-len(self.normalized_shape), 0))
        tensors = initial_tensors(
            c.tg_layernorm_layer, self.normalized_shape, eps=eps, affine=elementwise_affine
        )
        self.weight, self.bias = tensors.get("weight"), tensors.get("bias")

    def __call__(self, x: Tensor) -> Tensor:
        _check_sizes(self, x, slice(-len(self.axis), None), self.normalized_shape)
        return c.tg_layernorm(x, self.axis, self.weight, self.bias, self.eps)


class LayerNorm2d(LayerNorm):
    """Normalises over the channels of (batch, channels, ...)."""

    def __call__(self, x: Tensor) -> Tensor:
        channels_last = x.permute(0, *range(2, x.ndim), 1)
        return super().__call__(channels_last).permute(0, -1, *range(1, x.ndim - 1))


class RMSNorm:
    """Divides by the root mean square over the last axis."""

    def __init__(self, dim: int, eps: float = 1e-6, elementwise_affine: bool = True) -> None:
        self.eps = eps
        tensors = initial_tensors(c.tg_rmsnorm_layer, dim, eps=eps, affine=elementwise_affine)
        self.weight = tensors.get("weight")

    def __call__(self, x: Tensor) -> Tensor:
        return c.tg_rmsnorm(x, self.weight, self.eps)
