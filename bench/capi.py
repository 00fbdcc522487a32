"""The part of tg.h that the benchmarks use, through ctypes."""

import ctypes
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from ctypes import POINTER, c_char_p, c_double, c_int, c_int64, c_size_t, c_void_p
from typing import Any, NewType, cast

import torch

Handle = NewType("Handle", int)
# A C array of handles and its length: made once, so that a timed call converts nothing.
Handles = tuple["ctypes.Array[c_void_p]", int]

FLOAT32, INT64 = 12, 5
JIT_FUNCTION = ctypes.CFUNCTYPE(
    c_void_p, c_void_p, POINTER(c_void_p), c_size_t, POINTER(c_void_p), c_size_t
)
ERR_ARGUMENT = 1

# Each function's result, then its arguments. `p` is any pointer.
p = c_void_p
SIGNATURES: dict[str, tuple[Any, ...]] = {
    "version": (c_char_p,),
    "release": (None, p),
    "check": (p, p),
    "error_new": (p, c_int, c_char_p),
    "error_message": (c_char_p, p),
    "scope_begin": (p,),
    "scope_end": (p,),
    "context_new": (p, c_char_p),
    "device_get": (p, p, c_char_p),
    "from_data": (p, p, c_int, p, c_size_t, p, c_size_t),
    "ndim": (c_int, p),
    "dim": (c_int64, p, c_int),
    "realize": (p, p, c_size_t),
    "read": (p, p, p, c_size_t),
    "relu": (p, p),
    "softmax": (p, p, c_int),
    "flatten": (p, p, c_int, c_int),
    "matmul": (p, p, p),
    "linear": (p, p, p, p),
    "conv2d": (p, p, p, p, c_char_p),
    "max_pool2d": (p, p, p, c_size_t, c_char_p),
    "cross_entropy": (p, p, p, c_char_p),
    "backward": (p, p),
    "adam": (p, p, c_size_t, c_double, c_char_p),
    "optimizer_step": (p, p),
    "optimizer_zero_grad": (p, p),
    "jit_new": (p, p, JIT_FUNCTION, p, p, c_char_p),
    "jit_call": (p, p, p, c_size_t, p, c_size_t),
}


class LibtgError(Exception):
    pass


def handles(items: Sequence[Handle]) -> Handles:
    return (c_void_p * len(items))(*items), len(items)


def integers(items: Sequence[int]) -> tuple["ctypes.Array[c_int64]", int]:
    return (c_int64 * len(items))(*items), len(items)


class Libtg:
    """A context and its CPU. Functions go by their names in tg.h, without the prefix."""

    def __init__(self, path: str, threads: int) -> None:
        library = ctypes.CDLL(path)
        self._c = {name: getattr(library, f"tg_{name}") for name in SIGNATURES}
        for name, (result, *arguments) in SIGNATURES.items():
            self._c[name].restype = result
            self._c[name].argtypes = arguments
        self._callbacks: list[object] = []  # ctypes frees a callback that Python has forgotten
        self.version: str = self._c["version"]().decode()
        self.context = self("context_new", f"threads={threads} cache=off".encode())
        self.device = self("device_get", self.context, b"CPU")

    def __call__(self, name: str, *arguments: object) -> Handle:
        """Calls a function that makes a handle."""
        handle = Handle(self._c[name](*arguments))
        self.do("check", handle)
        return handle

    def do(self, name: str, *arguments: object) -> None:
        """Calls a function that returns an error or nothing."""
        if error := self._c[name](*arguments):
            message = self._c["error_message"](error).decode()
            self._c["release"](error)
            raise LibtgError(message)

    @contextmanager
    def scope(self) -> Iterator[None]:
        self.do("scope_begin")
        try:
            yield
        finally:
            self.do("scope_end")

    def tensor(self, source: torch.Tensor) -> Handle:
        data = source.detach().contiguous()
        dtype = {torch.float32: FLOAT32, torch.int64: INT64}[data.dtype]
        shape = integers(data.shape)
        return self("from_data", self.device, dtype, *shape, data.data_ptr(), data.nbytes)

    def read(self, x: Handle) -> torch.Tensor:
        out = torch.empty([self._c["dim"](x, axis) for axis in range(self._c["ndim"](x))])
        self.do("read", x, out.data_ptr(), out.nbytes)
        return out

    def jit(self, function: Callable[..., Handle]) -> Callable[[Handles], Handle]:
        """A JIT with the default options, over a function from tensors to one tensor."""

        def callback(_user: int, inputs: Any, count: int, outputs: Any, _outputs: int) -> Any:
            try:
                self.do("scope_begin")  # the library ends it, after taking the output
                outputs[0] = function(*inputs[:count])
            except Exception as error:
                return self._c["error_new"](ERR_ARGUMENT, str(error).encode())
            return None

        self._callbacks.append(JIT_FUNCTION(callback))
        jit = self("jit_new", self.context, self._callbacks[-1], None, None, None)
        output = (c_void_p * 1)()

        def call(inputs: Handles) -> Handle:
            self.do("jit_call", jit, *inputs, output, 1)
            self.do("realize", output, 1)  # so that no work can hide outside the timing
            return cast(Handle, output[0])

        return call
