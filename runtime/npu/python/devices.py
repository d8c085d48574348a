"""Which devices there are, what they are like, and which is current."""

from __future__ import annotations

import json
import numbers
import os
import re
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

from atenbind.generated.python import raw
from atenbind.runtime.python.accelerators import DeviceType
from atenbind.runtime.python.devices import device as Device
from atenbind.runtime.python.scopes import Scope
from atenbind.runtime.support import errors

# An index, a name, or a device object of atenbind or torch. None and "npu" mean the current device.
DeviceLike: TypeAlias = Any
CURRENT = -1
# Called before devices are counted or looked up. torch_npu uses it to read environment variables that were set late.
before_lookup: list[Callable[[], None]] = []


class _InvalidDeviceError(errors.ValueError, AssertionError):
    """torch_npu's callers catch AssertionError from its queries and RuntimeError from the rest."""


def is_integer(value: object) -> bool:
    return isinstance(value, numbers.Integral) and not isinstance(value, bool)


def _is_negative(value: DeviceLike) -> bool:
    return is_integer(value) and bool(value < 0)


def index_of(value: DeviceLike) -> int:
    """The index of a device that exists, or CURRENT."""
    for hook in before_lookup:
        hook()
    if isinstance(value, device):
        return value.idx
    if value is None:
        return CURRENT
    if is_integer(value):
        index = int(value)
    elif isinstance(value, str) or type(value).__name__ == "device":
        match = re.fullmatch(r"npu(?::([0-9]{1,9}))?", str(value))
        if not match:
            raise errors.ValueError(f"Expected a npu device, but got: {value}")
        if match[1] is None:
            return CURRENT
        index = int(match[1])
    else:
        raise errors.TypeError(f"a device must be an index, a name or a device, not {type(value).__name__}")
    if not 0 <= index < device_count():
        # If the simulator cannot start, its own error says more than a count of 0 would.
        raw.npu_current_device()
        raise _InvalidDeviceError(f"Invalid device id {index}: there are {device_count()} (see ATENBIND_NPU_DEVICES)")
    return index


def resolve(value: DeviceLike) -> int:
    index = index_of(value)
    return current_device() if index == CURRENT else index


def locate(value: DeviceLike) -> Device:
    index = index_of(value)
    return Device("npu", None if index == CURRENT else index)


class _Npus(DeviceType):
    """What the npu shares with every type of device, with torch_npu's ways of naming one."""

    def _device(self, which: DeviceLike) -> Device:
        return locate(which)


COMMON = _Npus("npu")
synchronize = COMMON.synchronize


def init() -> None:
    """Starts the backend now rather than on first use."""
    raw.npu_init()


def is_initialized() -> bool:
    return raw.npu_is_initialized()


def device_count() -> int:
    for hook in before_lookup:
        hook()
    return raw.npu_device_count()


def is_available() -> bool:
    return device_count() > 0


def current_device() -> int:
    """The index of this thread's current device."""
    return raw.npu_current_device()


def set_device(device: DeviceLike) -> None:
    """Makes it this thread's current device. A negative index does nothing."""
    if not _is_negative(device):
        raw.npu_set_device(resolve(device))


class device(Scope[int]):
    """A context, or a decorator, in which this device is current. None or a negative index changes nothing."""

    def __init__(self, device: DeviceLike) -> None:
        self.idx: int = CURRENT if _is_negative(device) else index_of(device)
        super().__init__(self.idx)

    def _read(self) -> int:
        return CURRENT if self.idx == CURRENT else current_device()

    def _write(self, value: int) -> None:
        set_device(value)


class device_of(device):
    """A context in which a tensor's or storage's device is current, if that is an npu."""

    def __init__(self, obj: Any) -> None:
        super().__init__(obj.device if obj.device.type == "npu" else None)


class _NPUDeviceProperties(NamedTuple):
    name: str
    total_memory: int
    cube_core_num: int
    vector_core_num: int
    multi_processor_count: int
    L2_cache_size: int
    uuid: str
    # For code written for CUDA. An NPU has no such figures.
    major: None = None
    minor: None = None
    is_multi_gpu_board: None = None
    is_integrated: None = None
    max_threads_per_multi_processor: None = None
    warp_size: None = None
    regs_per_multiprocessor: None = None
    gcnArchName: None = None


def get_device_properties(device_name: DeviceLike = None) -> _NPUDeviceProperties:
    found = json.loads(raw.npu_device_properties(index_of(device_name)))
    return _NPUDeviceProperties(**{key: found[key] for key in found.keys() & _NPUDeviceProperties._fields})


def get_device_name(device_name: DeviceLike = None) -> str:
    return raw.npu_device_name(index_of(device_name))


def get_soc_version() -> int:
    """The number of the chip's family: 220 and up is Ascend910B."""
    return int(json.loads(raw.npu_device_properties(CURRENT))["soc_version"])


def get_device_capability(device: DeviceLike = None) -> tuple[int, int] | None:
    """None, unless TORCH_NPU_DEVICE_CAPABILITY holds "major.minor"."""
    index_of(device)
    text = os.environ.get("TORCH_NPU_DEVICE_CAPABILITY")
    if not text:
        return None
    match = re.fullmatch(r"([0-9]+)\.([0-9]+)", text)
    if not match:
        raise errors.ValueError(f"TORCH_NPU_DEVICE_CAPABILITY must be major.minor, such as 8.0, not {text!r}")
    return int(match[1]), int(match[2])


def can_device_access_peer(device_id: DeviceLike, peer_device_id: DeviceLike) -> bool:
    """Every simulated device reaches every other."""
    return resolve(device_id) != resolve(peer_device_id)


def utilization(device: DeviceLike = None) -> int:
    """The percentage of virtual time for which the device was busy since the previous call."""
    return raw.npu_utilization(index_of(device))


def is_bf16_supported() -> bool:
    return get_soc_version() >= 220


def is_support_inf_nan() -> bool:
    """True when results follow IEEE, False when they saturate."""
    return raw.npu_supports_inf_nan()


def get_npu_overflow_flag() -> bool:
    """Whether a result has saturated since the flag was cleared. An error in IEEE mode."""
    return raw.npu_overflow_flag(CURRENT)


def clear_npu_overflow_flag() -> None:
    raw.npu_clear_overflow_flag(CURRENT)
