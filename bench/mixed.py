"""A seeded suite of random shapes and operations, whose job is to find cliffs."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
from torch.nn import functional

from tasks import Function, Gradients, Inference, Task

PRIMES = [3, 7, 13, 31, 61, 127, 251, 509, 1021, 2039, 4093]


@dataclass(frozen=True)
class Case:
    name: str
    shapes: list[tuple[int, ...]]
    theirs: Function
    ours: Function | None = None  # if it is written differently
    weights: int = 0  # how many of the last operands stay the same from call to call


def size(draw: random.Random, low: int, high: int) -> int:
    """A prime, a round number or any other, evenly on a logarithmic scale."""
    any_size = round(low * (high / low) ** draw.random())
    prime = min(PRIMES, key=lambda each: abs(each - any_size))
    choices = [any_size, prime, any_size // 16 * 16]
    return draw.choice([each for each in choices if low <= each <= high])


def tensor_shape(draw: random.Random) -> tuple[int, ...]:
    """Of two to four axes, with about a million elements."""
    sizes = [size(draw, 3, 128) for _ in range(draw.randint(1, 3))]
    rest = size(draw, 1 << 18, 1 << 22)
    for each in sizes:
        rest //= each
    sizes.insert(draw.randint(0, len(sizes)), max(rest, 2))
    return tuple(sizes)


def matmul(draw: random.Random) -> Case:
    rows = size(draw, 1, 12) if draw.random() < 0.3 else size(draw, 16, 1024)
    depth, columns = size(draw, 32, 2048), size(draw, 16, 2048)
    left, right = draw.random() < 0.3, draw.random() < 0.5
    return Case(
        f"matmul {rows}x{depth}{'T' * left} by {depth}x{columns}{'T' * right}",
        [(depth, rows) if left else (rows, depth), (columns, depth) if right else (depth, columns)],
        lambda a, b: (a.T if left else a) @ (b.T if right else b),
        weights=draw.randint(0, 1),
    )


def batched_matmul(draw: random.Random) -> Case:
    count = size(draw, 16, 1024)
    rows, depth, columns = (size(draw, 3, 64) for _ in range(3))
    shapes = [(count, rows, depth), (count, depth, columns)]
    return Case(f"batched matmul {shapes[0]} by {shapes[1]}", [*shapes], lambda a, b: a @ b)


def batched_transposed_matmul(draw: random.Random) -> Case:
    count = size(draw, 4, 256)
    rows, depth, columns = (size(draw, 3, 128) for _ in range(3))
    shapes = [(count, rows, depth), (count, columns, depth)]
    name = f"batched matmul {shapes[0]} by {shapes[1]}T"
    return Case(name, [*shapes], lambda a, b: a @ b.transpose(1, 2))


def dense_block(draw: random.Random) -> Case:
    rows, width, hidden = size(draw, 1, 512), size(draw, 32, 768), size(draw, 32, 2048)
    name = draw.choice(["relu", "sigmoid", "tanh"])
    return Case(
        f"residual {name} block of {rows}x{width} through {hidden}",
        [(rows, width), (width, hidden), (hidden,), (hidden, width)],
        lambda x, up, bias, down: x + getattr(x @ up * width**-0.5 + bias, name)() @ down,
        weights=3,
    )


def convolution(draw: random.Random) -> Case:
    kind = draw.choice(["plain", "strided", "dilated", "grouped", "depthwise"])
    inputs, outputs, side = size(draw, 3, 128), size(draw, 8, 128), size(draw, 7, 64)
    taps = draw.choice([3, 3, 5] if kind in ("dilated", "depthwise") else [1, 3, 3, 5])
    groups = {"grouped": draw.choice([2, 4, 8]), "depthwise": inputs}.get(kind, 1)
    each_in, each_out = (
        (1, 1) if kind == "depthwise" else (-(-n // groups) for n in (inputs, outputs))
    )
    how = {
        "groups": groups,
        "stride": 2 if kind == "strided" else 1,
        "dilation": 2 if kind == "dilated" else 1,
        "padding": taps - 1 if kind == "dilated" else taps // 2,
    }
    image = (size(draw, 1, 16), groups * each_in, side, side)
    weight = (groups * each_out, each_in, taps, taps)
    return Case(
        f"{kind} conv {image} with {weight}",
        [image, weight],
        partial(functional.conv2d, **how),
        lambda x, w: x.conv2d(w, **how),
        weights=1,
    )


def pooling(draw: random.Random) -> Case:
    name, side = draw.choice(["max_pool2d", "avg_pool2d"]), size(draw, 14, 112)
    window, stride, padding = draw.choice([(2, 2, 0), (3, 2, 1), (3, 1, 1)])
    shape = (size(draw, 1, 16), size(draw, 8, 128), side, side)
    return Case(
        f"{name} {window}/{stride} of {shape}",
        [shape],
        lambda x: getattr(functional, name)(x, window, stride, padding),
        lambda x: getattr(x, name)(window, stride, padding=padding),
    )


def reduction(draw: random.Random) -> Case:
    name = draw.choice(["sum", "mean", "max", "var", "softmax", "log_softmax"])
    shape = tensor_shape(draw)
    axis = draw.randrange(len(shape))
    return Case(
        f"{name} over axis {axis} of {shape}",
        [shape],
        lambda x: getattr(x, "amax" if name == "max" else name)(axis),
        lambda x: getattr(x, name)(axis),
    )


def wide_reduction(draw: random.Random) -> Case:
    name, shape = draw.choice(["sum", "mean", "min"]), tensor_shape(draw)
    axes = tuple(sorted(draw.sample(range(len(shape)), draw.randint(2, len(shape)))))
    # Of squares, since a sum near 0 has no scale to judge its error by.
    return Case(
        f"{name} of squares over axes {axes} of {shape}",
        [shape],
        lambda x: getattr(x * x, "amin" if name == "min" else name)(axes),
        lambda x: getattr(x * x, name)(axes),
    )


def layer_norm(draw: random.Random) -> Case:
    width = size(draw, 16, 4096)
    rows = size(draw, 1 << 16, 1 << 22) // width
    return Case(
        f"layer norm {rows}x{width}",
        [(rows, width), (width,), (width,)],
        lambda x, w, b: functional.layer_norm(x, [width], w, b),
        lambda x, w, b: x.layernorm() * w + b,
        weights=2,
    )


def transpose(draw: random.Random) -> Case:
    shape = tensor_shape(draw)
    order = list(range(len(shape)))
    while order == sorted(order):
        draw.shuffle(order)
    return Case(f"permute {shape} by {order}", [shape], lambda x: x.permute(order).contiguous())


def attention(draw: random.Random) -> Case:
    shape = (size(draw, 1, 4), size(draw, 2, 12), size(draw, 32, 768), draw.choice([32, 64, 80]))
    causal = draw.random() < 0.6
    return Case(
        f"{'causal ' * causal}attention {shape}",
        [shape] * 3,
        partial(functional.scaled_dot_product_attention, is_causal=causal),
        lambda q, k, v: q.scaled_dot_product_attention(k, v, is_causal=causal),
    )


KINDS = [
    matmul,
    convolution,
    reduction,
    batched_matmul,
    pooling,
    convolution,
    transpose,
    attention,
    reduction,
    matmul,
    batched_transposed_matmul,
    wide_reduction,
    dense_block,
    layer_norm,
]


def task_for(case: Case, with_gradients: bool) -> Task:
    operands = [torch.randn(shape) for shape in case.shapes]
    ours = case.ours or case.theirs
    if with_gradients:
        return Gradients(ours, case.theirs, operands)
    inputs = len(operands) - case.weights
    return Inference(ours, case.theirs, operands[:inputs], operands[inputs:])


def cases(seed: int, count: int) -> dict[str, Callable[[], Task]]:
    """The same seed gives the same cases, and a larger count only adds to them."""
    draw, found = random.Random(seed), {}
    for number in range(count):
        case = KINDS[number % len(KINDS)](draw)
        with_gradients = draw.random() < 0.4
        name = f"#{number} {case.name}{', with gradients' * with_gradients}"
        found[name] = partial(task_for, case, with_gradients)
    return dict(found)
