"""One-node models, as tables. They go where ONNX's node cases do not: old opsets, rare attributes,
odd shapes."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import onnx
from onnx import helper, numpy_helper

NAN, INF = float("nan"), float("inf")
random = np.random.default_rng(0)


@dataclass
class Fixed:
    """An operand that is an initializer."""

    value: np.ndarray


def ints(*values):
    return Fixed(np.array(values, np.int64))


def floats(*values):
    return Fixed(np.array(values, np.float32))


def scalar(value, dtype=np.float32):
    return Fixed(np.array(value, dtype))


def uniform(shape, low=-2.0, high=2.0):
    return random.uniform(low, high, shape).astype(np.float32)


def whole(shape, low, high, dtype=np.int64):
    return random.integers(low, high, shape).astype(dtype)


class Case:
    """An operand is a shape for random floats, an array, a Fixed array, or None if left out."""

    def __init__(self, op, opset, /, *operands, outputs=1, **attributes):
        self.op, self.opset, self.attributes = op, opset, attributes
        self.outputs = [f"y{i}" for i in range(outputs)] if isinstance(outputs, int) else outputs
        self.operands = [uniform(x) if isinstance(x, tuple) else x for x in operands]

    def __str__(self):
        settings = [f"{name}={value}" for name, value in self.attributes.items()]
        return "-".join([self.op, str(self.opset), *settings]).replace(" ", "")

    @property
    def feeds(self):
        return {f"x{i}": x for i, x in enumerate(self.operands) if isinstance(x, np.ndarray)}

    def changed(self, operands=None, **attributes):
        chosen = self.operands if operands is None else operands
        return Case(
            self.op, self.opset, *chosen, outputs=self.outputs, **self.attributes | attributes
        )

    def model(self, shapes=None):
        """`shapes` replaces those of some inputs, to name their dimensions."""
        domain, _, op = self.op.rpartition(".")
        names = ["" if x is None else f"x{i}" for i, x in enumerate(self.operands)]
        node = helper.make_node(op, names, self.outputs, domain=domain, **self.attributes)
        inputs = [
            helper.make_tensor_value_info(
                name, helper.np_dtype_to_tensor_dtype(x.dtype), (shapes or {}).get(name, x.shape)
            )
            for name, x in self.feeds.items()
        ]
        fixed = [
            numpy_helper.from_array(x.value, name)
            for name, x in zip(names, self.operands, strict=True)
            if isinstance(x, Fixed)
        ]
        outputs = [onnx.ValueInfoProto(name=name) for name in self.outputs if name]
        opsets = {"": 17, domain: self.opset}
        return helper.make_model(
            helper.make_graph([node], "case", inputs, outputs, fixed),
            opset_imports=[helper.make_opsetid(*pair) for pair in opsets.items()],
            ir_version=10,
        ).SerializeToString()


def each(**choices):
    """Every combination of these attributes' values."""
    return [dict(zip(choices, values, strict=True)) for values in product(*choices.values())]


IMAGE = (2, 3, 7, 6)
SPECIAL = np.float32([-INF, -2.5, -0.5, 0, 0.5, 1.5, INF])
SIGNED, DIVISORS = np.int32([-9, 9, -9, 9, 8]), np.int32([4, -4, -4, 4, -2])


