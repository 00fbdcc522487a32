"""Functions of one element and activations, against PyTorch."""

import math

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from compare import assert_same, compare, refuses, to_ours

from libtg import Tensor

INF, NAN = math.inf, math.nan


def method(name, *arguments):
    return lambda x: getattr(x, name)(*arguments)


def softplus(beta):
    return lambda x: F.softplus(x, beta, threshold=40)


NAMESAKES = """abs sign square sqrt rsqrt reciprocal exp exp2 expm1 log log2 log10 log1p sin cos tan
    asin acos atan sinh cosh tanh asinh acosh atanh erf floor ceil round trunc relu sigmoid"""
ACTIVATIONS = (
    "relu6 leaky_relu elu celu logsigmoid silu hardsigmoid hardswish hardtanh mish softsign"
)
# PyTorch's function, then ours.
FUNCTIONS = {
    **{name: (method(name), method(name)) for name in NAMESAKES.split()},
    **{name: (getattr(F, name), method(name)) for name in ACTIVATIONS.split()},
    "leaky_relu -2": (lambda x: F.leaky_relu(x, -2), method("leaky_relu", -2)),
    "elu 0.3": (lambda x: F.elu(x, 0.3), method("elu", 0.3)),
    "celu 2.5": (lambda x: F.celu(x, 2.5), method("celu", 2.5)),
    "selu": (F.selu, method("selu", 1.6732632423543772, 1.0507009873554805)),
    "gelu": (F.gelu, method("gelu", "none")),
    "gelu tanh": (lambda x: F.gelu(x, approximate="tanh"), method("gelu", "tanh")),
    "quick_gelu": (lambda x: x * (1.702 * x).sigmoid(), method("quick_gelu")),
    "hardsigmoid 0.25 0.75": (
        lambda x: F.hardtanh(0.25 * x + 0.75, 0, 1),
        method("hardsigmoid", 0.25, 0.75),
    ),
    "hardtanh -3 0.5": (lambda x: F.hardtanh(x, -3, 0.5), method("hardtanh", -3, 0.5)),
    "softplus": (softplus(1), method("softplus")),
    "softplus 3": (softplus(3), method("softplus", 3)),
    "softplus -0.5": (softplus(-0.5), method("softplus", -0.5)),
}
each_function = pytest.mark.parametrize("name", FUNCTIONS)

KINKS = [0.0, -0.0, 0.5, -0.5, 1, -1, 1.5, 2.5, 3, -3, 6]
ORDINARY = [*np.random.default_rng(0).uniform(-4, 4, 23), 0.3, -0.7, 1e-3, -1e-3]
EXTREME = [1e-20, -1e-20, 15, -15, 50, -50, 120, -120, 300, -300, 1e8, -1e8, 1e15, -1e15]

DOMAINS = {
    **dict.fromkeys(["sqrt", "rsqrt", "log", "log2", "log10", "log1p", "acosh"], (1.1, 4)),
    **dict.fromkeys(["asin", "acos", "atanh"], (-0.9, 0.9)),
}
# PyTorch has no second derivative of these, or no graph for it.
ONCE_DIFFERENTIABLE = {"abs", "sign", "floor", "ceil", "round", "trunc", "hardsigmoid"}
# PyTorch's derivative has a float32 constant even in float64.
COARSE = {"hardsigmoid", "celu 2.5"}
WITH_LIMITS = "abs exp log sqrt rsqrt tanh erf atan sinh asinh sigmoid logsigmoid elu softplus"


@each_function
def test_values_and_gradients(name):
    compare([KINKS + ORDINARY + EXTREME], *FUNCTIONS[name])


@each_function
def test_float64_and_second_gradients(name):
    low, high = DOMAINS.get(name, (-4, 4))
    compare(
        [(3, 7)],
        *FUNCTIONS[name],
        dtype="float64",
        low=low,
        high=high,
        second=name not in ONCE_DIFFERENTIABLE,
        grad_rtol=1e-7 if name in COARSE else None,
    )


