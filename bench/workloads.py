"""The rows of the table. To add one, write a function here, and any new C function in capi.py."""

from collections.abc import Callable

import torch
from torch import nn, randn

from capi import Handle, Libtg, integers
from sides import Pair, inference, training

Workload = Callable[[Libtg], Pair]
WORKLOADS: dict[str, Workload] = {}


def row(name: str) -> Callable[[Workload], Workload]:
    return lambda workload: WORKLOADS.setdefault(name, workload)


def batches(*shape: int) -> list[tuple[torch.Tensor, torch.Tensor]]:
    """A few batches of 128, so that the compared steps see both new data and data again."""
    return [(torch.rand(128, *shape), torch.randint(10, (128,))) for _ in range(4)]


@row("matmul 1024x1024x1024")
def matmul(tg: Libtg) -> Pair:
    inputs = [randn(1024, 1024), randn(1024, 1024)]
    return inference(tg, lambda a, b: tg("matmul", a, b), torch.matmul, inputs)


@row("matmul 1x4096 by 4096x4096")
def vector_by_matrix(tg: Libtg) -> Pair:
    x, weight = randn(1, 4096), randn(4096, 4096)
    return inference(tg, lambda x, w: tg("matmul", x, w), torch.matmul, [x], [weight])


@row("softmax 4096x1024")
def softmax(tg: Libtg) -> Pair:
    return inference(
        tg, lambda x: tg("softmax", x, -1), lambda x: x.softmax(-1), [randn(4096, 1024)]
    )


@row("conv 3x3, 64 to 64, 1x56x56, bias, ReLU")
def convolution(tg: Libtg) -> Pair:
    return inference(
        tg,
        lambda x, w, b: tg("relu", tg("conv2d", x, w, b, b"padding=1")),
        lambda x, w, b: nn.functional.conv2d(x, w, b, padding=1).relu_(),
        [randn(1, 64, 56, 56)],
        [randn(64, 64, 3, 3), randn(64)],
    )


@row("Adam step, MLP 784-256-10, batch 128")
def mlp_step(tg: Libtg) -> Pair:
    def ours(x: Handle, w1: Handle, b1: Handle, w2: Handle, b2: Handle) -> Handle:
        return tg("linear", tg("relu", tg("linear", x, w1, b1)), w2, b2)

    model = nn.Sequential(nn.Linear(784, 256), nn.ReLU(), nn.Linear(256, 10))
    return training(tg, ours, model, batches(784))


@row("Adam step, the demo's CNN, batch 128")
def cnn_step(tg: Libtg) -> Pair:
    def ours(x: Handle, *parameters: Handle) -> Handle:
        for weight, bias in (parameters[0:2], parameters[2:4]):
            x = tg("relu", tg("conv2d", x, weight, bias, None))
            x = tg("max_pool2d", x, *integers([2, 2]), None)
        return tg("linear", tg("flatten", x, 1, -1), *parameters[4:])

    model = nn.Sequential(
        *(nn.Conv2d(1, 32, 3), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Conv2d(32, 64, 3), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Flatten(), nn.Linear(1600, 10)),
    )
    return training(tg, ours, model, batches(1, 28, 28))
