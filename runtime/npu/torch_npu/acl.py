"""The few calls of CANN's Python package `acl` that servers make."""

from __future__ import annotations

import ctypes

import torch

from atenbind import npu
from atenbind.runtime.npu.torch_npu.internals import borrow
from atenbind.runtime.support import errors


def get_soc_name() -> str:
    return npu.get_device_name()


def _bytes_at(address: int, count: int, on_device: bool) -> torch.Tensor:
    if on_device:
        return borrow(address, count)
    if not address:
        raise errors.ValueError("memcpy was given a null address")
    return torch.frombuffer((ctypes.c_char * count).from_address(address), dtype=torch.uint8)


def memcpy(dst: int, dest_max: int, src: int, count: int, kind: int) -> int:
    """Kinds 0 to 3 are host to host, host to device, device to host and device to device. Returns 0 for success."""
    if kind not in range(4):
        raise errors.ValueError(f"argument 'kind' must be 0, 1, 2 or 3, not {kind!r}")
    if not 0 <= count <= dest_max:
        raise errors.ValueError(f"argument 'count' must be from 0 to dest_max, {dest_max}, not {count}")
    if count:
        target = _bytes_at(dst, count, kind in (1, 3)).copy_(_bytes_at(src, count, kind in (2, 3)))
        if kind == 3:
            npu.current_stream(target.device.index).synchronize()
    return 0
