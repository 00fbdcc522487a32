"""What a call depends on beside the tensors that it is passed, in a form that can be compared.

A survey follows containers, attributes, closures, and the globals and methods that functions name.
Its description holds no object that it has looked into, so a capture keeps no model alive.
"""

from __future__ import annotations

import contextlib
import enum
import hashlib
import io
import numbers
import sys
import weakref
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import lru_cache, partial
from itertools import chain
from pathlib import PurePath
from types import BuiltinFunctionType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any, TypeAlias

from libtg import _native as c
from libtg._library import attributes
from libtg.dtype import DType
from libtg.engine._names import names_in
from libtg.engine._nesting import Hole
from libtg.sizes import Variable

# What is larger, and has a name that no function uses, is taken to be a data set and known only by
# its identity. Reading it all would cost more than a replay.
_MOST_ITEMS = 1 << 10
_MOST_BYTES = 1 << 16

_EXACT = frozenset({type(None), bool, int, str, bytes, Hole})  # equal only if the same
_VALUES = (enum.Enum, DType, Variable, PurePath, range, type(...), BuiltinFunctionType)
_CONTAINERS = (list, tuple, dict, set, frozenset, deque)
_LIBRARIES = sys.stdlib_module_names | {"libtg", "numpy", "torch", "_pytest"}
_OPEN_MODULES = ("libtg.nn", "types", "argparse")  # of layers, and of namespaces
_GENERATORS = ("random", "numpy.random")


# A place that a survey has read, and what it found there. With a name, the place is an attribute or
# a dict's entry. Without one it is a container, with a tuple of its items: for a plain dict, each
# key and then its value.
Watch: TypeAlias = tuple[object, str | None, object]


class _Identity:
    """Equal to another for the same living object."""

    def __init__(self, target: object) -> None:
        self._id = id(target)
        try:
            self._get: Callable[[], object] = weakref.ref(target)
        except TypeError:
            self._get = lambda: target

    def __hash__(self) -> int:
        return self._id

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Identity) and self._get() is other._get() is not None


@lru_cache(maxsize=1024)
def _is_users(module: str | None) -> bool:
    return str(module).partition(".")[0] not in _LIBRARIES


@lru_cache(maxsize=1024)
def _is_told_by_repr(kind: type) -> bool:
    return issubclass(kind, (numbers.Number, str, bytes, slice))


def _is_stream(item: object, attributes_used: frozenset[str]) -> bool:
    """Whether each use of it gives another value."""
    if isinstance(item, Iterator):
        return not isinstance(item, io.IOBase)  # which is more likely a log
    if isinstance(item, ModuleType):
        name = item.__name__
        return name in _GENERATORS or (name == "numpy" and "random" in attributes_used)
    return type(item).__module__.startswith(_GENERATORS)


def _is_large(item: object) -> bool:
    if isinstance(item, _CONTAINERS):
        return len(item) > _MOST_ITEMS
    return type(item).__module__ == "numpy" and getattr(item, "nbytes", 0) > _MOST_BYTES


