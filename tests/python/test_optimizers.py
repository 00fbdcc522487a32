"""Ten steps of each optimizer against PyTorch, plainly and under a JIT."""

from functools import partial

import pytest
import torch
from compare import assert_same, make_inputs, to_ours

from libtg import GlobalCounters, Tensor, TinyJit
from libtg.nn import optim

SHAPES = [(5, 3), (2, 1, 3), ()]
STEPS = 10
RATE = 0.125


class Formula(torch.optim.Optimizer):
    """An optimizer that PyTorch lacks. `step_of` gives what to take off a parameter."""

    def __init__(self, step_of, params, lr, **settings):
        super().__init__(params, {"lr": lr})
        self.step_of = partial(step_of, **settings)

    @torch.no_grad()
    def step(self):
        (group,) = self.param_groups
        for w in group["params"]:
            w -= self.step_of(w, w.grad, self.state[w], group["lr"])


def lars(w, g, state, lr, momentum=0.9, decay=1e-4, trust=1e-3, nesterov=False, classic=True):
    adapts = trust and w.norm() > 0 and g.norm() > 0
    local = trust * w.norm() / (g.norm() + decay * w.norm()) if adapts else 1
    step = (lr if classic else 1) * local * (g + decay * w)
    state["v"] = momentum * state.get("v", 0) + step
    return (1 if classic else lr) * (step + momentum * state["v"] if nesterov else state["v"])


def lamb(w, g, state, lr, b1=0.9, b2=0.999, eps=1e-6, decay=0):
    t = state["t"] = state.get("t", 0) + 1
    m = state["m"] = b1 * state.get("m", 0) + (1 - b1) * g
    v = state["v"] = b2 * state.get("v", 0) + (1 - b2) * g * g
    r = m / (1 - b1**t) / ((v / (1 - b2**t)).sqrt() + eps) + decay * w
    return lr * (w.norm() / r.norm() if w.norm() > 0 and r.norm() > 0 else 1) * r


def same(ours, theirs, **settings):
    return partial(ours, **settings), partial(theirs, **settings)


MOMENTS = {"b1": 0.5, "b2": 0.9, "eps": 0.01}
RECIPES = {
    "sgd": same(optim.SGD, torch.optim.SGD),
    "sgd nesterov": same(optim.SGD, torch.optim.SGD, momentum=0.8, nesterov=True, weight_decay=0.1),
    "sgd classic": (
        partial(optim.SGD, momentum=0.9, classic=True),
        partial(Formula, lars, decay=0, trust=0),
    ),
    "adam": same(optim.Adam, torch.optim.Adam),
    "adam decay": same(optim.Adam, torch.optim.Adam, weight_decay=0.2, eps=0.01),
    "adamw": same(optim.AdamW, torch.optim.AdamW),
    "adamw options": (
        partial(optim.AdamW, weight_decay=0.3, **MOMENTS),
        partial(torch.optim.AdamW, weight_decay=0.3, betas=(0.5, 0.9), eps=0.01),
    ),
    "lamb": (optim.LAMB, partial(Formula, lamb)),
    "lamb options": (
        partial(optim.LAMB, weight_decay=0.1, **MOMENTS),
        partial(Formula, lamb, decay=0.1, **MOMENTS),
    ),
    "lamb as adamw": (
        partial(optim.LAMB, adam=True, weight_decay=0.1),
        partial(torch.optim.AdamW, eps=1e-6, weight_decay=0.1),
    ),
    "lars": (optim.LARS, partial(Formula, lars)),
    "lars options": (
        partial(
            optim.LARS, momentum=0.5, weight_decay=0.1, nesterov=True, classic=False, tcoef=0.4
        ),
        partial(Formula, lars, momentum=0.5, decay=0.1, nesterov=True, classic=False, trust=0.4),
    ),
    "lars as sgd": (
        partial(optim.LARS, tcoef=0, classic=False),
        partial(torch.optim.SGD, momentum=0.9, weight_decay=1e-4),
    ),
}


def loss_of(weights, x):
    """The gradient changes with x, and is not a multiple of the weights."""
    return sum(((w - x) * (w - x) * (w * w + 1)).sum() for w in weights) * 0.125


