"""The similarity example on MiniLM, beside its own tokenizer and ONNX Runtime."""

import numpy as np
import onnxruntime
import pytest
import tokenizers
from programs import AWKWARD_TEXTS, fetch, numbers, refusal, run

FILES = ["config.json", "tokenizer_config.json", "tokenizer.json", "vocab.txt", "onnx/model.onnx"]
SENTENCES = ["A man is playing a guitar.", "The stock market fell.", "Someone makes music."]


@pytest.fixture(scope="module")
def folder():
    return fetch("Xenova/all-MiniLM-L6-v2", FILES)


@pytest.fixture(scope="module")
def tokenizer(folder):
    tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(512)
    return tokenizer


@pytest.fixture(scope="module")
def embed(folder, tokenizer):
    session = onnxruntime.InferenceSession(folder / "onnx/model.onnx")

    def vector(sentence):
        ids = np.array([tokenizer.encode(sentence).ids])
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        mean = session.run(["last_hidden_state"], inputs)[0][0].mean(0)
        return mean / np.linalg.norm(mean)

    return lambda sentences: np.array([vector(sentence) for sentence in sentences])


@pytest.fixture(scope="module")
def saved(folder, tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "model.tg"
    run("similarity", "--model", folder, "--save", path)
    return path


def test_any_text_has_the_same_tokens(folder, tokenizer):
    texts = [*AWKWARD_TEXTS, "", "two\nlines\r\n", "word " * 600]
    lines = run("similarity", "--model", folder, "--ids", *texts).splitlines()
    assert [list(map(int, line.split())) for line in lines] == [
        tokenizer.encode(text).ids for text in texts
    ]


@pytest.mark.parametrize(
    "sentences",
    [[""], SENTENCES, ["word " * 600], [f"number {'nine ' * (i % 5)}{i}" for i in range(35)]],
    ids=["shortest", "padded", "longest", "two batches"],
)
def test_one_compiled_file_takes_any_batch_and_length(folder, saved, embed, sentences):
    printed = run("similarity", "--model", folder, "--saved", saved, "--vectors", *sentences)
    expected = embed(sentences)
    assert np.abs(numbers(printed) - expected).max() <= 1e-4 * np.abs(expected).max()


@pytest.mark.parametrize(("start", "end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_the_lines_of_a_file_are_compared_with_the_first(folder, saved, embed, start, end):
    text = (start + end.join(SENTENCES) + end).encode()
    printed = run("similarity", "--model", folder, "--saved", saved, "--file", "-", stdin=text)
    scores, names = zip(*(line.split(maxsplit=1) for line in printed.splitlines()), strict=True)
    vectors = embed(SENTENCES)
    assert list(names) == SENTENCES[1:]
    assert list(map(float, scores)) == pytest.approx(vectors[1:] @ vectors[0], abs=1e-4)


def test_int8_weights_make_a_small_file_with_nearly_the_same_vectors(folder, saved, embed):
    small = saved.with_name("small.tg")
    options = ["--weights", "int8", "--save", small, "--vectors"]
    vectors = numbers(run("similarity", "--model", folder, *options, *SENTENCES))
    assert (vectors * embed(SENTENCES)).sum(1).min() > 0.998
    assert small.stat().st_size < 0.28 * saved.stat().st_size


def test_mistakes_are_named(folder):
    command = ["similarity", "--model", folder]
    assert "two sentences" in refusal(2, *command, "alone")
    assert "sentence 2 is not UTF-8" in refusal(1, *command, "--file", "-", stdin=b"a\ncaf\xe9\n")
    assert "not UTF-8" in refusal(1, *command, "--file", "-", stdin="a\nb".encode("utf-16"))
