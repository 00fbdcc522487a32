"""A model's tensors by name, and safetensors files."""

from __future__ import annotations

import json
import os
import types
from collections.abc import Iterator, Mapping, MutableMapping
from pathlib import Path
from typing import Any, TypeAlias

from libtg import _data
from libtg import _native as c
from libtg._library import attributes, from_dict, to_dict
from libtg.device import device_handle
from libtg.errors import FormatError, MissingKeyError
from libtg.tensor import Tensor

__all__ = [
    "get_parameters",
    "get_state_dict",
    "load_state_dict",
    "safe_load",
    "safe_load_metadata",
    "safe_save",
]

Source: TypeAlias = Tensor | str | os.PathLike[str]

_LENGTH_BYTES = 8  # in front of a safetensors header


def _members(holder: object) -> Iterator[tuple[object, object]]:
    if isinstance(holder, Mapping):
        yield from holder.items()
    elif isinstance(holder, (list, tuple)):
        yield from zip(getattr(holder, "_fields", range(len(holder))), holder, strict=True)
    elif not isinstance(holder, types.ModuleType) and getattr(type(holder), "_has_state", True):
        yield from attributes(holder).items()


def _named(item: object, name: str, kind: type, holders: set[int]) -> Iterator[tuple[str, Any]]:
    if isinstance(item, kind):
        yield name.strip("."), item
    elif id(item) not in holders:  # a part may refer back to its model
        for key, member in _members(item):
            yield from _named(member, f"{name}{key}.", kind, holders | {id(item)})


def get_state_dict(obj: object, prefix: str = "", tensor_type: type = Tensor) -> dict[str, Tensor]:
    """The tensors in an object's attributes, lists and dicts, under dotted names."""
    return dict(_named(obj, prefix, tensor_type, set()))


def get_parameters(obj: object) -> list[Tensor]:
    """The tensors of `get_state_dict`."""
    return list(get_state_dict(obj).values())


def load_state_dict(
    model: object,
    state_dict: MutableMapping[str, Tensor],
    strict: bool = True,
    verbose: bool = True,
    consume: bool = False,
    realize: bool = True,
) -> list[Tensor]:
    """Assigns each of the model's tensors the entry of its name, in its own dtype and device.

    `strict` refuses a tensor that has no entry, and `consume` removes the entries used. If it
    fails, nothing has changed. It prints nothing, whatever `verbose` says.
    """
    targets = get_state_dict(model)
    if strict and (missing := [name for name in targets if name not in state_dict]):
        raise MissingKeyError(f"the state dict lacks {', '.join(missing)}")
    targets = {name: tensor for name, tensor in targets.items() if name in state_dict}
    sources = {name: state_dict[name] for name in targets}
    for name, target in targets.items():
        if {target.shape, sources[name].shape} == {(), (1,)}:  # two ways to keep a count
            sources[name] = sources[name].reshape(target.shape)
    c.tg_load_state_dict(to_dict(targets), to_dict(sources), None)
    if realize:
        c.tg_realize(targets.values())
    for name in targets if consume else ():
        del state_dict[name]
    return list(targets.values())


def safe_save(
    tensors: Mapping[str, Tensor],
    fn: str | os.PathLike[str],
    metadata: Mapping[str, Any] | None = None,
) -> None:
    """Saves tensors as safetensors. The format's metadata is text, so other values become JSON."""
    texts = {k: v if isinstance(v, str) else json.dumps(v) for k, v in (metadata or {}).items()}
    blobs = to_dict({key: c.tg_blob_new(text.encode()) for key, text in texts.items()})
    c.tg_save_safetensors(to_dict(tensors), blobs if texts else None, os.fsencode(fn))


def safe_load(fn: Source) -> dict[str, Tensor]:
    """The tensors of a safetensors file, or of a tensor of its bytes."""
    if isinstance(fn, Tensor):
        loaded = c.tg_load_bytes(device_handle(None), _data.read(fn)[1], None)
    else:
        # Not mapped, since other programs rewrite such files in place.
        loaded = c.tg_load(device_handle(None), os.fsencode(fn), "map=off")
    if c.tg_kind_of(loaded) != "dict":
        raise FormatError(f"the file holds a {c.tg_kind_of(loaded)}, not named tensors")
    return from_dict(loaded)


def safe_load_metadata(t: Source) -> tuple[Tensor, int, dict[str, Any]]:
    """A safetensors file's bytes, where its data starts, and its header."""
    data = _data.read(t)[1] if isinstance(t, Tensor) else Path(t).read_bytes()
    if json.loads(c.bytes_of(c.tg_inspect_bytes(data, None)))["format"] != "safetensors":
        raise FormatError("the file is libtg's own, not safetensors")
    start = _LENGTH_BYTES + int.from_bytes(data[:_LENGTH_BYTES], "little")
    return (
        t if isinstance(t, Tensor) else Tensor(data),
        start,
        json.loads(data[_LENGTH_BYTES:start]),
    )