def compare_together(names, x, reference):
    """Values only, realized at once, which takes far fewer compilations."""
    results = [FUNCTIONS[name][1](to_ours(x)) for name in names]
    Tensor.realize(*results)
    for name, result in zip(names, results, strict=True):
        assert_same(result, reference(FUNCTIONS[name][0], x), what=name)


def in_float64(function, x):
    return function(x.double()).to(x.dtype)


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
def test_special_values_and_half_types(dtype):
    values = [*KINKS, *ORDINARY, NAN, INF, -INF, 60000, -60000, 89, -89, 3e38, -3e38]
    x = torch.tensor(values).to(getattr(torch, dtype))
    compare_together(list(FUNCTIONS), x, in_float64)


@pytest.mark.parametrize("name", ["sigmoid", "tanh", "gelu", "elu", "rsqrt", "abs", "softplus"])
def test_half_gradients_are_rounded_once(name):
    theirs, ours = FUNCTIONS[name]
    compare([(37,)], lambda x: theirs(x.float()).half(), ours, dtype="float16")


@pytest.mark.parametrize("shape", [(), (0,), (2, 0, 3)])
def test_scalars_and_empty_tensors(shape):
    compare_together(list(FUNCTIONS), torch.full(shape, 0.75), in_float64)


@pytest.mark.parametrize("dtype", [torch.int8, torch.uint8, torch.int64])
def test_integers(dtype):
    ends = torch.iinfo(dtype)
    x = torch.tensor([ends.min, -3, 0, 1, 2, 7, ends.max]).to(dtype)
    compare_together([*NAMESAKES.split(), "relu6"], x, lambda function, x: function(x))


def test_a_view_is_read_in_place():
    compare([(5, 9)], lambda x: x.T[1::2].tanh() + x[:, :4].T.erf())


@pytest.mark.parametrize(
    ("name", "slopes"),
    [
        *[(name, [0, 1]) for name in ["elu", "celu", "silu", "gelu", "gelu tanh", "quick_gelu"]],
        *[(name, [0, 1]) for name in ["mish", "softplus", "softplus 3", "hardswish"]],
        *[(name, [0, 0]) for name in ["sigmoid", "tanh", "erf", "atan", "asinh", "softsign"]],
        ("logsigmoid", [1, 0]),
    ],
)
def test_huge_inputs_leave_gradients_finite(name, slopes):
    x = Tensor([-1e38, 1e38], requires_grad=True)
    (first,) = FUNCTIONS[name][1](x).sum().gradient(x)
    (second,) = first.sum().gradient(x)
    np.testing.assert_allclose(first.numpy(), slopes, atol=1e-30)
    np.testing.assert_allclose(second.numpy(), [0, 0], atol=1e-30)


@pytest.mark.parametrize("name", WITH_LIMITS.split())
def test_gradients_at_infinity(name):
    compare([[INF, -INF]], *FUNCTIONS[name])


@pytest.mark.parametrize("dtype", ["float64", "float16", "bfloat16", "int32", "bool"])
def test_classes_of_number(dtype):
    x = torch.tensor([NAN, INF, -INF, 0, -2.5, 65504]).to(getattr(torch, dtype))
    compare(
        [x],
        lambda x: (x.isnan(), x.isfinite(), x.isinf(), x.isposinf(), x.isneginf()),
        lambda x: (x.isnan(), x.isfinite(), x.isinf(), x.isinf(True, False), x.isinf(False, True)),
    )


@pytest.mark.parametrize(
    ("x", "ours", "words"),
    [
        ([1.0], method("celu", 0), "alpha"),
        ([1.0], method("softplus", 0), "beta"),
        ([1.0], method("hardtanh", 1, -1), "out of order"),
        ([1.0], method("hardtanh", NAN, 1), "out of order"),
        ([1.0], method("gelu", "cubic"), "tanh"),
        ([True], method("relu"), "bool"),
        ([True], method("relu6"), "bool"),
    ],
)
def test_bad_arguments_are_refused(x, ours, words):
    refuses([x], ours, match=words)
