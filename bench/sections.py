"""The parts of the benchmark. Each gives a Section."""

import gc
import importlib.metadata
import subprocess
import sys
import textwrap
from collections.abc import Callable, Iterable
from functools import partial

import torch

import libtg
import machine
import mixed
import startup
from onnx_models import MODELS, need_model
from report import progress_line
from results import Row, Section
from settings import (
    COMPILED,
    LIBTG,
    MODELS_FOLDER,
    ONNXRUNTIME,
    PEERS,
    PYTORCH,
    SOURCES,
    TINYGRAD,
    TUNED,
    Settings,
)
from sides import make_side, onnxruntime_side, torch_side
from tasks import Inference, OnnxModel
from timing import Side, disagreement, take_turns
from workloads import WORKLOADS, Workload

ROUNDS, MIXED_ROUNDS = 5, 2
# A peer that lost its time to a rounding error would flatter libtg.
LEAST_PEER_TOLERANCE = 1e-4
PAGE_WIDTH = 104
MODULES = {PYTORCH: "torch", COMPILED: "torch", ONNXRUNTIME: "onnxruntime", TINYGRAD: "tinygrad"}


def measure(workload: Workload, settings: Settings, rounds: int, with_limit: bool = False) -> Row:
    torch.manual_seed(0)
    task, row = workload.make(), Row(workload.name, workload.target)
    reference = onnxruntime_side(task) if isinstance(task, OnnxModel) else torch_side(task, "CPU")
    expected = reference.outputs()
    peers = [name for name in workload.peers if name in settings.peers]
    sides: dict[str, Side] = {}
    for name in [LIBTG, *[TUNED] * (settings.beam > 0 and not workload.from_c), *peers]:
        tolerance = max(task.tolerance, LEAST_PEER_TOLERANCE * (name in peers))
        try:
            if name == LIBTG and workload.from_c and isinstance(task, Inference):
                side: Side | None = machine.side_from_c(task)
            else:
                side = make_side(name, task, settings)
            if side and (fault := disagreement(side.outputs(), expected, tolerance)):
                row.faults[name] = fault
            elif side:
                sides[name] = side
        except Exception as error:  # of any kind, from any library: the other rows still count
            print(f"{name} failed on {workload.name}: {error!r}", file=sys.stderr)
            row.faults[name] = "failed"
    times = take_turns(sides, set(peers), settings.rounds or rounds)
    row.values = {name: [seconds * 1e3 for seconds in each] for name, each in times.items()}
    if with_limit and workload.target and not workload.from_c:
        row.limit = machine.least_seconds(task) * 1e3
    return row


def section_of(name: str, rows: Iterable[Row], settings: Settings, note: str = "") -> Section:
    section = Section(name, "")
    for row in rows:
        section.rows.append(row)
        print(progress_line(row), file=sys.stderr, flush=True)
        gc.collect()
    used = [x for x in PEERS.values() if any(x in row.values for row in section.rows)]
    modules = dict.fromkeys(MODULES[peer] for peer in used)
    versions = [f"{module} {importlib.metadata.version(module)}" for module in modules]
    text = f"{machine.hardware(settings.device)}. "
    text += f"{', '.join([f'libtg {libtg.__version__}', *versions])}. {note}"
    section.text = textwrap.fill(text, PAGE_WIDTH)
    return section


def table(settings: Settings) -> Section:
    chosen = [each for each in WORKLOADS if settings.wants(each.name)]
    if not chosen:
        return Section("table", "")
    operations, bytes_read = machine.limits()
    note = f"The machine peaks at {operations / 1e9:.0f} GFLOP/s and reads "
    note += f"{bytes_read / 1e9:.0f} GB/s from main memory. Times are in milliseconds."
    rows = (measure(each, settings, ROUNDS, with_limit=True) for each in chosen)
    return section_of("table", rows, settings, note)


def device(settings: Settings) -> Section:
    chosen = [
        Workload(each.name, each.make, peers=(PYTORCH,))
        for each in WORKLOADS
        if (settings.wants(each.name) if settings.words else each.on_cards) and not each.from_c
    ]
    note = f"libtg runs on {settings.device}. Times are in milliseconds."
    return section_of("device", (measure(x, settings, ROUNDS) for x in chosen), settings, note)


def suite(
    name: str, workloads: Iterable[Workload], settings: Settings, rounds: int, mean_target: float
) -> Section:
    rows = (measure(each, settings, rounds) for each in workloads if settings.wants(each.name))
    section = section_of(name, rows, settings, "Times are in milliseconds.")
    section.mean_target = mean_target
    return section


def onnx_files(settings: Settings) -> Section:
    def task(name: str) -> OnnxModel:
        return OnnxModel(need_model(name, MODELS_FOLDER))

    workloads = [Workload(f"{x}.onnx", partial(task, x), 0.9, (ONNXRUNTIME,)) for x in MODELS]
    return suite("onnx", workloads, settings, ROUNDS, mean_target=1.15)


def random_cases(settings: Settings) -> Section:
    cases = mixed.cases(settings.seed, settings.cases)
    workloads = [Workload(name, make, 0.8, (PYTORCH,)) for name, make in cases.items()]
    return suite("mixed", workloads, settings, MIXED_ROUNDS, mean_target=1.3)


def starting(settings: Settings) -> Section:
    return section_of("startup", startup.rows(settings), settings)


def program(name: str, settings: Settings) -> Section:
    """A benchmark that is a program of its own, and prints Markdown."""
    if not settings.wants(name):
        return Section(name, "")
    command = [sys.executable, str(SOURCES / f"{name}.py")]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    if done.returncode != 0:
        return Section(
            name, "", [Row(name, faults={LIBTG: f"failed with status {done.returncode}"})]
        )
    return Section(name, done.stdout.strip())


SECTIONS: dict[str, Callable[[Settings], Section]] = {
    "table": table,
    "onnx": onnx_files,
    "mixed": random_cases,
    "startup": starting,
    "decoding": partial(program, "decoding"),
    "scaling": partial(program, "scaling"),
    "device": device,
}
