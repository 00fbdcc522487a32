"""Turns tg.h's comments into rustdoc."""

import re
import textwrap

import model
from common import reword
from rust_names import HAND_WRITTEN, UNBOUND, camel, home, identifier

WIDTH = 88  # so that the most deeply indented comment has 100 columns
# What C's way of failing and of giving results makes its comments say, and Rust's wording.
REWORDINGS = {
    r"fills `outputs` with new ones": "gives `n_outputs` new ones",
    r"[;,] (NULL|-1) for an error handle": "",
    r"an error handle": "a tensor that holds an error",
    r"NULL, a wrong kind of handle": "A wrong kind of object",
    r"\ba handle\b": "an object",
    r"\bhandles\b": "objects",
    r"A new handle to the entry\.": "The entry, which must be a `T`.",
    r"the token, which may be NULL,": "the token",
    r" `token` may be NULL\.": " Another thread may cancel the token.",
    r"\bcount / 2\b": "`count` / 2",
    r"\bNULL\b": "`None`",
    r"\bINT64_MIN\b": "`i64::MIN`",
}


class Docs:
    def __init__(self, api: model.Api) -> None:
        self.paths: dict[str, str | None] = {f.name: home(f).path for f in api.functions}
        self.paths |= HAND_WRITTEN | UNBOUND
        for enum, name in ((api.enum("dtype"), "DType"), (api.enum("code"), "ErrorKind")):
            self.paths |= {c.name: f"{name}::{camel(c.word)}" for c in enum.constants if c.value}

    def comment(self, text: str, names: dict[str, str] | None = None) -> list[str]:
        """`names` gives the Rust for parameters that the text has in backquotes."""
        text = reword(text, REWORDINGS)
        text = re.sub(r"`(\w+)`", lambda m: f"`{(names or {}).get(m[1], m[1])}`", text)
        # Odd pieces are code, which Markdown leaves alone.
        pieces = re.split(r"(`[^`]*`)", text)
        text = "".join(p if i % 2 else self.prose(p) for i, p in enumerate(pieces))
        lines = textwrap.wrap(text, WIDTH, break_long_words=False, break_on_hyphens=False)
        # At the start of a line these would begin a list.
        return ["/// " + re.sub(r"^(\d*)([-+.] )", r"\1\\\2", line) for line in lines]

    def prose(self, text: str) -> str:
        text = re.sub(r"[\[\]<>*]", r"\\\g<0>", text)
        return re.sub(r"\b(tg|TG)_\w+", self.link, text)

    def link(self, match: re.Match[str]) -> str:
        path = self.paths.get(match[0])
        return f"[`{path}`](crate::{path})" if path else f"`{match[0]}`"

    def function(self, function: model.Function) -> list[str]:
        names = {p.name: identifier(p.name) for p in function.parameters}
        for parameter in function.parameters:
            if isinstance(parameter, model.Count):
                names[parameter.name] = f"{identifier(parameter.of)}.len()"
        text = function.lone_doc
        if home(function).has_self:
            receiver = function.arguments[0].name
            names[receiver] = "self"
            text += self.receiver_note(receiver, text)
        lines = self.comment(text, names)
        if function.table:
            lines += ["///", "/// ```text", *(f"/// {line}" for line in function.table), "/// ```"]
        return lines + self.comment(function.epilogue, names)

    @staticmethod
    def receiver_note(receiver: str, text: str) -> str:
        """Formulas keep their letters, so the reader is told of any but the usual x."""
        # An "a" before a word is more likely the article.
        in_formula = r"\ba(?! [a-z]{2})\b" if receiver == "a" else r"\by\b"
        needed = receiver in ("a", "y") and re.search(in_formula, text)
        return f" Here {receiver} is `self`." if needed else ""