def elementwise():
    yield Case("Div", 7, SIGNED, DIVISORS)
    yield Case("Mod", 10, SIGNED, DIVISORS)
    yield Case("Mod", 10, SIGNED, DIVISORS, fmod=1)
    yield Case("Add", 7, (3, 1, 5), (4, 1))
    yield Case("Sub", 13, (0, 3), (3,))
    yield Case("Pow", 7, (9,), scalar(3))
    yield Case("Pow", 13, SPECIAL, scalar(0.5))
    yield Case("Pow", 13, SIGNED, scalar(3, np.int64))
    yield Case("Pow", 13, np.int32([2, 3, 10]), scalar(2))
    yield Case("Clip", 7, (9,), min=-1.0, max=0.5)
    yield Case("Clip", 9, (9,), max=0.5)
    yield Case("Clip", 11, (9,), None, scalar(0.5))
    yield Case("Clip", 13, SIGNED, scalar(5, np.int32), scalar(-5, np.int32))
    yield Case("Mean", 8, (2, 3), (3,), ())
    yield Case("Max", 13, np.float32([1, NAN, 3]), np.float32([2, 2, NAN]))
    yield Case("Round", 11, SPECIAL)
    yield Case("IsInf", 10, SPECIAL, detect_negative=0, detect_positive=0)
    yield Case("PRelu", 7, IMAGE, (3, 1, 1))
    yield Case("Shrink", 9, SIGNED, bias=1.0, lambd=8.5)
    yield Case("Softplus", 7, np.float32([-100, -1, 0, 20, 100]))
    yield Case("Dropout", 7, (5,), ratio=0.3)
    yield Case("Dropout", 13, (5,), scalar(0.3), scalar(False, bool), outputs=2)
    for op, opset in product(["Softmax", "LogSoftmax", "Hardmax"], [11, 13]):
        yield Case(op, opset, (2, 3, 4))
        yield Case(op, opset, (2, 3, 4), axis=-3)
    yield Case("com.microsoft.Gelu", 1, (9,))
    yield Case("com.microsoft.QuickGelu", 1, (9,), alpha=1.5)
    yield Case("com.microsoft.BiasGelu", 1, (2, 9), (9,))
    yield Case("com.microsoft.FastGelu", 1, (2, 9), (9,))


def reductions():
    for op in ["L1", "L2", "LogSum", "LogSumExp", "Max", "Mean", "Min", "Prod", "Sum", "SumSquare"]:
        yield Case(f"Reduce{op}", 11, uniform((2, 3, 4), 0.5), axes=[-1, 0], keepdims=0)
    for op in ["L1", "Max", "Mean", "Prod"]:
        yield Case(f"Reduce{op}", 17, whole((3, 4), -9, 9, np.int32), axes=[1])
    yield Case("ReduceSum", 13, (2, 3), ints())
    yield Case("ReduceSum", 13, (2, 3), ints(), noop_with_empty_axes=1)
    yield Case("ReduceMean", 7, ())
    yield Case("ArgMax", 7, (3, 4))
    yield Case("ArgMin", 13, whole((3, 9), 0, 2, np.int32), axis=-1, select_last_index=1)
    yield Case("CumSum", 11, whole((3, 4), -9, 9), scalar(-2, np.int32), exclusive=1, reverse=1)
    yield Case("TopK", 9, (5, 3), outputs=2, k=2, axis=0)
    yield Case("TopK", 11, whole((2, 9), 0, 3), ints(4), outputs=2, largest=0)


def matrices():
    yield Case("Gemm", 7, (3, 2), (4, 3), (2, 1), transA=1, transB=1, alpha=0.5, beta=-2.0)
    yield Case("Gemm", 11, (2, 3), (3, 4), np.float32([NAN] * 4), beta=0.0)
    yield Case("MatMul", 9, (5,), (2, 1, 5, 3))
    yield Case("MatMul", 13, whole((2, 3), -9, 9), whole((3, 2), -9, 9))
    yield Case("Einsum", 12, (2, 3, 4), (4, 5), (5,), equation="...ij, jk,k -> i...")
    yield Case("Einsum", 12, (3, 2), (3, 4), equation="bZ,bA->AZ")
    yield Case("Det", 11, (2, 5, 5))
    yield Case("Det", 11, np.float32([[[0, 1], [2, 0]], [[0, 1], [0, 2]], [[1, 2], [2, 4]]]))
    yield Case("com.microsoft.FusedMatMul", 1, (2, 3, 4), (5, 4), transB=1, alpha=0.5)