def check_training(
    makers, jit, inputs=SHAPES, clips=(None, None), reshape=torch.clone, **tolerances
):
    """Halves the rate on the way. `reshape` gives PyTorch's parameter from ours."""
    start = make_inputs(inputs, low=-1, high=1)
    ours, theirs = [to_ours(w) for w in start], [reshape(w).requires_grad_() for w in start]
    our_optimizer, their_optimizer = makers[0](ours, lr=RATE), makers[1](theirs, lr=RATE)

    def step(weights, optimizer, clip, x):
        optimizer.zero_grad()
        loss = loss_of(weights, x)
        loss.backward()
        norm = clip(weights) if clip else None
        optimizer.step()
        return loss if norm is None else norm

    our_step = partial(step, ours, our_optimizer, clips[0])
    our_step = TinyJit(our_step) if jit else our_step
    for i, x in enumerate(torch.linspace(-1, 1, STEPS)):
        if i == STEPS // 2:
            compiled = GlobalCounters["kernels_compiled"]
            our_optimizer.lr.assign(Tensor([RATE / 2]))
            their_optimizer.param_groups[0]["lr"] /= 2
        expected = step(theirs, their_optimizer, clips[1], x)
        assert_same(our_step(to_ours(x)), expected, what=f"step {i}", **tolerances)
    assert GlobalCounters["kernels_compiled"] == compiled or not jit
    for our, their in zip(ours, theirs, strict=True):
        assert_same(our, their.reshape(our.shape), what="a parameter", **tolerances)


@pytest.fixture(params=[False, True], ids=["plain", "jit"])
def jit(request):
    with Tensor.train():
        yield request.param


@pytest.mark.parametrize("name", RECIPES)
def test_ten_steps(name, jit):
    check_training(RECIPES[name], jit)


@pytest.mark.parametrize("name", ["lamb", "lars"])
def test_a_parameter_of_zeros_starts_to_move(name, jit):
    check_training(RECIPES[name], jit, [torch.zeros(5, 3)])


@pytest.mark.parametrize(
    ("adjust_lr", "settings", "shapes"),
    [
        (None, {}, [(5, 3), (2, 1, 3), (3,), ()]),
        ("original", {"nesterov": False, "momentum": 0.5, "weight_decay": 0.0}, [(5, 3), (2, 3)]),
        ("match_rms_adamw", {"ns_steps": 3, "ns_coefficients": (2, -1.5, 0.5)}, [(5, 3)]),
    ],
)
def test_muon(adjust_lr, settings, shapes, jit, monkeypatch):
    # PyTorch iterates in bfloat16, and always adjusts the rate.
    monkeypatch.setattr(torch.Tensor, "bfloat16", torch.Tensor.clone)
    if adjust_lr is None:
        monkeypatch.setattr(torch.optim._muon, "_adjust_lr", lambda lr, *_: lr)
    makers = (
        partial(optim.Muon, adjust_lr=adjust_lr, **settings),
        partial(torch.optim.Muon, adjust_lr_fn=adjust_lr, **settings),
    )

    def as_matrix(w):
        return w.reshape(w.shape[0] if w.ndim else 1, -1).clone()

    # Each iteration multiplies a small singular value, and so its rounding error, by about 3.
    check_training(makers, jit, shapes, reshape=as_matrix, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize(("name", "limit"), [("clip_grad_norm_", 1.0), ("clip_grad_value_", 0.1)])
def test_clipping(name, limit, jit):
    clips = [
        lambda weights, side=side: getattr(side, name)(weights, limit)
        for side in (optim, torch.nn.utils)
    ]
    check_training(RECIPES["sgd"], jit, clips=clips)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_a_half_parameter_has_float32_state(dtype, jit):
    start = torch.randn(7).to(dtype)
    ours, theirs = to_ours(start), start.float().requires_grad_()
    our_optimizer, their_optimizer = optim.AdamW([ours], RATE), torch.optim.AdamW([theirs], RATE)

    def step(gradient):
        ours.grad = gradient
        our_optimizer.step()

    step = TinyJit(step) if jit else step
    # The squares of these are too small for float16.
    for gradient in (torch.randn(STEPS, 7) * 1e-4).to(dtype):
        step(to_ours(gradient))
        theirs.grad = gradient.float()
        their_optimizer.step()
        theirs.data = theirs.data.to(dtype).float()
    assert_same(ours, theirs.to(dtype))
    assert_same(our_optimizer.v[0], their_optimizer.state[theirs]["exp_avg_sq"], atol=0)


def test_a_group_steps_lazily(jit):
    start = make_inputs(SHAPES)
    ours, theirs = [to_ours(w) for w in start], [w.requires_grad_() for w in start]
    group = optim.OptimizerGroup(optim.Adam(ours[:1], RATE), optim.SGD(ours[1:], RATE, 0.5))
    optimizers = torch.optim.Adam(theirs[:1], RATE), torch.optim.SGD(theirs[1:], RATE, 0.5)

    def step(x):
        group.zero_grad()
        loss = loss_of(ours, x)
        loss.backward()
        return loss.realize(*group.schedule_step())

    step = TinyJit(step) if jit else step
    for x in torch.linspace(-1, 1, STEPS):
        loss = loss_of(theirs, x)
        loss.backward()
        for optimizer in optimizers:
            optimizer.step()
            optimizer.zero_grad()
        assert_same(step(to_ours(x)), loss)
    for our, their in zip(ours, theirs, strict=True):
        assert_same(our, their)
