"""TinyJit: a replay gives what the plain call would."""

import copy
import gc
import pickle
import threading
import weakref
from collections import namedtuple
from types import SimpleNamespace

import numpy as np
import pytest

from libtg import Context, GlobalCounters, Tensor, TinyJit, Variable, errors, nn

Pair = namedtuple("Pair", "left right")


def number(value):
    return Tensor([float(value)])


def test_nested_arguments_and_results():
    runs = []

    @TinyJit
    def f(pair, *rest, by, flag=None):
        runs.append(1)
        return {"sum": [pair.left + pair.right[0], None], "pair": Pair(rest[0] * by["k"], ())}

    for i in range(5):
        result = f(Pair(number(i), [number(10)]), number(i), by={"k": number(3), "name": "x"})
        assert result["sum"][0].item() == i + 10 and result["sum"][1] is None
        assert result["pair"].left.item() == 3 * i and result["pair"].right == ()
    assert (len(runs), f.cnt, len(f.captured["kernels"]) > 0) == (2, 5, True)
    f.reset()
    assert f.captured is None


def test_keywords_in_any_order_share_a_capture():
    runs = 0

    @TinyJit
    def subtract(a, b):
        nonlocal runs
        runs += 1
        return a - b

    a, b = number(5), number(3)
    results = [subtract(a, b), subtract(a, b=b), subtract(b=b, a=a), subtract(b=a, a=b)]
    assert [x.item() for x in results] == [2, 2, 2, -2] and runs == 2


def test_an_output_fed_back():
    push = TinyJit(lambda b, n: n.cat(b[:-1]))
    b = Tensor([0, 0, 0])
    for n in range(1, 6):
        b = push(b, Tensor([n]))
    assert b.tolist() == [5, 4, 3]


@pytest.mark.parametrize(
    ("function", "values"),
    [
        (lambda x, k: x * k, [2, 3, 2.5]),
        (lambda x, k: x.bool() * k, [1, 1.0, True]),
        (lambda x, k: x / k, [0.0, -0.0, np.float32(0), np.float32(-0.0)]),
        (lambda x, k: x + Tensor(k), [np.array([1]), np.array([2]), np.array([[2]]), [2], (2.0,)]),
        (lambda x, k: k(x), [Tensor.neg, Tensor.exp, lambda x: x + 1, lambda x: x + 2]),
        (lambda x, k: x.cast(k) + 1, ["half", "int8"]),
    ],
)
def test_host_values_select_a_capture(function, values):
    jit, x = TinyJit(function), number(1)
    for value in values * 4:
        got, wanted = jit(x, value), function(x, value)
        assert (got.dtype, got.tolist()) == (wanted.dtype, wanted.tolist())
    assert jit.captured is not None


SCALE = {"by": 1}


def test_changes_on_the_host_are_seen():
    class Settings:
        shared = 1

    items, array, space, settings, cell = [1], np.ones(1), SimpleNamespace(k=[1]), Settings(), 1
    weight = number(1)

    @TinyJit
    def f(x, items, array, space):
        return (
            x * (items[-1] * array[0] * space.k[0] * cell * settings.shared * SCALE["by"]) * weight
        )

    def check(wanted):
        assert [f(number(1), items, array, space).item() for _ in range(3)] == [wanted] * 3
        assert f.captured is not None

    check(1)
    items.append(2)
    check(2)
    array[0] = 2
    check(4)
    space.k[0] = 2
    check(8)
    cell = 2
    check(16)
    Settings.shared = 2
    check(32)
    SCALE["by"] = 2
    check(64)
    weight = number(2)
    check(128)


LIMITS = [1]


