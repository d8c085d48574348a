"""Every type of device under torch's names: `cuda`, `xpu`, `mps`, `accelerator`, and what `npu` shares with them."""

from __future__ import annotations

from collections import OrderedDict
from functools import cache
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar, cast

from atenbind.generated.python import raw
from atenbind.runtime.python import devices, graphs, streams, validation
from atenbind.runtime.python.generators import seed_value
from atenbind.runtime.python.scopes import Scope
from atenbind.runtime.support import errors

if TYPE_CHECKING:
    from atenbind.runtime.python.tensor import Tensor

# An index, a device, or None for the current device.
Which: TypeAlias = int | str | devices.device | None
_Class = TypeVar("_Class", bound=type)


class CurrentDevice(Scope[devices.device]):
    """A context, or a decorator, in which a device is the current one of its type. Without an index it does nothing."""

    def _read(self) -> devices.device:
        return self._value if self._value.index is None else raw.device_current(self._value)

    def _write(self, value: devices.device) -> None:
        if value.index is not None:
            raw.device_set_current(value)


class DeviceType:
    """The devices of one type, as `torch.cuda` offers them."""

    def __init__(self, name: str) -> None:
        self._name = name
        self.Event = self._own_class(streams.Event)
        self.Stream = self._own_class(streams.Stream, _EVENT=self.Event)
        self.Graph = self._own_class(graphs.Graph)
        self.CUDAGraph = self.XPUGraph = self.NPUGraph = self.Graph
        self.graph = graphs.Capture

    def is_available(self) -> bool:
        return self.device_count() > 0

    def device_count(self) -> int:
        return raw.device_count(self._name)

    def get_device_name(self, device: Which = None) -> str:
        return raw.device_name(self._device(device))

    def current_device(self) -> int:
        """The index of this thread's current device."""
        return raw.device_current(self._device(None)).index or 0

    def set_device(self, device: Which) -> None:
        raw.device_set_current(self._device(device))

    def device(self, device: Which) -> CurrentDevice:
        """A context, or a decorator, in which this device is current."""
        return CurrentDevice(self._device(device))

    def synchronize(self, device: Which = None) -> None:
        """Waits for all the device's work."""
        raw.device_synchronize(self._device(device))

    def manual_seed(self, seed: int) -> None:
        """Seeds the current device, now or when it is first used."""
        raw.device_manual_seed(self._device(None), seed_value(seed))

    def manual_seed_all(self, seed: int) -> None:
        raw.device_manual_seed_all(self._device(None), seed_value(seed))

    # ---- Streams and graphs

    def current_stream(self, device: Which = None) -> streams.Stream:
        return self.Stream._adopt(raw.device_current_stream(self._device(device)))

    def default_stream(self, device: Which = None) -> streams.Stream:
        return self.Stream._adopt(raw.device_default_stream(self._device(device)))

    def set_stream(self, stream: streams.StreamLike | None) -> None:
        """Makes the stream, and its device, current on this thread. None does nothing."""
        streams.set_stream(self._own_stream(stream))

    def stream(self, stream: streams.StreamLike | None) -> streams.StreamContext:
        """A context, or a decorator, in which a stream and its device are current. None changes nothing."""
        return streams.StreamContext(self._own_stream(stream))

    def is_current_stream_capturing(self) -> bool:
        return raw.stream_is_capturing(raw.device_current_stream(self._device(None)))

    def graph_pool_handle(self) -> tuple[int, int]:
        """The id of a new memory pool, for graphs to share."""
        return 0, raw.device_new_graph_pool(self._device(None))

    # ---- Memory

    def memory_allocated(self, device: Which = None) -> int:
        """Bytes in the blocks that tensors hold, padding included."""
        return raw.device_memory_stat(self._device(device), "allocated_bytes.all.current")

    def max_memory_allocated(self, device: Which = None) -> int:
        return raw.device_memory_stat(self._device(device), "allocated_bytes.all.peak")

    def memory_reserved(self, device: Which = None) -> int:
        """Bytes in the segments that the allocator holds, in use or cached."""
        return raw.device_memory_stat(self._device(device), "reserved_bytes.all.current")

    def max_memory_reserved(self, device: Which = None) -> int:
        return raw.device_memory_stat(self._device(device), "reserved_bytes.all.peak")

    def memory_stats(self, device: Which = None) -> OrderedDict[str, int]:
        """Every figure, by keys such as "allocated_bytes.all.peak"."""
        return OrderedDict(sorted(zip(*raw.device_memory_stats(self._device(device)), strict=True)))

    def memory_stats_as_nested_dict(self, device: Which = None) -> dict[str, Any]:
        nested: dict[str, Any] = {}
        for key, value in self.memory_stats(device).items():
            *path, last = key.split(".")
            level = nested
            for part in path:
                level = level.setdefault(part, {})
            level[last] = value
        return nested

    def mem_get_info(self, device: Which = None) -> tuple[int, int]:
        """The device's free and total bytes."""
        return raw.device_memory_info(self._device(device))

    def reset_peak_memory_stats(self, device: Which = None) -> None:
        raw.device_reset_peak_memory_stats(self._device(device))

    def reset_accumulated_memory_stats(self, device: Which = None) -> None:
        raw.device_reset_accumulated_memory_stats(self._device(device))

    def empty_cache(self) -> None:
        """Releases the unused memory of every device, if there is any."""
        if self.is_available():
            raw.device_empty_cache(self._device(None))

    def pin_memory(self, tensor: Tensor) -> Tensor:
        """A copy of a CPU tensor that devices of this type can copy to and from while the host goes on."""
        return raw.device_pin_memory(self._device(None), tensor)

    def _type(self) -> str:
        return self._name

    def _device(self, which: Which) -> devices.device:
        name = self._type()
        if which is None:
            return validation.device(name, "device")
        if type(which).__name__ == "device":  # Ours or torch's.
            which = str(which)
        if not isinstance(which, str):
            which = f"{name}:{validation.int32(which, 'device')}"
        device = validation.device(which, "device")
        if device.type != name:
            raise errors.ValueError(f"argument 'device' is {device}, which is no {name} device")
        return device

    def _own_stream(self, stream: streams.StreamLike | None) -> streams.StreamLike | None:
        if stream is not None and (device := raw.stream_device(streams.handle(stream))).type != self._type():
            raise errors.ValueError(f"argument 'stream' is a stream of {device}, which is no {self._type()} device")
        return stream

    def _own_class(self, base: _Class, **more: object) -> _Class:
        members = {"_locate": self._device, "__doc__": base.__doc__, "__module__": repr(self), **more}
        return cast(_Class, type(base.__name__, (base,), members))

    def __repr__(self) -> str:
        return f"atenbind.{self._name}"


class Accelerator(DeviceType):
    """Whichever real device is present, as `torch.accelerator` offers it. The simulated npu is not one."""

    def current_accelerator(self) -> devices.device | None:
        found = raw.device_accelerator()
        return None if found.type == "cpu" else found

    def device_count(self) -> int:
        found = self.current_accelerator()
        return 0 if found is None else raw.device_count(found)

    current_device_index = DeviceType.current_device
    set_device_index = DeviceType.set_device
    device_index = DeviceType.device
    get_memory_info = DeviceType.mem_get_info

    def _type(self) -> str:
        found = self.current_accelerator()
        if found is None:
            raise errors.UnavailableError("there is no accelerator: no CUDA, XPU or MPS device, and no vendor's npu")
        return found.type


@cache
def _of_type(name: str) -> DeviceType:
    return DeviceType(name)


def get_device_module(device: devices.device | str) -> DeviceType:
    """What `atenbind.cuda` offers, for a device's type. A program that keeps to it runs on any device."""
    return _of_type(validation.device(device, "device").type)


accelerator = Accelerator("accelerator")
cuda, mps, xpu = _of_type("cuda"), _of_type("mps"), _of_type("xpu")
