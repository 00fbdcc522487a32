"""The rows of the table. To add one, write a function here."""

from collections.abc import Callable

import torch
from torch import nn, randn
from torch.nn import functional

import models
from libtg import Tensor
from sides import Pair, gradients, inference, training

Workload = Callable[[], Pair]
WORKLOADS: dict[str, Workload] = {}


def row(name: str) -> Callable[[Workload], Workload]:
    return lambda workload: WORKLOADS.setdefault(name, workload)


def batches(*shape: int) -> list[tuple[torch.Tensor, torch.Tensor]]:
    """A few batches of 128, so that the compared steps see both new data and data again."""
    return [(torch.rand(128, *shape), torch.randint(10, (128,))) for _ in range(4)]


@row("matmul 1024x1024x1024")
def matmul() -> Pair:
    return inference(Tensor.matmul, torch.matmul, [randn(1024, 1024), randn(1024, 1024)])


@row("matmul 1x4096 by 4096x4096")
def vector_by_matrix() -> Pair:
    return inference(Tensor.matmul, torch.matmul, [randn(1, 4096)], [randn(4096, 4096)])


@row("linear 128x768 to 3072, bias, erf GELU")
def linear() -> Pair:
    return inference(
        lambda x, w, b: x.linear(w.T, b).gelu("none"),
        lambda x, w, b: functional.gelu(functional.linear(x, w, b)),
        [randn(128, 768)],
        [randn(3072, 768), randn(3072)],
    )


@row("gelu(x*a+b)*x, three 4M inputs")
def elementwise() -> Pair:
    return inference(
        lambda x, a, b: (x * a + b).gelu("none") * x,
        lambda x, a, b: functional.gelu(x * a + b) * x,
        [randn(1 << 22) for _ in range(3)],
    )


@row("softmax 4096x1024")
def softmax() -> Pair:
    return inference(Tensor.softmax, lambda x: x.softmax(-1), [randn(4096, 1024)])


@row("layer norm 4096x1024")
def layer_norm() -> Pair:
    return inference(
        lambda x, w, b: x.layernorm() * w + b,
        lambda x, w, b: functional.layer_norm(x, [1024], w, b),
        [randn(4096, 1024)],
        [randn(1024), randn(1024)],
    )


@row("conv 3x3, 64 to 64, 1x56x56, bias, ReLU")
def convolution() -> Pair:
    return inference(
        lambda x, w, b: x.conv2d(w, b, padding=1).relu(),
        lambda x, w, b: functional.conv2d(x, w, b, padding=1).relu_(),
        [randn(1, 64, 56, 56)],
        [randn(64, 64, 3, 3), randn(64)],
    )


@row("attention, 12 heads, 512 tokens, 64 wide")
def attention() -> Pair:
    inputs = [randn(1, 12, 512, 64) for _ in range(3)]
    return inference(
        Tensor.scaled_dot_product_attention, functional.scaled_dot_product_attention, inputs
    )


@row("ResNet-18, batch 1")
def resnet() -> Pair:
    return inference(models.resnet, models.resnet, [randn(1, 3, 224, 224)], models.resnet_weights())


@row("MiniLM-L6, 128 tokens")
def minilm() -> Pair:
    tokens = torch.randint(models.MINILM_WORDS, (1, 128))
    return inference(models.minilm, models.minilm, [tokens], models.minilm_weights(128))


@row("embedding of 512 tokens in 50,000x256, with its gradient")
def embedding() -> Pair:
    inputs = [torch.randint(50_000, (512,)), randn(50_000, 256)]
    return gradients(lambda tokens, weight: weight[tokens], functional.embedding, inputs)


@row("sort of 1M numbers, with indices")
def sort() -> Pair:
    return inference(Tensor.sort, lambda x: x.sort(stable=True), [randn(1_000_000)])


@row("cumsum of 1M numbers")
def cumsum() -> Pair:
    return inference(Tensor.cumsum, lambda x: x.cumsum(0), [randn(1_000_000)])


@row("Adam step, MLP 784-256-10, batch 128")
def mlp_step() -> Pair:
    def ours(x: Tensor, w1: Tensor, b1: Tensor, w2: Tensor, b2: Tensor) -> Tensor:
        return x.linear(w1.T, b1).relu().linear(w2.T, b2)

    model = nn.Sequential(nn.Linear(784, 256), nn.ReLU(), nn.Linear(256, 10))
    return training(ours, model, batches(784))


@row("Adam step, the demo's CNN, batch 128")
def cnn_step() -> Pair:
    def ours(x: Tensor, *parameters: Tensor) -> Tensor:
        for weight, bias in (parameters[0:2], parameters[2:4]):
            x = x.conv2d(weight, bias).relu().max_pool2d()
        return x.flatten(1).linear(parameters[4].T, parameters[5])

    model = nn.Sequential(
        *(nn.Conv2d(1, 32, 3), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Conv2d(32, 64, 3), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Flatten(), nn.Linear(1600, 10)),
    )
    return training(ours, model, batches(1, 28, 28))
