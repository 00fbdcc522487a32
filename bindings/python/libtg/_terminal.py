"""Colours and a progress line, for programs that print."""

from __future__ import annotations

import math
import sys
import time
from collections.abc import Iterable, Iterator, Sized
from typing import Any

_COLORS = ("black", "red", "green", "yellow", "blue", "magenta", "cyan", "white")
_REDRAW_SECONDS = 0.1  # more often would flicker, and slow a fast loop


def colored(st: object, color: str | None, background: bool = False) -> str:
    """The text in one of a terminal's eight colours, which is bright if named in capitals."""
    if color is None:
        return str(st)
    code = (90 if color.isupper() else 30) + (10 if background else 0)
    return f"\x1b[{code + _COLORS.index(color.lower())}m{st}\x1b[0m"


class tqdm:
    """Shows on stderr how far a loop over it has come, or the calls of `update`."""

    def __init__(
        self,
        iterable: Iterable[Any] = (),
        desc: str = "",
        disable: bool = False,
        unit: str = "it",
        total: int | None = None,
    ) -> None:
        self.iterable, self.desc, self.disable, self.unit = iterable, desc, disable, unit
        self.total = len(iterable) if total is None and isinstance(iterable, Sized) else total
        self.n, self._started, self._drawn = 0, time.monotonic(), -math.inf

    def set_description(self, desc: str) -> None:
        """Changes the text in front."""
        self.desc = desc

    def update(self, n: int = 1, close: bool = False) -> None:
        """Counts n more, and with `close` ends the line."""
        self.n += n
        now = time.monotonic()
        if self.disable or not (close or now - self._drawn >= _REDRAW_SECONDS):
            return
        self._drawn = now
        count = f"{self.n}/{self.total}" if self.total else self.n
        line = f"{self.desc} {count} {self.unit} in {now - self._started:.1f} s".lstrip()
        print(f"\r{line}\x1b[K", end="\n" if close else "", file=sys.stderr, flush=True)

    def __iter__(self) -> Iterator[Any]:
        with self:
            for item in self.iterable:
                yield item
                self.update()

    def __enter__(self) -> tqdm:
        return self

    def __exit__(self, *exception: object) -> None:
        self.update(0, close=True)

    @staticmethod
    def write(s: str) -> None:
        """Prints a line above the progress."""
        print(f"\r\x1b[K{s}", file=sys.stderr, flush=True)


def trange(*bounds: int, **keywords: Any) -> tqdm:
    """A `tqdm` over a range."""
    return tqdm(range(*bounds), **keywords)
