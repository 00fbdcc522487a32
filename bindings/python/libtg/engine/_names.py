"""The names that a function's code uses."""

from __future__ import annotations

import dis
import re
from dataclasses import dataclass
from functools import lru_cache
from types import CodeType

# A letter for each kind of instruction that a tally has. Those with no letter can't be part of one.
_LETTERS = {
    "LOAD_GLOBAL": "v",
    "LOAD_DEREF": "v",
    "LOAD_CONST": "k",
    "LOAD_SMALL_INT": "k",
    "LOAD_ATTR": "g",
    "LOAD_METHOD": "g",
    "BINARY_SUBSCR": "g",
    "BINARY_ADD": "+",
    "INPLACE_ADD": "+",
    "STORE_GLOBAL": "s",
    "STORE_DEREF": "s",
    "STORE_ATTR": "s",
    "STORE_SUBSCR": "s",
}
_LETTERS_BY_ARGUMENT = {"append": "a", "+": "+", "+=": "+", "[]": "g"}
_SHUFFLES = ("COPY", "SWAP", "DUP_TOP", "DUP_TOP_TWO", "ROT_TWO", "ROT_THREE", "EXTENDED_ARG")
# What follows the variable in `n += 1`, `counts["n"] += 1`, `stats.n += 1` and `log.append(...)`.
_TALLY = re.compile(r"(k?g)*(k\+s|a)")


@dataclass(frozen=True)
class Names:
    globals: tuple[str, ...]
    attributes: frozenset[str]
    read: frozenset[str]  # the globals and free variables that it does more with than keep a tally


def _letter(step: dis.Instruction) -> str:
    letter = _LETTERS.get(step.opname, "?")
    if letter == "g" or step.opname == "BINARY_OP":
        return _LETTERS_BY_ARGUMENT.get(step.argval if letter == "g" else step.argrepr, letter)
    return letter


@lru_cache(maxsize=1024)
def names_in(code: CodeType) -> Names:
    """Those of the functions inside it too."""
    steps = [step for step in dis.get_instructions(code) if step.opname not in _SHUFFLES]
    letters = "".join(map(_letter, steps))
    inner = [names_in(x) for x in code.co_consts if isinstance(x, CodeType)]
    own_globals = [step.argval for step in steps if step.opname.endswith("_GLOBAL")]
    read = [
        step.argval
        for i, step in enumerate(steps)
        if letters[i] == "v" and not _TALLY.match(letters, i + 1)
    ]
    texts = [x for x in code.co_consts if isinstance(x, str)]  # as for getattr
    return Names(
        tuple(dict.fromkeys(own_globals + [name for x in inner for name in x.globals])),
        frozenset([*code.co_names, *texts]).union(*(x.attributes for x in inner)),
        frozenset(read).union(*(x.read for x in inner)),
    )
