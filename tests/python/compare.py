"""Comparing libtg with PyTorch."""

import numpy as np
import pytest
import torch

from libtg import Error, Tensor

# (relative, absolute). Half types may be a rounding apart, and the others a few.
TOLERANCES = {
    "float16": (1e-3, 1e-5),
    "bfloat16": (8e-3, 1e-5),
    "float32": (1e-5, 1e-6),
    "float64": (1e-11, 1e-12),
}
# Our indices and sums of integers, for which PyTorch has int64.
NARROWER = {"int32", "uint32"}


def dtype_name(x):
    return str(x.dtype).rpartition(".")[2]


def to_numpy(x):
    """Of an array or either kind of tensor, with bfloat16 as float32."""
    if isinstance(x, torch.Tensor):
        return (x.float() if x.dtype == torch.bfloat16 else x).detach().numpy()
    return x.numpy() if isinstance(x, Tensor) else np.asarray(x)


def to_ours(x, **keywords):
    """A copy of a PyTorch tensor."""
    return Tensor(to_numpy(x), dtype=dtype_name(x), **keywords)


def assert_same(ours, theirs, *, rtol=None, atol=None, what="the result"):
    """Checks a tensor's shape, dtype and values against a PyTorch tensor's or an array's."""
    assert ours.shape == tuple(theirs.shape), f"the shape of {what}"
    got, wanted = dtype_name(ours), dtype_name(theirs)
    assert got == wanted or (wanted == "int64" and got in NARROWER), f"the dtype of {what}"
    if wanted not in TOLERANCES:
        np.testing.assert_array_equal(ours.numpy(), to_numpy(theirs), err_msg=what)
        return
    np.testing.assert_allclose(
        ours.numpy().astype(np.float64),
        to_numpy(theirs).astype(np.float64),
        rtol=TOLERANCES[wanted][0] if rtol is None else rtol,
        atol=TOLERANCES[wanted][1] if atol is None else atol,
        err_msg=what,
    )


def make_inputs(inputs, dtype="float32", low=-2.0, high=2.0):
    """PyTorch tensors: random for a tuple, which is a shape, and otherwise the given values.

    Arrays and tensors keep their dtype. Floats in lists get `dtype`, and integers int32.
    """
    random, made = np.random.default_rng(0), []
    for given in inputs:
        if isinstance(given, torch.Tensor):
            x = given.detach().clone()
        elif isinstance(given, (np.ndarray, np.generic)):
            x = torch.from_numpy(np.array(given))
        else:
            drawn = isinstance(given, tuple)
            x = torch.from_numpy(np.array(random.uniform(low, high, given) if drawn else given))
            if x.dtype != torch.bool:
                x = x.to(getattr(torch, dtype) if x.is_floating_point() else torch.int32)
        made.append(x)
    return made


def as_list(results):
    return list(results) if isinstance(results, (tuple, list)) else [results]


def weighted_sums(pairs, seed):
    """One number from each side's results. The weights differ, to show a misplaced gradient."""
    random, ours, theirs = np.random.default_rng(seed), 0, 0
    for our, their in pairs:
        weight = torch.from_numpy(np.array(random.uniform(0.5, 1.5, their.shape))).to(their.dtype)
        ours, theirs = (our * to_ours(weight)).sum() + ours, (their * weight).sum() + theirs
    return ours, theirs


def compare(
    inputs,
    theirs,
    ours=None,
    *,
    grad=True,
    second=False,
    dtype="float32",
    low=-2.0,
    high=2.0,
    rtol=None,
    atol=None,
    grad_rtol=None,
    grad_atol=None,
):
    """Checks that two functions give the same results, and the same gradients for float inputs.

    `inputs` are as for make_inputs, and `ours` is `theirs` if left out. `grad` may also be the
    positions of the inputs to differentiate against. With `second`, gradients of the gradients are
    checked too. Where PyTorch finds no gradient, we are not asked for one.
    """
    their_inputs = make_inputs(inputs, dtype, low, high)
    our_inputs = [to_ours(x) for x in their_inputs]
    if isinstance(grad, bool):
        grad = [i for i, x in enumerate(their_inputs) if grad and x.is_floating_point()]
    for i in grad:
        their_inputs[i].requires_grad_()
        our_inputs[i].requires_grad_()

    results = as_list((ours or theirs)(*our_inputs)), as_list(theirs(*their_inputs))
    pairs = list(zip(*results, strict=True))
    for i, (our, their) in enumerate(pairs):
        assert_same(our, their, rtol=rtol, atol=atol, what=f"result {i}")

    tolerances = {
        "rtol": rtol if grad_rtol is None else grad_rtol,
        "atol": atol if grad_atol is None else grad_atol,
    }
    for order in (1, 2) if second else (1,):
        pairs = [(our, their) for our, their in pairs if getattr(their, "requires_grad", False)]
        if not pairs:
            assert order == 1 and not second, "PyTorch has no second gradient to compare with"
            return
        our_sum, their_sum = weighted_sums(pairs, order)
        found = torch.autograd.grad(
            their_sum, [their_inputs[i] for i in grad], create_graph=second, allow_unused=True
        )
        wanted = {i: x for i, x in zip(grad, found, strict=True) if x is not None}
        pairs = list(
            zip(our_sum.gradient(*(our_inputs[i] for i in wanted)), wanted.values(), strict=True)
        )
        for i, (our, their) in zip(wanted, pairs, strict=True):
            assert_same(our, their, what=f"gradient {order} of input {i}", **tolerances)


def refuses(inputs, ours, error=Error, match=None, *, theirs=None, late=False, dtype="float32"):
    """Checks that a function raises as it is built, or with `late`, only when it is computed.

    `match` is a regular expression for the message. `theirs`, if given, must raise too.
    """
    their_inputs = make_inputs(inputs, dtype)
    our_inputs = [to_ours(x) for x in their_inputs]
    if late:
        results = as_list(ours(*our_inputs))
        with pytest.raises(error, match=match):
            Tensor.realize(*results)
    else:
        with pytest.raises(error, match=match):
            ours(*our_inputs)
    if theirs is not None:
        with pytest.raises((RuntimeError, ValueError, TypeError, IndexError, AssertionError)):
            theirs(*their_inputs)
