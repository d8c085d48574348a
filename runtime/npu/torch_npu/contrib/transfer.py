"""`transfer_to_npu`: importing it sends what a program asks of CUDA to the NPU.

It reaches what torch_npu's does, and little more, so that a script which runs here also finds its devices on a card.
"""

from __future__ import annotations

import functools
import inspect
import re
import sys
import warnings
from collections.abc import Callable
from types import ModuleType
from typing import Any

import torch
import torch.utils._device
import torch.utils._triton

from atenbind.runtime.npu.torch_npu.profiler import config, output, profile
from atenbind.runtime.npu.torch_patches.import_hooks import after_import

_FACTORIES = (
    "arange as_tensor bartlett_window blackman_window empty empty_like empty_strided eye from_file full full_like "
    "hamming_window hann_window kaiser_window linspace logspace normal ones ones_like rand rand_like randint "
    "randint_like randn randn_like randperm range scalar_tensor tensor tril_indices triu_indices zeros zeros_like"
)
_TENSOR_METHODS = "new_empty new_empty_strided new_full new_ones new_tensor new_zeros pin_memory to"
# In parts of torch that are slow to import: a module, a class in it or "", and the functions that take devices.
_LATER = (
    ("torch.distributed.device_mesh", "", "init_device_mesh"),
    ("torch.distributed.device_mesh", "DeviceMesh", "__init__"),
    ("torch.distributed.fsdp", "FullyShardedDataParallel", "__init__"),
    ("torch.distributed.pipelining", "PipelineStage", "__init__"),
)
_DEVICE_KEYWORDS = frozenset(("device", "device_id", "device_ids", "device_type", "map_location", "output_device"))
# Whole names only: torch.load's first argument may be "cuda_weights.pt".
_CUDA = re.compile(r"cuda(:\d+)?")


def _device(value: Any) -> Any:
    """The npu that stands for a CUDA device, in the same spelling. Anything else is left as it is."""
    if isinstance(value, str):
        return f"npu{value[4:]}" if _CUDA.fullmatch(value) else value
    if isinstance(value, torch.device) and value.type == "cuda":
        return torch.device("npu", value.index)
    if type(value) is dict:
        # A map_location, for a file that was saved from either kind of device.
        return {name: _device(each) for key, each in value.items() for name in (key, _device(key))}
    return value


def _devices(value: Any) -> Any:
    return [*map(_device, value)] if isinstance(value, list | tuple) else _device(value)


def _on_npu(function: Callable[..., Any]) -> Callable[..., Any]:
    # A bare index needs no help: torch takes it for the accelerator's.
    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        keywords = {key: _devices(value) if key in _DEVICE_KEYWORDS else value for key, value in kwargs.items()}
        return function(*[_device(value) for value in args], **keywords)

    return call


def _redirect(owner: Any, names: str) -> None:
    for name in names.split():
        setattr(owner, name, _on_npu(getattr(owner, name)))


def _on_hccl(function: Callable[..., Any]) -> Callable[..., Any]:
    signature = inspect.signature(function)

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        bound = signature.bind(*args, **kwargs)
        if isinstance(backend := bound.arguments.get("backend"), str):
            bound.arguments["backend"] = re.sub("(?i)nccl", "hccl", backend).replace("cuda", "npu")
        return function(*bound.args, **bound.kwargs)

    return _on_npu(call)


def _class_on_npu(base: Any) -> type:
    """A stand-in for a native class, to which every instance of the original also belongs."""

    class Either(type(base)):  # type: ignore[misc]
        def __instancecheck__(cls, value: object) -> bool:
            return isinstance(value, base) if cls.__base__ is base else type.__instancecheck__(cls, value)

    members = {"__new__": _on_npu(base.__new__), "__module__": "torch"}
    return Either(base.__name__, (base,), members)


def _cuda_modules() -> None:
    for suffix in ("", ".amp", ".amp.autocast_mode", ".amp.common", ".amp.grad_scaler", ".memory", ".random"):
        ours = sys.modules["torch_npu.npu"]
        for name in suffix.split(".")[1:]:
            ours = getattr(ours, name)
        for name, value in list(vars(ours).items()):
            wanted = not name.startswith("_") or (suffix == ".memory" and not name.startswith("__"))
            if wanted and not isinstance(value, ModuleType):
                is_function = inspect.isfunction(value) or inspect.ismethod(value)
                setattr(sys.modules[f"torch.cuda{suffix}"], name, _on_npu(value) if is_function else value)
    _redirect(torch.npu.device, "__init__")
    _redirect(torch.npu.Stream, "__new__")
    # A card has no float64 kernels.
    torch.cuda.DoubleTensor, torch.cuda.CUDAGraph = torch.npu.FloatTensor, torch.npu.NPUGraph


