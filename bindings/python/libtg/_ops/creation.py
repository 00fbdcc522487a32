"""New tensors from numbers and from the random stream."""

from __future__ import annotations

import numbers
import operator
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from libtg import _data
from libtg import _native as c
from libtg._library import as_tuple, context
from libtg._ops.base import Base
from libtg.device import device_handle
from libtg.dtype import DTypeLike, code_of, dtypes, to_dtype
from libtg.errors import ArgumentError
from libtg.sizes import Size, sint, size_tensors, spread, symbolic

if TYPE_CHECKING:
    from libtg.tensor import Tensor


def _finished(x: Tensor, requires_grad: bool | None) -> Tensor:
    if requires_grad is not None:
        x.requires_grad = requires_grad
    return x


def _shaped(
    plain: Callable[..., Tensor],
    twin: Callable[..., Tensor] | None,
    shape: tuple[Any, ...],
    *arguments: float,
    device: str | None = None,
    dtype: DTypeLike | None = None,
    requires_grad: bool | None = None,
    contiguous: bool = True,
    buffer: bool = True,
) -> Tensor:
    """Calls a function of a device, a dtype and a shape, or its twin for symbolic sizes.

    `contiguous` and `buffer` change nothing: the library decides what to store, and any new tensor
    can be assigned to.
    """
    where, code, sizes = device_handle(device), code_of(dtype, dtypes.default_float), spread(shape)
    if symbolic(sizes) and twin is not None:
        return _finished(twin(where, code, size_tensors(sizes, where), *arguments), requires_grad)
    return _finished(plain(where, code, sizes, *arguments), requires_grad)


