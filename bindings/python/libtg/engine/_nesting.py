"""Taking the tensors out of nested lists, tuples and dicts, and putting others in their places."""

from __future__ import annotations

import copy
from collections.abc import Mapping
from typing import Any

from libtg import _native as c


class Hole(str):
    """Stands where a tensor or a size was, and is its name."""

    __slots__ = ()


def _like(container: Any, items: list[Any]) -> Any:
    if isinstance(container, tuple):
        return getattr(container, "_make", type(container))(items)
    other = copy.copy(container)
    if isinstance(container, list):
        other[:] = items
    else:
        other.update(zip(container, items, strict=True))
    return other


def members(value: object) -> list[tuple[Any, Any]]:
    """The keys and the items of a container; none for anything else."""
    if isinstance(value, (list, tuple)):
        return list(enumerate(value))
    return list(value.items()) if isinstance(value, dict) else []


def hollow(value: Any, name: str, found: dict[str, c.Handle]) -> Any:
    """The value with holes for its tensors, which go into `found` under dotted names.

    What holds no tensor is itself, not a copy.
    """
    if isinstance(value, c.Handle):
        while name in found:
            name += "_"
        found[name] = value
        return Hole(name)
    before = len(found)
    items = [hollow(item, f"{name}.{key}", found) for key, item in members(value)]
    return value if len(found) == before else _like(value, items)


def fill(value: Any, tensors: Mapping[str, c.Handle]) -> Any:
    """The reverse of `hollow`."""
    if isinstance(value, Hole):
        return tensors[value]
    pairs = [(item, fill(item, tensors)) for _, item in members(value)]
    if all(old is new for old, new in pairs):
        return value
    return _like(value, [new for _, new in pairs])


def leaves(value: Any) -> list[Any]:
    """All that is no container."""
    if not isinstance(value, (list, tuple, dict)):
        return [value]
    return [leaf for _, item in members(value) for leaf in leaves(item)]


class Copies:
    """A function gets copies of the containers that hold tensors. This notes what those hold, so
    that what the function then does to them can be done to the caller's own."""

    def __init__(self, original: object, given: object) -> None:
        self._originals: dict[int, Any] = {}
        self._copies: list[tuple[Any, list[tuple[Any, Any]]]] = []
        self._note(original, given)

    def _note(self, original: object, given: object) -> None:
        if given is original:
            return
        self._originals[id(given)] = original
        self._copies.append((given, members(given)))
        for (_, old), (_, new) in zip(members(original), members(given), strict=True):
            self._note(old, new)

    def write_back(self) -> bool:
        """Returns whether the function changed any."""
        changed = False
        for given, before in self._copies:
            now = members(given)
            if [(key, id(x)) for key, x in now] == [(key, id(x)) for key, x in before]:
                continue
            changed, original = True, self._originals[id(given)]
            items = [self._originals.get(id(item), item) for _, item in now]
            original.clear()
            if isinstance(original, list):
                original.extend(items)
            else:
                original.update(zip(given, items, strict=True))
        return changed
