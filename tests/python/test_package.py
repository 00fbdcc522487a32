"""The package as a whole: errors, settings, threads, exit, documentation and its own checks."""

import re
import subprocess
import sys
import threading
from pathlib import Path

import pytest
import torch
from check_coverage import untested
from compare import compare

from libtg import Context, Device, Error, GlobalCounters, Tensor, _native, dtypes, nn
from libtg._library import context
from libtg.helpers import DEBUG, getenv, prod

ROOT = Path(__file__).parents[2]


def run(program, **keywords):
    command = [sys.executable, "-c", program]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, **keywords)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.mark.parametrize(
    ("action", "kind", "words"),
    [
        (lambda: Tensor.ones(2, 3) @ Tensor.ones(4, 5), ValueError, "inner sizes 3 and 4"),
        (lambda: Tensor.ones(2).sum(3), IndexError, "axis"),
        (lambda: Tensor.ones(2)[2], IndexError, "2"),
        (lambda: Tensor.ones(2)[1.0], IndexError, "float"),
        (lambda: Tensor.ones(2)[Tensor([1.0])], IndexError, "float"),
        (lambda: Tensor.ones(2).__delitem__(0), TypeError, "deleted"),
        (lambda: Tensor.ones(2) & 1, TypeError, "float32"),
        (lambda: Tensor.ones(2).cast("complex"), TypeError, "complex"),
        (lambda: Tensor.ones(2, device="TPU"), ValueError, "TPU"),
        (lambda: Tensor.ones(2**70), ValueError, "out of range"),
        (lambda: Tensor.ones(2).gelu("tanh approximate=none"), ValueError, "must be one of"),
        (lambda: Tensor([[1, 2], [3]]), ValueError, "inhomogeneous"),
        (lambda: Tensor([[1, 2], 3]), ValueError, "inhomogeneous"),
        (lambda: Tensor(["a"]), TypeError, "str"),
        (lambda: bool(Tensor([1, 2])), RuntimeError, "one element"),
        (lambda: nn.state.safe_load("/no/such/file"), FileNotFoundError, "/no/such/file"),
        (lambda: Context(COLOUR=1), KeyError, "COLOUR"),
    ],
)
def test_errors_are_ours_and_built_in(action, kind, words):
    with pytest.raises(kind, match=words) as caught:
        action()
    assert isinstance(caught.value, Error)


def test_running_out_of_memory_is_survived():
    _native.tg_context_set(context, f"memory_limit={GlobalCounters.mem_used + 2**20}")
    try:
        with pytest.raises(MemoryError):
            Tensor.ones(2**22).realize()
    finally:
        _native.tg_context_set(context, f"memory_limit={2**60}")
    assert Tensor.ones(2).tolist() == [1, 1]


@pytest.mark.parametrize(
    "wrong", [None, "text", object(), context, Tensor.__new__(Tensor)], ids=range(5)
)
def test_what_is_no_tensor_is_refused(wrong):
    with pytest.raises(TypeError):
        Tensor.ones(2).matmul(wrong)
    with pytest.raises(TypeError):
        Tensor.ones(2).cat(wrong)


def test_training_mode_nests_and_is_restored():
    @Tensor.train()
    def depth(n):
        assert Tensor.training
        return 0 if n == 0 else 1 + depth(n - 1)

    assert depth(2) == 2 and not Tensor.training
    with pytest.raises(ZeroDivisionError), Context(TRAINING=1):
        with Tensor.train(False):
            assert not Tensor.training
        assert Tensor.training and 1 / 0
    assert not Tensor.training
    Tensor.training = True
    assert 0 in Tensor.ones(64).dropout().tolist()


def test_debug_prints_only_when_asked(capfd):
    with Context(DEBUG=1):
        assert DEBUG >= 1 and DEBUG == 1
        (Tensor([1.0]) + 1).realize()
    assert "E_" in capfd.readouterr().err
    (Tensor([1.0]) + 1).realize()
    assert capfd.readouterr() == ("", "")


