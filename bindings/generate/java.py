"""The generated classes of the Java binding.

Java can't spread a class over files, and a static method of a hidden superclass is closed to
reflection and to other JVM languages. So the hand-written part of a class is in src/main/partial,
which Maven does not compile, and the whole class is generated from that.
"""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import java_types
import model
from common import NOTICE, ROOT, GenerateError, check_hand_written, sentence
from java_methods import Argument, Method, methods_of, record_name, with_defaults
from java_names import (
    ANY,
    HAND_WRITTEN,
    LIBRARY,
    MODEL,
    NOT_GENERATED,
    WIDTH,
    Comments,
    Place,
    block,
    exception_name,
    javadoc,
    options_name,
    type_name,
)

SOURCES = ROOT / "bindings/java/src/main"
PARTIAL = SOURCES / "partial"
OUTPUT = Path("bindings/java/src/generated/java/org/libtg")
IMPORTS = (
    *("java.io.IOException", "java.io.InputStream", "java.nio.ByteBuffer", "java.nio.file.Path"),
    *("java.util.Arrays", "java.util.List", "java.util.Locale"),
)
IMPORT = re.compile(r"^import (.*);\n", re.MULTILINE)

# As the sections "Models" and "Files" of tg.h have it.
MODELS = ("Dict", "Graph", "Layer", "Onnx", "Optimizer")
NEVER_LOADED = ("Device", "Group", "Layer", "Onnx", "Optimizer", "Token")


def written_loaders() -> Iterator[Method]:
    """The signatures of those in src/main/partial/Libtg.java."""
    device, options = Argument("Device", "device"), Argument("LoadOptions", "options", "null")
    for source, throws in (
        (Argument("InputStream", "stream"), "IOException"),
        (Argument("ByteBuffer", "buffer"), ""),
    ):
        arguments = (device, source, options)
        yield from with_defaults(
            Method(Place(LIBRARY, "load", True), ANY, arguments, (), "", throws)
        )


def typed_loader(method: Method, owner: str) -> Method:
    """A function that gives a handle of any kind, as one that insists on this kind."""
    values = ", ".join(argument.name for argument in method.arguments)
    return replace(
        method,
        place=replace(method.place, owner=owner),
        returns=owner,
        doc=(f"As <code>{LIBRARY}.{method.place.name}</code>, and refuses any other kind.",),
        body=f'return {LIBRARY}.{method.place.name}({values}).expect({owner}.class, "the file");\n',
    )


def all_methods(api: model.Api, comments: Comments, bound: list[model.Function]) -> list[Method]:
    methods = [method for function in bound for method in methods_of(api, comments, function)]
    loaders = [m for m in methods if m.place.owner == LIBRARY and m.returns == ANY]
    loaders += written_loaders()
    for owner in (type_name(kind.name) for kind in api.kinds):
        if owner not in NEVER_LOADED:
            methods += [typed_loader(method, owner) for method in loaders]
    # A function's cancellable twin, without its token, is that function again.
    unique: dict[tuple[str, ...], Method] = {}
    for method in methods:
        unique.setdefault(method.signature, method)
    return list(unique.values())


def completed(name: str, members: list[str]) -> str:
    """A hand-written class and its imports, with the generated members at its end."""
    written = (PARTIAL / f"{name}.java").read_text().partition("\n")[2].removesuffix("}\n")
    seam = f"// What is above comes from src/main/partial/{name}.java, and the rest from tg.h.\n"
    return written + textwrap.indent("\n".join(["", seam, *members]), "  ") + "}\n"


def handle_class(name: str, parent: str, doc: str, members: list[str]) -> str:
    if (PARTIAL / f"{name}.java").exists():
        return completed(name, members)
    head = f"public {'abstract' if name == MODEL else 'final'} class {name} extends {parent}"
    constructor = block(f"{name}(Call call, long pointer)", "super(call, pointer);\n")
    return javadoc(doc) + block(head, constructor, *members)


def kind_switch(kinds: list[model.HandleKind]) -> str:
    cases = [f'case "{k.name}":\n  return new {type_name(k.name)}(call, pointer);\n' for k in kinds]
    refusal = 'throw new UnsupportedException("this jar knows no " + kind);\n'
    cases.append(f"default:\n  Native.tg_release(pointer);\n  {refusal}")
    head = "static Handle ofKind(String kind, Call call, long pointer)"
    return block(head, block("switch (kind)", "".join(cases)))


def classes(api: model.Api) -> Iterator[tuple[str, str]]:
    comments = Comments(api)
    bound = [function for function in api.functions if function.name not in NOT_GENERATED]
    methods = all_methods(api, comments, bound)

    def members(owner: str) -> list[str]:
        return [method.text() for method in methods if method.place.owner == owner]

    kinds = [kind for kind in api.kinds if kind.name != "error"]
    for kind in kinds:
        name = type_name(kind.name)
        parent = MODEL if name in MODELS else ANY
        yield name, handle_class(name, parent, comments.prose(sentence(kind.doc)), members(name))
    yield ANY, completed(ANY, [*members(ANY), kind_switch(kinds)])
    about_models = next(section.doc for section in api.sections if section.title == "Models")
    yield MODEL, handle_class(MODEL, ANY, comments.prose(about_models), members(MODEL))
    yield LIBRARY, completed(LIBRARY, members(LIBRARY))

    for enum in api.enums:
        name = type_name(enum.name)
        yield name, java_types.enum_class(comments, enum, members(name))
    for constant in java_types.real_constants(api.enum("code")):
        yield exception_name(constant), java_types.exception_class(comments, constant)
    for function in bound:
        if function.options and function.options.keys:
            text = java_types.options_class(comments, function.options)
            yield options_name(function.options), text
        if len(function.results) > 1:
            yield record_name(function), java_types.result_record(comments, function)


def folded(line: str) -> str:
    """A long line of code, broken after commas and semicolons. No generated string has one."""
    indent = line[: len(line) - len(line.lstrip())]
    first, *pieces = re.split(r"(?<=[,;]) ", line)
    lines = [first]
    for piece in pieces:
        if len(lines[-1]) + len(piece) < WIDTH:
            lines[-1] += f" {piece}"
        else:
            lines.append(f"{indent}    {piece}")
    return "\n".join(lines)


def source_file(text: str) -> str:
    text = re.sub(r"(?m)^ *\w.*", lambda line: folded(line[0]), text)
    code = re.sub(r"/\*\*.*?\*/", "", text, flags=re.DOTALL)
    used = {name for name in IMPORTS if re.search(rf"\b{name.rpartition('.')[2]}\b", code)}
    imports = "".join(f"import {name};\n" for name in sorted(used | set(IMPORT.findall(text))))
    text = IMPORT.sub("", text).lstrip()
    return "\n".join(filter(None, [f"// {NOTICE}\n", "package org.libtg;\n", imports, text]))


def generate(api: model.Api) -> dict[Path, str]:
    check_hand_written(api, HAND_WRITTEN, SOURCES.rglob("*.java"))
    files = {OUTPUT / f"{name}.java": source_file(text) for name, text in classes(api)}
    called = set(re.findall(r"Native\.(tg_\w+)", "".join(files.values())))
    for function in api.functions:
        if function.name not in called and function.name not in NOT_GENERATED:
            raise GenerateError(f"{function.name} has no place of its own in Java")
    return files
