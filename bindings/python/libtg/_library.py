"""The package's context, and the forms in which tg.h takes options and dictionaries."""

import json
import numbers
import threading
from collections.abc import Iterable, Mapping
from types import MemberDescriptorType
from typing import Any
from urllib.parse import quote

from libtg import _native as c

context = c.tg_context_new(None)


class _ThisThread(threading.local):
    in_jit = False  # that is, inside a JIT's function


this_thread = _ThisThread()


def _option_text(value: Any) -> str:
    if isinstance(value, str):
        return quote(value)
    if isinstance(value, numbers.Integral):
        return str(int(value))
    if isinstance(value, (tuple, list)):
        return ",".join(_option_text(item) for item in value)
    return _option_text(value.tolist()) if hasattr(value, "tolist") else repr(float(value))


def options(**values: object) -> str:
    """The options string for these values. None stands for the default."""
    return " ".join(f"{k}={_option_text(v)}" for k, v in values.items() if v is not None)


def to_dict(entries: Mapping[str, c.Handle]) -> c.Handle:
    """A tg_dict with these entries."""
    handle = c.tg_dict_new()
    for name, entry in entries.items():
        c.tg_dict_set(handle, name, entry)
    return handle


def from_dict(handle: c.Handle) -> dict[str, Any]:
    """The entries of a tg_dict."""
    names = (c.tg_dict_name(handle, index) for index in range(c.tg_dict_size(handle)))
    return {name: c.tg_dict_get(handle, name) for name in names}


def describe(handle: c.Handle) -> Any:
    """What tg_describe says of a handle."""
    return json.loads(c.bytes_of(c.tg_describe(handle, None)))


def attributes(holder: object) -> dict[str, Any]:
    """An object's own attributes, those in slots too."""
    found: dict[str, Any] = getattr(holder, "__dict__", {})
    if not hasattr(holder, "__slots__"):
        return found
    slots = (
        name
        for kind in type(holder).__mro__
        for name, member in vars(kind).items()
        if isinstance(member, MemberDescriptorType) and hasattr(holder, name)
    )
    return {name: getattr(holder, name) for name in slots} | found


def as_tuple(value: Any) -> tuple[Any, ...]:
    """An argument that may be one value or several."""
    return tuple(value) if isinstance(value, Iterable) else (value,)
