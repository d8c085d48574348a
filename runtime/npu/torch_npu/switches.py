"""Settings that code written for any accelerator expects of its module. They are torch's own, which all share."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum
from types import ModuleType
from typing import Any

import torch
from torch.backends import cuda

from atenbind import npu
from atenbind.runtime.npu.python import options
from atenbind.runtime.support import errors

_COMPATIBLE = "TORCH_NPU_USE_COMPATIBLE_IMPL"


class _Config(options._Config):
    """Unlike `atenbind.npu.config`, it is set by any value's truth."""

    __slots__ = ()

    def __setattr__(self, name: str, value: object) -> None:
        super().__setattr__(name, bool(value))


config = _Config()


class CubeMathType(IntEnum):
    KEEP_DTYPE = 0
    ALLOW_FP32_DOWN_PRECISION = 1
    USE_FP16 = 2
    USE_HF32 = 3
    FORCE_GRP_ACC_FOR_FP32 = 4
    USE_FP32_ADD = 4


def _allow_hf32(shared: options._Precision) -> Any:
    return property(lambda self: shared.allow_hf32, lambda self, allow: setattr(shared, "allow_hf32", allow))


class _Matmul:
    """How a card rounds in matrix products. The settings are kept, and change no result."""

    __slots__ = ()
    allow_hf32: bool = _allow_hf32(npu.matmul)

    @property
    def cube_math_type(self) -> CubeMathType | None:
        value = npu.settings()["options"].get("CUBE_MATH_TYPE")
        return CubeMathType(int(value)) if value else None

    @cube_math_type.setter
    def cube_math_type(self, value: CubeMathType) -> None:
        if not isinstance(value, CubeMathType):
            raise errors.TypeError(f"cube_math_type must be a CubeMathType, not {type(value).__name__}")
        npu.set_option({"CUBE_MATH_TYPE": value.value})


matmul = _Matmul()


def _npu_getOption(name: str) -> bytes | None:
    """What `set_option` or a switch gave the option, if anything did."""
    given = npu.settings()["options"]
    given["ALLOW_INTERNAL_FORMAT"] = "enable" if config.allow_internal_format else "disable"
    return given[name].encode() if name in given else None


class Aclnn(ModuleType):
    """The class of `torch.npu.aclnn`, which has a switch as `torch.backends.cudnn` does."""

    allow_hf32: bool = _allow_hf32(npu.conv)


def _enable(flash: bool, math: bool, mem_efficient: bool) -> None:
    cuda.enable_flash_sdp(flash)
    cuda.enable_math_sdp(math)
    cuda.enable_mem_efficient_sdp(mem_efficient)


@contextmanager
def sdp_kernel(
    enable_flash: bool = True, enable_math: bool = True, enable_mem_efficient: bool = True
) -> Iterator[None]:
    before = cuda.flash_sdp_enabled(), cuda.math_sdp_enabled(), cuda.mem_efficient_sdp_enabled()
    _enable(enable_flash, enable_math, enable_mem_efficient)
    try:
        yield
    finally:
        _enable(*before)


def set_deterministic_level(level: int) -> None:
    """Any level above 0 is `torch.use_deterministic_algorithms(True)`."""
    if level not in range(4):
        raise errors.ValueError(f"argument 'level' must be 0, 1, 2 or 3, not {level!r}")
    torch.use_deterministic_algorithms(level > 0)


def use_compatible_impl(is_enable: bool) -> None:
    """Chooses between a card's kernels. It is kept, and changes no result."""
    npu.set_option({_COMPATIBLE: "1" if is_enable else "0"})


def are_compatible_impl_enabled() -> bool:
    return bool(npu.settings()["options"].get(_COMPATIBLE) == "1")
