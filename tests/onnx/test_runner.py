"""OnnxRunner: its arguments, its specialisations, the JIT and training."""

import numpy as np
import pytest
from make_fixtures import MODELS

from libtg import Tensor, TinyJit, Variable, errors, nn
from libtg.nn.onnx import OnnxRunner
from models import normal, parse


def test_a_model_is_a_path_or_bytes(tmp_path):
    path = tmp_path / "dense.onnx"
    path.write_bytes(MODELS["dense"])
    sources = [path, str(path), MODELS["dense"], Tensor(MODELS["dense"])]
    runners = [OnnxRunner(source) for source in sources]
    path.write_bytes(b"")
    for runner in runners:
        assert runner({"x": np.float32([[1, 1]])})["y"].tolist() == [[4, 0]]
        assert runner.graph_inputs["x"].shape == ("batch", 2)


def test_wrong_inputs_are_refused():
    runner = OnnxRunner(MODELS["dense"])
    with pytest.raises(errors.ArgumentError, match='"x" is missing'):
        runner({})
    with pytest.raises(errors.ArgumentError, match='unknown input "z"'):
        runner({"x": normal(1, 2), "z": normal(1)})
    with pytest.raises(errors.ShapeError, match=r'"x".*\(1, 3\)'):
        runner({"x": normal(1, 3)})
    with pytest.raises(errors.DTypeError, match=r'"x".*float32'):
        runner({"x": np.int8([[1, 2]])})


def test_each_value_of_a_deciding_input_gets_its_graph():
    runner = OnnxRunner(MODELS["reshape"])
    for shape in [(2, 3), (3, 2), (2, 3), (1, 6)]:
        assert runner({"x": normal(6), "shape": Tensor(shape)})["y"].shape == shape
    with pytest.raises(errors.ArgumentError, match='input "shape"'):
        runner({"x": normal(6)})


def test_a_deciding_input_refuses_a_gradient():
    model = parse("(float[2] x) => (y) { at = NonZero(x) y = Gather(x, at) }")
    with pytest.raises(errors.UnsupportedError, match="no gradient"):
        OnnxRunner(model)({"x": Tensor([0.0, 1.0], requires_grad=True)})


def test_an_initializer_is_an_inputs_default():
    runner = OnnxRunner(
        parse(
            "(float[4] x, float[4] b, int64[2] s) => (y) { a = Add(x, b) y = Reshape(a, s) }",
            b=np.float32([1, 2, 3, 4]),
            s=np.int64([2, 2]),
        )
    )
    assert runner({"x": [0] * 4})["y"].tolist() == [[1, 2], [3, 4]]
    assert runner({"x": [0] * 4, "b": [5] * 4, "s": [1, 4]})["y"].tolist() == [[5] * 4]


def test_inner_values_have_any_names():
    model = parse('(float[1] x) => (y) { "a b,c=%" = Neg(x) y = Unknown("a b,c=%") }')
    assert OnnxRunner(model, outputs=["a b,c=%"])({"x": [1]})["a b,c=%"].tolist() == [-1]


def test_weights_may_be_quantised():
    w, x = normal(64, 64), normal(1, 64)
    model = parse("(float[n, 64] x) => (y) { y = MatMul(x, w) }", w=w)
    y = OnnxRunner(model, weights="float16")({"x": x})["y"].numpy()
    np.testing.assert_allclose(y, x @ w.astype(np.float16), 0, 2e-5)


def test_inside_a_jit():
    dense, reshape = OnnxRunner(MODELS["dense"]), OnnxRunner(MODELS["reshape"])

    @TinyJit
    def both(x):
        return reshape({"x": dense({"x": x})["y"].flatten(), "shape": Tensor([1, 6])})["y"]

    for step in range(5):
        if step == 4:
            dense.weights["w"].assign(Tensor.eye(2))
        x = normal(3, 2) + step
        expected = np.maximum(x @ dense.weights["w"].numpy(), 0).reshape(1, 6)
        np.testing.assert_allclose(both(Tensor(x)).numpy(), expected, 1e-6)


def test_a_jit_refuses_to_freeze_an_argument_that_decides_a_shape():
    runner = OnnxRunner(MODELS["reshape"])
    jit = TinyJit(lambda x, shape: runner({"x": x, "shape": shape})["y"] + 1)
    jit(Tensor(normal(6)), Tensor([2, 3]))
    with pytest.raises(errors.JitError):
        jit(Tensor(normal(6)), Tensor([2, 3]))


def test_a_size_may_be_a_variable():
    runner = OnnxRunner(MODELS["dense"])
    jit = TinyJit(lambda x, n: runner({"x": x[:n]})["y"].sum())
    for n in [1, 2, 3, 4]:
        assert jit(Tensor(np.ones((4, 2), np.float32)), Variable("n", 1, 4).bind(n)).item() == 4 * n


def test_training_changes_weights_but_no_statistics_or_numbers():
    weights = {"w": normal(2, 2), "scale": np.float32([1, 2]), "bias": np.float32([0, 1])}
    fixed = {"mean": np.float32([3, 4]), "var": np.float32([1, 4]), "half": np.float32([0.5])}
    text = """(float[n, 2] x) => (float[n, 2] y) {
        a = MatMul(x, w)
        b = BatchNormalization(a, scale, bias, mean, var)
        y = Mul(b, half)
    }"""
    runner = OnnxRunner(parse(text, **weights, **fixed))
    assert set(runner.weights) == {*weights, "mean", "var"}
    optimizer = nn.optim.SGD(nn.state.get_parameters(runner), 0.05)

    @TinyJit
    def step(x):
        with Tensor.train():
            optimizer.zero_grad()
            loss = runner({"x": x})["y"].square().mean()
            loss.backward()
            optimizer.step()
        return loss

    losses = [step(Tensor(normal(8, 2))).item() for _ in range(6)]
    assert losses == sorted(set(losses), reverse=True)
    now = {name: weight.numpy() for name, weight in runner.weights.items()}
    assert all((now[name] != before).any() for name, before in weights.items())
    assert all((now[name] == fixed[name]).all() for name in ("mean", "var"))
    # Another shape has another graph, over the same weights.
    again = OnnxRunner(parse(text, **(fixed | now)))
    np.testing.assert_array_equal(*(r({"x": normal(3, 2)})["y"].numpy() for r in (runner, again)))
