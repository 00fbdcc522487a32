"""Indexing against NumPy; gather, masked_fill and one_hot against PyTorch."""

import math
import os
import random

import numpy as np
import pytest
import torch.nn.functional as F
from compare import assert_same, compare, refuses

from libtg import Tensor, TinyJit, Variable, errors

INF, NAN = float("inf"), float("nan")
FIRST_SEED = int(os.environ.get("TG_TEST_SEED", "0"))
SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("TG_TEST_COUNT", "40")))


def ours(key):
    return tuple(Tensor(term) if isinstance(term, np.ndarray) else term for term in key)


def numbered(shape):
    return np.arange(math.prod(shape)).reshape(shape)


def totals(places, weights, shape):
    """The sum of the weights at each row-major place of a shape."""
    sums = np.bincount(np.ravel(places), np.ravel(weights), math.prod(shape))
    return sums.reshape(shape).astype(np.float32)


def check_reading(shape, key):
    places = numbered(shape)[key]
    x = Tensor(numbered(shape).astype(np.float32), requires_grad=True)
    y = x[ours(key)]
    weights = (numbered(places.shape) + 1).astype(np.float32)
    assert_same(y, places.astype(np.float32))
    assert_same((y * Tensor(weights)).sum().gradient(x)[0], totals(places, weights, shape))


def check_assigning(shape, key, value_shape):
    # The value's elements are numbered after the target's, so the result says where each is from.
    old, new = numbered(shape), numbered(value_shape) + math.prod(shape)
    sources = old.copy()
    sources[key] = new
    x, value = (Tensor(a.astype(np.float32), requires_grad=True) for a in (old, new))
    y = x.clone()
    y[ours(key)] = value
    weights = (old + 1).astype(np.float32)
    wanted = totals(sources, weights, (old.size + new.size,))
    assert_same(y, sources.astype(np.float32))
    # Where every element is replaced, x needs another path to have a gradient at all.
    dx, dvalue = (y * Tensor(weights) + x).sum().gradient(x, value)
    assert_same((dx - 1).flatten().cat(dvalue.flatten()), wanted)


def random_slice(rng):
    start, stop = (rng.choice([None, None, rng.randint(-6, 6)]) for _ in range(2))
    return slice(start, stop, rng.choice([None, 1, 2, 3, -1, -2]))


def random_integers(rng, size, common):
    shape = [rng.choice([n, n, 1]) for n in common[rng.randint(0, len(common) - 1) :]]
    values = [rng.randrange(-size, size) for _ in range(math.prod(shape))]
    return np.array(values, rng.choice([np.int8, np.int32, np.int64])).reshape(shape)


def random_key(rng, shape):
    """One that NumPy may refuse, since the counts of its masks need not broadcast."""
    common = [rng.randint(1, 3) for _ in range(rng.randint(1, 2))]
    key, axis, has_ellipsis = [], 0, False
    while axis < len(shape) and (has_ellipsis or rng.random() < 0.9):
        kind = rng.choices(["slice", "int", "ints", "mask", "None", "..."], [4, 2, 4, 2, 1, 1])[0]
        taken = 1
        if kind == "None":
            term, taken = rng.choice([None, None, True]), 0
        elif kind == "..." and not has_ellipsis:
            term, taken, has_ellipsis = ..., rng.randint(0, len(shape) - axis), True
        elif kind == "mask":
            taken = rng.randint(1, min(2, len(shape) - axis))
            sizes = shape[axis : axis + taken]
            term = np.array([rng.random() < 0.6 for _ in range(math.prod(sizes))], bool)
            term = term.reshape(sizes)
        elif kind == "int" and shape[axis] > 0:
            term = rng.randrange(-shape[axis], shape[axis])
        elif kind == "ints" and shape[axis] > 0:
            term = random_integers(rng, shape[axis], common)
        else:
            term = random_slice(rng)
        key.append(term)
        axis += taken
    return tuple(key)


