"""The Python program of check_exchange.py, which says what it does."""

import sys
from math import inf
from pathlib import Path

from libtg import Tensor, TinyJit, dtypes
from libtg.nn.state import safe_load, safe_save


def save(folder: Path) -> None:
    x, w = Tensor.randn(4, 3), Tensor.randn(3, 5)
    model = TinyJit(lambda x: (x @ w).softmax(-1), warmup=0)
    y = model(x)
    model.save(folder / "model")

    floats = Tensor([[-0.0, 1e-45], [inf, 0.1]])
    tensors = {
        "bool": Tensor([[True, False], [False, True]]),
        "uint8": Tensor([[0, 1], [128, 255]], dtype=dtypes.uint8),
        "int64": Tensor([[-(2**63), -1], [2**53 + 1, 2**63 - 1]], dtype=dtypes.int64),
        "float16": floats.cast(dtypes.float16),
        "bfloat16": floats.cast(dtypes.bfloat16),
        "float32": floats,
        "float64": Tensor([[-0.0, 5e-324], [-inf, 0.1]], dtype=dtypes.float64),
    }
    safe_save(tensors | {"x": x, "w": w, "y": y}, folder / "tensors")


def show(folder: Path) -> None:
    tensors = safe_load(folder / "tensors")
    tensors["output"] = TinyJit.load(folder / "model")(tensors["x"])
    for name, tensor in tensors.items():
        data, size = bytes(tensor.data()), tensor.dtype.itemsize
        elements = (data[i : i + size] for i in range(0, len(data), size))
        print(name, *(f"{int.from_bytes(element, 'little'):x}" for element in elements))


if __name__ == "__main__":
    if sys.argv[1] == "save":
        Tensor.manual_seed(int(sys.argv[3]))
        save(Path(sys.argv[2]))
    else:
        for argument in sys.argv[2:]:
            show(Path(argument))
