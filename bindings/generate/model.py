"""What tg.h declares, in terms that suit any language. header.py builds it.

Names are C's. A handle's kind is its type without "tg_", such as "tensor".
"""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

NumberType = Literal["bool", "int", "int64_t", "uint64_t", "size_t", "double"]
OptionType = Literal["integer", "float", "switch", "choice", "bytes", "dtype", "text"]


@dataclass(frozen=True)
class Option:
    """One key of an options string."""

    key: str
    type: OptionType
    is_list: bool  # the values are joined by commas
    default: str | None  # as the header writes it, if it does
    choices: tuple[str, ...]  # of a choice, the default first
    doc: str
    form: str  # all that the header writes after "=", such as "N,..." or "off|on"


@dataclass(frozen=True)
class Handle:
    name: str
    kind: str | None  # None for any kind
    optional: bool = False


@dataclass(frozen=True)
class HandleList:
    name: str
    kind: str
    count: str  # the name of a Count


@dataclass(frozen=True)
class Number:
    name: str
    type: NumberType


@dataclass(frozen=True)
class NumberList:
    name: str
    type: NumberType
    count: str  # the name of a Count, which two lists may share
    optional: bool = False  # NULL and an empty list differ


@dataclass(frozen=True)
class EnumValue:
    name: str
    enum: str  # such as "dtype"


@dataclass(frozen=True)
class Text:
    name: str
    optional: bool = False


@dataclass(frozen=True)
class Options:
    name: str
    keys: tuple[Option, ...]  # the inherited ones too; empty if there are none yet
    owner: str  # the function that lists exactly these keys, so that others can share its type

    @property
    def stem(self) -> str:
        """What that type is named after."""
        return self.owner.removeprefix("tg_").removesuffix("_new")


@dataclass(frozen=True)
class Bytes:
    name: str
    count: str  # the name of a Count
    writable: bool  # the function fills them


@dataclass(frozen=True)
class Count:
    """The length of an argument, which a binding fills in and does not show."""

    name: str
    of: str  # the first HandleList, NumberList or Bytes that it counts


@dataclass(frozen=True)
class Result:
    """One result, stored through a pointer."""

    name: str
    value: Handle | Number


@dataclass(frozen=True)
class ResultList:
    """An array of handles that the function fills. Some may stay NULL, as in tg_chunk."""

    name: str
    kind: str
    count: str  # a Count, if an argument is as long; else a Number, which the caller chooses


@dataclass(frozen=True)
class Callback:
    name: str
    c_type: str
    optional: bool = False


@dataclass(frozen=True)
class Pointer:
    """An address that only hand-written code can give a meaning, such as a callback's `user`."""

    name: str
    c_type: str


@dataclass(frozen=True)
class Status:
    """A returned tg_error *, which is NULL for success."""


Parameter = (
    Handle
    | HandleList
    | Number
    | NumberList
    | EnumValue
    | Text
    | Options
    | Bytes
    | Count
    | Result
    | ResultList
    | Callback
    | Pointer
)
Returned = Handle | Number | EnumValue | Text | Pointer | Status | None  # with "" as the name


@dataclass(frozen=True)
class Function:
    name: str  # with its "tg_"
    section: str  # the section's title
    doc: str  # the comment's prose on one line, without what it says of options
    table: tuple[str, ...]  # its indented lines that are not options, to be shown as they are
    epilogue: str  # prose that follows the table
    parameters: tuple[Parameter, ...]  # one for each of C's, in order
    returns: Returned
    declaration: str  # as the header writes it, without the semicolon
    same_as: str | None = None  # the function that a comment's opening "The same" refers to

    @property
    def lone_doc(self) -> str:
        """`doc` for a reference that lists functions in another order than the header's."""
        return re.sub(r"^The same,?", f"As {self.same_as},", self.doc) if self.same_as else self.doc

    @property
    def short_name(self) -> str:
        return self.name.removeprefix("tg_")

    @property
    def arguments(self) -> tuple[Parameter, ...]:
        """The parameters that a binding's caller gives."""
        return tuple(p for p in self.parameters if not isinstance(p, Count | Result | ResultList))

    @property
    def results(self) -> tuple[Result | ResultList, ...]:
        return tuple(p for p in self.parameters if isinstance(p, Result | ResultList))

    @property
    def options(self) -> Options | None:
        return next((p for p in self.parameters if isinstance(p, Options)), None)

    @property
    def only_sets_options(self) -> bool:
        """Whether it would do nothing without its options, which then have no defaults."""
        return self.name.endswith("_set") and self.arguments[1:] == (self.options,)

    @property
    def token(self) -> Handle | None:
        """What cancels a call."""
        tokens = (p for p in self.parameters[1:] if isinstance(p, Handle) and p.kind == "token")
        return next(tokens, None)

    @property
    def needs_hand_work(self) -> bool:
        """Whether it has a callback or a bare address, whose lifetime only its comment tells."""
        return any(isinstance(p, Callback | Pointer) for p in (*self.parameters, self.returns))

    @property
    def number_operands(self) -> tuple[Parameter, ...]:
        """The tensors that are often numbers: further operands of arithmetic, or a last `value`."""
        tensors = [p for p in self.parameters if isinstance(p, Handle) and p.kind == "tensor"]
        if not tensors or tensors[0] != self.parameters[0]:
            return ()
        if self.section.startswith("Elementwise"):
            return tuple(tensors[1:])
        return tuple(p for p in tensors[1:] if p == self.parameters[-1] and p.name == "value")

    def parameter(self, name: str) -> Parameter:
        return next(p for p in self.parameters if p.name == name)


@dataclass(frozen=True)
class Section:
    title: str
    doc: str
    functions: tuple[Function, ...]

    @property
    def stem(self) -> str:
        """The name of a file for it."""
        return "_".join(re.findall(r"\w+", self.title.partition(":")[0].lower()))


@dataclass(frozen=True)
class HandleKind:
    name: str
    doc: str


@dataclass(frozen=True)
class Constant:
    name: str  # such as "TG_FLOAT32"
    value: int
    doc: str

    @property
    def word(self) -> str:
        """Such as "float32" or "shape"."""
        return self.name.removeprefix("TG_").removeprefix("ERR_").lower()


@dataclass(frozen=True)
class Enum:
    name: str  # without its "tg_"
    doc: str
    constants: tuple[Constant, ...]


@dataclass(frozen=True)
class Api:
    header: Path  # for SWIG and bindgen
    rules: tuple[str, ...]  # the paragraphs of its first comment, after the title
    kinds: tuple[HandleKind, ...]
    enums: tuple[Enum, ...]
    sections: tuple[Section, ...]

    @property
    def functions(self) -> tuple[Function, ...]:
        return tuple(function for section in self.sections for function in section.functions)

    def function(self, name: str) -> Function:
        return next(function for function in self.functions if function.name == name)

    def enum(self, name: str) -> Enum:
        return next(enum for enum in self.enums if enum.name == name)

    def gives_text(self, function: Function) -> bool:
        """Whether its comment, or the one that it leans on, says that its blob is text."""
        if like := re.match(r"As (tg_\w+)", function.lone_doc):
            return self.gives_text(self.function(like[1]))
        return re.search(r"JSON text|as text", function.doc) is not None
