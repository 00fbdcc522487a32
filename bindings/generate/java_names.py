"""Where each function of tg.h goes in Java, what it is called there, and how its comment reads."""

import html
import re
import textwrap
from dataclasses import dataclass

import model
from common import reword

WIDTH = 100
ANY, MODEL, LIBRARY = "Handle", "Model", "Libtg"  # the classes that stand for no kind of handle

# Each with the Java name that comments use for it.
HAND_WRITTEN = {
    "tg_retain": "Scope.keep",
    "tg_release": "Handle.close",
    "tg_check": "TgException",
    "tg_kind_of": "instanceof",
    "tg_error_new": "TgException",
    "tg_error_code": "TgException.code",
    "tg_error_message": "TgException.getMessage",
    "tg_blob_data": "Blob.bytes",
    "tg_context_set_log": "Context.setLog",
    "tg_counter": "Context.counter",
    "tg_from_data": "Tensor.of",
    "tg_wrap": "Tensor.wrap",
    "tg_dim": "Tensor.dim",
    "tg_read": "Tensor.read",
    "tg_dict_set": "Dict.set",
    "tg_dict_name": "Dict.names",
    "tg_dict_tensors": "Dict.tensors",
    "tg_jit_new_dict": "Jit.createDict",
    "tg_jit_call_cancellable": "Jit.call",
    "tg_save_stream": "Handle.save",
    "tg_load_borrowed": "Libtg.load",
    "tg_load_stream": "Libtg.load",
}
# Left out, each with what serves in its place.
UNBOUND = {
    "tg_scope_begin": "Scope.open",
    "tg_scope_end": "Scope.close",
    "tg_from_dlpack": "Tensor.wrap",
    "tg_to_dlpack": "Tensor.read",
    "tg_data_pointer": "Tensor.read",
    "tg_jit_new": "Jit.create",
    "tg_jit_call": "Jit.call",
}
NOT_GENERATED = HAND_WRITTEN | UNBOUND

RESERVED = re.compile(
    "abstract|assert|boolean|break|byte|case|catch|char|class|const|continue|default|do|double|"
    "else|enum|extends|final|finally|float|for|goto|if|implements|import|instanceof|int|interface|"
    "long|native|new|package|private|protected|public|return|short|static|strictfp|super|switch|"
    "synchronized|this|throw|throws|transient|try|void|volatile|while|true|false|null"
)
RENAMED = {"new": "create", "native": "nativeCode"}
SPELLINGS = {"dtype": "DType", "code": "ErrorCode", "io": "File"}

# What a comment says that is true only in C, and what to say instead.
REWORDINGS = {
    r"; [^.;]* for an error handle\.": ".",
    r"fills `outputs` with": "gives",
    r", tg_data_pointer and DLPack refuse": " refuses",
    r"-1 and -2 as for tg_dim": "`Tensor.DYNAMIC` if a replay may change it",
    r"the last `count` axes": "the last axes, as many as the list has numbers",
    r"the last count / 2 axes": "the last axes",
    r", without that zero|; 0 for what is no dtype": "",
    r"^NULL, a wrong": "A wrong",
    r"INT64_MIN": "`Long.MIN_VALUE`",
    r"\. NULL": ". Null",
    r"\bNULL\b": "null",
}


def type_name(name: str) -> str:
    return SPELLINGS.get(name) or "".join(word.capitalize() for word in name.split("_"))


def member_name(name: str) -> str:
    first, *rest = name.split("_")
    text = first + "".join(word.capitalize() for word in rest)
    return RENAMED.get(text, text + "_") if RESERVED.fullmatch(text) else text


def class_of(handle: model.Handle | model.HandleList) -> str:
    if handle.kind:
        return type_name(handle.kind)
    return MODEL if handle.name == "model" else ANY


def exception_name(constant: model.Constant) -> str:
    return type_name(constant.word) + "Exception"


def options_name(options: model.Options) -> str:
    return type_name(options.stem) + "Options"


