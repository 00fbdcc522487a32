"""Reads the conventions in tg.h's comments, which bindings/README.md lists."""

import re
from dataclasses import dataclass
from itertools import takewhile

from common import GenerateError
from model import Option, OptionType

NAMES = r"`\w+`(?:(?:, | and )`\w+`)*"
OPTIONAL = (
    rf"({NAMES})(?:, which)? may be NULL",
    r"the (\w+), which may be NULL",
    r"(`\w+`)(?:, if| is) not NULL",
)
OPTIONS_SENTENCE = r" ?(?:No options yet\.|Options(?::| as for (tg_\w+)(?:\.|, and:)))$"
PLACEHOLDERS: dict[str, OptionType] = {
    "N": "integer",
    "X": "float",
    "BYTES": "bytes",
    "DTYPE": "dtype",
    "TEXT": "text",
}


@dataclass(frozen=True)
class Comment:
    prose: str
    table: tuple[str, ...]
    epilogue: str
    tells_of_options: bool
    inherits: str | None  # the function whose options it also has
    options: tuple[Option, ...]


def comment_lines(text: str) -> list[str]:
    """The lines of a C comment, without its frame but with their indentation."""
    lines = text.removeprefix("/*").removesuffix("*/").split("\n")
    return [re.sub(r"^ (\*( |$))?", "", line).rstrip() for line in lines]


def prose_of(lines: list[str]) -> str:
    return " ".join(line for line in lines if line and not line.startswith(" "))


def read_comment(text: str) -> Comment:
    lines = comment_lines(text)
    sentence = re.search(OPTIONS_SENTENCE, prose_of(lines))
    entries = ""
    if sentence and sentence[0].endswith(":"):
        while lines[-1].startswith(" "):
            entries = lines.pop().removeprefix("  ") + "\n" + entries
        if not entries:
            raise GenerateError("its comment announces options, but lists none")
    options = tuple(map(read_option, re.findall(r".+(?:\n .*)*", entries)))
    table = tuple(line.removeprefix("  ") for line in lines if line.startswith(" "))
    before = list(takewhile(lambda line: not line.startswith(" "), lines))
    prose, epilogue = (
        re.sub(OPTIONS_SENTENCE, "", prose_of(part)) for part in (before, lines[len(before) :])
    )
    inherits = sentence[1] if sentence else None
    return Comment(prose, table, epilogue, bool(sentence), inherits, options)


def read_option(entry: str) -> Option:
    match = re.fullmatch(r"([a-z]\w*)=(\S+?)(,\.\.\.)?\s+(\S.*)", entry, re.DOTALL)
    if not match:
        raise GenerateError(f'the option "{entry}" is not of the form "key=VALUE  text"')
    key, spec, dots, doc = match.groups()
    kind, form = option_type(key, spec), spec + (dots or "")
    default = None if spec in PLACEHOLDERS else spec.split("|")[0]
    choices = tuple(spec.split("|")) if kind == "choice" else ()
    return Option(key, kind, bool(dots), default, choices, " ".join(doc.split()), form)


def option_type(key: str, spec: str) -> OptionType:
    if spec in PLACEHOLDERS:
        return PLACEHOLDERS[spec]
    if spec in ("on|off", "off|on"):
        return "switch"
    if re.fullmatch(r"[a-z][\w-]*(\|[a-z][\w-]*)+", spec):
        return "choice"
    if re.fullmatch(r"-?\d+", spec):
        return "integer"
    if re.fullmatch(r"-?\d+(\.\d+)?(e-?\d+)?", spec):
        return "float"
    raise GenerateError(
        f'the option {key} has the value "{spec}", which is no number, no choice such as "a|b", '
        f"and none of {', '.join(PLACEHOLDERS)}"
    )


def optional_names(prose: str) -> set[str]:
    """The parameters that are said to take NULL."""
    phrases = [phrase for pattern in OPTIONAL for phrase in re.findall(pattern, prose)]
    if prose.count("may be NULL") > len(phrases):
        raise GenerateError('"may be NULL" must follow parameters\' names, in backquotes')
    return set(re.findall(r"\w+", " ".join(phrases))) - {"and"} | lists_meaning_all(prose)


def lists_meaning_all(prose: str) -> set[str]:
    return set(re.findall(r"NULL for `(\w+)` means", prose))


def result_lists(prose: str) -> dict[str, str]:
    """The arrays that are said to be filled, each with the name of its count."""
    return dict(re.findall(r"(\w+)\[0\.\.(\w+)\)", prose))
