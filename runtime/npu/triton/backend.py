"""What Triton's Ascend build adds to it: a driver for the device, and a few functions for kernels.

Imported only once Triton has been.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np
import torch
import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.runtime import interpreter

from atenbind.runtime.npu.python import devices
from atenbind.runtime.npu.triton import launches


class _Driver:
    def __init__(self) -> None:
        self.utils = SimpleNamespace(get_device_properties=_properties)

    @staticmethod
    def is_active() -> bool:
        return True

    def get_current_device(self) -> int:
        return devices.current_device()

    def get_active_torch_device(self) -> torch.device:
        return torch.device("npu", devices.current_device())

    def get_current_target(self) -> GPUTarget:
        return GPUTarget("npu", devices.get_device_name(), 0)

    def get_benchmarker(self) -> Callable[..., list[float]]:
        """All configurations tie, so autotuning takes the first."""
        return lambda launch, quantiles: [0.0] * len(quantiles)


def _properties(device: Any) -> dict[str, int]:
    found = devices.get_device_properties(device)
    return {"num_aicore": found.cube_core_num, "num_vectorcore": found.vector_core_num}


def _whole(number: Any) -> int:
    return int(number.handle.data.item() if isinstance(number, tl.tensor) else number)


def _window(offsets: Sequence[Any], sizes: Sequence[Any], strides: Sequence[Any]) -> tuple[slice, ...]:
    axes = zip(map(_whole, offsets), map(_whole, sizes), map(_whole, strides), strict=True)
    return tuple(slice(offset, offset + size * stride, stride) for offset, size, stride in axes)


def _like(source: Any, data: Any, shape: Sequence[int]) -> Any:
    kind = tl.block_type(source.dtype, list(shape)) if shape else source.dtype
    return tl.tensor(interpreter.TensorHandle(data, source.handle.dtype), kind)


def extract_slice(ful: Any, offsets: Sequence[Any], sizes: Sequence[Any], strides: Sequence[Any]) -> Any:
    shape = list(map(_whole, sizes))
    return _like(ful, ful.handle.data[_window(offsets, sizes, strides)].reshape(shape).copy(), shape)


def insert_slice(ful: Any, sub: Any, offsets: Sequence[Any], sizes: Sequence[Any], strides: Sequence[Any]) -> Any:
    data = ful.handle.data.copy()
    data[_window(offsets, sizes, strides)] = sub.handle.data
    return _like(ful, data, data.shape)


def get_element(src: Any, indice: Sequence[Any]) -> Any:
    return _like(src, np.array([src.handle.data[tuple(map(_whole, indice))]]), ())


def _compute_bfloat16() -> None:
    """The interpreter holds bfloat16 as uint16, and would add and multiply those as integers."""
    plain_dtype = interpreter._get_np_dtype

    def numpy_dtype(dtype: Any) -> Any:
        if dtype != tl.bfloat16:
            return plain_dtype(dtype)
        import ml_dtypes

        return np.dtype(ml_dtypes.bfloat16)

    def cast(builder: Any, source: Any, dtype: Any) -> Any:
        return interpreter.TensorHandle(source.data.astype(numpy_dtype(dtype.scalar)), dtype.scalar)

    def constant(builder: Any, value: float) -> Any:
        return interpreter.TensorHandle(np.array([value], numpy_dtype(tl.bfloat16)), tl.bfloat16)

    interpreter._get_np_dtype = numpy_dtype
    interpreter.InterpreterBuilder.cast_impl = cast
    interpreter.InterpreterBuilder.get_bf16 = constant


def _type_comparisons() -> None:
    """The interpreter gives a comparison its operands' type, so that broadcasting one makes floats of it."""
    plain = interpreter.InterpreterBuilder.binary_op

    def binary_op(builder: Any, left: Any, right: Any, operation: Any) -> Any:
        result = plain(builder, left, right, operation)
        return interpreter.TensorHandle(result.data, tl.int1) if result.data.dtype == np.bool_ else result

    interpreter.InterpreterBuilder.binary_op = binary_op


def _allow_any_size() -> None:
    """On Ascend, a block's sizes need not be powers of two."""

    def arange(semantic: Any, start: int, end: int) -> Any:
        numbers = interpreter.TensorHandle(np.arange(start, end, dtype=np.int32), tl.int32)
        return tl.tensor(numbers, tl.block_type(tl.int32, [end - start]))

    triton._utils.is_power_of_two = lambda size: size > 0
    triton.language.semantic.TritonSemantic.arange = arange


def _allow_loops() -> None:
    """The interpreter calls int() on an array of one element, which NumPy refuses from 2.4 on."""
    plain = interpreter._patch_lang_tensor

    def patch(tensor: Any, scope: Any) -> None:
        plain(tensor, scope)
        scope.set_attr(tensor, "__index__", _whole)

    interpreter._patch_lang_tensor = patch


def _module(parent: ModuleType, name: str, *functions: Callable[..., Any]) -> ModuleType:
    module = sys.modules[f"{parent.__name__}.{name}"] = ModuleType(f"{parent.__name__}.{name}")
    vars(module).update({function.__name__: function for function in functions})
    setattr(parent, name, module)
    return module


def install() -> None:
    triton.backends.backends["ascend"] = triton.backends.Backend(_NoCompiler, _Driver)
    triton.runtime.driver.set_active(_Driver())
    _module(_module(tl.extra, "cann"), "extension", extract_slice, insert_slice, get_element)
    _allow_any_size()
    _allow_loops()
    _compute_bfloat16()
    _type_comparisons()
    launches.install(interpreter.InterpretedFunction)


class _NoCompiler:
    @staticmethod
    def supports_target(target: GPUTarget) -> bool:
        return False
