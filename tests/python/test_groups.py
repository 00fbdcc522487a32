"""Groups of processes. These hold at any size, so mpirun can run them too."""

import pytest

from libtg import Group, Tensor, TinyJit, errors, nn


def test_collectives():
    group = Group(timeout=120)
    ranks = range(group.size)
    x = Tensor([group.rank, 5.0])
    assert group.all_gather(x).tolist() == [[rank, 5] for rank in ranks]
    assert group.all_reduce(x).tolist() == [sum(ranks), 5 * group.size]
    assert group.all_reduce(x, "min").tolist() == [0, 5]
    assert group.broadcast(x, root=ranks[-1]).tolist() == [ranks[-1], 5]
    assert (group.bytes_sent > 0) == (group.size > 1)
    with pytest.raises(errors.ArgumentError, match="mean"):
        group.all_reduce(x, "median")


def test_a_jitted_step_follows_the_mean_gradient():
    group = Group()
    weight = Tensor([float(group.rank)])
    group.broadcast_state({"weight": weight, "group": group})
    optimizer = nn.optim.SGD([weight], lr=1)

    @TinyJit
    def step(x):
        optimizer.zero_grad()
        (weight * x).sum().backward()
        gradient = weight.grad
        group.average_gradients(optimizer.params, bucket=1024)
        optimizer.step()
        return gradient * 1

    for _ in range(4):
        assert step(Tensor([2.0 * group.rank + 1])).tolist() == [group.size]
    assert weight.tolist() == [-4 * group.size]


def test_leaving():
    group = Group()
    group.leave()
    with pytest.raises(errors.Error, match="has left"):
        group.all_gather(Tensor([1]))
