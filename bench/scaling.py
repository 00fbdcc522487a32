"""How a training step's time falls with the number of ranks, and what the ranks send.

Usage: python bench/scaling.py [--ranks N] [--steps N]
It starts mpirun on this machine, with one thread for each rank, and prints a Markdown table.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from libtg import Group, Tensor, TinyJit, nn

MPIRUN = Path(__file__).resolve().parents[1] / "scripts/lib/mpirun"
BATCH = 128
WARM_UP_STEPS = 5


class Cnn:
    """The example's network: much arithmetic for each weight."""

    def __init__(self) -> None:
        self.convolutions = [nn.Conv2d(1, 32, 3), nn.Conv2d(32, 64, 3)]
        self.linear = nn.Linear(1600, 10)

    def __call__(self, x: Tensor) -> Tensor:
        for convolution in self.convolutions:
            x = convolution(x).relu().max_pool2d()
        return self.linear(x.flatten(1))


class Mlp:
    """Little arithmetic for each weight, so that the exchange shows."""

    def __init__(self) -> None:
        self.hidden = [nn.Linear(784, 1024), nn.Linear(1024, 1024)]
        self.linear = nn.Linear(1024, 10)

    def __call__(self, x: Tensor) -> Tensor:
        x = x.flatten(1)
        for layer in self.hidden:
            x = layer(x).relu()
        return self.linear(x)


def measure(group: Group, model: Callable[[Tensor], Tensor], steps: int) -> dict[str, float]:
    """One rank's part. Each rank has a whole batch of its own, so all runs use the same kernels."""
    optimizer = nn.optim.Adam(nn.state.get_parameters(model))
    group.broadcast_state(model)

    @TinyJit
    def step(images: Tensor, labels: Tensor) -> Tensor:
        optimizer.zero_grad()
        loss = model(images).cross_entropy(labels)
        loss.backward()
        group.average_gradients(optimizer.params)
        optimizer.step()
        return loss

    Tensor.manual_seed(group.rank)
    batch = Tensor.randn(BATCH, 1, 28, 28).realize(), Tensor.randint(BATCH, high=10).realize()
    for _ in range(WARM_UP_STEPS):
        step(*batch)
    sent, seconds = group.bytes_sent, []
    for _ in range(steps):
        start = time.perf_counter()
        step(*batch)
        seconds.append(time.perf_counter() - start)
    return {"seconds": statistics.median(seconds), "bytes": (group.bytes_sent - sent) / steps}


def run_rank(steps: int) -> None:
    group = Group()
    results = {"CNN": measure(group, Cnn(), steps), "MLP": measure(group, Mlp(), steps)}
    if group.rank == 0:
        print(json.dumps(results))


def run_job(ranks: int, steps: int) -> dict[str, dict[str, float]]:
    print(f"ranks: {ranks}", file=sys.stderr)
    command = [sys.executable, __file__, "--as-rank", "--steps", str(steps)]
    output = subprocess.check_output(
        [str(MPIRUN), "-np", str(ranks), *command], env={**os.environ, "TG_THREADS": "1"}
    )
    results: dict[str, dict[str, float]] = json.loads(output)
    return results


def report(most_ranks: int, steps: int) -> None:
    counts = sorted({most_ranks, *(2**i for i in range(most_ranks.bit_length()))})
    jobs = {ranks: run_job(ranks, steps) for ranks in counts}
    print(
        f"| model, {BATCH} images a rank | ranks | step (ms) | images/s | of linear scaling "
        "| bytes that a rank sends in a step |\n| --- | ---: | ---: | ---: | ---: | ---: |"
    )
    for model, alone in jobs[1].items():
        for ranks, job in jobs.items():
            seconds = job[model]["seconds"]
            print(
                f"| {model} | {ranks} | {seconds * 1e3:.1f} | {BATCH * ranks / seconds:,.0f} "
                f"| {alone['seconds'] / seconds:.0%} | {job[model]['bytes']:,.0f} |"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    cpus = len(os.sched_getaffinity(0))
    parser.add_argument("--ranks", type=int, default=max(2, cpus), help="the most ranks")
    parser.add_argument("--steps", type=int, default=50, help="the steps that are timed")
    parser.add_argument("--as-rank", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if min(arguments.ranks, arguments.steps) < 1:
        parser.error("--ranks and --steps must be positive")
    if arguments.as_rank:
        run_rank(arguments.steps)
    else:
        report(arguments.ranks, arguments.steps)


if __name__ == "__main__":
    main()
