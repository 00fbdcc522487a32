"""QR and the singular value decomposition."""

import numpy as np
import pytest
import torch
from compare import assert_same, compare, refuses

from libtg import Tensor, TinyJit, Variable, _native
from libtg.errors import DTypeError, ShapeError, UnsupportedError

SHAPES = [(5, 3), (3, 3), (2, 2, 4), (3, 1), (1, 1)]
EMPTY = [(3, 0), (0, 3), (0, 2, 2)]


def qr(x, full=False):
    if isinstance(x, Tensor):
        return _native.tg_qr(x, full)
    return torch.linalg.qr(x, "complete" if full else "reduced")


def svd(x, full=False):
    return x.svd(full) if isinstance(x, Tensor) else torch.linalg.svd(x, full)


def svd_without_signs(x):
    u, s, vh = svd(x)
    return u * u, s, vh * vh, u @ vh


def hard_matrices(n):
    """A batch of (n + 3, n), for an n that 4 divides."""
    random = np.random.default_rng(0)

    def with_singular_values(s):
        u, v = (np.linalg.qr(random.normal(size=(rows, n)))[0] for rows in (n + 3, n))
        return u * s @ v.T

    clusters = np.repeat(np.logspace(0, -12, 4), n // 4) * (1 + 1e-8 * random.normal(size=n))
    spectra = [np.logspace(0, -15, n), np.repeat([1, 0.5], n // 2), np.arange(n) % 2, clusters]
    spectra += [1 + side * ratio ** np.arange(n) for side in (-1, 1) for ratio in (0.2, 0.5)]
    plain = random.normal(size=(n + 3, n))
    return np.stack(
        [
            *map(with_singular_values, spectra),
            *(plain * scale for scale in (1, 0, 1e300, 1e-300, np.logspace(-200, 0, n))),
            np.ones_like(plain),
            np.eye(n + 3, n),
            np.eye(n + 3, n, 1),
        ]
    )


def assert_orthonormal_columns(x):
    gram = x.mT @ x
    np.testing.assert_allclose(gram, np.broadcast_to(np.eye(x.shape[-1]), gram.shape), atol=1e-13)


def assert_close_in_norm(ours, theirs):
    errors, sizes = (np.abs(x).max((-2, -1), initial=0) for x in (ours - theirs, theirs))
    assert np.all(errors <= 1e-13 * sizes), errors / sizes


def check_svd(x, full):
    u, s, vh = (factor.numpy() for factor in Tensor(x).svd(full))
    expected = np.linalg.svd(x, full)
    assert [u.shape, s.shape, vh.shape] == [factor.shape for factor in expected]
    assert np.all(s[..., :-1] >= s[..., 1:])
    assert_close_in_norm(s[..., None], expected.S[..., None])
    assert_orthonormal_columns(u)
    assert_orthonormal_columns(vh.mT)
    k = s.shape[-1]
    assert_close_in_norm(u[..., :k] * s[..., None, :] @ vh[..., :k, :], x)


@pytest.mark.parametrize("shape", SHAPES)
def test_qr_has_lapacks_values_and_pytorchs_gradient(shape):
    compare([shape], qr, dtype="float64")


@pytest.mark.parametrize("shape", [(5, 3), *EMPTY])
def test_a_full_qr(shape):
    compare([shape], lambda x: qr(x, True), Tensor.qr, grad=False)


def test_qr_leaves_a_triangular_matrix_as_it_is():
    compare([[[2.0, 1.0, 0.0], [0.0, -3.0, 1.0], [0.0, 0.0, 4.0]]], qr, dtype="float64")


def test_qr_of_hard_matrices():
    x = hard_matrices(24)
    q, r = (factor.numpy() for factor in qr(Tensor(x)))
    assert_orthonormal_columns(q)
    np.testing.assert_array_equal(r, np.triu(r))
    assert_close_in_norm(q @ r, x)


@pytest.mark.parametrize("shape", SHAPES[:4])
def test_svd_has_pytorchs_values_and_gradient(shape):
    compare([shape], svd_without_signs, dtype="float64")


@pytest.mark.parametrize("shape", [(5, 3), (2, 2, 4), *EMPTY])
def test_a_full_svd(shape):
    check_svd(np.random.normal(size=shape), True)


def test_svd_of_hard_matrices():
    check_svd(hard_matrices(24), False)


@pytest.mark.parametrize("function", [qr, svd_without_signs])
def test_second_gradients(function):
    compare([(5, 3)], function, second=True, dtype="float64", rtol=1e-9)


def test_equal_singular_values_have_a_gradient():
    compare([2 * np.eye(5, 3)], lambda x: svd(x)[1].sum())


@pytest.mark.parametrize("factorize", [qr, svd])
def test_the_gradient_follows_the_space_that_the_extra_columns_span(factorize):
    def ours(x):
        rest = factorize(x, True)[0][:, 3:]
        return rest @ rest.T

    compare([(5, 3)], lambda x: torch.eye(5) - x @ torch.linalg.pinv(x), ours, dtype="float64")


@pytest.mark.parametrize(
    "shape, factor",
    [
        ((2, 5, 2), lambda x: x.qr()[0]),
        ((5, 2), lambda x: x.svd()[0]),
        ((2, 5), lambda x: x.svd()[2]),
    ],
)
def test_the_extra_columns_have_their_true_gradient(shape, factor):
    random, step = np.random.default_rng(0), 1e-6
    point, direction = random.normal(size=(2, *shape))
    x = Tensor(point, requires_grad=True)
    square = factor(x)
    weights = random.normal(size=square.shape)
    (gradient,) = (square * Tensor(weights)).sum().gradient(x)
    ahead, behind = (factor(Tensor(point + way * direction)).numpy() for way in (step, -step))
    slope = np.sum((ahead - behind) * weights) / (2 * step)
    assert np.sum(gradient.numpy() * direction) == pytest.approx(slope, rel=1e-6)


def test_unused_extra_columns_leave_the_gradient_of_a_triangular_matrix_alone():
    triangular = np.triu(np.arange(1.0, 16).reshape(5, 3))
    compare([triangular], lambda x: qr(x)[0], lambda x: x.qr()[0][:, :3])


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
def test_narrower_floats_keep_their_dtype(dtype):
    compare(
        [(5, 3)],
        lambda x: [y.to(x.dtype) for y in (*qr(x.double()), svd(x.double())[1])],
        lambda x: (*qr(x), svd(x)[1]),
        dtype=dtype,
        grad=dtype == "float32",
    )


def test_nan_spoils_only_its_own_matrix():
    x = np.random.normal(size=(2, 2, 4))
    x[0, 1, 1] = np.nan
    s = Tensor(x).svd(False)[1].numpy()
    assert np.isnan(s[0]).all()
    np.testing.assert_allclose(s[1], np.linalg.svd(x[1]).S)


def test_the_longer_side_may_change_its_size():
    data = torch.randn(7, 2)
    whole, rows = Tensor(data.numpy()), Variable("rows", 2, 7)
    singular_values = TinyJit(lambda n: whole[:n].svd(False)[1])
    for n in (3, 7, 2, 5):
        assert_same(singular_values(rows.bind(n)), torch.linalg.svdvals(data[:n]))
    with pytest.raises(ShapeError, match="fixed size"):
        whole[: Variable("few", 1, 7).bind(3)].qr()


@pytest.mark.parametrize("factorize", [qr, svd])
def test_bad_matrices_are_refused(factorize):
    refuses([(3,)], factorize, ShapeError, "matrices", theirs=factorize)
    refuses([[[1]]], factorize, DTypeError, "int32", theirs=factorize)
    refuses([(1, 1)], lambda x: factorize(x.expand(5000, 5000)), UnsupportedError, "limit")
