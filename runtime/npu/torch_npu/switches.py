"""Settings that code written for any accelerator expects of its module. They are torch's own, which all share."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum
from types import ModuleType

import torch
from torch.backends import cuda

from atenbind import npu
from atenbind.runtime.support import errors

_COMPATIBLE = "TORCH_NPU_USE_COMPATIBLE_IMPL"


class _Config:
    # No instance dictionary, so that a misspelt setting is an error.
    __slots__ = ()

    @property
    def allow_internal_format(self) -> bool:
        """Whether operators may give their results a padded storage format. It is set by any value's truth."""
        return npu.config.allow_internal_format

    @allow_internal_format.setter
    def allow_internal_format(self, allow: object) -> None:
        npu.config.allow_internal_format = bool(allow)


config = _Config()


class CubeMathType(IntEnum):
    KEEP_DTYPE = 0
    ALLOW_FP32_DOWN_PRECISION = 1
    USE_FP16 = 2
    USE_HF32 = 3
    FORCE_GRP_ACC_FOR_FP32 = 4
    USE_FP32_ADD = 4


class _Matmul:
    """How a card rounds in matrix products. The settings are kept, and change no result."""

    __slots__ = ()

    @property
    def allow_hf32(self) -> bool:
        return npu.matmul.allow_hf32

    @allow_hf32.setter
    def allow_hf32(self, allow: bool) -> None:
        npu.matmul.allow_hf32 = allow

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
    options = npu.settings()["options"]
    options["ALLOW_INTERNAL_FORMAT"] = "enable" if config.allow_internal_format else "disable"
    return options[name].encode() if name in options else None


class Aclnn(ModuleType):
    """The class of `torch.npu.aclnn`, which has a switch as `torch.backends.cudnn` does."""

    @property
    def allow_hf32(self) -> bool:
        return npu.conv.allow_hf32

    @allow_hf32.setter
    def allow_hf32(self, allow: bool) -> None:
        npu.conv.allow_hf32 = allow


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