class Survey:
    """`arguments` describes those, `own` the function with all that it reads, and `tallies` the
    variables that it only adds to. `tensors` are those met on the way.
    """

    def __init__(self, arguments: Iterable[object], function: object, watch: bool = False) -> None:
        """With `watch`, it lists the places read in `watches`, unless some can't be watched."""
        self.watches: list[Watch] | None = [] if watch else None
        self.tensors: list[c.Handle] = []
        self.met_again: set[int] = set()  # the ids of what was reached in several ways
        self._seen: dict[int, tuple[int, object]] = {}
        self._tallied: list[object] = []
        self._attributes: set[str] = set()  # that the functions met so far use
        self._unused: list[tuple[str, object]] = []  # members of classes and modules
        self.arguments = self._walk(list(arguments), passed=True)
        self.tensors_passed = len(self.tensors)  # inside objects
        self.own = self._walk_all([function])
        self.tallies = self._walk_all(self._tallied)
        self.serials = tuple([tensor._serial for tensor in self.tensors])
        self._seen.clear()
        self._unused.clear()

    def _walk_all(self, waiting: list[Any]) -> tuple[Hashable, ...]:
        marks: tuple[Hashable, ...] = ()
        while waiting:
            marks += self._walk(waiting, passed=False)
            waiting += [value for name, value in self._unused if name in self._attributes]
            self._unused = [member for member in self._unused if member[0] not in self._attributes]
        return marks

    def _walk(self, waiting: list[Any], passed: bool) -> tuple[Hashable, ...]:
        marks: list[Any] = []
        inside: list[object] = []  # of what was passed
        while waiting:
            item = waiting.pop()
            kind: Any = type(item)
            marks.append(kind)
            if kind in _EXACT:
                marks.append(item)
            elif isinstance(item, c.Handle):
                self.tensors.append(item)
            elif kind is float:
                marks.append(item.hex())  # which tells 0.0 from -0.0, and equates NaNs
            elif isinstance(item, _CONTAINERS):
                marks.append(self._container(item, waiting, passed))
            elif isinstance(item, _VALUES):
                marks.append(item)
            elif _is_told_by_repr(kind):
                marks.append(repr(item))
            else:
                marks.append(self._object(item, inside if passed else waiting, passed))
        return (*marks, *self._walk(inside, passed=False)) if inside else tuple(marks)

    def _watch_items(self, container: Any) -> None:
        if self.watches is None or type(container) is tuple:
            return
        if type(container) is dict:
            self.watches.append((container, None, tuple(chain.from_iterable(container.items()))))
            return
        views = (container, container.values()) if hasattr(container, "values") else (container,)
        self.watches += [(view, None, tuple(view)) for view in views]

    def _watch_attributes(self, holder: object) -> None:
        if self.watches is None:
            return
        if hasattr(holder, "__slots__"):
            self.watches = None
        elif hasattr(holder, "__dict__"):
            self.watches.append((holder, "__dict__", vars(holder)))
            self._watch_items(vars(holder))

    def _read(self, holder: object, name: str) -> object:
        try:
            value = holder.get(name) if isinstance(holder, dict) else getattr(holder, name)
        except ValueError:  # from a cell that is not yet assigned
            value = None
        if self.watches is not None:
            self.watches.append((holder, name, value))
        return value

    def _used_by(self, function: FunctionType) -> list[object]:
        used = [self._read(function, "__defaults__"), self._read(function, "__kwdefaults__")]
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        variables = [(name, self._read(cell, "cell_contents")) for name, cell in cells]
        if not _is_users(function.__globals__.get("__name__")):
            return used + [value for _, value in variables]
        names = names_in(function.__code__)
        self._attributes |= names.attributes
        variables += [(name, self._read(function.__globals__, name)) for name in names.globals]
        for name, value in variables:
            if name not in names.read:
                self._tallied.append(value)
            elif _is_stream(value, names.attributes):
                self.watches = None
                used.append(object())
            else:
                used.append(value)
        return used

    def _met_before(self, item: object) -> Hashable:
        if id(item) in self._seen:
            self.met_again.add(id(item))
            return ("again", self._seen[id(item)][0])
        self._seen[id(item)] = (len(self._seen), item)
        return None

    def _named(self, members: dict[Any, object]) -> Iterator[object]:
        for name, value in members.items():
            if isinstance(name, str) and _is_large(value):
                self._unused.append((name, value))
                yield id(value)
            else:
                yield value

    def _container(self, item: Any, waiting: list[Any], passed: bool) -> Hashable:
        if not isinstance(item, tuple) and (again := self._met_before(item)):
            return again
        self._watch_items(item)
        waiting += item
        if isinstance(item, dict):
            waiting += item.values() if passed else self._named(item)
        return len(item)

    def _object(self, item: Any, waiting: list[Any], passed: bool) -> Hashable:
        if again := self._met_before(item):
            return again
        if isinstance(item, FunctionType):
            self._watch_attributes(item)
            waiting += (*self._used_by(item), *vars(item).values())
            return item.__code__
        if isinstance(item, MethodType):
            waiting += (item.__self__, item.__func__)
        elif isinstance(item, partial):
            waiting += (item.func, item.args, item.keywords)
        elif isinstance(item, (staticmethod, classmethod)):
            waiting.append(item.__func__)
        elif isinstance(item, property):
            waiting.append(item.fget)
        elif isinstance(item, (type, ModuleType)):
            waiting += self._members(item)
            return item
        elif hasattr(type(item), "_surveyed"):
            self._watch_attributes(item)
            waiting += item._surveyed()
        elif _is_users(type(item).__module__) or type(item).__module__.startswith(_OPEN_MODULES):
            self._watch_attributes(item)
            found = attributes(item)
            waiting += self._named(found)
            waiting.append(type(item))
            return tuple(found)
        else:
            return self._opaque(item, passed)
        return None

    def _members(self, holder: type | ModuleType) -> list[object]:
        """A class's special methods. Other members wait until a function names them."""
        if isinstance(holder, type):
            spaces = [vars(base) for base in holder.__mro__ if _is_users(base.__module__)]
        else:
            spaces = [MappingProxyType(vars(holder))] if _is_users(holder.__name__) else []
        special: list[object] = []
        for space in spaces:
            self._watch_items(space)
            for name, value in space.items():
                if not name.startswith("__"):
                    self._unused.append((name, value))
                elif isinstance(holder, type) and callable(value) and name != "__init__":
                    special.append(value)
        return special

    def _opaque(self, item: Any, passed: bool) -> Hashable:
        with contextlib.suppress(TypeError, ValueError), memoryview(item) as view:
            if "O" not in view.format:
                self.watches = None
                return (view.format, view.shape, hashlib.sha256(view.tobytes()).digest())
        # An argument that can't be looked into, such as an iterator, may have changed.
        return object() if passed and not callable(item) else _Identity(item)
