"""Mixed precision. The device does the casting itself."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch

from atenbind import npu


def get_amp_supported_dtype() -> list[torch.dtype]:
    return [torch.float16, *[torch.bfloat16] * npu.is_bf16_supported(), torch.float32]


def is_autocast_enabled() -> bool:
    return bool(torch.is_autocast_enabled("npu"))


def set_autocast_enabled(enable: bool) -> None:
    torch.set_autocast_enabled("npu", enable)


def get_autocast_dtype() -> torch.dtype:
    return torch.get_autocast_dtype("npu")


def set_autocast_dtype(dtype: torch.dtype) -> None:
    torch.set_autocast_dtype("npu", dtype)


def amp_definitely_not_available() -> bool:
    return not npu.is_available()


class autocast(torch.amp.autocast):
    """`torch.autocast("npu", ...)`."""

    def __init__(self, enabled: bool = True, dtype: torch.dtype = torch.float16, cache_enabled: bool = True) -> None:
        super().__init__("npu", dtype=dtype, enabled=enabled, cache_enabled=cache_enabled)


def custom_fwd(fwd: Callable[..., Any] | None = None, **kwargs: Any) -> Any:
    return torch.amp.custom_fwd(fwd, device_type="npu", **kwargs)


def custom_bwd(bwd: Callable[..., Any]) -> Any:
    return torch.amp.custom_bwd(bwd, device_type="npu")


class GradScaler(torch.amp.GradScaler):
    """torch's scaler, which also sees overflow on a device that saturates. Without `dynamic` the scale is fixed."""

    get_npu_overflow_flag = staticmethod(npu.get_npu_overflow_flag)
    clear_npu_overflow_flag = staticmethod(npu.clear_npu_overflow_flag)

    def __init__(
        self,
        init_scale: float = 2.0**16,
        growth_factor: float = 2.0,
        backoff_factor: float = 0.5,
        growth_interval: int = 2000,
        dynamic: bool = True,
        enabled: bool = True,
    ) -> None:
        super().__init__("npu", init_scale, growth_factor, backoff_factor, growth_interval, enabled)
        self._dynamic = dynamic

    def _unscale_grads_(self, *args: Any, **kwargs: Any) -> dict[torch.device, torch.Tensor]:
        found: dict[torch.device, torch.Tensor] = super()._unscale_grads_(*args, **kwargs)
        # A saturated gradient is finite, so only the overflow flag shows it.
        if not npu.is_support_inf_nan() and self.get_npu_overflow_flag():
            for found_inf in found.values():
                found_inf.fill_(1)
        return found

    def update(self, new_scale: float | torch.Tensor | None = None) -> None:
        if not self._enabled:
            return
        super().update(self._scale if new_scale is None and not self._dynamic else new_scale)
        if not npu.is_support_inf_nan():
            self.clear_npu_overflow_flag()

    def state_dict(self) -> dict[str, Any]:
        return {**super().state_dict(), "dynamic": self._dynamic} if self._enabled else {}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        super().load_state_dict(state_dict)
        self._dynamic = state_dict.get("dynamic", self._dynamic)