def test_counters_devices_and_helpers(monkeypatch):
    x = Tensor([1.0, 2.0])
    GlobalCounters.reset()
    (x * 3 + 1).realize()
    assert GlobalCounters.kernel_count == 1
    assert Device.DEFAULT == Device.canonicalize("cpu:0") == x.device == "CPU"
    assert next(Device.get_available_devices()) == Device.default.device
    monkeypatch.setenv("BATCH", "12")
    assert (getenv("BATCH"), getenv("BATCH", ""), getenv("NOT_SET", 0.5)) == (12, "12", 0.5)
    assert (prod(()), prod((2, 3))) == (1, 6)
    monkeypatch.setattr(dtypes, "default_float", dtypes.half)
    assert Tensor([1.0]).dtype == Tensor.rand(1).dtype == nn.Linear(1, 1).bias.dtype == dtypes.half


def test_other_threads_run_while_kernels_do():
    x, order = Tensor.ones(512, 512).realize(), []
    started = threading.Event()
    other = threading.Thread(target=lambda: (started.wait(), order.append("other")))
    other.start()
    product = x @ x @ x
    interval = sys.getswitchinterval()
    sys.setswitchinterval(100)  # so that only giving up the lock lets the other in
    try:
        started.set()
        product.realize()
        order.append("realized")
    finally:
        sys.setswitchinterval(interval)
    other.join()
    assert order == ["other", "realized"]


def test_exit_is_clean_with_work_in_flight_and_without_numpy():
    program = """
import sys, threading
sys.modules["numpy"] = None
from libtg import Tensor, TinyJit

def work(ready):
    while True:
        double = TinyJit(lambda x: x * 2)
        for _ in range(3):
            result = double(Tensor([1.0, 2.0])).tolist()
        ready.set()

events = [threading.Event() for _ in range(3)]
for event in events:
    threading.Thread(target=work, args=(event,), daemon=True).start()
lent = Tensor([1, 2]).__dlpack__(max_version=(1, 0))
print(all(event.wait(100) for event in events), Tensor([1.5]).half().tolist())
"""
    assert run(program) == "True [1.5]\n"


def test_pytorch_can_be_imported_afterwards():
    assert run("import libtg; libtg.Tensor.ones(2).tolist(); import torch; print('ok')") == "ok\n"


def test_the_manual_runs(tmp_path, monkeypatch):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S)
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks), {"__name__": "manual"})
    assert (tmp_path / "step.tg").is_file()


def test_a_function_without_a_test_is_found(tmp_path):
    (tmp_path / "calls").mkdir()
    (tmp_path / "calls/1").write_text("tg_called")
    (tmp_path / "test.c").write_text('tg_named(x); /* tg_new(x) */ puts("tg_new");')
    (tmp_path / "tg.h").write_text("int tg_called(void); int tg_named(int x); int tg_new(int x);")
    assert untested(tmp_path / "tg.h", tmp_path / "calls", tmp_path) == ["tg_new"]


def test_a_new_functions_arrays_need_no_hand_work(tmp_path):
    known = "tg_tensor *tg_neg(tg_tensor *x);"
    new = """
/* Fills shares[0..count). */
tg_error *tg_deal(tg_tensor *x, const int64_t *hands, size_t count, tg_tensor **shares);"""
    header = tmp_path / "tg.h"
    header.write_text((ROOT / "include/tg.h").read_text().replace(known, known + new))
    generate = [sys.executable, ROOT / "bindings/generate", "python"]
    subprocess.run([*generate, "--header", header, "--output", tmp_path], check=True)
    typemaps = (tmp_path / "bindings/swig/python_lists.i").read_text()
    assert "(int64_t const *hands, size_t count)" in typemaps and "**shares" in typemaps


@pytest.mark.parametrize(
    ("wrong", "what"),
    [
        (lambda x: x * 2.001, "result 0"),
        (lambda x: (x * 2).reshape(1, 3), "shape"),
        (lambda x: (x * 2).double(), "dtype"),
        (lambda x: x + x.detach(), "gradient 1"),
    ],
)
def test_the_comparison_can_fail(wrong, what):
    with pytest.raises(AssertionError, match=what):
        compare([(3,)], lambda x: torch.mul(x, 2), wrong)
