"""The examples on the published GPT-2 and ResNet-18, beside transformers. Prints its figures."""

import os
from pathlib import Path

import numpy as np
import pytest
import references
import transformers
from PIL import Image
from programs import ROOT, fetch, numbers, run
from safetensors.torch import load_file

GPT2_FILES = ["config.json", "vocab.json", "merges.txt", "model.safetensors"]
PROMPT = "The first thing to know about compilers is"


def load_gpt2(name):
    folder = fetch(name, GPT2_FILES)
    model = transformers.GPT2LMHeadModel.from_pretrained(folder)
    return folder, model, transformers.AutoTokenizer.from_pretrained(folder)


@pytest.mark.parametrize("name", ["openai-community/gpt2", "distilbert/distilgpt2"])
def test_fifty_greedy_tokens_are_the_same(name):
    folder, model, tokenizer = load_gpt2(name)
    prompt = tokenizer.encode(PROMPT)
    expected = references.greedy_tokens(model, prompt, 50)
    assert len(expected) == len(prompt) + 50
    assert run("gpt2", "--model", folder, "--ids", PROMPT).split() == list(map(str, expected))


def test_narrow_weights_keep_the_perplexity():
    folder, model, tokenizer = load_gpt2("openai-community/gpt2")
    text = ROOT / "bench/perplexity.txt"
    expected = references.perplexity(model, tokenizer.encode(text.read_text()))
    print(f"\ntransformers: {expected:.4f}")
    for weights, share in {
        "float32": 1e-4,
        "float16": 2e-3,
        "bfloat16": 0.02,
        "int8": 0.01,
    }.items():
        printed = run("gpt2", "--model", folder, "--weights", weights, "--perplexity", text)
        print(f"{weights} {printed}", end="")
        assert float(printed.split()[1]) == pytest.approx(expected, rel=share)


@pytest.fixture(scope="module")
def resnet():
    return fetch("timm/resnet18.a1_in1k", ["config.json", "model.safetensors"])


def test_resnet_has_the_same_logits_for_a_photograph(resnet, tmp_path):
    sizes = {"hidden_sizes": [64, 128, 256, 512], "depths": [2] * 4, "num_labels": 1000}
    model = references.new_resnet(layer_type="basic", **sizes)
    weights = load_file(resnet / "model.safetensors")
    model.load_state_dict({key: weights[references.timm_name(key)] for key in model.state_dict()})
    photo, scaled = Path(os.environ["TG_TEST_PHOTO"]), tmp_path / "scaled.png"
    Image.open(photo).resize((235, 275)).save(scaled)
    # Decoders and resizers round pixels differently, and the scaled picture needs neither.
    for path, bound in [(scaled, 1e-4), (photo, 0.03)]:
        logits = numbers(run("resnet", "--model", resnet, "--logits", path))[0]
        expected = references.resnet_logits(model, path, 224, 0.95)
        error = np.abs(logits - expected).max() / np.abs(expected).max()
        print(f"\n{path.name}: the logits differ by {error:.1e} of the largest")
        assert error < bound
        assert logits.argmax() == expected.argmax()


def test_resnet_learns_new_classes_from_a_few_pictures(resnet, tmp_path):
    references.draw_patterns(tmp_path / "train", 8, seed=1)
    saved = tmp_path / "patterns.tg"
    print("\n" + run("resnet", "--model", resnet, "--train", tmp_path / "train", "--save", saved))
    unseen = references.draw_patterns(tmp_path / "test", 10, seed=2)
    assert references.accuracy(run("resnet", "--saved", saved, "--top", 1, *unseen), unseen) == 1