@pytest.mark.parametrize("slots", [False, True])
def test_changes_are_seen_between_calls_that_pass_only_tensors(slots, monkeypatch):
    Model = type("Model", (), {"shared": 1} | ({"__slots__": ("k", "parts")} if slots else {}))
    model, cell, data = Model(), 1, [0] * 2000
    model.k, model.parts = 1, {"weights": [number(1)]}

    def plain(x, default=1):
        factor = cell * model.k * model.shared * default * LIMITS[-1] * len(data)
        return x * factor * model.parts["weights"][-1], x + int(Tensor.training)

    def set_cell():
        nonlocal cell
        cell = 2

    jit = TinyJit(plain)
    for change in (
        lambda: None,
        set_cell,
        lambda: setattr(model, "k", 2),
        lambda: setattr(Model, "shared", 2),
        lambda: setattr(plain, "__defaults__", (2,)),
        lambda: monkeypatch.setitem(globals(), "LIMITS", [2]),
        lambda: LIMITS.append(3),
        lambda: data.append(0),
        lambda: model.parts["weights"].append(number(2)),
        lambda: model.parts.update(weights=[number(3)]),
        lambda: model.parts["weights"][0].replace(Tensor([4])),
        lambda: setattr(Tensor, "training", True),
    ):
        change()
        for i in range(5):
            assert [x.item() for x in jit(number(i + 1))] == [
                x.item() for x in plain(number(i + 1))
            ]
        assert bool(jit._captures.shortcut) != slots


def test_a_replay_gives_way_to_a_plain_call_when_it_must():
    jit = TinyJit(lambda a, b: a.assign(a + 1) + b)
    assert [jit(number(1), number(1)).item() for _ in range(5)] == [3] * 5
    same = number(1)
    assert jit(same, same).item() == 4


def test_an_argument_that_cannot_be_looked_into_is_never_replayed():
    jit, counts = TinyJit(lambda x, counts: x * next(counts)), iter(range(9))
    assert [jit(number(1), counts).item() for _ in range(5)] == [0, 1, 2, 3, 4]


def test_captures_are_bounded():
    jit, used = TinyJit(lambda x, k: x + Tensor([k] * 1000)), []
    for k in range(80):
        assert [jit(number(0), k).numpy()[0] for _ in range(2)] == [k, k]
        used.append(GlobalCounters.mem_used)
    assert used[-1] <= used[40]


class Scaler:
    def __init__(self, k):
        self.k, self.weight = k, number(k)
        self.own_jit = TinyJit(self.plain)

    def plain(self, x):
        return x * self.weight + self.k

    __call__ = TinyJit(plain)


def test_each_instance_has_its_own_capture():
    a, b = Scaler(2), Scaler(3)
    for _ in range(4):
        assert [f(number(1)).item() for f in (a, b, a.own_jit)] == [4, 6, 4]
        assert Scaler.__call__(b, number(1)).item() == 6
    assert a.__call__.captured is not None
    a.k, b.weight = 10, number(20)
    twin = copy.deepcopy(a)
    twin.weight.assign(5)
    assert [f(number(1)).item() for f in (a, b, a.own_jit, twin.own_jit)] == [12, 23, 12, 15]


def test_a_capture_keeps_no_instance_alive():
    gc.collect()
    before = GlobalCounters.mem_used
    scaler = Scaler(2)
    for _ in range(5):
        scaler(number(1)), scaler.own_jit(number(1))
    alive = weakref.ref(scaler)
    del scaler
    gc.collect()
    assert alive() is None and GlobalCounters.mem_used == before


def test_a_function_that_replaces_what_it_reads():
    class Cell:
        def __init__(self):
            self.h, self.steps = number(0), 0

        @TinyJit
        def add(self, x):
            self.h = self.h + x
            return self.h * 1

        @TinyJit
        def count(self, x):
            self.steps += 1
            return x * self.steps

    cell, total, state, history = Cell(), number(0), {"h": number(0)}, []

    @TinyJit
    def closes_over(x):
        nonlocal total
        total = total + x

    @TinyJit
    def is_passed(x, state):
        state["h"] = state["h"] + x

    appends = TinyJit(lambda x: history.append(x + 1))
    for i in range(1, 7):
        assert cell.add(number(1)).item() == i
        closes_over(number(1)), is_passed(number(1), state), appends(number(i))
        assert (cell.h.item(), total.item(), state["h"].item()) == (i, i, i)
    assert [cell.count(number(1)).item() for _ in range(5)] == [1, 2, 3, 4, 5]
    assert [x.item() for x in history] == [2, 3, 4, 5, 6, 7]


