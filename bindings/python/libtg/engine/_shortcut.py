"""The commonest call, a replay with nothing but tensors in order, made without a survey."""

from __future__ import annotations

from typing import Any

from libtg import _native as c
from libtg._library import context, describe
from libtg.device import Device
from libtg.dtype import dtypes
from libtg.engine._call import Call, Capture
from libtg.engine._nesting import Hole, fill
from libtg.engine._survey import Watch
from libtg.errors import JitError
from libtg.helpers import JIT
from libtg.tensor import Tensor

_SETTINGS = (
    (JIT, "_value"),
    (Device, "DEFAULT"),
    (dtypes, "default_float"),
    (dtypes, "default_int"),
    (Tensor, "rebindings"),
)


class Shortcut:
    """Repeats a replay for as long as every place that its survey read holds the same objects."""

    def __init__(self, capture: Capture, args: tuple[Any, ...], watches: list[Watch]) -> None:
        self._native, self._kinds = capture.native, [*map(type, args)]
        ((self._names, self._result),) = capture.results.items()
        self._is_tuple = type(self._result) is tuple and self._result == self._names
        self._training = c.tg_is_training(context)
        self._watches = (*watches, *((x, name, getattr(x, name)) for x, name in _SETTINGS))

    @staticmethod
    def suits(capture: Capture, call: Call) -> bool:
        """Whether the results have one form, and the tg_jit has its inputs in the call's order."""
        inputs = [tensor["name"] for tensor in describe(capture.native)["inputs"]]
        return len(capture.results) == 1 and inputs == list(call.tensors)

    def replay(self, args: tuple[Any, ...]) -> Any:
        """The call's result, or NotImplemented if it must take the long way."""
        if (
            [*map(type, args)] != self._kinds
            or Call.is_running()
            or c.tg_is_training(context) != self._training
            or not c.unchanged(self._watches)
        ):
            return NotImplemented
        try:
            outputs = c.tg_jit_call(self._native, args, len(self._names))
        except JitError:  # which it also is if the function has to run
            return NotImplemented
        if type(self._result) is Hole:
            return outputs[0]
        if self._is_tuple:
            return tuple(outputs)
        return fill(self._result, dict(zip(self._names, outputs, strict=True)))
