"""The layers that multiply by weights."""

from __future__ import annotations

from collections.abc import Callable

from libtg import _native as c
from libtg._library import from_dict, options
from libtg._ops.networks import Ints
from libtg.device import device_handle
from libtg.dtype import dtypes
from libtg.errors import ArgumentError
from libtg.helpers import flatten, make_tuple
from libtg.tensor import Tensor


def initial_tensors(
    make: Callable[..., c.Handle], *sizes: object, **settings: object
) -> dict[str, Tensor]:
    """The tensors of a new tg_layer, which also checks the sizes and the settings.

    They come unmarked, or each step of inference would keep the steps before it as its history.
    """
    how = options(dtype=dtypes.default_float.label, **settings)
    tensors = from_dict(c.tg_state_dict(make(device_handle(None), *sizes, how)))
    return {name: x.detach().clone() for name, x in tensors.items()}


class Linear:
    """x @ weight.T + bias."""

    def __init__(self, in_features: int, out_features: int, bias: bool = True) -> None:
        tensors = initial_tensors(c.tg_linear_layer, in_features, out_features, bias=bool(bias))
        self.weight, self.bias = tensors["weight"], tensors.get("bias")

    def __call__(self, x: Tensor) -> Tensor:
        return c.tg_linear(x, self.weight.T, self.bias)


class Conv2d:
    """A convolution over as many axes as `kernel_size` has, two if it is one number.

    `padding` may also be "same".
    """

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Ints,
        stride: Ints = 1,
        padding: Ints | str = 0,
        dilation: Ints = 1,
        groups: int = 1,
        bias: bool = True,
    ) -> None:
        self.kernel_size = make_tuple(kernel_size, 2)
        self.stride, self.dilation, self.groups = stride, dilation, groups
        if not isinstance(padding, str):
            self._draw(c.tg_conv_layer, in_channels, out_channels, bias, padding=padding)
            self.padding = padding
        elif padding.lower() == "same":
            self._draw(c.tg_conv_layer, in_channels, out_channels, bias, same=True)
            self.padding = self._same_padding()
        else:
            raise ArgumentError(f"padding is numbers or 'same', not {padding!r}")

    def _draw(
        self,
        make: Callable[..., c.Handle],
        inputs: int,
        outputs: int,
        bias: bool,
        **settings: object,
    ) -> None:
        settings |= {"stride": self.stride, "dilation": self.dilation, "groups": self.groups}
        tensors = initial_tensors(
            make, inputs, outputs, self.kernel_size, bias=bool(bias), **settings
        )
        self.weight, self.bias = tensors["weight"], tensors.get("bias")

    def _same_padding(self) -> tuple[int, ...]:
        dilations = make_tuple(self.dilation, len(self.kernel_size))
        totals = [d * (k - 1) for d, k in zip(dilations, self.kernel_size, strict=True)]
        return tuple(flatten((total // 2, total - total // 2) for total in reversed(totals)))

    def __call__(self, x: Tensor) -> Tensor:
        return x.conv2d(
            self.weight, self.bias, self.groups, self.stride, self.dilation, self.padding
        )


class Conv1d(Conv2d):
    """A convolution over one axis."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Ints,
        stride: Ints = 1,
        padding: Ints | str = 0,
        dilation: Ints = 1,
        groups: int = 1,
        bias: bool = True,
    ) -> None:
        kernel = make_tuple(kernel_size, 1)
        super().__init__(in_channels, out_channels, kernel, stride, padding, dilation, groups, bias)


class ConvTranspose2d(Conv2d):
    """The transpose of `Conv2d`."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Ints,
        stride: Ints = 1,
        padding: Ints = 0,
        output_padding: Ints = 0,
        dilation: Ints = 1,
        groups: int = 1,
        bias: bool = True,
    ) -> None:
        self.kernel_size = make_tuple(kernel_size, 2)
        self.stride, self.dilation, self.groups = stride, dilation, groups
        self.padding, self.output_padding = padding, output_padding
        self._draw(
            c.tg_conv_transpose_layer,
            in_channels,
            out_channels,
            bias,
            padding=padding,
            output_padding=output_padding,
        )

    def __call__(self, x: Tensor) -> Tensor:
        return x.conv_transpose2d(
            self.weight,
            self.bias,
            self.groups,
            self.stride,
            self.dilation,
            self.padding,
            self.output_padding,
        )


class ConvTranspose1d(ConvTranspose2d):
    """The transpose of `Conv1d`."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Ints,
        stride: Ints = 1,
        padding: Ints = 0,
        output_padding: Ints = 0,
        dilation: Ints = 1,
        groups: int = 1,
        bias: bool = True,
    ) -> None:
        super().__init__(
            in_channels,
            out_channels,
            make_tuple(kernel_size, 1),
            stride,
            padding,
            output_padding,
            dilation,
            groups,
            bias,
        )


class Embedding:
    """A table with a row for each integer."""

    def __init__(self, vocab_size: int, embed_size: int) -> None:
        self.vocab_sz, self.embed_sz = vocab_size, embed_size
        self.weight = initial_tensors(c.tg_embedding_layer, vocab_size, embed_size)["weight"]

    def __call__(self, idx: Tensor) -> Tensor:
        return c.tg_embedding(idx, self.weight)


class LSTMCell:
    """One step of an LSTM, with PyTorch's weights and order of gates."""

    def __init__(self, input_size: int, hidden_size: int, bias: bool = True) -> None:
        tensors = initial_tensors(c.tg_lstm_cell_layer, input_size, hidden_size, bias=bool(bias))
        self.weight_ih, self.weight_hh = tensors["weight_ih"], tensors["weight_hh"]
        self.bias_ih, self.bias_hh = tensors.get("bias_ih"), tensors.get("bias_hh")

    def __call__(self, x: Tensor, hc: tuple[Tensor, Tensor] | None = None) -> tuple[Tensor, Tensor]:
        hidden, cell = (None, None) if hc is None else hc
        return c.tg_lstm_cell(
            x, hidden, cell, self.weight_ih, self.weight_hh, self.bias_ih, self.bias_hh
        )
