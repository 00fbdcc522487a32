"""The distributions of random tensors. Seeds are fixed, so no test is flaky."""

import itertools
import math

import numpy as np
import pytest
import torch
from compare import dtype_name, refuses

from libtg import Error, Tensor, TinyJit, Variable

DRAWS = 60_000
SHAPE = (20, 100, 30)
FAN = 3000
FLOATS = {"bfloat16": 8, "float16": 11, "float32": 24, "float64": 53}
INF, NAN = float("inf"), float("nan")


def assert_counts(outcomes, chances):
    """Each outcome comes within five standard errors of its chance, and so never if that is 0."""
    outcomes, chances = np.ravel(outcomes).astype(np.int64), np.asarray(chances) / np.sum(chances)
    counts = np.bincount(outcomes, minlength=len(chances))
    assert len(counts) == len(chances)
    wanted = chances * len(outcomes)
    assert np.all(np.abs(counts - wanted) <= 5 * np.sqrt(wanted * (1 - chances))), (counts, wanted)


def assert_uniform(x, low, high):
    assert_counts(np.floor((x.numpy().astype(np.float64) - low) / (high - low) * 8), [1] * 8)


def assert_normal(x, mean, deviation):
    standard = (torch.from_numpy(x.numpy()).double() - mean) / deviation
    assert_counts((torch.special.ndtr(standard) * 8).clamp(max=7).numpy(), [1] * 8)


@pytest.mark.parametrize("dtype", FLOATS)
def test_rand_stays_below_1(dtype):
    x = Tensor.rand(DRAWS, dtype=dtype)
    assert dtype_name(x) == dtype
    assert_uniform(x, 0, 1)
    steps = x.numpy().astype(np.float64) * 2.0 ** FLOATS[dtype]
    assert np.all(steps == np.floor(steps))
    assert np.any(steps % 2 == 1)


@pytest.mark.parametrize("dtype", FLOATS)
def test_uniform_stays_below_its_end(dtype):
    # The range holds only eight values of the dtype.
    low = 2.0 ** (FLOATS[dtype] - 1)
    x = Tensor.uniform(DRAWS, low=low, high=low + 8, dtype=dtype)
    assert dtype_name(x) == dtype
    assert_uniform(x, low, low + 8)


@pytest.mark.parametrize("dtype", FLOATS)
def test_uniform_over_the_widest_range(dtype):
    largest = torch.finfo(getattr(torch, dtype)).max
    x = Tensor.uniform(DRAWS, low=-largest, high=largest, dtype=dtype)
    assert_uniform(x.double() / largest, -1, 1)


@pytest.mark.parametrize("dtype", FLOATS)
def test_normal(dtype):
    x, y = Tensor.randn(DRAWS, dtype=dtype), Tensor.normal(DRAWS, mean=-1, std=3, dtype=dtype)
    assert dtype_name(x) == dtype_name(y) == dtype
    assert_normal(x, 0, 1)
    assert_normal(y, -1, 3)


def test_initializers():
    for x, bound in [
        (Tensor.scaled_uniform(SHAPE), DRAWS**-0.5),
        (Tensor.glorot_uniform(SHAPE), math.sqrt(6 / (SHAPE[0] + FAN))),
        (Tensor.kaiming_uniform(SHAPE, a=2), math.sqrt(6 / (5 * FAN))),
    ]:
        assert x.shape == SHAPE
        assert_uniform(x, -bound, bound)
    assert_normal(Tensor.kaiming_normal(SHAPE, a=0.5), 0, math.sqrt(2 / (1.25 * FAN)))
    assert Tensor.kaiming_uniform(3, 0).numpy().shape == (3, 0)
    assert abs(Tensor.scaled_uniform(()).item()) <= 1


@pytest.mark.parametrize(
    "dtype, low, high",
    [("int8", -128, 128), ("int32", -3, 5), ("bfloat16", 249, 257), ("int64", -(2**63), 2**63 - 1)],
)
def test_randint(dtype, low, high):
    x = Tensor.randint(DRAWS, low=low, high=high, dtype=dtype)
    assert dtype_name(x) == dtype
    assert_uniform(x, low, high)


