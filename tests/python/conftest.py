"""What every test starts from, and the record of which C functions the tests call."""

import os
from pathlib import Path

import numpy as np
import pytest
import torch

from libtg import Tensor, _native

torch.set_num_threads(1)
pytest.register_assert_rewrite("compare")

called = set()


def record_first_call(name):
    function = getattr(_native, name)

    def once(*arguments):
        called.add(name)
        setattr(_native, name, function)
        return function(*arguments)

    setattr(_native, name, once)


def pytest_configure():
    for name in dir(_native):
        if name.startswith("tg_"):
            record_first_call(name)


def pytest_sessionfinish():
    if folder := os.environ.get("TG_TEST_CALLS"):
        Path(folder, str(os.getpid())).write_text("\n".join(called))


@pytest.fixture(autouse=True)
def fresh_state():
    Tensor.training = False
    Tensor.manual_seed(0)
    torch.manual_seed(0)
    np.random.seed(0)
