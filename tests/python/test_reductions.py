"""Reductions, softmax and its relatives."""

from math import inf, nan

import numpy as np
import pytest
import torch
from compare import assert_same, compare, refuses

from libtg import Tensor, TinyJit, Variable
from libtg import _native as c
from libtg.errors import ArgumentError, DTypeError, ShapeError


def torch_prod(x, axes, keepdim=False):
    for axis in sorted((axis % max(x.ndim, 1) for axis in axes), reverse=True):
        x = x.prod(axis, keepdim)
    return x


OVER_AXES = {
    "sum": torch.sum,
    "prod": torch_prod,
    "mean": torch.mean,
    "max": torch.amax,
    "min": torch.amin,
    "var": torch.var,
    "std": torch.std,
    "logsumexp": torch.logsumexp,
    "any": torch.any,
    "all": torch.all,
}
SOFTMAXES = {
    "softmax": torch.softmax,
    "log_softmax": torch.log_softmax,
    "softmin": torch.nn.functional.softmin,
}
SPECIAL = [
    [1.0, nan, 7.0],
    [inf, 1.0, 2.0],
    [-inf, 1.0, 2.0],
    [-inf, -inf, -inf],
    [inf, -inf, 0.0],
    [0.0, -0.0, 0.0],
]

pytestmark = pytest.mark.filterwarnings("ignore:.*degrees of freedom")


def compare_reduction(name, x, axes, keepdim=False, **keywords):
    compare(
        [x],
        lambda x: OVER_AXES[name](
            x, tuple(range(x.ndim)) if axes is None else axes, keepdim=keepdim
        ),
        lambda x: getattr(x, name)(axes, keepdim),
        **keywords,
    )


def compare_along(name, x, *arguments, **keywords):
    theirs = SOFTMAXES.get(name) or getattr(torch, name)
    compare(
        [x], lambda x: theirs(x, *arguments), lambda x: getattr(x, name)(*arguments), **keywords
    )


@pytest.mark.parametrize("name", OVER_AXES)
@pytest.mark.parametrize(
    ("shape", "axes", "keepdim"),
    [((3, 17), None, False), ((3, 2, 5), (-1, 0), True), ((19, 3), (0,), False), ((), (0,), True)],
)
def test_a_reduction_takes_any_axes(name, shape, axes, keepdim):
    compare_reduction(name, shape, axes, keepdim, grad=shape != ())


@pytest.mark.parametrize("name", OVER_AXES)
def test_nan_and_infinity_go_where_pytorch_puts_them(name):
    compare_reduction(name, SPECIAL, (1,), grad=False)


@pytest.mark.parametrize("name", OVER_AXES)
def test_a_reduction_of_an_empty_tensor(name):
    compare_reduction(name, (3, 0), (0,), grad=False)
    if name in ("max", "min"):
        refuses([(3, 0)], lambda x: getattr(x, name)(1), ShapeError, "empty")
    else:
        compare_reduction(name, (3, 0), (1,))


@pytest.mark.parametrize("name", ["prod", "var", "std", "logsumexp"])
def test_second_gradients(name):
    compare_reduction(name, (2, 3), (1,), second=True, dtype="float64")


@pytest.mark.parametrize("name", ["sum", "prod", "mean", "max", "var", "std", "logsumexp"])
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_half_types_are_rounded_once(name, dtype):
    x = (1 + torch.randn(2, 3001) / 100).to(dtype)
    compare(
        [x],
        lambda x: OVER_AXES[name](x.double(), (1,)).to(dtype),
        lambda x: getattr(x, name)(1),
        grad=dtype == torch.float16,
    )


@pytest.mark.parametrize("name", ["sum", "prod", "max", "min", "any", "all", "logsumexp"])
@pytest.mark.parametrize(
    "x", [np.int8([[-128, 127, 100], [0, -1, -1]]), np.bool_([[1, 1, 1], [0, 1, 0]])]
)
def test_integers_and_bools(name, x):
    compare_reduction(name, x, (1,))


def test_integers_give_float_statistics():
    x = np.int32([2**31 - 1, -(2**31), 5])
    assert_same(Tensor(x).std(correction=0), np.float32(x.std()))
    assert_same(Tensor(x[::2]).mean(), np.float32(x[::2].mean()))


def test_a_reduction_of_a_view():
    compare(
        [(5, 1, 6)],
        lambda x: x.expand(5, 3, 6).permute(2, 1, 0)[::2].var((1, 2)),
    )


def test_ties_share_the_gradient_of_an_extreme():
    compare_reduction("max", [[1.0, 3.0, 3.0], [2.0, 2.0, 2.0]], (1,))


def test_the_gradient_of_a_product_does_not_divide_by_its_input():
    x = [[4.0, 0.0, 5.0], [0.0, 0.0, 2.0], [1.0, 2.0, 3.0]]
    compare_reduction("prod", x, (1,), second=True)


def test_a_half_mean_does_not_overflow():
    assert Tensor([300.0] * 400).half().mean().item() == 300


