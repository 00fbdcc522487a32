"""Tells what each parameter means, from its type, its neighbours and the comment."""

import re
from dataclasses import dataclass
from typing import cast, get_args

import model
from common import GenerateError


@dataclass(frozen=True)
class Declared:
    name: str
    c_type: str  # such as "tg_tensor *const *"


@dataclass(frozen=True)
class Signature:
    """A function's parameters as C has them, and what the comments add."""

    declared: list[Declared]
    optional: set[str]
    result_lists: dict[str, str]
    options: model.Options | None


def split_parameters(text: str) -> list[Declared]:
    if text == "void":
        return []
    declared = []
    for part in re.split(r", (?![^()]*\))", text):
        if callback := re.fullmatch(r"(.*\(\*)(\w+)(\)\(.*\))", part):
            declared.append(Declared(callback[2], callback[1] + callback[3]))
        elif plain := re.fullmatch(r"(.*[ *])(\w+)", part):
            declared.append(Declared(plain[2], plain[1].strip()))
        else:
            raise GenerateError(f'the parameter "{part}" needs a type and a name')
    return declared


def number_type(c_type: str) -> model.NumberType | None:
    return cast(model.NumberType, c_type) if c_type in get_args(model.NumberType) else None


def count_after(name: str, declared: list[Declared]) -> str | None:
    """The size_t that follows a parameter, past any lists of its type, which share it."""
    place = [d.name for d in declared].index(name)
    others = (d for d in declared[place:] if d.c_type != declared[place].c_type)
    following = next(others, None)
    return following.name if following and following.c_type == "size_t" else None


@dataclass(frozen=True)
class Types:
    """The names that the header gives to handles and enums, without "tg_"."""

    kinds: set[str]
    enums: set[str]

    def kind(self, c_type: str, stars: str) -> str | None:
        name = c_type.removeprefix("tg_").removesuffix(f" {stars}")
        return name if name in self.kinds else None

    def value(
        self, name: str, c_type: str, optional: bool
    ) -> model.Handle | model.Number | model.EnumValue | model.Text | None:
        if kind := self.kind(c_type, "*"):
            return model.Handle(name, kind, optional)
        if number := number_type(c_type):
            return model.Number(name, number)
        if c_type.removeprefix("tg_") in self.enums:
            return model.EnumValue(name, c_type.removeprefix("tg_"))
        return model.Text(name, optional) if c_type == "const char *" else None

    def returned(self, c_type: str) -> model.Returned:
        special: dict[str, model.Returned] = {
            "void": None,
            "void *": model.Handle("", None),
            "const void *": model.Pointer("", c_type),
            "tg_error *": model.Status(),
        }
        if c_type in special:
            return special[c_type]
        if value := self.value("", c_type, False):
            return value
        raise GenerateError(f'no binding can return "{c_type}"')

    def parameters(self, signature: Signature) -> tuple[model.Parameter, ...]:
        parameters = [self.parameter(declared, signature) for declared in signature.declared]
        lists = model.HandleList | model.NumberList | model.Bytes
        counted = {p.count: p.name for p in reversed(parameters) if isinstance(p, lists)}
        return tuple(
            model.Count(p.name, counted[p.name]) if p.name in counted else p for p in parameters
        )

    def parameter(self, declared: Declared, signature: Signature) -> model.Parameter:
        name, c_type = declared.name, declared.c_type
        optional = name in signature.optional
        count = count_after(name, signature.declared)
        if name == "options" and signature.options:
            return signature.options
        if "(*)" in c_type:
            return model.Callback(name, c_type, optional)
        if value := self.value(name, c_type, optional):
            return value
        if c_type in ("void *", "const void *") and count == "nbytes":
            return model.Bytes(name, count, writable=c_type == "void *")
        if c_type == "void *" and name not in ("user", "data"):
            return model.Handle(name, None, optional)
        if c_type.startswith(("void *", "struct ")):
            return model.Pointer(name, c_type)
        if c_type.removeprefix("const ") == "int *":
            raise GenerateError(f"`{name}` must point to int64_t: Go's int is wider than C's")
        if kind := self.kind(c_type, "**"):
            if count := signature.result_lists.get(name, count):
                return model.ResultList(name, kind, count)
            return model.Result(name, model.Handle(name, kind))
        if number := number_type(c_type.removesuffix(" *")):
            return model.Result(name, model.Number(name, number))
        return self.list_parameter(declared, count, optional)

    def list_parameter(
        self, declared: Declared, count: str | None, optional: bool
    ) -> model.HandleList | model.NumberList:
        name, c_type = declared.name, declared.c_type
        kind = self.kind(c_type, "*const *")
        number = number_type(c_type.removeprefix("const ").removesuffix(" *"))
        if count and kind:
            return model.HandleList(name, kind, count)
        if count and number:
            return model.NumberList(name, number, count, optional)
        if kind or number:
            raise GenerateError(f"the list `{name}` must be followed by its count, a size_t")
        raise GenerateError(f'`{name}` has the type "{c_type}", which no binding can pass')
