"""The runtime's schedules, with the arguments of torch.optim.lr_scheduler."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, SupportsFloat

from atenbind.generated.python import handles, raw
from atenbind.runtime.python import validation
from atenbind.runtime.python.training.optimizer_base import Optimizer, handle_of
from atenbind.runtime.python.training.values import from_value, to_value
from atenbind.runtime.support import errors

__all__ = [
    "CosineAnnealingLR", "ExponentialLR", "LRScheduler", "LinearLR", "OneCycleLR", "ReduceLROnPlateau", "SequentialLR",
    "StepLR",
]  # fmt: skip

_PerGroup = float | Sequence[float]


def _listed(numbers: _PerGroup) -> Sequence[float]:
    return numbers if isinstance(numbers, Sequence) else [numbers]


class LRScheduler:
    """What the schedules share. For a formula of your own, set each group's "lr" yourself."""

    _handle: handles.Schedule
    optimizer: Optimizer

    def __init__(self, *args: object, **kwargs: object) -> None:
        raise errors.TypeError("LRScheduler is only the base of the built-in schedules: set each group's 'lr' instead")

    def _begin(self, optimizer: Optimizer, handle: handles.Schedule) -> None:
        vars(self).update(optimizer=optimizer, _handle=handle)

    def __getattr__(self, name: str) -> Any:
        """The settings and the position, such as `gamma` and `last_epoch`, under their keys in the state."""
        if not name.startswith("_") and name in (state := self.state_dict()):
            return state[name]
        raise AttributeError(f"{type(self).__name__} has no attribute {name!r}")

    def __setattr__(self, name: str, value: object) -> None:
        if "_handle" in vars(self) and name in (state := self.state_dict()):
            self.load_state_dict(state | {name: value})
        else:
            super().__setattr__(name, value)

    def step(self) -> None:
        raw.schedule_step(self._handle)

    def get_last_lr(self) -> list[float]:
        return raw.schedule_last_lr(self._handle)

    def state_dict(self) -> dict[str, Any]:
        state: dict[str, Any] = from_value(raw.schedule_state_dict(self._handle))
        return state

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        raw.schedule_load_state_dict(self._handle, to_value(state_dict, "state_dict"))


class StepLR(LRScheduler):
    def __init__(self, optimizer: Optimizer, step_size: int, gamma: float = 0.1) -> None:
        self._begin(optimizer, raw.schedule_step_decay(handle_of(optimizer), step_size, gamma))


class ExponentialLR(LRScheduler):
    def __init__(self, optimizer: Optimizer, gamma: float) -> None:
        self._begin(optimizer, raw.schedule_exponential(handle_of(optimizer), gamma))


class LinearLR(LRScheduler):
    def __init__(
        self, optimizer: Optimizer, start_factor: float = 1 / 3, end_factor: float = 1.0, total_iters: int = 5
    ) -> None:
        self._begin(optimizer, raw.schedule_linear(handle_of(optimizer), start_factor, end_factor, total_iters))


class CosineAnnealingLR(LRScheduler):
    def __init__(self, optimizer: Optimizer, T_max: int, eta_min: float = 0.0) -> None:
        self._begin(optimizer, raw.schedule_cosine(handle_of(optimizer), T_max, eta_min))


class OneCycleLR(LRScheduler):
    def __init__(
        self,
        optimizer: Optimizer,
        max_lr: _PerGroup,
        total_steps: int | None = None,
        epochs: int | None = None,
        steps_per_epoch: int | None = None,
        pct_start: float = 0.3,
        anneal_strategy: str = "cos",
        cycle_momentum: bool = True,
        base_momentum: _PerGroup = 0.85,
        max_momentum: _PerGroup = 0.95,
        div_factor: float = 25.0,
        final_div_factor: float = 1e4,
        three_phase: bool = False,
    ) -> None:
        if total_steps is None:
            if epochs is None or steps_per_epoch is None or min(epochs, steps_per_epoch) < 1:
                raise errors.ValueError("give 'total_steps', or else 'epochs' and 'steps_per_epoch' of 1 or more")
            total_steps = epochs * steps_per_epoch
        handle = raw.schedule_one_cycle(
            handle_of(optimizer), _listed(max_lr), total_steps, pct_start, anneal_strategy, cycle_momentum,
            _listed(base_momentum), _listed(max_momentum), div_factor, final_div_factor, three_phase,
        )  # fmt: skip
        self._begin(optimizer, handle)


class ReduceLROnPlateau(LRScheduler):
    def __init__(
        self,
        optimizer: Optimizer,
        mode: str = "min",
        factor: float = 0.1,
        patience: int = 10,
        threshold: float = 1e-4,
        threshold_mode: str = "rel",
        cooldown: int = 0,
        min_lr: _PerGroup = 0,
        eps: float = 1e-8,
    ) -> None:
        handle = raw.schedule_on_plateau(
            handle_of(optimizer), mode, factor, patience, threshold, threshold_mode, cooldown, _listed(min_lr), eps
        )
        self._begin(optimizer, handle)

    def step(self, metrics: SupportsFloat) -> None:  # type: ignore[override]
        raw.schedule_step_on(self._handle, float(metrics))


class SequentialLR(LRScheduler):
    def __init__(self, optimizer: Optimizer, schedulers: Sequence[LRScheduler], milestones: Sequence[int]) -> None:
        parts = validation.items(
            schedulers, "schedulers", validation.instance_of(LRScheduler, "a schedule"), "schedules"
        )
        handle = raw.schedule_sequential(handle_of(optimizer), [part._handle for part in parts], milestones)
        self._begin(optimizer, handle)