def test_a_long_sum_is_split_at_a_prime_size():
    assert Tensor.ones(33_554_467).sum().item() == pytest.approx(33_554_467, rel=1e-6)


@pytest.mark.parametrize("name", ["var_mean", "std_mean"])
@pytest.mark.parametrize("correction", [0, 1, 2.5, 7])
def test_a_correction(name, correction):
    compare(
        [(3, 5)],
        lambda x: getattr(torch, name)(x, 1, correction=correction),
        lambda x: getattr(x, name)(1, correction=correction),
        grad=correction < 5,
    )


@pytest.mark.parametrize("x", [[1e4, 1e4 + 0.001, 1e4 + 0.004], [0.1] * 3, [1e30, -1e30, 0.0]])
def test_a_deviation_is_stable(x):
    compare([x], lambda x: x.double().std().float(), lambda x: x.std(), atol=0)


@pytest.mark.parametrize("name", ["argmax", "argmin"])
@pytest.mark.parametrize(
    ("x", "arguments"),
    [
        ((3, 5, 7), (1, True)),
        ((4, 9), ()),
        ((100_003,), (0,)),
        ((), (0,)),
        ((0, 2), (1,)),
        (SPECIAL, (-1,)),
        (np.int64([2**63 - 2, 2**63 - 1, 1 - 2**63, -(2**63), -(2**63)]), (0,)),
        (np.float16([1, 5, 5, 0, 0]), (0,)),
    ],
)
def test_the_position_of_an_extreme(name, x, arguments):
    compare_along(name, x, *arguments)


@pytest.mark.parametrize("name", SOFTMAXES)
@pytest.mark.parametrize(
    ("x", "axis", "keywords"),
    [
        ((3, 17), -1, {}),
        ((3, 4, 2), 1, {"second": True, "dtype": "float64"}),
        ((), 0, {}),
        ((2, 0), 1, {}),
        (SPECIAL, 1, {"grad": False}),
        ([[1000.0, 999.0, -1000.0]], 1, {}),
    ],
)
def test_softmax_and_its_relatives(name, x, axis, keywords):
    compare_along(name, x, axis, **keywords)


@pytest.mark.parametrize("name", SOFTMAXES)
def test_a_half_softmax_is_rounded_once(name):
    compare(
        [(2, 70_001)],
        lambda x: SOFTMAXES[name](x.double(), 1).half(),
        lambda x: getattr(x, name)(1),
        dtype="float16",
        low=0,
        high=0.01,
        atol=1e-7,
        grad_atol=1e-6,
    )


@pytest.mark.parametrize("size", [7, 8])
def test_the_softmax_of_nothing_but_minus_infinity_is_nan(size):
    compare_along("softmax", [-inf] * size, 0, grad=False)


def compare_normalize(x, *arguments, **keywords):
    compare(
        [x],
        lambda x: torch.nn.functional.normalize(x, *arguments),
        lambda x: x.normalize(*arguments),
        **keywords,
    )


@pytest.mark.parametrize("p", [2, 1, 0, 3, 0.5, -1.5, inf, -inf])
def test_normalize_with_any_norm(p):
    rows = [[1.0, -2.0, 0.5], [3.0, 0.0, -3.0], [0.0, 0.0, 0.0], [0.01, 0.02, -0.01]]
    compare_normalize(rows if p >= 0 else (4, 3), p, 1, 0.25)


@pytest.mark.parametrize(
    ("x", "axis", "keywords"),
    [
        ((3, 4), 0, {"second": True, "dtype": "float64"}),
        ((), 0, {"grad": False}),
        ((2, 0), 1, {}),
        (SPECIAL, 1, {"grad": False}),
        (np.float16([300, 400]), 0, {"grad": False}),
    ],
)
def test_normalize_any_tensor(x, axis, keywords):
    compare_normalize(x, 2.0, axis, **keywords)


def test_the_reduced_axis_may_change_its_size():
    data = torch.randn(9, 3)
    whole, rows = Tensor(data.numpy()), Variable("rows", 2, 9)
    statistics = TinyJit(lambda n: (whole[:n].std(0), whole[:n].logsumexp(0), whole[:n].argmin(0)))
    for n in (4, 9, 2, 7):
        expected = data[:n].std(0), data[:n].logsumexp(0), data[:n].argmin(0)
        for ours, theirs in zip(statistics(rows.bind(n)), expected, strict=True):
            assert_same(ours, theirs)


@pytest.mark.parametrize("name", OVER_AXES)
@pytest.mark.parametrize("axes", [2, -3, (1, -1)])
def test_bad_axes_are_refused(name, axes):
    refuses([(2, 3)], lambda x: getattr(x, name)(axes), ShapeError, f"{name}: axis")


def test_other_bad_arguments_are_refused():
    refuses([(0,)], lambda x: x.argmin(), ShapeError, "empty", theirs=torch.argmin)
    refuses([[1, 2]], lambda x: c.tg_softmin(x, -1), DTypeError, "int32")
    refuses([(3,)], lambda x: x.normalize(), ShapeError, "axis 1")
    refuses([(3, 2)], lambda x: x.normalize(nan), ArgumentError, "NaN")
