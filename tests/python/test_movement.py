"""Views and movement, against PyTorch."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from compare import assert_same, compare, refuses

from libtg import Tensor, Variable, errors

INF, NAN = float("inf"), float("nan")
SPECIAL = [[NAN, INF, 1.0], [-INF, -0.0, NAN], [2.0, NAN, INF]]
EXTREME = np.array([[-(2**63), 2**63 - 1], [2**53 + 1, -1]])

# Inputs, PyTorch's function, and ours where it is written differently.
CASES = {
    "reshape": ([(2, 3, 5)], lambda x: x.reshape(5, -1)),
    "reshape a transpose": ([(3, 5)], lambda x: x.T.reshape(3, 5)),
    "reshape to rank 0": ([(1, 1)], lambda x: x.reshape(())),
    "reshape empty": ([(0, 3)], lambda x: x.reshape(3, -1, 2)),
    "flatten": ([(2, 3, 2, 5)], lambda x: x.flatten(1, -2)),
    "flatten rank 0": ([()], lambda x: x.flatten()),
    "unflatten": ([(2, 12, 3)], lambda x: x.unflatten(-2, (2, -1, 3))),
    "unflatten empty": ([(0, 6)], lambda x: x.unflatten(1, (-1, 2))),
    "squeeze": ([(1, 3, 1, 2)], lambda x: [x.squeeze(), x.squeeze(1), x.squeeze((0, -2))]),
    "squeeze rank 0": ([()], lambda x: [x.squeeze(0), x.unsqueeze(-1)]),
    "unsqueeze": ([(3, 2)], lambda x: [x.unsqueeze(-3), x.T.unsqueeze(2)]),
    "permute": ([(2, 3, 5)], lambda x: x.permute(-1, 0, 1).transpose(0, -1)),
    "expand": ([(3, 1)], lambda x: x.expand(2, -1, 5)),
    "expand to empty": ([(1,)], lambda x: x.expand(0)),
    "flip": ([(3, 1, 9)], lambda x: x.flip((0, 1, -1))),
    "flip nothing": ([(), (0, 2)], lambda x, y: [x.flip((0,)), y.flip((0, 1)), y.flip(())]),
    "shrink": ([(4, 5)], lambda x: x[1:3, 2:], lambda x: x.shrink(((1, 3), (2, 5)))),
    "shrink to nothing": ([(4, 5)], lambda x: x[4:], lambda x: x.shrink(((4, 4), None))),
    "shrink_to": ([(4, 5)], lambda x: x[:, :2], lambda x: x.shrink_to(None, 2)),
    "split": ([(2, 7)], lambda x: x.split([3, 0, 4], -1)),
    "split evenly": ([(7,)], lambda x: x.split(3)),
    "chunk": ([(11, 2)], lambda x: x.chunk(3)),
    "chunk into fewer": ([(2, 5)], lambda x: x.chunk(4, 1)),
    "chunk empty": ([(0, 2)], lambda x: x.chunk(3)),
    "unfold overlapping": ([(7, 2)], lambda x: x.unfold(0, 3, 2)),
    "unfold with gaps": ([(2, 9)], lambda x: x.T.unfold(-2, 2, 3)),
    "unfold once": ([(5,)], lambda x: x.unfold(0, 4, 2**40)),
    "unfold twice": ([(4, 5)], lambda x: x.unfold(0, 2, 1).unfold(1, 3, 2)),
    "unfold nothing": ([(3,), ()], lambda x, y: [x.unfold(0, 0, 2), y.unfold(0, 1, 1)]),
    "diagonal": ([(3, 5)], lambda x: [x.diagonal(k) for k in (0, 3, -1, 5, -9)]),
    "diagonal of a batch": ([(4, 2, 3)], lambda x: x.diagonal(1, -1, 0)),
    "diagonal of an expansion": ([(3,)], lambda x: x.expand(3, 3).diagonal()),
    "diag": ([(3,), (2, 3), (0,)], lambda x, y, z: [x.diag(), y.diag(), z.diag()]),
    "tril": ([(2, 3, 9)], lambda x: [x.tril(), x.tril(-1), x.tril(2**40)]),
    "triu": ([(5, 3)], lambda x: [x.triu(), x.triu(1), x.triu(-3)]),
    "triangles drop NaN": ([SPECIAL], lambda x: [x.tril(), x.triu(), x[0].diag()]),
    "triangle of bools": ([[[True, True], [True, False]]], lambda x: x.triu(1)),
    "triangle empty": ([(0, 3)], lambda x: x.tril()),
    "roll": ([(3, 5)], lambda x: [x.roll((-7, 3), (1, 0)), x.roll(4)]),
    "roll empty": ([(0, 2)], lambda x: x.roll((1, 1), (0, 1))),
    "repeat": ([(2, 3)], lambda x: [x.repeat(2, 1, 3), x.repeat(0, 2)]),
    "repeat rank 0": ([()], lambda x: [x.repeat(3), x.repeat_interleave(2)]),
    "repeat the last axes": ([(2, 3)], lambda x: x.repeat(1, 2), lambda x: x.repeat(2)),
    "repeat_interleave": ([(2, 3)], lambda x: [x.repeat_interleave(3, 0), x.repeat_interleave(2)]),
    "repeat_interleave never": ([(2, 3)], lambda x: x.repeat_interleave(0, -1)),
    "cat": (
        [(2, 3), (2, 0), (2, 5)],
        lambda *xs: torch.cat(xs, -1),
        lambda x, *xs: x.cat(*xs, dim=-1),
    ),
    "cat promotes": ([[1, 2], (3,)], lambda *xs: torch.cat(xs), Tensor.cat),
    "stack": (
        [(2, 3), (3, 2)],
        lambda x, y: torch.stack([x, y.T, x], -2),
        lambda x, y: x.stack(y.T, x, dim=-2),
    ),
    "stack scalars": ([(), 3], lambda *xs: torch.stack(xs), Tensor.stack),
    "meshgrid": (
        [(2,), (), (3,)],
        lambda *xs: torch.meshgrid(*xs, indexing="ij"),
        Tensor.meshgrid,
    ),
    "meshgrid xy": (
        [(2,), (3,), (1,)],
        lambda *xs: torch.meshgrid(*xs, indexing="xy"),
        lambda *xs: Tensor.meshgrid(*xs, indexing="xy"),
    ),
    "pad": (
        [(3, 4)],
        lambda x: F.pad(x, (2, -1, -2, 1), value=-INF),
        lambda x: x.pad(((-2, 1), (2, -1)), value=-INF),
    ),
    "pad empty": ([(0, 2)], lambda x: F.pad(x, (0, 0, 1, 1)), lambda x: x.pad((0, 0, 1, 1))),
    "pad_to": (
        [(2, 3)],
        lambda x: F.pad(x, (0, 2), value=1.5),
        lambda x: x.pad_to(None, 5, value=1.5),
    ),
    "contiguous": ([(3, 5)], lambda x: x.T.contiguous().clone()),
    "contiguous_backward": (
        [(3, 5), [1]],
        lambda x, y: [x.T, y],
        lambda x, y: [x.contiguous_backward().T, y.contiguous_backward()],
    ),
    "integer extremes": ([EXTREME], lambda x: x.flip((0,)).roll(1, 1).repeat(1, 2).triu()),
}


@pytest.mark.parametrize("name", CASES)
def test_matches_pytorch(name):
    compare(*CASES[name])


@pytest.mark.parametrize("mode", ["reflect", "replicate", "circular"])
@pytest.mark.parametrize("padding", [(3, 2), (-1, 2), (2, -1, 1, 2), (0, 0, -1, -1)])
def test_padding_modes(mode, padding):
    shape = (2, 3, 4) if len(padding) == 2 else (1, 2, 3, 4)
    compare([shape], lambda x: F.pad(x, padding, mode), lambda x: x.pad(padding, mode))


def test_padding_as_wide_as_a_mode_allows():
    x = np.arange(3, dtype=np.int8)
    for mode, theirs, most in [
        ("reflect",) * 2 + (2,),
        ("circular", "wrap", 3),
        ("replicate", "edge", 9),
    ]:
        assert_same(Tensor(x).pad((most, most), mode), np.pad(x, most, theirs))


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float64"])
def test_other_floats(dtype):
    compare([(3, 4)], lambda x: x.flip((0,)).roll(1, 1).tril(1).diagonal(-1).diag(), dtype=dtype)


def test_gradients_of_gradients():
    def moved(x):
        y = x.unfold(1, 3, 1).diagonal(0, 0, 2).flip((0,)).repeat_interleave(2, 1).triu()
        return y * y * y

    compare([(3, 5)], moved, second=True, dtype="float64")


@pytest.mark.parametrize(
    "shape, formula, sizes, theirs",
    [
        ((2, 6), "b (h d) -> h b d", {"h": 3}, lambda x: x.reshape(2, 3, 2).transpose(0, 1)),
        ((2, 3, 4), "a b c->(c a) b", {"b": 3}, lambda x: x.permute(2, 0, 1).reshape(8, 3)),
        ((2, 3, 4), "a ... -> ... a", {}, lambda x: x.permute(1, 2, 0)),
        ((2, 3, 4), "... c -> c (...)", {}, lambda x: x.reshape(6, 4).T),
        ((2,), "... c -> (...) c", {}, lambda x: x[None]),
        ((1, 3, 1), "1 row_2 () -> () row_2 1 1", {}, lambda x: x[..., None]),
        ((0, 4), "a (b c) -> c a b", {"b": 2}, lambda x: x.reshape(2, 0, 2)),
        ((), " -> 1", {}, lambda x: x[None]),
    ],
)
def test_rearrange(shape, formula, sizes, theirs):
    compare([shape], theirs, lambda x: x.rearrange(formula, **sizes))


@pytest.mark.parametrize(
    "formula, sizes, message",
    [
        ("a b", {}, "expected ->"),
        ("a b -> b a -> a b", {}, "character 12"),
        ("a b -> a", {}, "b is on only one side"),
        ("a b -> a b c", {"c": 1}, "c is on only one side"),
        ("a a -> a a", {}, "twice"),
        ("a -> a", {}, "takes 1 axes"),
        ("a b c ... -> a b c ...", {}, "takes 3 axes"),
        ("a (b c) -> a b c", {}, "need a size"),
        ("a (b c) -> a b c", {"b": 4}, "6"),
        ("a (b c) -> a b c", {"b": -1}, "negative"),
        ("a b -> b a", {"a": 3}, "2"),
        ("a b -> b a", {"z": 3}, "no axis z"),
        ("a ((b)) -> a b", {}, "expected an axis"),
        ("a (b -> a b", {}, "expected an axis"),
        ("2 b -> b 2", {}, "size 1"),
        ("... b -> b", {}, "ellipsis"),
        ("... ... -> ... ...", {}, "ellipsis"),
        ("(...) -> ...", {}, "ellipsis"),
        ("a b -> a b" + " 1" * 100_000, {}, "16 axes"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_formulas_are_refused(formula, sizes, message):
    refuses([(2, 6)], lambda x: x.rearrange(formula, **sizes), match=message)


VIEWS = {
    "reshape": lambda x: x.reshape(2, -1)[1],
    "unflatten": lambda x: x.T.unflatten(0, (2, 3))[1],
    "squeeze": lambda x: x[:, 1:2].unsqueeze(0).squeeze(),
    "split": lambda x: x.split([1, 5], 1)[1],
    "chunk": lambda x: x.chunk(2)[1],
    "unfold": lambda x: x.unfold(1, 2, 3),
    "diagonal": lambda x: x[1:, ::2].T.diagonal(-1),
}


@pytest.mark.parametrize("name", VIEWS)
def test_assigning_to_a_view_writes_its_base(name):
    theirs = torch.arange(24.0).reshape(4, 6)
    ours = Tensor(theirs.numpy().copy())
    view = VIEWS[name](ours)
    view.assign(-view - 1)
    VIEWS[name](theirs).neg_().sub_(1)
    assert_same(ours, theirs)


def test_sizes_may_be_variables():
    data = torch.arange(20.0).reshape(5, 4)
    for n in (2, 5):
        size = Variable("n", 2, 5).bind(n)
        x = Tensor(data.numpy()).shrink(((0, size), None))
        assert [part.tolist() for part in x.chunk(2)] == [
            part.tolist() for part in data[:n].chunk(2)
        ]
        y = x.tril(size - 3) - x.triu(size - 3).roll(1, 0)
        z = data[:n].tril(n - 3) - data[:n].triu(n - 3).roll(1, 0)
        padded = y.T.pad((1, size), "circular").pad((0, 10 - 2 * size)).reshape(4, 11)
        assert_same(padded, F.pad(F.pad(z.T, (1, n), "circular"), (0, 10 - 2 * n)))


def test_padding_does_not_move_through_an_operation():
    assert Tensor([2.0, 4]).reciprocal().pad((1, 1)).tolist() == [0, 0.5, 0.25, 0]
    assert Tensor([[2.0, 4], [1, 1]]).tril().reciprocal().tolist() == [[0.5, INF], [1, 1]]


SHAPE, ARGUMENT = errors.ShapeError, errors.ArgumentError
REFUSED = {
    "reshape": (lambda x: x.reshape(4, -1), SHAPE),
    "unflatten": (lambda x: x.unflatten(1, (2, 2)), SHAPE),
    "unflatten into nothing": (lambda x: x[:1].unflatten(0, ()), SHAPE),
    "squeeze": (lambda x: x.squeeze(2), SHAPE),
    "unsqueeze": (lambda x: x.unsqueeze(-4), SHAPE),
    "flip": (lambda x: x.flip(0, -2), SHAPE),
    "expand": (lambda x: x.expand(4, 3), SHAPE),
    "shrink past the end": (lambda x: x.shrink((None, (0, 4))), SHAPE),
    "shrink backwards": (lambda x: x.shrink((None, (2, 1))), SHAPE),
    "shrink from the end": (lambda x: x.shrink((None, (-1, 3))), SHAPE),
    "shrink_to": (lambda x: x.shrink_to(2), SHAPE),
    "split": (lambda x: x.split([3, -1]), SHAPE),
    "chunk": (lambda x: x.chunk(0), ARGUMENT),
    "chunk rank 0": (lambda x: x[0, 0].chunk(1), SHAPE),
    "unfold too much": (lambda x: x.unfold(0, 3, 1), SHAPE),
    "unfold on the spot": (lambda x: x.unfold(0, 1, 0), ARGUMENT),
    "diagonal": (lambda x: x.diagonal(0, 1, -1), SHAPE),
    "diag": (lambda x: x[None].diag(), SHAPE),
    "tril": (lambda x: x[0].tril(), SHAPE),
    "roll": (lambda x: x.roll(1, 2), SHAPE),
    "repeat": (lambda x: x.repeat(1, -1), ARGUMENT),
    "repeat too much": (lambda x: x.repeat(2**31, 2**31), SHAPE),
    "repeat_interleave": (lambda x: x.repeat_interleave(2**62, 1), SHAPE),
    "stack": (lambda x: x.stack(x.T), SHAPE),
    "cat": (lambda x: x.cat(x.T), SHAPE),
    "meshgrid": (lambda x: x.meshgrid(x), SHAPE),
    "meshgrid indexing": (lambda x: x[0].meshgrid(indexing="ji"), ARGUMENT),
    "pad_to": (lambda x: x.pad_to(1, 3), SHAPE),
    "reflect": (lambda x: x.pad((0, 3), "reflect"), SHAPE),
    "circular": (lambda x: x.pad((4, 0), "circular"), SHAPE),
    "replicate": (lambda x: x[:, :0].pad((1, 0), "replicate"), SHAPE),
    "cut too much": (lambda x: x.pad((-2, -2), "replicate"), SHAPE),
}


@pytest.mark.parametrize("name", REFUSED)
def test_refuses(name):
    refuses([(2, 3)], *REFUSED[name])
