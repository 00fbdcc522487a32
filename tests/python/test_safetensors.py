"""nn.state's files, and the names that it gives."""

import json
import struct
from collections import namedtuple

import pytest
import safetensors.torch
import torch
from compare import assert_same, to_ours

from libtg import Tensor, dtypes, errors, nn
from libtg.nn.state import get_state_dict, load_state_dict, safe_load, safe_load_metadata, safe_save


def file_of(data, padding=0, **tensors):
    entries = {
        name: dict(zip(("dtype", "shape", "data_offsets"), x, strict=True))
        for name, x in tensors.items()
    }
    header = json.dumps(entries).encode()
    header += b" " * (-len(header) % 8 + padding)
    return Tensor(struct.pack("<Q", len(header)) + header + data)


def test_rank_0_and_empty_tensors_load():
    loaded = safe_load(
        file_of(struct.pack("<f", 2.5), a=("F32", [], [0, 4]), b=("F32", [0, 3], [4, 4]))
    )
    assert (loaded["a"].tolist(), loaded["b"].shape) == (2.5, (0, 3))


def test_misaligned_data_loads():
    data = b"\7" + struct.pack("<2f", 1.5, -2)
    loaded = safe_load(file_of(data, padding=1, a=("U8", [1], [0, 1]), b=("F32", [2], [1, 9])))
    assert (loaded["a"].tolist(), (loaded["b"] * 2).tolist()) == ([7], [3, -4])


@pytest.mark.parametrize("load", [safe_load, safe_load_metadata])
def test_a_short_range_is_refused_by_name(load):
    with pytest.raises(errors.FormatError, match="culprit"):
        load(file_of(bytes(8), culprit=("F32", [4], [0, 8])))


def test_files_pass_both_ways(tmp_path):
    theirs = {
        d.label: torch.arange(6).reshape(2, 3).to(getattr(torch, d.label)) for d in dtypes.all
    }
    safe_save(
        {name: to_ours(x).T.T for name, x in theirs.items()}, tmp_path / "a", {"by": "é", "n": 3}
    )
    safetensors.torch.save_file(safetensors.torch.load_file(tmp_path / "a"), tmp_path / "b")
    ours = safe_load(str(tmp_path / "b"))
    (tmp_path / "b").write_bytes(b"")
    assert ours.keys() == theirs.keys()
    for name, x in theirs.items():
        assert_same(ours[name], x)
    data, start, header = safe_load_metadata(tmp_path / "a")
    assert header["__metadata__"] == {"by": "é", "n": "3"}
    assert data[start:][slice(*header["uint8"]["data_offsets"])].tolist() == list(range(6))


class Model:
    def __init__(self):
        self.layers = [nn.Linear(2, 2, bias=False), Tensor.relu]
        self.parts = {"pair": namedtuple("Pair", "tied count")(self.layers[0].weight, Tensor(0))}
        self.layers[0].owner = self


def test_state_dicts():
    model, state = Model(), get_state_dict(Model())
    assert list(state) == ["layers.0.weight", "parts.pair.tied", "parts.pair.count"]
    before, wanted = model.layers[0].weight.tolist(), state["layers.0.weight"].tolist()
    del state["parts.pair.count"]
    with pytest.raises(KeyError, match="count"):
        load_state_dict(model, state)
    with pytest.raises(ValueError, match="count"):
        load_state_dict(model, state | {"parts.pair.count": Tensor([1, 2])})
    assert model.layers[0].weight.tolist() == before
    load_state_dict(model, state, strict=False, consume=True)
    assert model.parts["pair"].tied.tolist() == wanted and not state