def windows():
    for how in each(auto_pad=["SAME_UPPER", "SAME_LOWER", "VALID"], strides=[[2, 3]]):
        yield Case("Conv", 11, IMAGE, (4, 3, 2, 4), (4,), **how)
        yield Case("ConvTranspose", 11, IMAGE, (3, 2, 3, 4), **how)
        yield Case("MaxPool", 11, IMAGE, outputs=2, kernel_shape=[2, 4], **how)
        yield Case("AveragePool", 11, IMAGE, kernel_shape=[2, 4], **how)
    yield Case("Conv", 7, (1, 4, 9), (6, 2, 3), group=2, dilations=[2], pads=[3, 0])
    yield Case("Conv", 7, (1, 2, 3, 4, 5), (2, 1, 1, 2, 3), group=2, pads=[0, 1, 2, 1, 0, 1])
    transposed = ("ConvTranspose", 11, (1, 4, 5), (4, 3, 3), (6,))
    yield Case(*transposed, group=2, strides=[3], pads=[2, 1], output_padding=[2], dilations=[2])
    for how in each(output_shape=[[8], [12]], auto_pad=["NOTSET", "SAME_UPPER"]):
        yield Case(*transposed, group=2, strides=[2], **how)
    ceiling = {"kernel_shape": [3, 3], "strides": [3, 2], "pads": [2, 0, 1, 2], "ceil_mode": 1}
    for counted in [0, 1]:
        yield Case("AveragePool", 19, IMAGE, count_include_pad=counted, **ceiling)
    yield Case("AveragePool", 7, (1, 2, 9), kernel_shape=[4], pads=[3, 1], count_include_pad=1)
    yield Case("MaxPool", 12, IMAGE, outputs=2, dilations=[1, 2], **ceiling)
    yield Case("MaxPool", 8, (2, 2, 3, 4, 5), outputs=2, kernel_shape=[2, 2, 3], storage_order=1)
    yield Case("MaxPool", 12, whole(IMAGE, -128, 0, np.int8), kernel_shape=[2, 2], pads=[1] * 4)
    yield Case("LpPool", 11, IMAGE, kernel_shape=[2, 3], p=3, pads=[1, 0, 0, 1])
    yield Case("GlobalLpPool", 7, IMAGE, p=1)
    yield Case("GlobalMaxPool", 7, (2, 3, 5))
    places = random.permutation(20)[:8].reshape(2, 2, 2)
    yield Case("MaxUnpool", 9, (2, 2, 2), places, kernel_shape=[3], strides=[2])
    blocks = {"strides": [2, 1], "pads": [1, 0, 0, 2], "dilations": [1, 2]}
    yield Case("Col2Im", 18, (2, 12, 12), ints(6, 6), ints(2, 3), **blocks)


def normalizations():
    def statistics(*shape):
        return shape, shape, shape, uniform(shape, 0.1)

    yield Case("BatchNormalization", 7, (2, 3, 4), *statistics(3, 4), spatial=0)
    yield Case("BatchNormalization", 9, (2, 3), *statistics(3), epsilon=0.1)
    training = {"outputs": 3, "training_mode": 1, "momentum": 0.7}
    yield Case("BatchNormalization", 15, IMAGE, *statistics(3), **training)
    yield Case("InstanceNormalization", 7, (2, 3, 5), (3,), (3,))
    yield Case("LayerNormalization", 17, (2, 3, 4), (3, 4), axis=1, outputs=3)
    yield Case("SimplifiedLayerNormalization", 17, (2, 3, 4), (4,))
    yield Case("GroupNormalization", 21, (2, 6, 5), (6,), (6,), num_groups=3)
    yield Case("LpNormalization", 7, np.float32([[0, 0], [1e-3, -3]]), p=1)
    yield Case("MeanVarianceNormalization", 13, (2, 3, 4), axes=[1, 2])
    yield Case("LRN", 7, (1, 7, 2, 3), size=5, alpha=0.5, beta=0.6, bias=2.0)
    skipping = (2, 3, 8), (2, 3, 8), (8,), (8,)
    with_sum = ["y", "", "", "sum"]
    yield Case("com.microsoft.SkipLayerNormalization", 1, *skipping, (8,), outputs=with_sum)
    yield Case("com.microsoft.SkipSimplifiedLayerNormalization", 1, *skipping, outputs=with_sum)
    labels, weights = np.int32([[0, 2], [-1, 1]]), uniform((3,), 0.5)
    yield Case("SoftmaxCrossEntropyLoss", 12, (2, 3, 2), labels, weights, ignore_index=-1)


