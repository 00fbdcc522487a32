"""Java's enums, exceptions, options and records of results."""

import model
from common import sentence
from java_methods import record_name, record_parts, value_type
from java_names import (
    Comments,
    block,
    exception_name,
    javadoc,
    member_name,
    options_name,
    type_name,
)

OPTION_TYPES = {
    "integer": "long",
    "bytes": "long",
    "float": "double",
    "switch": "boolean",
    "dtype": "DType",
    "text": "String",
}
ENUM_DOCS = {"dtype": "The type of a tensor's elements.", "code": "The kinds of `TgException`."}
MAY_GROW = "A later release may add constants, so give a switch over them a default."


def real_constants(enum: model.Enum) -> list[model.Constant]:
    """Without C's stand-in for no value, where Java has thrown."""
    return [constant for constant in enum.constants if constant.value != 0]


def enum_class(comments: Comments, enum: model.Enum, methods: list[str]) -> str:
    name = type_name(enum.name)
    constants = [
        javadoc(comments.prose(sentence(c.doc) if c.doc else f"{c.word}."))
        + f"{c.word.upper()}({c.value})"
        for c in real_constants(enum)
    ]
    search = block(f"for ({name} known : values())", "if (known.value == value) return known;\n")
    unknown = f'throw new UnsupportedException("this jar knows no {enum.name} " + value);\n'
    if enum.name == "code":  # a later library's error must keep its message
        unknown = "return INTERNAL;\n"
    members = [
        ",\n".join(constants) + ";\n",
        "final int value;\n",
        block(f"{name}(int value)", "this.value = value;\n"),
        block(f"static {name} of(int value)", search + unknown),
        *methods,
    ]
    if enum.name == "code":
        cases = "".join(
            f"case {c.word.upper()} -> new {exception_name(c)}(message);\n"
            for c in real_constants(enum)
        )
        switch = block("return switch (this)", cases).removesuffix("\n") + ";\n"
        members.append(block("TgException exception(String message)", switch))
    else:
        members.append(to_string("name().toLowerCase(Locale.ROOT)"))
    doc = f"{ENUM_DOCS.get(enum.name, f'The values of tg_{enum.name}.')} {enum.doc}".strip()
    return javadoc(comments.prose(doc), MAY_GROW) + block(f"public enum {name}", *members)


def to_string(value: str) -> str:
    head = javadoc("As libtg spells it.") + "@Override\npublic String toString()"
    return block(head, f"return {value};\n")


def exception_class(comments: Comments, constant: model.Constant) -> str:
    name = exception_name(constant)
    constructor = block(
        javadoc("An exception with this message.") + f"public {name}(String message)",
        f"super(ErrorCode.{constant.word.upper()}, message);\n",
    )
    doc = comments.prose(sentence(constant.doc))
    return javadoc(doc) + block(
        f"public final class {name} extends TgException",
        "private static final long serialVersionUID = 1;\n",
        constructor,
    )


def choice_class(option: model.Option) -> str:
    name = type_name(option.key)
    constants = [
        javadoc(f'"{choice}".') + f'{choice.upper().replace("-", "_")}("{choice}")'
        for choice in option.choices
    ]
    return javadoc(f"The choices for <code>{member_name(option.key)}</code>.", MAY_GROW) + block(
        f"public enum {name}",
        ",\n".join(constants) + ";\n",
        "private final String text;\n",
        block(f"{name}(String text)", "this.text = text;\n"),
        to_string("text"),
    )


def option_setter(comments: Comments, owner: str, option: model.Option) -> str:
    java_type = OPTION_TYPES.get(option.type) or type_name(option.key)
    declared, put = (f"{java_type}...", "putAll") if option.is_list else (java_type, "put")
    doc = f"Sets `{option.key}`: {option.doc.removesuffix('.')}."
    if option.default is not None:
        doc += f" The default is {option.default}."
    return javadoc(comments.prose(doc)) + block(
        f"public {owner} {member_name(option.key)}({declared} value)",
        f'{put}("{option.key}", value);\nreturn this;\n',
    )


def options_class(comments: Comments, options: model.Options) -> str:
    name = options_name(options)
    doc = f"The options of {options.owner}. Each method sets one, and returns this object."
    return javadoc(comments.prose(doc)) + block(
        f"public final class {name} extends Options",
        *(choice_class(option) for option in options.keys if option.type == "choice"),
        javadoc("The defaults.") + f"public {name}() {{}}\n",
        *(option_setter(comments, name, option) for option in options.keys),
    )


def result_record(comments: Comments, function: model.Function) -> str:
    parts = record_parts(function)
    fields = ", ".join(f"{value_type(part.value)} {member_name(part.name)}" for part in parts)
    handles = ", ".join(member_name(p.name) for p in parts if isinstance(p.value, model.Handle))
    return javadoc(comments.prose(f"What {function.name} gives.")) + block(
        f"public record {record_name(function)}({fields}) implements Results",
        block("@Override\npublic List<Handle> toList()", f"return List.of({handles});\n"),
    )
