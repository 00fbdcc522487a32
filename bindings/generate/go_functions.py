"""One Go function or method for a function of tg.h, by the shape of its signature."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import go_names as names
import model
from common import check_generable, unfit

NUMBERS = {"bool": "bool", "uint64_t": "uint64", "double": "float64"}  # the rest are int


@dataclass(frozen=True)
class Argument:
    """How one of C's parameters appears in Go."""

    passed: str  # the expression that C gets
    type: str = ""  # in the signature, if it is there
    checked: str = ""  # an expression that may fail the call, whose value takes the name

    def inline(self, name: str) -> str:
        """What C gets, with the check inside."""
        return re.sub(rf"\b{name}\b", self.checked or name, self.passed)


@dataclass(frozen=True)
class Output:
    type: str
    value: str
    holds_errors: bool = False


@dataclass(frozen=True)
class Body:
    statements: list[str]
    outputs: list[Output]


def number_type(c_type: str) -> str:
    return NUMBERS.get(c_type, "int")


def handle_type(kind: str | None) -> str:
    return f"*{names.exported(kind)}" if kind else "Object"


def handle_argument(function: model.Function, handle: model.Handle) -> Argument:
    name = names.local(handle.name)
    use = "useOptional" if handle.optional else "use"
    if handle.kind == "token":
        return Argument(name, "context.Context", "call.token(ctx)")
    if handle in function.number_operands:
        beside = names.local(function.parameters[0].name)
        return Argument(name, "Operand", f'call.{use}Operand("{name}", {name}, {beside})')
    return Argument(name, handle_type(handle.kind), f'call.{use}("{name}", {name})')


def number_argument(function: model.Function, number: model.Number) -> Argument:
    name = names.local(number.name)
    check = {"int": "cInt", "size_t": "cSize"}.get(number.type)
    if any(isinstance(r, model.ResultList) and r.count == number.name for r in function.results):
        check = None  # call.room does it
    checked = f'call.{check}("{name}", {name})' if check else ""
    return Argument(name, number_type(number.type), checked)


def argument(function: model.Function, parameter: model.Parameter) -> Argument:
    name = names.local(parameter.name)
    match parameter:
        case model.Handle():
            return handle_argument(function, parameter)
        case model.Number():
            return number_argument(function, parameter)
        case model.HandleList(kind=kind):
            checked = f'useAll(call, "{name}", {name})'
            return Argument(f"address({name})", f"[]{handle_type(kind)}", checked)
        case model.NumberList(type=element, optional=optional):
            address = "addressOrNil" if optional else "address"
            return Argument(f"{address}({name})", f"[]{number_type(element)}")
        case model.Bytes():
            return Argument(f"address({name})", "[]byte")
        case model.Count(of=counted):
            return Argument(f"len({names.local(counted)})")
        case model.EnumValue(enum=enum):
            return Argument(name, names.exported(enum), f'call.cInt("{name}", int({name}))')
        case model.Text(optional=optional):
            text = "optionalText" if optional else "text"
            return Argument(name, "string", f'call.{text}("{name}", {name})')
        case model.Options():
            return Argument(name, f"...{names.option_type(parameter)}", f"encode(call, {name})")
        case model.Result():
            return Argument(f"&{name}")
        case model.ResultList():
            return Argument(f"address({name})")
    raise unfit(function, f"the parameter `{parameter.name}`", "Go")


def handle_output(function: model.Function, kind: str | None, pointer: str) -> Output:
    if kind is None:
        return Output("T", f"objectAs[T](call, {pointer})")
    if kind == "tensor":
        return Output("*Tensor", f"call.tensor({pointer})", holds_errors=True)
    if kind == "blob" and not function.name.endswith("_new"):
        return Output("[]byte", f"call.bytes({pointer})")
    return Output(handle_type(kind), f"({handle_type(kind)})(call.adopt({pointer}))")


def stored_output(
    function: model.Function, result: model.Result | model.ResultList
) -> tuple[str, Output]:
    """The declaration of the place that C stores a result in, and what Go makes of it."""
    name = names.local(result.name)
    if isinstance(result, model.ResultList):
        count = argument(function, function.parameter(result.count)).passed
        kind = handle_type(result.kind)
        return f"{name} := call.room({count})", Output(
            f"[]{kind}", f"adoptAll[{kind}](call, {name})"
        )
    if isinstance(result.value, model.Number):
        go_type = number_type(result.value.type)
        return f"var {name} {go_type}", Output(go_type, name)
    return f"var {name} uintptr", handle_output(function, result.value.kind, name)


