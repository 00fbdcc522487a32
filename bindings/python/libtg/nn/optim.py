"""Optimizers, and gradient clipping.

An optimizer trains the float tensors that it is given, except those whose `requires_grad` or
`is_param` was set to False. `device` and `fused` change nothing: its state lies beside the
parameters, and the library decides what to fuse.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

from libtg import _gradients
from libtg import _native as c
from libtg._library import from_dict, options, to_dict
from libtg.errors import ArgumentError, UnsupportedError
from libtg.helpers import dedup, flatten
from libtg.tensor import Tensor

__all__ = [
    "LAMB",
    "LARS",
    "SGD",
    "Adam",
    "AdamW",
    "Muon",
    "Optimizer",
    "OptimizerGroup",
    "clip_grad_norm_",
    "clip_grad_value_",
]


class Optimizer:
    """What all optimizers have. One of your own defines `schedule_step`.

    `lr` is a tensor of one element. Assigning to it, or setting it, changes the rate, also for a
    JIT that has captured a step.
    """

    lr: Any

    def __init__(
        self,
        params: Iterable[Tensor],
        lr: float | Tensor,
        device: str | None = None,
        fused: bool = False,
    ) -> None:
        given = dedup(params)
        self.params = [p.requires_grad_() for p in given if p.is_param and p.is_floating_point()]
        self.buffers = [p for p in given if not (p.is_param and p.is_floating_point())]
        if not self.params:
            raise ArgumentError("an optimizer needs at least one float tensor to train")
        self.device = self.params[0].device
        self.lr = Tensor([float(lr)], self.device, "float32", requires_grad=False)

    def __setattr__(self, name: str, value: Any) -> None:
        if name != "lr" or "lr" not in vars(self):
            super().__setattr__(name, value)
        elif value is not self.lr:
            self.lr[...] = value

    def zero_grad(self) -> None:
        """Clears every parameter's gradient."""
        for parameter in self.params:
            parameter.grad = None

    def schedule_step(self) -> list[Tensor]:
        """Updates the parameters lazily, and gives the tensors to realize."""
        raise NotImplementedError

    def step(self) -> None:
        """Updates each parameter that holds a gradient."""
        c.tg_realize(self.schedule_step())


class _Builtin(Optimizer):
    """An optimizer of the library's. Its state has a tensor for each parameter in `b` (momentum),
    `m` and `v` (the gradient's mean and mean square) and `t` (the count of steps).

    Its settings are attributes, such as `momentum`, `b1` and `wd`. Setting one costs a new capture.
    """

    _STATE = (("b", "momentum_buffer"), ("m", "exp_avg"), ("v", "exp_avg_sq"), ("t", "step"))
    _SETTING_OF: ClassVar = {"wd": "weight_decay", "tcoef": "trust_coefficient"}
    _IN_HANDLE = ("params", "_serials", *dict(_STATE))

    b: list[Tensor]
    m: list[Tensor]
    v: list[Tensor]
    t: list[Tensor]

    def _start(
        self, function: str, params: Iterable[Tensor], lr: float | Tensor, **settings: object
    ) -> None:
        super().__init__(params, lr)
        self._function = function
        self._build(float(lr), settings)

    def __getattr__(self, name: str) -> Any:
        try:
            return vars(self)["_settings"][self._SETTING_OF.get(name, name)]
        except KeyError:
            raise AttributeError(f"{type(self).__name__} has no attribute {name!r}") from None

    def __setattr__(self, name: str, value: Any) -> None:
        key, settings = self._SETTING_OF.get(name, name), vars(self).get("_settings", {})
        if key in settings:
            self._rebuild(settings | {key: value})
        else:
            super().__setattr__(name, value)

    def _build(self, lr: float, settings: dict[str, object]) -> None:
        self._native: c.Handle = getattr(c, self._function)(self.params, lr, options(**settings))
        self._settings = settings
        self._serials = [parameter._serial for parameter in self.params]
        self.device = self.params[0].device
        state = from_dict(c.tg_optimizer_state(self._native))
        self.lr._hold(c.tg_optimizer_learning_rate(self._native).reshape(1))
        for attribute, name in self._STATE:
            if f"0.{name}" in state:
                setattr(self, attribute, [state[f"{i}.{name}"] for i in range(len(self.params))])

    def _own_tensors(self) -> dict[str, Tensor]:
        tensors = {"learning_rate": self.lr.reshape(())}
        for attribute, name in self._STATE:
            tensors |= {f"{i}.{name}": x for i, x in enumerate(getattr(self, attribute, ()))}
        return tensors

    def _rebuild(self, settings: dict[str, object]) -> None:
        """Carries the state over to a new tg_optimizer."""
        tensors, frozen = self._own_tensors(), [p for p in self.params if not p.requires_grad]
        self._build(0.0, settings)
        # Without momentum there is no tensor for it.
        c.tg_load_state_dict(c.tg_optimizer_state(self._native), to_dict(tensors), "strict=off")
        for parameter in frozen:
            parameter.requires_grad = False

    def _current(self) -> c.Handle:
        # A parameter gets a new handle when it changes its dtype or its device.
        if self._serials != [parameter._serial for parameter in self.params]:
            self._rebuild(self._settings)
        return self._native

    def zero_grad(self) -> None:
        c.tg_optimizer_zero_grad(self._current())
        _gradients.cleared(self.params)

    def schedule_step(self) -> list[Tensor]:
        return [*from_dict(c.tg_optimizer_schedule_step(self._current())).values(), *self.buffers]

    def step(self) -> None:
        if type(self).schedule_step is not _Builtin.schedule_step:
            return super().step()
        c.tg_optimizer_step(self._current())
        return c.tg_realize(self.buffers)

    def _surveyed(self) -> list[object]:
        """What a JIT checks. The parameters and the state come with the handle."""
        return [x for name, x in vars(self).items() if name not in self._IN_HANDLE]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_native"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._rebuild(self._settings)