def test_a_function_that_keeps_or_assigns_is_replayed():
    holder, runs = SimpleNamespace(last=None, total=number(0)), []

    @TinyJit
    def f(x):
        runs.append(1)
        holder.last = x * 2
        holder.total += x

    for i in range(8):
        f(number(i))
        assert (holder.last.item(), holder.total.item()) == (2 * i, i * (i + 1) / 2)
    assert len(runs) == 3


def test_the_training_mode_selects_a_capture():
    jit = TinyJit(lambda x: x.dropout() + int(Tensor.training))
    for mode in [False, True] * 4:
        with Tensor.train(mode):
            assert set(jit(Tensor.ones(64)).tolist()) == ({1, 3} if mode else {1})


@pytest.mark.parametrize("failing_call", [0, 1])
@pytest.mark.parametrize("exception", [KeyboardInterrupt(), errors.ShapeError("mine")])
def test_an_exception_comes_back_as_itself(failing_call, exception):
    count_call = iter(range(9)).__next__  # hidden, or the function would never be captured

    @TinyJit
    def f(x):
        if count_call() == failing_call:
            raise exception
        return x + 1

    for i in range(5):
        if i != failing_call:
            assert f(number(i)).item() == i + 1
            continue
        with pytest.raises(type(exception)) as caught:
            f(number(i))
        assert caught.value is exception


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (lambda x: x * x.item(), "during capture"),
        (lambda x: (x + 1, 5), "not int"),
        (lambda x: None, "computes nothing"),
    ],
)
def test_refusals(function, words):
    jit = TinyJit(function)
    with pytest.raises(errors.JitError, match=words):
        jit(number(1)), jit(number(2))


def test_another_shape_is_refused_unless_asked_for():
    strict, lenient = TinyJit(Tensor.neg), TinyJit(recapture=2)(Tensor.neg)
    for _ in range(2):
        strict(number(1)), lenient(number(1))
    with pytest.raises(errors.JitError, match=r"\(2"):
        strict(Tensor([1.0, 2.0]))
    assert lenient(Tensor([1.0, 2.0])).tolist() == [-1, -2]


def test_settings(capfd):
    w = number(3)
    kernels = []
    for prune in (False, True):
        jit = TinyJit(lambda x: (w * 2).contiguous() + x, prune=prune)
        assert [jit(number(i)).item() for i in range(3)] == [6, 7, 8]
        GlobalCounters.reset()
        jit(number(0))
        kernels.append(GlobalCounters.kernel_count)
    assert kernels == [2, 1] and jit.prune and not TinyJit(abs).prune

    jit = TinyJit(lambda x: x * 3, beam_log=True)
    with Context(JIT=0):
        assert [jit(w).item() for _ in range(3)] == [9] * 3 and jit.captured is None
    jit(w)
    with Context(BEAM=1):
        assert jit(w).item() == 9
    assert "beam search: 1 kernels" in capfd.readouterr().err


def test_a_jit_inside_a_jit():
    k = 2
    inner = TinyJit(lambda x: x * k)
    outer = TinyJit(lambda x: inner(x) + 1)
    assert [outer(number(i)).item() for i in range(3)] == [1, 3, 5]
    k = 3
    assert outer(number(2)).item() == 7


def shipped(layer, path):
    jit = TinyJit(lambda x: layer(x), warmup=0)
    jit(Tensor([[1.0]]))
    jit.save(path, layer)
    return TinyJit.load(path)


def test_a_loaded_jit_inside_a_jit_can_be_swapped(tmp_path):
    layers, x = [nn.Linear(1, 1), nn.Linear(1, 1)], Tensor([[2.0]])
    model = None
    outer = TinyJit(lambda x: model(x) + 1)
    for layer in layers:
        model = shipped(layer, tmp_path / "model.tg")
        assert [outer(x).item() for _ in range(4)] == pytest.approx([layer(x).item() + 1] * 4)


def test_a_loaded_jit_is_trained_further(tmp_path):
    model, x = shipped(nn.Linear(1, 1), tmp_path / "model.tg"), Tensor([[2.0]])
    optimizer = nn.optim.SGD(model.state().values(), lr=0.05)

    @TinyJit
    def step(x):
        optimizer.zero_grad()
        (model(x) - 7).square().sum().backward()
        optimizer.step()

    for _ in range(30):
        step(x)
    assert step.captured and model(x).item() == pytest.approx(7)


