"""The Tensor class. Its operations are in libtg._ops."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from libtg import _native as c
from libtg._data import tensor_from
from libtg._ops.algebra import Algebra
from libtg._ops.arithmetic import Arithmetic
from libtg._ops.casts import Casts
from libtg._ops.creation import Creation
from libtg._ops.functions import Activations, Functions
from libtg._ops.indexing import Indexing
from libtg._ops.movement import Movement
from libtg._ops.networks import Losses, Networks
from libtg._ops.reductions import Reductions
from libtg._ops.state import State
from libtg.device import device_handle
from libtg.dtype import DTypeLike, dtypes, to_dtype
from libtg.helpers import TRAINING, Context

__all__ = ["Tensor", "dtypes"]

_DLPACK_CPU = (1, 0)


class _TensorClass(type):
    @property
    def training(cls) -> bool:
        """Whether dropout drops and batch norm uses the batch's statistics. May be assigned."""
        return bool(TRAINING)

    @training.setter
    def training(cls, on: bool) -> None:
        TRAINING.value = int(on)


class Tensor(
    Activations,
    Algebra,
    Arithmetic,
    Casts,
    Creation,
    Functions,
    Indexing,
    Losses,
    Movement,
    Networks,
    Reductions,
    State,
    metaclass=_TensorClass,
):
    """A lazily computed array."""

    __array_priority__ = 1000  # so that `array * tensor` is a tensor

    def __init__(
        self,
        data: Any,
        device: str | None = None,
        dtype: DTypeLike | None = None,
        requires_grad: bool | None = None,
    ) -> None:
        """A copy of a number, nested lists, an array, bytes or a file's bytes."""
        wanted = None if dtype is None else to_dtype(dtype)
        self._hold(tensor_from(0.0 if data is None else data, wanted, device_handle(device)))
        if requires_grad is not None:
            self.requires_grad = requires_grad

    @staticmethod
    def train(mode: bool = True) -> Context:
        """Sets training mode within a block or a decorated function."""
        return Context(TRAINING=int(mode))

    def __dlpack_device__(self) -> tuple[int, int]:
        return _DLPACK_CPU

    def __dlpack__(
        self,
        *,
        stream: object = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        """Lends the tensor's memory, into which assignments write from then on."""
        if stream is not None or dl_device not in (None, _DLPACK_CPU):
            raise BufferError("libtg exports to the CPU alone, with no stream")
        return c.to_capsule(
            self.clone() if copy else self, max_version is not None and max_version[0] >= 1
        )

    def __getstate__(self) -> tuple[dict[str, Any], bool, Tensor | None]:
        gradient = self.grad if self.requires_grad else None
        return vars(self), self.requires_grad, gradient

    def __setstate__(self, state: tuple[dict[str, Any], bool, Tensor | None]) -> None:
        attributes, marked, gradient = state
        if marked or not attributes.get("is_param", True):
            self.requires_grad = marked
        vars(self).update(attributes)
        if gradient is not None:
            c.tg_set_grad(self, gradient)

    def __reduce__(self) -> tuple[Callable[..., Tensor], tuple[bytes, str], object]:
        saved = c.bytes_of(c.tg_save_bytes(self, None))
        return _load_tensor, (saved, self.device), self.__getstate__()

    def __copy__(self) -> Tensor:
        """A tensor with the same values, mark and gradient, and no history."""
        other = self.detach().clone()
        other.__setstate__(self.__getstate__())
        return other

    def __deepcopy__(self, memo: dict[int, object]) -> Tensor:
        return self.__copy__()


def _load_tensor(saved: bytes, device: str) -> Tensor:
    loaded: Tensor = c.tg_load_bytes(device_handle(device), saved, None)
    return loaded


c.set_tensor_class(Tensor)
