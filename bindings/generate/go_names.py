"""What Go calls the things of tg.h, in code and in comments."""

import re
import textwrap

import model
from common import reword

# Words that are not simply capitalised.
SPELLINGS = {
    word.lower(): word
    for word in (
        *("AdamW", "AllClose", "BatchNorm", "BFloat16", "CPUs", "CrossEntropy", "DType"),
        *("GroupNorm", "HH", "IH", "InstanceNorm", "IO", "IsClose", "IsFinite", "IsInf", "IsNaN"),
        *("IsNegInf", "IsPosInf", "JIT", "LAMB", "LARS", "LayerNorm", "Log1p", "LR", "LSTM", "NaN"),
        *("IJ", "JSON", "LLVM", "XY"),
        *("LogAddExp", "LogCumSumExp", "LogSigmoid", "LogSumExp"),
        *("NLL", "NS", "ONNX", "QR", "RMS", "RMSNorm", "SGD", "SVD", "TopK"),
    )
}
# C's prefix stands first, where Go has the verb or the adjective.
RENAMED = {
    "tg_group_join": "join_group",
    "tg_onnx_open": "open_onnx",
    "tg_onnx_open_bytes": "open_onnx_bytes",
    "tg_rules_builtin": "builtin_rules",
}
# Go's keywords, and the names that a generated function's body needs.
RESERVED = re.compile(
    "break|case|chan|const|continue|default|defer|else|fallthrough|for|func|go|goto|if|import|"
    "interface|map|package|range|return|select|struct|switch|type|var|"
    "address|begin|call|ctx|len|native|nil|result"
)
# What C's comments say of memory and counts that Go's callers never see.
REWORDINGS = {
    r"the token, which may be NULL,": "ctx",
    r" `token` may be NULL\.": " Cancelling ctx stops it.",
    r"may change is -2": "may change is [Dynamic]",
    r"-1 and -2": "-1 and [Dynamic]",
    r", tg_data_pointer and DLPack refuse": " refuses",
    r"`nbytes`": "The number of bytes",
    r"; NULL (for|if)": r'; "" \1',
    r"an error handle": "one that is closed or has failed",
    r"\bINT64_MIN\b": "math.MinInt",
    r"\bNULL\b": "nil",
}
COMMENT_WIDTH = 97


def exported(name: str) -> str:
    words = re.split(r"[_-]|(?=\dd)", name.lower())
    return "".join(SPELLINGS.get(word, word.title()) for word in words)


def local(name: str) -> str:
    first, _, rest = name.partition("_")
    return first + exported(rest) + ("_" if RESERVED.fullmatch(name) else "")


def constant(name: str) -> str:
    return exported(name.removeprefix("TG_"))


def option_type(options: model.Options) -> str:
    return exported(options.stem) + "Option"


def is_generic(function: model.Function) -> bool:
    """Whether it gives a handle of any kind. Go's methods can't have type parameters."""
    return function.returns == model.Handle("", None)


def receiver_type(function: model.Function) -> str | None:
    """The kind or enum whose method this is: that of the first parameter."""
    if not function.parameters or function.name.endswith("_new") or is_generic(function):
        return None
    first = function.parameters[0]
    if isinstance(first, model.Handle) and not first.optional:
        return first.kind
    return first.enum if isinstance(first, model.EnumValue) else None


def function_name(function: model.Function) -> str:
    name = re.sub(r"(.*)_new$", r"new_\1", RENAMED.get(function.name, function.short_name))
    if receiver := receiver_type(function):
        name = re.sub(r"_(of|get)$", "", name.removeprefix(f"{receiver}_"))
    return exported(name.removesuffix("_cancellable") + ("_context" if function.token else ""))


def qualified_name(function: model.Function) -> str:
    receiver = receiver_type(function)
    return (f"{exported(receiver)}." if receiver else "") + function_name(function)


def translate(text: str, links: dict[str, str]) -> str:
    """A comment of tg.h in Go's terms. `links` has Go's name for each C function."""
    text = re.sub(r"`(\w+)`", lambda m: local(m[1]), reword(text, REWORDINGS))
    text = re.sub(r"\bTG_(?!DEBUG|DEVICE|THREADS|CACHE)\w+", lambda m: f"[{constant(m[0])}]", text)
    return re.sub(r"\btg_\w+", lambda m: f"[{links[m[0]]}]" if m[0] in links else m[0], text)


def comment(text: str) -> list[str]:
    return [f"// {line}" for line in textwrap.wrap(text, COMMENT_WIDTH, break_on_hyphens=False)]