class Creation(Base):
    """Each function takes `dtype`, `device` and `requires_grad`, and a shape's sizes one by one or
    as a tuple. The `_like` ones default to this tensor's dtype and device."""

    def _like(self, keywords: dict[str, Any]) -> dict[str, Any]:
        given = {key: value for key, value in keywords.items() if value is not None}
        return {"dtype": self.dtype, "device": self.device} | given

    @staticmethod
    def empty(*shape: Any, **kwargs: Any) -> Tensor:
        """A tensor whose values are unspecified until assigned."""
        return _shaped(c.tg_empty, c.tg_empty_sym, shape, **kwargs)

    @staticmethod
    def zeros(*shape: Any, **kwargs: Any) -> Tensor:
        """Every element is 0."""
        return _shaped(c.tg_full, c.tg_full_sym, shape, 0, **kwargs)

    @staticmethod
    def ones(*shape: Any, **kwargs: Any) -> Tensor:
        """Every element is 1."""
        return _shaped(c.tg_full, c.tg_full_sym, shape, 1, **kwargs)

    @staticmethod
    def full(
        shape: sint | Sequence[sint],
        fill_value: Any,
        dtype: DTypeLike | None = None,
        device: str | None = None,
        buffer: bool = True,
        requires_grad: bool | None = None,
    ) -> Tensor:
        """Every element is `fill_value`, whose type gives the default dtype."""
        sizes, where = as_tuple(shape), device_handle(device)
        if not isinstance(fill_value, c.Handle):
            fill_value = fill_value.item() if hasattr(fill_value, "item") else fill_value
            dtype = dtype or _data.tensor_from(fill_value, None, where).dtype
            if _data.is_exact_as_double(fill_value):
                made = _shaped(
                    c.tg_full, c.tg_full_sym, sizes, fill_value, dtype=dtype, device=device
                )
                return _finished(made, requires_grad)
        value = _data.tensor_from(fill_value, to_dtype(dtype) if dtype else None, where)
        return _finished(c.tg_contiguous(value.expand(sizes)), requires_grad)

    def empty_like(
        self, dtype: DTypeLike | None = None, device: str | None = None, **kwargs: Any
    ) -> Tensor:
        """As `empty`, in this tensor's shape."""
        return self.empty(self.shape, **self._like(kwargs | {"dtype": dtype, "device": device}))

    def zeros_like(self, **kwargs: Any) -> Tensor:
        """As `zeros`, in this tensor's shape."""
        return self.zeros(self.shape, **self._like(kwargs))

    def ones_like(self, **kwargs: Any) -> Tensor:
        """As `ones`, in this tensor's shape."""
        return self.ones(self.shape, **self._like(kwargs))

    def full_like(
        self,
        fill_value: Any,
        dtype: DTypeLike | None = None,
        device: str | None = None,
        **kwargs: Any,
    ) -> Tensor:
        """As `full`, in this tensor's shape."""
        keywords = self._like(kwargs | {"dtype": dtype, "device": device})
        return self.full(self.shape, fill_value, **keywords)

    @staticmethod
    def const(b: Any, dtype: DTypeLike | None = None) -> Tensor:
        """The number `b` as a tensor with no axes."""
        return Creation.full((), b, dtype)

    def const_like(self, b: Any, dtype: DTypeLike | None = None) -> Tensor:
        """As `full_like`."""
        return self.full_like(b, dtype)

    @staticmethod
    def arange(
        start: Any,
        stop: Any = None,
        step: Any = 1,
        dtype: DTypeLike | None = None,
        *,
        device: str | None = None,
        requires_grad: bool | None = None,
    ) -> Tensor:
        """start, start + step, ... up to but without `stop`; with no `stop`, from 0 to `start`."""
        start, stop = (0, start) if stop is None else (start, stop)
        ends, where = (start, stop), device_handle(device)
        if not all(isinstance(number, (numbers.Integral, Size)) for number in (*ends, step)):
            made = c.tg_arange_float(where, code_of(dtype, dtypes.default_float), start, stop, step)
        elif symbolic(ends):
            first, last = size_tensors(ends, where)
            made = c.tg_arange_sym(where, code_of(dtype, dtypes.default_int), first, last, step)
        else:
            values = range(start, stop, step) if step != 0 else ()
            extremes = [*values[:1], *values[-1:]] or [0]
            default = _data.tensor_from(extremes, None, where).dtype
            made = c.tg_arange(where, code_of(dtype, default), start, stop, step)
        return _finished(made, requires_grad)

    @staticmethod
    def linspace(
        start: float,
        stop: float,
        steps: int,
        dtype: DTypeLike | None = None,
        *,
        device: str | None = None,
        requires_grad: bool | None = None,
    ) -> Tensor:
        """`steps` evenly spaced numbers from `start` to `stop`, with both."""
        code = code_of(dtype, dtypes.default_float)
        return _finished(
            c.tg_linspace(device_handle(device), code, start, stop, steps), requires_grad
        )

    @staticmethod
    def eye(
        n: sint, m: sint | None = None, dtype: DTypeLike | None = None, **kwargs: Any
    ) -> Tensor:
        """n rows and m columns, with ones on the diagonal and zeros elsewhere."""
        return _shaped(
            lambda where, code, sizes: c.tg_eye(where, code, *sizes),
            lambda where, code, sizes: c.tg_eye_sym(where, code, *sizes),
            (n, n if m is None else m),
            dtype=dtype,
            **kwargs,
        )

    @staticmethod
    def from_blob(ptr: int, shape: Sequence[int], **kwargs: Any) -> Tensor:
        """A tensor over the memory at an address, which must outlive all that is made from it."""
        return _shaped(c.wrap, None, (shape,), ptr, **kwargs)

    @staticmethod
    def from_dlpack(
        source: Any, *, device: str | None = None, requires_grad: bool | None = None
    ) -> Tensor:
        """A tensor over the memory of a NumPy array, a PyTorch tensor or the like, with no copy."""
        return _finished(_data.from_dlpack(source, device_handle(device)), requires_grad)

    @staticmethod
    def manual_seed(seed: int = 0) -> None:
        """Restarts the random stream."""
        c.tg_seed(context, operator.index(seed) % (1 << 64))

    @staticmethod
    def random_state() -> Tensor:
        """The place in the random stream, to save in a checkpoint."""
        return c.tg_random_state(context)

    @staticmethod
    def set_random_state(state: Tensor) -> None:
        """Goes to a place that `random_state` gave."""
        c.tg_set_random_state(context, state)

    @staticmethod
    def rand(*shape: Any, **kwargs: Any) -> Tensor:
        """Random floats, uniform in [0, 1)."""
        return _shaped(c.tg_rand, c.tg_rand_sym, shape, **kwargs)

    @staticmethod
    def randn(*shape: Any, **kwargs: Any) -> Tensor:
        """Random floats from the standard normal distribution."""
        return _shaped(c.tg_randn, c.tg_randn_sym, shape, **kwargs)

    def rand_like(self, **kwargs: Any) -> Tensor:
        """As `rand`, in this tensor's shape."""
        return self.rand(self.shape, **self._like(kwargs))

    def randn_like(self, dtype: DTypeLike | None = None, **kwargs: Any) -> Tensor:
        """As `randn`, in this tensor's shape."""
        return self.randn(self.shape, **self._like(kwargs | {"dtype": dtype}))

    @staticmethod
    def randint(
        *shape: Any, low: int = 0, high: int = 10, dtype: DTypeLike | None = None, **kwargs: Any
    ) -> Tensor:
        """Random integers in [low, high), int32 by default."""
        dtype = dtype or dtypes.int32
        return _shaped(c.tg_randint, c.tg_randint_sym, shape, low, high, dtype=dtype, **kwargs)

    @staticmethod
    def randperm(
        n: int,
        device: str | None = None,
        dtype: DTypeLike | None = None,
        requires_grad: bool | None = None,
    ) -> Tensor:
        """The integers below n in random order, int32 by default."""
        made = c.tg_randperm(device_handle(device), code_of(dtype, dtypes.int32), n)
        return _finished(made, requires_grad)

    @staticmethod
    def uniform(*shape: Any, low: float = 0.0, high: float = 1.0, **kwargs: Any) -> Tensor:
        """Random floats, uniform in [low, high)."""
        if not low < high:
            raise ArgumentError(f"uniform: low, {low}, must be below high, {high}")
        return _shaped(c.tg_uniform, c.tg_uniform_sym, shape, low, high, **kwargs)

    @staticmethod
    def normal(*shape: Any, mean: float = 0.0, std: float = 1.0, **kwargs: Any) -> Tensor:
        """Random floats from a normal distribution."""
        return _shaped(c.tg_normal, None, shape, mean, std, **kwargs)

    @staticmethod
    def scaled_uniform(*shape: Any, **kwargs: Any) -> Tensor:
        """Uniform within 1 / sqrt(the number of elements) of 0."""
        return _shaped(c.tg_scaled_uniform, None, shape, **kwargs)

    @staticmethod
    def glorot_uniform(*shape: Any, **kwargs: Any) -> Tensor:
        """Uniform within sqrt(6 / (fan in + fan out)) of 0."""
        return _shaped(c.tg_glorot_uniform, None, shape, **kwargs)

    @staticmethod
    def kaiming_uniform(*shape: Any, a: float = 0.01, **kwargs: Any) -> Tensor:
        """Uniform with the variance that suits a leaky ReLU of slope `a`."""
        return _shaped(c.tg_kaiming_uniform, None, shape, a, **kwargs)

    @staticmethod
    def kaiming_normal(*shape: Any, a: float = 0.01, **kwargs: Any) -> Tensor:
        """Normal with that variance."""
        return _shaped(c.tg_kaiming_normal, None, shape, a, **kwargs)

    def multinomial(self, num_samples: int = 1, replacement: bool = False) -> Tensor:
        """Random indices into each row, as likely as the row's weights."""
        return c.tg_multinomial(self, num_samples, replacement)
