"""Writes the small models for the tests of C and of the bindings. They seed the fuzzer too."""

from pathlib import Path

import numpy as np
import onnx

from models import normal, parse

MODELS = {
    "dense": parse(
        "(float[batch, 2] x) => (float[batch, 2] y) { hidden = MatMul(x, w) y = Relu(hidden) }",
        w=np.float32([[1, 2], [3, -4]]),
    ),
    "reshape": parse("(float[6] x, int64[2] shape) => (float[?, ?] y) { y = Reshape(x, shape) }"),
    "positions": parse(
        """(float[batch, length, 2] x) => (float[batch, ?] y) {
            zero = Constant<value_ints = [0]>()
            length = Shape<start = 1, end = 2>(x)
            used = Slice(table, zero, length)
            sum = Add(x, used)
            y = Flatten(sum)
        }""",
        table=normal(4, 2),
    ),
    "control": parse(
        """(float[2] x) => (float[2] y, float[3, 2] all) {
            turns = Constant<value_int = 3>()
            y, all = Loop(turns, , x) <body = b (int64 i, bool go, float[2] v) => (on, next, kept) {
                on = Identity(go)
                next = local.Scale<by = 2.0>(v)
                kept = Neg(v)
            }>
        }""",
        functions="""<domain: "local", opset_import: ["" : 17]>
            Scale<by>(a) => (b) { c = Constant<value_float: float = @by>() b = Mul(a, c) }""",
    ),
    "image": parse(
        """(float[1, 1, height, width] x) => (float[1, 2, ?, ?] y)
        <float[4] scales = {1, 1, 2, 2}> {
            a = Conv<strides = [2, 2]>(x, w)
            b = MaxPool<kernel_shape = [2, 2]>(a)
            y = Resize<mode = "linear">(b, , scales)
        }""",
        w=normal(2, 1, 3, 3),
    ),
}

if __name__ == "__main__":
    folder = Path(__file__).parents[1] / "format/fixtures/onnx"
    for name, model in MODELS.items():
        (folder / f"{name}.onnx").write_bytes(model)
    (folder / "external.data").unlink(missing_ok=True)  # onnx would append to it
    onnx.save(
        onnx.load_from_string(MODELS["dense"]),
        folder / "external.onnx",
        save_as_external_data=True,
        location="external.data",
        size_threshold=0,
    )
