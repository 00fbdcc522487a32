"""Single operators against ONNX Runtime."""

import pytest
from libtg.nn.onnx import OnnxRunner
from models import assert_matches_onnx_runtime
from operator_cases import CASES


@pytest.mark.parametrize("case", CASES, ids=str)
def test_agrees_with_onnx_runtime(case):
    model = case.model()
    assert_matches_onnx_runtime(OnnxRunner(model)(case.feeds), model, case.feeds)
