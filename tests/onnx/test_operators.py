"""Single operators: their values, at fixed and varying sizes, and their gradients."""

import re
from pathlib import Path

import numpy as np
import pytest
from operator_cases import (
    CASES,
    IMAGE,
    Case,
    Fixed,
    floats,
    ints,
    recurrent_case,
    scalar,
    uniform,
    whole,
)

from libtg import Tensor
from libtg.nn.onnx import OnnxRunner
from models import apply, assert_matches_onnx_runtime, load

ROOT = Path(__file__).parents[2]


def run(case):
    return [y.numpy() for y in OnnxRunner(case.model())(case.feeds).values()]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_agrees_with_onnx_runtime(case):
    model = case.model()
    assert_matches_onnx_runtime(OnnxRunner(model)(case.feeds), model, case.feeds)


def test_the_docs_list_exactly_the_operators():
    sources = "".join(path.read_text() for path in ROOT.glob("src/format/onnx/operators/*.cpp"))
    rows = set(re.findall(r'\{"((?:com\.microsoft\.)?[A-Z]\w+)", \d+, [a-z]', sources))
    page = (ROOT / "docs/onnx-operators.md").read_text()
    listed = re.findall(r"`(.+?)`", page.split("## Supported")[1].split("##")[0])
    assert sorted(listed) == sorted(rows)


# What ONNX Runtime does not implement.


@pytest.mark.parametrize("op", ["RNN", "GRU", "LSTM"])
def test_a_layout_with_the_batch_first_only_moves_axes(op):
    case = recurrent_case(op, 14, np.int32([4, 1, 3]), direction="bidirectional")
    turned = [x.swapaxes(0, 1) if i in (0, 5, 6) else x for i, x in enumerate(case.operands)]
    y, *states = run(case)
    expected = [y.transpose(2, 0, 1, 3), *(state.swapaxes(0, 1) for state in states)]
    for ours, moved in zip(run(case.changed(turned, layout=1)), expected, strict=True):
        np.testing.assert_allclose(ours, moved, atol=1e-6, strict=True)


def test_a_long_reflection_passes_over_the_axis_again():
    case = Case("Pad", 13, (1, 3), ints(2, 7, 0, 3), mode="reflect")
    expected = np.pad(case.feeds["x0"], [(2, 0), (7, 3)], "reflect")
    np.testing.assert_array_equal(run(case)[0], expected, strict=True)


def test_the_channels_of_a_group_share_a_scale_before_opset_21():
    x, scale, bias = uniform((2, 6, 5)), uniform((3,)), uniform((3,))
    old = Case("GroupNormalization", 18, x, scale, bias, num_groups=3)
    new = Case("GroupNormalization", 21, x, scale.repeat(2), bias.repeat(2), num_groups=3)
    np.testing.assert_allclose(run(old), run(new), atol=1e-6)


def weights(*shape):
    return Fixed(uniform(shape, 0.1, 1))


