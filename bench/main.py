"""Times libtg beside PyTorch, on the same data and threads, and prints a Markdown table."""

import argparse
import gc
import os
import platform
import re
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import torch

import libtg
import mixed
from sides import Pair
from workloads import WORKLOADS, Workload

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


def measure(pair: Pair, rounds: int) -> tuple[list[str], float]:
    """The sides take turns, so that a busy spell of the machine falls on both."""
    ours, theirs = [], []
    for _ in range(rounds):
        ours.append(best_of_round(pair.libtg))
        theirs.append(best_of_round(pair.pytorch))
    cells = []
    for times in (ours, theirs):
        cells += [f"{min(times) * 1e3:.3f}", f"{max(times) / min(times) - 1:.0%}"]
    return cells, min(theirs) / min(ours)


def hardware() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    name = model[1] if model else platform.machine()
    return f"{name} ({torch.backends.cpu.get_cpu_capability()})"


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError
    return int(text)


def parse_arguments() -> tuple[argparse.Namespace, dict[str, Workload]]:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("filter", nargs="*", help="run only the rows whose names hold one of these")
    parser.add_argument("--rounds", type=positive, default=5, help="turns per side (%(default)s)")
    parser.add_argument("--mixed", type=positive, help="run this many random cases instead")
    parser.add_argument("--seed", type=int, default=0, help="of those cases (%(default)s)")
    options = parser.parse_intermixed_args()
    rows = mixed.cases(options.seed, options.mixed) if options.mixed else WORKLOADS
    chosen = set()
    for word in options.filter or [""]:
        matches = {name for name in rows if word.lower() in name.lower()}
        if not matches:
            parser.error("\n  ".join([f"no row matches '{word}'. The rows are:", *rows]))
        chosen |= matches
    return options, {name: rows[name] for name in rows if name in chosen}


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def main() -> int:
    options, rows = parse_arguments()
    threads = int(os.environ.get("TG_THREADS") or len(os.sched_getaffinity(0)))
    torch.set_num_threads(threads)
    gc.disable()

    print(f"{hardware()}, threads: {threads}, float32.")
    print(f"libtg {libtg.__version__} under its JIT and PyTorch {torch.__version__} eager.")
    print(f"Times are the best call of {options.rounds} rounds; spread is how much slower the")
    print("worst round's best call was. Ratio is PyTorch's time over libtg's.\n")
    print_row("workload", "libtg ms", "spread", "PyTorch ms", "spread", "ratio")
    print_row("---", *["---:"] * 5)
    status, ratios = 0, []
    for name, workload in rows.items():
        torch.manual_seed(0)
        pair = workload()
        if fault := pair.disagreement():
            print_row(name, f"wrong result: {fault}", *[""] * 4)
            status = 1
        else:
            cells, ratio = measure(pair, options.rounds)
            print_row(name, *cells, f"{ratio:.2f}")
            ratios.append(ratio)
        del pair
        gc.collect()
    if options.mixed and ratios:
        print(f"\nGeometric mean {statistics.geometric_mean(ratios):.2f}, least {min(ratios):.2f}.")
    return status


if __name__ == "__main__":
    try:
        sys.exit(main())
    except libtg.Error as error:
        sys.exit(f"error: {error}")
