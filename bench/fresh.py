"""Starts a model in a process that has done nothing else, and prints what that took as JSON.

Usage: fresh.py RESULT.npy compile SIDE
       fresh.py RESULT.npy load SIDE MODEL INPUTS.npz
"""

import json
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from settings import LIBTG, THREADS, TINYGRAD
from timing import COMPARED_CALLS, as_array, as_tuple

Model = Callable[[], Any]


def open_session(model: Path | bytes) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def onnxruntime_loader(path: Path, inputs: dict[str, Any]) -> Callable[[], Model]:
    import onnxruntime  # noqa: F401, since importing is not timed

    def load() -> Model:
        session = open_session(path)
        return lambda: session.run(None, inputs)

    return load


def libtg_loader(path: Path, inputs: dict[str, Any]) -> Callable[[], Model]:
    from libtg import Tensor, TinyJit
    from libtg.nn.onnx import OnnxRunner

    def load() -> Model:
        tensors = {name: Tensor(x) for name, x in inputs.items()}
        if path.suffix == ".onnx":
            runner = OnnxRunner(path)
            compiled = TinyJit(runner, warmup=0, prune=True)
            return lambda: tuple(compiled(tensors).values())
        jit = TinyJit.load(path, trust=True)
        return lambda: jit(*tensors.values())

    return load


def compiler(side: str) -> Callable[[], Model]:
    """Of the table's ResNet-18. libtg goes straight to its capture, and so compiles all of it."""
    import torch

    import sides
    from workloads import resnet

    sides.prepare_pytorch()
    torch.manual_seed(0)
    task = resnet()
    if side in (LIBTG, TINYGRAD):
        __import__(side)
        options = {"warmup": 0} if side == LIBTG else {}
        return lambda: sides.lazy_side(side, task, "CPU", **options).call
    __import__("torch._inductor.compile_fx")
    return lambda: sides.torch_side(task, "CPU", compiled=True).call


def memory_bytes(field: str) -> int:
    found = re.search(rf"^{field}:\s*(\d+) kB", Path("/proc/self/status").read_text(), re.MULTILINE)
    assert found is not None
    return int(found[1]) * 1024


def main(result_path: str, action: str, side: str, *files: str) -> None:
    inputs = dict(np.load(files[1])) if files else {}
    # The same for every side: Python, NumPy and the inputs, but not yet the library.
    baseline = memory_bytes("VmRSS")
    if action == "compile":
        start = compiler(side)
    else:
        start = (libtg_loader if side == LIBTG else onnxruntime_loader)(Path(files[0]), inputs)
    began = time.perf_counter()
    model = start()
    result = as_array(as_tuple(model())[0])
    seconds = time.perf_counter() - began
    for _ in range(COMPARED_CALLS if action == "load" else 0):
        as_array(as_tuple(model())[0])
    print(json.dumps({"seconds": seconds, "bytes": memory_bytes("VmHWM") - baseline}))
    np.save(result_path, result)


if __name__ == "__main__":
    main(*sys.argv[1:])
