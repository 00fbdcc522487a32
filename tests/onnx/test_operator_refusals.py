"""What single operators must refuse."""

from contextlib import suppress

import numpy as np
import pytest
from operator_cases import CASES, IMAGE, INF, NAN, Case, Fixed, floats, ints, recurrent_case, scalar

from libtg import errors
from libtg.nn.onnx import OnnxRunner
from models import load

KERNEL = (4, 3, 2, 2)
REFUSALS = [
    (Case("Conv", 11, IMAGE, KERNEL, strides=[1]), "strides must have 2 numbers"),
    (Case("Conv", 11, IMAGE, KERNEL, pads=[0, -1, 0, 0]), "pads must be from 0"),
    (Case("Conv", 11, IMAGE, KERNEL, kernel_shape=[3, 3]), "kernel_shape is not that of"),
    (Case("Conv", 11, IMAGE, KERNEL, auto_pad="SAME"), "auto_pad must be one of"),
    (Case("MaxPool", 11, IMAGE, kernel_shape=[9, 1]), "does not fit"),
    (Case("Resize", 13, IMAGE), "needs either 4 scales"),
    (Case("Resize", 13, IMAGE, None, floats(1, 1, NAN, 1)), "a scale must be positive"),
    (Case("Resize", 13, np.int32([1, 2]), None, floats(2), mode="linear"), "only the mode nearest"),
    (Case("Pad", 13, IMAGE, ints(1, 1)), "pads must have 8 numbers"),
    (Case("ReduceSum", 13, IMAGE, ints(1, -3)), "named twice"),
    (Case("TopK", 11, IMAGE, ints(7), outputs=2), "cannot take 7"),
    (Case("Dropout", 13, IMAGE, scalar(0.5), scalar(True, bool)), "no random numbers"),
    (Case("RoiAlign", 16, IMAGE, (1, 4), np.int64([0])), "sampling_ratio of 0"),
    (Case("BatchNormalization", 9, IMAGE, *[(3,)] * 4, outputs=5), "only with training_mode"),
    (Case("DFT", 20, (1, 5000, 1)), "from 1 to 4096"),
    (recurrent_case("RNN", steps=3000), "from 1 to 2048"),
    (recurrent_case("RNN", activations=["Swish"]), "Swish.* is not supported"),
]


@pytest.mark.parametrize(("case", "message"), REFUSALS, ids=[str(case) for case, _ in REFUSALS])
def test_is_refused_at_load(case, message):
    with pytest.raises(errors.Error, match=f"{case.op} .*{message}"):
        load(case.model())


OUT_OF_RANGE = [
    Case("GatherND", 13, (3, 4), np.int64([[0, 4]])),
    Case("ScatterND", 13, (3, 4), np.int64([[1, -5]]), (1,)),
    Case("GatherElements", 13, (3,), np.int64([-4])),
    Case("ReverseSequence", 10, (3, 1), np.int64([4])),
    Case("TensorScatter", 24, (1, 4, 2), (1, 2, 2), np.int64([3])),
    Case("RoiAlign", 16, IMAGE, (1, 4), np.int64([2]), sampling_ratio=1),
    recurrent_case("RNN", lengths=np.int32([1, 5, 1])),
]


@pytest.mark.parametrize("case", OUT_OF_RANGE, ids=str)
def test_an_index_out_of_range_is_an_error(case):
    y = OnnxRunner(case.model())(case.feeds)["y0"]
    with pytest.raises(errors.ArgumentError, match="out of range"):
        y.numpy()


WILD = {
    int: [-(2**63), -1, 0, 2**31 - 1, 2**63 - 1],
    float: [-1.0, 0.0, 1e-38, 1e38, INF, NAN],
    str: ["", "?"],
}


def other_values(value):
    if not isinstance(value, list):
        return WILD[type(value)]
    lists = [[*value[:-1], last] for last in WILD[type(value[0])]]
    return [*lists, [lists[-1][-1]] * len(value), value[:1], value * 2]


def other_operands(x):
    yield None
    if x is None:
        return
    array = x.value if isinstance(x, Fixed) else x
    others = [array[None], array.ravel()[:0], np.zeros((), array.dtype), array.astype(bool)]
    others += [np.resize(array, [size + 1 for size in array.shape]), array.astype(np.int8)]
    if isinstance(x, Fixed) and array.size and array.dtype in (np.int64, np.float32):
        others += [np.full_like(array, v) for v in WILD[type(array.flat[0].item())]]
    yield from map(Fixed, others)


@pytest.mark.parametrize("case", {case.op: case for case in CASES}.values(), ids=str)
@pytest.mark.filterwarnings("ignore:invalid value")
def test_a_damaged_node_loads_or_is_refused(case):
    """The sanitizers see the rest."""
    damaged = [
        case.changed(**{name: other})
        for name, value in case.attributes.items()
        for other in other_values(value)
    ]
    damaged.append(case.changed([*case.operands, *[ints(1)] * 9]))
    for i, x in enumerate(case.operands):
        before, after = case.operands[:i], case.operands[i + 1 :]
        damaged += [case.changed([*before, other, *after]) for other in other_operands(x)]
    for each in damaged:
        with suppress(
            errors.ArgumentError,
            errors.DTypeError,
            errors.FormatError,
            errors.ShapeError,
            errors.UnsupportedError,
        ):
            load(each.model())
