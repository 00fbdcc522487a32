"""Tensors as Python objects: data in and out, operators, state, copies and pickles."""

import array
import copy
import ctypes
import operator
import pickle

import numpy as np
import pytest
import torch
from compare import assert_same, compare

from libtg import Tensor, Variable, dtypes, errors, nn

NUMPY_DTYPES = [dtype for dtype in dtypes.all if dtype is not dtypes.bfloat16]


@pytest.mark.parametrize(
    ("data", "dtype", "shape"),
    [
        (True, "bool", ()),
        (3, "int32", ()),
        (2.5, "float32", ()),
        ([], "float32", (0,)),
        ([[], []], "float32", (2, 0)),
        ([True, 2], "int32", (2,)),
        ([[1, 2.5], [True, -0.0]], "float32", (2, 2)),
        ([2**31, -(2**63)], "int64", (2,)),
        ([2**64 - 1], "uint64", (1,)),
    ],
)
def test_lists_round_trip(data, dtype, shape):
    x = Tensor(data)
    assert (x.dtype.label, x.shape, x.tolist()) == (dtype, shape, data)


@pytest.mark.parametrize("dtype", NUMPY_DTYPES, ids=str)
def test_arrays_round_trip(dtype):
    whole = (np.arange(24).reshape(2, 3, 4) % 5).astype(dtype.label)
    swapped = whole.astype(whole.dtype.newbyteorder())
    for given in (whole, whole.T, whole[:, ::-2], whole[:0], whole[1, 1, 1], swapped):
        x = Tensor(given)
        assert x.dtype is dtype and x.tolist() == given.tolist()
        np.testing.assert_array_equal(np.asarray(x), given)
    assert Tensor(whole).data().tobytes() == whole.tobytes()
    assert type(Tensor(whole)[0, 0, 1].item()) is type(whole[0, 0, 1].item())


def test_other_data(tmp_path):
    (tmp_path / "bytes").write_bytes(b"\1\2")
    assert Tensor(tmp_path / "bytes").tolist() == Tensor(b"\1\2").tolist() == [1, 2]
    assert Tensor(b"\1\2", dtype="int16").tolist() == [513]
    assert Tensor([np.array([1, 2]), (np.int8(3), Tensor(4))]).tolist() == [[1, 2], [3, 4]]
    assert Tensor(range(3)).tolist() == Tensor(array.array("h", [0, 1, 2])).tolist() == [0, 1, 2]
    assert Tensor([300, -1.7], dtype="int16").tolist() == [300, -1]
    assert Tensor([300, -1], dtype="uint8").tolist() == [44, 255]
    assert Tensor([1.5], dtype=dtypes.bfloat16).numpy().dtype == np.float32
    assert_same(Tensor(torch.ones(2, 3).bfloat16().T), torch.ones(3, 2).bfloat16())
    memory = (ctypes.c_int32 * 2)(5, 6)
    Tensor.from_blob(ctypes.addressof(memory), (2,), dtype="int32")[0] = 4
    assert list(memory) == [4, 6]
    loop = []
    loop.append(loop)
    with pytest.raises(errors.ShapeError, match="nested"):
        Tensor(loop)


def test_data_is_copied_both_ways():
    source = np.ones(3)
    x = Tensor(source)
    source[0] = x.numpy()[1] = 5
    assert x.tolist() == [1, 1, 1]


@pytest.mark.parametrize(("dtype", "big"), [("int64", 2**63 - 3), ("uint64", 2**64 - 3)])
def test_wide_integers_are_exact(dtype, big):
    one = Tensor([1], dtype=dtype)
    assert (one + big).item() == big + 1
    assert Tensor.full((2,), big).tolist() == [big, big]
    assert one.full_like(big).tolist() == [big]
    assert one.pad((0, 1), value=big).tolist() == [1, big]
    one[0] = big
    assert one.tolist() == [big]


def test_dtypes():
    assert (dtypes.int8.min, dtypes.max(dtypes.uint16), dtypes.half.min) == (-128, 65535, -np.inf)
    assert (dtypes.finfo(dtypes.bfloat16), dtypes.long.itemsize) == ((8, 7), 8)
    assert dtypes.from_py([[1], [2.0]]) is dtypes.float
    assert pickle.loads(pickle.dumps(dtypes.uchar)) is dtypes.uint8


@pytest.mark.parametrize(
    "name",
    [
        "add",
        "sub",
        "mul",
        "truediv",
        "floordiv",
        "mod",
        "pow",
        "and",
        "or",
        "xor",
        "lshift",
        "rshift",
    ],
)
def test_operators(name):
    plain, in_place = getattr(operator, f"__{name}__"), getattr(operator, f"__i{name}__")
    values = [[7.0, 2.0], [3.0, 5.0]] if name == "truediv" else [[7, 2], [3, 5]]

    def each_form(a, b):
        changed = a * 1
        view = changed[:]
        assert in_place(changed, b) is changed
        return plain(a, b), plain(a, 3), plain(3, a), view

    compare(values, each_form, grad=False)


def test_in_place_operators_keep_the_dtype_and_the_shape():
    x = Tensor([1, 2], dtype="half")
    x += Tensor([1.0, 1.0])
    x[1:] *= 2
    assert (x.dtype, x.tolist()) == (dtypes.half, [2, 6])
    with pytest.raises(TypeError):
        operator.iadd(Tensor([1]), 0.5)
    with pytest.raises(ValueError):
        operator.iadd(x, Tensor.ones(2, 2))