def indexing():
    yield Case("GatherElements", 11, (3, 5), whole((2, 7), -5, 5, np.int32), axis=-1)
    yield Case("GatherND", 11, (3, 4, 5), whole((2, 2, 2), -3, 3))
    yield Case("GatherND", 13, (2, 3, 4, 5), whole((2, 3, 6, 1), -4, 4), batch_dims=2)
    yield Case("Scatter", 9, (3, 4), np.int64([[2, 0, -2]]), (1, 3))
    yield Case("ScatterND", 11, (3, 4, 2), np.int64([[[0, -1]], [[2, 1]]]), (2, 1, 2))
    for how in each(reduction=["add", "mul", "max", "min"]):
        yield Case("ScatterND", 18, (3, 2), whole((7, 1), -3, 3), (7, 2), **how)
    yield Case("OneHot", 11, np.int64([[0, -1], [7, -9]]), scalar(4, np.int64), (2,), axis=-3)
    yield Case("ReverseSequence", 10, (3, 4, 2), np.int64([0, 4, 2]), batch_axis=0, time_axis=1)
    yield Case("Trilu", 14, (2, 3, 5), scalar(-1, np.int64), upper=0)
    yield Case("Compress", 11, (3, 4), Fixed(np.array([False, True, True])), axis=-1)
    yield Case("NonZero", 9, whole((2, 3, 4), 0, 2))
    yield Case("Unique", 11, whole((2, 9, 1), -1, 1), outputs=4, axis=1, sorted=0)
    yield Case("Unique", 11, np.float32([2, -1, -3, 0, 2, -INF, -1]), outputs=4)
    limits = ints(6), floats(0.2), floats(-1)
    for how in each(center_point_box=[0, 1]):
        yield Case("NonMaxSuppression", 10, uniform((2, 20, 4), 0), (2, 3, 20), *limits, **how)
    yield Case("DepthToSpace", 11, (2, 18, 2, 3), blocksize=3, mode="CRD")
    yield Case("SpaceToDepth", 7, (2, 2, 6, 9), blocksize=3)
    yield Case("Pad", 7, (2, 3), pads=[1, -1, 0, 2], value=1.5)
    yield Case("Pad", 18, (2, 3), ints(1, 2), np.array(1.5, np.float32), ints(-1))
    for mode in ["reflect", "edge", "wrap"]:
        yield Case("Pad", 19, (3, 4), ints(2, 0, 1, 3), mode=mode)
    yield Case("Pad", 19, (2, 3), ints(0, 7, 0, 4), mode="wrap")


def resizing():
    def resize(opset, scales=None, sizes=None, roi=None, **how):
        if "mapping" in how:
            how["coordinate_transformation_mode"] = how.pop("mapping")
        return Case("Resize", opset, (1, 2, 7, 6), roi, scales, sizes, **how)

    yield Case("Resize", 13, np.float32([1, 2]), None, None, ints(4))
    for mode in ["nearest", "linear"]:
        yield Case("Upsample", 7, IMAGE, scales=[1.0, 1.0, 2.0, 1.5], mode=mode)
        yield Case("Upsample", 9, IMAGE, floats(1, 1, 3, 1), mode=mode)
        yield Case("Resize", 10, IMAGE, floats(1, 1, 0.6, 1.7), mode=mode)
    mappings = ["half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric"]
    roundings = ["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"]
    for how in each(mapping=mappings, nearest_mode=roundings):
        yield resize(13, sizes=ints(1, 2, 21, 4), **how)
    for how in each(mapping=mappings, mode=["linear", "cubic"]):
        yield resize(13, sizes=ints(1, 2, 1, 11), **how)
    yield resize(11, floats(), ints(1, 2, 5, 9), floats(), mapping="tf_half_pixel_for_nn")
    yield resize(13, floats(1, 1, 1.5, 2.7), mapping="align_corners", mode="linear")
    yield resize(19, floats(1, 1, 1.3, 0.6), mapping="half_pixel_symmetric", mode="linear")
    yield Case("Resize", 13, (1, 10), None, floats(1, 0.7))
    for how in each(mode=["linear", "cubic"], exclude_outside=[0, 1]):
        yield resize(18, sizes=ints(2, 9), axes=[2, 3], antialias=1, **how)
    yield resize(18, sizes=ints(9, 4), axes=[3, 2], keep_aspect_ratio_policy="not_smaller")
    region = np.float32([0, 0, -0.2, 0.9, 1, 1, 0.7, 0.15])
    for how in each(mode=["nearest", "linear"], mapping=["tf_crop_and_resize"]):
        yield resize(13, None, ints(1, 2, 5, 4), region, extrapolation_value=9.0, **how)


