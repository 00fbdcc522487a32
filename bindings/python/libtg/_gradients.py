"""Keeps the tensor that `x.grad` gives equal to x's gradient, although tg_grad gives a copy.

Assigning to it changes the gradient, and a backward pass changes it. The link lasts until the
gradient is cleared or set anew. A replay may have done either unseen, so a JIT's call ends the
links too, except those of accumulators: gradients that were set by hand outside a JIT.
"""

from __future__ import annotations

import threading
from collections.abc import Iterable
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary, ref

from libtg import _native as c
from libtg._library import this_thread
from libtg.errors import Error

if TYPE_CHECKING:
    from libtg.tensor import Tensor


class _Links(threading.local):
    """Each thread's own, so that its JITs neither end nor capture another's."""

    def __init__(self) -> None:
        # The tensors that hold gradients, and the copies given out, by the holders' serials.
        self.pairs: dict[int, tuple[ref[c.Handle], ref[Tensor]]] = {}
        self.accumulators: WeakValueDictionary[int, c.Handle] = WeakValueDictionary()


_links = _Links()


def _link(owner: c.Handle, gradient: Tensor) -> None:
    key, pairs = owner._serial, _links.pairs
    pairs[key] = (ref(owner), ref(gradient, lambda _: pairs.pop(key, None)))
    gradient._gradient_of = key


def _owner_of(gradient: Tensor) -> c.Handle | None:
    pair = _links.pairs.get(gradient._gradient_of)
    return pair[0]() if pair is not None and pair[1]() is gradient else None


def _updated(key: int) -> Tensor | None:
    if pair := _links.pairs.get(key):
        owner, gradient = pair[0](), pair[1]()
        try:
            c.tg_assign(gradient, c.tg_grad(owner))
            return gradient
        except Error:  # for a gradient that is gone, or a tensor that can't be assigned to
            _links.pairs.pop(key, None)
    return None


def get(owner: c.Handle) -> Tensor:
    """The owner's gradient, which it must have."""
    gradient = _updated(owner._serial)
    if gradient is None:
        gradient = c.tg_grad(owner)
        _link(owner, gradient)
    return gradient


def put(owner: c.Handle, gradient: Tensor | None) -> None:
    """Sets or clears it."""
    c.tg_set_grad(owner, gradient)
    cleared([owner])
    if gradient is None:
        return
    if not this_thread.in_jit:
        _links.accumulators[owner._serial] = owner
    if _owner_of(gradient) is None:
        _link(owner, gradient)


def cleared(owners: Iterable[c.Handle]) -> None:
    """To be called after the library has cleared these tensors' gradients."""
    for owner in owners if _links.pairs or _links.accumulators else ():
        _links.pairs.pop(owner._serial, None)
        _links.accumulators.pop(owner._serial, None)


def changed() -> None:
    """To be called after the library may have changed any gradient."""
    if not _links.pairs:
        return
    for key in list(_links.pairs):
        _updated(key)


def before_jit() -> None:
    """To be called when a JIT is."""
    if pairs := _links.pairs:
        for key in list(pairs):
            if key not in _links.accumulators:
                pairs.pop(key, None)


def write_through(assigned: Tensor) -> None:
    """To be called after an assignment."""
    if (owner := _owner_of(assigned)) is not None:
        c.tg_set_grad(owner, assigned)
