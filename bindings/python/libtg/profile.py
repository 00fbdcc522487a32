"""A record of the kernels that run, as a Chrome trace."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any

from libtg import _native as c
from libtg._library import context, options

__all__ = ["Profile"]


class Profile:
    """Records the kernels that any thread runs within a `with` block.

    Afterwards `trace` is their Chrome trace, which is also written to `path` if that is given. The
    options are those of tg_profile_begin.
    """

    def __init__(self, path: str | os.PathLike[str] | None = None, **settings: Any) -> None:
        self._path, self._options = path, options(**settings)
        self.trace = ""

    def __enter__(self) -> Profile:
        c.tg_profile_begin(context, self._options)
        return self

    def __exit__(self, *exception: object) -> None:
        self.trace = c.bytes_of(c.tg_profile_end(context)).decode()
        if self._path is not None:
            Path(self._path).write_text(self.trace, encoding="utf-8")

    @property
    def kernels(self) -> list[dict[str, Any]]:
        """The trace's events: one for each kernel, with its "name", and "dur" in microseconds."""
        return list(json.loads(self.trace)["traceEvents"]) if self.trace else []