def sampling():
    outside = ["zeros", "border", "reflection"]
    for how in each(mode=["bilinear", "nearest"], padding_mode=outside, align_corners=[0, 1]):
        yield Case("GridSample", 16, IMAGE, uniform((2, 4, 5, 2), -4, 4), **how)
    yield Case("GridSample", 16, IMAGE, uniform((2, 4, 5, 2), -1, 1), mode="bicubic")
    yield Case("GridSample", 20, (1, 2, 3, 1, 4), (1, 2, 3, 2, 3), padding_mode="reflection")
    yield Case("AffineGrid", 20, (2, 2, 3), ints(2, 1, 3, 5))
    boxes = np.float32([[1, 2, 9, 11], [-6, -5, 20, 7], [4, 4, 4.5, 4.5]])
    regions = {"output_height": 2, "output_width": 3, "sampling_ratio": 2, "spatial_scale": 0.5}
    for opset, mode in [(10, "avg"), (16, "avg"), (16, "max")]:
        yield Case("RoiAlign", opset, IMAGE, boxes, np.int64([1, 0, 1]), mode=mode, **regions)
    moved = (2, 4, 5, 4), (6, 2, 2, 3), (2, 24, 3, 2), (6,), (2, 12, 3, 2)
    yield Case("DeformConv", 19, *moved, group=2, offset_group=2, strides=[2, 1], pads=[1, 0, 0, 0])


def recurrent_case(op, opset=7, lengths=None, steps=4, **how):
    gates, states = {"RNN": (1, 1), "GRU": (3, 1), "LSTM": (4, 2)}[op]
    turns, hidden = 2 if how.get("direction") == "bidirectional" else 1, 5
    shapes = [(turns, gates * hidden, 2), (turns, gates * hidden, hidden), (turns, 10 * gates)]
    weights = [uniform(shape, -0.7, 0.7) for shape in shapes]
    rest = [(turns, 3, hidden)] * states + [(turns, 3 * hidden)] * (op == "LSTM")
    operands = (steps, 3, 2), *weights, lengths, *rest
    return Case(op, opset, *operands, outputs=1 + states, hidden_size=hidden, **how)


def recurrent():
    for op in ["RNN", "GRU", "LSTM"]:
        yield recurrent_case(op, direction="reverse", clip=0.6)
        yield recurrent_case(op, 14, np.int32([4, 1, 3]), direction="bidirectional")
    yield recurrent_case("GRU", linear_before_reset=1)
    yield recurrent_case("LSTM", input_forget=1, steps=1)
    parameters = {"activation_alpha": [0.3, 0.8], "activation_beta": [0.4, 1.1]}
    yield recurrent_case(
        "LSTM", activations=["HardSigmoid", "Softsign", "ScaledTanh"], **parameters
    )
    yield recurrent_case("RNN", activations=["LeakyRelu"], activation_alpha=[0.3])


def attention():
    heads = (2, 4, 3, 8), (2, 2, 3, 8), (2, 2, 3, 6)
    past = (2, 2, 2, 8), (2, 2, 2, 6)
    seen = np.tile([True, False, True, True, False], (3, 1))
    yield Case("Attention", 23, *heads, seen, *past, outputs=3, is_causal=1)
    yield Case("Attention", 23, *heads, is_causal=1, softcap=0.7)
    yield Case("Attention", 24, *heads, None, None, None, np.int64([2, 3]), scale=0.4)
    caches = (9, 2), (9, 2), whole((2, 3), 0, 9)
    partial = {"num_heads": 2, "rotary_embedding_dim": 4, "interleaved": 1}
    yield Case("RotaryEmbedding", 23, (2, 3, 12), *caches, **partial)
    fused = "com.microsoft.Attention", 1, (2, 3, 4), uniform((4, 12), -1, 1), (12,)
    yield Case(*fused, np.int32([2, 3]), num_heads=2)
    yield Case(*fused, np.int32([[1, 0, 1], [1, 1, 0]]), num_heads=2, unidirectional=1)
    yield Case(*fused, None, None, (1, 1, 3, 3), num_heads=1, qkv_hidden_sizes=[3, 3, 6], scale=0.3)


