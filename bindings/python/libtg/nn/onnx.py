"""ONNX models as functions of named tensors."""

from __future__ import annotations

import functools
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from libtg import _data
from libtg import _native as c
from libtg._library import describe, from_dict, options, to_dict
from libtg.device import device_handle
from libtg.dtype import DType, to_dtype
from libtg.errors import UnsupportedError
from libtg.tensor import Tensor

__all__ = ["OnnxRunner", "OnnxValue"]

# Graphs share the weights, so this many take a few megabytes. A quantised one has its own.
_MOST_GRAPHS = 32
_MOST_QUANTISED_GRAPHS = 2


@dataclass(frozen=True)
class OnnxValue:
    """An input or output as the model declares it. An open dimension is its name."""

    dtype: str | None
    shape: tuple[int | str, ...] | None
    decides_shape: bool
    has_default: bool


def _values(entries: list[dict[str, Any]]) -> dict[str, OnnxValue]:
    return {
        entry["name"]: OnnxValue(
            entry.get("dtype"),
            tuple(entry["shape"]) if "shape" in entry else None,
            "decides_shape" in entry,
            "has_default" in entry,
        )
        for entry in entries
    }


@dataclass(frozen=True)
class _Argument:
    """What a graph is specialised for: an input's type, and its value if it decides a shape."""

    name: str
    dtype: DType
    shape: tuple[int, ...]
    elements: bytes | None

    def stand_in(self, device: c.Handle) -> Tensor:
        if self.elements is None:
            return c.tg_input(device, self.dtype.code, self.shape)
        return c.tg_from_data(device, self.dtype.code, self.shape, self.elements)


@dataclass(frozen=True)
class _Importer:
    """Apart from the runner, whose cache would otherwise keep it alive."""

    model: c.Handle
    device: c.Handle
    storage: str | None

    def graph(self, inputs: Mapping[str, Tensor]) -> c.Handle:
        graph = c.tg_onnx_graph(self.model, to_dict(inputs), None)
        return c.tg_graph_quantize(graph, options(weights=self.storage)) if self.storage else graph

    def specialised(self, arguments: tuple[_Argument, ...]) -> c.Handle:
        return self.graph({each.name: each.stand_in(self.device) for each in arguments})


class OnnxRunner:
    """An ONNX model, from a path or from its bytes. Call it with a dict of inputs.

    `outputs` names the values to give instead of the model's own outputs, inner ones too.
    `weights` is "int8", "float16" or "bfloat16", to compute from a frozen copy in that dtype.
    The attribute `weights` holds the model's tensors by their ONNX names, to train or assign to.
    """

    def __init__(
        self,
        model_path: str | os.PathLike[str] | bytes | bytearray | memoryview | Tensor,
        *,
        outputs: Iterable[str] | None = None,
        weights: str | None = None,
        device: str | None = None,
    ) -> None:
        self._device = device_handle(device)
        names = None if outputs is None else [outputs] if isinstance(outputs, str) else [*outputs]
        # Not mapped, since exporters rewrite such files in place.
        chosen = options(map="off", outputs=names)
        if isinstance(model_path, (str, os.PathLike)):
            model = c.tg_onnx_open(self._device, os.fsencode(model_path), chosen)
        else:
            data = _data.read(model_path)[1] if isinstance(model_path, Tensor) else model_path
            model = c.tg_onnx_open_bytes(self._device, data, chosen)
        described = describe(model)
        self.graph_inputs = _values(described["inputs"])
        self.graph_outputs = _values(described["outputs"])
        self.weights: dict[str, Tensor] = from_dict(c.tg_state_dict(model))
        for weight in self.weights.values():
            weight.requires_grad = c.tg_requires_grad(weight)
        self._importer = _Importer(model, self._device, weights)
        most_graphs = _MOST_QUANTISED_GRAPHS if weights else _MOST_GRAPHS
        self._graph_for = functools.lru_cache(most_graphs)(self._importer.specialised)

    def __call__(self, inputs: Mapping[str, Any]) -> dict[str, Tensor]:
        """The model's outputs, lazily, for tensors, NumPy arrays or lists."""
        tensors = {name: self._tensor(name, value) for name, value in inputs.items()}
        deciding = {name for name, value in self.graph_inputs.items() if value.decides_shape}
        for name in deciding & tensors.keys():
            if tensors[name].requires_grad:
                raise UnsupportedError(f"input {name!r} decides a shape, so it gets no gradient")
        passed = {name: x for name, x in tensors.items() if name not in deciding}
        if all(isinstance(size, int) for x in passed.values() for size in x.shape):
            graph = self._graph_for(
                tuple(
                    _Argument(
                        name,
                        x.dtype,
                        c.sizes_of(x),
                        bytes(_data.read(x)[1]) if name in deciding else None,
                    )
                    for name, x in tensors.items()
                )
            )
        else:
            stand_ins = {name: self._placeholder(x) for name, x in passed.items()}
            graph = self._importer.graph(tensors | stand_ins)
        return from_dict(c.tg_graph_apply(graph, to_dict(passed)))

    def _placeholder(self, x: Tensor) -> Tensor:
        sizes = [c.tg_dim_sym(x, axis) for axis in range(x.ndim)]
        return c.tg_input_sym(self._device, x.dtype.code, sizes)

    def _tensor(self, name: str, value: Any) -> Tensor:
        """Python's own numbers have no dtype, and libtg's integers are narrower than ONNX's."""
        declared = self.graph_inputs[name].dtype if name in self.graph_inputs else None
        device = c.tg_device_name(self._device)
        if not isinstance(value, Tensor):
            is_plain = isinstance(value, (int, float, list, tuple))
            value = Tensor(value, device=device, dtype=declared if is_plain else None)
        tensor: Tensor = value
        if declared == "int64" and tensor.dtype == to_dtype("int32"):
            return tensor.cast("int64")
        return tensor
