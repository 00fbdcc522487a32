"""Scans and sorting."""

from math import inf, nan

import numpy as np
import pytest
import torch
from compare import compare, refuses

from libtg import Tensor, errors

AXES = [((), 0), ((1,), -1), ((0,), 0), ((3, 0), 0), ((37,), 0), ((5, 19), 0), ((3, 4, 5), -2)]
SCANS = ["cumsum", "cumprod", "logcumsumexp", "cummax", "cummin"]
SPECIAL = [[1.0, -inf, 0.0, 2.0, inf, -1.0, nan, 3.0], [-inf, -inf, 2.0, 2.0, 0.0, 0.0, 9.0, 1.0]]
INTEGERS = ["bool", "uint8", "int8", "int16", "int32", "int64"]


def extremes(dtype, count):
    """Few values, so that many are equal, with both ends of the dtype's range."""
    ends = [False, True] if dtype == "bool" else [np.iinfo(dtype).min, np.iinfo(dtype).max]
    return np.random.default_rng(0).choice(np.array([*ends, 0, 1, 2], dtype), count)


@pytest.mark.parametrize("name", SCANS)
@pytest.mark.parametrize(("shape", "axis"), AXES)
def test_scans(name, shape, axis):
    compare([shape], lambda x: getattr(x, name)(axis), atol=1e-5)


@pytest.mark.parametrize("name", SCANS)
def test_scans_of_views_special_values_and_other_floats(name):
    compare([(4, 1, 6)], lambda x: getattr(x.expand(4, 3, 6).permute(2, 0, 1)[::2], name)(1))
    compare([SPECIAL], lambda x: getattr(x, name)(1), grad=False)
    compare([(3, 7)], lambda x: getattr(x, name)(1), dtype="float64")
    for half in ("float16", "bfloat16"):
        compare(
            [(3, 7)],
            lambda x: in_float32(lambda wide: getattr(wide, name)(1), x),
            lambda x: getattr(x, name)(1),
            dtype=half,
            grad=False,
        )


@pytest.mark.parametrize("name", SCANS)
def test_scans_along_an_axis_that_joins_two_in_memory(name):
    compare([(4, 3, 16)], lambda x: getattr(x.permute(1, 0, 2).reshape(12, 16), name)(0))
    compare([(5, 16)], lambda x: getattr(x.repeat(3, 1), name)(0))


def in_float32(function, x):
    results = function(x.float())
    return (
        (results[0].to(x.dtype), results[1]) if isinstance(results, tuple) else results.to(x.dtype)
    )


@pytest.mark.parametrize("name", SCANS)
def test_second_gradients_of_scans(name):
    def squared(x):
        result = getattr(x, name)(1)
        return (result[0] if isinstance(result, tuple) else result) ** 2

    compare([(2, 5)], squared, dtype="float64", second=True, rtol=1e-9)


def test_a_running_product_has_gradients_at_zeros():
    rows = [[2.0, 0.0, 3.0, 4.0], [0.0, 5.0, 0.0, 1.0]]
    compare([rows], lambda x: x.cumprod(1), dtype="float64", second=True)


@pytest.mark.parametrize("dtype", INTEGERS)
def test_scans_of_integers(dtype):
    x = extremes(dtype, 40)
    compare([x], lambda x: (*x.cummax(0), *x.cummin(0)))
    wide = {"uint8": "uint32", "int64": "int64"}.get(dtype, "int32")
    for name in ("cumsum", "cumprod"):
        ours = getattr(Tensor(x), name)(0).numpy()
        np.testing.assert_array_equal(ours, getattr(x, name)(dtype=wide), strict=True)


def compare_sorts(x, axis, **keywords):
    for descending in (False, True):
        compare(
            [x],
            lambda x, d=descending: (
                *x.sort(dim=axis, descending=d, stable=True),
                x.argsort(dim=axis, descending=d, stable=True),
            ),
            lambda x, d=descending: (*x.sort(axis, d), x.argsort(axis, d)),
            **keywords,
        )


@pytest.mark.parametrize(("shape", "axis"), [*AXES, ((3, 1031), 1), ((300, 3), 0)])
def test_sort(shape, axis):
    compare_sorts(shape, axis)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64"])
@pytest.mark.parametrize("repeats", [1, 9])
def test_sort_of_special_values_is_stable(dtype, repeats):
    compare_sorts([nan, 0.0, -0.0, inf, -1.0, -inf, -nan, 1e-7, -1e-7] * repeats, 0, dtype=dtype)


@pytest.mark.parametrize("dtype", INTEGERS)
def test_sort_of_integers_is_stable(dtype):
    compare_sorts(extremes(dtype, 70), 0)


@pytest.mark.parametrize("dtype", ["uint16", "uint32", "uint64"])
def test_sort_of_wide_unsigned_integers(dtype):
    x = extremes(dtype, 70)
    np.testing.assert_array_equal(Tensor(x).argsort().numpy(), x.argsort(stable=True))


@pytest.mark.parametrize(("k", "axis"), [(0, 0), (1, 1), (3, 0), (32, 1), (33, -1), (101, 1)])
@pytest.mark.parametrize("largest", [False, True])
def test_topk(k, axis, largest):
    compare([(3, 101)], lambda x: x.topk(k, axis, largest))


@pytest.mark.parametrize("k", [50, 128, 129])
@pytest.mark.parametrize("order", [np.sort, np.random.default_rng(0).permutation])
def test_topk_of_a_long_row(k, order):
    compare([order(np.arange(20_000, dtype=np.float32))], lambda x: x.topk(k))


def test_topk_of_long_rows_that_rise_for_a_while():
    rows = np.random.default_rng(0).integers(0, 3000, (40, 4096)).astype(np.int32)
    for rising, row in enumerate(rows):
        row[: 20 * rising].sort()
    expected = np.argsort(-rows, kind="stable")[:, :64]
    assert Tensor(rows).topk(64)[1].tolist() == expected.tolist()


def test_second_gradient_through_a_sort():
    compare([(2, 6)], lambda x: x.topk(3)[0] ** 3, dtype="float64", second=True)


def test_refusals():
    for name in [*SCANS, "sort", "argsort"]:
        call = lambda x, name=name: getattr(x, name)(2)  # noqa: E731
        refuses([(2, 3)], call, errors.ShapeError, "axis", theirs=call)
    for k in (-1, 4):
        refuses(
            [(2, 3)],
            lambda x, k=k: x.topk(k),
            errors.ShapeError,
            theirs=lambda x, k=k: torch.topk(x, k),
        )