def test_a_cache_written_at_a_variable_position():
    cache, runs = Tensor.zeros(8, 2), []

    @TinyJit
    def attend(x, position):
        runs.append(1)
        cache[position : position + 1] = x
        keys = cache.shrink(((0, position + 1), None))
        assert keys.shape == (1 + position, 2) and keys.shape[0] > 0
        return keys.reshape(keys.shape[0] * 2).sum() + position, keys.mean(0), keys * 1

    for i in range(6):
        total, mean, keys = attend(Tensor([[i, 1.0]]), Variable("position", 0, 7).bind(i))
        assert total.item() == i * (i + 1) / 2 + 2 * i + 1 and mean.tolist() == [i / 2, 1]
        assert keys.tolist() == [[k, 1] for k in range(i + 1)]
    assert len(runs) == 2


def test_symbolic_shapes_as_arguments():
    jit, whole = TinyJit(lambda x: (x @ x.T).sum() / x.shape[1]), Tensor.ones(3, 10)
    for i in range(1, 6):
        assert jit(whole[:, : Variable("i", 1, 10).bind(i)]).item() == 9


def test_sizes():
    n = Variable("n", 1, 10).bind(7)
    assert [int(x) for x in (n + 1, 2 * n, 9 - n, n // 2, n % 4, -n)] == [8, 14, 2, 3, 3, -7]
    assert n - n == 0 and n == 7 and n != 6 and 6 < n <= 7 and (n * 0.5).item() == 3.5
    assert Tensor.arange(n).tolist() == list(range(7)) and Tensor(n).item() == 7
    assert Tensor.ones(n, n).tril(n - 7).pad_to(10, None).sum().item() == 28
    assert (n >= Tensor([7, 8])).tolist() == [True, False] and (14 / n).item() == 2
    unequal = TinyJit(lambda x, n: x + (n == 0) + (n == 11) + n)
    assert [unequal(number(0), n).item() for _ in range(3)] == [7] * 3
    assert Tensor.arange(10)[:n].reshape(1, 7).tolist() == [list(range(7))]
    with pytest.raises(ValueError, match="range"):
        Variable("n", 1, 10).bind(11)
    with pytest.raises(ValueError, match="bind"):
        Tensor.ones(Variable("n", 1, 10))
    branches = TinyJit(lambda x, n: x + 1 if n > 5 else x - 1)
    with pytest.raises(errors.JitError):
        branches(number(0), n), branches(number(0), n)


def test_a_pickle_keeps_the_interface():
    layer = nn.Linear(1, 1)
    jit = TinyJit(lambda x, more, k: {"y": [layer(x) * k + more[0]]})
    with pytest.raises(errors.JitError, match="not captured"):
        jit.state()
    for _ in range(2):
        wanted = jit(number(1), [number(2)], 3)["y"][0].item()
    loaded = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(jit))))
    layer.weight.assign(9)
    assert loaded(number(1), k=3, more=[number(2)])["y"][0].item() == wanted
    with pytest.raises(errors.JitError, match="host values"):
        loaded(number(1), [number(2)], 4)


def test_a_saved_jit_is_called_in_order_or_by_name(tmp_path):
    jit = TinyJit(lambda b, a: (b - a, b * a))
    jit(number(0), number(0)), jit(number(0), number(0))
    jit.save(tmp_path / "f.tg", native=True)
    loaded = TinyJit.load(tmp_path / "f.tg", trust=True)
    assert [x.item() for x in loaded(number(5), a=number(2))] == [3, 10]
    with pytest.raises(errors.JitError, match="inputs"):
        loaded(number(1))


def test_threads_share_a_jit_while_borrowed_memory_is_released():
    jit, results = TinyJit(lambda x: (x * 2).sum()), {}

    def work(k):
        arrays = (np.full(64, k, np.float32) for _ in range(200))
        results[k] = {jit(Tensor.from_dlpack(array)).item() for array in arrays}

    threads = [threading.Thread(target=work, args=(k,), daemon=True) for k in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(100)
    assert results == {k: {128 * k} for k in range(4)}
