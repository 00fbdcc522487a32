"""The rows about starting and size. Each figure comes from a fresh process."""

import importlib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from libtg import Tensor, TinyJit
from machine import library_folder
from onnx_models import need_model
from results import Row
from settings import (
    COMPILED,
    FILES,
    LIBTG,
    MODELS_FOLDER,
    ONNXRUNTIME,
    PYTORCH,
    SOURCES,
    TINYGRAD,
    Settings,
)
from sides import onnx_function, onnxruntime_side, torch_side
from tasks import OnnxModel
from timing import Side, disagreement
from workloads import resnet

MIB = 1 << 20
ROUNDS = 3
# The module that loads each peer's main library, and a part of that library's name.
LIBRARIES = {PYTORCH: ("torch", "libtorch_cpu"), ONNXRUNTIME: ("onnxruntime", "onnxruntime")}


def run_fresh(row: Row, side: str, expected: Any, *arguments: object, cold: bool = False) -> None:
    """Adds one value to the row, if the result is right."""
    with tempfile.TemporaryDirectory(dir=FILES) as scratch:
        folder, environment = Path(scratch), dict(os.environ)
        if cold:
            for cache_place in ("TG_CACHE", "TORCHINDUCTOR_CACHE_DIR", "CACHEDB"):
                environment[cache_place] = str(folder / cache_place)
            environment["TMPDIR"] = scratch  # where torch.compile keeps its precompiled headers
        command = [sys.executable, SOURCES / "fresh.py", folder / "result.npy", *arguments]
        done = subprocess.run(list(map(str, command)), env=environment, stdout=subprocess.PIPE)
        if done.returncode != 0:
            row.faults[side] = f"failed with status {done.returncode}"
        elif fault := disagreement(
            [[np.load(folder / "result.npy")]], expected, OnnxModel.tolerance
        ):
            row.faults[side] = fault
        else:
            taken = json.loads(done.stdout.splitlines()[-1])
            value = taken["bytes"] / MIB if row.unit == "MiB" else taken["seconds"]
            row.values.setdefault(side, []).append(value)


def first_output(side: Side) -> Any:
    return [side.outputs(1)[0][:1]]


def cold_compile(row: Row, settings: Settings) -> None:
    torch.manual_seed(0)
    expected = first_output(torch_side(resnet(), "CPU"))
    # The peers take so long that one round is both enough and all that there is time for.
    peers = [side for side in (COMPILED, TINYGRAD) if side in settings.peers]
    for side in [LIBTG] * (settings.rounds or ROUNDS) + peers:
        run_fresh(row, side, expected, "compile", side, cold=True)


@cache
def saved_jit(model: OnnxModel) -> Path:
    jit = TinyJit(onnx_function(model), warmup=0, prune=True)
    jit(*(Tensor(x) for x in model.inputs().values()))
    path = FILES / f"{model.path.stem}.tg"
    jit.save(path, native=True)
    return path


def load(name: str, row: Row, settings: Settings, *, saved: bool) -> None:
    model = OnnxModel(need_model(name, MODELS_FOLDER))
    expected = first_output(onnxruntime_side(model))
    files = {LIBTG: saved_jit(model) if saved else model.path, ONNXRUNTIME: model.path}
    for _ in range(settings.rounds or (ROUNDS if row.unit == "s" else 1)):
        for side, path in files.items():
            if side == LIBTG or side in settings.peers:
                inputs = model.path.with_suffix(".npz")
                run_fresh(row, side, expected, "load", side, path, inputs, cold=True)


def loaded_library(module: str, name: str) -> Path:
    importlib.import_module(module)
    lines = Path("/proc/self/maps").read_text().splitlines()
    paths = {Path(line.split(maxsplit=5)[-1]) for line in lines}
    return max((path for path in paths if name in path.name), key=lambda path: path.stat().st_size)


def library_size(row: Row, settings: Settings) -> None:
    paths = {side: loaded_library(*LIBRARIES[side]) for side in LIBRARIES if side in settings.peers}
    for side, path in {LIBTG: library_folder() / "libtg.so", **paths}.items():
        with tempfile.TemporaryDirectory(dir=FILES) as scratch:
            stripped = Path(scratch) / "stripped"
            subprocess.run(["strip", "-o", stripped, path], check=True)
            row.values[side] = [stripped.stat().st_size / MIB]


def planned_rows() -> Iterator[tuple[Row, Callable[[Row, Settings], None]]]:
    yield Row("ResNet-18, cold compile to first result", 10, "s", rival=COMPILED), cold_compile
    loading = Row("ResNet-18, load to first result, from a saved JIT", 2, "s")
    yield loading, partial(load, "resnet18", saved=True)
    yield Row("library on disk, stripped", unit="MiB", ceiling=4), library_size
    for name, title in (("resnet18", "ResNet-18"), ("minilm", "MiniLM")):
        for saved, source in ((True, "from a saved JIT"), (False, "compiling its ONNX file")):
            row = Row(f"peak memory of {title}, {source}", 1, "MiB")
            yield row, partial(load, name, saved=saved)


def rows(settings: Settings) -> Iterator[Row]:
    for row, measure in planned_rows():
        if settings.wants(row.name):
            measure(row, settings)
            for side in row.faults:
                row.values.pop(side, None)
            yield row
