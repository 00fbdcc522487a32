"""One safe Rust function for a C function, from the shape of its signature."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import model
from common import check_generable, unfit
from rust_docs import Docs
from rust_names import ENUMS, camel, home, identifier
from rust_options import UNSAFE, builder_name

NUMBERS = {
    "bool": "bool",
    "int": "i32",
    "int64_t": "i64",
    "uint64_t": "u64",
    "size_t": "usize",
    "double": "f64",
}


@dataclass
class Call:
    """The pieces of a function, gathered parameter by parameter."""

    function: model.Function
    gives_text: bool
    parameters: dict[str, str] = field(default_factory=dict)  # Rust's, with their types
    setup: list[str] = field(default_factory=list)  # statements before the call
    arguments: list[str] = field(default_factory=list)  # C's
    results: dict[str, str] = field(default_factory=dict)  # expressions, with their types

    def __post_init__(self) -> None:
        check_generable(self.function, "Rust")
        for parameter in self.function.parameters:
            self.arguments.append(self.argument(parameter, identifier(parameter.name)))

    @property
    def place(self) -> str | None:
        """The argument that says on which device a number becomes a tensor."""
        first = self.function.arguments[0]
        if not isinstance(first, model.Handle) or first.kind not in ("tensor", "device"):
            return None
        return "self" if home(self.function).has_self else identifier(first.name)

    def take(self, name: str, rust_type: str, converted: str | None = None) -> None:
        self.parameters[name] = rust_type
        if converted:
            self.setup.append(f"let {name} = {converted};")

    def argument(self, parameter: model.Parameter, name: str) -> str:
        match parameter:
            case model.Handle():
                return self.handle(parameter, name)
            case model.HandleList():
                return self.handles(parameter, name)
            case model.NumberList():
                return self.numbers(parameter, name)
            case model.Text():
                return self.text(parameter, name)
            case model.Options():
                return self.options(parameter, name)
            case model.Count():
                counted = self.function.parameter(parameter.of)
                optional = isinstance(counted, model.NumberList) and counted.optional
                return identifier(counted.name) + (
                    ".map_or(0, <[_]>::len)" if optional else ".len()"
                )
            case model.Result() | model.ResultList():
                return self.result(parameter, name)
            case _:
                return self.plain(parameter, name)

    def plain(self, parameter: model.Parameter, name: str) -> str:
        match parameter:
            case model.Number():
                self.take(name, NUMBERS[parameter.type])
                return name
            case model.EnumValue() if parameter.enum in ENUMS:
                self.take(name, ENUMS[parameter.enum])
                return f"{name}.to_raw()"
            case model.Bytes(writable=False):
                self.take(name, "&[u8]")
                return f"{name}.as_ptr().cast()"
        raise unfit(self.function, f"the parameter `{parameter.name}`", "Rust")

    def handle(self, parameter: model.Handle, name: str) -> str:
        if parameter == self.function.arguments[0] and home(self.function).has_self:
            self.take("self", "&Self")
            return "self.as_raw()"
        if parameter.kind is None:
            self.take(name, "&impl Object")
            return f"{name}.as_raw().cast()"
        if parameter.kind == "tensor" and self.place and parameter.optional:
            self.take(name, "impl OptionalOperand", f"{name}.to_optional_tensor({self.place})")
            return f"ffi::optional({name}.as_deref())"
        if parameter.kind == "tensor" and self.place:
            self.take(name, "impl Operand", f"{name}.to_tensor({self.place})")
        elif parameter.optional and parameter != self.function.token:
            self.take(name, f"Option<&{camel(parameter.kind)}>")
            return f"ffi::optional({name})"
        elif parameter.kind == "tensor":
            self.take(name, "impl AsRef<Tensor>", f"{name}.as_ref()")
        else:
            self.take(name, f"&{camel(parameter.kind)}")
        return f"{name}.as_raw()"

    def handles(self, parameter: model.HandleList, name: str) -> str:
        # Lists of sizes and of indices mix tensors with numbers.
        is_index = model.Text("index") in self.function.parameters
        if self.place and (is_index or self.function.name.endswith("_sym")):
            self.take(name, "&[&dyn Operand]", f"to_tensors({name}, {self.place})")
            # Shadowed, the tensors still live to the end of the function.
            self.setup.append(f"let {name} = ffi::handles::<Tensor>(&{name});")
        else:
            self.take(name, f"&[impl AsRef<{camel(parameter.kind)}>]", f"ffi::handles({name})")
        return f"{name}.as_ptr()"

    def numbers(self, parameter: model.NumberList, name: str) -> str:
        slice_type = f"&[{NUMBERS[parameter.type]}]"
        self.take(name, f"Option<{slice_type}>" if parameter.optional else slice_type)
        return (
            f"{name}.map_or(ptr::null(), <[_]>::as_ptr)"
            if parameter.optional
            else f"{name}.as_ptr()"
        )

    def text(self, parameter: model.Text, name: str) -> str:
        if parameter.optional:
            self.take(name, "Option<&str>", f"{name}.map(ffi::c_text).transpose()?")
            return f"{name}.as_deref().map_or(ptr::null(), CStr::as_ptr)"
        if name == "path":
            self.take(name, "impl AsRef<Path>", f"ffi::c_path({name})?")
        else:
            self.take(name, "&str", f"ffi::c_text({name})?")
        return f"{name}.as_ptr()"

    def options(self, parameter: model.Options, name: str) -> str:
        if not parameter.keys:
            return "ptr::null()"
        maps = (parameter.owner, "map") in UNSAFE and model.Text("path") in self.function.parameters
        listed = f'{name}.0.off_unless_set("map")' if maps else f"{name}.0"
        self.take(name, f"&{builder_name(parameter)}", f"{listed}.to_c_text()?")
        return f"{name}.as_ptr()"

    def result(self, parameter: model.Result | model.ResultList, name: str) -> str:
        match parameter:
            case model.ResultList(kind="tensor"):
                count = self.function.parameter(parameter.count)
                length = f"{count.of}.len()" if isinstance(count, model.Count) else count.name
                self.setup.append(f"let mut {name} = ffi::places({length})?;")
                self.results[f"ffi::tensors({name})"] = "Vec<Tensor>"
                return f"{name}.as_mut_ptr()"
            case model.Result(value=model.Handle(kind=str(kind))):
                self.setup.append(f"let mut {name} = ptr::null_mut();")
                self.results[f"{camel(kind)}::from_raw({name})"] = camel(kind)
            case model.Result(value=model.Number(type=number)):
                self.setup.append(f"let mut {name} = {NUMBERS[number]}::default();")
                self.results[name] = NUMBERS[number]
            case _:
                raise unfit(self.function, f"the result `{name}`", "Rust")
        return f"&mut {name}"

    def outcome(self) -> tuple[str, str]:
        """Rust's return type, and the inside of the unsafe block."""
        call = f"sys::{self.function.name}({', '.join(self.arguments)})"
        match self.function.returns:
            case model.Status() if self.results:
                values, types = map(tupled, (list(self.results), list(self.results.values())))
                return f"Result<{types}>", f"status({call})?; Ok({values})"
            case model.Status():
                return "Result<()>", f"status({call})"
            case model.Handle(kind="tensor"):
                return "Tensor", f"Tensor::from_raw({call})"
            case model.Handle(kind="blob") if self.gives_text:
                return "Result<String>", f"checked::<Blob>({call}).map(|text| text.to_string())"
            case model.Handle(kind=kind):
                if kind is None:
                    return "Result<T>", f"checked_as({call})"
                return f"Result<{camel(kind)}>", f"checked({call})"
            case model.Text():
                return "String", f"ffi::string({call})"
            case model.Number(type=number):
                # Only a tensor can hold an error, so no other object's count is ever negative.
                if "-1 for an error handle" in self.function.doc and self.place is None:
                    return "usize", f"{call} as usize"
                return NUMBERS[number], call
            case model.EnumValue(enum=enum) if enum in ENUMS:
                return f"Option<{ENUMS[enum]}>", f"{ENUMS[enum]}::from_raw({call})"
            case None:
                return "()", call
        raise unfit(self.function, "its kind of result", "Rust")

    def body(self) -> tuple[str, str]:
        """Rust's return type, and the statements."""
        returns, inside = self.outcome()
        gives_handles = isinstance(self.function.returns, model.Handle | model.Status)
        reason = "the arguments outlive the call"
        reason += ", and what it gives is ours to release." if gives_handles else "."
        block = f"unsafe {{ {inside} }}"
        may_fail = any(line.endswith("?;") for line in self.setup) and "Result" not in returns
        text = "\n".join(
            [*self.setup, f"// SAFETY: {reason}", f"Ok({block})" if may_fail else block]
        )
        if may_fail and returns == "Tensor":
            return returns, f"Tensor::or_error(|| {{\n{text}\n}})"
        return f"Result<{returns}>" if may_fail else returns, text


