"""This machine: its name, its limits, and the programs in C that run on it."""

import os
import platform
import re
import subprocess
from functools import cache
from pathlib import Path

import numpy as np
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from settings import FILES, PREFIX, SOURCES, THREADS
from sides import torch_side
from tasks import Inference, Task
from timing import Side, as_tuple

# Of 100 calls each: about as long as a round of the other sides.
CALL_BATCHES = 4000


def library_folder() -> Path:
    found = next(PREFIX.glob("lib*/**/libtg.so"), None)
    if found is None:
        raise SystemExit(f"error: no libtg is installed in {PREFIX}: set TG_PREFIX")
    return found.parent


@cache
def built(name: str, *flags: str) -> Path:
    program = FILES / name
    compiler = os.environ.get("CC", "cc")
    subprocess.run([compiler, "-O2", "-o", program, SOURCES / f"{name}.c", *flags], check=True)
    return program


def numbers_from(program: Path, argument: int, data: bytes = b"") -> list[float]:
    done = subprocess.run([program, str(argument)], input=data, stdout=subprocess.PIPE, check=True)
    return [float(word) for word in done.stdout.split()]


@cache
def limits() -> tuple[float, float]:
    """Operations and bytes per second."""
    program = built("limits", "-march=native", "-ffp-contract=fast", "-pthread")
    operations, bytes_read = numbers_from(program, THREADS)
    return operations, bytes_read


def least_seconds(task: Task) -> float:
    """The longer of the products by the direct algorithm, and of touching each operand once."""
    with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        tensors = list(as_tuple(torch_side(task, "CPU").call()))
    if isinstance(task, Inference):
        tensors += [*task.inputs, *task.weights]
    operations, bytes_read = limits()
    touched = sum(x.nbytes for x in tensors)
    return float(max(counter.get_total_flops() / operations, touched / bytes_read))


def side_from_c(task: Inference) -> Side:
    """libtg's a*b+c, without Python."""
    folder = library_folder()
    program = built("call", f"-I{PREFIX}/include", f"-L{folder}", "-ltg", f"-Wl,-rpath,{folder}")
    data = torch.stack(list(task.inputs)).numpy().tobytes()
    return Side(
        lambda: np.array(numbers_from(program, 1, data)[1:]),
        lambda: numbers_from(program, CALL_BATCHES, data)[0],
    )


def hardware(device: str) -> str:
    if device.upper().startswith("CUDA"):
        return str(torch.cuda.get_device_name())
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    name = model[1] if model else platform.machine()
    return f"{name} ({torch.backends.cpu.get_cpu_capability()}), threads: {THREADS}"
