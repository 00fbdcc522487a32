"""Whole models with random weights, each written once over the operations of either library."""

from collections.abc import Iterator
from typing import Any

import torch
from torch.nn import functional

# The channels and the stride of each residual block.
RESNET_BLOCKS = [(64, 1), (64, 1), (128, 2), (128, 1), (256, 2), (256, 1), (512, 2), (512, 1)]
MINILM_LAYERS, MINILM_WIDTH, MINILM_HEADS, MINILM_WORDS = 6, 384, 12, 30522
EPS = 1e-5


def scaled(*shape: int) -> torch.Tensor:
    """A weight that keeps its input's variance."""
    weight = torch.randn(shape)
    return weight / weight[0].numel() ** 0.5


def convolution_weights(inputs: int, outputs: int, taps: int) -> list[torch.Tensor]:
    """With batch norm's weight, bias, mean and variance."""
    statistics = [torch.rand(outputs) + 0.5 for _ in range(4)]
    return [scaled(outputs, inputs, taps, taps), *statistics]


def resnet_weights() -> list[torch.Tensor]:
    weights, inputs = convolution_weights(3, 64, 7), 64
    for outputs, stride in RESNET_BLOCKS:
        weights += convolution_weights(inputs, outputs, 3)
        weights += convolution_weights(outputs, outputs, 3)
        weights += convolution_weights(inputs, outputs, 1) if stride > 1 else []
        inputs = outputs
    return [*weights, scaled(1000, inputs), torch.randn(1000)]


def convolve(x: Any, weights: Iterator[Any], stride: int) -> Any:
    kernel, weight, bias, mean, variance = (next(weights) for _ in range(5))
    padding = kernel.shape[-1] // 2
    if isinstance(x, torch.Tensor):
        x = functional.conv2d(x, kernel, stride=stride, padding=padding)
        return functional.batch_norm(x, mean, variance, weight, bias, eps=EPS)
    x = x.conv2d(kernel, stride=stride, padding=padding)
    return x.batchnorm(weight, bias, mean, (variance + EPS).rsqrt())


def linear(x: Any, weights: Iterator[Any]) -> Any:
    weight, bias = next(weights), next(weights)
    if isinstance(x, torch.Tensor):
        return functional.linear(x, weight, bias)
    return x.linear(weight.T, bias)


def resnet(x: Any, *all_weights: Any) -> Any:
    weights = iter(all_weights)
    x = convolve(x, weights, 2).relu()
    pool = functional.max_pool2d if isinstance(x, torch.Tensor) else type(x).max_pool2d
    x = pool(x, 3, 2, padding=1)
    for _, stride in RESNET_BLOCKS:
        y = convolve(convolve(x, weights, stride).relu(), weights, 1)
        x = (y + (convolve(x, weights, stride) if stride > 1 else x)).relu()
    return linear(x.mean((2, 3)), weights)


def minilm_weights(tokens: int) -> list[torch.Tensor]:
    def dense(inputs: int, outputs: int) -> list[torch.Tensor]:
        return [scaled(outputs, inputs), torch.randn(outputs)]

    def norm() -> list[torch.Tensor]:
        return [torch.rand(width) + 0.5, torch.randn(width)]

    width = MINILM_WIDTH
    weights = [torch.randn(MINILM_WORDS, width), torch.randn(tokens, width), *norm()]
    for _ in range(MINILM_LAYERS):
        for _ in range(4):
            weights += dense(width, width)
        weights += norm() + dense(width, 4 * width) + dense(4 * width, width) + norm()
    return weights


def layer_norm(x: Any, weights: Iterator[Any]) -> Any:
    weight, bias = next(weights), next(weights)
    if isinstance(x, torch.Tensor):
        return functional.layer_norm(x, weight.shape, weight, bias, EPS)
    return x.layernorm(eps=EPS) * weight + bias


def minilm(tokens: Any, *all_weights: Any) -> Any:
    weights, theirs = iter(all_weights), isinstance(tokens, torch.Tensor)
    attend = (functional if theirs else type(tokens)).scaled_dot_product_attention
    x = layer_norm(next(weights)[tokens] + next(weights), weights)
    for _ in range(MINILM_LAYERS):
        heads = [linear(x, weights).unflatten(2, (MINILM_HEADS, -1)) for _ in range(3)]
        mixed = attend(*(each.transpose(1, 2) for each in heads)).transpose(1, 2).flatten(2)
        x = layer_norm(x + linear(mixed, weights), weights)
        hidden = linear(x, weights)
        hidden = functional.gelu(hidden) if theirs else hidden.gelu("none")
        x = layer_norm(x + linear(hidden, weights), weights)
    return x
