"""A JIT without its function."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

from libtg import _native as c
from libtg._library import describe, from_dict, to_dict
from libtg.device import device_handle
from libtg.engine._call import Call, Capture
from libtg.engine._nesting import fill
from libtg.engine._survey import Survey
from libtg.errors import JitError


@dataclass(frozen=True)
class Interface:
    """How Python called the function. A pickle has this, and libtg's own format does not."""

    names: list[str]
    arguments: tuple[Hashable, ...]
    results: dict[tuple[str, ...], Any]


class Loaded:
    def __init__(self, native: c.Handle, interface: Interface | None = None) -> None:
        self.native, self._interface = native, interface
        described = describe(native)
        self._inputs, self._output_count = described["inputs"], len(described["outputs"])

    @staticmethod
    def like(capture: Capture, names: list[str]) -> Loaded:
        """What is to be pickled of a capture."""
        if capture.arguments is None:
            raise JitError("can't pickle a JIT that was passed a model: let it close over that")
        return Loaded(capture.native, Interface(names, capture.arguments, capture.results))

    def call(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Replays."""
        if self._interface is None:
            if kwargs or len(args) != len(self._inputs):
                args = self._in_order(args, kwargs)
            outputs = c.tg_jit_call(self.native, args, self._output_count)
            return outputs[0] if len(outputs) == 1 else tuple(outputs) or None
        call = Call(self._interface.names, args, kwargs)
        if Survey(call.hollow_arguments(), None).arguments != self._interface.arguments:
            raise JitError(
                "the arguments are nested otherwise, or have other host values, than at capture"
            )
        tensors = from_dict(c.tg_jit_call_dict(self.native, to_dict(call.tensors), None))
        return fill(self._interface.results[tuple(tensors)], tensors)

    def _in_order(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
        names = [tensor["name"] for tensor in self._inputs]
        if len(args) > len(names) or kwargs.keys() != set(names[len(args) :]):
            raise JitError(f"the inputs are {names}, not {len(args)} in order and {list(kwargs)}")
        return (*args, *(kwargs[name] for name in names[len(args) :]))

    def __reduce__(self) -> tuple[Callable[..., Loaded], tuple[Any, ...]]:
        device = self._inputs[0]["device"] if self._inputs else None
        return _load, (c.bytes_of(c.tg_save_bytes(self.native, None)), device, self._interface)


def _load(saved: bytes, device: str | None, interface: Interface | None) -> Loaded:
    return Loaded(c.tg_load_bytes(device_handle(device), saved, None), interface)
