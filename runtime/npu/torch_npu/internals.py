"""Names that torch_npu does not list as public, but that programs and torch use."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from types import ModuleType
from typing import Any

import torch

from atenbind import npu
from atenbind.generated.torch_npu import dtypes
from atenbind.runtime.npu.python import devices, graphs, memory, streams
from atenbind.runtime.support import errors

__version__ = torch.__version__.partition("+")[0]

DType = type("DType", (), {name: number for name, number in vars(dtypes).items() if not name.startswith("_")})
unsupported_dtype = [torch.quint8, torch.quint4x2, torch.quint2x4, torch.qint32, torch.qint8]
_NPUTaskGroupHandle = graphs._TaskGroup
# torch_npu wraps these two to log what is read, and programs put the originals back.
_orig_getenv, _orig_environ_get = os.getenv, os.environ.get
# torch.utils.checkpoint saves the device's generator only when this is true.
_initialized = True


def _lazy_init() -> None:
    """torch calls it on its first use of the device."""
    for hook in devices.before_lookup:
        hook()
    devices.before_lookup.clear()


def _lazy_call(function: Callable[[], object]) -> None:
    function()


def _is_in_bad_fork() -> bool:
    # The simulator itself reports a forked child's use of the device, as one of a card's limits.
    return False


def _set_allocator_settings(env: str) -> None:
    npu.set_allocator_settings(env)


def _npu_getCurrentRawStream(device_index: int) -> int:
    return npu.current_stream(device_index).npu_stream


def _npu_setStream(stream_id: int = 0, device_index: int = 0, device_type: int = 0) -> None:
    npu.set_stream(torch.Stream(stream_id=stream_id, device_index=device_index, device_type=device_type))


def super_kernel_scope_begin(scope_name: str | None = None) -> None:
    """On a card the operators between this and its end may be fused into one kernel, which changes no result."""
    if not isinstance(scope_name, str | None):
        raise errors.TypeError(f"argument 'scope_name' must be a str or None, not {type(scope_name).__name__}")


super_kernel_scope_end = super_kernel_scope_begin


def _get_device_index(device: Any, optional: bool = False, allow_cpu: bool = False) -> int:
    return int(torch._utils._get_device_index(device, optional, allow_cpu) if allow_cpu else devices.resolve(device))


def _launch_host_func(op_stream: Any, fn: Callable[[Any], object], user_data: Any) -> None:
    """Calls `fn(user_data)` in its place among the stream's work, and at each replay if that is being captured."""
    streams.launch_host_function(op_stream, functools.partial(fn, user_data))


def _subscribe_report(op_stream: Any) -> None:
    """On a card it starts the thread that runs a stream's host functions. The simulator needs none."""
    streams.identity(op_stream)


_unsubscribe_report = _subscribe_report


def borrow(address: int, nbytes: int) -> torch.Tensor:
    """The bytes of device memory at an address, which the result does not keep allocated."""
    return memory.borrow(address, nbytes).to_torch()


def _construct_storage_from_data_pointer(data_ptr: int, device: Any, size_bytes: int) -> torch.UntypedStorage:
    storage = borrow(data_ptr, size_bytes).untyped_storage()
    vars(storage)["_is_weak"] = True
    return storage


def _tensor_construct_from_storage(source: Any) -> torch.Tensor:
    return torch.empty(0, dtype=getattr(source, "dtype", torch.uint8), device=source.device).set_(source)


def _construct_NPU_Tensor_From_Storage_And_Metadata(metadata: Mapping[str, Any], storage: Any) -> torch.Tensor:
    tensor = torch.empty(0, dtype=metadata["dtype"], device=storage.device)
    return tensor.set_(storage, metadata["storage_offset"], metadata["size"], metadata["stride"])


def _weak_ref_tensor(tensor: torch.Tensor) -> torch.Tensor:
    """An alias that does not keep the memory allocated, so that graphs in one pool can use it again."""
    storage = tensor.untyped_storage()
    # The owner of a weak alias may be gone, and its address could then not be looked up.
    if not getattr(storage, "_is_weak", False):
        storage = _construct_storage_from_data_pointer(storage.data_ptr(), storage.device, storage.nbytes())
    return tensor.new_empty(0).set_(storage, tensor.storage_offset(), tensor.shape, tensor.stride())


def _apply_patches(monkey_patches: Iterable[Sequence[Any]]) -> None:
    """Sets dotted names under `torch`. A module that has `__all__` instead adds those names to the one there."""
    for path, patch in monkey_patches:
        *parents, name = path.split(".")
        owner = functools.reduce(getattr, parents, torch)
        if isinstance(patch, ModuleType) and hasattr(patch, "__all__") and hasattr(owner, name):
            vars(getattr(owner, name)).update({key: getattr(patch, key) for key in patch.__all__})
        else:
            setattr(owner, name, patch)


def _register_atb_extensions() -> None:
    """On a card it loads the library of the `atb` operators. The simulator's come with the device."""
    npu.init()
