"""The node cases of the onnx package. Each gives the expected values, or is refused clearly."""

from pathlib import Path

import numpy as np
import onnx
import pytest

from libtg import errors
from libtg.nn.onnx import OnnxRunner
from models import to_numpy, to_tensor

FOLDER = Path(onnx.__file__).parent / "backend/test/data/node"
CASES = sorted(path.name for path in FOLDER.iterdir())
REFUSED = set((Path(__file__).parent / "refused_cases.txt").read_text().split())
# Their stored results are off by 1.4e-6, which is past the tolerance, so NumPy gives exact ones.
INEXACT = {"test_dft_inverse", "test_dft_inverse_opset19"}


def read_arrays(folder, prefix):
    paths = sorted(folder.glob(f"{prefix}_*.pb"), key=lambda path: int(path.stem.split("_")[1]))
    return [onnx.numpy_helper.to_array(onnx.load_tensor(path)) for path in paths]


def expected_results(data):
    if data.parent.name not in INEXACT:
        return read_arrays(data, "output")
    spectrum = read_arrays(data, "input")[0].astype(float).view(complex)
    return [np.fft.ifft(spectrum, axis=1).view(float).astype(np.float32)]


def run(folder):
    runner = OnnxRunner(folder / "model.onnx")
    for data in folder.glob("test_data_set_*"):
        inputs = zip(runner.graph_inputs, read_arrays(data, "input"), strict=True)
        outputs = runner({name: to_tensor(array) for name, array in inputs})
        yield from zip(outputs.values(), expected_results(data), strict=True)


def test_enough_cases_pass():
    assert len(CASES) == 1678
    assert set(CASES) >= REFUSED
    assert len(CASES) - len(REFUSED) >= 1300


@pytest.mark.parametrize("case", CASES)
def test_case(case):
    if case in REFUSED:
        with pytest.raises(errors.UnsupportedError, match="not supported"):
            list(run(FOLDER / case))
        return
    results = list(run(FOLDER / case))
    assert results
    for ours, expected in results:
        actual = to_numpy(ours)
        assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
        if expected.dtype.kind in "biu":
            np.testing.assert_array_equal(actual, expected)
            continue
        # The tolerances of onnx's own runner.
        rtol = 2**-6 if expected.dtype.name == "bfloat16" else 1e-3
        np.testing.assert_allclose(actual.astype(float), expected.astype(float), rtol, 1e-7)
