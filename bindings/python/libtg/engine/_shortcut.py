"""The commonest call, another replay like the last one, made without a survey."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from libtg import _native as c
from libtg._library import context, describe, this_thread
from libtg.device import Device
from libtg.dtype import DType, dtypes
from libtg.engine._call import Call, Capture
from libtg.engine._nesting import Hole, fill
from libtg.engine._survey import Watch
from libtg.errors import JitError
from libtg.helpers import JIT
from libtg.sizes import Size
from libtg.tensor import Tensor

_SETTINGS = (
    (JIT, "_value"),
    (Device, "DEFAULT"),
    (dtypes, "default_float"),
    (dtypes, "default_int"),
    (Tensor, "_rebindings"),
)
_IMMUTABLE = frozenset({type(None), bool, int, str, bytes, DType})


def _take_apart(values: Iterable[Any], form: list[object], tensors: list[c.Handle]) -> bool:
    """Adds to the two lists. Returns false for a value that only a survey can describe."""
    for value in values:
        kind = type(value)
        form.append(kind)
        if kind is Tensor or kind is Size:
            tensors.append(value)
        elif kind in _IMMUTABLE:
            form.append(value)
        elif kind is float:
            form.append(value.hex())
        elif kind is list or kind is tuple or kind is dict:
            form.append(len(value))
            if not _take_apart((*value, *value.values()) if kind is dict else value, form, tensors):
                return False
        else:
            return False
    return True


def form_of(
    args: tuple[Any, ...], kwargs: dict[str, Any], tensors: list[c.Handle]
) -> list[object] | None:
    """All about a call but its tensors, which go into `tensors`. None if it takes no shortcut."""
    form: list[object] = [c.tg_is_training(context), *kwargs]
    return form if _take_apart((*args, *kwargs.values()), form, tensors) else None


class Shortcut:
    """Repeats a replay for as long as every place that its survey read holds the same objects."""

    def __init__(self, capture: Capture, form: list[object], watches: list[Watch]) -> None:
        self._native, self._form = capture.native, form
        ((self._names, self._result),) = capture.results.items()
        self._is_one = type(self._result) is Hole
        # The commonest form, tensors alone, is checked without taking the arguments apart.
        self._training, kinds = form[0], form[1:]
        self._tensor_count = len(kinds) if all(kind is Tensor for kind in kinds) else None
        self._is_tuple = type(self._result) is tuple and self._result == self._names
        self._watches = (*watches, *((x, name, getattr(x, name)) for x, name in _SETTINGS))

    @staticmethod
    def suits(capture: Capture, call: Call) -> bool:
        """Whether the results have one form, and the tg_jit has its inputs in the call's order."""
        inputs = [tensor["name"] for tensor in describe(capture.native)["inputs"]]
        return len(capture.results) == 1 and inputs == list(call.tensors)

    def replay(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """The call's result, or NotImplemented if it must take the long way."""
        tensors: Any = args
        if not kwargs and len(args) == self._tensor_count and c.are_tensors(args):
            same_form = c.tg_is_training(context) is self._training
        else:
            tensors = []
            same_form = form_of(args, kwargs, tensors) == self._form
        if not same_form or this_thread.in_jit or not c.unchanged(self._watches):
            return NotImplemented
        try:
            outputs = c.tg_jit_call(self._native, tensors, len(self._names))
        except JitError:  # which it also is if the function has to run
            return NotImplemented
        if self._is_one:
            return outputs[0]
        if self._is_tuple:
            return tuple(outputs)
        return fill(self._result, dict(zip(self._names, outputs, strict=True)))
