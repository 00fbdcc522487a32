"""Profiles of the kernels that run."""

import json

import pytest

from libtg import Profile, Tensor, TinyJit, errors


def test_a_profile_holds_plain_and_replayed_kernels(tmp_path):
    x, jit = Tensor([1.0, 2.0, 3.0]).realize(), TinyJit(lambda x: x * x)
    with Profile(tmp_path / "trace.json") as profile:
        for _ in range(5):
            jit(x)
    assert [kernel["name"] for kernel in profile.kernels] == ["E_3"] * 5
    assert json.loads((tmp_path / "trace.json").read_text())["traceEvents"] == profile.kernels


def test_an_exception_ends_the_profile():
    with pytest.raises(errors.ArgumentError, match="already"), Profile(), Profile():
        pass
    with Profile(max_kernels=1) as profile:
        assert (Tensor([1, 2]) + 3).realize().sum().item() == 9
    assert len(profile.kernels) == 1