def _device_type() -> None:
    """torch asks CUDA first, which now answers."""
    for module in ("torch._utils", "torch.nn.parallel.data_parallel", "torch.distributed.checkpoint.filesystem"):
        after_import(module, lambda found: setattr(found, "_get_available_device_type", lambda: "npu"))
    # The wheel for CUDA brings these two, and torch would now hand them the NPU's work.
    torch.cuda.nccl.is_available = lambda tensors: False
    torch.utils._triton.has_triton_package = lambda: False


def _tensors_and_modules() -> None:
    # torch lists, once, the functions that a default device reaches. It must list its own.
    torch.utils._device._device_constructors()
    _redirect(torch, f"{_FACTORIES} get_device_module load set_default_device")
    _redirect(torch.fft, "fftfreq rfftfreq")
    _redirect(torch.Tensor, _TENSOR_METHODS)
    _redirect(torch.UntypedStorage, "__new__")
    _redirect(torch.nn.Module, "to to_empty")
    _redirect(torch.utils._device.DeviceContext, "__init__")
    _redirect(torch.amp.autocast, "__init__")
    for owner in (torch.Tensor, torch.nn.Module, torch.UntypedStorage, torch.TypedStorage):
        owner.cuda = _on_npu(owner.npu)
    for owner in (torch.Tensor, torch.TypedStorage):
        owner.is_cuda = owner.is_npu
    torch.nn.parameter.UninitializedTensorMixin._allowed_methods += [torch.Tensor.to, torch.Tensor.cuda]
    torch.Generator, torch.Event = _class_on_npu(torch.Generator), _class_on_npu(torch.Event)
    # Before torch's own reader for CUDA, whose priority is 20.
    torch.serialization.register_package(19, lambda storage: None, _restore)


def _restore(storage: Any, location: str) -> Any:
    """Puts what was saved from a GPU on the npu of the same index."""
    is_cuda = _CUDA.fullmatch(location)
    return torch.serialization.default_restore_location(storage, _device(location)) if is_cuda else None


def _distributed() -> None:
    dist = torch.distributed
    dist.init_process_group = _on_hccl(dist.init_process_group)
    dist.distributed_c10d._new_group_with_tag = _on_hccl(dist.distributed_c10d._new_group_with_tag)
    dist.is_nccl_available = dist.is_hccl_available
    dist.ProcessGroupNCCL = sys.modules["torch_npu"]._C._distributed_c10d.ProcessGroupHCCL
    dist.Backend.default_device_backend_map.pop("cuda", None)
    _redirect(dist.ProcessGroup, "_get_backend")
    _redirect(dist, "init_device_mesh")
    _redirect(torch.nn.parallel.DistributedDataParallel, "__init__")
    for module, owner, names in _LATER:
        after_import(module, functools.partial(_redirect_in, owner=owner, names=names))


def _redirect_in(module: ModuleType, owner: str, names: str) -> None:
    _redirect(getattr(module, owner) if owner else module, names)


def _profiler() -> None:
    activities = torch.profiler.ProfilerActivity
    activities.CPU, activities.CUDA = config.ProfilerActivity.CPU, config.ProfilerActivity.NPU
    torch.profiler.profile, torch.profiler.tensorboard_trace_handler = profile.profile, output.tensorboard_trace_handler
    torch.profiler.schedule, torch.profiler.ProfilerAction = config.schedule, config.ProfilerAction


def _unscripted(obj: Any, *args: Any, **kwargs: Any) -> Any:
    warnings.warn("under transfer_to_npu, torch.jit.script returns its argument as it is", RuntimeWarning, stacklevel=2)
    return obj


_cuda_modules()
_device_type()
_tensors_and_modules()
_profiler()
if torch.distributed.is_available():
    _distributed()
# TorchScript would go round the redirection.
torch.jit.script, torch.jit.script_method = _unscripted, lambda method: method
