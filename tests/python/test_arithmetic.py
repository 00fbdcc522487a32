"""Elementwise operations of several operands, and Python's operators, against PyTorch."""

import itertools
import math
import operator

import numpy as np
import pytest
import torch
from compare import assert_same, compare, refuses, to_ours

from libtg import Tensor

INF, NAN = math.inf, math.nan


def method(name, **keywords):
    return lambda a, *rest: getattr(a, name)(*rest, **keywords)


def operators(names):
    return {name: getattr(operator, name) for name in names.split()}


DIVISIONS = {
    **operators("floordiv mod"),
    "fmod": method("fmod"),
    "trunc_div": method("div", rounding_mode="trunc"),
}
EXTREMES = {name: method(name) for name in ["maximum", "minimum"]}
COMPARISONS = operators("eq ne lt le gt ge")
BITWISE = operators("and_ or_ xor lshift rshift")
ON_FLOATS = {
    **operators("add sub mul truediv pow"),
    **DIVISIONS,
    # PyTorch gives this spelling a gradient, and // none.
    "floordiv": method("div", rounding_mode="floor"),
    **EXTREMES,
    **{name: method(name) for name in ["copysign", "logaddexp"]},
}


def every_tuple(values, count, dtype):
    columns = zip(*itertools.product(values, repeat=count), strict=True)
    return [torch.tensor(column).to(getattr(torch, dtype)) for column in columns]


def all_of(functions):
    return lambda *operands: [function(*operands) for function in functions]


@pytest.mark.parametrize("name", ON_FLOATS)
def test_broadcast_values_and_gradients(name):
    a, b = (torch.rand(shape, dtype=torch.float64) * 3 + 0.2 for shape in [(3, 1, 5), (7, 1)])
    second = name in {"mul", "truediv", "pow", "logaddexp"}
    compare([a, b if name == "add" else -b], ON_FLOATS[name], second=second)


@pytest.mark.parametrize("name", ON_FLOATS)
def test_gradients_at_ties_and_zeros(name):
    a, b = every_tuple([-2, -0.5, 0, 0.1, 1, 2, 3], 2, "float32")
    usable = b != 0 if name in DIVISIONS else b == b
    compare([a[usable], b[usable]], ON_FLOATS[name])


@pytest.mark.parametrize("dtype", ["float32", "float64", "float16", "bfloat16"])
def test_special_values(dtype):
    values = [NAN, INF, -INF, 0.0, -0.0, 1, -1, 0.1, -2.5, 3, 7, 60000, -1e-4]
    a, b = every_tuple(values, 2, dtype)
    wide = torch.promote_types(a.dtype, torch.float32)
    for name, function in {**ON_FLOATS, **COMPARISONS}.items():
        expected = function(a.to(wide), b.to(wide))
        expected = expected.to(a.dtype) if expected.is_floating_point() else expected
        assert_same(function(to_ours(a), to_ours(b)), expected, what=name)


@pytest.mark.parametrize("shapes", [((), ()), ((0, 3), (3,)), ((), (2, 0))])
def test_scalars_and_empty_tensors(shapes):
    compare(shapes, all_of([*ON_FLOATS.values(), *COMPARISONS.values()]), low=0.5, grad=False)


def wrapped(number, ends):
    return (number - ends.min) % 2**ends.bits + ends.min


