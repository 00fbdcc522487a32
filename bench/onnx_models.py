"""Makes or fetches five models as ONNX files, each with its inputs in a .npz file beside it."""

import argparse
import shutil
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

Inputs = dict[str, torch.Tensor]

OPSET = 17
TOKENS, WORDS = 128, 30522
MINILM_REPOSITORY, MINILM_FILE = "Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"


class FirstOutput(torch.nn.Module):  # type: ignore[misc]
    """Gives a model of `transformers` the positional arguments and one result of an ONNX graph."""

    def __init__(self, model: torch.nn.Module, names: list[str]) -> None:
        super().__init__()
        self.model, self.names = model, names

    def forward(self, *inputs: torch.Tensor) -> Any:
        return self.model(**dict(zip(self.names, inputs, strict=True)))[0]


def picture() -> Inputs:
    return {"pixel_values": torch.randn(1, 3, 224, 224)}


def sentence() -> Inputs:
    words = torch.randint(WORDS, (1, TOKENS))
    return {"input_ids": words, "attention_mask": torch.ones_like(words)}


def typed_sentence() -> Inputs:
    return {**sentence(), "token_type_ids": torch.zeros(1, TOKENS, dtype=torch.int64)}


def make_lifelike(model: torch.nn.Module, inputs: Inputs) -> None:
    """Fresh norms and biases change nothing, so a reader that dropped them would not be caught."""
    for parameter in model.parameters():
        if parameter.ndim == 1:
            parameter += 0.1 * torch.randn_like(parameter)
    norms = [each for each in model.modules() if isinstance(each, torch.nn.BatchNorm2d)]
    for norm in norms:
        norm.momentum = 1.0
        norm.train()
    if norms:
        model(*inputs.values())  # measured statistics keep the activations' scale near 1
    model.eval()


def export(path: Path, inputs: Inputs, *, architecture: str, **settings: Any) -> None:
    import transformers  # which takes seconds, and is not needed once the files exist

    kind = getattr(transformers, architecture)
    inner = kind(kind.config_class(attn_implementation="eager", **settings))
    model = FirstOutput(inner, list(inputs)).eval()
    with torch.no_grad():
        make_lifelike(model, inputs)
    axes = {name: {0: "batch", 1: "length"} for name, x in inputs.items() if x.ndim == 2}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        # The tracing exporter, since most published files came from it.
        torch.onnx.export(
            model,
            tuple(inputs.values()),
            path,
            input_names=list(inputs),
            output_names=["output"],
            dynamic_axes=axes | {"output": axes["input_ids"]} if axes else None,
            opset_version=OPSET,
            dynamo=False,
        )


def fetch_minilm(path: Path, _: Inputs) -> None:
    from huggingface_hub import hf_hub_download

    shutil.copyfile(hf_hub_download(MINILM_REPOSITORY, MINILM_FILE), path)


# MiniLM has its published weights. The others have seeded random ones.
MODELS: dict[str, tuple[Callable[[], Inputs], Callable[[Path, Inputs], None]]] = {
    "resnet18": (
        picture,
        partial(
            export,
            architecture="ResNetForImageClassification",
            layer_type="basic",
            depths=[2, 2, 2, 2],
            hidden_sizes=[64, 128, 256, 512],
            num_labels=1000,
        ),
    ),
    "mobilenetv2": (
        picture,
        partial(
            export,
            architecture="MobileNetV2ForImageClassification",
            tf_padding=False,
            num_labels=1000,
        ),
    ),
    "vit-small": (
        picture,
        partial(
            export,
            architecture="ViTForImageClassification",
            hidden_size=384,
            num_attention_heads=6,
            intermediate_size=1536,
            num_labels=1000,
        ),
    ),
    "minilm": (typed_sentence, fetch_minilm),
    "distilbert": (sentence, partial(export, architecture="DistilBertModel")),
}


def need_model(name: str, folder: Path) -> Path:
    """The model's file, which is made unless the folder has it."""
    path = folder / f"{name}.onnx"
    inputs_path = path.with_suffix(".npz")
    if not (path.exists() and inputs_path.exists()):
        folder.mkdir(parents=True, exist_ok=True)
        make_inputs, write = MODELS[name]
        torch.manual_seed(0)
        inputs = make_inputs()
        write(path, inputs)
        # Last, so that an interrupted export is not taken for a whole one.
        np.savez(inputs_path, **{key: x.numpy() for key, x in inputs.items()})
    return path


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    for model_name in MODELS:
        print(need_model(model_name, folder), flush=True)
