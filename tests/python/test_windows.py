"""Convolution, pooling and resizing, against PyTorch."""

from math import inf, nan

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from compare import assert_same, compare, refuses

from libtg import Tensor, Variable
from libtg.errors import ArgumentError, DTypeError, ShapeError

SUMS = {"atol": 2e-5}  # of some dozens of products in float32


def by_rank(name, axes):
    return getattr(F, f"{name}{axes}d")


def integers(*shape, dtype=np.int64):
    return np.random.default_rng(1).integers(0, 9, shape).astype(dtype)


@pytest.mark.parametrize(
    ("x", "weight", "how"),
    [
        ((2, 3, 7), (4, 3, 3), {"stride": 2, "padding": 1}),
        ((2, 4, 6, 7), (6, 2, 3, 2), {"groups": 2, "stride": (2, 1), "dilation": (1, 3)}),
        ((1, 3, 5, 5), (3, 1, 3, 3), {"groups": 3, "padding": (2, 0)}),
        ((1, 2, 3, 4, 3), (2, 2, 2, 3, 1), {"padding": 1, "stride": (1, 2, 3)}),
        ((0, 2, 3, 3), (2, 2, 2, 2), {}),
        ((2, 5, 9, 37), (5, 1, 3, 3), {"groups": 5, "stride": 2, "padding": 1}),
        ((2, 3, 5, 6), (3, 1, 5, 5), {"groups": 3, "padding": 2}),
        # Some taps only ever meet padding, and in the last case all do.
        ((2, 3, 1, 2), (4, 3, 3, 7), {"padding": (1, 3)}),
        ((1, 4, 5, 4), (4, 2, 3, 3), {"groups": 2, "dilation": 6, "padding": (6, 7)}),
        ((1, 2, 2, 3), (3, 2, 3, 5), {"stride": (2, 3), "dilation": (1, 2), "padding": (1, 3)}),
        ((1, 2, 2), (3, 2, 2), {"dilation": 7, "padding": 3}),
    ],
)
def test_convolution(x, weight, how):
    compare(
        [x, weight, weight[:1]],
        lambda *t: by_rank("conv", len(x) - 2)(*t, **how),
        lambda *t: Tensor.conv2d(*t, **how),
        **SUMS,
    )


@pytest.mark.parametrize(("padding", "pairs"), [(-1, (-1,) * 4), ((-1, 2), (2, 2, -1, -1))])
def test_one_negative_number_cuts_both_ends_for_a_convolution(padding, pairs):
    compare(
        [(1, 2, 6, 5), (3, 2, 2, 3)],
        lambda x, w: F.conv2d(F.pad(x, pairs), w),
        lambda x, w: x.conv2d(w, padding=padding),
        **SUMS,
    )


def test_convolution_with_uneven_and_negative_padding():
    padding = (2, -1, -2, 1)
    compare(
        [(1, 2, 6, 5), (3, 2, 2, 3)],
        lambda x, w: F.conv2d(F.pad(x, padding), w),
        lambda x, w: x.conv2d(w, padding=padding),
        **SUMS,
    )


@pytest.mark.parametrize(
    ("x", "weight", "how"),
    [
        ((2, 3, 5), (3, 2, 4), {"stride": 3, "padding": 2, "output_padding": 2}),
        ((1, 2, 9, 8), (2, 3, 3, 3), {"stride": 2, "padding": 1, "output_padding": (1, 0)}),
        ((2, 4, 3, 4), (4, 3, 2, 3), {"groups": 2, "dilation": (2, 1), "stride": (1, 4)}),
        ((1, 2, 1, 2, 3), (2, 1, 2, 2, 1), {"stride": 2}),
    ],
)
def test_transposed_convolution(x, weight, how):
    compare(
        [x, weight, (weight[1] * how.get("groups", 1),)],
        lambda *t: by_rank("conv_transpose", len(x) - 2)(*t, **how),
        lambda *t: Tensor.conv_transpose2d(*t, **how),
        **SUMS,
    )


def test_transposed_convolution_with_uneven_and_negative_padding():
    padding = (2, -1, 0, 1)
    compare(
        [(1, 2, 3, 4), (2, 3, 2, 3)],
        lambda x, w: F.pad(F.conv_transpose2d(x, w, stride=2), [-p for p in padding]),
        lambda x, w: x.conv_transpose2d(w, stride=2, padding=padding),
        **SUMS,
    )


@pytest.mark.parametrize("name", ["conv2d", "conv_transpose2d"])
def test_convolutions_of_other_dtypes(name):
    theirs, ours = getattr(F, name), getattr(Tensor, name)
    compare([integers(1, 2, 4, 4), integers(2, 2, 2, 2)], theirs, ours)
    shapes = [(1, 2, 4, 3), (2, 2, 2, 2), (2,)]
    compare(shapes, lambda *t: theirs(*(x.float() for x in t)).half(), ours, dtype="float16")


