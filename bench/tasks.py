"""The kinds of work that are timed, apart from the library that does them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch

# `ours` is written with the methods that libtg shares with tinygrad, and `theirs` with PyTorch's.
# A tolerance is a share of the reference's largest output.
Function = Callable[..., Any]

LEARNING_RATE = 2e-3


@dataclass(frozen=True)
class Inference:
    """Both functions take the inputs, then the weights, which stay the same from call to call."""

    ours: Function
    theirs: Function
    inputs: Sequence[torch.Tensor]
    weights: Sequence[torch.Tensor] = ()
    # Float32 sums of thousands of terms, taken in different orders.
    tolerance: ClassVar[float] = 1e-5


class Gradients:
    """The result, and the gradient of each float input for a random one of the result."""

    tolerance: ClassVar[float] = Inference.tolerance

    def __init__(self, ours: Function, theirs: Function, inputs: Sequence[torch.Tensor]) -> None:
        self.ours, self.theirs, self.inputs = ours, theirs, inputs
        self.seed = torch.randn_like(theirs(*inputs))
        self.floats = [i for i, x in enumerate(inputs) if x.is_floating_point()]


@dataclass(frozen=True)
class Training:
    """Adam steps on the cross entropy. `ours` takes a batch, then the model's parameters."""

    ours: Function
    model: torch.nn.Module
    batches: Sequence[Sequence[torch.Tensor]]
    # Adam makes a full step of a gradient that is only rounding, so losses drift further apart.
    tolerance: ClassVar[float] = 1e-3


@dataclass(frozen=True)
class OnnxModel:
    path: Path
    tolerance: ClassVar[float] = 1e-4

    def inputs(self) -> dict[str, Any]:
        return dict(np.load(self.path.with_suffix(".npz")))


Task = Inference | Gradients | Training | OnnxModel
