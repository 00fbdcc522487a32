"""New tensors, against PyTorch."""

import numpy as np
import pytest
import torch
from compare import assert_same

from libtg import Error, Tensor, Variable, dtypes
from libtg import _native as c

DTYPES = ["bool", "int8", "uint8", "int64", "float16", "bfloat16", "float32", "float64"]
LARGEST = float(np.finfo(np.float64).max)


@pytest.mark.parametrize("name", DTYPES)
def test_constants(name):
    dtype = getattr(torch, name)
    assert_same(Tensor.zeros(3, 0, dtype=name), torch.zeros(3, 0, dtype=dtype))
    assert_same(Tensor.full((), 3.7, dtype=name), torch.full((), 3.7, dtype=dtype))
    assert_same(Tensor.eye(3, 9, dtype=name), torch.eye(3, 9, dtype=dtype))
    assert Tensor.empty(2, 3, dtype=name).numpy().shape == (2, 3)
    assert c.tg_dtype_size(getattr(dtypes, name).code) == dtype.itemsize


def test_a_value_too_large_for_a_half_type_is_infinite():
    assert Tensor.full((1,), 7e4, dtype="float16").item() == float("inf")


@pytest.mark.parametrize(
    "numbers, name",
    [
        ((9,), "int32"),
        ((5, -6, -3), "int8"),
        ((3, 3), "int32"),
        ((2**62, 2**62 + 9, 4), "int64"),
        ((2040, 2060, 1), "float16"),
        ((250, 270, 1), "bfloat16"),
        ((0, 1, 0.1), "float32"),
        ((1, 1.3, 0.1), "float64"),
        ((2.5, -1, -0.75), "float16"),
        ((1e8, 1e8 + 99, 0.7), "float32"),
    ],
)
def test_arange(numbers, name):
    wide = torch.int64 if "int" in name else torch.float64
    wanted = torch.arange(*numbers, dtype=wide).to(getattr(torch, name))
    assert_same(Tensor.arange(*numbers, dtype=name), wanted, rtol=1e-15, atol=0)


@pytest.mark.parametrize(
    "numbers",
    [(5, 2, 1), (-(2**63), 2**63 - 1, 2**62), (2**63 - 1, -(2**63), -(2**63)), (0, 3, 2**63 - 1)],
)
def test_arange_agrees_with_range_at_the_extremes(numbers):
    assert Tensor.arange(*numbers, dtype="int64").tolist() == list(range(*numbers))


def test_float_ranges_at_the_extremes():
    assert Tensor.arange(1.0, 0.0, 0.5).shape == (0,)
    assert Tensor.arange(0.0, 1e-300, 1e300).tolist() == [0]
    assert Tensor.arange(-LARGEST, LARGEST, LARGEST, dtype="float64").tolist() == [-LARGEST, 0]
    assert Tensor.linspace(LARGEST, -LARGEST, 2, dtype="float64").tolist() == [LARGEST, -LARGEST]
    assert Tensor.linspace(1e16, 0.1, 7, dtype="float64")[::6].tolist() == [1e16, 0.1]
    assert Tensor.linspace(-6e4, 6e4, 3, dtype="float16").tolist() == [-6e4, 0, 6e4]


@pytest.mark.parametrize(
    "numbers, name",
    [
        ((-1, 2.5, 11), "float32"),
        ((3, -3, 4), "float64"),
        ((2, 5, 1), "float32"),
        ((2, 5, 0), "float32"),
        ((0, 1, 5), "bfloat16"),
        ((-6, 6, 9), "float16"),
        ((-2.9, 10.5, 6), "int32"),
    ],
)
def test_linspace(numbers, name):
    wanted = torch.linspace(*numbers, dtype=getattr(torch, name))
    assert_same(Tensor.linspace(*numbers, dtype=name), wanted)


def test_sizes_may_be_variables():
    for n in (1, 4):
        size = Variable("n", 1, 4).bind(n)
        x = Tensor.eye(size, 3) + Tensor.arange(size).reshape(size, 1) + Tensor.ones(size, 1)
        assert_same(x.sum(0), (torch.eye(n, 3) + torch.arange(n)[:, None] + 1).sum(0))
        assert Tensor.empty(size, 2).numpy().shape == (n, 2)


REFUSED = {
    "a negative size": lambda: Tensor.zeros(2, -1),
    "too many elements": lambda: Tensor.ones(2**40, 2**40),
    "eye": lambda: Tensor.eye(-1),
    "no step": lambda: Tensor.arange(0, 3, 0),
    "no float step": lambda: Tensor.arange(0, 3, 0.0),
    "no end": lambda: Tensor.arange(0, float("inf")),
    "a tiny step": lambda: Tensor.arange(0, 1, 1e-300),
    "negative steps": lambda: Tensor.linspace(0, 1, -1),
    "linspace of bools": lambda: Tensor.linspace(0, 1, 2, dtype="bool"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_refuses(name):
    with pytest.raises(Error):
        REFUSED[name]()


def test_const_and_const_like():
    three, halves = Tensor.const(3), Tensor([1, 2]).const_like(b=0.5, dtype=dtypes.half)
    assert (three.shape, three.dtype, three.item()) == ((), dtypes.int32, 3)
    assert (halves.dtype, halves.tolist()) == (dtypes.half, [0.5, 0.5])
