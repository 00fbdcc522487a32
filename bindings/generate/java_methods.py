"""The Java methods of one function of tg.h: one that calls it, and its shorter overloads."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import model
from common import check_generable, unfit
from java_names import (
    Comments,
    Place,
    block,
    class_of,
    javadoc,
    member_name,
    options_name,
    place_of,
    type_name,
)

NUMBERS = {"bool": "boolean", "int": "int", "double": "double"}  # the others are long
SCALARS = {"double": "Tensor.scalar", "long": "Tensor.scalarInt"}


@dataclass(frozen=True)
class Argument:
    type: str
    name: str
    default: str | None = None  # what an overload without it passes


@dataclass(frozen=True)
class Method:
    place: Place
    returns: str
    arguments: tuple[Argument, ...]
    doc: tuple[str, ...]
    body: str
    throws: str = ""

    @property
    def signature(self) -> tuple[str, ...]:
        return (self.place.owner, self.place.name, *(a.type for a in self.arguments))

    def text(self) -> str:
        declared = [f"{a.type} {a.name}" for a in self.arguments]
        if declared:
            declared[-1] = re.sub(r"(?<!byte)\[\]", "...", declared[-1])
        static = "static " if self.place.is_static else ""
        head = f"public {static}{self.returns} {self.place.name}({', '.join(declared)})"
        throws = f" throws {self.throws}" if self.throws else ""
        return javadoc(*self.doc) + block(head + throws, self.body)

    def forward(self, values: list[str]) -> str:
        """A statement that calls this method and returns what it gives."""
        start = "" if self.returns == "void" else "return "
        return f"{start}{self.place.name}({', '.join(values)});\n"


def number_type(c_type: str) -> str:
    return NUMBERS.get(c_type, "long")


def value_type(value: model.Handle | model.Number) -> str:
    return class_of(value) if isinstance(value, model.Handle) else number_type(value.type)


def record_name(function: model.Function) -> str:
    return type_name(function.short_name) + "Result"


def argument_of(function: model.Function, parameter: model.Parameter) -> Argument | None:
    name = member_name(parameter.name)
    match parameter:
        case model.Handle(optional=optional):
            # Leaving out what a setter sets, or both of two bounds, would only puzzle.
            needed = "_set_" in function.name or "but not both" in function.doc
            return Argument(class_of(parameter), name, "null" if optional and not needed else None)
        case model.HandleList():
            return Argument(f"List<{class_of(parameter)}>", name)
        case model.Number(type=c_type):
            return Argument(number_type(c_type), name, "false" if name == "keepdim" else None)
        case model.NumberList(type=c_type, optional=optional):
            return Argument(f"{number_type(c_type)}[]", name, "null" if optional else None)
        case model.EnumValue(enum=enum):
            return Argument(type_name(enum), name)
        case model.Text(optional=optional):
            return Argument("String", name, "null" if optional else None)
        case model.Options(keys=keys):
            default = None if function.only_sets_options else "null"
            return Argument(options_name(parameter), name, default) if keys else None
        case model.Bytes(writable=False):
            return Argument("byte[]", name)
    raise unfit(function, f"the parameter `{parameter.name}`", "Java")


def length_of(parameter: model.Parameter) -> str:
    name = member_name(parameter.name)
    if isinstance(parameter, model.HandleList):
        return f"{name}Pointers.length"
    if isinstance(parameter, model.NumberList) and parameter.optional:
        return f"{name} == null ? 0 : {name}.length"
    return f"{name}.length" if isinstance(parameter, model.NumberList | model.Bytes) else name


def value_for(function: model.Function, parameter: model.Parameter) -> str:
    """What the C function is given."""
    name = member_name(parameter.name)
    match parameter:
        case model.Handle(optional=optional):
            return f'call.use{"Optional" * optional}({name}, "{name}")'
        case model.HandleList() | model.Result() | model.ResultList():
            return f"{name}Pointers"
        case model.Number(type="size_t"):
            return f'Call.size({name}, "{name}")'
        case model.EnumValue():
            return f"{name}.value"
        case model.Text(optional=optional):
            form = "Path" if name == "path" else "Optional" * optional
            return f'Text.encode{form}({name}, "{name}")'
        case model.Options(keys=keys):
            return f"Options.encode({name})" if keys else "null"
        case model.Bytes():
            return f'call.copy({name}, "{name}")'
        case model.Count(of=counted):
            return length_of(function.parameter(counted))
    return name


def preparations(function: model.Function) -> Iterator[str]:
    """The statements that make the arrays, those of arguments before those of results."""
    for parameter in (*function.arguments, *function.results):
        name = member_name(parameter.name)
        match parameter:
            case model.HandleList():
                yield f'long[] {name}Pointers = call.useAll({name}, "{name}");\n'
            case model.Result(value=value):
                element = number_type(value.type) if isinstance(value, model.Number) else "long"
                yield f"{element}[] {name}Pointers = new {element}[1];\n"
            case model.ResultList(kind="tensor", count=count):
                counter = function.parameter(count)
                size = value_for(function, counter)
                yield f"long[] {name}Pointers = Call.results({size});\n"
            case model.ResultList():
                raise unfit(function, "its kind of result", "Java")


def owned(value: model.Handle | model.Number, pointer: str) -> str:
    if isinstance(value, model.Number):
        return pointer
    return (
        f"new {class_of(value)}(call, {pointer})" if value.kind else f"Handle.of(call, {pointer})"
    )


def stored_results(function: model.Function) -> tuple[str, str]:
    """The type and the value of what the function stored through pointers."""
    match function.results:
        case [model.ResultList(name=name)]:
            return "Tensors", f"call.tensors({member_name(name)}Pointers)"
        case [model.Result(name=name, value=value)]:
            return value_type(value), owned(value, f"{member_name(name)}Pointers[0]")
    parts = [owned(r.value, f"{member_name(r.name)}Pointers[0]") for r in record_parts(function)]
    return record_name(function), f"new {record_name(function)}({', '.join(parts)})"


def record_parts(function: model.Function) -> list[model.Result]:
    parts = [result for result in function.results if isinstance(result, model.Result)]
    if len(parts) < len(function.results):
        raise unfit(function, "its kind of result", "Java")
    return parts


def ending(api: model.Api, function: model.Function, call: str) -> tuple[str, str]:
    """The method's type, and the statements that make the call and return its result."""
    match function.returns:
        case model.Status() if function.results:
            returns, value = stored_results(function)
            return returns, f"Call.check({call});\nreturn {value};\n"
        case model.Status():
            return "void", f"Call.check({call});\n"
        case model.Handle(kind="blob") if place_of(function).owner != "Blob":
            if api.gives_text(function):
                return "String", f"return Text.decode(call.bytes({call}));\n"
            return "byte[]", f"return call.bytes({call});\n"
        case model.Handle() | model.Number() as value:
            return value_type(value), f"return {owned(value, call)};\n"
        case model.EnumValue(enum=enum):
            return type_name(enum), f"return {type_name(enum)}.of({call});\n"
        case model.Text():
            return "String", f"return Text.decode({call});\n"
        case None:
            return "void", f"{call};\n"
    raise unfit(function, "its kind of result", "Java")


