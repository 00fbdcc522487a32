"""Parses tg.h into the classes of model.py, and refuses what it does not understand."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import comments
import model
from common import GenerateError
from signatures import Signature, Types, split_parameters

COMMENT = r"/\*(?:(?!\*/).)*\*/"
THE_SAME = re.compile(r"The same(,| (between|for|from|over|with) )")  # as the function before
ITEM = re.compile(
    rf"""\s*(?:
      /\*\ ----\ (?P<title>[^\n]*?)\ ----(?P<about>(?:(?!\*/).)*)\*/
    | (?P<comment>{COMMENT})\n(?P<declaration>[a-z][^;]*);
    | (?P<bare>[a-z][^;]*);
    )""",
    re.DOTALL | re.VERBOSE,
)


@dataclass
class Draft:
    """A section whose declarations are not yet understood."""

    title: str
    doc: str
    declarations: list[tuple[str, str]] = field(default_factory=list)  # each with its comment


def parse(path: Path) -> model.Api:
    text = path.read_text()
    start, end = text.index("/* ---- "), text.rindex("#ifdef __cplusplus")
    kinds, enums = tuple(read_kinds(text[:start])), tuple(read_enums(text[:start]))
    reader = FunctionReader(Types({k.name for k in kinds}, {e.name for e in enums}))
    sections = tuple(reader.section(draft) for draft in read_drafts(text[start:end].rstrip()))
    return model.Api(path, read_rules(text), kinds, enums, sections)


def read_rules(text: str) -> tuple[str, ...]:
    paragraphs = "\n".join(comments.comment_lines(text[: text.index("*/")])).split("\n\n")
    return tuple(" ".join(paragraph.split()) for paragraph in paragraphs[1:])


def read_kinds(text: str) -> Iterator[model.HandleKind]:
    for name, doc in re.findall(r"typedef struct tg_(\w+) tg_\1; *(?:/\* (.*) \*/)?", text):
        yield model.HandleKind(name, doc)


def read_enums(text: str) -> Iterator[model.Enum]:
    pattern = rf"(?:({COMMENT})\n)?typedef enum tg_(\w+) {{\n(.*?)\n}}"
    for comment, name, body in re.findall(pattern, text, re.DOTALL):
        doc = comments.prose_of(comments.comment_lines(comment))
        yield model.Enum(name, doc, tuple(map(read_constant, body.split("\n"))))


def read_constant(line: str) -> model.Constant:
    match = re.fullmatch(r" *(TG_\w+) = (\d+),? *(?:/\* (.*) \*/)?", line)
    if not match:
        raise GenerateError(f'"{line.strip()}" is not a constant with a fixed value')
    return model.Constant(match[1], int(match[2]), match[3] or "")


def read_drafts(text: str) -> list[Draft]:
    drafts: list[Draft] = []
    place = 0
    while place < len(text):
        item = ITEM.match(text, place)
        if not item:
            line = text[place:].strip().split("\n")[0]
            raise GenerateError(f'"{line}" is neither a section nor a function with its comment')
        if item["bare"]:
            raise GenerateError(f'"{item["bare"]}" has no comment')
        if item["title"]:
            about = comments.prose_of(comments.comment_lines(item["about"]))
            drafts.append(Draft(item["title"], about))
        else:
            drafts[-1].declarations.append((item["declaration"], item["comment"]))
        place = item.end()
    return drafts


@dataclass
class FunctionReader:
    types: Types
    options: dict[str, model.Options] = field(default_factory=dict)  # of the functions so far

    def section(self, draft: Draft) -> model.Section:
        functions: list[model.Function] = []
        for declaration, comment in draft.declarations:
            match = re.fullmatch(r"(.*?) ?(tg_\w+)\((.*)\)", declaration, re.DOTALL)
            if not match:
                raise GenerateError(f'"{declaration}" is not a function whose name starts with tg_')
            try:
                function = self.function(match, comments.read_comment(comment), draft)
                if functions and THE_SAME.match(function.doc):
                    function = replace(
                        function, same_as=functions[-1].same_as or functions[-1].name
                    )
                functions.append(function)
            except GenerateError as error:
                raise GenerateError(f"{match[2]}: {error}") from None
        return model.Section(draft.title, draft.doc, tuple(functions))

    def function(
        self, declaration: re.Match[str], comment: comments.Comment, section: Draft
    ) -> model.Function:
        returns, name, parameter_text = declaration.groups()
        declared = split_parameters(" ".join(parameter_text.split()))
        names = {d.name for d in declared}
        optional = comments.optional_names(comment.prose)
        result_lists = comments.result_lists(comment.prose)
        if unknown := {*optional, *result_lists, *result_lists.values()} - names:
            raise GenerateError(f"its comment speaks of `{min(unknown)}`, which is no parameter")
        if comment.tells_of_options != ("options" in names):
            raise GenerateError(
                'a parameter `options` goes with a comment that ends in "Options:", '
                '"Options as for tg_x.", "Options as for tg_x, and:" or "No options yet."'
            )
        if comment.tells_of_options:
            self.options[name] = self.resolve_options(name, comment)
        optional |= comments.lists_meaning_all(section.doc)
        signature = Signature(declared, optional, result_lists, self.options.get(name))
        parameters, returned = self.types.parameters(signature), self.types.returned(returns)
        function = model.Function(
            name,
            section.title,
            comment.prose,
            comment.table,
            comment.epilogue,
            parameters,
            returned,
            declaration[0],
        )
        if function.results and returned != model.Status():
            raise GenerateError("a function that stores results must return a tg_error")
        return function

    def resolve_options(self, name: str, comment: comments.Comment) -> model.Options:
        keys = comment.options
        if comment.inherits:
            if comment.inherits not in self.options:
                raise GenerateError(f"{comment.inherits} is no earlier function with options")
            if not keys:
                return self.options[comment.inherits]
            keys = self.options[comment.inherits].keys + keys
        if len({option.key for option in keys}) < len(keys):
            raise GenerateError("an option is listed twice")
        return model.Options("options", keys, name)
