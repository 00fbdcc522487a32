"""One call of a Python function through a tg_jit."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from operator import itemgetter
from typing import Any

from libtg import _native as c
from libtg._library import context, from_dict, options, this_thread, to_dict
from libtg.engine._nesting import Copies, Hole, fill, hollow, leaves
from libtg.errors import Error, JitError
from libtg.helpers import BEAM
from libtg.sizes import Size

_NEVER = 2**31 - 1  # as the calls to warm up for


class Call:
    """The arguments of a call, with their tensors named after the parameters."""

    def __init__(self, names: Sequence[str], args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.ran = False  # the function, as a replay does not
        self.changed_arguments = False
        self.tensors: dict[str, c.Handle] = {}
        self._args, self._kwargs = args, kwargs
        self._names = [*names[: len(args)], *map(str, range(len(names), len(args))), *kwargs]
        given = zip(self._names, (*args, *kwargs.values()), strict=True)
        self._hollow = [hollow(value, name, self.tensors) for name, value in given]

    def hollow_arguments(self) -> list[Any]:
        """In order of name, so that it does not matter which were passed as keywords."""
        listed: list[Any] = []
        for name, value in sorted(zip(self._names, self._hollow, strict=True), key=itemgetter(0)):
            listed += (value,) if type(value) is Hole else (name, value)
        return listed

    def run(self, function: Callable[..., Any], stand_ins: dict[str, Any]) -> Any:
        """Calls the function with other tensors in place of its own."""
        for name, tensor in self.tensors.items():
            if isinstance(tensor, Size):
                stand_ins[name] = Size(stand_ins[name])
        values = [fill(value, stand_ins) for value in self._hollow]
        copies = Copies([*self._args, *self._kwargs.values()], values)
        count = len(self._args)
        self.ran = this_thread.in_jit = True
        try:
            return function(*values[:count], **dict(zip(self._kwargs, values[count:], strict=True)))
        finally:
            this_thread.in_jit = False
            self.changed_arguments |= copies.write_back()


class Capture:
    """The tg_jit for one set of host values."""

    def __init__(self, settings: dict[str, Any]) -> None:
        self.arguments: tuple[Hashable, ...] | None = None  # as a survey has them
        self.results: dict[tuple[str, ...], Any] = {}  # hollow, by the names of their tensors
        self._settings, self._runs = settings, 0
        self._start()

    def _start(self, **changes: int) -> None:
        self._beam = BEAM.value
        self.native = c.new_jit(context, options(**{"beam": self._beam} | self._settings | changes))

    def never_replay(self) -> None:
        """Makes every call plain."""
        self._settings = self._settings | {"warmup": _NEVER}
        self._start()

    def is_captured(self) -> bool:
        """Whether there is something to replay."""
        try:
            c.tg_jit_plan(self.native)
        except Error:
            return False
        return True

    def uses(self, tensors: list[c.Handle]) -> bool:
        """Whether a replay would, or might, read or write one of these."""
        if not tensors or not self.is_captured():
            return False
        named = {f"replaced_{tensor._serial}": tensor for tensor in tensors}
        try:
            c.tg_jit_name_state(self.native, to_dict(named))
        except Error:  # for a view or a size, which can't be asked about
            return True
        return not named.keys().isdisjoint(from_dict(c.tg_jit_state(self.native)))

    def run(self, function: Callable[..., Any], call: Call) -> Any:
        """Replays, or calls the function, whose exception comes back as itself."""
        if self._beam != BEAM.value and not self.is_captured():
            self._start(warmup=max(self._settings.get("warmup", 1) - self._runs, 0))
        raised: list[BaseException] = []

        def callback(inputs: c.Handle, outputs: c.Handle) -> None:
            try:
                self._give(call.run(function, from_dict(inputs)), outputs)
            except BaseException as exception:
                raised.append(exception)
                raise

        try:
            tensors = from_dict(c.call_jit(self.native, to_dict(call.tensors), callback))
        except Error:
            if not raised:
                raise
        if raised:
            raise raised.pop()
        if call.changed_arguments:
            self.never_replay()
        return fill(self.results[tuple(tensors)], tensors)

    def _give(self, result: object, outputs: c.Handle) -> None:
        tensors: dict[str, c.Handle] = {}
        shape = hollow(result, "output", tensors)
        for leaf in leaves(shape):
            if leaf is not None and not isinstance(leaf, Hole):
                raise JitError(f"a JIT's function returns tensors, not {type(leaf).__name__}")
        for name, tensor in tensors.items():
            c.tg_dict_set(outputs, name, tensor)
        self.results[tuple(tensors)] = shape
        self._runs += 1