def quantization():
    def codes(*shape, dtype=np.uint8):
        # Products of 7 bits, since ONNX Runtime lets sums of two saturate on some processors.
        return whole(shape, 0, 128, dtype)

    ties = np.float32([-INF, -300, -1.5, -0.5, 0.5, 1.5, 2.5, 300, INF])
    yield Case("QuantizeLinear", 10, ties, scalar(1), scalar(3, np.int8))
    yield Case("QuantizeLinear", 13, (3, 2), floats(0.01, 0.1, 1), axis=-2)
    yield Case("QuantizeLinear", 21, (2, 7), uniform((2, 3), 0.01, 0.1), codes(2, 3), block_size=3)
    yield Case("DequantizeLinear", 10, np.int32([-70000, 5]), scalar(0.5))
    yield Case("DequantizeLinear", 13, codes(3, 4), (4,), codes(4), axis=-1)
    yield Case("DequantizeLinear", 21, codes(5, 2), (3, 2), axis=0, block_size=2)
    yield Case("DynamicQuantizeLinear", 11, (3, 5), outputs=3)
    yield Case("DynamicQuantizeLinear", 11, np.zeros(3, np.float32), outputs=3)
    yield Case("MatMulInteger", 10, codes(2, 3, 9), codes(9, 4), codes(), codes(4))
    yield Case("ConvInteger", 10, codes(*IMAGE), codes(2, 3, 2, 2), codes(), codes(), pads=[1] * 4)
    per_column = floats(0.01, 0.02, 0.03, 0.04), codes(4)
    left, result = (scalar(0.05), codes()), (scalar(0.3), scalar(100, np.uint8))
    yield Case("QLinearMatMul", 10, codes(3, 9), *left, codes(9, 4), *per_column, *result)
    weight = codes(4, 3, 2, 2, dtype=np.int8), per_column[0], np.zeros(4, np.int8)
    bias = whole((4,), -999, 999, np.int32)
    yield Case("QLinearConv", 10, codes(*IMAGE), *left, *weight, *result, bias, pads=[1, 0, 0, 1])

    def contributed(op, *operands, **attributes):
        return Case(f"com.microsoft.{op}", 1, *operands, **attributes)

    # Scales without a common measure, so that no result lies on a tie.
    right, fine = (scalar(0.0371), codes()), (scalar(0.01373), scalar(60, np.uint8))
    yield contributed("QuantizeLinear", (2, 3), scalar(0.001), scalar(7, np.int16))
    yield contributed("DequantizeLinear", codes(2, 3, dtype=np.uint16), (3,))
    for op in ["QLinearAdd", "QLinearMul"]:
        yield contributed(op, codes(2, 3), *left, codes(3), *right, *fine)
    yield contributed("QLinearSigmoid", codes(2, 5), *left, *fine)
    yield contributed("QLinearLeakyRelu", codes(2, 5), *left, *fine, alpha=0.3)
    yield contributed("QLinearGlobalAveragePool", codes(2, 3, 2, 2), *left, *fine)
    yield contributed("QLinearAveragePool", codes(1, 2, 3, 4), *left, *fine, kernel_shape=[2, 2])
    shares = scalar(1 / 256), scalar(0, np.uint8)
    for opset in [11, 13]:
        yield contributed("QLinearSoftmax", codes(2, 3, 2), *right, *shares, axis=1, opset=opset)
    yield contributed("QLinearConcat", *fine, codes(2, 3), *left, codes(2, 1), *right, axis=1)
    chosen = codes(2, 3) > 60
    yield contributed("QLinearWhere", chosen, codes(2, 3), *fine, codes(2, 3), *result, *fine)
    factors = codes(3, 9), *left, codes(4, 9), *per_column, bias
    yield contributed("QGemm", *factors, transB=1, alpha=0.7)
    yield contributed("QGemm", *factors, *result, transB=1)


def signals():
    def length(value):
        return scalar(value, np.int64)

    yield Case("DFT", 17, (2, 7, 3, 2), length(5))
    yield Case("DFT", 17, (2, 3, 5, 1), length(8), axis=2, onesided=1)
    yield Case("DFT", 20, (2, 6, 2), length(9), inverse=1)
    yield Case("STFT", 17, (2, 30, 1), length(4), (7,))
    yield Case("STFT", 17, (1, 30, 1), length(5), None, length(8), onesided=0)
    yield Case("HammingWindow", 17, length(7), periodic=0, output_datatype=onnx.TensorProto.DOUBLE)
    yield Case("MelWeightMatrix", 17, *map(length, [20, 400, 16000]), scalar(30), scalar(7600))


FAMILIES = [
    elementwise, reductions, matrices, windows, normalizations, indexing, resizing, sampling,
    recurrent, attention, quantization, signals,
]  # fmt: skip
CASES = [case for family in FAMILIES for case in family()]