def opening(function: model.Function) -> list[str]:
    return [f'call := begin("{function.short_name}")', "defer call.end()"]


def native_call(function: model.Function, passed: Iterable[str]) -> str:
    return f"native.{function.name.capitalize()}({', '.join(passed)})"


def action(function: model.Function, arguments: dict[str, Argument]) -> Body:
    """A function that can fail. C is called only if every argument has passed its check."""
    lines = opening(function)
    statement = native_call(function, (a.passed for a in arguments.values()))
    stored = [stored_output(function, result) for result in function.results]
    lines += [declaration for declaration, _ in stored]
    outputs = [output for _, output in stored]
    if isinstance(function.returns, model.Handle):
        lines.append("var result uintptr")
        statement = f"result = {statement}"
        outputs.append(handle_output(function, function.returns.kind, "result"))
    elif function.returns:
        statement = f"call.check({statement})"
    if not outputs or not all(output.holds_errors for output in outputs):
        outputs.append(Output("error", "call.failure()"))
    checked = {name: a.checked for name, a in arguments.items() if a.checked}
    checks = f"{', '.join(checked)} := {', '.join(checked.values())}; " if checked else ""
    return Body([*lines, f"if {checks}call.err == nil {{", statement, "}"], outputs)


def question(function: model.Function, arguments: dict[str, Argument]) -> Body:
    """A function with no error to return. It gets NULL for a bad argument, and answers for that."""
    answer = native_call(function, (a.inline(name) for name, a in arguments.items()))
    lines = opening(function) if any(a.checked for a in arguments.values()) else []
    match function.returns:
        case model.Number(type=number):
            return Body(lines, [Output(number_type(number), answer)])
        case model.EnumValue(enum=enum):
            return Body(lines, [Output(names.exported(enum), f"{names.exported(enum)}({answer})")])
        case model.Text():
            return Body(lines, [Output("string", f"native.String({answer})")])
    raise unfit(function, "its kind of result", "Go")


def signature(function: model.Function, arguments: dict[str, Argument]) -> str:
    shown = [f"{name} {a.type}" for name, a in arguments.items() if a.type]
    receiver = f"({shown.pop(0)}) " if names.receiver_type(function) else ""
    if token := next((p for p in shown if p.endswith(" context.Context")), None):
        shown.remove(token)
        shown.insert(0, "ctx context.Context")
    if shown:
        shown[-1] = re.sub(r" \[\](?!byte)", " ...", shown[-1])
    generic = "[T Object]" if names.is_generic(function) else ""
    return f"func {receiver}{names.function_name(function)}{generic}({', '.join(shown)})"


def documentation(function: model.Function, links: dict[str, str]) -> list[str]:
    doc = function.lone_doc
    for parameter in function.parameters:
        quoted = f"`{parameter.name}`"
        if isinstance(parameter, model.Text) and parameter.optional:
            doc = re.sub(rf"({quoted}(, which)? may be) NULL", r'\1 ""', doc)
        if isinstance(parameter, model.NumberList) and parameter.optional and quoted not in doc:
            doc += f" NULL for {quoted} means all of them; an empty slice, none."
        if isinstance(parameter, model.Count) and parameter.name != "nbytes":
            doc = re.sub(rf"{quoted}|\bcount(?= /)", f"len(`{parameter.of}`)", doc)
    if len(function.results) > 1:
        doc += f" The results are {', '.join(f'`{r.name}`' for r in function.results)}."
    lines = names.comment(f"{names.function_name(function)}: {names.translate(doc, links)}")
    if function.table:
        lines += ["//", *(f"//\t{line}" for line in function.table)]
    if function.epilogue:
        lines += ["//", *names.comment(names.translate(function.epilogue, links))]
    return lines


def define(function: model.Function, links: dict[str, str]) -> str:
    check_generable(function, "Go")
    arguments = {names.local(p.name): argument(function, p) for p in function.parameters}
    can_fail = isinstance(function.returns, model.Handle | model.Status | None)
    body = (action if can_fail else question)(function, arguments)
    types = ", ".join(output.type for output in body.outputs)
    values = ", ".join(output.value for output in body.outputs)
    head = f"{signature(function, arguments)} ({types}) {{"
    lines = [*documentation(function, links), head, *body.statements, f"return {values}", "}"]
    return "\n".join(lines)
