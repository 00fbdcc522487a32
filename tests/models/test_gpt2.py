"""The GPT-2 example beside transformers, with the real tokenizer and tiny random weights."""

import json
import shutil

import pytest
import references
import torch
import transformers
from programs import AWKWARD_TEXTS, fetch, refusal, run

PROMPT = "Once upon a time, in a caf\xe9"
TOKENIZER_FILES = ["vocab.json", "merges.txt"]


@pytest.fixture(scope="module")
def published():
    return fetch("openai-community/gpt2", ["config.json", *TOKENIZER_FILES])


@pytest.fixture(scope="module")
def tokenizer(published):
    return transformers.AutoTokenizer.from_pretrained(published)


def write_model(folder, published, **settings):
    torch.manual_seed(0)
    sizes = {"n_layer": 2, "n_head": 3, "n_embd": 24, "n_positions": 64, "initializer_range": 0.3}
    model = transformers.GPT2LMHeadModel(transformers.GPT2Config(**sizes, **settings)).eval()
    for parameter in model.parameters():  # biases would all be 0, and the norms' weights 1
        parameter += 0.1 * torch.randn_like(parameter)
    model.transformer.wpe.weight *= 8  # or it would repeat a few tokens, which tests little
    model.save_pretrained(folder)
    for name in TOKENIZER_FILES:
        shutil.copy(published / name, folder)
    return model


@pytest.fixture(scope="module")
def tiny(tmp_path_factory, published):
    folder = tmp_path_factory.mktemp("tiny")
    return folder, write_model(folder, published)


def tokens_of(folder, *arguments, stdin=b""):
    return list(map(int, run("gpt2", "--model", folder, "--ids", *arguments, stdin=stdin).split()))


@pytest.mark.parametrize("text", [*AWKWARD_TEXTS, "a\r\n\r\n b\n\n\nc\0d \n"])
def test_any_text_has_the_same_tokens_and_comes_back(published, tokenizer, text):
    arguments = ["--tokens", 0, "--file", "-"]
    assert tokens_of(published, *arguments, stdin=text.encode()) == tokenizer.encode(text)
    assert run("gpt2", "--model", published, *arguments, stdin=text.encode()) == text + "\n"


def test_bytes_that_are_not_utf8_are_printed_as_replacements(published):
    data = b"a\xffb\xe2\x82 c\x80\xf0\x9f"
    printed = run("gpt2", "--model", published, "--tokens", 0, "--file", "-", stdin=data)
    assert printed == data.decode(errors="replace") + "\n"


def test_a_folder_may_have_only_tokenizer_json(tmp_path, tokenizer):
    tokenizer.backend_tokenizer.save(str(tmp_path / "tokenizer.json"))
    text = " ".join(AWKWARD_TEXTS)
    assert tokens_of(tmp_path, "--tokens", 0, text) == tokenizer.encode(text)


@pytest.mark.parametrize("prompt", [PROMPT, "A", ""])
def test_greedy_tokens_are_the_same(tiny, tokenizer, prompt):
    folder, model = tiny
    expected = references.greedy_tokens(model, tokenizer.encode(prompt or "<|endoftext|>"), 50)
    assert len(set(expected)) > 20
    assert tokens_of(folder, prompt) == expected[0 if prompt else 1 :]


def test_other_settings_are_followed(tmp_path, published, tokenizer):
    model = write_model(
        tmp_path,
        published,
        tie_word_embeddings=False,
        activation_function="gelu",
        scale_attn_by_inverse_layer_idx=True,
        layer_norm_epsilon=0.1,
        n_inner=40,
    )
    expected = references.greedy_tokens(model, tokenizer.encode(PROMPT), 50)
    assert tokens_of(tmp_path, PROMPT) == expected


def test_generation_fills_every_position_and_then_stops(tiny, tokenizer):
    folder, model = tiny
    prompt = tokenizer.encode(PROMPT)
    expected = references.greedy_tokens(model, prompt, 65 - len(prompt))
    assert tokens_of(folder, "--tokens", 1000, PROMPT) == expected
    assert "only 64 positions" in refusal(1, "gpt2", "--model", folder, " a" * 65)


def test_samples_follow_the_seed_and_stay_among_the_likeliest(tiny, tokenizer):
    folder, model = tiny
    first, again, other = (
        tokens_of(folder, "--temperature", 1, "--top-k", 3, "--seed", seed, PROMPT)
        for seed in (1, 1, 2)
    )
    assert first == again != other
    start = len(tokenizer.encode(PROMPT))
    likeliest = model(torch.tensor([first])).logits[0, start - 1 : -1].topk(3).indices.tolist()
    ranks = {row.index(token) for row, token in zip(likeliest, first[start:], strict=True)}
    assert ranks == {0, 1, 2}


@pytest.mark.parametrize("weights", ["float32", "float16", "bfloat16", "int8"])
def test_each_dtype_computes_as_if_the_weights_were_rounded(tiny, tokenizer, weights):
    folder, _ = tiny
    model = transformers.GPT2LMHeadModel.from_pretrained(folder)
    for name, weight in model.named_parameters():
        if weight.ndim == 2 and "wpe" not in name:
            scales = weight.abs().amax(0) / 127 if weights == "int8" else 1
            values = (weight / scales).round() if weights == "int8" else weight
            weight.copy_(values.to(getattr(torch, weights)) * scales)
    text = " ".join(AWKWARD_TEXTS[:6])  # several windows
    options = ["--weights", weights]
    printed = run("gpt2", "--model", folder, *options, "--perplexity", "-", stdin=text.encode())
    expected = references.perplexity(model, tokenizer.encode(text))
    assert float(printed.split()[1]) == pytest.approx(expected, rel=1e-4)
    greedy = references.greedy_tokens(model, tokenizer.encode(PROMPT), 50)
    assert tokens_of(folder, *options, PROMPT) == greedy


def test_mistakes_are_named(tiny, tmp_path):
    folder = shutil.copytree(tiny[0], tmp_path / "copy")
    assert "bfloat16" in refusal(2, "gpt2", "--model", folder, "--weights", "int4", "a")
    assert "one prompt" in refusal(2, "gpt2", "--model", folder, "a", "b")
    assert "two tokens" in refusal(1, "gpt2", "--model", folder, "--perplexity", "-", stdin=b"a")
    assert "vocab.json" in refusal(1, "gpt2", "--model", tmp_path, "a")
    config = json.loads((folder / "config.json").read_text())
    for change, cause in [
        ({"n_layer": 3}, "h.2."),
        ({"n_head": 5}, "5 heads"),
        ({"n_positions": 128}, "n_positions"),
        ({"n_embd": "wide"}, "n_embd"),
        ({"model_type": "llama"}, "llama"),
    ]:
        (folder / "config.json").write_text(json.dumps(config | change))
        assert cause in refusal(1, "gpt2", "--model", folder, "a")
