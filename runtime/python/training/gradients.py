"""What is done to gradients between backward and the step: clipping, and undoing a scaled loss."""

from __future__ import annotations

import warnings
from collections.abc import Generator, Iterable, Mapping
from typing import Any, overload

from atenbind.generated.python import raw
from atenbind.runtime.python import devices, validation
from atenbind.runtime.python.tensor import Tensor
from atenbind.runtime.python.training.defaults import defaults_of
from atenbind.runtime.python.training.optimizer_base import Optimizer, handle_of, is_named, listed
from atenbind.runtime.python.training.values import from_value, to_value
from atenbind.runtime.support import errors

_CLIP = defaults_of(raw.clip_grad_norm)
_SCALER = defaults_of(raw.scaler_new)


def _clipped(parameters: Tensor | Iterable[Tensor], foreach: bool | None) -> list[Tensor]:
    tensors = [item[1] if is_named(item) else item for item in listed(parameters, "parameters")]
    if not tensors and isinstance(parameters, Generator):
        warnings.warn("argument 'parameters' is an empty generator, so nothing is clipped", stacklevel=3)
    if foreach is not None and not validation.boolean(foreach, "foreach"):
        # False asks for a loop over the tensors, which is what ATen's foreach operators are on cpu and npu.
        for tensor in validation.items(tensors, "parameters", validation.tensor, "Tensors"):
            if tensor.device.type not in ("cpu", "npu"):
                raise errors.NotImplementedError(f"argument 'foreach' cannot be False on {tensor.device.type}")
    return tensors


def _number(given: Any) -> Any:
    """torch passes these arguments through float(), so they may be tensors, or a string such as "inf"."""
    return float(given) if isinstance(given, Tensor) or given in ("inf", "-inf") else given


def clip_grad_norm_(
    parameters: Tensor | Iterable[Tensor],
    max_norm: float | Tensor,
    norm_type: float | str = _CLIP.norm_type,
    error_if_nonfinite: bool = _CLIP.error_if_nonfinite,
    foreach: bool | None = None,
) -> Tensor:
    """Scales the gradients so that their joint norm is at most `max_norm`, and returns the norm that they had."""
    return raw.clip_grad_norm(_clipped(parameters, foreach), _number(max_norm), _number(norm_type), error_if_nonfinite)


def clip_grad_value_(
    parameters: Tensor | Iterable[Tensor], clip_value: float | Tensor, foreach: bool | None = None
) -> None:
    raw.clip_grad_value(_clipped(parameters, foreach), _number(clip_value))


class GradScaler:
    """Scales a loss so that small gradients survive in float16, as torch.amp.GradScaler does.

    It works on any device. As in torch, one that is made for "cuda" is not enabled where there is none.
    """

    def __init__(
        self,
        device: devices.device | str | None = None,
        init_scale: float = _SCALER.init_scale,
        growth_factor: float = _SCALER.growth_factor,
        backoff_factor: float = _SCALER.backoff_factor,
        growth_interval: int = _SCALER.growth_interval,
        enabled: bool = True,
    ) -> None:
        self._device_type = None if device is None else validation.device(device, "device").type
        self._enabled = validation.boolean(enabled, "enabled")
        if self._enabled and self._device_type == "cuda" and not raw.device_is_available("cuda"):
            warnings.warn("argument 'device' is cuda, which is not available, so nothing is scaled", stacklevel=2)
            self._enabled = False
        self._handle = raw.scaler_new(init_scale, growth_factor, backoff_factor, growth_interval)

    def is_enabled(self) -> bool:
        return self._enabled

    @overload
    def scale(self, outputs: Tensor) -> Tensor: ...
    @overload
    def scale(self, outputs: Iterable[Any]) -> Any: ...
    def scale(self, outputs: Any) -> Any:
        """A loss times the factor, or each loss of an iterable."""
        if not self._enabled:
            return outputs
        if isinstance(outputs, Tensor):
            return raw.scaler_scale(self._handle, outputs)
        if isinstance(outputs, str | Mapping) or not isinstance(outputs, Iterable):
            raise validation.wrong_type(outputs, "outputs", "a Tensor or an iterable of Tensors")
        scaled = map(self.scale, outputs)
        return list(scaled) if isinstance(outputs, list) else tuple(scaled) if isinstance(outputs, tuple) else scaled

    def unscale_(self, optimizer: Optimizer) -> None:
        if self._enabled:
            raw.scaler_unscale(self._handle, handle_of(optimizer))

    def step(self, optimizer: Optimizer, *args: Any, **kwargs: Any) -> bool:
        """Calls `optimizer.step(*args, **kwargs)` if the gradients are finite, and returns whether it did."""
        if self._enabled:
            if kwargs.get("closure") is not None or (args and callable(args[0])):
                raise errors.ValueError("argument 'closure' would compute gradients that are never unscaled")
            if not raw.scaler_begin_step(self._handle, handle_of(optimizer)):
                return False
        optimizer.step(*args, **kwargs)
        return True

    def update(self, new_scale: float | Tensor | None = None) -> None:
        if not self._enabled:
            return
        if isinstance(new_scale, Tensor) and self._device_type not in (None, new_scale.device.type):
            raise errors.ValueError(f"argument 'new_scale' is on {new_scale.device}, not on {self._device_type}")
        raw.scaler_update(self._handle, _number(new_scale))

    def get_scale(self) -> float:
        return raw.scaler_get_scale(self._handle) if self._enabled else 1.0

    def get_growth_factor(self) -> float:
        return float(self._save()["growth_factor"])

    def set_growth_factor(self, new_factor: float) -> None:
        self._load(self._save() | {"growth_factor": validation.real(new_factor, "new_factor")})

    def get_backoff_factor(self) -> float:
        return float(self._save()["backoff_factor"])

    def set_backoff_factor(self, new_factor: float) -> None:
        self._load(self._save() | {"backoff_factor": validation.real(new_factor, "new_factor")})

    def get_growth_interval(self) -> int:
        return int(self._save()["growth_interval"])

    def set_growth_interval(self, new_interval: int) -> None:
        self._load(self._save() | {"growth_interval": validation.integer(new_interval, "new_interval")})

    def state_dict(self) -> dict[str, Any]:
        return self._save() if self._enabled else {}

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        if self._enabled:
            self._load(state_dict)

    def _save(self) -> dict[str, Any]:
        state: dict[str, Any] = from_value(raw.scaler_state_dict(self._handle))
        return state

    def _load(self, state: Mapping[str, Any]) -> None:
        raw.scaler_load_state_dict(self._handle, to_value(state, "state_dict"))

    def __getstate__(self) -> dict[str, Any]:
        return {"device": self._device_type, "enabled": self._enabled, "state_dict": self._save()}

    def __setstate__(self, stored: dict[str, Any]) -> None:
        self._device_type, self._enabled, self._handle = stored["device"], stored["enabled"], raw.scaler_new()
        self._load(stored["state_dict"])
