"""docs/reference.md: tg.h as a page with an index and links."""

import re
import textwrap
from collections.abc import Iterator
from pathlib import Path

import model
from common import NOTICE

PAGE = Path("docs/reference.md")
LINE_LENGTH = 100
# Markdown would take these for emphasis, links, HTML or a table's border.
MARKS = re.compile(r"[*<|\[]|\b_")
WORDS = re.compile(r"`[^`]*`|\b(?:tg|TG)_\w+|\bdocs/[\w-]+\.md|" + MARKS.pattern)


def anchor(title: str) -> str:
    """As GitHub makes it of a heading."""
    return re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")


def wrapped(text: str) -> str:
    # A line that began with a sign or a number might start a list.
    glued = re.sub(r" (?=[-+>#=]|\d+[.)])", "\0", text)
    lines = textwrap.wrap(glued, LINE_LENGTH, break_long_words=False, break_on_hyphens=False)
    return "\n".join(lines).replace("\0", " ")


def table(*rows: tuple[str, ...]) -> str:
    ruled = (rows[0], ("---",) * len(rows[0]), *rows[1:])
    return "\n".join(f"| {' | '.join(row)} |" for row in ruled)


class Page:
    def __init__(self, api: model.Api) -> None:
        self.api = api
        self.functions = {function.name for function in api.functions}

    def word(self, word: str) -> str:
        if word in self.functions:
            return f"[`{word}`](#{word})"
        if word.startswith("docs/"):
            return f"[{word[5:]}]({word[5:]})"
        if word.startswith("`"):
            return word
        return f"\\{word}" if len(word) == 1 else f"`{word}`"

    def inline(self, text: str) -> str:
        return WORDS.sub(lambda match: self.word(match[0]), text)

    def prose(self, text: str) -> str:
        return wrapped(self.inline(text))

    def blocks(self) -> Iterator[str]:
        yield f"<!-- {NOTICE} -->"
        yield "# Reference"
        yield "All of [`tg.h`](../include/tg.h). [c.md](c.md) is the introduction."
        yield from map(self.prose, self.api.rules)
        yield "## Index"
        yield table(("section", "functions, without `tg_`"), *map(self.entry, self.api.sections))
        yield from self.types()
        for section in self.api.sections:
            yield f"## {section.title}"
            yield self.prose(section.doc)
            for function in section.functions:
                yield from self.function(function)

    @staticmethod
    def entry(section: model.Section) -> tuple[str, str]:
        links = (f"[{function.short_name}](#{function.name})" for function in section.functions)
        return f"[{section.title.partition(':')[0]}](#{anchor(section.title)})", ", ".join(links)

    def types(self) -> Iterator[str]:
        yield "## Types"
        kinds = ((f"`tg_{kind.name}`", self.inline(kind.doc)) for kind in self.api.kinds)
        yield table(("handle", "what it is"), *kinds)
        for enum in self.api.enums:
            yield f"### tg_{enum.name}"
            yield self.prose(enum.doc)
            rows = ((f"`{c.name}`", str(c.value), self.inline(c.doc)) for c in enum.constants)
            yield table(("constant", "value", "meaning"), *rows)

    def function(self, function: model.Function) -> Iterator[str]:
        yield f"### {function.name}"
        yield f"```c\n{function.declaration};\n```"
        yield self.prose(function.doc)
        if function.table:
            yield "\n".join(("```text", *function.table, "```"))
        yield self.prose(function.epilogue)
        options = function.options
        if options is None:
            return
        if options.owner != function.name:
            yield self.prose(f"Options as for {options.owner}.")
        elif options.keys:
            yield table(("option", "meaning"), *map(self.option, options.keys))
        else:
            yield "No options yet."

    def option(self, option: model.Option) -> tuple[str, str]:
        return f"`{option.key}={option.form}`".replace("|", "\\|"), self.inline(option.doc)


def generate(api: model.Api) -> dict[Path, str]:
    return {PAGE: "\n\n".join(filter(None, Page(api).blocks())) + "\n"}
