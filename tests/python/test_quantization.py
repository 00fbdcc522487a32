"""Weights as int8 values and scales."""

import pytest
import torch
from compare import assert_same, to_ours

from libtg import Tensor, TinyJit


@pytest.mark.parametrize("axis", [0, 1])
def test_values_and_scales_are_those_of_the_formula(axis):
    weight = torch.randn(37, 50)
    values, scales = to_ours(weight).quantize(axis)
    expected = weight.abs().amax(1 - axis, keepdim=True) / 127
    assert_same(scales, expected)
    assert_same(values, (weight / expected).round().to(torch.int8))


def test_a_jit_multiplies_by_the_dequantized_weight():
    values, scales = Tensor.randn(37, 50).quantize(axis=1)
    Tensor.realize(values, scales)
    weight = torch.from_numpy(values.numpy() * scales.numpy())
    layer = TinyJit(lambda x: x @ values.dequantize(scales))
    for _ in range(3):
        x = torch.randn(2, 37)
        assert_same(layer(to_ours(x)), x @ weight)
