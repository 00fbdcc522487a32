"""Realizing, assigning and gradients."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from libtg import _gradients
from libtg import _native as c
from libtg._data import operand, tensor_from
from libtg._ops.base import Base
from libtg.device import Device, device_handle
from libtg.errors import ShapeError

if TYPE_CHECKING:
    from libtg.tensor import Tensor


class State(Base):
    is_param = True
    """Whether an optimizer that is given this tensor trains it."""

    _gradient_of = 0  # the serial of the tensor whose `grad` last gave this one

    _rebindings = 0
    """How often any tensor has got a new handle, which older captures would not see."""

    def realize(self, *lst: Tensor, do_update_stats: bool = True) -> Tensor:
        """Computes this tensor and the others together, and returns this one."""
        c.tg_realize((self, *lst))
        return self._tensor

    def assign(self, x: Any) -> Tensor:
        """Takes new values, in program order, which its views and its base see too."""
        if isinstance(x, Base):
            c.tg_assign(self, x)
        else:
            c.tg_assign(self, tensor_from(x, self.dtype, c.tg_device_of(self)))
        _gradients.write_through(self._tensor)
        return self._tensor

    def replace(self, x: Tensor) -> Tensor:
        """Takes the values, the dtype and the device of a tensor of the same shape."""
        if x.shape != self.shape:
            raise ShapeError(f"replace: the shapes {self.shape} and {x.shape} differ")
        if (x.dtype, x.device) == (self.dtype, self.device) and not c.tg_is_view(self):
            return self.assign(x)
        return self._become(c.tg_clone(x))

    def _become(self, new: Tensor) -> Tensor:
        """Takes over a new tensor's handle, with this one's mark and gradient."""
        if new.is_floating_point():
            if self.requires_grad:
                new = new.detach().requires_grad_()
            elif not self.is_param:
                new.requires_grad = False
            if c.tg_has_grad(self):
                c.tg_set_grad(new, c.tg_grad(self).cast(new.dtype).to(new.device))
        _gradients.cleared([self])
        self._hold(new)
        State._rebindings += 1
        return self._tensor

    def clone(self, device: str | None = None) -> Tensor:
        """A copy with memory of its own."""
        return c.tg_clone(self) if device is None else c.tg_to(self, device_handle(device))

    def contiguous(self) -> Tensor:
        """The same values, stored row-major: a kernel boundary."""
        return c.tg_contiguous(self)

    def contiguous_backward(self) -> Tensor:
        """The same values, whose gradient is made contiguous."""
        return c.tg_contiguous_backward(self)

    def detach(self) -> Tensor:
        """The same values, through which no gradient flows."""
        return c.tg_detach(self)

    def to(self, device: str | None) -> Tensor:
        """The same values on a device; this tensor if it is there already."""
        if Device.canonicalize(device) == self.device:
            return self._tensor
        return c.tg_to(self, device_handle(device))

    def to_(self, device: str | None) -> Tensor:
        """Moves this tensor to a device."""
        moved = self.to(device)
        return moved if moved is self else self._become(moved)

    @property
    def requires_grad(self) -> bool:
        """Whether it is marked, so that what is computed from it keeps its history when realized.

        Setting it to False also keeps `backward` and optimizers away from the tensor.
        """
        return c.tg_requires_grad(self)

    @requires_grad.setter
    def requires_grad(self, on: bool) -> None:
        c.tg_set_requires_grad(self, on)
        self.is_param = bool(on)

    def requires_grad_(self, requires_grad: bool = True) -> Tensor:
        """Sets `requires_grad`, and returns the tensor."""
        self.requires_grad = requires_grad
        return self._tensor

    def is_param_(self, is_param: bool = True) -> Tensor:
        """Sets `is_param`, and returns the tensor."""
        self.is_param = is_param
        return self._tensor

    @property
    def grad(self) -> Tensor | None:
        """The gradient that `backward` has left. It may be set, set to None, or assigned to."""
        return _gradients.get(self) if c.tg_has_grad(self) else None

    @grad.setter
    def grad(self, gradient: Tensor | None) -> None:
        _gradients.put(self, gradient)

    def backward(self, gradient: Tensor | None = None) -> Tensor:
        """Adds to `grad` of the float tensors that this one was computed from.

        `gradient` is this tensor's own, and is needed unless it has one element.
        """
        c.tg_backward_all(self, None if gradient is None else operand(self, gradient))
        _gradients.changed()
        return self._tensor

    def gradient(self, *targets: Tensor, gradient: Tensor | None = None) -> list[Tensor]:
        """The gradients with respect to float tensors, which can be differentiated again."""
        if gradient is None:
            return c.tg_gradient(self, targets)
        return c.tg_gradient_with(self, operand(self, gradient), targets)
