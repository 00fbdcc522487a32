"""Decomposed operators become the graphs that libtg builds natively."""

import math

import numpy as np
import pytest

from libtg import Tensor
from libtg import _native as c
from libtg._library import describe
from libtg.nn.onnx import OnnxRunner
from models import check, normal, parse

NUMBERS = {
    "half": 0.5,
    "one": 1,
    "two": 2,
    "three": 3,
    "root": math.sqrt(2),
    "eps": 1e-5,
    "cubic": 0.044715,
    "linear": math.sqrt(2 / math.pi),
    "zero": 0,
    "never": -math.inf,
}
INPUTS = {"x": normal(2, 3, 8, 4), "k": -normal(2, 3, 8, 4), "mask": normal(2, 1, 8, 8)}
CENTER = "m = ReduceMean<axes = [-1]>(x) d = Sub(x, m)"
SPREAD = "v = ReduceMean<axes = [-1]>(s) e = Add(v, eps) r = Sqrt(e)"
KEYS = "t = Transpose<perm = [0, 1, 3, 2]>(k)"
GATE = "a = Div(x, root) b = Erf(a) g = Add(b, one)"


def attention(x, k, mask):
    return x.scaled_dot_product_attention(k, k, mask)


IDIOMS = {
    "gelu": (f"{GATE} d = Mul(x, g) y = Mul(d, half)", lambda x, **_: x.gelu("none")),
    "gelu, halved first": (f"{GATE} d = Mul(half, x) y = Mul(g, d)", lambda x, **_: x.gelu("none")),
    "tanh gelu": (
        """a = Pow(x, three) b = Mul(a, cubic) d = Add(x, b) e = Mul(d, linear) f = Tanh(e)
           g = Add(f, one) h = Mul(x, half) y = Mul(h, g)""",
        lambda x, **_: x.gelu("tanh"),
    ),
    "silu": ("a = Sigmoid(x) y = Mul(x, a)", lambda x, **_: x.silu()),
    "layer norm": (
        f"{CENTER} s = Pow(d, two) {SPREAD} y = Div(d, r)",
        lambda x, **_: x.layernorm(),
    ),
    "rms norm": (
        f"s = Mul(x, x) {SPREAD} i = Div(one, r) y = Mul(x, i)",
        lambda x, **_: c.tg_rmsnorm(x, None, 1e-5),
    ),
    "attention": (
        f"{KEYS} a = MatMul(x, t) b = Div(a, two) d = Add(b, mask) p = Softmax(d) y = MatMul(p, k)",
        attention,
    ),
    "fused attention": (
        f"""{KEYS} f = Sqrt(half) q = Mul(x, f) u = Mul(t, f) a = MatMul(q, u) d = Add(a, mask)
            p = Softmax(d) n = IsNaN(p) w = Where(n, zero, p) y = MatMul(w, k)""",
        attention,
    ),
}


def model_of(body):
    inputs = "float[n, 3, l, 4] x, float[n, 3, l, 4] k, float[n, 1, l, l] mask"
    numbers = {name: np.float32(value) for name, value in NUMBERS.items()}
    return parse(f"({inputs}) => (float[n, 3, l, 4] y) {{ {body} }}", **numbers)


def kernels(*tensors):
    return c.tg_schedule_kernel_count(c.tg_schedule_new(tensors))


def composites(y):
    return sum(node["op"] == "composite" for node in describe(y)["nodes"])


@pytest.mark.parametrize("name", IDIOMS)
def test_an_idiom_has_the_native_kernels_and_gradient(name):
    body, native = IDIOMS[name]
    check(model_of(body), **INPUTS)
    tensors = {key: Tensor(value, requires_grad=True) for key, value in INPUTS.items()}
    ours, theirs = OnnxRunner(model_of(body))(tensors)["y"], native(**tensors)
    assert composites(ours) == composites(theirs) > 0
    assert kernels(ours) == kernels(theirs)
    gradients = [(y * tensors["k"]).sum().gradient(tensors["x"])[0] for y in (ours, theirs)]
    np.testing.assert_allclose(gradients[0].numpy(), gradients[1].numpy(), 1e-5, 1e-5)


@pytest.mark.parametrize(
    "body",
    [
        f"{GATE} d = Mul(x, g) y = Mul(d, three)",
        f"{GATE} d = Mul(k, g) y = Mul(d, half)",
        "a = Div(x, two) b = Erf(a) g = Add(b, one) d = Mul(x, g) y = Mul(d, half)",
        f"m = ReduceMean<axes = [2]>(x) d = Sub(x, m) s = Pow(d, two) {SPREAD} y = Div(d, r)",
        f"{CENTER} s = Pow(d, two) {SPREAD} y = Div(x, r)",
        f"{KEYS} a = MatMul(x, t) p = Softmax<axis = 2>(a) y = MatMul(p, k)",
        f"{KEYS} a = MatMul(x, t) d = Add(a, mask) b = Div(d, two) p = Softmax(b) y = MatMul(p, k)",
        f"""{KEYS} a = MatMul(x, t) hidden = Less(mask, zero) d = Where(hidden, never, a)
            p = Softmax(d) y = MatMul(p, k)""",
    ],
)
def test_what_only_resembles_an_idiom_keeps_its_meaning(body):
    check(model_of(body), **INPUTS)


@pytest.mark.parametrize("name", ["attention", "fused attention"])
def test_a_query_that_sees_no_key_gives_what_the_model_says(name):
    mask = INPUTS["mask"].copy()
    mask[0, 0, 1] = -np.inf
    row = OnnxRunner(model_of(IDIOMS[name][0]))(INPUTS | {"mask": mask})["y"].numpy()[0, :, 1]
    assert np.isnan(row).all() if name == "attention" else (row == 0).all()
