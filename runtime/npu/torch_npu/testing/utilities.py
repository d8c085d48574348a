"""Inputs for tests, and decorators that skip them."""

from __future__ import annotations

import os
import unittest
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
import torch

from atenbind import npu
from atenbind.runtime.npu.torch_npu import streams

# How much of a device's name says what family it is of: "Ascend910B".
_FAMILY_LENGTH = 10


def get_npu_device() -> str:
    """The device that tests should use: SET_NPU_DEVICE holds its index."""
    return f"npu:{os.environ.get('SET_NPU_DEVICE', 0)}"


def set_npu_device() -> str:
    npu.set_device(get_npu_device())
    return get_npu_device()


def _pair(on_cpu: torch.Tensor, npu_format: int, device: Any) -> tuple[torch.Tensor, torch.Tensor]:
    on_npu = on_cpu.to(get_npu_device() if device is None else device)
    return on_cpu, on_npu if npu_format == -1 else torch.ops.npu.npu_format_cast(on_npu, npu_format)


def create_common_tensor(
    item: Sequence[Any], minValue: float, maxValue: float, device: Any = None
) -> tuple[torch.Tensor, torch.Tensor]:
    """The same uniform values on the CPU and on an npu. `item` is [dtype, format, shape]; format -1 is no cast."""
    dtype, npu_format, shape = item[:3]
    values = np.random.uniform(minValue, maxValue, shape)
    is_torch = isinstance(dtype, torch.dtype)
    return _pair(torch.tensor(values).to(dtype) if is_torch else torch.tensor(values.astype(dtype)), npu_format, device)


def create_dtype_tensor(
    shape: Sequence[int],
    dtype: torch.dtype,
    npu_format: int = -1,
    min_value: float = -5,
    max_value: float = 5,
    no_zero: bool = False,
    device: Any = None,
) -> tuple[torch.Tensor, torch.Tensor]:
    """As `create_common_tensor`, with torch's generator. Integers include both ends."""
    values = torch.empty(shape, dtype=dtype, device="cpu")
    if dtype == torch.bool:
        values.random_()
    elif dtype.is_floating_point or dtype.is_complex:
        values.uniform_(min_value, max_value)
    else:
        values.random_(max(int(min_value), torch.iinfo(dtype).min), int(max_value) + 1)
    return _pair(values.masked_fill(values == 0, 1) if no_zero else values, npu_format, device)


def test_2args_broadcast(fn: Callable[[torch.Tensor, torch.Tensor], torch.Tensor]) -> list[list[Any]]:
    """[the CPU's array, the npu's array] from `fn`, for each of two shapes of second argument that must broadcast."""
    results = []
    for shape in ((1, 1, 1), (4, 5)):
        left, right = (create_common_tensor([np.float32, -1, each], 0, 1) for each in ((2, 3, 4, 5), shape))
        results.append([fn(x, y).cpu().numpy() for x, y in zip(left, right, strict=True)])
    return results


# pytest would otherwise collect it from each file that imports it.
vars(test_2args_broadcast)["__test__"] = False


def get_cycles_per_ms() -> float:
    """How many cycles of `torch.npu._sleep` pass in a virtual millisecond, as events measure it."""
    cycles = 100_000_000
    start = streams.current_stream().record_event(streams.Event(enable_timing=True))
    streams._sleep(cycles)
    end = streams.current_stream().record_event(streams.Event(enable_timing=True))
    end.synchronize()
    return cycles / float(start.elapsed_time(end))


def freeze_rng_state() -> AbstractContextManager[None]:
    """A context after which the CPU's generator and the current npu's are as they were before it."""
    context: AbstractContextManager[None] = torch.random.fork_rng([npu.current_device()], device_type="npu")
    return context


def check_operators_in_prof(
    expected_operators: Iterable[str], prof: Any, unexpected_operators: Iterable[str] | None = None
) -> bool:
    """Whether a profile of torch.autograd's has all of some operators and none of others."""
    seen = {entry.key for entry in prof.key_averages()}
    return seen.issuperset(expected_operators) and seen.isdisjoint(unexpected_operators or ())


class SupportedDevices:
    """Skips a test, or a class of them, unless the first ten characters of the device's name are in the list."""

    def __init__(self, supported_devices: list[str]) -> None:
        self.supported_devices = supported_devices

    def __call__(self, test: Any) -> Any:
        family = npu.get_device_name(0)[:_FAMILY_LENGTH]
        reason = f"only runs on {self.supported_devices!r}, and this is {family}"
        return unittest.skipUnless(family in self.supported_devices, reason)(test)


class SkipIfNoLapack:
    def __call__(self, test: Any) -> Any:
        return unittest.skipUnless(torch._C.has_lapack, "torch was built without LAPACK")(test)


class SkipIfNotRegistered:
    def __call__(self, op_name: str, message: str) -> Any:
        """A decorator that skips unless the operator exists: "NAMESPACE::NAME", or a bare name of npu's or aten's."""
        namespace, _, name = op_name.rpartition("::")
        namespaces = [namespace] if namespace else ["npu", "aten"]
        return unittest.skipUnless(any(hasattr(getattr(torch.ops, each), name) for each in namespaces), message)


class SkipIfNotGteCANNVersion:
    """Never skips: the simulator follows the newest toolkit."""

    def __init__(self, base_version: str, module: str = "CANN") -> None:
        self.base_version, self.module = base_version, module

    def __call__(self, test: Any) -> Any:
        return test
