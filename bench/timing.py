"""Compares the sides of a row, and then times them in turn."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

# Enough calls to see a JIT's plain run, its capture and several replays.
COMPARED_CALLS = 6
# Longer than the 0.2 s for which OpenMP's workers may spin, which would slow the next side.
PAUSE_SECONDS = 0.25
ROUND_SECONDS = 0.25
LEAST_CALLS = 3
# Shorter calls are timed in batches of about this length, so that the clock's own cost is small.
BATCH_SECONDS = 50e-6
# Rounds differ by up to 2x, so a peer this much slower than another will never be the fastest.
HOPELESS = 4

Outputs = list[list[Any]]  # the arrays of each compared call


@dataclass(frozen=True)
class Side:
    """One library's way to do a task."""

    call: Callable[[], Any]  # gives a tensor, or several, with the work finished
    timer: Callable[[], float] | None = None  # for a side that is timed in another process

    def outputs(self, calls: int = COMPARED_CALLS) -> Outputs:
        return [[as_array(x) for x in as_tuple(self.call())] for _ in range(calls)]

    def best_of_round(self) -> float:
        time.sleep(PAUSE_SECONDS)
        if self.timer:
            return self.timer()
        call, batch = self.call, 1
        times: list[float] = []
        end = time.perf_counter() + ROUND_SECONDS
        while len(times) < LEAST_CALLS or time.perf_counter() < end:
            start = time.perf_counter()
            for _ in range(batch):
                call()
            times.append((time.perf_counter() - start) / batch)
            batch = max(1, int(BATCH_SECONDS / times[-1]))
        return min(times)


def as_tuple(results: Any) -> tuple[Any, ...]:
    return tuple(results) if isinstance(results, tuple | list) else (results,)


def as_array(x: Any) -> Any:
    """A copy, since some libraries overwrite a result in the next call."""
    x = x.cpu() if hasattr(x, "cpu") else x
    return np.array(x.numpy() if hasattr(x, "numpy") else x)


def disagreement(given: Outputs, expected: Outputs, tolerance: float) -> str | None:
    for call, (ours, theirs) in enumerate(zip(given, expected, strict=True), 1):
        if (shapes := [x.shape for x in ours]) != [x.shape for x in theirs]:
            return f"wrong shapes {shapes}"
        for a, b in zip(ours, theirs, strict=True):
            error = float(np.abs(a - b).max() / np.abs(b).max())
            if not error <= tolerance:  # NaN fails too
                return f"call {call} is off by {error:.1e}"
    return None


def take_turns(sides: Mapping[str, Side], peers: set[str], rounds: int) -> dict[str, list[float]]:
    """Each side's best call in each round. A busy spell of the machine falls on all of them."""
    times: dict[str, list[float]] = {name: [] for name in sides}
    playing = list(sides)
    for _ in range(rounds):
        for name in playing:
            times[name].append(sides[name].best_of_round())
        best = {name: min(times[name]) for name in playing if name in peers}
        playing = [x for x in playing if x not in best or best[x] < HOPELESS * min(best.values())]
    return times
