"""Keeps the tensor that `x.grad` gives equal to x's gradient, although tg_grad gives a copy.

Assigning to it changes the gradient, and a backward pass changes it. The link lasts until the
gradient is cleared or set anew. A replay may have done either unseen, so a JIT's call ends the
links too, except those of accumulators: gradients that were set by hand outside a JIT.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING
from weakref import ref

from libtg import _native as c
from libtg._library import this_thread

if TYPE_CHECKING:
    from libtg.tensor import Tensor


@dataclass(frozen=True)
class _Link:
    owner: ref[c.Handle]
    gradient: ref[Tensor]


_by_owner: dict[int, _Link] = {}
_by_gradient: dict[int, _Link] = {}
_accumulating: dict[int, ref[c.Handle]] = {}


def _unlink(owner: int, gradient: int) -> None:
    _by_owner.pop(owner, None)
    _by_gradient.pop(gradient, None)


def _link(owner: c.Handle, gradient: Tensor) -> None:
    keys, unlink = (id(owner), id(gradient)), _unlink
    link = _Link(ref(owner, lambda _: unlink(*keys)), ref(gradient, lambda _: unlink(*keys)))
    _by_owner[keys[0]] = _by_gradient[keys[1]] = link


def _end(key: int) -> None:
    if link := _by_owner.get(key):
        _unlink(key, id(link.gradient()))


def _updated(link: _Link | None) -> Tensor | None:
    owner, gradient = (link.owner(), link.gradient()) if link else (None, None)
    if owner is None or gradient is None:
        return None
    try:
        c.tg_assign(gradient, c.tg_grad(owner))
    except RuntimeError:  # for a gradient that is gone, or a tensor that can't be assigned to
        _end(id(owner))
        return None
    return gradient


def get(owner: c.Handle) -> Tensor:
    """The owner's gradient, which it must have."""
    gradient = _updated(_by_owner.get(id(owner)))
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
        key, forget = id(owner), _accumulating.pop
        _accumulating[key] = ref(owner, lambda _: forget(key, None))
    if id(gradient) not in _by_gradient:
        _link(owner, gradient)


def cleared(owners: Iterable[c.Handle]) -> None:
    """To be called after the library has cleared these tensors' gradients."""
    for key in map(id, owners) if _by_owner or _accumulating else ():
        _end(key)
        _accumulating.pop(key, None)


def changed() -> None:
    """To be called after the library may have changed any gradient."""
    for link in list(_by_owner.values()):
        _updated(link)


def before_jit() -> None:
    """To be called when a JIT is."""
    for key in _by_owner.keys() - _accumulating.keys() if _by_owner else ():
        _end(key)


def write_through(assigned: c.Handle) -> None:
    """To be called after an assignment."""
    link = _by_gradient.get(id(assigned))
    if link is not None and (owner := link.owner()) is not None:
        c.tg_set_grad(owner, assigned)
