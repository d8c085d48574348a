"""Sharing memory with NumPy and anything else that speaks DLPack, and sharing whole tensors with torch."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any

from atenbind.generated.python import enums, raw, stubs
from atenbind.runtime.python import devices, validation
from atenbind.runtime.python.native import extension
from atenbind.runtime.support import errors

if TYPE_CHECKING:
    from atenbind.runtime.python.tensor import Tensor

_DLPACK_VERSION = (1, 0)
_DLPACK_DEVICES = {"cpu": 1, "cuda": 2, "mps": 8, "npu": 12, "xpu": 14}
_DLPACK_CPU = (_DLPACK_DEVICES["cpu"], 0)
# The numbers that DLPack gives two of CUDA's streams. Any other stream is named by its address.
_CUDA_DEFAULT_STREAM, _CUDA_PER_THREAD_STREAM = 1, 2


def _ordering_for(source: Any) -> dict[str, int]:
    """The keyword that has a producer on CUDA order its work before that of our current stream."""
    kind, index = source.__dlpack_device__() if hasattr(source, "__dlpack_device__") else _DLPACK_CPU
    if kind != _DLPACK_DEVICES["cuda"]:
        return {}
    return {"stream": raw.stream_native_handle(raw.device_current_stream(f"cuda:{index}")) or _CUDA_DEFAULT_STREAM}


def _order_before(stream: int | None, device: devices.device) -> None:
    """Has a consumer's stream wait for the work that our current stream has been given."""
    if device.type == "cuda" and stream != _CUDA_PER_THREAD_STREAM:
        if stream is None or stream in (0, _CUDA_DEFAULT_STREAM):
            consumer = raw.device_default_stream(device)
        else:
            consumer = raw.device_external_stream(device, stream)
        raw.stream_wait_stream(consumer, raw.device_current_stream(device))
    elif stream is None and device.type == "npu":
        raw.stream_wait_stream(raw.device_default_stream(device), raw.device_current_stream(device))
    else:
        raw.device_synchronize(device)


def from_dlpack(source: Any) -> Tensor:
    """A tensor over the memory of an object with `__dlpack__`, such as a NumPy array, or of a DLPack capsule."""
    capsule = source
    if hasattr(source, "__dlpack__"):
        ordering = _ordering_for(source)
        try:
            capsule = source.__dlpack__(max_version=_DLPACK_VERSION, **ordering)
        except TypeError:  # A producer from before DLPack 1.0.
            capsule = source.__dlpack__(**ordering)
    tensor = extension.from_capsule(capsule)
    if tensor is None:
        raise validation.wrong_type(source, "source", "an object with __dlpack__ or an unused DLPack capsule")
    return tensor


def dlpack_device(self: Tensor) -> tuple[int, int]:
    device = self.device
    if device.type not in _DLPACK_DEVICES:
        raise errors.BufferError(f"DLPack has no device for {device}")
    return _DLPACK_DEVICES[device.type], device.index or 0


def to_dlpack(
    self: Tensor,
    *,
    stream: int | None = None,
    max_version: tuple[int, int] | None = None,
    dl_device: tuple[int, int] | None = None,
    copy: bool | None = None,
) -> object:
    """Work on `stream`, or else on the default one, waits for that of our current stream. -1 skips the wait."""
    if stream is not None and validation.integer(stream, "stream") != -1 and self.is_cpu:
        raise errors.BufferError("argument 'stream' must be None for a tensor on the CPU")
    if self.requires_grad:
        raise errors.BufferError("a tensor that requires grad cannot be shared: use detach()")
    if dl_device is not None and tuple(dl_device) != dlpack_device(self):
        if tuple(dl_device) != _DLPACK_CPU or copy is False:
            raise errors.BufferError(f"argument 'dl_device': a tensor on {self.device} can only be copied to the CPU")
        self, copy = self.cpu(), True
    elif copy:
        self = stubs.aten_clone(self)
    if stream != -1 and not self.is_cpu:
        _order_before(stream, self.device)
    versioned = max_version is not None and max_version[0] >= _DLPACK_VERSION[0]
    try:
        return extension.to_capsule(self, versioned, bool(copy))
    except errors.Error as fault:
        raise errors.BufferError(str(fault)) from None


def is_shareable(array: Any) -> bool:
    """Whether a tensor can be made over this NumPy array's memory."""
    if array.dtype.name not in enums.dtype.__members__:
        return False
    has_steps = all(stride >= 0 and stride % array.itemsize == 0 for stride in array.strides)
    return bool(array.dtype.isnative and array.flags.writeable and has_steps)


def to_numpy(self: Tensor, *, force: bool = False) -> Any:
    """A NumPy array over the same memory. The tensor must be on the CPU, unless `force` allows a copy."""
    if force is not False and validation.boolean(force, "force"):
        self = stubs.aten_resolve_neg(stubs.aten_resolve_conj(stubs.aten_detach(self).cpu()))
    if not self.is_cpu:
        raise errors.TypeError(f"a tensor on {self.device} has no NumPy form: use cpu() first")
    return _numpy_for(self.dtype).from_dlpack(self)


@cache
def _numpy_for(dtype: enums.dtype) -> Any:
    numpy = importlib.import_module("numpy")
    if not hasattr(numpy, dtype.name):
        raise errors.TypeError(f"NumPy has no {dtype.name}: convert the tensor with to() first")
    return numpy


def to_array(self: Tensor, dtype: Any = None, copy: bool | None = None) -> Any:
    return importlib.import_module("numpy").array(to_numpy(self), dtype=dtype, copy=copy)


def is_torch_tensor(value: object) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


def from_torch(tensor: Any) -> Tensor:
    """The same tensor, not a copy or a view: memory, shape and autograd graph are all shared."""
    if not is_torch_tensor(tensor):
        raise validation.wrong_type(tensor, "tensor", "a torch.Tensor")
    return raw.tensor_from_impl(tensor._cdata)


def to_torch(self: Tensor) -> Any:
    """The same tensor as a torch.Tensor. Imports torch."""
    tensor = _torch_wrapper()(self._handle)
    # torch now holds the tensor too. Any call into the library makes the cycle collector recheck its holders.
    raw.grad_enabled()
    return tensor


@cache
def _torch_wrapper() -> Callable[[int], Any]:
    """THPVariable_Wrap, which every torch extension uses. torch._C._wrap_tensor_impl refuses sparse tensors."""
    import ctypes

    wrap = ctypes.PyDLL(importlib.import_module("torch")._C.__file__)._Z16THPVariable_WrapRKN2at10TensorBaseE
    wrap.restype = ctypes.py_object
    # An at::Tensor is one pointer, and that pointer is our handle.
    return lambda handle: wrap(ctypes.byref(ctypes.c_void_p(handle)))
