"""Deep and wide programs, on a thread with a small stack."""

import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from libtg import Tensor, TinyJit

DEPTH = 4000


def on_small_stack(job):
    usual = threading.stack_size(256 << 10)
    try:
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(job).result()
    finally:
        threading.stack_size(usual)


def chain(x):
    y = x
    for _ in range(DEPTH):
        y = y + x
    return y


def test_a_long_chain_is_printed_pickled_and_differentiated():
    def job():
        x = Tensor([1.0, 2.0], requires_grad=True)
        y = chain(x)
        assert len(repr(y)) < 200
        y.sum().backward()
        return pickle.loads(pickle.dumps(y)).tolist(), x.grad.tolist()

    assert on_small_stack(job) == ([DEPTH + 1, 2 * DEPTH + 2], [DEPTH + 1] * 2)


def test_a_long_chain_is_replayed():
    def job():
        jit = TinyJit(chain)
        results = [jit(Tensor([float(n)]).realize()).item() for n in range(3)]
        assert jit.captured is not None
        return results

    assert on_small_stack(job) == [0, DEPTH + 1, 2 * DEPTH + 2]


def test_integer_diamonds_index_a_tensor():
    def spread(index):
        for i in range(60):
            index = index // 2 + (index + i) % 7
        return index

    table = np.arange(20, dtype=np.float32) * 3
    picked = on_small_stack(lambda: Tensor(table)[spread(Tensor.arange(6, dtype="int64"))].numpy())
    np.testing.assert_array_equal(picked, table[spread(np.arange(6))])


def test_overlapping_slices_on_two_axes_add_up_their_gradients():
    boxes = [np.s_[i : i + 1 + i % 3] for i in range(0, 80, 2)] + [np.s_[:, j] for j in (0, 3, 3)]
    x = Tensor(np.zeros((90, 5), np.float32), requires_grad=True)
    sum(x[box].sum() * (n + 1) for n, box in enumerate(boxes)).backward()
    expected = np.zeros((90, 5), np.float32)
    for n, box in enumerate(boxes):
        expected[box] += n + 1
    np.testing.assert_array_equal(x.grad.numpy(), expected)
