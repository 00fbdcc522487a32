"""Scattering, selecting by a mask, and embeddings."""

from math import inf, nan

import numpy as np
import pytest
import torch
from compare import assert_same, compare, refuses

from libtg import Tensor, TinyJit, errors, nn

REDUCTIONS = ["sum", "prod", "mean", "amax", "amin"]
random = np.random.default_rng(0)


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_scatter(axis):
    index = random.permuted(np.broadcast_to(np.arange(3), (3, 3, 3)), axis=-1).swapaxes(axis, -1)
    compare([(4, 5, 6), index, (3, 3, 3)], lambda x, i, values: x.scatter(axis, i, values))
    compare([(4, 5, 6), index, (4, 3, 9)], lambda x, i, v: x.scatter(axis, i, v), grad=False)
    compare([(4, 5, 6), index], lambda x, i: x.scatter(axis, i, inf))


@pytest.mark.parametrize("reduce", ["add", "multiply"])
def test_scatter_of_a_number_with_a_reduction(reduce):
    index = np.array([[0, 0, 2], [1, 3, 1]])
    compare([(2, 4), index], lambda x, i: x.scatter(1, i, 1.5, reduce=reduce), grad=False)


def test_scatter_of_scalars_nothing_and_repeated_indices():
    compare([(), np.array(0), ()], lambda x, i, values: x.scatter(0, i, values))
    compare([(3, 2), np.zeros((0, 2), int), (0, 2)], lambda x, i, v: x.scatter(0, i, v), grad=[0])
    index = random.integers(0, 3, (40, 17))
    compare([(3, 17), index, (40, 17)], lambda x, i, v: x.scatter(0, i, v), grad=[0])


@pytest.mark.parametrize("reduce", REDUCTIONS)
@pytest.mark.parametrize("include_self", [True, False])
def test_scatter_reduce(reduce, include_self):
    def along(axis):
        return lambda x, i, v: x.scatter_reduce(axis, i, v, reduce, include_self=include_self)

    compare([(5, 11), random.integers(0, 4, (6, 9)), (6, 9)], along(0), atol=1e-5)
    index = np.array([0, 0, 1, 1, 2, 2, 2])
    compare([[1.0, 2, 3, 4], index, [nan, 1, inf, -inf, 0, 5, 7]], along(0), grad=False)
    compare([[1, 2, -3, 4], index, [5, -8, 1, 1, 0, 5, 7]], along(-1))
    compare([[1.0, 2, 3, 4], index, [5.0, 0, 3, 3, 0, 0, 7]], along(0), dtype="float16", grad=False)
    # Ties and zeros, none with an element of x that is left out.
    compare([[0.0 if include_self else 1.0, 2, 3, 4], index, [5.0, 0, 6, 6, 0, 0, 7]], along(0))
    compare([(4,), index, (7,)], lambda *a: along(0)(*a) ** 2, dtype="float64", second=True)


def test_scatter_refusals():
    index = np.array([[0, 3]])

    def scatter(x, i, values):
        return x.scatter(1, i, values)

    refuses([(1, 3), index, (1, 2)], scatter, match="range", theirs=scatter, late=True)
    refuses([(1, 4), -index, (1, 2)], scatter, match="range", theirs=scatter, late=True)
    refuses([(1, 4), index, (1, 1)], scatter, errors.ShapeError, "cover", theirs=scatter)
    refuses([(1, 4), index[0], (1, 2)], scatter, errors.ShapeError, theirs=scatter)
    refuses([(1, 4), (1, 2), (1, 2)], scatter, match="integers", theirs=scatter)
    refuses([(1, 4), index, [[1, 2]]], scatter, match="float32", theirs=scatter)
    refuses([(1, 4), index, (1, 2)], lambda x, i, v: x.scatter_reduce(1, i, v, "max"), match="amax")


@pytest.mark.parametrize("shapes", [((), ()), ((0, 3), (3,)), ((5, 7), (7,)), ((7,), (3, 1))])
@pytest.mark.parametrize("share", [0, 0.5, 1])
def test_masked_select(shapes, share):
    mask = np.asarray(random.random(shapes[1]) < share)
    compare([shapes[0], mask], lambda x, mask: x.masked_select(mask))


@pytest.mark.parametrize("fill", [inf, -inf, nan])
def test_masked_select_fills_with_any_float(fill):
    x = Tensor([1.0, -2.0])
    assert_same(x.masked_select(x > 0, 2, fill), np.float32([1, fill]))


@pytest.mark.parametrize(
    "x", [0.0, 2.0, [], [[0.0, nan], [-0.0, inf]], random.integers(0, 2, (3, 5, 7))]
)
def test_nonzero(x):
    compare([x], lambda x: x.nonzero())


@pytest.mark.parametrize("size", [0, 2, 5])
def test_a_fixed_size_needs_no_count_and_so_works_in_a_jit(size):
    @TinyJit
    def select(x):
        return x.masked_select(x > 0, size, -1), (x > 0).nonzero(size, -1)

    for _ in range(4):
        x = torch.randn(2, 3)
        values, places = select(Tensor(x.numpy()))
        assert_same(places, torch.nonzero_static(x > 0, size=size, fill_value=-1))
        assert_same(values, torch.cat([x[x > 0], torch.full((size,), -1.0)])[:size])


@pytest.mark.parametrize("shape", [(), (0,), (2, 9)])
@pytest.mark.parametrize("width", [1, 5, 300])
def test_embedding(shape, width):
    def embed(index, weight):
        layer = nn.Embedding(7, width)
        layer.weight = weight
        return layer(index)

    index = np.asarray(random.integers(0, 7, shape))
    compare([index, (7, width)], torch.nn.functional.embedding, embed)
    refuses([[7], (7, width)], embed, match="range", late=True)
