"""Gradients of tensors that were never marked, and what optimizers see of changed parameters."""

import gc

import pytest

from libtg import GlobalCounters, Tensor, TinyJit, dtypes, errors, nn
from libtg import _native as c


def test_unmarked_tensors_get_gradients_that_add_up():
    x, frozen = Tensor([1.0, 2.0]), Tensor([3.0, 4.0], requires_grad=False)
    view = Tensor.arange(2.0).reshape(1, 2)
    for _ in range(2):
        hidden = x * frozen + view
        loss = (hidden * 2).sum().backward()
        assert loss.item() == 24
    assert (x.grad.tolist(), view.grad.tolist()) == ([12, 16], [[4, 4]])
    assert hidden.grad.tolist() == [[2, 2]] and frozen.grad is None and not x.requires_grad
    x.grad = None
    assert x.grad is None


def test_assigning_to_a_gradient_changes_it_until_it_is_another():
    w = Tensor([1.0, 2.0])
    optimizer = nn.optim.SGD([w], 1.0)
    w.sum().backward()
    w.grad.assign(w.grad * 3)
    w.grad[0] = 5
    w.grad *= 2
    earlier = w.grad
    optimizer.step()
    assert w.tolist() == [-9, -4]
    optimizer.zero_grad()
    w.sum().backward()
    earlier += w.grad
    assert (earlier.tolist(), w.grad.tolist()) == ([11, 7], [1, 1])


def test_an_input_gets_its_gradient_beside_a_layer():
    layer, x = nn.Linear(2, 1), Tensor([[1.0, 2.0]])
    layer(x).sum().backward()
    assert x.grad.tolist() == layer.weight.tolist() and layer.weight.grad.tolist() == x.tolist()


def test_a_result_of_any_shape_takes_its_own_gradient():
    x, dy = Tensor([1.0, 2.0], requires_grad=True), Tensor([10.0, 100.0])
    (dx,) = (x * x).gradient(x, gradient=dy)
    assert dx.tolist() == [20, 400] and dx.sum().gradient(dy)[0].tolist() == [2, 4]
    (x * x).backward(dy)
    c.tg_backward_with(x * 3, dy)
    assert x.grad.tolist() == [50, 700]
    for wrong in (None, Tensor([1.0])):
        with pytest.raises(errors.ShapeError):
            (x * x).backward(wrong)


@pytest.mark.parametrize("also_direct", [False, True])
def test_a_part_of_a_gradient_is_never_given(also_direct):
    x, w = Tensor([1.0]), Tensor([1.0], requires_grad=True)
    (x * w).sum().backward()
    assert x.grad.item() == 1
    cut = (x * 3).realize()
    ((cut + x if also_direct else cut) * w).sum().backward()
    assert w.grad.item() == 4 + also_direct
    with pytest.raises(errors.ArgumentError, match="mark it"):
        x.grad.item()
    (x.requires_grad_() * 5).sum().backward()
    assert x.grad.item() == 5


def test_a_path_that_a_read_has_cut_is_an_error():
    x, other = Tensor([1.0, 2.0]), Tensor([1.0])
    y = x * x
    assert y.tolist() == [1, 4] and (other * 2).item() == 2 and x.grad is None
    y.sum().backward()
    assert other.grad is None
    with pytest.raises(errors.ArgumentError, match="mark it"):
        x.grad.tolist()


@pytest.mark.parametrize("by_hand", [False, True])
def test_gradients_of_data_hold_no_memory(by_hand):
    w = Tensor.zeros(64, 64)
    optimizer = nn.optim.SGD([w], 0.01)
    batches = [Tensor.rand(1, 64).realize() for _ in range(60)]
    used = []
    for x in batches:
        optimizer.zero_grad()
        (x @ w + batches[0]).square().sum().backward()
        if by_hand:
            w.assign(w - 0.01 * w.grad).realize()
        else:
            optimizer.step()
        used.append(GlobalCounters.mem_used)
    assert used[-1] <= used[20]
    assert by_hand or used[-1] <= used[1]


def test_nothing_stays_alive():
    gc.collect()
    before = GlobalCounters.mem_used, GlobalCounters["live_tensors"]
    x, layer = Tensor.rand(4, 4).realize(), nn.Linear(4, 4)
    layer(x).sum().backward()
    del x, layer
    assert (GlobalCounters.mem_used, GlobalCounters["live_tensors"]) == before


@pytest.mark.parametrize("wrap", [lambda function: function, TinyJit])
def test_descent_by_hand_on_an_unmarked_weight(wrap):
    w = Tensor([0.0])

    @wrap
    def step(target):
        w.grad = None
        (w - target).square().sum().backward()
        w.assign(w - 0.25 * w.grad)

    for count in range(1, 41):
        step(Tensor([1.0]))
        assert count > 5 or w.item() == 1 - 0.5**count
    assert w.item() == 1


def test_an_optimizer_passes_over_frozen_tensors():
    a, b, late = Tensor([1.0]), Tensor([1.0], requires_grad=False), Tensor([1.0])
    optimizer = nn.optim.SGD([a, a, b, late, Tensor([1])], 0.5)
    late.requires_grad = False
    (a * b * late).sum().backward()
    optimizer.step()
    assert (a.item(), b.item(), late.item(), len(optimizer.buffers)) == (0.5, 1, 1, 2)


@pytest.mark.parametrize(
    "change",
    [
        lambda w, optimizer: w.replace(w.detach() * 1),
        lambda w, optimizer: w.replace(w.double()),
        lambda w, optimizer: w.to_("CPU:1"),
        lambda w, optimizer: nn.state.load_state_dict([w], {"0": w.detach().cast(dtypes.half)}),
    ],
)
def test_a_captured_step_sees_changes_to_its_parameter_and_its_rate(change):
    w = Tensor([0.0])
    optimizer = nn.optim.SGD([w], 1.0, momentum=0.5)

    @TinyJit
    def step():
        optimizer.zero_grad()
        w.sum().backward()
        optimizer.step()

    expected, velocity, rate = 0.0, 0.0, 1.0
    for count in range(12):
        if count == 4:
            change(w, optimizer)
        if count == 8:
            optimizer.lr = rate = 2.0
        if count == 10:
            optimizer.lr.assign(Tensor([rate := 4.0], device=w.device))
        step()
        velocity = velocity / 2 + 1
        expected -= rate * velocity
        assert w.item() == expected
    assert step.captured is not None
