"""Each layer, as a class of nn and as a tg_layer, against PyTorch's; and the normalisations."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from compare import assert_same, compare, make_inputs, refuses, to_ours

from libtg import Tensor, Variable, nn
from libtg import _native as c
from libtg._library import from_dict
from libtg.device import device_handle
from libtg.errors import ArgumentError, ShapeError

CLOSE = {"atol": 2e-5}


class Handle:
    """A tg_layer that is called like a class of nn."""

    def __init__(self, kind, *arguments):
        self.layer = getattr(c, f"tg_{kind}_layer")(device_handle(None), *arguments)

    def __call__(self, x):
        return c.tg_layer_call(self.layer, x)


class ChannelNorm(torch.nn.LayerNorm):
    def forward(self, x):
        return super().forward(x.movedim(1, -1)).movedim(-1, 1)


def state_of(layer):
    if isinstance(layer, Handle):
        return from_dict(c.tg_state_dict(layer.layer))
    return nn.state.get_state_dict(layer)


def copy_state(theirs, ours):
    """Gives both the same random parameters."""
    for parameter in theirs.parameters():
        torch.nn.init.uniform_(parameter, -1, 1)
    state = state_of(ours)
    assert state.keys() == theirs.state_dict().keys()
    for name, value in theirs.state_dict().items():
        assert state[name].shape == value.shape
        state[name].assign(to_ours(value)).realize()


def check_call(theirs, ours, given):
    """Compares the result, the gradients of the input and the parameters, and then the state."""
    (x,) = make_inputs([given])
    our_x, state = to_ours(x), state_of(ours)
    pairs = [(state[name], parameter) for name, parameter in theirs.named_parameters()]
    if x.is_floating_point():
        pairs.append((our_x.requires_grad_(), x.requires_grad_()))
    y, our_y = theirs(x), ours(our_x)
    dy = torch.rand_like(y)
    our_gradients = (our_y * to_ours(dy)).sum().gradient(*(our for our, _ in pairs))
    gradients = torch.autograd.grad(y, [their for _, their in pairs], dy)
    our_y.realize(*our_gradients)
    for our, their in zip((our_y, *our_gradients), (y, *gradients), strict=True):
        assert_same(our, their, **CLOSE)
    for name, value in theirs.state_dict().items():
        assert_same(state[name], value, what=name)


# Our class, its arguments, PyTorch's class unless it has that name, the tg_layer, and the input.
LAYERS = [
    ("Linear", (4, 3), None, ("linear", 4, 3, None), (2, 5, 4)),
    ("Linear", (4, 1, False), None, ("linear", 4, 1, "bias=off"), (4,)),
    ("Conv1d", (2, 3, 3, 2, 1), None, ("conv", 2, 3, (3,), "stride=2 padding=1"), (2, 2, 6)),
    (
        "Conv2d",
        (4, 2, (2, 3), 1, "same", (1, 2), 2),
        None,
        ("conv", 4, 2, (2, 3), "same=on dilation=1,2 groups=2"),
        (1, 4, 4, 5),
    ),
    ("ConvTranspose1d", (2, 3, 2), None, ("conv_transpose", 2, 3, (2,), None), (2, 2, 3)),
    (
        "ConvTranspose2d",
        (2, 4, 3, 2, 1, 1, 1, 2),
        lambda *_: torch.nn.ConvTranspose2d(2, 4, 3, 2, 1, 1, groups=2),
        ("conv_transpose", 2, 4, (3, 3), "stride=2 padding=1 output_padding=1 groups=2"),
        (1, 2, 3, 2),
    ),
    ("LayerNorm", ((3, 5), 0.01), None, ("layernorm", (3, 5), "eps=0.01"), (2, 3, 5)),
    ("LayerNorm", (5, 1e-5, False), None, ("layernorm", (5,), "affine=off"), (2, 5)),
    ("LayerNorm2d", (3,), ChannelNorm, ("layernorm2d", 3, None), (2, 3, 2, 3)),
    ("GroupNorm", (2, 6), None, ("groupnorm", 2, 6, None), (2, 6, 3)),
    (
        "InstanceNorm",
        (3,),
        lambda n: torch.nn.InstanceNorm2d(n, affine=True),
        ("instancenorm", 3, None),
        (2, 3, 2, 3),
    ),
    ("RMSNorm", (5, 1e-6), None, ("rmsnorm", 5, None), (2, 3, 5)),
    ("Embedding", (5, 3), None, ("embedding", 5, 3, None), [[4, 0], [4, 2]]),
]


@pytest.mark.filterwarnings("ignore:Using padding='same'")
@pytest.mark.parametrize(("name", "arguments", "their_class", "handle", "x"), LAYERS)
def test_layers(name, arguments, their_class, handle, x):
    theirs = (their_class or getattr(torch.nn, name))(*arguments)
    for ours in (getattr(nn, name)(*arguments), Handle(*handle)):
        copy_state(theirs, ours)
        check_call(theirs, ours, x)


@pytest.mark.parametrize(
    ("how", "options", "x"),
    [
        ({}, None, (3, 2, 2, 2)),
        ({"momentum": 0.7, "eps": 0.1, "affine": False}, "momentum=0.7 eps=0.1 affine=0", (5, 2)),
        ({"track_running_stats": False}, "track_running_stats=off", (5, 2)),
    ],
)
def test_batch_norm_over_several_steps(how, options, x):
    for ours in (nn.BatchNorm(2, **how), Handle("batchnorm", 2, options)):
        theirs = (torch.nn.BatchNorm2d if len(x) == 4 else torch.nn.BatchNorm1d)(2, **how)
        copy_state(theirs, ours)
        for training in (True, True, False, True, False):
            with Tensor.train(training):
                check_call(theirs.train(training), ours, torch.randn(x) * 2 + 1)


def test_batch_norm_of_a_symbolic_batch():
    theirs, ours, x = torch.nn.BatchNorm1d(2), nn.BatchNorm(2), torch.randn(6, 2)
    with Tensor.train():
        y = ours(to_ours(x)[: Variable("n", 1, 6).bind(4)])
    np.testing.assert_allclose(y.numpy(), theirs(x[:4]).detach(), atol=1e-5)
    assert_same(ours.running_var, theirs.running_var)


@pytest.mark.parametrize("bias", [True, False])
def test_lstm_cell_over_several_steps(bias):
    theirs, ours = torch.nn.LSTMCell(3, 2, bias), nn.LSTMCell(3, 2, bias)
    handle = Handle("lstm_cell", 3, 2, f"bias={int(bias)}")

    def unrolled(step):
        def run(x):
            h, memory = step(x, step(x * 2, None))
            return h + memory

        return run

    copy_state(theirs, ours)
    for parameter in state_of(ours).values():
        parameter.requires_grad = True
    x = torch.randn(4, 3)
    y, our_y = unrolled(theirs)(x), unrolled(ours)(to_ours(x))
    assert_same(our_y, y)
    gradients = torch.autograd.grad(y.sum(), list(theirs.parameters()))
    our_gradients = our_y.sum().gradient(*(state_of(ours)[name] for name in theirs.state_dict()))
    for our, their in zip(our_gradients, gradients, strict=True):
        assert_same(our, their, **CLOSE)

    for name, tensor in state_of(handle).items():
        tensor.assign(state_of(ours)[name].detach())
    stepped = unrolled(lambda x, hc: c.tg_layer_step(handle.layer, x, *(hc or (None, None))))
    assert_same(stepped(to_ours(x)), y)


@pytest.mark.parametrize(
    ("handle", "bound"),
    [
        (("linear", 25, 400, None), 1 / 5),
        (("conv", 8, 400, (2, 2), "groups=2"), 1 / 4),
        (("conv_transpose", 2, 400, (1,), None), 1 / 20),
        (("lstm_cell", 3, 100, None), 1 / 10),
        (("embedding", 500, 100, None), 1 / 10),
    ],
)
def test_initial_values_fill_their_range(handle, bound):
    for tensor in state_of(Handle(*handle)).values():
        values = tensor.numpy() / bound
        assert tensor.requires_grad
        assert -1.0001 < values.min() < -0.95 and 0.95 < values.max() < 1.0001


def test_batch_norm_starts_as_in_pytorch():
    state = state_of(Handle("batchnorm", 3, "dtype=float64"))
    for name, value in torch.nn.BatchNorm1d(3).double().state_dict().items():
        assert_same(state[name], value, what=name)
        assert bool(state[name].requires_grad) == (name in ("weight", "bias"))


NORMS = [
    (lambda x: F.layer_norm(x, (3,)), Tensor.layernorm),
    (lambda x: F.rms_norm(x, (3,), eps=1e-5), lambda x: c.tg_rmsnorm(x, None, 1e-5)),
]


@pytest.mark.parametrize(("theirs", "ours"), NORMS)
def test_norms_of_other_dtypes(theirs, ours):
    compare([(2, 3)], theirs, ours, dtype="float64", second=True)
    # Their squares overflow in float16.
    compare([(2, 3)], lambda x: theirs(x.float()).half(), ours, dtype="float16", high=900)
    compare([(0, 3)], theirs, ours)


def test_layernorm_of_a_constant_row_and_a_large_mean():
    x = np.array([[5, 5, 5], [2**20, 2**20 + 1, 2**20 + 2]], np.float32)
    compare([x], lambda x: F.layer_norm(x.double(), (3,)).float(), Tensor.layernorm, atol=1e-4)


def test_layernorm_over_any_axes():
    compare(
        [(2, 3, 4)],
        lambda x: F.layer_norm(x.transpose(0, 1), (2, 4)).transpose(0, 1),
        lambda x: x.layernorm((2, 0)),
    )


def test_batchnorm_along_several_axes():
    compare(
        [(2, 3, 4), *[(2, 4)] * 4],
        lambda x, w, b, m, s: (x - m[:, None]) * s[:, None] * w[:, None] + b[:, None],
        lambda *t: Tensor.batchnorm(*t, axis=(0, 2)),
        **CLOSE,
    )


@pytest.mark.parametrize(
    ("inputs", "call", "error", "message"),
    [
        ([(2, 3)], lambda x: x.layernorm((1, -1)), ShapeError, "twice"),
        ([(2, 3)], lambda x: x.layernorm(eps=-1), ArgumentError, "eps"),
        ([(2, 3), (2,)], lambda x, w: c.tg_rmsnorm(x, w, 0), ShapeError, "weight"),
        ([(2, 3)], lambda x: c.tg_groupnorm(x, 2, None, None, 0), ShapeError, "2 groups"),
        ([(2, 3)], lambda x: c.tg_groupnorm(x, 0, None, None, 0), ArgumentError, "positive"),
        ([(2, 3), (2,)], lambda x, m: x.batchnorm(None, None, m, m), ShapeError, "needs"),
        ([(3,)], lambda x: nn.BatchNorm(3)(x), ShapeError, "channels"),
        ([(1, 3)], lambda x: Tensor.train()(nn.BatchNorm(3))(x), ShapeError, "more than one"),
        ([(2, 4)], lambda x: Handle("layernorm", (3,), "affine=off")(x), ShapeError, "sizes"),
        ([(1, 4, 2)], lambda x: Handle("instancenorm", 2, "affine=0")(x), ShapeError, "sizes"),
        ([(2, 4)], lambda x: nn.LSTMCell(3, 2)(x), ShapeError, "weight_ih"),
        ([(2, 3), (1, 2)], lambda x, h: nn.LSTMCell(3, 2)(x, (h, h)), ShapeError, "h must"),
        ([], lambda: nn.Linear(-1, 2), ShapeError, "negative"),
        ([], lambda: nn.Conv2d(3, 4, 3, groups=2), ShapeError, "2 groups"),
        ([], lambda: nn.Conv2d(2, 2, 3, 2, "same"), ArgumentError, "stride"),
        ([], lambda: nn.Conv2d(2, 2, 0), ShapeError, "kernel"),
        ([], lambda: Handle("linear", 2, 2, "dtype=int8"), ArgumentError, "bfloat16"),
    ],
)
def test_refusals(inputs, call, error, message):
    refuses(inputs, call, error, message)
