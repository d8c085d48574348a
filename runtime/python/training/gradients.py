"""What is done to gradients between backward and the step: clipping, and undoing a scaled loss."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from atenbind.generated.python import handles, raw
from atenbind.runtime.python import accept
from atenbind.runtime.python.tensor import Tensor
from atenbind.runtime.python.training.optimizers import Optimizer, listed
from atenbind.runtime.python.training.values import from_value, to_value


def clip_grad_norm_(
    parameters: Tensor | Iterable[Tensor], max_norm: float, norm_type: float = 2.0, error_if_nonfinite: bool = False
) -> Tensor:
    """Scales the gradients so that their joint norm is at most `max_norm`, and returns the norm that they had."""
    return raw.clip_grad_norm(listed(parameters), max_norm, norm_type, error_if_nonfinite)


def clip_grad_value_(parameters: Tensor | Iterable[Tensor], clip_value: float) -> None:
    raw.clip_grad_value(listed(parameters), clip_value)


def _handle_of(optimizer: object) -> handles.Optimizer:
    if not isinstance(optimizer, Optimizer):
        raise accept.wrong_type(optimizer, "optimizer", "one of atenbind.optim's optimisers")
    return optimizer._handle


class GradScaler:
    """Scales a loss so that small gradients survive in float16, as torch.amp.GradScaler does, on any device."""

    def __init__(
        self,
        *,
        init_scale: float = 65536.0,
        growth_factor: float = 2.0,
        backoff_factor: float = 0.5,
        growth_interval: int = 2000,
    ) -> None:
        self._handle = raw.scaler_new(init_scale, growth_factor, backoff_factor, growth_interval)

    def scale(self, loss: Tensor) -> Tensor:
        return raw.scaler_scale(self._handle, loss)

    def unscale_(self, optimizer: Optimizer) -> None:
        raw.scaler_unscale(self._handle, _handle_of(optimizer))

    def step(self, optimizer: Optimizer) -> bool:
        """Whether the gradients were finite, so that the step was taken."""
        return raw.scaler_step(self._handle, _handle_of(optimizer))

    def update(self, new_scale: float | None = None) -> None:
        raw.scaler_update(self._handle, new_scale)

    def get_scale(self) -> float:
        return raw.scaler_get_scale(self._handle)

    def state_dict(self) -> dict[str, Any]:
        state: dict[str, Any] = from_value(raw.scaler_state_dict(self._handle))
        return state

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        raw.scaler_load_state_dict(self._handle, to_value(state_dict, "state_dict"))