PICTURE = {"x0": ("n", 3, "h", "w")}
HEADS = {"x0": ("n", 4, "h", 8), "x1": ("n", 2, "w", 8), "x2": ("n", 2, "w", 6)}
SAME = {"auto_pad": "SAME_LOWER", "strides": [2, 3]}
LSTM_WEIGHTS = weights(2, 12, 2), weights(2, 12, 3)
VARYING = [
    (Case("Conv", 11, IMAGE, weights(4, 3, 3, 4), **SAME), PICTURE),
    (Case("ConvTranspose", 11, IMAGE, weights(3, 2, 3, 4), **SAME), PICTURE),
    (Case("MaxPool", 11, IMAGE, kernel_shape=[3, 3], **SAME), PICTURE),
    (Case("MaxPool", 11, IMAGE, outputs=2, kernel_shape=[2, 2], storage_order=1), PICTURE),
    (Case("AveragePool", 19, IMAGE, kernel_shape=[3, 3], strides=[2, 2], ceil_mode=1), PICTURE),
    (Case("InstanceNormalization", 7, IMAGE, weights(3), weights(3)), PICTURE),
    (Case("Softmax", 11, IMAGE), PICTURE),
    (Case("ArgMax", 13, IMAGE, axis=2, select_last_index=1), PICTURE),
    (Case("TopK", 11, IMAGE, ints(3), outputs=2), PICTURE),
    (Case("Pad", 13, IMAGE, ints(0, 0, 2, 1, 0, 0, 0, 3), mode="reflect"), PICTURE),
    (Case("CenterCropPad", 18, IMAGE, ints(5, 9), axes=[2, 3]), PICTURE),
    (Case("Resize", 13, IMAGE, None, floats(1, 1, 2, 1.5)), PICTURE),
    (Case("Resize", 13, IMAGE, None, floats(1, 1, 2, 0.5), mode="linear"), PICTURE),
    (Case("Resize", 18, IMAGE, None, None, ints(5, 9), axes=[2, 3], mode="cubic"), PICTURE),
    (Case("GridSample", 16, IMAGE, (2, 4, 5, 2)), {**PICTURE, "x1": ("n", 4, 5, 2)}),
    (Case("GatherND", 13, IMAGE, ints([0, 2, -1], [-1, 1, 3])), PICTURE),
    (Case("DepthToSpace", 13, (2, 4, 7, 6), blocksize=2), {"x0": ("n", 4, "h", "w")}),
    (Case("Attention", 23, (2, 4, 7, 8), (2, 2, 6, 8), (2, 2, 6, 6), is_causal=1), HEADS),
    (Case("STFT", 17, (2, 7, 1), scalar(2, np.int64), weights(3)), {"x0": ("n", "h", 1)}),
    (
        Case(
            "LSTM",
            14,
            (7, 2, 2),
            *LSTM_WEIGHTS,
            outputs=3,
            hidden_size=3,
            direction="bidirectional",
        ),
        {"x0": ("h", "n", 2)},
    ),
]


@pytest.mark.parametrize(("case", "shapes"), VARYING, ids=[str(case) for case, _ in VARYING])
def test_one_graph_takes_every_size(case, shapes):
    model = case.model(shapes)
    bounds = {"n": "n:1..3", "h": "h:4..12", "w": "w:4..12"}
    named = {size for shape in shapes.values() for size in shape}
    graph = load(model, "dims=" + ",".join(bounds[name] for name in bounds if name in named))
    for sizes in [{"n": 2, "h": 7, "w": 6}, {"n": 1, "h": 12, "w": 11}, {"n": 3, "h": 4, "w": 4}]:
        feeds = {name: uniform([sizes.get(size, size) for size in shapes[name]]) for name in shapes}
        assert_matches_onnx_runtime(apply(graph, feeds), model, feeds)


SMALL = (1, 2, 3, 4)
DIFFERENTIABLE = [
    Case("Resize", 18, SMALL, None, None, ints(2, 7), axes=[2, 3], mode="cubic", antialias=1),
    Case("GridSample", 16, SMALL, (1, 2, 3, 2), padding_mode="reflection"),
    Case("ScatterND", 18, (3, 2), ints([0], [-1], [0]), (3, 2), reduction="mul"),
    Case("GatherND", 13, SMALL, Fixed(whole((1, 3, 2), -2, 2)), batch_dims=1),
    Case("LRN", 13, SMALL, size=2, alpha=0.5),
    Case("LpPool", 18, SMALL, kernel_shape=[2, 2], p=3),
    Case("Det", 11, (3, 3)),
    Case("DFT", 20, (1, 5, 2)),
    Case("Attention", 23, SMALL, SMALL, SMALL, is_causal=1, softcap=2.0),
    Case("GRU", 14, (3, 1, 2), (1, 6, 2), (1, 6, 2), None, Fixed(np.int32([2])), hidden_size=2),
]


@pytest.mark.parametrize("case", DIFFERENTIABLE, ids=str)
def test_the_gradient_gives_the_slope(case):
    case = case.changed(
        [x.astype(float) if isinstance(x, np.ndarray) else x for x in case.operands]
    )
    runner = OnnxRunner(case.model())
    inputs = {name: Tensor(x, requires_grad=True) for name, x in case.feeds.items()}
    y = runner(inputs)["y0"]
    cotangent = uniform(y.shape).astype(float)
    (y * Tensor(cotangent)).sum().backward()
    for name, x in case.feeds.items():
        step = uniform(x.shape).astype(float) * 1e-6
        high, low = (runner(case.feeds | {name: v})["y0"].numpy() for v in (x + step, x - step))
        expected = ((high - low) * cotangent).sum() / 2
        assert (inputs[name].grad.numpy() * step).sum() == pytest.approx(expected, 1e-5, 0)
