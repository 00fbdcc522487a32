"""Loss functions, against PyTorch."""

from math import inf, nan

import numpy as np
import pytest
import torch.nn.functional as F
from compare import compare, refuses

from libtg import GlobalCounters, Tensor
from libtg.errors import ArgumentError, DTypeError, ShapeError

WEIGHT = [0.5, 2.0, 1.25]
SHARES = [[0.2, 0.3, 0.5], [0.0, 1.0, 0.0]]


def labels(values):
    return np.array(values, np.int64)


@pytest.mark.parametrize(
    ("inputs", "how"),
    [
        ([(3,), labels(2)], {}),
        ([(4, 3), labels([2, -100, 0, 1])], {"label_smoothing": 0.2}),
        ([(2, 3, 2), labels([[2, 1], [0, 1]]), WEIGHT], {"ignore_index": 1, "reduction": "none"}),
        ([(4, 3), labels([2, 7, 0, 1]), WEIGHT], {"ignore_index": 7, "label_smoothing": 0.3}),
        ([(2, 3), SHARES], {"reduction": "sum"}),
        ([(2, 3), SHARES, WEIGHT], {"label_smoothing": 0.1}),
        ([(0, 3), labels([])], {}),
        ([[[-inf, 0, 1], [900, 0, -900]], labels([1, 2])], {"reduction": "none"}),
    ],
)
def test_cross_entropy(inputs, how):
    compare(
        inputs,
        lambda x, y, weight=None: F.cross_entropy(x, y, weight, **how),
        lambda x, y, weight=None: x.cross_entropy(y, weight=weight, **how),
        grad=[0, 1] if inputs[1] is SHARES else [0],
    )


def test_cross_entropy_of_other_dtypes():
    inputs = [(3, 3), labels([2, 0, 1])]
    compare(inputs, F.cross_entropy, Tensor.cross_entropy, dtype="float64", second=True)
    compare(
        inputs,
        lambda x, y: F.cross_entropy(x.float(), y).half(),
        Tensor.cross_entropy,
        dtype="float16",
    )


def test_new_smoothing_compiles_nothing():
    x, y = Tensor([[1.0, 2, 3]]), Tensor([1])
    x.cross_entropy(y, label_smoothing=0.1).realize()
    compiled = GlobalCounters["kernels_compiled"]
    x.cross_entropy(y, label_smoothing=0.3).realize()
    assert GlobalCounters["kernels_compiled"] == compiled


@pytest.mark.parametrize(
    "how", [{}, {"label_smoothing": 0.25, "reduction": "none"}, {"ignore_index": 3}]
)
def test_sparse_categorical_crossentropy(how):
    ignored = how.get("ignore_index", -1)
    compare(
        [(2, 3, 4), labels([[0, ignored, 2], [1, 1, 0]])],
        lambda x, y: F.cross_entropy(x.movedim(-1, 1), y, **{"ignore_index": -1} | how),
        lambda x, y: x.sparse_categorical_crossentropy(y, **how),
    )


@pytest.mark.parametrize(
    ("inputs", "how"),
    [
        ([(2, 3, 2), labels([[2, 1], [0, 1]]), WEIGHT], {"ignore_index": 0}),
        ([[[-inf, 5, nan], [nan, nan, nan]], labels([1, 0])], {"ignore_index": 0}),
        ([(2, 3), labels([1, 2])], {"reduction": "none"}),
    ],
)
def test_nll_loss(inputs, how):
    compare(
        inputs, lambda *t: F.nll_loss(*t, **how), lambda *t: Tensor.nll_loss(*t, **how), grad=[0]
    )


@pytest.mark.parametrize("reduction", ["mean", "sum", "none"])
def test_binary_losses(reduction):
    compare(
        [(2, 3), (2, 3), WEIGHT],
        lambda x, y, w: F.binary_cross_entropy(x, y, w, reduction=reduction),
        lambda x, y, w: x.binary_crossentropy(y, reduction, w),
        grad=[0, 1],
        low=0.01,
        high=0.99,
    )
    compare(
        [[[-200.0, 0, 3], [200, -1, 0.5]], SHARES, WEIGHT, [3.0, 1.0, 0.25]],
        lambda x, y, w, p: F.binary_cross_entropy_with_logits(
            x, y, w, reduction=reduction, pos_weight=p
        ),
        lambda x, y, w, p: x.binary_crossentropy_logits(y, reduction, p, w),
        grad=[0, 1],
    )


def test_certain_probabilities_stay_finite():
    compare(
        [[0.0, 0, 1, 1], [0, 1, 0, 1]],
        lambda x, y: F.binary_cross_entropy(x, y.float(), reduction="none"),
        lambda x, y: x.binary_crossentropy(y, "none"),
    )


@pytest.mark.parametrize(
    ("inputs", "call", "error", "message"),
    [
        ([(), 0], Tensor.nll_loss, ShapeError, "no axis of classes"),
        ([(2, 3), [0, 1, 2]], Tensor.nll_loss, ShapeError, r"need labels \(2"),
        ([(2, 3), (2,)], Tensor.sparse_categorical_crossentropy, DTypeError, "integers"),
        ([(2, 3), [0, 1], (2,)], Tensor.nll_loss, ShapeError, "3 classes"),
        ([(2, 3), (2, 3)], lambda x, y: x.cross_entropy(y, ignore_index=0), ArgumentError, "label"),
        ([(2, 1), (2,)], Tensor.binary_crossentropy, ShapeError, "target"),
        ([(2,), (2, 1)], Tensor.binary_crossentropy_logits, ShapeError, "target"),
        ([(2,), (2,)], lambda x, y: x.binary_crossentropy(y, "max"), ArgumentError, "mean"),
    ],
)
def test_refusals(inputs, call, error, message):
    refuses(inputs, call, error, message)


@pytest.mark.parametrize(
    ("call", "label"),
    [(Tensor.nll_loss, -100), (Tensor.sparse_categorical_crossentropy, 2**32 + 1)],
)
def test_a_label_out_of_range(call, label):
    refuses([(2, 3), labels([0, label])], call, ArgumentError, late=True)
