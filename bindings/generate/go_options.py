"""Go's functional options: an interface for each set of keys, and a WithKey for each key."""

from collections.abc import Iterator

import go_names as names
import model

VALUE_TYPES = {
    "integer": "int",
    "float": "float64",
    "switch": "bool",
    "bytes": "int",
    "dtype": "DType",
    "text": "string",
}
Uses = dict[str, model.Option]  # of one key, by the interface that has it


def constructor_name(key: str) -> str:
    return f"With{names.exported(key)}"


def interface(options: model.Options, links: dict[str, str]) -> str:
    name = names.option_type(options)
    lines = names.comment(f"{name} is an option of [{links[options.owner]}] and its like.")
    lines += ["//"] if options.keys else ["// There are none yet."]
    for option in options.keys:
        default = {"on": "true", "off": "false"}.get(option.default or "", option.default)
        said = names.translate(option.doc, links) + (f" (default {default})" if default else "")
        lines.append(f"//   - [{constructor_name(option.key)}]: {said}")
    lines += [f"type {name} interface {{", "anyOption", f"is{name}()", "}"]
    return "\n".join([*lines, "", f"func (option) is{name}() {{}}"])


def choice_type(key: str, uses: Uses) -> str:
    name = names.exported(key)
    choices = dict.fromkeys(choice for option in uses.values() for choice in option.choices)
    constants = (f'{name}{names.exported(choice)} {name} = "{choice}"' for choice in choices)
    head = f"// {name} is a value for [{constructor_name(key)}].\ntype {name} string\n"
    return "\n".join([head, f"// The values of [{name}].", "const (", *constants, ")"])


def constructor(key: str, uses: Uses) -> str:
    types = dict.fromkeys(VALUE_TYPES.get(o.type, names.exported(key)) for o in uses.values())
    # A key may have another type elsewhere; the library refuses a value of the wrong one.
    generic, value = (f"[T {' | '.join(types)}]", "T") if len(types) > 1 else ("", *types)
    is_list = any(option.is_list for option in uses.values())
    parameter = f"values ...{value}" if is_list else f"value {value}"
    made = f'listOption("{key}", values)' if is_list else f'newOption("{key}", value)'
    where = ", ".join(f"[{name}]" for name in uses)
    returned = next(iter(uses)) if len(uses) == 1 else "\n".join(["interface {", *uses, "}"])
    lines = names.comment(f'{constructor_name(key)} sets the option "{key}". See {where}.')
    head = f"func {constructor_name(key)}{generic}({parameter}) {returned} {{"
    return "\n".join([*lines, head, f"return {made}", "}"])


def interfaces(sets: list[model.Options], links: dict[str, str]) -> Iterator[str]:
    return (interface(options, links) for options in sets)


def constructors(sets: list[model.Options]) -> Iterator[str]:
    keys: dict[str, Uses] = {}
    for options in sets:
        for option in options.keys:
            keys.setdefault(option.key, {})[names.option_type(options)] = option
    for key, uses in sorted(keys.items()):
        if any(option.choices for option in uses.values()):
            yield choice_type(key, uses)
        yield constructor(key, uses)
