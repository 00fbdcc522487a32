"""The generated part of bindings/go: SWIG's low level, and package tg's types and operations."""

import re
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import go_functions
import go_names as names
import go_options
import model
from common import NOTICE, ROOT, check_hand_written, run

PACKAGE = Path("bindings/go/tg")
NATIVE = Path("bindings/go/internal/native")
MODULE = (ROOT / "bindings/go/go.mod").read_text().split()[1]

# Each with the name that Go's users know it by, if they do.
HAND_WRITTEN = {
    "tg_blob_data": "Blob.Bytes",
    "tg_context_set_log": "Context.SetLog",
    "tg_dict_tensors": "Dict.Tensors",
    "tg_error_code": None,
    "tg_error_message": None,
    "tg_error_new": None,
    "tg_jit_call_cancellable": "JIT.CallContext",
    "tg_jit_new_dict": "Context.NewDictJIT",
    "tg_kind_of": None,
    "tg_load_stream": "LoadFrom",
    "tg_release": None,
    "tg_retain": None,
    "tg_save_stream": "SaveTo",
    "tg_token_cancel": None,
    "tg_token_new": None,
    "tg_wrap": "Wrap",
}
# Each with what Go has instead, if anything: the last three would hand out bare addresses.
UNBOUND = {
    "tg_check": "Tensor.Err",
    "tg_jit_call": "JIT.Call",
    "tg_jit_new": "Context.NewJIT",
    "tg_load_borrowed": "LoadBytes",
    "tg_scope_begin": "Device.Scope",
    "tg_scope_end": "Scope.Close",
    "tg_data_pointer": None,
    "tg_from_dlpack": None,
    "tg_to_dlpack": None,
}
HIDDEN_KINDS = ("error", "token")  # Go has error and context.Context
HIDDEN_OPTIONS = ("tg_save_stream",)  # SaveTo has one writer, so nothing goes out of band

KIND = """\
// {name}: {doc}.
type {name} handle

// Close frees it now, or once the calls that are using it have returned. It may be repeated, and
// the error is always nil.
func (o *{name}) Close() error {{ return o.core().close() }}

// Keep takes it out of its scope, so that it lives until it is closed or collected, and returns it.
func (o *{name}) Keep() *{name} {{ return (*{name})(o.core().keep()) }}

func (o *{name}) core() *handle {{ return (*handle)(o) }}"""


def source(declarations: Iterable[str]) -> str:
    code = "\n\n".join(declarations)
    paths = {"context.Context": "context", "native.Tg_": f"{MODULE}/internal/native"}
    imports = "\n\n".join(f'"{path}"' for use, path in paths.items() if use in code)
    head = f"// {NOTICE}\n\npackage tg\n\n" + (f"import (\n{imports}\n)\n\n" if imports else "")
    return f"{head}{code}\n"


def kinds(api: model.Api) -> Iterator[str]:
    shown = {kind: names.exported(kind.name) for kind in api.kinds if kind.name not in HIDDEN_KINDS}
    yield from (KIND.format(name=name, doc=kind.doc) for kind, name in shown.items())
    cases = "".join(f'case "{kind.name}":\nreturn (*{name})(h)\n' for kind, name in shown.items())
    yield f"func (h *handle) as(kind string) Object {{\nswitch kind {{\n{cases}}}\nreturn nil\n}}"


def constants(enum: model.Enum, links: dict[str, str]) -> Iterator[str]:
    name = names.exported(enum.name)
    shown = [constant for constant in enum.constants if constant.name != "TG_OK"]
    lines = names.comment(f"The values of [{name}]. {names.translate(enum.doc, links)}")
    lines.append("const (")
    for constant in shown:
        doc = f" // {names.translate(constant.doc, links)}" if constant.doc else ""
        lines.append(f"{names.constant(constant.name)} {name} = {constant.value}{doc}")
    yield "\n".join([*lines, ")"])
    entries = "".join(f'{names.constant(c.name)}: "{c.word}",\n' for c in shown)
    yield f"var {enum.name}Names = map[{name}]string{{\n{entries}}}"


def package_files(api: model.Api) -> dict[str, Iterable[str]]:
    special = HAND_WRITTEN | UNBOUND
    generated = [function for function in api.functions if function.name not in special]
    links = {function.name: names.qualified_name(function) for function in generated}
    links |= {name: link for name, link in special.items() if link}
    owners = {f.options.owner: f.options for f in api.functions if f.options}
    sets = [options for owner, options in owners.items() if owner not in HIDDEN_OPTIONS]
    files: dict[str, Iterable[str]] = {
        "kinds": kinds(api),
        "constants": [text for enum in api.enums for text in constants(enum, links)],
        "option_types": go_options.interfaces(sets, links),
        "options": go_options.constructors(sets),
    }
    for section in api.sections:
        about = names.comment(f"{section.title}. {names.translate(section.doc, links)}")
        functions = [go_functions.define(f, links) for f in section.functions if f in generated]
        files[section.stem] = ["\n".join(about), *functions]
    return files


def write_low_level(api: model.Api, folder: Path) -> None:
    wrappers, declarations = folder / "wrappers_gen.c", folder / "native.go"
    swig = ["swig", "-go", "-intgosize", "64", "-Werror", f"-I{api.header.parent}"]
    run([*swig, "-o", str(wrappers), str(ROOT / "bindings/swig/tg.i")])
    for path in (wrappers, declarations):
        # SWIG's names hold a hash of tg.i, and a comment its path, which would change every line.
        text = re.sub(r"_native_[0-9a-f]{16}", "_libtg", path.read_text())
        text = re.sub(r"/[/*] source: .*\n|[ \t]+$", "", text, flags=re.MULTILINE)
        if path == wrappers:
            text = f"// clang-format off\n// NOLINTBEGIN\n{text}// NOLINTEND\n"
        path.write_text(f"// {NOTICE}\n\n{text}")
    declarations.rename(folder / "wrappers_gen.go")


def generate(api: model.Api) -> dict[Path, str]:
    sources = [p for p in (ROOT / PACKAGE).glob("*.go") if not p.name.endswith("_test.go")]
    check_hand_written(api, HAND_WRITTEN, sources)
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        for folder in (PACKAGE, NATIVE):
            (root / folder).mkdir(parents=True)
        for stem, declarations in package_files(api).items():
            (root / PACKAGE / f"{stem}_gen.go").write_text(source(declarations))
        write_low_level(api, root / NATIVE)
        run(["gofmt", "-w", name])
        return {path.relative_to(root): path.read_text() for path in root.rglob("*_gen.*")}
