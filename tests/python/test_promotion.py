"""Promotion, casts and bitcasts between all dtypes."""

import itertools
import math
import operator

import numpy as np
import pytest
import torch
from compare import assert_same, compare, dtype_name, refuses, to_ours

from libtg import Tensor

FLOATS = ["float16", "bfloat16", "float32", "float64"]
SIGNED = ["int8", "int16", "int32", "int64"]
# PyTorch promotes these only with floats.
WIDE_UNSIGNED = ["uint16", "uint32", "uint64"]
PROMOTED = ["bool", "uint8", *SIGNED, *FLOATS]
NUMBERS = ["uint8", *WIDE_UNSIGNED, *SIGNED, *FLOATS]


def ones(dtype, shape):
    return torch.ones(shape, dtype=getattr(torch, dtype))


@pytest.mark.parametrize("shapes", [((2,), (2,)), ((2,), ()), ((), (2,)), ((), ())])
def test_every_pair_of_tensors_promotes_as_in_pytorch(shapes):
    functions = [operator.add, operator.mul, operator.truediv, operator.lt]
    functions += [lambda a, b: a.maximum(b), lambda a, b: a.copysign(b)]
    for names in itertools.product(PROMOTED, repeat=2):
        a, b = map(ones, names, shapes)
        for function in functions:
            assert dtype_name(function(to_ours(a), to_ours(b))) == dtype_name(function(a, b)), names


def test_every_pair_of_tensors_adds_up():
    for name in PROMOTED:
        a = torch.tensor([0, 100]).to(getattr(torch, name))
        others = [torch.tensor([1, 27]).to(getattr(torch, other)) for other in PROMOTED]
        sums = [to_ours(a) + to_ours(b) for b in others]
        Tensor.realize(*sums)
        for b, total in zip(others, sums, strict=True):
            assert_same(total, a + b, rtol=0, atol=0)


def test_wide_unsigned_integers_promote_as_in_numpy_but_stay_integers():
    for a, b in itertools.product(WIDE_UNSIGNED, ["bool", "uint8", *WIDE_UNSIGNED, *SIGNED]):
        expected = np.promote_types(a, b).name.replace("float", "int")
        assert dtype_name(Tensor(np.ones(2, a)) + Tensor(np.ones(2, b))) == expected


@pytest.mark.parametrize("shape", [(2,), ()])
def test_python_numbers_promote_as_in_pytorch(shape):
    for name, number in itertools.product(PROMOTED, [True, 3, 0.5]):
        x = ones(name, shape)
        expected = "int32" if name == "bool" and number == 3 else dtype_name(x * number)
        assert dtype_name(to_ours(x) * number) == expected, (name, number)
        assert dtype_name(number + to_ours(x)) == expected, (name, number)


def test_three_operands_promote_together():
    kinds = itertools.product(["int8", "int64", "float16", "float64"], [(2,), ()])
    operands = [ones(*kind) for kind in kinds]
    for x, low, high in itertools.product(operands, repeat=3):
        ours = to_ours(x).clamp(to_ours(low), to_ours(high))
        assert dtype_name(ours) == dtype_name(x.clamp(low, high))


def cast_exactly(value, dtype):
    """What tg.h promises for a Python number: floats saturate, and integers wrap."""
    ends = np.iinfo(dtype)
    if isinstance(value, float):
        return 0 if math.isnan(value) else int(min(max(value, ends.min), ends.max))
    return (value - ends.min) % 2**ends.bits + ends.min


@pytest.mark.parametrize("source", ["bool", *NUMBERS])
def test_casts_to_every_dtype(source):
    values = [0, 1, -1, 127, 128, -129, 2049, 65519, 65520, 2**31, 2**40 + 1, -(2**63), 2**63 - 1]
    if source in FLOATS:
        values += [-0.0, 0.9, -2.9, 1e-7, 1e-40, 1e30, math.inf, -math.inf, math.nan]
    x = torch.tensor(values, dtype=torch.float64 if source in FLOATS else torch.int64)
    x = x.to(getattr(torch, source))
    casts = {name: to_ours(x).cast(name) for name in ["bool", *NUMBERS]}
    Tensor.realize(*casts.values())
    for name, ours in casts.items():
        if name in ["bool", *FLOATS]:
            expected = x.to(getattr(torch, name))
        else:
            expected = np.array([cast_exactly(value, name) for value in x.tolist()], name)
        assert_same(ours, expected, rtol=0, atol=0, what=name)


def test_the_named_casts():
    names = ["float", "half", "double", "bfloat16", "int", "long", "short", "bool"]
    compare([[2.75, -3.5, 0.0]], lambda x: [getattr(x, name)() for name in names], grad=False)


def test_a_lossy_cast_is_kept_and_passes_its_gradient():
    compare([[2049.0, 70000.0, 0.1]], lambda x: x.half().float(), rtol=0, atol=0)


@pytest.mark.parametrize("source", NUMBERS)
def test_bitcasts_to_every_dtype(source):
    x = torch.randint(0, 256, (3, 24), dtype=torch.uint8).view(getattr(torch, source))
    x = x.nan_to_num() if source in FLOATS else x
    views = {name: to_ours(x).bitcast(name) for name in NUMBERS}
    Tensor.realize(*views.values())
    for name, ours in views.items():
        assert_same(ours, x.view(getattr(torch, name)), rtol=0, atol=0, what=name)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_every_bit_pattern_survives_as_a_half(dtype):
    bits = np.arange(2**16, dtype=np.uint16)
    assert_same(Tensor(bits).bitcast(dtype).realize().bitcast("uint16"), bits)


def test_bitcasts_of_views_scalars_and_empty_tensors():
    def pairs(x):
        return [(x.T, "int16"), (x[1, 2], "int32"), (x[:0], "int64"), (x[:, 1:3], "float64")]

    compare(
        [(3, 4)],
        lambda x: [y.contiguous().clone().view(getattr(torch, name)) for y, name in pairs(x)],
        lambda x: [y.bitcast(name) for y, name in pairs(x)],
        grad=False,
    )


@pytest.mark.parametrize(
    ("x", "dtype", "words"),
    [
        ((2, 3), "float64", r"\(2, 3\).*multiple of 2"),
        ((), "uint8", "scalar"),
        ((4,), "bool", "bool"),
        ([True], "uint8", "bool"),
    ],
)
def test_bad_bitcasts_are_refused(x, dtype, words):
    refuses([x], lambda x: x.bitcast(dtype), match=words)
