"""For libtg._native, which SWIG makes from tg.h: where python.i's typemaps apply, and its types."""

import re
import textwrap
from collections.abc import Iterator
from pathlib import Path

import model
from common import NOTICE, ROOT, GenerateError

STUB = Path("bindings/python/libtg/_native.pyi")
LISTS = Path("bindings/swig/python_lists.i")
INTERFACE = ROOT / "bindings/swig/python.i"
LINE_LENGTH = 100

# What bindings/python/native adds.
PREAMBLE = """
from collections.abc import Callable, Iterable
from typing import Any

from libtg.tensor import Tensor

class Handle:
    @property
    def _serial(self) -> int: ...
    def _hold(self, other: Handle, /) -> None: ...

def set_tensor_class(kind: type[Handle], /) -> None: ...
def set_error_maker(make: Callable[[int, bytes], Exception], /) -> None: ...
def sizes_of(x: Handle, /) -> tuple[int, ...]: ...
def bytes_of(blob: Handle, /) -> bytes: ...
def wrap(device: Handle, dtype: int, shape: Iterable[int], address: int, /) -> Tensor: ...
def to_capsule(x: Handle, versioned: bool, /) -> object: ...
def from_capsule(device: Handle, capsule: object, /) -> Tensor: ...
def unchanged(watches: tuple[object, ...], /) -> bool: ...
def are_tensors(values: tuple[object, ...], /) -> bool: ...
def new_jit(context: Handle, options: str | None, /) -> Handle: ...
def call_jit(jit: Handle, inputs: Handle, run: Callable[[Handle, Handle], None], /) -> Handle: ...
"""


def number(kind: model.NumberType) -> str:
    return {"bool": "bool", "double": "float"}.get(kind, "int")


def argument(parameter: model.Parameter) -> str:
    match parameter:
        case model.Handle():
            return "Handle | None"
        case model.HandleList():
            return "Iterable[Handle | None]"
        case model.Number():
            return number(parameter.type)
        case model.NumberList():
            return f"Iterable[Any]{' | None' if parameter.optional else ''}"
        case model.EnumValue():
            return "int"
        case model.Text() | model.Options():
            return "str | bytes | None"
        case model.Bytes():
            return "object"
    raise GenerateError(f"python.i can't pass `{parameter.name}`: %ignore its function there")


def result(value: model.Returned | model.Parameter) -> str:
    match value:
        case model.Result():
            return result(value.value)
        case model.ResultList():
            return "list[Tensor]"
        case model.Handle():
            return {"tensor": "Tensor", None: "Any"}.get(value.kind, "Handle")
        case model.Number():
            return number(value.type)
        case model.EnumValue() | model.Pointer():
            return "int"
        case model.Text():
            return "str"
    return "None"


def declaration(function: model.Function) -> str:
    addresses = [p for p in function.arguments if isinstance(p, model.Pointer) and "**" in p.c_type]
    results = [result(p) for p in (*function.results, *addresses)] or [result(function.returns)]
    returned = results[0] if len(results) == 1 else f"tuple[{', '.join(results)}]"
    given = [f"{p.name}: {argument(p)}" for p in function.arguments if p not in addresses]
    listed = ", ".join([*given, "/"] if given else [])
    line = f"def {function.name}({listed}) -> {returned}: ..."
    if len(line) <= LINE_LENGTH:
        return line
    lines = textwrap.indent("".join(f"{item},\n" for item in (*given, "/")), "    ")
    return f"def {function.name}(\n{lines}) -> {returned}: ..."


def typemaps(function: model.Function) -> Iterator[str]:
    for p in function.parameters:
        if isinstance(p, (model.NumberList, model.HandleList)):
            item = f"{p.type} " if isinstance(p, model.NumberList) else f"tg_{p.kind} *"
            pair = f"({item}const *{p.name}, size_t {p.count})"
            yield f"%apply ({item}const *ITEMS, size_t COUNT) {{ {pair} }};"
        if isinstance(p, model.HandleList):
            for method in ("check", "argout"):
                yield f'%typemap({method}) tg_{p.kind} *const *{p.name} "";'
        elif isinstance(p, model.ResultList) and p.count != "n_outputs":
            yield f"%apply tg_tensor **ARRAY {{ tg_tensor **{p.name} }};"


def generate(api: model.Api) -> dict[Path, str]:
    ignored = set(re.findall(r"%ignore (\w+);", INTERFACE.read_text()))
    constants = [f"{constant.name}: int" for enum in api.enums for constant in enum.constants]
    bound = [function for function in api.functions if function.name not in ignored]
    lists = sorted({line for function in bound for line in typemaps(function)})
    return {
        STUB: "\n".join([f"# {NOTICE}", PREAMBLE, *constants, "", *map(declaration, bound), ""]),
        LISTS: "\n".join([f"// {NOTICE}", *lists, ""]),
    }