class SGD(_Builtin):
    """Stochastic gradient descent. `classic` applies the rate before the momentum, not after."""

    def __init__(
        self,
        params: Iterable[Tensor],
        lr: float | Tensor = 0.001,
        momentum: float = 0.0,
        weight_decay: float = 0.0,
        nesterov: bool = False,
        classic: bool = False,
        device: str | None = None,
        fused: bool = False,
    ) -> None:
        self._start(
            "tg_sgd",
            params,
            lr,
            momentum=momentum,
            weight_decay=weight_decay,
            nesterov=nesterov,
            classic=classic,
        )


class Adam(_Builtin):
    """Adam. Its `weight_decay` is added to the gradient."""

    def __init__(
        self,
        params: Iterable[Tensor],
        lr: float | Tensor = 0.001,
        b1: float = 0.9,
        b2: float = 0.999,
        eps: float = 1e-8,
        device: str | None = None,
        fused: bool = False,
        *,
        weight_decay: float = 0.0,
    ) -> None:
        self._start("tg_adam", params, lr, b1=b1, b2=b2, eps=eps, weight_decay=weight_decay)


class AdamW(_Builtin):
    """Adam with weight decay apart from the gradient."""

    def __init__(
        self,
        params: Iterable[Tensor],
        lr: float | Tensor = 0.001,
        b1: float = 0.9,
        b2: float = 0.999,
        eps: float = 1e-8,
        weight_decay: float = 0.01,
        device: str | None = None,
        fused: bool = False,
    ) -> None:
        self._start("tg_adamw", params, lr, b1=b1, b2=b2, eps=eps, weight_decay=weight_decay)


class LAMB(_Builtin):
    """AdamW with each parameter's step scaled to the parameter's norm, unless `adam` is set."""

    def __init__(
        self,
        params: Iterable[Tensor],
        lr: float | Tensor = 0.001,
        b1: float = 0.9,
        b2: float = 0.999,
        eps: float = 1e-6,
        weight_decay: float = 0.0,
        adam: bool = False,
        device: str | None = None,
        fused: bool = False,
    ) -> None:
        function = "tg_adamw" if adam else "tg_lamb"
        self._start(function, params, lr, b1=b1, b2=b2, eps=eps, weight_decay=weight_decay)


class LARS(_Builtin):
    """SGD with each gradient scaled by tcoef * |w| / (|g| + weight_decay * |w|)."""

    def __init__(
        self,
        params: Iterable[Tensor],
        lr: float | Tensor = 0.001,
        momentum: float = 0.9,
        weight_decay: float = 1e-4,
        ns_steps: int = 0,
        ns_coefficients: Sequence[float] | None = None,
        nesterov: bool = False,
        classic: bool = True,
        pre_wd: bool = True,
        tcoef: float = 0.001,
        device: str | None = None,
        fused: bool = False,
    ) -> None:
        if (ns_steps and ns_coefficients) or (weight_decay and not pre_wd):
            raise UnsupportedError("LARS has no Newton-Schulz steps or later decay: use Muon")
        self._start(
            "tg_lars",
            params,
            lr,
            momentum=momentum,
            weight_decay=weight_decay,
            nesterov=nesterov,
            classic=classic,
            trust_coefficient=tcoef,
        )


class Muon(_Builtin):
    """Momentum, with each direction made orthogonal.

    `adjust_lr` may be "original" or "match_rms_adamw", to scale the rate as PyTorch does.
    """

    def __init__(
        self,
        params: Iterable[Tensor],
        lr: float | Tensor = 0.001,
        momentum: float = 0.95,
        weight_decay: float = 0.1,
        ns_steps: int = 5,
        ns_coefficients: Sequence[float] = (3.4445, -4.775, 2.0315),
        nesterov: bool = True,
        device: str | None = None,
        fused: bool = False,
        *,
        adjust_lr: str | None = None,
    ) -> None:
        self._start(
            "tg_muon",
            params,
            lr,
            momentum=momentum,
            weight_decay=weight_decay,
            ns_steps=ns_steps,
            ns_coefficients=ns_coefficients,
            nesterov=nesterov,
            adjust_lr=adjust_lr,
        )


class OptimizerGroup(Optimizer):
    """Several optimizers that act as one. Each keeps its own `lr`."""

    def __init__(self, *optimizers: Optimizer) -> None:
        self.optimizers = optimizers
        self.params = flatten(optimizer.params for optimizer in optimizers)
        self.buffers = flatten(optimizer.buffers for optimizer in optimizers)
        if len(dedup(self.params)) < len(self.params):
            raise ArgumentError("two optimizers of the group have the same parameter")

    def __getitem__(self, index: int) -> Optimizer:
        return self.optimizers[index]

    def zero_grad(self) -> None:
        for optimizer in self.optimizers:
            optimizer.zero_grad()

    def schedule_step(self) -> list[Tensor]:
        ready = [o for o in self.optimizers if any(map(c.tg_has_grad, o.params))]
        # If none has a gradient, the first says so.
        return flatten(optimizer.schedule_step() for optimizer in ready or self.optimizers)


def clip_grad_norm_(params: Iterable[Tensor], max_norm: float) -> Tensor:
    """Scales the gradients so that their joint 2-norm is at most this, and gives what it was."""
    norm = c.tg_clip_grad_norm(dedup(params), max_norm)
    _gradients.changed()
    return norm


def clip_grad_value_(params: Iterable[Tensor], clip_value: float) -> None:
    """Clamps each element of the gradients to [-clip_value, clip_value]."""
    c.tg_clip_grad_value(dedup(params), clip_value)
    _gradients.changed()