def test_second_gradients_of_convolutions():
    compare(
        [(1, 1, 4), (1, 1, 2)],
        lambda x, w: F.conv_transpose1d(F.conv1d(x, w), w, stride=2),
        lambda x, w: x.conv2d(w).conv_transpose2d(w, stride=2),
        second=True,
        dtype="float64",
    )


POOLINGS = [
    ((2, 3, 7), (3,), {"stride": 2, "padding": 1}),
    ((1, 2, 5, 6), (2, 3), {"ceil_mode": True, "stride": 2}),
    ((1, 1, 5, 4), (2, 3), {"ceil_mode": True, "padding": 1}),  # no window starts in the padding
    ((1, 1, 3, 3), (4, 2), {"ceil_mode": True, "stride": 2}),  # the first one overhangs
    ((1, 1, 4, 3, 5), (2, 2, 2), {"stride": (1, 2, 2), "padding": (1, 0, 1)}),
    ((1, 2, 9, 38), (3, 3), {"stride": 2, "padding": 1}),
    ((1, 2, 3, 2), (9, 7), {"stride": (1, 2), "padding": (4, 3)}),
    ((1, 2, 7, 5), (40, 9), {"ceil_mode": True, "padding": (0, 1)}),
]


@pytest.mark.parametrize(
    ("x", "window", "how"), [*POOLINGS, ((2, 1, 7, 6), (2, 2), {"dilation": (3, 2), "padding": 1})]
)
def test_max_pooling(x, window, how):
    compare(
        [x],
        lambda t: by_rank("max_pool", len(window))(t, window, return_indices=True, **how),
        lambda t: t.max_pool2d(window, return_indices=True, **how),
    )


@pytest.mark.parametrize(
    "x",
    [
        [[[1.0, 1, nan, nan, 2], [1, 0, 3, nan, 2], [-inf, -inf, -inf, 5, inf]]],
        np.full((1, 3, 5), -inf, np.float16),
        np.array([[[-(2**31)] * 5, [-(2**31), 7, 7, 2**31 - 1, 0], [0] * 5]], np.int32),
        integers(1, 3, 5, dtype=np.uint8),
    ],
)
def test_max_pooling_of_ties_and_extremes(x):
    how = {"padding": 1, "ceil_mode": True, "return_indices": True}
    compare([x], lambda t: F.max_pool2d(t, 2, **how), lambda t: t.max_pool2d(2, **how))


@pytest.mark.parametrize("count_include_pad", [True, False])
@pytest.mark.parametrize(("x", "window", "how"), [*POOLINGS, ((1, 6), (3,), POOLINGS[2][2])])
def test_average_pooling(x, window, how, count_include_pad):
    how = how | {"count_include_pad": count_include_pad}
    compare(
        [x],
        lambda t: by_rank("avg_pool", len(window))(t, window, **how),
        lambda t: t.avg_pool2d(window, **how),
    )


def test_average_pooling_beyond_pytorch():
    x = Tensor([1, 2, 3, 4, 5])
    assert x[:3].avg_pool2d((2,), 2, ceil_mode=True).tolist() == [1.5, 3]
    assert x.avg_pool2d((2,), 2, dilation=3, ceil_mode=True).tolist() == [2.5, 3]
    assert x.avg_pool2d((2,), padding=(1, -2), count_include_pad=False).tolist() == [1, 2.5]
    assert Tensor.full((400,), 300.0).half().avg_pool2d((400,)).tolist() == [300]


def test_a_window_costs_only_what_it_covers():
    x, window = Tensor([[1.0, 2], [3, 6]]), (2**20, 2**20)
    assert x.avg_pool2d(window, ceil_mode=True).tolist() == [[3]]
    assert x.max_pool2d(window, padding=2**19).tolist() == [[6]]
    weight = Tensor.ones(1, 1, 1, 1).expand(1, 1, *window)
    assert x[None, None].conv2d(weight, stride=3, padding=2**19 - 1).tolist() == [[[[12]]]]


@pytest.mark.parametrize("how", [{}, {"output_size": (5, 7)}, {"stride": 2, "padding": 1}])
def test_unpooling(how):
    pooling = {key: value for key, value in how.items() if key != "output_size"}
    compare(
        [(2, 2, *how.get("output_size", (4, 6)))],
        lambda x: F.max_unpool2d(*F.max_pool2d(x, 2, return_indices=True, **pooling), 2, **how),
        lambda x: Tensor.max_unpool2d(*x.max_pool2d(2, return_indices=True, **pooling), 2, **how),
    )


