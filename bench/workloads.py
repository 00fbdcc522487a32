"""The rows of the table. To add one, write a function here."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import torch
from torch import nn, randn
from torch.nn import functional

import models
from settings import PEERS, PYTORCH
from tasks import Gradients, Inference, Task, Training

Maker = TypeVar("Maker", bound=Callable[[], Task])


@dataclass(frozen=True)
class Workload:
    name: str
    make: Callable[[], Task]
    target: float | None = None  # for the fastest peer's time over libtg's
    peers: tuple[str, ...] = tuple(PEERS.values())
    on_cards: bool = False  # whether it is also timed on a GPU
    from_c: bool = False  # whether libtg's side is call.c


WORKLOADS: list[Workload] = []


def row(name: str, target: float | None = None, **traits: Any) -> Callable[[Maker], Maker]:
    def add(make: Maker) -> Maker:
        WORKLOADS.append(Workload(name, make, target, **traits))
        return make

    return add


def batches(*shape: int) -> list[tuple[torch.Tensor, torch.Tensor]]:
    """A few batches of 128, so that the compared steps see both new data and data again."""
    return [(torch.rand(128, *shape), torch.randint(10, (128,))) for _ in range(4)]


@row("matmul 1024x1024x1024", 1.0, on_cards=True)
def matmul() -> Inference:
    return Inference(lambda a, b: a @ b, torch.matmul, [randn(1024, 1024), randn(1024, 1024)])


@row("matmul 1x4096 by 4096x4096", 1.0)
def vector_by_matrix() -> Inference:
    return Inference(lambda a, b: a @ b, torch.matmul, [randn(1, 4096)], [randn(4096, 4096)])


@row("linear 128x768 to 3072, bias, erf GELU", 1.1)
def linear() -> Inference:
    return Inference(
        lambda x, w, b: x.linear(w.T, b).gelu("none"),
        lambda x, w, b: functional.gelu(functional.linear(x, w, b)),
        [randn(128, 768)],
        [randn(3072, 768), randn(3072)],
    )


@row("gelu(x*a+b)*x, three 4M inputs", 1.4)
def elementwise() -> Inference:
    return Inference(
        lambda x, a, b: (x * a + b).gelu("none") * x,
        lambda x, a, b: functional.gelu(x * a + b) * x,
        [randn(1 << 22) for _ in range(3)],
    )


@row("softmax 4096x1024", 1.0)
def softmax() -> Inference:
    return Inference(lambda x: x.softmax(), lambda x: x.softmax(-1), [randn(4096, 1024)])


@row("layer norm 4096x1024", 1.1)
def layer_norm() -> Inference:
    return Inference(
        lambda x, w, b: x.layernorm() * w + b,
        lambda x, w, b: functional.layer_norm(x, [1024], w, b),
        [randn(4096, 1024)],
        [randn(1024), randn(1024)],
    )


@row("conv 3x3, 64 to 64, 1x56x56, bias, ReLU", 1.3)
def convolution() -> Inference:
    return Inference(
        lambda x, w, b: x.conv2d(w, b, padding=1).relu(),
        lambda x, w, b: functional.conv2d(x, w, b, padding=1).relu_(),
        [randn(1, 64, 56, 56)],
        [randn(64, 64, 3, 3), randn(64)],
    )


@row("attention, 12 heads, 512 tokens, 64 wide", 1.15)
def attention() -> Inference:
    inputs = [randn(1, 12, 512, 64) for _ in range(3)]
    return Inference(
        lambda q, k, v: q.scaled_dot_product_attention(k, v),
        functional.scaled_dot_product_attention,
        inputs,
    )


@row("ResNet-18, batch 1", 1.3, on_cards=True)
def resnet() -> Inference:
    return Inference(models.resnet, models.resnet, [randn(1, 3, 224, 224)], models.resnet_weights())


@row("MiniLM-L6, 128 tokens", 1.15)
def minilm() -> Inference:
    tokens = torch.randint(models.MINILM_WORDS, (1, 128))
    return Inference(models.minilm, models.minilm, [tokens], models.minilm_weights(128))


@row("Adam step, MLP 784-256-10, batch 128", 2.0)
def mlp_step() -> Training:
    def ours(x: Any, w1: Any, b1: Any, w2: Any, b2: Any) -> Any:
        return x.linear(w1.T, b1).relu().linear(w2.T, b2)

    model = nn.Sequential(nn.Linear(784, 256), nn.ReLU(), nn.Linear(256, 10))
    return Training(ours, model, batches(784))


@row("Adam step, the demo's CNN, batch 128", 2.5, on_cards=True)
def cnn_step() -> Training:
    def ours(x: Any, *parameters: Any) -> Any:
        for weight, bias in (parameters[0:2], parameters[2:4]):
            x = x.conv2d(weight, bias).relu().max_pool2d()
        return x.flatten(1).linear(parameters[4].T, parameters[5])

    model = nn.Sequential(
        *(nn.Conv2d(1, 32, 3), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Conv2d(32, 64, 3), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Flatten(), nn.Linear(1600, 10)),
    )
    return Training(ours, model, batches(1, 28, 28))


@row("the same call from Python", peers=(PYTORCH,))
@row("one call of a*b+c on 16 numbers, libtg from C", 5, from_c=True)
def call() -> Inference:
    return Inference(lambda a, b, c: a * b + c, lambda a, b, c: a * b + c, list(randn(3, 16)))


@row("embedding of 512 tokens in 50,000x256, with its gradient", peers=(PYTORCH,))
def embedding() -> Gradients:
    inputs = [torch.randint(50_000, (512,)), randn(50_000, 256)]
    return Gradients(lambda tokens, weight: weight[tokens], functional.embedding, inputs)


@row("sort of 1M numbers, with indices", peers=(PYTORCH,))
def sort() -> Inference:
    return Inference(lambda x: x.sort(), lambda x: x.sort(stable=True), [randn(1_000_000)])


@row("cumsum of 1M numbers", peers=(PYTORCH,))
def cumsum() -> Inference:
    return Inference(lambda x: x.cumsum(), lambda x: x.cumsum(0), [randn(1_000_000)])
