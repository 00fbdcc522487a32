"""The generated parts of the Rust crates: tg-sys by bindgen, and tg's functions and options."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import model
from common import NOTICE, ROOT, check_hand_written, run, sentence
from rust_docs import Docs
from rust_functions import definitions
from rust_names import ENUMS, HAND_WRITTEN, UNBOUND, camel, home
from rust_options import Builders

WORKSPACE = Path("bindings/rust")
GENERATED = Path("tg/src/generated")
BINDGEN = """bindgen --allowlist-function tg_.* --allowlist-type tg_.* --use-core
    --ctypes-prefix ::core::ffi --size_t-is-usize --no-prepend-enum-name --no-layout-tests
    --no-doc-comments --disable-header-comment --no-rustfmt-bindings --blocklist-type __.*"""
# What the sections' modules take from their parent.
PRELUDE = """
// The parameters are those of tg.h.
#![allow(clippy::too_many_arguments)]

use std::ffi::CStr;
use std::path::Path;
use std::{fmt, ptr};

use crate::error::status;
use crate::object::{checked, checked_as, object};
use crate::operand::to_tensors;
use crate::{ffi, sys, Object, Operand, OptionalOperand, Result};
use options::*;

pub mod options;
"""
OPTIONS_PRELUDE = """
//! Builders for rarely used choices. What is not set keeps its default.

use crate::option_list::{choice, options};
use crate::DType;
"""


def generate(api: model.Api) -> dict[Path, str]:
    check_hand_written(api, HAND_WRITTEN, (ROOT / WORKSPACE / "tg/src").glob("*.rs"))
    docs = Docs(api)
    builders = Builders(api, docs)
    functions = {s.stem: list(section_lines(api, s, docs)) for s in api.sections}
    options = {s.stem: list(builders.lines(s)) for s in api.sections}
    exporting = [s.stem for s in api.sections if None in owners(s)]
    types = "\n".join(type_lines(api, docs))
    files = folder(GENERATED, PRELUDE, functions, exporting)
    files[GENERATED / "mod.rs"] += f"\n\n{types}"
    files |= folder(GENERATED / "options", OPTIONS_PRELUDE, options, list(options))
    # Each declaration comes in a block of its own, which would double the file's length.
    declarations = run([*BINDGEN.split(), str(api.header)]).replace('; } extern "C" {', ";")
    files[Path("tg-sys/src/generated.rs")] = declarations
    return formatted({path: f"// {NOTICE}\n\n{text}" for path, text in files.items()})


def folder(
    path: Path, prelude: str, modules: dict[str, list[str]], exporting: list[str]
) -> dict[Path, str]:
    """A module with a child for each section that has something in it."""
    children = {name: ["use super::*;\n", *lines] for name, lines in modules.items() if lines}
    parent = [prelude, *(f"mod {name};" for name in children), ""]
    parent += [f"pub use {name}::*;" for name in exporting if name in children]
    return {path / f"{name}.rs": "\n".join(t) for name, t in (children | {"mod": parent}).items()}


def bound(section: model.Section) -> list[model.Function]:
    return [f for f in section.functions if f.name not in HAND_WRITTEN | UNBOUND]


def owners(section: model.Section) -> list[str | None]:
    return list(dict.fromkeys(home(function).owner for function in bound(section)))


def section_lines(api: model.Api, section: model.Section, docs: Docs) -> Iterator[str]:
    for owner in owners(section):
        if owner:
            yield f"/// # {section.title}"
            if section.doc and owner == owners(section)[0]:
                yield from ("///", *docs.comment(section.doc))
            yield f"impl {owner} {{"
        for function in bound(section):
            if home(function).owner == owner:
                yield from definitions(api, function, docs)
        if owner:
            yield "}\n"


def type_lines(api: model.Api, docs: Docs) -> Iterator[str]:
    for kind in api.kinds:
        if kind.name == "error":
            continue
        yield f"object! {{\n    /// {sentence(kind.doc)}"
        # A tensor may hold an error, which must not get lost. It has a Debug of its own.
        yield "    #[must_use]" if kind.name == "tensor" else "    #[derive(Debug)]"
        yield f'    {camel(kind.name)}(sys::tg_{kind.name}), Some("{kind.name}")\n}}\n'
    yield from enum_lines(api.enum("dtype"), docs, "A tensor's element type.")
    yield from enum_lines(api.enum("code"), docs, "The kind of an [`Error`](crate::Error).")


def enum_lines(enum: model.Enum, docs: Docs, about: str) -> Iterator[str]:
    """Without the constant 0, which in C stands for none."""
    name, raw = ENUMS[enum.name], f"sys::tg_{enum.name}"
    constants = {camel(c.word): c for c in enum.constants if c.value}
    yield from (f"/// {about}", *docs.comment(enum.doc))
    yield f"#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)] #[non_exhaustive] pub enum {name} {{"
    for key, constant in constants.items():
        yield from docs.comment(sentence(constant.doc or f"`{constant.word}`"))
        yield f"{key} = {constant.value},"
    yield f"}}\n\nimpl {name} {{"
    yield f"pub(crate) fn to_raw(self) -> {raw} {{ self as {raw} }}\n"
    yield f"pub(crate) fn from_raw(raw: {raw}) -> Option<Self> {{ match raw {{"
    yield from (f"sys::{c.name} => Some(Self::{key})," for key, c in constants.items())
    yield "_ => None } } }\n"
    yield f"impl fmt::Display for {name} {{"
    yield "fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result { f.pad(match self {"
    yield from (f'Self::{key} => "{c.word}",' for key, c in constants.items())
    yield "}) } }\n"


def formatted(files: dict[Path, str]) -> dict[Path, str]:
    with tempfile.TemporaryDirectory() as scratch:
        copies = {path: scratch / path for path in files}
        for path, copy in copies.items():
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_text(files[path])
        options = ["--edition", "2021", "--config-path", str(ROOT / WORKSPACE)]
        run(["rustfmt", *options, *map(str, copies.values())])
        return {WORKSPACE / path: copy.read_text() for path, copy in copies.items()}