def full_method(api: model.Api, comments: Comments, function: model.Function) -> Method:
    check_generable(function, "Java")
    place = place_of(function)
    given = function.arguments[0 if place.is_static else 1 :]
    arguments = tuple(filter(None, (argument_of(function, parameter) for parameter in given)))
    values = [value_for(function, parameter) for parameter in function.parameters]
    doc = comments.of_function(function)
    if not place.is_static:
        this = function.parameters[0]
        is_handle = isinstance(this, model.Handle)
        values[0] = f'call.use(this, "this {place.owner.lower()}")' if is_handle else "value"
        if re.search(rf"\b{this.name}\b", function.doc) and place.owner == "Tensor":
            doc[0] += f" This tensor is <code>{member_name(this.name)}</code>."
    if "NULL for" not in function.doc:  # but in its section's comment
        lists = (p.name for p in given if isinstance(p, model.NumberList) and p.optional)
        doc[0] += "".join(f" Null for <code>{name}</code> means all of them." for name in lists)
    returns, end = ending(api, function, f"Native.{function.name}({', '.join(values)})")
    body = "".join(preparations(function)) + end
    if re.search(r"\bcall[.,]", body):
        body = block("try (Call call = new Call())", body)
    return Method(place, returns, arguments, tuple(doc), body)


def with_path(method: Method) -> Iterator[Method]:
    """`Text.encodePath` takes both types."""
    yield method
    if Argument("String", "path") in method.arguments:
        typed = (replace(a, type="Path") if a.name == "path" else a for a in method.arguments)
        yield replace(method, arguments=tuple(typed))


def with_defaults(method: Method) -> Iterator[Method]:
    """The method, and the same without each run of last arguments that have defaults."""
    yield method
    for count in reversed(range(len(method.arguments))):
        kept, left = method.arguments[:count], method.arguments[count:]
        if left[0].default is None:
            return
        values = [a.name for a in kept] + [f"({a.type}) {a.default}" for a in left]
        values = [value.removeprefix("(boolean) ") for value in values]
        note = ", ".join(f"<code>{a.name}</code> is {a.default}" for a in left)
        doc = (*method.doc, f"Here {note}.")
        yield replace(method, arguments=kept, doc=doc, body=method.forward(values))


def with_varargs(method: Method) -> Iterator[Method]:
    yield method
    if method.arguments and (element := re.fullmatch(r"List<(\w+)>", method.arguments[-1].type)):
        *others, last = method.arguments
        values = [a.name for a in others] + [f"Arrays.asList({last.name})"]
        arguments = (*others, Argument(f"{element[1]}[]", last.name))
        yield replace(method, arguments=arguments, body=method.forward(values))


def with_numbers(function: model.Function, method: Method) -> Iterator[Method]:
    """The same with numbers for the tensors that often are."""
    names = {member_name(parameter.name) for parameter in function.number_operands}
    operands = [a for a in method.arguments if a.name in names]
    for number, make in SCALARS.items() if operands else ():
        arguments = (Argument(number, a.name) if a in operands else a for a in method.arguments)
        scalars = "".join(f"; Tensor {a.name}Scalar = {make}(device, {a.name})" for a in operands)
        call = method.forward([a.name + "Scalar" * (a in operands) for a in method.arguments])
        body = block(f"try (Device device = device(){scalars})", call)
        yield replace(method, arguments=tuple(arguments), body=body)


def methods_of(api: model.Api, comments: Comments, function: model.Function) -> Iterator[Method]:
    full = full_method(api, comments, function)
    for typed in (*with_path(full), *with_numbers(function, full)):
        for method in with_defaults(typed):
            yield from with_varargs(method)
