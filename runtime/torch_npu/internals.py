"""Names that torch_npu does not list as public, but that programs use."""

from __future__ import annotations

import torch

from atenbind.runtime.python.npu import memory, streams

__version__ = torch.__version__.partition("+")[0]


def _set_allocator_settings(env: str) -> None:
    memory.set_allocator_settings(env)


def _npu_getCurrentRawStream(device_index: int) -> int:
    return streams.current_stream(device_index).npu_stream
