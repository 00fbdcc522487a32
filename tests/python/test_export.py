import json

import pytest

from libtg import Tensor, TinyJit, errors, export_graph


def test_a_lazy_tensor_gives_its_graph():
    y = Tensor([1.0, 2.0]).exp()
    graph = json.loads(export_graph(y))
    assert graph["nodes"][graph["outputs"][0]["node"]]["op"] == "exp"
    assert export_graph(y, "dot").startswith("digraph")
    with pytest.raises(errors.Error, match="json"):
        export_graph(y, "svg")


def test_a_jit_gives_its_kernels_once_it_has_captured():
    jit = TinyJit(lambda x: x.exp().sum())
    with pytest.raises(errors.JitError):
        export_graph(jit)
    for _ in range(2):
        jit(Tensor([1.0, 2.0]))
    graph = json.loads(export_graph(jit))
    (kernel,) = graph["kernels"]
    assert {"exp", "reduce"} <= {graph["nodes"][node]["op"] for node in kernel["nodes"]}