@pytest.mark.parametrize("seed", SEEDS)
def test_random_indices(seed):
    rng = random.Random(seed)
    shape = tuple(rng.choices(range(6), [1, 3, 6, 6, 4, 4], k=rng.randint(1, 4)))
    key = random_key(rng, shape)
    try:
        selected = numbered(shape)[key].shape
    except IndexError:
        refuses([shape], lambda x: x[ours(key)], errors.ShapeError)
        return
    check_reading(shape, key)
    value_shape = [rng.choice([n, n, 1]) for n in selected[rng.choice([0, 0, 1, 9]) :]]
    check_assigning(shape, key, value_shape)


ROWS, MASK = np.array([[1], [-2]]), np.array([True, False, True])


@pytest.mark.parametrize(
    "key",
    [
        np.s_[:, ROWS, ROWS.T],
        np.s_[ROWS, :, ROWS.T],
        np.s_[0, :, ROWS],
        np.s_[:, 0, ROWS],
        np.s_[:, ROWS, None, ROWS],
        np.s_[:, ROWS, ..., ROWS],
        np.s_[:, np.array(1), ::-1],
        np.s_[:, MASK, ROWS],
        np.s_[1, ..., MASK[[0, 1, 2, 0]]],
        np.s_[:, False],
        np.s_[..., np.array([3, 0], np.uint64)],
        np.s_[:, np.zeros((0, 2), int)],
    ],
    ids=range(12),
)
def test_where_the_axes_of_arrays_go(key):
    check_reading((2, 3, 4), key)
    check_assigning((2, 3, 4), key, numbered((2, 3, 4))[key].shape)


def test_rank_0():
    for key in [(), (...,), (None,), (True,)]:
        check_reading((), key)
        check_assigning((), key, ())


def test_a_value_may_have_extra_axes_of_size_1():
    check_assigning((2, 3), (0,), (1, 1, 3))
    check_assigning((2, 3), ([1, 0],), (1, 2, 1))


def test_lists_are_arrays():
    check_reading((3, 2), ([[2], [0]], [True, True]))
    check_reading((3, 2), ([],))


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int64", "float16", "float64"])
def test_other_dtypes_through_a_view(dtype):
    wanted = (numbered((3, 4)) % 3).astype(dtype)
    x = Tensor(wanted.copy())
    for array in (x.T[::-1], wanted.T[::-1]):
        array[[0, 2], 1:] = array[[3, 3], :2]
        array[array == 0] = 1
        array[1] = 0
    assert_same(x, wanted)


def test_gradients_of_gradients():
    def rearranged(x, value):
        y = x * x
        y[[0, 2], 1:] = value * value
        y[y > 1] = value[0] * value[1]
        return y[[2, 2, 0], [1, 1, -1]] * y[:, 0]

    compare([(3, 3), (2,)], rearranged, second=True, dtype="float64")


def test_gradients_reach_a_value_written_into_an_unmarked_tensor():
    value, x = Tensor([1.0, 2.0], requires_grad=True), Tensor.zeros(5)
    x[:2] = value
    x[[4, 3]] = value * 3
    (x.realize() * Tensor.arange(5)).sum().backward()
    assert value.grad.tolist() == [12, 10]


@pytest.mark.parametrize("key", [np.s_[:], np.s_[...], 0, np.s_[None, :, :3]])
def test_replacing_every_element_leaves_a_gradient_of_zeros(key):
    def replaced(x, value):
        y = x * 2
        y[key] = value
        return y

    compare([(1, 3), (3,)], replaced)


def test_a_read_is_not_ordered_after_a_later_write():
    for key in [slice(1), 0, [0], [True, False]]:
        x = Tensor([3, 4])
        doubled, picked, view = x * 2, x[[0]], x[:1]
        x[key] = 50
        assert (x.tolist(), view.tolist()) == ([50, 4], [50])
        assert (doubled.tolist(), picked.tolist()) == ([6, 8], [3])


