"""A package's public names, a line each, with the parameters of those that can be called.

A name is public if a module's __all__ lists it, or if it is a member of what is, with no underscore
in front but for an operator's.
"""

import ast
import importlib
import inspect
import re
from pathlib import Path

CALLED = ("__init__", "__call__")  # operators take no keywords, so only these have their parameters
# What each version of Python adds to classes as it likes, and hooks that no user calls.
UNLISTED = re.compile(r"__(annotate.*|replace|post_init|(get|set|del)attr|(get|set)state|reduce)__")
# Classes that only the package itself makes.
ONLY_RETURNED = ("libtg.dtype.DType", "libtg.nn.onnx.OnnxValue", "libtg.sizes.Size")


def public_modules(package):
    folder = Path(importlib.import_module(package).__file__).parent
    paths = (
        path.relative_to(folder) for pattern in ("*.py", "*/*.py") for path in folder.glob(pattern)
    )
    found = ((package, *path.with_suffix("").parts) for path in paths)
    named = (".".join(parts).removesuffix(".__init__") for parts in found)
    return sorted((name for name in named if "._" not in name), key=lambda n: (n.count("."), n))


class Source(str):
    __repr__ = str.__str__


def parameters(function):
    def bare(parameter):
        default = parameter.default
        if inspect.isclass(default) and default is not parameter.empty:
            default = Source(default.__name__)
        return parameter.replace(annotation=parameter.empty, default=default)

    return str(inspect.Signature(map(bare, inspect.signature(function).parameters.values())))


def of_package(package):
    seen = {}

    def is_ours(kind):
        return kind.__module__.partition(".")[0] == package

    def members(name, holder):
        kind = holder if inspect.isclass(holder) else type(holder)
        for base in kind.__mro__[1:-1] if holder is kind else ():
            if "._" not in f"{base.__module__}.{base.__name__}":
                yield f"{name} derives from {base.__name__}"
        found = {}
        for owner in filter(is_ours, reversed((*kind.__mro__, type(kind)))):
            found |= vars(owner)
        found |= dict.fromkeys(getattr(kind, "__dataclass_fields__", ()))
        for key, member in sorted((found | vars(holder)).items()):
            if key == "__init__" and (holder is not kind or name in ONLY_RETURNED):
                continue
            member = getattr(member, "__func__", member)
            if not inspect.isfunction(member):
                yield from [] if key.startswith("_") else [f"{name}.{key}"]
            elif not key.startswith("_") or key in CALLED:
                yield f"{name}.{key}{parameters(member)}"
            elif key.endswith("__") and not UNLISTED.fullmatch(key):
                yield f"{name}.{key}"

    def lines(name, value):
        has_members = inspect.isclass(value) or is_ours(type(value))
        yield name + (parameters(value) if inspect.isfunction(value) else "")
        if has_members and seen.setdefault(id(value), name) == name:
            yield from members(name, value)

    listed = []
    for module in map(importlib.import_module, public_modules(package)):
        assert hasattr(module, "__all__"), f"{module.__name__} must say in __all__ what is public"
        for key in sorted(module.__all__):
            listed += lines(f"{module.__name__}.{key}", getattr(module, key))
    return listed


def calls_of(text):
    """The parameters by position and by keyword, each with its default, and the starred ones."""
    given = ast.parse(f"def f({text}: ...").body[0].args
    ordered = [*given.posonlyargs, *given.args]
    defaults = [None] * (len(ordered) - len(given.defaults)) + given.defaults + given.kw_defaults
    named = {
        parameter.arg: default and ast.unparse(default)
        for parameter, default in zip(ordered + given.kwonlyargs, defaults, strict=True)
    }
    return [parameter.arg for parameter in ordered], named, given.vararg, given.kwarg


def takes_every_call(old, new):
    old_order, old_named, old_rest, old_keywords = calls_of(old)
    order, named, rest, keywords = calls_of(new)
    return (
        (order == old_order and rest if old_rest else order[: len(old_order)] == old_order)
        and (keywords or not old_keywords)
        and all(key in named and old in (None, named[key]) for key, old in old_named.items())
        and all(default or key in old_named for key, default in named.items())
    )


def breaks(before, now):
    present = {name: text for name, _, text in (line.partition("(") for line in now)}
    for line in before:
        name, _, text = line.partition("(")
        if name not in present:
            yield f"gone: {line}"
        elif text and not (present[name] and takes_every_call(text, present[name])):
            yield f"changed: {line} is now ({present[name]}"