def tupled(items: list[str]) -> str:
    return items[0] if len(items) == 1 else f"({', '.join(items)})"


def definitions(api: model.Api, function: model.Function, docs: Docs) -> Iterator[str]:
    """The function, and if it has options its twin that takes them."""
    call, where = Call(function, api.gives_text(function)), home(function)
    returns, body = call.body()
    generics = "<T: Object>" if returns == "Result<T>" else ""

    arrow = "" if returns == "()" else f" -> {returns}"

    def signature(name: str, parameters: dict[str, str]) -> str:
        listed = ("&self" if n == "self" else f"{n}: {t}" for n, t in parameters.items())
        alias = f'#[doc(alias = "{function.name}")]\n' if name == where.name else ""
        return f"{alias}pub fn {name}{generics}({', '.join(listed)}){arrow} {{"

    yield from docs.function(function)
    name = where.name
    if function.options and function.options.keys and not function.only_sets_options:
        twin = f"{name.removesuffix('_')}_with"
        scope = "Self::" if where.owner else ""
        defaults = f"&{builder_name(function.options)}::new()"
        passed = ", ".join(defaults if n == "options" else n for n in call.parameters)
        yield signature(name, {n: t for n, t in call.parameters.items() if n != "options"})
        yield f"{scope}{twin}({passed}) }}\n"
        yield f"/// As [`{name}`]({scope}{name}()), with options."
        name = twin
    yield signature(name, call.parameters)
    yield f"{body}\n}}\n"
