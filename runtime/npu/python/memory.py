"""The caching allocator's statistics and controls."""

from __future__ import annotations

import json
import threading
import warnings
import weakref
from typing import TYPE_CHECKING, Any

from atenbind.generated.python import raw
from atenbind.runtime.npu.python import streams
from atenbind.runtime.npu.python.devices import COMMON, DeviceLike, index_of, is_integer, resolve
from atenbind.runtime.python import validation
from atenbind.runtime.python.scopes import Scope
from atenbind.runtime.support import errors

if TYPE_CHECKING:
    from atenbind.runtime.python.tensor import Tensor


empty_cache = COMMON.empty_cache
max_memory_allocated = COMMON.max_memory_allocated
max_memory_reserved = COMMON.max_memory_reserved
mem_get_info = COMMON.mem_get_info
memory_allocated = COMMON.memory_allocated
memory_reserved = COMMON.memory_reserved
memory_stats = COMMON.memory_stats
memory_stats_as_nested_dict = COMMON.memory_stats_as_nested_dict
pin_memory = COMMON.pin_memory
reset_accumulated_memory_stats = COMMON.reset_accumulated_memory_stats
reset_peak_memory_stats = COMMON.reset_peak_memory_stats


def _renamed(old: str, new: str) -> None:
    warnings.warn(f"{old} has been renamed to {new}", FutureWarning, stacklevel=3)


def memory_cached(device: DeviceLike = None) -> int:
    _renamed("memory_cached", "memory_reserved")
    return memory_reserved(device)


def max_memory_cached(device: DeviceLike = None) -> int:
    _renamed("max_memory_cached", "max_memory_reserved")
    return max_memory_reserved(device)


def memory_summary(device: DeviceLike = None, abbreviated: bool = False) -> str:
    return raw.npu_memory_summary(index_of(device), bool(abbreviated))


def memory_snapshot() -> list[dict[str, Any]]:
    """Every device's segments, with their blocks."""
    segments = json.loads(raw.npu_memory_snapshot())
    return [segment | {"segment_pool_id": tuple(segment["segment_pool_id"])} for segment in segments]


def reset_max_memory_allocated(device: DeviceLike = None) -> None:
    """Resets every peak."""
    _renamed("reset_max_memory_allocated", "reset_peak_memory_stats")
    reset_peak_memory_stats(device)


def reset_max_memory_cached(device: DeviceLike = None) -> None:
    """Resets every peak."""
    _renamed("reset_max_memory_cached", "reset_peak_memory_stats")
    reset_peak_memory_stats(device)


def get_per_process_memory_fraction(device: DeviceLike = None) -> float:
    return raw.npu_memory_fraction(index_of(device))


def set_per_process_memory_fraction(fraction: float, device: DeviceLike = None) -> None:
    """Limits what may be reserved to this share of the device's capacity."""
    raw.npu_set_memory_fraction(fraction, index_of(device))


def set_memory_capacity(nbytes: int, device: DeviceLike = None) -> None:
    """Changes the size of the simulated card. An error if more than that is reserved."""
    raw.npu_set_memory_capacity(nbytes, index_of(device))


def set_allocator_settings(settings: str) -> None:
    """Applies options in the form of PYTORCH_NPU_ALLOC_CONF to later allocations."""
    raw.npu_set_allocator_settings(settings)


def get_allocator_backend() -> str:
    return "native"


def caching_allocator_alloc(size: int, device: DeviceLike = None, stream: streams.StreamLike | None = None) -> int:
    """The address of `size` bytes for use on the stream, which may be given as its `npu_stream`."""
    if stream is None:
        stream = streams.current_stream(device)
    elif is_integer(stream):
        stream = streams.from_number(stream)
    if device is not None and resolve(device) != streams.identity(stream)[0]:
        raise errors.ValueError(f"argument 'stream' is on {stream.device}, but 'device' is npu:{resolve(device)}")
    return raw.npu_raw_alloc(size, streams.handle(stream))


def caching_allocator_delete(mem_ptr: int) -> None:
    raw.npu_raw_delete(validation.integer(mem_ptr, "mem_ptr"))


def borrow(address: int, nbytes: int) -> Tensor:
    """The bytes of device memory at an address, which the result does not keep allocated."""
    return raw.npu_borrow_memory(validation.integer(address, "address"), nbytes)


class MemPool:
    """A pool that keeps its free memory to itself for as long as this object lives."""

    allocator = None

    def __init__(self, allocator: None = None) -> None:
        if allocator is not None:
            raise errors.NotImplementedError("argument 'allocator' must be None: the simulator has only its own")
        self.id = COMMON.graph_pool_handle()
        raw.npu_pool_retain(self.id[1])
        weakref.finalize(self, raw.npu_pool_release, self.id[1])

    def use_count(self) -> int:
        return raw.npu_pool_use_count(self.id[1])

    def snapshot(self) -> list[dict[str, Any]]:
        return [segment for segment in memory_snapshot() if segment["segment_pool_id"] == self.id]


class _Contexts(threading.local):
    def __init__(self) -> None:
        self.made: list[weakref.ref[MemPoolContext]] = []
        # For each device, the context of the pool that it allocates from.
        self.in_use: dict[int, MemPoolContext] = {}


_contexts = _Contexts()


class MemPoolContext:
    """Names this thread's active pool for as long as it lives. `use_mem_pool` also allocates from the pool."""

    def __init__(self, pool: MemPool) -> None:
        if not isinstance(pool, MemPool):
            raise validation.wrong_type(pool, "pool", "a MemPool")
        self._pool = pool
        _contexts.made.append(weakref.ref(self, _contexts.made.remove))

    @staticmethod
    def active_pool() -> MemPool | None:
        context = _contexts.made[-1]() if _contexts.made else None
        return context._pool if context else None


class use_mem_pool(Scope[MemPool | None]):
    """A context, or a decorator, in which allocations on the device come from the pool."""

    def __init__(self, pool: MemPool, device: DeviceLike = None) -> None:
        if not isinstance(pool, MemPool):
            raise validation.wrong_type(pool, "pool", "a MemPool")
        super().__init__(pool)
        self._index = resolve(device)

    def _read(self) -> MemPool | None:
        context = _contexts.in_use.get(self._index)
        return context._pool if context else None

    def _write(self, value: MemPool | None) -> None:
        if context := _contexts.in_use.pop(self._index, None):
            raw.npu_pool_end(context._pool.id[1], self._index)
        if value is not None:
            raw.npu_pool_begin(value.id[1], self._index)
            _contexts.in_use[self._index] = MemPoolContext(value)
