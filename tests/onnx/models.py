"""Small ONNX models for the tests, and ONNX Runtime's results for them."""

import ml_dtypes
import numpy as np
import onnx
import onnxruntime

from libtg import Tensor, dtypes
from libtg import _native as c
from libtg._library import from_dict, to_dict
from libtg.device import device_handle
from libtg.nn.onnx import OnnxRunner


def to_tensor(array):
    if array.dtype == ml_dtypes.bfloat16:
        return Tensor(array.view(np.uint16)).bitcast(dtypes.bfloat16)
    return Tensor(array)


def to_numpy(tensor):
    if tensor.dtype == dtypes.bfloat16:
        return tensor.bitcast(dtypes.uint16).numpy().view(ml_dtypes.bfloat16)
    return tensor.numpy()


def parse(text, opset=17, functions="", **weights):
    """A model from a graph in ONNX's own syntax, with arrays as its initializers."""
    header = f'<ir_version: 10, opset_import: ["" : {opset}, "local" : 1]>'
    model = onnx.parser.parse_model(f"{header} g {text} {functions}")
    model.graph.initializer.extend(onnx.numpy_helper.from_array(v, k) for k, v in weights.items())
    return model.SerializeToString()


def normal(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


def load(model, options=None):
    """The graph that tg_load gives, whose open dimensions are variables."""
    if isinstance(model, bytes):
        return c.tg_load_bytes(device_handle(None), model, options)
    return c.tg_load(device_handle(None), str(model), options)


def apply(graph, inputs):
    return from_dict(c.tg_graph_apply(graph, to_dict({k: Tensor(v) for k, v in inputs.items()})))


def assert_matches_onnx_runtime(outputs, model, inputs):
    """Within 1e-4 of each output's scale."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(model, options)
    assert list(outputs) == [output.name for output in session.get_outputs()]
    for ours, expected in zip(outputs.values(), session.run(None, inputs), strict=True):
        scale = np.abs(np.nan_to_num(expected.astype(float))).max(initial=0)
        np.testing.assert_allclose(ours.numpy(), expected, 0, 1e-4 * scale, strict=True)


def check(model, **inputs):
    """Both the runner and the graph with variables must agree with ONNX Runtime."""
    assert_matches_onnx_runtime(OnnxRunner(model)(inputs), model, inputs)
    assert_matches_onnx_runtime(apply(load(model), inputs), model, inputs)
