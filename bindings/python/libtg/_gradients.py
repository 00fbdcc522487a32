"""Lets `x.grad.assign(...)` change x's gradient, although tg_grad gives a tensor of its own."""

import weakref

from libtg import _native as c

# The tensors that `grad` has given, by their ids, each with the tensor whose gradient it is.
_owners: dict[int, tuple[weakref.ref[c.Handle], weakref.ref[c.Handle]]] = {}


def link(gradient: c.Handle, owner: c.Handle) -> None:
    """Notes that the tensor stands for the owner's present gradient."""
    key, forget = id(gradient), _owners.pop
    _owners[key] = (weakref.ref(gradient, lambda _: forget(key, None)), weakref.ref(owner))


def unlink_all() -> None:
    """For when gradients may have changed, after which those given earlier are ordinary tensors."""
    _owners.clear()


def write_through(assigned: c.Handle) -> None:
    """To be called after an assignment."""
    linked = _owners.get(id(assigned))
    if linked is not None and (owner := linked[1]()) is not None:
        c.tg_set_grad(owner, assigned)
