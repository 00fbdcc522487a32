"""Settings, counters, and the small functions that programs written for tinygrad import."""

from __future__ import annotations

import math
import os
import time
from collections.abc import Callable, Iterable
from contextlib import ContextDecorator
from typing import Any, ClassVar, TypeVar

from libtg import _native as c
from libtg._library import context, describe, options
from libtg._terminal import colored, tqdm, trange
from libtg.errors import MissingKeyError

__all__ = [
    "BEAM",
    "DEBUG",
    "JIT",
    "TRAINING",
    "Context",
    "ContextVar",
    "GlobalCounters",
    "Timing",
    "ceildiv",
    "colored",
    "dedup",
    "flatten",
    "getenv",
    "make_tuple",
    "prod",
    "round_up",
    "tqdm",
    "trange",
]

_T = TypeVar("_T")


def getenv(key: str, default: Any = 0) -> Any:
    """An environment variable, converted to the type of `default`."""
    return type(default)(os.environ.get(key, default))


def prod(values: Iterable[Any]) -> Any:
    """The product, which is 1 for no values."""
    return math.prod(values)


def dedup(values: Iterable[_T]) -> list[_T]:
    """The values in order, each once."""
    return list(dict.fromkeys(values))


def flatten(lists: Iterable[Iterable[_T]]) -> list[_T]:
    """The items of several lists in one."""
    return [item for items in lists for item in items]


def ceildiv(number: int, divisor: int) -> int:
    """The quotient, rounded up."""
    return -(-number // divisor)


def round_up(number: int, multiple: int) -> int:
    """The least multiple that is no less than the number."""
    return ceildiv(number, multiple) * multiple


def make_tuple(value: int | Iterable[int], count: int) -> tuple[int, ...]:
    """Several integers as a tuple, or one of them `count` times."""
    return tuple(value) if isinstance(value, Iterable) else (value,) * count


class Timing(ContextDecorator):
    """Prints how long a block took."""

    def __init__(
        self, prefix: str = "", on_exit: Callable[[int], str] | None = None, enabled: bool = True
    ) -> None:
        self.prefix, self.on_exit, self.enabled = prefix, on_exit, enabled

    def __enter__(self) -> None:
        self.st = time.perf_counter_ns()

    def __exit__(self, *exception: object) -> None:
        self.et = time.perf_counter_ns() - self.st
        if self.enabled:
            more = self.on_exit(self.et) if self.on_exit else ""
            print(f"{self.prefix}{self.et / 1e6:.2f} ms{more}")


class ContextVar:
    """A setting of the whole process, which `Context` changes for a time."""

    _by_key: ClassVar[dict[str, ContextVar]] = {}

    def __init__(self, key: str, default_value: int) -> None:
        self.key, self._value = key, default_value
        ContextVar._by_key[key] = self

    @property
    def value(self) -> int:
        """The present value, which may be assigned."""
        return self._value

    @value.setter
    def value(self, value: int) -> None:
        self._apply(value)
        self._value = value

    def _apply(self, value: int) -> None:
        pass

    def _surveyed(self) -> list[object]:
        return [self._value]

    def __bool__(self) -> bool:
        return bool(self.value)

    def __eq__(self, other: object) -> bool:
        return self.value == other

    __hash__ = object.__hash__

    def __lt__(self, other: int) -> bool:
        return self.value < other

    def __le__(self, other: int) -> bool:
        return self.value <= other

    def __gt__(self, other: int) -> bool:
        return self.value > other

    def __ge__(self, other: int) -> bool:
        return self.value >= other


class _Option(ContextVar):
    """One that the library must be told of, through the options that `text` gives for a value."""

    def __init__(self, key: str, default_value: int, text: Callable[[int], str]) -> None:
        super().__init__(key, default_value)
        self._text = text

    def _apply(self, value: int) -> None:
        c.tg_context_set(context, self._text(value))


class _Training(ContextVar):
    """Asks the library each time, so that a JIT's capture knows that it depends on the mode."""

    @property
    def value(self) -> int:
        return int(c.tg_is_training(context))

    @value.setter
    def value(self, value: int) -> None:
        c.tg_context_set(context, options(training=bool(value)))


_MOST_DEBUG = 5
_settings = {setting["name"]: setting["value"] for setting in describe(context)["settings"]}

DEBUG: ContextVar = _Option(
    "DEBUG", int(_settings["debug"]), lambda n: options(debug=min(n, _MOST_DEBUG))
)
TRAINING: ContextVar = _Training("TRAINING", 0)
JIT: ContextVar = _Option("JIT", 1, lambda on: options(jit=bool(on)))
BEAM = ContextVar("BEAM", 0)


class Context(ContextDecorator):
    """Changes settings within a block or a decorated function: TRAINING, JIT, DEBUG and BEAM."""

    def __init__(self, **settings: int) -> None:
        if unknown := settings.keys() - ContextVar._by_key.keys():
            known = ", ".join(ContextVar._by_key)
            raise MissingKeyError(f"there is no setting {min(unknown)}, only {known}")
        self._settings = settings
        self._earlier: list[dict[str, int]] = []  # a stack, since a function may call itself

    def __enter__(self) -> None:
        earlier: dict[str, int] = {}
        self._earlier.append(earlier)
        try:
            for key, value in self._settings.items():
                setting = ContextVar._by_key[key]
                earlier[key], setting.value = setting.value, value
        except BaseException:
            self.__exit__()
            raise

    def __exit__(self, *exception: object) -> None:
        for key, value in self._earlier.pop().items():
            ContextVar._by_key[key].value = value


class _GlobalCounters:
    def __init__(self) -> None:
        self._kernels_before = 0

    @property
    def kernel_count(self) -> int:
        """The kernels run since `reset`."""
        return self["kernels_run"] - self._kernels_before

    @kernel_count.setter
    def kernel_count(self, count: int) -> None:
        self._kernels_before = self["kernels_run"] - count

    @property
    def mem_used(self) -> int:
        """The bytes that tensors and scratch hold now."""
        return self["live_bytes"]

    def reset(self) -> None:
        """Starts `kernel_count` again."""
        self.kernel_count = 0

    def __getitem__(self, name: str) -> int:
        """Any counter of tg_counter, such as "kernels_compiled"."""
        value = c.tg_counter(context, name)
        if value < 0:
            raise MissingKeyError(f"there is no counter {name}")
        return value


GlobalCounters = _GlobalCounters()