def test_a_value_may_overlap_its_target():
    x = Tensor.arange(5).realize()
    x[1:] = x[:-1]
    x[[0, 1, 4]] = x[[4, 3, 0]]
    assert x.tolist() == [3, 2, 1, 2, 0]


def test_indices_have_64_bits():
    wide = Tensor([[1], [2], [3]]).expand(3, 2**30)
    assert wide.reshape(-1)[2**31 - 1 : 2**31 + 1].tolist() == [2, 3]
    assert wide.reshape(-1)[[-(2**30) - 1, -1]].tolist() == [2, 3]
    assert wide[[2, 1], [-1, 5]].tolist() == [3, 2]
    assert Tensor.arange(300)[Tensor([-1], dtype="int8")].tolist() == [299]


def test_a_jit_replays_indices_that_change():
    table = Tensor.zeros(6, 2).contiguous().realize()
    wanted = np.zeros((6, 2), np.float32)

    def step(table, rows, position, value):
        table[rows] = value
        table[position, 0] = -1
        return table[position : position + 2][::-1] + table[rows]

    jitted = TinyJit(lambda *arguments: step(table, *arguments))
    for i in range(5):
        rows, value = np.array([-i, 2 - i % 3]), np.float32([i, 2 * i])
        got = jitted(Tensor(rows), Variable("i", 0, 4).bind(i), Tensor(value))
        assert_same(got, step(wanted, rows, i, value))
    assert_same(table, wanted)


@pytest.mark.parametrize(
    "key",
    [
        2,
        -3,
        10**30,
        (0, 0, 0),
        (..., ...),
        slice(0, 1, 0),
        [1.5],
        [True],
        ([0, 1], [0, 1, 2]),
        (None,) * 15,
    ],
)
def test_a_bad_index_is_refused_at_once(key):
    refuses([(2, 3)], lambda x: x[key])
    refuses([(2, 3)], lambda x: x.__setitem__(key, 0))


@pytest.mark.parametrize(
    "key", [([2],), ([-3],), ([0], [3]), ([1], [-4]), (np.array([2**64 - 1], np.uint64),)]
)
def test_an_array_out_of_range_is_refused_when_computed(key):
    refuses([(2, 3)], lambda x: x[ours(key)], IndexError, "out of range", late=True)


def test_gather():
    index = np.array([[[2, 0, 2, 1]], [[1, 1, 0, 2]]])
    compare([(3, 2, 3), index], lambda x, i: x.gather(-1, i) ** 3, second=True)
    compare([(), np.array(0)], lambda x, i: x.gather(0, i))
    compare([[-INF, 5, NAN], np.array([1])], lambda x, i: x.gather(0, i))
    refuses([(3,), [-1]], lambda x, i: x.gather(0, i), IndexError, late=True)


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_masked_fill(dtype):
    mask = [True, False, True]
    compare([(2, 3), mask], lambda x, m: x.masked_fill(m, -INF), dtype=dtype)
    compare([(2, 1), mask, ()], lambda x, m, value: x.masked_fill(m, value), dtype=dtype)
    compare([[NAN, 1, INF], mask], lambda x, m: x.masked_fill(m, 0), dtype=dtype)
    compare([[1, 2, 3], mask], lambda x, m: x.masked_fill(m, 7.9))
    refuses([(3,), [1, 0, 1]], lambda x, m: x.masked_fill(m, 0), errors.DTypeError)
    refuses([(2,), mask], lambda x, m: x.masked_fill(m, 0), errors.ShapeError)


def test_one_hot():
    for index in [np.array([[0, 8], [3, 3]]), np.array(1), np.zeros(0, int)]:
        compare([index], lambda x: F.one_hot(x, 9), lambda x: x.one_hot(9))
    assert Tensor([255], dtype="uint8").one_hot(600).sum().item() == 1
    refuses([[0, 3]], lambda x: x.one_hot(3), IndexError, late=True)
    refuses([[0]], lambda x: x.one_hot(0), errors.ArgumentError)
    refuses([(2,)], lambda x: x.one_hot(3), errors.DTypeError)
