"""Turns one model, written for each library, into two things that can be compared and timed."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch

from capi import Handle, Libtg, handles

# Enough calls to see the JIT's plain run, its capture and several replays.
COMPARED_CALLS = 6
LEARNING_RATE = 2e-3


@dataclass(frozen=True)
class Side:
    run: Callable[[], object]  # one call, as it is timed
    result: Callable[[], torch.Tensor]  # one call, and its output


@dataclass(frozen=True)
class Pair:
    libtg: Side
    pytorch: Side
    tolerance: float  # a share of PyTorch's largest output

    def disagreement(self) -> str | None:
        for call in range(1, COMPARED_CALLS + 1):
            ours, theirs = self.libtg.result(), self.pytorch.result()
            if ours.shape != theirs.shape:
                return f"shape {tuple(ours.shape)}, not {tuple(theirs.shape)}"
            error = float((ours - theirs).abs().max() / theirs.abs().max())
            if not error <= self.tolerance:  # NaN fails too
                return f"call {call} is off by {error:.1e}"
        return None


def libtg_side(
    tg: Libtg, function: Callable[..., Handle], batches: Sequence[Sequence[torch.Tensor]]
) -> Side:
    call = tg.jit(function)
    inputs = itertools.cycle([handles([tg.tensor(x) for x in batch]) for batch in batches])

    def result() -> torch.Tensor:
        with tg.scope():
            return tg.read(call(next(inputs)))

    return Side(lambda: tg.do("release", call(next(inputs))), result)


def inference(
    tg: Libtg,
    ours: Callable[..., Handle],
    theirs: Callable[..., torch.Tensor],
    inputs: Sequence[torch.Tensor],
    weights: Sequence[torch.Tensor] = (),
) -> Pair:
    """Both functions take the inputs, then the weights. Only inputs are the JIT's arguments."""
    state = [tg.tensor(weight) for weight in weights]

    def pytorch() -> torch.Tensor:
        return theirs(*inputs, *weights)  # nothing requires a gradient, so none is recorded

    libtg = libtg_side(tg, lambda *arguments: ours(*arguments, *state), [inputs])
    # Float32 sums of thousands of terms, taken in different orders.
    return Pair(libtg, Side(pytorch, pytorch), tolerance=1e-5)


def training(
    tg: Libtg,
    ours: Callable[..., Handle],
    model: torch.nn.Module,
    batches: Sequence[Sequence[torch.Tensor]],
) -> Pair:
    """Adam steps on the cross entropy. `ours` takes a batch, then the model's parameters."""
    # PyTorch keeps a linear layer's weight as (out, in), and libtg as (in, out).
    parameters = [tg.tensor(p.T if p.dim() == 2 else p) for p in model.parameters()]
    our_adam = tg("adam", *handles(parameters), LEARNING_RATE, None)
    their_adam = torch.optim.Adam(model.parameters(), LEARNING_RATE)
    their_batches = itertools.cycle(batches)

    def libtg(x: Handle, labels: Handle) -> Handle:
        loss = tg("cross_entropy", ours(x, *parameters), labels, None)
        tg.do("backward", loss)
        tg.do("optimizer_step", our_adam)
        tg.do("optimizer_zero_grad", our_adam)
        return loss

    def pytorch() -> torch.Tensor:
        x, labels = next(their_batches)
        loss = torch.nn.functional.cross_entropy(model(x), labels)
        loss.backward()
        their_adam.step()
        their_adam.zero_grad()
        return loss.detach()

    # Adam makes a full step of a gradient that is only rounding, so losses drift further apart.
    return Pair(libtg_side(tg, libtg, batches), Side(pytorch, pytorch), tolerance=1e-3)
