"""TinyJit: a function that is captured once and replayed."""

from __future__ import annotations

import contextlib
import copy
import functools
import inspect
import os
import threading
import weakref
from collections import OrderedDict
from collections.abc import Callable, Hashable
from types import FunctionType, MethodType
from typing import Any

from libtg import _gradients, _library
from libtg import _native as c
from libtg._library import describe, from_dict, this_thread, to_dict
from libtg.device import Device, device_handle
from libtg.dtype import dtypes
from libtg.engine._call import Call, Capture
from libtg.engine._loaded import Loaded
from libtg.engine._shortcut import Shortcut, form_of
from libtg.engine._survey import Survey
from libtg.errors import FormatError, JitError
from libtg.helpers import JIT, TRAINING
from libtg.nn.state import get_state_dict
from libtg.tensor import Tensor

__all__ = ["JitError", "TinyJit"]

# For different host values. A number that changes with each call must not fill the memory.
_MOST_CAPTURES = 32


class _Captures:
    """Those of one function, or of one instance's method. The one used longest ago goes first."""

    def __init__(self) -> None:
        self.calls = 0
        self.shortcut: Shortcut | None = None
        self._by_key: OrderedDict[Hashable, Capture] = OrderedDict()
        self._lock = threading.RLock()

    def find(self, key: Hashable, options: dict[str, Any]) -> tuple[Capture, bool]:
        """The capture, and whether the call before used it too."""
        with self._lock:
            self.calls += 1
            self.shortcut = None
            capture = self._by_key.get(key)
            again = capture is not None and capture is next(reversed(self._by_key.values()))
            if capture is None:
                capture = self._by_key[key] = Capture(options)
            self._by_key.move_to_end(key)
            if len(self._by_key) > _MOST_CAPTURES:
                self._by_key.popitem(last=False)
            return capture, again

    def move(self, key: Hashable, new_key: Hashable | None) -> None:
        with self._lock:
            capture = self._by_key.pop(key, None)
            if capture is not None and new_key is not None:
                self._by_key[new_key] = capture

    def latest(self) -> Capture | None:
        with self._lock:
            return next((x for x in reversed(self._by_key.values()) if x.is_captured()), None)

    def clear(self) -> None:
        with self._lock:
            self.calls, self.shortcut = 0, None
            self._by_key.clear()


def _key(survey: Survey) -> tuple[Hashable, ...]:
    settings = (TRAINING.value, dtypes.default_float, dtypes.default_int, Device.DEFAULT)
    own = (survey.arguments, survey.own, settings, Tensor._rebindings, len(survey.serials))
    return (own, survey.serials, survey.tallies)


def _positional_names(function: Callable[..., Any] | None) -> list[str]:
    try:
        parameters = inspect.signature(function).parameters.values() if function else ()
    except ValueError:
        return []
    return [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]


