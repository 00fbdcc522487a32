"""What transformers computes from the same files, and pictures to try."""

import math
import re

import numpy as np
import torch
import transformers
from PIL import Image

torch.set_grad_enabled(False)


def greedy_tokens(model, prompt, steps):
    tokens = torch.tensor([prompt])
    mask = torch.ones_like(tokens)
    rows = model.generate(tokens, attention_mask=mask, max_new_tokens=steps, do_sample=False)
    return rows[0].tolist()


def perplexity(model, tokens):
    total, size = 0.0, model.config.n_positions
    for first in range(0, len(tokens) - 1, size):
        window = torch.tensor(tokens[first : first + size + 1])
        logits = model(window[None, :-1]).logits[0]
        total += float(torch.nn.functional.cross_entropy(logits, window[1:], reduction="sum"))
    return math.exp(total / (len(tokens) - 1))


def new_resnet(**sizes):
    return transformers.ResNetForImageClassification(transformers.ResNetConfig(**sizes)).eval()


def timm_name(name):
    """Of one of the weights of transformers' ResNet."""
    kinds = {"convolution": ("conv", 0), "normalization": ("bn", 1)}
    for pattern, replacement in [
        (r"resnet\.embedder\.embedder\.(\w+)", lambda m: f"{kinds[m[1]][0]}1"),
        (r"resnet\.encoder\.stages\.(\d)\.layers", lambda m: f"layer{int(m[1]) + 1}"),
        (r"layer\.(\d)\.(\w+)", lambda m: f"{kinds[m[2]][0]}{int(m[1]) + 1}"),
        (r"shortcut\.(\w+)", lambda m: f"downsample.{kinds[m[1]][1]}"),
        (r"classifier\.1", "fc"),
    ]:
        name = re.sub(pattern, replacement, name)
    return name


def resnet_logits(model, path, side, crop):
    """With timm's preparation of a picture."""
    picture = Image.open(path).convert("RGB")
    shorter = math.floor(side / crop)
    size = [shorter * length // min(picture.size) for length in picture.size]
    left, top = (round((length - side) / 2) for length in size)
    square = picture.resize(size, Image.BICUBIC).crop((left, top, left + side, top + side))
    x = (np.array(square) / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    return model(torch.tensor(x).float().permute(2, 0, 1)[None]).logits[0].numpy()


PATTERNS = {
    "checks": lambda y, x: np.sin(y) * np.sin(x),
    "rings and r\xe4der": lambda y, x: np.sin(np.hypot(y - y.mean(), x - x.mean())),
    "stripes": lambda y, x: np.sin(y + 0 * x),
}


def draw_patterns(folder, count, seed):
    """A folder of JPEG and PNG files for each pattern, in random sizes, periods and shades."""
    random = np.random.default_rng(seed)
    for name, pattern in PATTERNS.items():
        (folder / name).mkdir(parents=True)
        for i in range(count):
            y, x = np.indices(random.integers(64, 96, 2)) / random.uniform(2, 2.5)
            dark, light = random.integers(0, 60, 3), random.integers(200, 256, 3)
            pixels = np.where(pattern(y, x)[..., None] > 0, dark, light).astype(np.uint8)
            Image.fromarray(pixels).save(folder / name / f"{i}.{('png', 'JPG')[i % 2]}")
    return sorted(folder.glob("*/*"))


def accuracy(output, pictures):
    """Of what `resnet --top 1` printed for pictures in folders that are named for their classes."""
    guesses = re.findall(r"^ +[\d.]+%  (.*)$", output, re.MULTILINE)
    right = [guess == path.parent.name for guess, path in zip(guesses, pictures, strict=True)]
    return sum(right) / len(right)
