"""The builders of options, and the enums of their choices."""

from collections.abc import Iterator

import model
from common import sentence
from rust_docs import Docs
from rust_names import camel, identifier

TYPES = {
    "integer": "i64",
    "float": "f64",
    "switch": "bool",
    "bytes": "u64",
    "dtype": "DType",
    "text": "&str",
}
SHARED_CHOICES = ("reduction",)  # keys whose enum is named without its first function
MAPPING = (
    "Let tensors lie in a mapping of the file at a path, until they are assigned to. In Rust it is "
    "off by default.",
    "Nothing rewrites such a file in place, or shortens it, while anything that was loaded from it "
    "lives. It may be replaced or removed.",
)
# Options that let a file break Rust's guarantees: each one's comment, and its caller's promise.
UNSAFE = {
    ("tg_load", "trust"): (
        "Use the file's machine code, so that no compiler is needed. Off by default.",
        "That code can do anything that a program can. Load with these options only files that "
        "you would run as programs.",
    ),
    ("tg_load", "map"): MAPPING,
    ("tg_onnx_open", "map"): MAPPING,
}
WITHOUT_BUILDER = ("tg_wrap", "tg_save_stream")  # their Rust functions choose these options


def builder_name(options: model.Options) -> str:
    return camel(options.stem) + "Options"


class Builders:
    def __init__(self, api: model.Api, docs: Docs) -> None:
        self.api, self.docs = api, docs
        self.choices: dict[tuple[str, tuple[str, ...]], str] = {}

    def lines(self, section: model.Section) -> Iterator[str]:
        for function in section.functions:
            options = function.options
            owns = options and options.keys and options.owner == function.name
            if options and owns and function.name not in WITHOUT_BUILDER:
                yield from self.new_choices(options)
                yield from self.builder(options)

    def new_choices(self, options: model.Options) -> Iterator[str]:
        owner = builder_name(options).removesuffix("Options")
        for option in options.keys:
            if not option.choices or (option.key, option.choices) in self.choices:
                continue
            key = camel(option.key)
            shared = option.key in SHARED_CHOICES and key not in self.choices.values()
            name = key if shared else owner.removesuffix(key) + key
            self.choices[option.key, option.choices] = name
            yield f"choice! {{\n    /// A value for [`{owner}Options::{identifier(option.key)}`]."
            yield f"    {name} {{"
            yield from (f'        {camel(word)} = "{word}",' for word in option.choices)
            yield "    }\n}\n"

    def builder(self, options: model.Options) -> Iterator[str]:
        name = builder_name(options)
        users = [f.name for f in self.api.functions if f.options == options]
        unsafe = [option for option in options.keys if (options.owner, option.key) in UNSAFE]
        has_defaults = not self.api.function(options.owner).only_sets_options
        yield "options! {"
        yield from (f"    {line}" for line in self.docs.comment(f"For {', '.join(users)}."))
        yield f"    {name} {{"
        for option in options.keys:
            if option not in unsafe:
                doc = self.docs.comment(describe(option, has_defaults))
                yield from (f"        {line}" for line in doc)
                yield f'        {identifier(option.key)}({self.type(option)}) = "{option.key}",'
        yield "    }\n}\n"
        if unsafe:
            yield f"impl {name} {{"
            for option in unsafe:
                yield from self.unsafe_method(options.owner, option)
            yield "}\n"

    def unsafe_method(self, owner: str, option: model.Option) -> Iterator[str]:
        about, promise = map(self.docs.comment, UNSAFE[owner, option.key])
        yield from (*about, "///", "/// # Safety", "///", *promise)
        yield f"pub unsafe fn {option.key}(mut self, value: {self.type(option)}) -> Self {{"
        yield f'self.0.set("{option.key}", value); self }}\n'

    def type(self, option: model.Option) -> str:
        item = self.choices[option.key, option.choices] if option.choices else TYPES[option.type]
        return f"&[{item}]" if option.is_list else item


def describe(option: model.Option, has_default: bool) -> str:
    doc = option.doc.replace("off: ", "with `false`, ")
    default = option.default
    if option.type == "switch":
        default = "true" if default == "on" else "false"
    # The header's lines lean on their keys, as in "bias: whether there is one".
    doc = sentence(f"`{option.key}`: {doc}")
    return doc + (f" The default is `{default}`." if default and has_default else "")
