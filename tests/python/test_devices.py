"""Python on a GPU. TG_TEST_DEVICE names one; otherwise CPU:1 stands in."""

import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
import torch

from libtg import Device, Tensor, TinyJit, errors

OTHER = os.environ.get("TG_TEST_DEVICE", "CPU:1")


def test_data_of_any_source_lands_on_the_device():
    for data in ([1.0, 2.0], np.float32([1, 2]), torch.tensor([1.0, 2.0])):
        x = Tensor(data, device=OTHER.lower())
        assert (x.device, x.numpy().tolist()) == (OTHER, [1, 2])
    assert pickle.loads(pickle.dumps(x)).tolist() == [1, 2]
    with pytest.raises(errors.DeviceError, match=OTHER):
        x + Tensor([1.0])


def test_a_jit_and_a_gradient_cross_devices():
    weight = Tensor([1.0, 2.0], requires_grad=True)

    @TinyJit
    def slope(x):
        return (weight.to(OTHER) * x).square().sum().gradient(weight)[0]

    for i in range(4):
        result = slope(Tensor([float(i), 1.0], device=OTHER))
        Device[OTHER].synchronize()
        assert (result.device, result.tolist()) == ("CPU", [2 * i * i, 4])


def test_the_environment_names_the_default_and_a_program_may_end_with_work_queued():
    program = "from libtg import Tensor; x = Tensor.rand(99).exp().realize(); print(x.device)"
    environment = os.environ | {"TG_DEVICE": OTHER}
    done = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True)
    assert (done.returncode, done.stdout.decode().strip(), done.stderr) == (0, OTHER, b"")
