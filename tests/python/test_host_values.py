"""What a JIT's function reads or changes on the host is never stale."""

import gc
import random
import sys
import weakref
from types import SimpleNamespace

import numpy as np
import pytest

from libtg import Tensor, TinyJit, Variable

STEPS = 0
FACTOR = 1


def results(function, count=6):
    return [function(Tensor([1.0])).item() for _ in range(count)]


def test_a_number_that_the_function_changes_and_reads():
    steps, state, log = 0, {"rate": 64.0}, []

    def in_a_closure(x):
        nonlocal steps
        steps += 1
        return x * steps

    def in_a_global(x):
        global STEPS
        STEPS += 1
        return x * STEPS

    def in_a_dict(x):
        state["rate"] /= 2
        return x * (7 - int(state["rate"]).bit_length())

    def in_a_list(x):
        log.append(0)
        return x * len(log)

    for function in (in_a_closure, in_a_global, in_a_dict, in_a_list):
        assert results(TinyJit(function)) == [1, 2, 3, 4, 5, 6]


def test_a_tally_that_only_another_function_reads():
    steps = 0

    def scale(x):
        return x * steps

    @TinyJit
    def f(x):
        nonlocal steps
        steps += 1
        return scale(x)

    assert results(f) == [1, 2, 3, 4, 5, 6]


def test_tallies_do_not_prevent_a_replay():
    number, items, counts, stats = 0, [0], {"runs": 0}, SimpleNamespace(runs=0, log=[])

    @TinyJit
    def f(x):
        nonlocal number
        number += 1
        number = number + 0
        items[0] += 1
        counts["runs"] += 1
        stats.runs += 1
        stats.log.append("ran")
        return x + 1

    assert results(f) == [2] * 6
    assert [number, items[0], counts["runs"], stats.runs, len(stats.log)] == [2] * 5


def test_iterators_and_generators_of_random_numbers_go_on():
    batches, numpys, pythons = iter(range(9)), np.random.default_rng(0), random.Random(0)
    assert results(TinyJit(lambda x: x * next(batches))) == [0, 1, 2, 3, 4, 5]
    assert len(set(results(TinyJit(lambda x: x * numpys.random())))) == 6
    assert len(set(results(TinyJit(lambda x: x * pythons.random())))) == 6
    assert len(set(results(TinyJit(lambda x: x * np.random.rand())))) == 6


def test_large_data_is_checked_only_if_the_function_names_it():
    holder = SimpleNamespace(table=np.zeros(1 << 15), items=[0] * 2000, samples=np.zeros(1 << 15))

    def plain(x):
        return x * (holder.table[-1] + holder.items[-1] + plain.offset)

    jit, plain.offset = TinyJit(plain), 0
    assert results(jit) == [0] * 6
    holder.table[-1] = 1
    assert results(jit) == [1] * 6
    holder.items[-1] = 1
    assert results(jit) == [2] * 6
    plain.offset = 1
    assert results(jit) == [3] * 6
    jit.reset()
    for i in range(3):
        holder.samples[0] = i
        jit(Tensor([1.0]))
    assert jit.captured is not None


class Model:
    _private = 1

    def method(self, x):
        return x * FACTOR

    @staticmethod
    def static(x):
        return x * FACTOR

    @property
    def factor(self):
        return FACTOR

    def __getitem__(self, x):
        return x * FACTOR

    def unused(self):
        return STEPS


@pytest.mark.parametrize(
    "use",
    [
        lambda model, module: lambda x: model.method(x),
        lambda model, module: lambda x: Model.static(x),
        lambda model, module: lambda x: x * model.factor,
        lambda model, module: lambda x: model[x],
        lambda model, module: lambda x: x * model._private,
        lambda model, module: lambda x: x * module.FACTOR,
    ],
)
def test_what_methods_and_modules_hold_is_seen(use, monkeypatch):
    module = sys.modules[__name__]
    jit = TinyJit(use(Model(), module))
    for factor in (1, 2, 3):
        monkeypatch.setattr(module, "FACTOR", factor)
        monkeypatch.setattr(Model, "_private", factor)
        for steps in range(6):
            monkeypatch.setattr(module, "STEPS", steps)
            assert results(jit, 1) == [factor]
        assert results(jit) == [factor] * 6 and jit.captured is not None


class Scaler:
    def __init__(self):
        self.k = 1

    def plain(self, x, more=(), *, by=1, n=None):
        parts = more.values() if isinstance(more, dict) else more
        return (x[:n].sum() * self.k + sum(parts)) / by

    jitted = TinyJit(plain)


def test_methods_with_any_arguments_take_the_shortcut_until_something_differs():
    scaler, x, y = Scaler(), Tensor([1.0, 2.0]), Tensor(10.0)
    for k in (1, 2):
        scaler.k = k
        for args, kwargs in [
            ((x,), {}),
            ((x,), {"by": 2}),
            ((x,), {"by": 0.0}),
            ((x,), {"by": -0.0}),
            ((x,), {"n": Variable("n", 1, 2).bind(k)}),
            ((x, [y, 1]), {}),
            ((x, [y, 2]), {}),
            ((x, [y, y + 1]), {}),
            ((), {"more": {"a": y}, "x": x}),
        ]:
            wanted = scaler.plain(*args, **kwargs).item()
            assert [scaler.jitted(*args, **kwargs).item() for _ in range(5)] == [wanted] * 5
            assert scaler.jitted._captures.shortcut is not None


@pytest.mark.parametrize("refers_back", [False, True])
def test_a_shortcut_keeps_no_instance_alive(refers_back):
    scaler = Scaler()
    scaler.part = SimpleNamespace(whole=scaler if refers_back else None)
    assert results(scaler.jitted) == [1] * 6
    alive = weakref.ref(scaler)
    del scaler
    gc.collect()
    assert alive() is None


@pytest.mark.parametrize(
    "change",
    [
        lambda table, row: table.update(a=5),
        lambda table, row: table.update(c=5),
        lambda table, row: table.pop("a"),
        lambda table, row: table.update(a=table.pop("a")),
        lambda table, row: table.update(bb=table.pop("b")),
        lambda table, row: row.append(5),
        lambda table, row: row.reverse(),
    ],
)
def test_a_shortcut_sees_each_change_to_a_dict_or_a_list(change):
    table, row = {"a": 1, "b": 2}, [3, 4]

    def weigh(x):
        numbers = [*map(len, table), *table.values(), *row]
        return x * sum(place * number for place, number in enumerate(numbers, 1))

    jit = TinyJit(weigh)
    before = results(jit)
    assert jit._captures.shortcut is not None
    change(table, row)
    assert results(jit) == results(weigh) != before