class TinyJit:
    """Runs a function plainly once, captures the second call, and then replays its kernels.

    Tensors and bound variables may be passed and returned in nested lists, tuples and dicts. All
    else that it is passed, `self` included, must be as at a capture for that to be replayed. The
    options are those of tg_jit_new, such as `prune=True` and `recapture=4`.
    """

    _has_state = False  # for get_state_dict, which would find a model's tensors here once more

    def __init__(self, fxn: Callable[..., Any] | None = None, **options: Any) -> None:
        Capture(options)  # which checks them
        if fxn is not None:
            functools.update_wrapper(self, fxn, updated=())
        self.fxn, self._options = fxn, options
        self._names = _positional_names(fxn)
        self._captures = _Captures()
        self._shared = _Captures()  # by the instances that have no weak references
        self._by_instance: dict[int, _Captures] = {}
        self._loaded: Loaded | None = None
        self._instance: object = None  # of a method

    def __get__(self, instance: object, owner: type | None = None) -> TinyJit:
        if instance is None or not isinstance(self.fxn, FunctionType):
            return self
        captures = self._by_instance.get(id(instance))
        if captures is None:
            captures = self._shared
            with contextlib.suppress(TypeError):
                weakref.finalize(instance, self._by_instance.pop, id(instance), None)
                captures = self._by_instance.setdefault(id(instance), _Captures())
        bound = object.__new__(type(self))
        bound.__dict__ = self.__dict__.copy()
        bound.fxn, bound._instance = MethodType(self.fxn, instance), instance
        bound._captures, bound._names, bound._by_instance = captures, self._names[1:], {}
        return bound

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        _gradients.before_jit()
        shortcut = self._captures.shortcut
        if shortcut and (result := shortcut.replay(args, kwargs)) is not NotImplemented:
            self._captures.calls += 1
            return result
        if self._loaded is not None:
            return self._loaded.call(args, kwargs)
        if self.fxn is None:  # as in @TinyJit(prune=True)
            return type(self)(*args, **self._options)
        # Inside another JIT's function this one is just a part of it.
        if not JIT or this_thread.in_jit:
            return self.fxn(*args, **kwargs)

        call = Call(self._names, args, kwargs)
        before = Survey(call.hollow_arguments(), self.fxn)
        key = _key(before)
        capture, again = self._captures.find(key, self._options)
        result = capture.run(self.fxn, call)
        if call.ran:
            capture.arguments = None if before.tensors_passed else before.arguments
            self._after_running(capture, key, before, Survey(call.hollow_arguments(), self.fxn))
        elif again and (form := form_of(args, kwargs, [])) is not None:
            self._captures.shortcut = self._shortcut_to(capture, key, call, form)
        return result

    def _shortcut_to(
        self, capture: Capture, key: tuple[Hashable, ...], call: Call, form: list[object]
    ) -> Shortcut | None:
        survey = Survey(call.hollow_arguments(), self.fxn, watch=True)
        if survey.watches is None or _key(survey) != key or not Shortcut.suits(capture, call):
            return None
        if self._instance is None:
            return Shortcut(capture, form, survey.watches)
        # The class holds the shortcut, which must not keep the instance alive.
        if self._captures is self._shared or id(self._instance) in survey.met_again:
            return None
        weak = weakref.proxy(self._instance)
        watches = [(weak if x is self._instance else x, name, y) for x, name, y in survey.watches]
        return Shortcut(capture, form, watches)

    def _after_running(
        self, capture: Capture, key: tuple[Hashable, ...], before: Survey, after: Survey
    ) -> None:
        """Allows for what the function has done on the host, which a replay would not do."""
        new_key = _key(after)
        if new_key == key:
            return
        if new_key[0] != key[0]:
            self._captures.move(key, None)
            return
        # A tensor that it keeps is written by each replay. But one that it reads and then replaces,
        # as in `self.h = f(self.h)`, would be read again.
        pairs = zip(before.tensors, before.serials, after.serials, strict=True)
        if capture.uses([tensor for tensor, old, new in pairs if old != new]):
            capture.never_replay()
        self._captures.move(key, new_key)

    def _surveyed(self) -> list[object]:
        return [self.fxn, self._loaded]

    def reset(self) -> None:
        """Forgets every capture, so that the next call warms up again."""
        if self._loaded is not None:
            c.tg_jit_reset(self._loaded.native)
        for captures in (self._captures, self._shared, *self._by_instance.values()):
            captures.clear()

    @property
    def cnt(self) -> int:
        """The calls since it was made or reset."""
        return self._captures.calls

    @property
    def prune(self) -> bool:
        """Whether it was made with that option."""
        return bool(self._options.get("prune"))

    @property
    def captured(self) -> dict[str, Any] | None:
        """The inputs, outputs, state and kernels of the capture used last, if there is one."""
        source = self._loaded or self._captures.latest()
        return None if source is None else dict(describe(source.native))

    def _source(self) -> Loaded | Capture:
        source = self._loaded or self._captures.latest()
        if source is None:
            raise JitError("the JIT has not captured: call it twice first")
        return source

    def state(self) -> dict[str, Tensor]:
        """The tensors that the capture used last reads or writes beside its arguments."""
        return from_dict(c.tg_jit_state(self._source().native))

    def save(self, path: str | os.PathLike[str], model: object = None, **options: Any) -> None:
        """Saves the capture used last, for `TinyJit.load` or for tg_load in any language.

        Its tensors get the names that they have in `model`. The options are those of tg_save.
        """
        native = self._source().native
        names = {x: name for name, x in reversed(get_state_dict(model).items())}
        named = {name: x for x, name in reversed(names.items()) if not c.tg_is_view(x)}
        c.tg_jit_name_state(native, to_dict(named))
        c.tg_save(native, os.fsencode(path), _library.options(**options))

    @classmethod
    def load(
        cls, path: str | os.PathLike[str], device: str | None = None, **options: Any
    ) -> TinyJit:
        """A saved JIT. It takes its tensors in order or by name, and gives one, or a tuple.

        The options are those of tg_load.
        """
        native = c.tg_load(device_handle(device), os.fsencode(path), _library.options(**options))
        if c.tg_kind_of(native) != "jit":
            raise FormatError(f"the file holds a {c.tg_kind_of(native)}, not a JIT")
        return cls._over(Loaded(native))

    @classmethod
    def _over(cls, loaded: Loaded) -> TinyJit:
        jit = cls()
        jit._loaded = loaded
        return jit

    def __reduce__(self) -> tuple[Callable[..., TinyJit], tuple[Any, ...]]:
        source = self._loaded or self._captures.latest()
        if source is None:
            return functools.partial(type(self), **self._options), (self.fxn,)
        if isinstance(source, Capture):
            source = Loaded.like(source, self._names)
        return self._over, (source,)

    def __deepcopy__(self, memo: dict[int, object]) -> TinyJit:
        if self._loaded is not None:
            return self._over(copy.deepcopy(self._loaded, memo))
        return type(self)(copy.deepcopy(self.fxn, memo), **self._options)
