"""Matrix products, einsum and Newton-Schulz."""

import numpy as np
import pytest
import torch
from compare import assert_same, compare, refuses

from libtg import Tensor, TinyJit, Variable
from libtg.errors import ArgumentError, DTypeError, ShapeError


@pytest.mark.parametrize(
    "shapes",
    [
        [(5,), (5,)],
        [(7, 5), (5,)],
        [(5,), (2, 5, 3)],
        [(13, 19), (19, 17)],
        [(2, 1, 3, 4), (3, 4, 1)],
        [(2, 0), (0, 2)],
        [(0, 3), (3, 2)],
    ],
)
def test_matmul_has_pytorchs_rules(shapes):
    compare(shapes, torch.matmul, Tensor.matmul, atol=1e-5)


def test_dot_is_matmul():
    compare([(4, 3), (4, 2)], lambda a, b: a.T @ b, lambda a, b: a.T.dot(b), second=True)


def test_a_product_of_integers_wraps():
    compare([[[2**31 - 1, 3]], [[2], [-5]]], torch.matmul, Tensor.matmul)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
@pytest.mark.parametrize(
    "ours", [Tensor.matmul, lambda a, b: Tensor.einsum("ij,jk", a, b)], ids=["matmul", "einsum"]
)
def test_a_half_product_accumulates_in_float32(dtype, ours):
    inputs = [torch.rand(3, 5000).to(dtype), torch.rand(5000, 2).to(dtype)]
    compare(inputs, lambda a, b: (a.double() @ b.double()).to(dtype), ours)


@pytest.mark.parametrize(
    ("shapes", "theirs"),
    [
        ([(2, 3, 4), (4, 5)], torch.matmul),
        ([(3, 4), (4, 5), (5,)], lambda x, w, b: x @ w + b),
        ([(3, 4), (4,)], torch.mul),
        ([(3, 4), (4,), (4,)], lambda x, w, b: x * w + b),
    ],
)
def test_linear(shapes, theirs):
    compare(shapes, theirs, Tensor.linear)


def test_a_half_linear_is_rounded_after_its_bias():
    x, w, b = (Tensor(np.float16(v)) for v in ([2048, 1], [[1], [1]], [-2048]))
    assert_same(x.linear(w, b), np.float16([1]))


def compare_einsum(formula, inputs, **keywords):
    compare(
        inputs,
        lambda *x: torch.einsum(formula, *x),
        lambda *x: Tensor.einsum(formula, *x),
        **keywords,
    )


@pytest.mark.parametrize(
    ("formula", "shapes"),
    [
        ("", [()]),
        (",i", [(), (3,)]),
        ("bA", [(2, 3)]),
        ("ijk->kj", [(2, 3, 4)]),
        ("ii", [(3, 3)]),
        ("iji->ji", [(3, 2, 3)]),
        ("iijj,j->i", [(2, 2, 3, 3), (3,)]),
        ("i,j", [(3,), (2,)]),
        ("ij,ij->ji", [(2, 3), (2, 3)]),
        ("ij,kl->", [(2, 3), (4, 2)]),
        (" b i j , b j k -> b k i ", [(2, 3, 4), (2, 4, 5)]),
        ("bij,bjk->bik", [(1, 3, 4), (2, 1, 5)]),
        ("ij,jk", [(1, 1), (1, 1)]),
        ("...ij,...jk", [(2, 1, 3, 4), (5, 4, 2)]),
        ("i...j,j->...i", [(2, 3, 1, 4), (4,)]),
        ("...ii->...i", [(2, 3, 3)]),
        ("...i->i", [(2, 3, 4)]),
        ("ij->...j", [(2, 3)]),
        ("bn,anm,bm->ba", [(2, 5), (3, 5, 4), (2, 4)]),
        ("ab,cd,bc,da->", [(2, 3), (4, 5), (3, 4), (5, 2)]),
        ("i,i,i->", [(3,), (3,), (3,)]),
        ("ij,jk->ik", [(2, 0), (0, 3)]),
        ("ij,ij->i", [(2, 0), (2, 1)]),
        ("ii->i", [(0, 0)]),
    ],
)
def test_einsum(formula, shapes):
    compare_einsum(formula, shapes, dtype="float64")


def test_einsum_has_second_gradients():
    compare_einsum("ii,ij,j->j", [(2, 2), (2, 3), (3,)], second=True)


