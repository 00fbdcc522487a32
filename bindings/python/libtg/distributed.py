"""Training in several processes, which `mpirun` starts."""

from collections.abc import Iterable
from typing import Literal

from libtg import _gradients
from libtg import _native as c
from libtg._library import context, options, to_dict
from libtg.nn.state import get_state_dict
from libtg.tensor import Tensor

__all__ = ["Group"]


class Group:
    """The processes that `mpirun` started, or this one alone.

    Every rank must make the same collectives in the same order. They are not lazy, and a `TinyJit`
    repeats them all. `timeout` is the seconds to wait for another rank. `communicator` is one of
    the host's to use instead of the whole job's, as mpi4py's `Comm.py2f` gives it.
    """

    _has_state = False

    def __init__(self, timeout: float | None = None, communicator: int | None = None) -> None:
        self._handle = c.tg_group_join(context, options(timeout=timeout, communicator=communicator))

    @property
    def rank(self) -> int:
        """This process's number, from 0."""
        return c.tg_group_rank(self._handle)

    @property
    def size(self) -> int:
        """The number of processes."""
        return c.tg_group_size(self._handle)

    @property
    def bytes_sent(self) -> int:
        """What this rank has sent to the others."""
        return c.tg_group_bytes_sent(self._handle)

    def all_reduce(
        self, x: Tensor, reduction: Literal["sum", "mean", "max", "min"] = "sum"
    ) -> Tensor:
        """The ranks' tensors, reduced element by element."""
        return c.tg_group_all_reduce(self._handle, x, options(reduction=reduction))

    def all_gather(self, x: Tensor) -> Tensor:
        """The ranks' tensors, stacked along a new first axis."""
        return c.tg_group_all_gather(self._handle, x)

    def broadcast(self, x: Tensor, root: int = 0) -> Tensor:
        """The tensor of rank `root`."""
        return c.tg_group_broadcast(self._handle, x, root)

    def broadcast_state(self, model: object, root: int = 0) -> None:
        """Gives each tensor of `get_state_dict(model)` the values that it has on rank `root`."""
        c.tg_group_broadcast_state(self._handle, to_dict(get_state_dict(model)), root)

    def average_gradients(self, params: Iterable[Tensor], bucket: int | None = None) -> None:
        """Replaces each gradient by its mean over the ranks, sent in buckets of so many bytes."""
        c.tg_group_average_gradients(self._handle, list(params), options(bucket=bucket))
        _gradients.changed()

    def leave(self) -> None:
        """Ends the group, for the other ranks too. The end of the program does the same."""
        c.tg_group_leave(self._handle)
