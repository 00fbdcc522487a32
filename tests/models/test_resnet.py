"""The ResNet example beside transformers' ResNet, with tiny random weights."""

import json

import numpy as np
import pytest
import references
import torch
from PIL import Image
from programs import numbers, refusal, run
from safetensors.torch import save_file

SIDE, CROP = 32, 0.8


def write_model(folder, layer_type):
    torch.manual_seed(0)
    sizes = {"embedding_size": 16, "hidden_sizes": [16, 24, 32, 64], "depths": [2, 1, 1, 1]}
    model = references.new_resnet(layer_type=layer_type, num_labels=7, **sizes)
    for tensor in model.state_dict().values():
        if tensor.ndim == 1:  # the norms would otherwise change nothing
            tensor += 0.1 * torch.randn_like(tensor)
    weights = {references.timm_name(name): tensor for name, tensor in model.state_dict().items()}
    save_file(weights, folder / "model.safetensors")
    config = {"pretrained_cfg": {"input_size": [3, SIDE, SIDE], "crop_pct": CROP}}
    (folder / "config.json").write_text(json.dumps(config))
    return model


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny")
    return folder, write_model(folder, "basic")


def draw_noise(path, width, height, mode="RGB"):
    pixels = np.random.default_rng(0).integers(0, 256, (height, width, 3), dtype=np.uint8)
    Image.fromarray(pixels).convert(mode).save(path)
    return path


def error_of(folder, model, pictures):
    logits = numbers(run("resnet", "--model", folder, "--logits", *pictures))
    expected = np.array([references.resnet_logits(model, path, SIDE, CROP) for path in pictures])
    return np.abs(logits - expected).max() / np.abs(expected).max()


@pytest.mark.parametrize("layer_type", ["basic", "bottleneck"])
def test_logits_are_the_same_for_pictures_that_need_no_scaling(tmp_path, layer_type):
    model = write_model(tmp_path, layer_type)
    kinds = [(40, 40, "RGB"), (57, 40, "RGBA"), (40, 51, "L"), (40, 40, "P")]
    pictures = [draw_noise(tmp_path / f"{kind[2]}.png", *kind) for kind in kinds]
    assert error_of(tmp_path, model, pictures) < 1e-4


def test_scaled_pictures_differ_only_by_the_rounding_of_pixels(tiny, tmp_path):
    sizes = [(301, 203), (90, 170), (1, 1)]
    pictures = [draw_noise(tmp_path / f"{size[0]}.png", *size) for size in sizes]
    assert error_of(*tiny, pictures) < 0.01


def test_the_likeliest_classes_are_named(tiny, tmp_path):
    folder, model = tiny
    picture = draw_noise(tmp_path / "noise.png", 40, 40)
    chances = torch.tensor(references.resnet_logits(model, picture, SIDE, CROP)).softmax(0).topk(2)
    names = "".join(f"name {i}\r\n" for i in range(7)).encode()
    printed = run("resnet", "--model", folder, "--labels", "-", "--top", 2, picture, stdin=names)
    expected = [f"  {100 * chance:5.1f}%  name {i}" for chance, i in zip(*chances, strict=True)]
    assert printed.splitlines() == [str(picture), *expected]


def test_a_fine_tuned_model_is_saved_and_knows_new_pictures(tiny, tmp_path):
    references.draw_patterns(tmp_path / "train", 16, seed=1)
    (tmp_path / "train/checks/notes.txt").write_text("no picture")
    saved = tmp_path / "patterns.tg"
    options = ["--stages", 4, "--epochs", 25, "--save", saved]
    run("resnet", "--model", tiny[0], "--train", tmp_path / "train", *options)
    unseen = references.draw_patterns(tmp_path / "test", 10, seed=2)
    assert references.accuracy(run("resnet", "--saved", saved, "--top", 1, *unseen), unseen) >= 0.9


def test_mistakes_are_named(tiny, tmp_path):
    command = ["resnet", "--model", tiny[0]]
    picture = draw_noise(tmp_path / "noise.png", 40, 40)
    assert "2 names for 7" in refusal(1, *command, "--labels", "-", picture, stdin=b"a\nb\n")
    assert "two or more classes" in refusal(1, *command, "--train", tmp_path, picture)
    (tmp_path / "empty").mkdir()
    assert "empty holds no pictures" in refusal(1, *command, "--train", tmp_path, picture)
    picture.write_bytes(picture.read_bytes()[:100])
    assert "noise.png" in refusal(1, *command, picture)
    assert "--stages" in refusal(2, *command, "--stages", 5, picture)
