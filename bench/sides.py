"""Turns one model, written for each library, into two things that can be compared and timed."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch

from libtg import Context, Tensor, TinyJit, nn

# Enough calls to see the JIT's plain run, its capture and several replays.
COMPARED_CALLS = 6
LEARNING_RATE = 2e-3

Function = Callable[..., Any]


@dataclass(frozen=True)
class Pair:
    """Each side makes one call, and gives its tensor or its tensors."""

    libtg: Callable[[], Any]
    pytorch: Callable[[], Any]
    tolerance: float  # a share of PyTorch's largest output

    def disagreement(self) -> str | None:
        for call in range(1, COMPARED_CALLS + 1):
            for ours, theirs in zip(as_tuple(self.libtg()), as_tuple(self.pytorch()), strict=True):
                if ours.shape != theirs.shape:
                    return f"shape {ours.shape}, not {tuple(theirs.shape)}"
                difference = torch.from_numpy(ours.numpy()) - theirs
                error = float(difference.abs().max() / theirs.abs().max())
                if not error <= self.tolerance:  # NaN fails too
                    return f"call {call} is off by {error:.1e}"
        return None


def as_tuple(results: Any) -> tuple[Any, ...]:
    return tuple(results) if isinstance(results, tuple | list) else (results,)


def copied(tensors: Sequence[torch.Tensor]) -> list[Tensor]:
    return [Tensor(x.detach().contiguous().numpy().copy()).realize() for x in tensors]


def jitted(function: Function, batches: Sequence[Sequence[torch.Tensor]]) -> Callable[[], Any]:
    jit, inputs = TinyJit(function), itertools.cycle([copied(batch) for batch in batches])

    def call() -> Any:
        results = jit(*next(inputs))
        Tensor.realize(*as_tuple(results))  # so that no work can hide outside the timing
        return results

    return call


def inference(
    ours: Function,
    theirs: Function,
    inputs: Sequence[torch.Tensor],
    weights: Sequence[torch.Tensor] = (),
) -> Pair:
    """Both functions take the inputs, then the weights. Only inputs are the JIT's arguments."""
    state = copied(weights)
    libtg = jitted(lambda *arguments: ours(*arguments, *state), [inputs])
    # Float32 sums of thousands of terms, taken in different orders.
    return Pair(libtg, lambda: theirs(*inputs, *weights), tolerance=1e-5)


def gradients(ours: Function, theirs: Function, inputs: Sequence[torch.Tensor]) -> Pair:
    """The forward pass, and the gradient of each float input for a random one of the result."""
    floats = [i for i, x in enumerate(inputs) if x.is_floating_point()]
    seed = torch.randn_like(theirs(*inputs))
    marked = [x.clone().requires_grad_(x.is_floating_point()) for x in inputs]

    def libtg(seed: Tensor, *arguments: Tensor) -> Any:
        return ours(*arguments).gradient(*(arguments[i] for i in floats), gradient=seed)

    def pytorch() -> Any:
        return torch.autograd.grad(theirs(*marked), [marked[i] for i in floats], seed)

    return Pair(jitted(libtg, [[seed, *inputs]]), pytorch, tolerance=1e-5)


def training(
    ours: Function, model: torch.nn.Module, batches: Sequence[Sequence[torch.Tensor]]
) -> Pair:
    """Adam steps on the cross entropy. `ours` takes a batch, then the model's parameters."""
    parameters = copied(list(model.parameters()))
    our_adam = nn.optim.Adam(parameters, LEARNING_RATE)
    their_adam = torch.optim.Adam(model.parameters(), LEARNING_RATE)
    their_batches = itertools.cycle(batches)

    def libtg(x: Tensor, labels: Tensor) -> Tensor:
        with Context(TRAINING=1):
            loss: Tensor = ours(x, *parameters).cross_entropy(labels)
            loss.backward()
            our_adam.step()
            our_adam.zero_grad()
        return loss

    def pytorch() -> torch.Tensor:
        x, labels = next(their_batches)
        loss = torch.nn.functional.cross_entropy(model(x), labels)
        loss.backward()
        their_adam.step()
        their_adam.zero_grad()
        return loss.detach()

    # Adam makes a full step of a gradient that is only rounding, so losses drift further apart.
    return Pair(jitted(libtg, batches), pytorch, tolerance=1e-3)
