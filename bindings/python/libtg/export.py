"""Graphs as JSON and DOT."""

from __future__ import annotations

from typing import Literal

from libtg import _native as c
from libtg._library import options
from libtg.engine.jit import TinyJit
from libtg.tensor import Tensor

__all__ = ["export_graph"]


def export_graph(source: Tensor | TinyJit, format: Literal["json", "dot"] = "json") -> str:
    """The graph of a lazy tensor, or of a JIT's capture with its kernels, as JSON or DOT.

    It computes nothing. docs/view.md lists the JSON's keys.
    """
    handle = source._source().native if isinstance(source, TinyJit) else source
    return c.bytes_of(c.tg_export_graph(handle, options(format=format))).decode()
