"""Names that torch_npu does not list as public, but that programs use."""

from __future__ import annotations

import torch

from atenbind import npu

__version__ = torch.__version__.partition("+")[0]


def _set_allocator_settings(env: str) -> None:
    npu.set_allocator_settings(env)


def _npu_getCurrentRawStream(device_index: int) -> int:
    return npu.current_stream(device_index).npu_stream