def truncated(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def power(a, b):
    return pow(a, b, 2**64) if b >= 0 or abs(a) == 1 else 0


# Python's integers are the reference, since PyTorch traps or lacks these at the extremes.
ON_INTEGERS = [
    *[(function, function) for function in operators("add sub mul and_ or_ xor").values()],
    (operator.floordiv, lambda a, b: b and a // b),
    (operator.mod, lambda a, b: b and a % b),
    (DIVISIONS["trunc_div"], lambda a, b: b and truncated(a, b)),
    (DIVISIONS["fmod"], lambda a, b: b and a - b * truncated(a, b)),
    (operator.pow, power),
    (operator.lshift, lambda a, b: a << (b if 0 <= b < 64 else 64)),
    (operator.rshift, lambda a, b: a >> (b if 0 <= b < 64 else 64)),
    (EXTREMES["maximum"], max),
    (EXTREMES["minimum"], min),
    (lambda a, b: ~a, lambda a, b: ~a),
]


@pytest.mark.parametrize(
    "dtype", ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
)
def test_integers_at_their_extremes(dtype):
    ends = np.iinfo(dtype)
    values = [ends.min, ends.max, ends.bits - 1, ends.bits, -9, -4, -1, 0, 1, 2, 3, 4, 9]
    pairs = list(itertools.product([wrapped(value, ends) for value in values], repeat=2))
    a, b = (Tensor(np.array(column, dtype)) for column in zip(*pairs, strict=True))
    results = [ours(a, b) for ours, _ in ON_INTEGERS]
    Tensor.realize(*results)
    for i, (result, (_, exact)) in enumerate(zip(results, ON_INTEGERS, strict=True)):
        expected = np.array([wrapped(exact(*pair), ends) for pair in pairs], dtype)
        assert_same(result, expected, what=f"operation {i}")


def test_bools():
    logic = [operator.and_, operator.or_, operator.xor, lambda a, b: ~a, lambda a, b: a + b * a]
    compare(every_tuple([False, True], 2, "bool"), all_of(logic))
    compare([[0.0, -0.0, NAN, 0.5]], method("logical_not"))


@pytest.mark.parametrize("number", [3, -2.5])
def test_numbers_on_either_side_of_an_operator(number):
    functions = [*operators("add sub mul truediv floordiv mod pow").values(), *COMPARISONS.values()]

    def both_sides(x):
        return [y for function in functions for y in (function(x, number), function(number, x))]

    compare([[1.0, 3.0, 7.5]], both_sides, grad=False)
    compare([[1, 3, 7]], both_sides)


def test_numbers_beside_bitwise_and_unary_operators():
    def apply(x):
        pairs = [(function(x, 3), function(5, x)) for function in BITWISE.values()]
        return [*itertools.chain(*pairs), -x, +x, abs(x), ~x]

    compare([[0, 1, 6, 20]], apply)


@pytest.mark.parametrize(
    "name", operators("iadd isub imul ifloordiv imod ipow iand ior ixor ilshift irshift itruediv")
)
def test_operators_in_place(name):
    def update(x):
        alias = x = x.clone()
        getattr(operator, name)(x, 3)
        return alias

    compare([[-7.0, 9.0] if name == "itruediv" else [-7, 9]], update, grad=False)


@pytest.mark.parametrize("exponent", [0, 1, 2, 3, 4, -1, -2, -3, 0.5, -0.5, 1.5, 1 / 3])
def test_powers_with_a_number(exponent):
    compare([[0.0, 1.0, -1.0, 0.3, -2.5, 40.0]], lambda x: x**exponent)
    compare([[NAN, INF, -INF]], lambda x: x**exponent, grad=False)


@pytest.mark.parametrize("exponent", [0.5, -0.5, 1.5, -1.5])
def test_a_power_of_one_half_is_a_root_even_in_the_sign_of_zero(exponent):
    x = [-0.0, 0.0, -INF, INF, -4.0, 4.0]
    compare([x], lambda x: (x**exponent, 1 / x**exponent), grad=False)


def test_second_gradients_of_powers_are_finite_at_zero():
    compare([[0.0, 1.5, -2.0]], lambda x: x**0 + x**1 + x**2 + x**3 + 2**x, second=True)


def test_an_exponent_or_a_shift_keeps_its_own_width():
    x = Tensor(np.array([2, 1, 3], np.uint8))
    assert (x**257).tolist() == [0, 1, pow(3, 257, 256)]
    assert (x**-1).tolist() == [0, 1, 0]
    assert (x << 257).tolist() == [0, 0, 0]


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_a_number_is_not_rounded_to_a_half_type(dtype):
    x = (torch.rand(101) * 0.5).to(getattr(torch, dtype))
    for function in [lambda x: x * 100000.0, lambda x: x / 1e-5, lambda x: x + 0.1003]:
        assert_same(function(to_ours(x)), function(x.float()).to(x.dtype), rtol=0, atol=0)


def test_clamp():
    operands = every_tuple([-INF, -1, 0, 2, INF, NAN], 3, "float32")
    compare(operands, method("clamp"))
    operands = every_tuple([-INF, -1, 0, 2, NAN], 2, "float32")
    compare(operands, lambda x, bound: (x.clamp(bound), x.clamp(None, bound)))
    compare([(3, 5), (), (5,)], lambda x, low, high: x.clip(low, high) ** 2, second=True)
    compare([[-5, 0, 9]], lambda x: (x.clamp(-1, 4), x.clamp(0.5), x.clamp(3, 1)))
    compare([[-1.0, 0.1, 0.5, 0.7, 2.0]], lambda x: x.clamp(0.1, 0.7), dtype="float16")
    assert Tensor(np.array([0, 255], np.uint8)).clamp(-5, 300).tolist() == [0, 255]


def test_an_infinite_bound_of_clamp_gets_the_gradient():
    compare([[1.0, 2.0], [INF, 0.0]], lambda x, low: x.clamp(low, None))
    compare([[1.0, 2.0], [-INF, 3.0]], lambda x, high: x.clamp(None, high))


def test_lerp():
    compare([(3, 1), (5,), (2, 1, 1)], method("lerp"), second=True)
    compare([(7,), (7,)], lambda a, b: a.lerp(b, 0.3), dtype="bfloat16", grad=False)
    ends = [[1e8, 0.1], [0.3, -1e8]]
    compare(ends, lambda a, b: (a.lerp(b, 0.0), a.lerp(b, 1.0)), rtol=0, atol=0, grad=False)


def test_where():
    compare(
        [[[True], [False]], [1.0, NAN, INF], ()],
        lambda c, a, b: (torch.where(c, a, b), torch.where(c, 2, a)),
        lambda c, a, b: (c.where(a, b), c.where(2, a)),
    )


@pytest.mark.parametrize(
    "options", [{}, {"equal_nan": True}, {"rtol": 0.5, "atol": 0}, {"rtol": 0, "atol": 1}]
)
def test_isclose(options):
    values = [NAN, INF, -INF, 0, 1e-9, 1, 1 + 5e-6, 1.001, 2, -3e38, 3e38]
    compare(every_tuple(values, 2, "float32"), method("isclose", **options))
    compare(every_tuple([0, 1, 2, 255], 2, "uint8"), method("isclose", **options))


@pytest.mark.parametrize(
    ("a", "b"),
    [([[1.0], [1.000001]], [1.0, 1.0]), ([1.0, 2.0], [1.0, 2.1]), ([NAN], [NAN]), ((0, 2), (2,))],
)
def test_allclose(a, b):
    compare([a, b], lambda a, b: torch.tensor(a.allclose(b)), method("allclose"))


@pytest.mark.parametrize(
    ("inputs", "ours", "words"),
    [
        ([(2, 3), (4,)], operator.pow, r"pow.*\(2, 3\).*\(4"),
        ([[1, 2], [1, 2, 3]], operator.pow, "pow"),
        ([(2,), (2,), (3,)], method("lerp"), "lerp"),
        ([(2,), (3,)], method("clamp"), "clamp"),
        ([(2,)], method("clamp"), "bound"),
        ([(2,), (3,)], method("isclose"), "isclose"),
        ([(2,), (2,)], method("isclose", rtol=-1), "rtol"),
        ([(2,)], operator.invert, "float32"),
        *[([(2,), [1, 2]], function, "float32") for function in BITWISE.values()],
        *[([[True], [True]], function, "bool") for function in DIVISIONS.values()],
        *[
            ([[True], [True]], function, "bool")
            for function in operators("sub pow lshift").values()
        ],
    ],
)
def test_bad_operands_are_refused(inputs, ours, words):
    refuses(inputs, ours, match=words)