@pytest.mark.parametrize(
    ("x", "size", "mode", "align_corners"),
    [
        ((1, 2, 5), (13,), "linear", False),
        ((1, 2, 7, 3), (3, 8), "linear", True),
        ((1, 1, 4, 1, 3), (1, 3, 3), "linear", True),
        ((2, 1, 9, 4), (4, 5), "linear", False),
        ((1, 2, 3, 7), (12, 3), "nearest", False),
        ((1, 1, 14, 26), (46, 22), "nearest", False),  # where float32 decides
        ((1, 1, 5, 6), (10, 17), "nearest-exact", False),
    ],
)
def test_interpolation(x, size, mode, align_corners):
    linear = ["linear", "bilinear", "trilinear"][len(size) - 1]
    how = {"mode": linear, "align_corners": align_corners} if mode == "linear" else {"mode": mode}
    compare(
        [x],
        lambda t: F.interpolate(t, size, **how),
        lambda t: t.interpolate(size, mode, align_corners),
        atol=1e-5,
    )


def test_interpolation_keeps_the_dtype():
    wide = Tensor([0, 10, 2**30 + 1]).interpolate((5,), align_corners=True)
    assert wide.tolist() == [0, 5, 10, 2**29 + 6, 2**30 + 1]
    assert Tensor([True, False]).interpolate((3,), "nearest").tolist() == [True, True, False]
    compare(
        [(1, 1, 4)],
        lambda x: F.interpolate(x.float(), 7, mode="linear").bfloat16(),
        lambda x: x.interpolate((7,)),
        dtype="bfloat16",
    )


@pytest.mark.parametrize(
    "operation",
    [
        lambda x: x.max_pool2d((3,), 2, padding=1, ceil_mode=True),
        lambda x: x.avg_pool2d((3,), 2, padding=1, ceil_mode=True),
        lambda x: x.conv_transpose2d(Tensor([[[1.0, 2, 3]]]), stride=2, padding=1),
        lambda x: x.interpolate((5,)),
    ],
)
def test_a_symbolic_length(operation):
    x = Tensor.arange(9.0).square().reshape(1, 1, 9).realize()
    for n in (4, 7):
        expected = operation(x[..., :n]).numpy()
        got = operation(x[..., : Variable("n", 3, 9).bind(n)]).numpy()
        assert_same(Tensor(got), torch.from_numpy(expected))


IMAGE, KERNEL = (1, 2, 4, 4), (2, 2, 3, 3)


@pytest.mark.parametrize(
    ("inputs", "call", "error", "message"),
    [
        ([IMAGE, (2, 3, 3, 3)], Tensor.conv2d, ShapeError, "has 2 channels"),
        ([IMAGE, (3, 2, 3, 3)], Tensor.conv_transpose2d, ShapeError, "has 2 channels"),
        ([IMAGE, KERNEL, (3,)], Tensor.conv_transpose2d, ShapeError, "bias"),
        ([(1, 2, 0, 4), KERNEL], Tensor.conv_transpose2d, ShapeError, "positive size"),
        ([IMAGE, KERNEL], lambda x, w: x.conv_transpose2d(w, padding=3), ShapeError, "nothing"),
        ([IMAGE, KERNEL], lambda x, w: x.conv_transpose2d(w, stride=2**62), ShapeError, "large"),
        ([IMAGE, KERNEL], lambda x, w: x.conv_transpose2d(w, dilation=2**62), ShapeError, None),
        (
            [IMAGE, KERNEL],
            lambda x, w: x.conv_transpose2d(w, output_padding=-1),
            ArgumentError,
            "output_padding",
        ),
        ([IMAGE], lambda x: x.avg_pool2d(5), ShapeError, "does not fit"),
        ([IMAGE], lambda x: x.avg_pool2d(6, 2, ceil_mode=True), ShapeError, "does not fit"),
        ([IMAGE], lambda x: x.avg_pool2d(2, padding=2), ArgumentError, "half a window"),
        ([IMAGE], lambda x: x.max_pool2d(2, padding=-1), ArgumentError, "only pairs"),
        ([IMAGE], lambda x: x.max_pool2d(0), ArgumentError, "positive"),
        ([IMAGE, IMAGE], Tensor.max_unpool2d, DTypeError, "integers"),
        ([IMAGE, [0]], Tensor.max_unpool2d, ShapeError, "input's shape"),
        ([IMAGE], lambda x: x.interpolate((0, 2)), ShapeError, "positive"),
        ([IMAGE], lambda x: x.interpolate((2**40, 2**40)), ShapeError, "large"),
        ([(2,)], lambda x: x.interpolate((2, 2)), ShapeError, "2 axes"),
        ([IMAGE], lambda x: x.interpolate((2,), "cubic"), ArgumentError, "nearest-exact"),
        ([IMAGE], lambda x: x.interpolate((2,), "nearest", True), ArgumentError, "align_corners"),
    ],
)
def test_refusals(inputs, call, error, message):
    refuses(inputs, call, error, message)


def test_unpooling_checks_its_indices():
    refuses([(2,), [0, 4]], lambda x, i: x.max_unpool2d(i, (2,)), ArgumentError, late=True)