def test_einsum_takes_many_operands():
    compare_einsum(",".join("i" * 60), [(3,)] * 60, grad=False, low=0.9, high=1.1)


@pytest.mark.parametrize(
    ("formula", "inputs"),
    [
        ("i->", [np.int8([100, 100])]),
        ("ij->ji", [np.bool_([[1, 0]])]),
        ("ij,j", [[[1, 2], [3, 4]], [5, -6]]),
        ("ij,j", [[[np.inf, 1.0], [np.nan, 0.0], [1.0, 2.0]], [1.0, 0.0]]),
    ],
)
def test_einsum_of_other_values(formula, inputs):
    compare_einsum(formula, inputs, grad=False)


def test_einsum_takes_an_axis_that_changes_its_size():
    data = torch.randn(6, 3)
    whole, rows = Tensor(data.numpy()), Variable("rows", 1, 6)
    gram = TinyJit(lambda n: Tensor.einsum("ni,nj", whole[:n], whole[:n]))
    for n in (2, 6, 1, 4):
        assert_same(gram(rows.bind(n)), data[:n].T @ data[:n])


@pytest.mark.parametrize(
    ("formula", "shapes", "error", "match"),
    [
        ("i,j", [(2,)], ArgumentError, "2 operands"),
        ("i1", [(2, 2)], ArgumentError, "position 1"),
        ("i->i->i", [(2,)], ArgumentError, "position 4"),
        ("...i...", [(2,)], ArgumentError, "position 4"),
        ("i..", [(2,)], ArgumentError, "position 1"),
        ("i->i,", [(2,)], ArgumentError, "position 4"),
        ("i->j", [(2,)], ArgumentError, "subscript j"),
        ("i->ii", [(2,)], ArgumentError, "twice"),
        ("i", [(2, 2)], ShapeError, "1 subscripts"),
        ("ij...", [(2,)], ShapeError, "2 subscripts"),
        ("i,i", [(2,), (3,)], ShapeError, "2 and 3"),
        ("ii", [(1, 3)], ShapeError, "1 and 3"),
        ("...,...", [(2,), (3,)], ShapeError, "ellipsis"),
    ],
)
def test_a_bad_formula_is_refused(formula, shapes, error, match):
    refuses(
        shapes,
        lambda *x: Tensor.einsum(formula, *x),
        error,
        match,
        theirs=lambda *x: torch.einsum(formula, *x),
    )


def newton_schulz(x, steps, coefficients, eps):
    x = x / (torch.linalg.matrix_norm(x, keepdim=True) + eps)
    for _ in range(steps):
        x = sum(c * torch.matrix_power(x @ x.mT, i) @ x for i, c in enumerate(coefficients))
    return x


@pytest.mark.parametrize(
    ("x", "arguments"),
    [
        ((3, 5), (3, (2, -1.5, 0.5), 1e-7)),
        ((2, 4, 3), (2, (2.1875, -2.1875, 1.3125, -0.3125), 0.5)),
        ((2, 2), (2, (3,), 0)),
        ((2, 2), (0, (1, 1), 0)),
        (np.zeros((2, 2)), (2, (1.5, -0.5), 0.5)),
        ((0, 3), (1, (1.5, -0.5), 1e-7)),
    ],
)
def test_newton_schulz(x, arguments):
    compare(
        [x],
        lambda x: newton_schulz(x, *arguments),
        lambda x: x.newton_schulz(*arguments),
        dtype="float64",
    )


def test_a_half_newton_schulz_is_rounded_once():
    arguments = 5, (3.4445, -4.775, 2.0315), 1e-7
    compare(
        [(4, 4)],
        lambda x: newton_schulz(x.double(), *arguments).bfloat16(),
        lambda x: x.newton_schulz(*arguments),
        dtype="bfloat16",
        grad=False,
    )


def test_other_bad_arguments_are_refused():
    refuses([(2, 3), (2, 3)], Tensor.dot, ShapeError, "inner sizes", theirs=torch.matmul)
    refuses([(2, 3), (2,)], Tensor.linear, ShapeError, "broadcast")
    refuses([[True], [True]], lambda *x: Tensor.einsum("i,i", *x), DTypeError, "bool")
    refuses([[[1]]], lambda x: x.newton_schulz(1, (1,)), DTypeError, "int32")
    refuses([(2, 2)], lambda x: x.newton_schulz(-1, (1,)), ArgumentError, "steps")
    refuses([(2, 2)], lambda x: x.newton_schulz(1, ()), ArgumentError, "coefficients")
