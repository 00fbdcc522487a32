"""Scaled dot-product attention, against PyTorch."""

from math import inf

import numpy as np
import pytest
import torch.nn.functional as F
from compare import compare, refuses
from torch.nn.attention import SDPBackend, sdpa_kernel

from libtg import Tensor, Variable
from libtg._library import describe
from libtg.errors import ArgumentError, DTypeError, ShapeError

attend = Tensor.scaled_dot_product_attention
QKV = [(2, 3, 4), (2, 5, 4), (2, 5, 2)]
SEEN = [[True, False, True, True, False], [False] * 5, [False, False, False, False, True]]


def check(inputs, how, **keywords):
    with sdpa_kernel(SDPBackend.MATH):
        compare(
            inputs,
            lambda *t: F.scaled_dot_product_attention(*t, **how),
            lambda *t: attend(*t, **how),
            **keywords,
        )


@pytest.mark.parametrize(
    ("inputs", "how"),
    [
        ([(3, 4), (5, 4), (5, 2)], {"scale": -0.7}),
        (QKV, {"is_causal": True}),
        ([(5, 4), (3, 4), (3, 1)], {"is_causal": True}),
        ([*QKV, SEEN], {}),
        ([*QKV, (2, 1, 5)], {}),
        ([*QKV, np.where(SEEN, 0, -inf).astype(np.float32)], {}),
        ([(2, 1, 3, 4), (3, 5, 4), (2, 1, 5, 2)], {}),
        ([(3, 4), (5, 4), (2, 5, 2)], {}),
        ([(2, 6, 3, 4), (2, 2, 5, 4), (2, 2, 5, 2), (6, 3, 5)], {"enable_gqa": True}),
        ([(3, 1, 4), (1, 5, 4), (1, 5, 2)], {"enable_gqa": True, "is_causal": True}),
        ([(2, 3, 4), (2, 0, 4), (2, 0, 2)], {}),
    ],
)
def test_attention(inputs, how):
    check(inputs, how, atol=1e-5)


@pytest.mark.parametrize("queries, keys", [(397, 397), (450, 301), (301, 450)])
def test_causal_bands(queries, keys):
    shapes = [(6, queries, 4), (6, keys, 4), (6, keys, 4)]
    check(shapes, {"is_causal": True}, dtype="float64")


def test_second_gradients():
    check([(2, 2), (3, 2), (3, 2)], {"is_causal": True}, second=True, dtype="float64")


def test_half_scores_do_not_overflow():
    check(QKV, {}, dtype="float16", low=100, high=300, grad=False)


def test_grouped_queries_copy_no_keys():
    q, k, v = (Tensor.empty(shape).requires_grad_() for shape in [(8, 3, 4), (2, 5, 4), (2, 5, 4)])
    y = attend(q, k, v, enable_gqa=True)
    for result in (y, *y.sum().gradient(k, v)):
        shapes = [node["shape"] for node in describe(result)["nodes"]]
        assert [2, 5, 4] in shapes
        assert not any(np.prod(shape) == 8 * 5 * 4 for shape in shapes)


def test_a_symbolic_number_of_keys():
    n = Variable("n", 1, 5).bind(3)
    compare(
        QKV,
        lambda q, k, v: F.scaled_dot_product_attention(q, k[:, :3], v[:, :3], is_causal=True),
        lambda q, k, v: attend(q, k[:, :n], v[:, :n], is_causal=True),
        atol=1e-5,
    )


def test_dropout_of_the_weights():
    q, k = Tensor.zeros(4, 50, 1), Tensor.zeros(2, 8, 1)
    v = Tensor.eye(8).expand(2, 8, 8).clone().requires_grad_()
    assert np.all(attend(q, k, v, dropout_p=0.5, enable_gqa=True).numpy() == 1 / 8)
    with Tensor.train():
        y = attend(q, k, v, dropout_p=0.5, enable_gqa=True)
    weights = y.numpy()
    assert set(np.unique(weights)) == {0, 2 / 8}
    assert 0.4 < np.mean(weights == 0) < 0.6
    by_key = weights.reshape(2, 100, 8).sum(1)
    np.testing.assert_array_equal(y.sum().gradient(v)[0].numpy()[..., 0], by_key)


@pytest.mark.parametrize(
    ("inputs", "how", "error", "message"),
    [
        ([(4,), (5, 4), (5, 2)], {}, ShapeError, "at least 2 axes"),
        ([(3, 4), (5, 3), (5, 2)], {}, ShapeError, "differ in size"),
        ([(3, 4), (5, 4), (6, 2)], {}, ShapeError, "differ in number"),
        ([(4, 3, 4), *QKV[1:]], {}, ShapeError, "broadcast"),
        ([(3, 3, 4), *QKV[1:]], {"enable_gqa": True}, ShapeError, "divides"),
        ([*QKV, (3, 4)], {}, ShapeError, "mask"),
        ([*QKV, [1, 0, 1, 1, 0]], {}, DTypeError, "mask"),
        ([*QKV, SEEN], {"is_causal": True}, ArgumentError, "only one"),
        (QKV, {"dropout_p": 1.5}, ArgumentError, "dropout"),
    ],
)
def test_refusals(inputs, how, error, message):
    refuses(inputs, lambda *t: attend(*t, **how), error, message)
