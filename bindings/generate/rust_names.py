"""Where each C function lives in Rust, and under what name."""

from dataclasses import dataclass

import model

# Each with the item that documents it, if there is one.
HAND_WRITTEN = {
    "tg_retain": None,
    "tg_release": None,
    "tg_check": "Tensor::check",
    "tg_kind_of": "AnyObject::kind",
    "tg_error_new": "Error::new",
    "tg_error_code": "Error::kind",
    "tg_error_message": None,
    "tg_blob_data": "Blob",
    "tg_blob_size": "Blob",
    "tg_context_set_log": "Context::set_log",
    "tg_counter": "Context::counter",
    "tg_device_get": "Context::device",
    "tg_wrap": "Tensor::from_raw_parts",
    "tg_ndim": "Tensor::ndim",
    "tg_dim": "Tensor::dim",
    "tg_numel": "Tensor::numel",
    "tg_dtype_of": "Tensor::dtype",
    "tg_dtype_size": "DType::size",
    "tg_data_pointer": "Tensor::data_pointer",
    "tg_read": "Tensor::to_vec",
    "tg_item": "Tensor::to_f64",
    "tg_dict_size": "Dict::len",
    "tg_dict_name": "Dict::names",
    "tg_dict_tensors": "Dict::tensors",
    "tg_jit_new": "Jit::new",
    "tg_jit_new_dict": "Jit::new_dict",
    "tg_jit_call_cancellable": "Jit::call_cancellable",
    "tg_save_stream": "save_to",
    "tg_load": "load",
    "tg_load_borrowed": "load_shared",
    "tg_load_stream": "load_from",
}
# Each with what serves in its place. tg-sys has them all.
UNBOUND = {
    "tg_scope_begin": None,  # a scope would release what Rust still owns
    "tg_scope_end": None,
    "tg_from_dlpack": "sys::tg_from_dlpack",  # only raw pointers can pass DLPack's struct
    "tg_to_dlpack": "sys::tg_to_dlpack",
    "tg_jit_call": "Jit::call",  # which calls tg_jit_call_cancellable
    "tg_inspect": "inspect",  # which reads the file, since mapping it is unsafe
}
RENAMED = {
    "tg_clone": "deep_clone",  # `clone` gives the same tensor, as for every object
    "tg_jit_call_dict": "jit_call_dict_cancellable",  # `call_dict` takes no token
}
# Those of Rust's that are no keywords of C, and so could be names in tg.h.
KEYWORDS = """abstract as async await become box crate dyn final fn gen impl in let loop macro match
    mod move mut override priv pub ref self super trait try type unsafe unsized use virtual where
    yield"""
ENUMS = {"dtype": "DType", "code": "ErrorKind"}
SPELLINGS = {"Dtype": "DType", "Uint": "UInt", "Bfloat": "BFloat"}


@dataclass(frozen=True)
class Home:
    owner: str | None  # the type whose impl block has it; None for a free function
    name: str
    has_self: bool

    @property
    def path(self) -> str:
        return f"{self.owner}::{self.name}" if self.owner else self.name


def camel(name: str) -> str:
    text = "".join(word.capitalize() for word in name.replace("-", "_").split("_"))
    for plain, spelt in SPELLINGS.items():
        text = text.replace(plain, spelt)
    return text


def identifier(name: str) -> str:
    if name == "handle":
        return "object"
    return f"{name}_" if name in KEYWORDS.split() else name


def home(function: model.Function) -> Home:
    name = RENAMED.get(function.name, function.short_name)
    first = function.arguments[0] if function.arguments else None
    given = first.kind if isinstance(first, model.Handle) else None
    made = function.returns.kind if isinstance(function.returns, model.Handle) else None

    def member(kind: str, has_self: bool) -> Home:
        # tg_jit_reset is Jit::reset, tg_conv_layer Layer::conv, and tg_device_of Tensor::device.
        short = name.removeprefix(f"{kind}_").removesuffix(f"_{kind}").removesuffix("_of")
        return Home(camel(kind), identifier(short), has_self)

    free = Home(None, identifier(name), has_self=False)
    if made and name in (f"{made}_new", f"{made}_join"):
        return member(made, has_self=False)
    # A device only says where the result goes.
    makes = isinstance(function.returns, model.Handle)
    if given == "device" and makes and not name.startswith("device_"):
        return member(made, has_self=False) if made else free
    if given:
        return member(given, has_self=True)
    # What is made of several tensors, or of any object, reads best as tg::cat or tg::describe.
    if made and made not in ("tensor", "blob") and not isinstance(first, model.Handle):
        return member(made, has_self=False)
    return free