def test_randperm():
    for n in (0, 1, 10_007):
        assert sorted(Tensor.randperm(n).tolist()) == list(range(n))
    assert sorted(Tensor.randperm(257, dtype="bfloat16").tolist()) == list(range(257))
    orders = list(itertools.permutations(range(3)))
    assert_counts([orders.index(tuple(Tensor.randperm(3).tolist())) for _ in range(1200)], [1] * 6)


@pytest.mark.parametrize(
    "weights",
    [
        [0.0, 1, 0, 3, 0.5, 0],
        [4, 0, 1],
        [7.0],
        np.array([1e308, 1e308]),
        np.array([5e-324, 1e-323]),
    ],
)
def test_multinomial_with_replacement(weights):
    x = Tensor(weights).multinomial(DRAWS, replacement=True)
    assert (x.shape, dtype_name(x)) == ((DRAWS,), "int32")
    assert_counts(x.numpy(), np.divide(weights, max(weights)))


def test_multinomial_draws_from_each_row():
    weights = np.zeros((2, 50_021), np.float16)
    weights[0, [0, -1]], weights[1, [77, 32_768]] = (1, 3), (2, 2)
    for row, chances in zip(Tensor(weights).multinomial(999, True).numpy(), weights, strict=True):
        assert_counts(row, chances.astype(np.float64))


def test_multinomial_without_replacement():
    weights = np.float32([1, 0, 2, 5])
    first, second = Tensor(weights).expand(DRAWS, 4).multinomial(2).numpy().T
    pairs = np.outer(weights / (weights.sum() - weights), weights) * (1 - np.eye(4))
    assert_counts(first * 4 + second, pairs.ravel())


@pytest.mark.parametrize("replacement", [False, True])
@pytest.mark.parametrize("row", [[1.0, -1], [1, NAN], [INF, 1], [0.0, 0]])
def test_bad_weights_are_refused_when_computed(row, replacement):
    refuses([[[1.0, 1], row]], lambda x: x.multinomial(1, replacement), ValueError, late=True)


def draws(weights):
    return [Tensor.normal(3), Tensor.randperm(9), weights.multinomial(9, True)]


def test_a_seed_repeats_the_draws_with_or_without_a_jit():
    runs, weights = [], Tensor([1.0, 2, 3])
    for function in (draws, TinyJit(draws)):
        Tensor.manual_seed(5)
        runs.append([str([x.tolist() for x in function(weights)]) for _ in range(4)])
    assert runs[0] == runs[1]
    assert len(set(runs[0])) == 4


def test_the_stream_goes_back_to_a_saved_place():
    jit, weights = TinyJit(draws), Tensor([1.0, 2, 3])
    jit(weights)
    state, runs = Tensor.random_state(), []
    for _ in range(2):
        runs.append([str([x.tolist() for x in jit(weights)]) for _ in range(3)])
        Tensor.set_random_state(state)
    assert runs[0] == runs[1]


@pytest.mark.parametrize("draw", [Tensor.rand, Tensor.randn, Tensor.uniform, Tensor.randint])
def test_a_variable_size_gives_the_same_draw(draw):
    fixed = draw(3).tolist()
    Tensor.manual_seed(0)
    assert draw(Variable("n", 1, 9).bind(3)).tolist() == fixed


REFUSED = {
    "rand of integers": lambda: Tensor.rand(2, dtype="int32"),
    "normal of integers": lambda: Tensor.normal(2, dtype="int32"),
    "a range past the dtype": lambda: Tensor.uniform(2, high=7e4, dtype="float16"),
    "integers past the dtype": lambda: Tensor.randint(2, high=258, dtype="bfloat16"),
    "an empty range": lambda: Tensor.randint(2, low=3, high=3),
    "a negative deviation": lambda: Tensor.normal(2, std=-1),
    "a weight of rank 0": lambda: Tensor.kaiming_normal(()),
    "a negative count": lambda: Tensor.randperm(-1),
    "a count past the dtype": lambda: Tensor.randperm(129, dtype="int8"),
    "no samples": lambda: Tensor.ones(2).multinomial(0),
    "too many samples": lambda: Tensor.ones(2).multinomial(3),
    "no weights": lambda: Tensor.ones(0).multinomial(1, True),
    "weights of rank 3": lambda: Tensor.ones(1, 1, 2).multinomial(1),
}


@pytest.mark.parametrize("name", REFUSED)
def test_refuses(name):
    with pytest.raises(Error):
        REFUSED[name]()
