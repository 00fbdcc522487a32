"""Programs as they are written for tinygrad."""

import copy
import pickle
import threading

import numpy as np
import pytest

from libtg import GlobalCounters, Tensor, TinyJit, Variable, nn
from libtg.helpers import colored, tqdm, trange
from libtg.nn.state import get_parameters

plain_and_jitted = pytest.mark.parametrize("wrap", [lambda function: function, TinyJit])


def test_a_classifier_that_draws_its_own_batches():
    def losses(wrap):
        Tensor.manual_seed(1)
        images, labels = Tensor.randint(16, 1, 4, 4, dtype="uint8"), Tensor.randint(16, high=3)
        layers = [nn.Conv2d(1, 2, 3), nn.BatchNorm(2), lambda x: x.flatten(1), nn.Linear(8, 3)]
        optimizer = nn.optim.SGD(get_parameters(layers), 0.1)

        @wrap
        @Tensor.train()
        def step():
            optimizer.zero_grad()
            picks = Tensor.randint(4, high=images.shape[0])
            loss = images[picks].sequential(layers).sparse_categorical_crossentropy(labels[picks])
            return loss.backward().realize(*optimizer.schedule_step())

        return [step().item() for _ in range(6)] + layers[1].running_var.tolist()

    np.testing.assert_allclose(losses(TinyJit), losses(lambda function: function), rtol=1e-5)


def test_a_models_jit_adds_nothing_to_its_state():
    model = nn.Linear(1, 1)
    model.jit = TinyJit(lambda x: model(x))
    for _ in range(5):
        model.jit(Tensor([1.0]))
    assert list(nn.state.get_state_dict(model)) == ["weight", "bias"]


def test_inference_keeps_no_history():
    cell, cache, state, used = nn.LSTMCell(4, 16), Tensor.zeros(40, 16).realize(), None, []
    for i in range(40):
        position = Variable("position", 0, 39).bind(i)
        state = cell(Tensor.ones(1, 4), state)
        cache[position : position + 1].assign(state[0]).realize(*state)
        used.append(GlobalCounters.mem_used)
    assert used[-1] <= used[5]


@pytest.mark.parametrize("optimizer_comes", ["first", "after forward", "after backward"])
def test_layers_train_whenever_their_optimizer_is_made(optimizer_comes):
    layer, made = nn.Linear(1, 1), {}
    before = [p.item() for p in get_parameters(layer)]

    def at(moment):
        if moment == optimizer_comes:
            made["optimizer"] = nn.optim.SGD(get_parameters(layer), 1.0)

    at("first")
    loss = layer(Tensor([3.0])).sum()
    at("after forward")
    if made:
        loss.item()
    loss.backward()
    at("after backward")
    made["optimizer"].step()
    assert [p.item() for p in get_parameters(layer)] == pytest.approx(np.subtract(before, [3, 1]))


@plain_and_jitted
def test_gradients_accumulate_in_tensors_that_the_program_holds(wrap):
    w = Tensor([0.0])
    optimizer = nn.optim.SGD([w], 1.0)
    w.grad = Tensor.zeros(1).realize()
    held = w.grad

    @wrap
    def accumulate(x):
        return (w * x).sum().backward()

    @wrap
    def update():
        held.assign(held / 2)
        optimizer.step()
        held.assign(0).realize()

    for count in range(1, 6):
        accumulate(Tensor([1.0])), accumulate(Tensor([3.0]))
        assert held.item() == 4 and w.grad is held
        update()
        assert (w.item(), w.grad.item()) == (-2 * count, 0)


@plain_and_jitted
def test_gradients_that_were_cleared_keep_their_values(wrap):
    w = Tensor([0.0], requires_grad=True)

    @wrap
    def step(x):
        w.grad = None
        return (w * x).sum().backward()

    history = [(step(Tensor([float(i)])), w.grad)[1] for i in range(6)]
    assert [gradient.item() for gradient in history] == list(range(6))


def test_another_threads_jit_leaves_a_held_gradient_alone():
    w = Tensor([1.0])
    w.sum().backward()
    held = w.grad
    other = threading.Thread(target=TinyJit(Tensor.neg), args=(Tensor([1.0]),))
    other.start(), other.join()
    held.assign(5)
    assert w.grad.item() == 5


def test_a_held_gradient_follows_clipping_but_not_a_copy():
    w = Tensor([1.0], requires_grad=True)
    (w * 8).sum().backward()
    held, twin = w.grad, copy.deepcopy(w)
    twin.sum().backward()
    nn.optim.clip_grad_value_([w], 2)
    assert (held.item(), w.grad.item(), twin.grad.item()) == (2, 2, 9)


@plain_and_jitted
def test_an_optimizers_settings_may_be_changed(wrap):
    w = Tensor([0.0])
    optimizer = nn.optim.SGD([w], 1.0, momentum=0.5)
    rate, expected, velocity = optimizer.lr, 0.0, 0.0

    @wrap
    def step():
        optimizer.zero_grad()
        w.sum().backward()
        optimizer.step()

    for momentum in (0.5, 0.25, 0.0):
        optimizer.momentum = momentum
        rate.assign(rate * 2)
        for _ in range(4):
            step()
            velocity = velocity * momentum + 1
            expected -= rate.item() * velocity
            assert w.item() == expected
    with pytest.raises(ValueError, match="momentum"):
        optimizer.momentum = -1
    assert (optimizer.wd, pickle.loads(pickle.dumps(optimizer)).momentum) == (0, 0)


def test_the_statistics_of_batch_norm():
    layer, x = nn.BatchNorm(2), np.random.rand(3, 2, 5).astype(np.float32)
    assert [s.tolist() for s in layer.calc_stats(Tensor(x))] == [[0, 0], [1, 1]]
    with Tensor.train():
        found = [s.numpy() for s in layer.calc_stats(Tensor(x))]
    np.testing.assert_allclose(found, [x.mean((0, 2)), x.var((0, 2))], rtol=1e-5)


def test_progress_and_colours(capsys):
    assert list(tqdm("ab", disable=True)) == ["a", "b"] and capsys.readouterr().err == ""
    for i in (progress := trange(3)):
        progress.set_description(f"loss {i}")
    assert "loss 2 3/3" in capsys.readouterr().err
    assert colored("a", "RED", background=True) == "\x1b[101ma\x1b[0m" and colored(1, None) == "1"
