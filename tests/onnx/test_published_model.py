"""A published model, through the runner and as one compiled file."""

import shutil
import subprocess

import numpy as np
import pytest
from huggingface_hub import hf_hub_download

from libtg import Tensor
from libtg.nn.onnx import OnnxRunner
from libtg.nn.state import safe_load, safe_save
from models import assert_matches_onnx_runtime


@pytest.fixture(scope="module")
def minilm():
    return hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")


def tokens(batch, length):
    ids = np.random.default_rng(0).integers(1000, 30000, (batch, length))
    mask = np.int64(np.arange(length) < length - np.arange(batch)[:, None])
    return {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}


def test_the_runner(minilm):
    assert_matches_onnx_runtime(OnnxRunner(minilm)(tokens(2, 9)), minilm, tokens(2, 9))


def test_one_compiled_file_takes_any_batch_and_length(minilm, tmp_path):
    tg = shutil.which("tg")
    model, given, results = (tmp_path / n for n in ("m.tg", "in.safetensors", "out.safetensors"))
    subprocess.run([tg, "compile", minilm, "-o", model], check=True)
    for inputs in (tokens(1, 1), tokens(3, 17), tokens(1, 512)):
        safe_save({name: Tensor(array) for name, array in inputs.items()}, given)
        command = [tg, "run", "--trust", "--context", "compiler=off", model, given, "-o", results]
        subprocess.run(command, check=True)
        assert_matches_onnx_runtime(safe_load(results), minilm, inputs)