@dataclass(frozen=True)
class Place:
    owner: str  # a class
    name: str
    is_static: bool  # if not, the first parameter is `this`


def place_of(function: model.Function) -> Place:
    """A function is a method of its first argument, unless it makes something from nothing."""
    name = function.short_name.removesuffix("_cancellable")
    first = function.parameters[0] if function.parameters else None
    returns = function.returns
    made = returns.kind if isinstance(returns, model.Handle) else ""

    def within(kind: str | None) -> str:
        return member_name(name.removeprefix(f"{kind}_").removesuffix(f"_{kind}"))

    if isinstance(first, model.Handle) and name.endswith("_of"):
        return Place(class_of(first), member_name(name.removesuffix("_of")), False)
    if isinstance(first, model.Handle) and name == f"{made}_get":
        return Place(class_of(first), member_name(name.removesuffix("_get")), False)
    takes_its_like = isinstance(first, model.Handle) and first.kind == made
    if made and name.startswith(f"{made}_") and not takes_its_like:
        return Place(type_name(made), within(made), True)
    if isinstance(first, model.Handle):
        makes_on_device = first.kind == "device" and made != "" and not name.startswith("device_")
        if not makes_on_device:
            return Place(class_of(first), within(first.kind), False)
    if isinstance(first, model.EnumValue):
        return Place(type_name(first.enum), within(first.enum), False)
    if made and made != "blob":
        return Place(type_name(made), within(made), True)
    if isinstance(first, model.HandleList):
        return Place(class_of(first), within(first.kind), True)
    return Place(LIBRARY, member_name(name), True)


class Comments:
    """Turns the header's prose into Javadoc."""

    def __init__(self, api: model.Api) -> None:
        places = {function.name: place_of(function) for function in api.functions}
        self.names = {name: f"{p.owner}.{p.name}" for name, p in places.items()} | NOT_GENERATED
        self.names |= {f"tg_{kind.name}": type_name(kind.name) for kind in api.kinds}
        self.names |= {c.name: f"DType.{c.name[3:]}" for c in api.enum("dtype").constants}
        self.names |= {c.name: exception_name(c) for c in api.enum("code").constants}

    def prose(self, text: str) -> str:
        text = reword(text, REWORDINGS)
        text = re.sub(r"`(\w+)`", lambda name: f"`{member_name(name[1])}`", text)
        text = re.sub(
            r"\b(?:tg|TG)_\w+", lambda name: f"`{self.names.get(name[0], name[0])}`", text
        )
        return re.sub(r"`([^`]*)`", r"<code>\1</code>", escape(text))

    def of_function(self, function: model.Function) -> list[str]:
        table = ["<pre>\n" + escape("\n".join(function.table)) + "\n</pre>"]
        epilogue = [self.prose(function.epilogue)]
        return [
            self.prose(function.lone_doc),
            *table[: len(function.table)],
            *filter(None, epilogue),
        ]


def escape(text: str) -> str:
    """Nothing in it can then end the comment, or be taken for a tag or a Unicode escape."""
    text = html.escape(text, quote=False)
    return text.replace("@", "&#64;").replace("*/", "*&#47;").replace("\\", "&#92;")


def javadoc(*paragraphs: str) -> str:
    room = WIDTH - len("    /**  */")
    if len(paragraphs) == 1 and len(paragraphs[0]) <= room:
        return f"/** {paragraphs[0]} */\n"
    lines: list[str] = []
    for paragraph in paragraphs:
        if lines:
            lines.append("")
        if paragraph.startswith("<pre>"):
            lines += paragraph.split("\n")
        else:
            text = f"<p>{paragraph}" if lines else paragraph
            lines += textwrap.wrap(text, room, break_on_hyphens=False, break_long_words=False)
    return "/**\n" + "".join(f" * {line}".rstrip() + "\n" for line in lines) + " */\n"


def block(head: str, *members: str) -> str:
    """Braces around the members, with a blank line between each two."""
    return f"{head} {{\n{textwrap.indent(chr(10).join(members), '  ')}}}\n"
