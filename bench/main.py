"""Times libtg beside PyTorch, on the same data and threads, and prints a Markdown table."""

import argparse
import gc
import os
import platform
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path

import torch

import libtg
from sides import Pair
from workloads import WORKLOADS

# Longer than the 0.2 s for which OpenMP's workers may spin, which would slow the other side.
PAUSE_SECONDS = 0.3
ROUND_SECONDS = 0.4
MIN_CALLS = 3


def best_of_round(side: Callable[[], object]) -> float:
    time.sleep(PAUSE_SECONDS)
    times: list[float] = []
    end = time.perf_counter() + ROUND_SECONDS
    while len(times) < MIN_CALLS or time.perf_counter() < end:
        start = time.perf_counter()
        side()
        times.append(time.perf_counter() - start)
    return min(times)


def measure(pair: Pair, rounds: int) -> list[str]:
    """The sides take turns, so that a busy spell of the machine falls on both."""
    ours, theirs = [], []
    for _ in range(rounds):
        ours.append(best_of_round(pair.libtg))
        theirs.append(best_of_round(pair.pytorch))
    cells = []
    for times in (ours, theirs):
        cells += [f"{min(times) * 1e3:.3f}", f"{max(times) / min(times) - 1:.0%}"]
    return [*cells, f"{min(theirs) / min(ours):.2f}"]


def hardware() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    name = model[1] if model else platform.machine()
    return f"{name} ({torch.backends.cpu.get_cpu_capability()})"


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError
    return int(text)


def parse_arguments() -> tuple[argparse.Namespace, list[str]]:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("filter", nargs="*", help="run only the rows whose names hold one of these")
    parser.add_argument("--rounds", type=positive, default=5, help="turns per side (%(default)s)")
    options = parser.parse_intermixed_args()
    chosen = set()
    for word in options.filter or [""]:
        matches = {name for name in WORKLOADS if word.lower() in name.lower()}
        if not matches:
            parser.error("\n  ".join([f"no row matches '{word}'. The rows are:", *WORKLOADS]))
        chosen |= matches
    return options, [name for name in WORKLOADS if name in chosen]


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def main() -> int:
    options, names = parse_arguments()
    threads = int(os.environ.get("TG_THREADS") or len(os.sched_getaffinity(0)))
    torch.set_num_threads(threads)
    gc.disable()

    print(f"{hardware()}, threads: {threads}, float32.")
    print(
        f"libtg {libtg.__version__} under its JIT and PyTorch {torch.__version__} eager, with defaults."
    )
    print(
        f"Times are the best call of {options.rounds} rounds; spread is how much slower the worst"
    )
    print("round's best call was. Ratio is PyTorch's time over libtg's.\n")
    print_row("workload", "libtg ms", "spread", "PyTorch ms", "spread", "ratio")
    print_row("---", *["---:"] * 5)
    status = 0
    for name in names:
        torch.manual_seed(0)
        pair = WORKLOADS[name]()
        if fault := pair.disagreement():
            print_row(name, f"wrong result: {fault}", *[""] * 4)
            status = 1
        else:
            print_row(name, *measure(pair, options.rounds))
        del pair
        gc.collect()
    return status


if __name__ == "__main__":
    try:
        sys.exit(main())
    except libtg.Error as error:
        sys.exit(f"error: {error}")
