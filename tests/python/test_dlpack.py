"""Sharing memory with NumPy and PyTorch."""

import gc
import pickle
import weakref

import numpy as np
import pytest
import torch

from libtg import GlobalCounters, Tensor, TinyJit, dtypes, errors


@pytest.mark.parametrize("dtype", dtypes.all, ids=str)
def test_every_dtype_is_shared_both_ways(dtype):
    theirs = torch.tensor([1, 0, 1]).to(getattr(torch, dtype.label))
    ours = Tensor.from_dlpack(theirs)
    back = torch.from_dlpack(ours)
    assert (ours.dtype, ours.tolist()) == (dtype, [1, 0, 1])
    assert (back.dtype, back.data_ptr()) == (theirs.dtype, theirs.data_ptr())


@pytest.mark.parametrize("key", [..., np.s_[::-1, 1::2], np.s_[1, 2, ...], np.s_[:0]], ids=str)
def test_views_are_shared_both_ways(key):
    array = np.arange(12.0).reshape(3, 4)
    imported = Tensor.from_dlpack(array[key].T)
    assert imported.tolist() == array[key].T.tolist()
    imported.assign(-1)
    assert (array[key] == -1).all() and (array == -1).sum() == array[key].size

    base = Tensor.arange(12.0).reshape(3, 4)
    exported = np.from_dlpack(base[key].flip(()))
    assert exported.tolist() == base[key].tolist()
    base += 100
    assert exported.tolist() == base[key].tolist()
    exported[...] = 7
    assert (base * 1).numpy()[key].tolist() == exported.tolist()


def test_lending_shares_with_no_other_tensor():
    x = Tensor([1.0, 2.0])
    twin, loaded = x.detach().realize(), pickle.loads(pickle.dumps(x))
    np.from_dlpack(x)[0] = np.from_dlpack(loaded)[1] = np.from_dlpack(x, copy=True)[1] = 9
    assert (x.tolist(), twin.tolist(), loaded.tolist()) == ([9, 2], [1, 2], [1, 9])


def test_a_replay_writes_into_lent_memory():
    count = Tensor([0])
    step = TinyJit(lambda: count.assign(count + 1))
    step(), step()
    seen = np.from_dlpack(count)
    step(), step()
    assert seen.tolist() == [4]


def test_read_only_memory_stays_so():
    array = np.ones(2)
    array.flags.writeable = False
    x = Tensor.from_dlpack(array)
    with pytest.raises(errors.ArgumentError, match="readonly"):
        x[0] = 2
    assert not np.from_dlpack(x).flags.writeable


def test_memory_lives_as_long_as_its_last_user():
    array = np.ones(4)
    alive = weakref.ref(array)
    lazy = Tensor.from_dlpack(array) * 2
    del array
    assert alive() is not None and lazy.tolist() == [2] * 4
    del lazy
    assert alive() is None

    gc.collect()
    before = GlobalCounters.mem_used
    exported, unused = (
        np.from_dlpack(Tensor.ones(999)),
        Tensor.ones(9).__dlpack__(max_version=(1, 0)),
    )
    assert GlobalCounters.mem_used > before and exported.sum() == 999
    del exported, unused
    assert GlobalCounters.mem_used == before


def test_refusals():
    array = np.ones(2, np.complex64)
    alive = weakref.ref(array)
    with pytest.raises(TypeError, match="type code 5"):
        Tensor.from_dlpack(array)
    del array
    gc.collect()
    assert alive() is None
    with pytest.raises(ValueError, match="aligned"):
        Tensor.from_dlpack(np.frombuffer(bytearray(9), np.float32, 2, 1))
    with pytest.raises(BufferError):
        Tensor([1]).__dlpack__(dl_device=(2, 0))
    with pytest.raises(BufferError, match="read-only"):
        Tensor.from_dlpack(np.frombuffer(bytes(8))).__dlpack__()


def test_capsules_from_before_dlpack_1():
    array = np.arange(3.0)
    alive, capsule = weakref.ref(array), array.__dlpack__()
    back = torch.from_dlpack(Tensor.from_dlpack(capsule)[1:].__dlpack__())
    assert (back.tolist(), back.data_ptr()) == ([1, 2], array[1:].ctypes.data)
    with pytest.raises(ValueError):
        Tensor.from_dlpack(capsule)
    del array, back
    assert alive() is None