def test_numpy_operands():
    x = Tensor([1.0, 2.0])
    for result in (np.float64(2) * x, x * np.int64(2), np.float32([2, 2]) * x, x * [2, 2]):
        assert (result.dtype, result.tolist()) == (dtypes.float, [2, 4])


def test_integers_serve_as_logits():
    whole, labels = Tensor([[-1, 2, -3], [1, -2, 3]]), Tensor([1, 2])
    assert whole.log_softmax().tolist() == whole.float().log_softmax().tolist()
    assert whole.cross_entropy(labels).item() == whole.float().cross_entropy(labels).item()


def test_protocols():
    x = Tensor([[1, 2], [3, 4], [5, 6]])
    assert len(x) == 3 and [row.tolist() for row in x] == x.tolist()
    assert (int(x[0, 1]), float(x[1, 0]), "abc"[x[0, 0]], bool(x[0, 0] > 1)) == (2, 3.0, "b", False)
    assert (x.ndim, x.numel(), x.nbytes(), x.size(-1)) == (2, 6, 24, 2)
    assert len({x, x, x + 0}) == 2 and x not in (None, "")
    assert repr(x) == "<Tensor (3, 2) int32 on CPU>"
    with pytest.raises(TypeError):
        iter(x[0, 0])


@pytest.mark.parametrize(
    "key",
    [
        (),
        np.int64(1),
        np.s_[::-1, None, ..., -(2**70) : 2**70],
        [],
        [2, 0],
        np.s_[[[0], [1]], :, (1, 3)],
        np.array([True, False, True]),
        np.s_[np.uint8(1) :, range(2)],
        True,
    ],
    ids=str,
)
def test_keys(key):
    theirs = np.arange(24, dtype=np.int32).reshape(3, 2, 4)
    ours = Tensor(theirs)
    assert_same(ours[key], theirs[key])
    ours[key] = theirs[key] = -1
    assert_same(ours, theirs)


def test_assignment_converts_what_is_no_tensor():
    x = Tensor.zeros(2, 2)
    x[0], x[1, 0], x[1, 1:] = [1, 2], True, Tensor([4])
    assert x.tolist() == [[1, 2], [1, 4]]
    wide = Tensor.zeros(1, dtype="double")
    wide[0] = 0.1
    assert wide.item() == 0.1
    assert x.assign(3).tolist() == [[3, 3], [3, 3]]


def test_replace_leaves_a_base_alone_and_may_change_the_dtype():
    base = Tensor.zeros(2, 2)
    row = base[0]
    assert row.replace(Tensor([1.0, 2.0])) is row and base.sum().item() == 0
    assert base.replace(Tensor.ones(2, 2, dtype="int8")).dtype is dtypes.int8
    with pytest.raises(ValueError):
        base.replace(row)


@pytest.mark.parametrize(
    "name",
    [
        "empty",
        "zeros",
        "ones",
        "rand",
        "randn",
        "uniform",
        "normal",
        "eye",
        "scaled_uniform",
        "glorot_uniform",
        "kaiming_uniform",
        "kaiming_normal",
    ],
)
def test_creation_takes_the_constructors_keywords(name):
    x = getattr(Tensor, name)(2, 3, dtype="double", device="CPU:1", requires_grad=True)
    assert (x.shape, x.dtype, x.device, x.requires_grad) == ((2, 3), dtypes.double, "CPU:1", True)
    like = x.ones_like()
    assert (like.dtype, like.device, like.requires_grad) == (dtypes.double, "CPU:1", False)


def through_pickle(value):
    return pickle.loads(pickle.dumps(value))


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, through_pickle])
def test_copies_are_independent(duplicate):
    x = Tensor([1.0, 2.0], device="CPU:2", requires_grad=True)
    (x * x).sum().backward()
    x.label = "x"
    y = duplicate(x)
    assert (y.device, y.requires_grad, y.grad.tolist(), y.label) == ("CPU:2", True, [2, 4], "x")
    x[0], y[1] = 5, 6
    assert (x.tolist(), y.tolist()) == ([5, 2], [1, 6])
    assert duplicate((Tensor.arange(6) * 2)[::-2]).tolist() == [10, 6, 2]
    assert not duplicate(Tensor([1.0], requires_grad=False)).is_param


def test_variables_are_pickled():
    n = through_pickle(through_pickle(Variable("n", 1, 20)).bind(10))
    assert through_pickle(Tensor.ones(2, n) * 2).sum(1).tolist() == [20, 20]


@pytest.mark.parametrize("duplicate", [copy.deepcopy, through_pickle])
def test_training_goes_on_from_a_copy(duplicate):
    def train(layer, optimizer):
        for _ in range(3):
            optimizer.zero_grad()
            layer(Tensor([[1.0, 2.0]])).square().sum().backward()
            optimizer.step()
        return layer.weight.tolist()

    layer = nn.Linear(2, 2)
    optimizer = nn.optim.Adam(nn.state.get_parameters(layer), 0.1)
    before = train(layer, optimizer)
    optimizer.lr *= 0.5
    assert train(*duplicate((layer, optimizer))) == train(layer, optimizer) != before
