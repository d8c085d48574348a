"""The caching allocator's accounts and controls."""

from __future__ import annotations

import threading
import warnings
import weakref
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from atenbind.runtime.python import arguments
from atenbind.runtime.python.native import address_of, check, ffi, lib, query, take_text
from atenbind.runtime.python.npu import streams
from atenbind.runtime.python.npu.devices import DeviceLike, index_of, is_integer, read_json, resolve
from atenbind.runtime.support import errors


def _stat(device: DeviceLike, key: bytes) -> int:
    return int(query("int64_t", lib.ab_npu_memory_stat, index_of(device), key))


def _renamed(old: str, new: str) -> None:
    warnings.warn(f"{old} has been renamed to {new}", FutureWarning, stacklevel=3)


def memory_allocated(device: DeviceLike = None) -> int:
    """Bytes in the blocks that tensors hold, padding included."""
    return _stat(device, b"allocated_bytes.all.current")


def max_memory_allocated(device: DeviceLike = None) -> int:
    return _stat(device, b"allocated_bytes.all.peak")


def memory_reserved(device: DeviceLike = None) -> int:
    """Bytes in the segments that the allocator holds, in use or cached."""
    return _stat(device, b"reserved_bytes.all.current")


def max_memory_reserved(device: DeviceLike = None) -> int:
    return _stat(device, b"reserved_bytes.all.peak")


def memory_cached(device: DeviceLike = None) -> int:
    _renamed("memory_cached", "memory_reserved")
    return memory_reserved(device)


def max_memory_cached(device: DeviceLike = None) -> int:
    _renamed("max_memory_cached", "max_memory_reserved")
    return max_memory_reserved(device)


def memory_stats(device: DeviceLike = None) -> OrderedDict[str, int]:
    """Every figure, by keys such as "allocated_bytes.all.peak"."""
    return OrderedDict(sorted(read_json(lib.ab_npu_memory_stats, index_of(device)).items()))


def memory_stats_as_nested_dict(device: DeviceLike = None) -> dict[str, Any]:
    nested: dict[str, Any] = {}
    for key, value in memory_stats(device).items():
        *path, last = key.split(".")
        level = nested
        for part in path:
            level = level.setdefault(part, {})
        level[last] = value
    return nested


def memory_summary(device: DeviceLike = None, abbreviated: bool = False) -> str:
    return take_text(query("char *", lib.ab_npu_memory_summary, index_of(device), bool(abbreviated)))


def memory_snapshot() -> list[dict[str, Any]]:
    """Every device's segments, with their blocks."""
    segments = read_json(lib.ab_npu_memory_snapshot)
    return [segment | {"segment_pool_id": tuple(segment["segment_pool_id"])} for segment in segments]


def mem_get_info(device: DeviceLike = None) -> tuple[int, int]:
    """The device's free and total bytes."""
    sizes = ffi.new("int64_t[2]")
    check(lib.ab_npu_mem_get_info(sizes, sizes + 1, index_of(device)))
    return sizes[0], sizes[1]


def reset_peak_memory_stats(device: DeviceLike = None) -> None:
    check(lib.ab_npu_reset_peak_memory_stats(index_of(device)))


def reset_accumulated_memory_stats(device: DeviceLike = None) -> None:
    check(lib.ab_npu_reset_accumulated_memory_stats(index_of(device)))


def reset_max_memory_allocated(device: DeviceLike = None) -> None:
    """Resets every peak."""
    _renamed("reset_max_memory_allocated", "reset_peak_memory_stats")
    reset_peak_memory_stats(device)


def reset_max_memory_cached(device: DeviceLike = None) -> None:
    """Resets every peak."""
    _renamed("reset_max_memory_cached", "reset_peak_memory_stats")
    reset_peak_memory_stats(device)


def empty_cache() -> None:
    """Releases the unused segments of every device."""
    check(lib.ab_npu_empty_cache())


def get_per_process_memory_fraction(device: DeviceLike = None) -> float:
    return float(query("double", lib.ab_npu_memory_fraction, index_of(device)))


def set_per_process_memory_fraction(fraction: float, device: DeviceLike = None) -> None:
    """Limits what may be reserved to this share of the device's capacity."""
    check(lib.ab_npu_set_memory_fraction(arguments.real(fraction, "fraction"), index_of(device)))


def set_memory_capacity(nbytes: int, device: DeviceLike = None) -> None:
    """Changes the size of the simulated card. An error if more than that is reserved."""
    check(lib.ab_npu_set_memory_capacity(arguments.integer(nbytes, "nbytes"), index_of(device)))


def set_allocator_settings(settings: str) -> None:
    """Applies options in the form of PYTORCH_NPU_ALLOC_CONF to later allocations."""
    check(lib.ab_npu_set_allocator_settings(arguments.utf8(settings, "settings")))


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
    return address_of(query("void *", lib.ab_npu_raw_alloc, arguments.integer(size, "size"), streams.pointer(stream)))


def caching_allocator_delete(mem_ptr: int) -> None:
    check(lib.ab_npu_raw_delete(ffi.cast("void *", arguments.integer(mem_ptr, "mem_ptr"))))


def new_pool_id() -> tuple[int, int]:
    return 0, query("int64_t", lib.ab_npu_pool_new_id)


def pool_number(pool: object) -> int:
    """The C API's name for a MemPool, or for the id of one."""
    match pool.id if isinstance(pool, MemPool) else pool:
        case (0, int(number)) if 0 < number < 2**63:
            return number
    raise errors.TypeError(f"argument 'pool' must come from graph_pool_handle, NPUGraph.pool or MemPool, not {pool!r}")


class MemPool:
    """A pool that keeps its free memory to itself for as long as this object lives."""

    allocator = None

    def __init__(self, allocator: None = None) -> None:
        if allocator is not None:
            raise errors.NotImplementedError("argument 'allocator' must be None: the simulator has only its own")
        self.id = new_pool_id()
        check(lib.ab_npu_pool_retain(self.id[1]))
        weakref.finalize(self, _release, self.id[1])

    def use_count(self) -> int:
        return int(query("int64_t", lib.ab_npu_pool_use_count, self.id[1]))

    def snapshot(self) -> list[dict[str, Any]]:
        return [segment for segment in memory_snapshot() if segment["segment_pool_id"] == self.id]


def _release(pool: int) -> None:
    check(lib.ab_npu_pool_release(pool))


class _Contexts(threading.local):
    def __init__(self) -> None:
        self.made: list[weakref.ref[MemPoolContext]] = []


_contexts = _Contexts()


class MemPoolContext:
    """Names this thread's active pool for as long as it lives. `use_mem_pool` also allocates from the pool."""

    def __init__(self, pool: MemPool) -> None:
        if not isinstance(pool, MemPool):
            raise arguments.wrong_type(pool, "pool", "a MemPool")
        self._pool = pool
        _contexts.made.append(weakref.ref(self, _contexts.made.remove))

    @staticmethod
    def active_pool() -> MemPool | None:
        context = _contexts.made[-1]() if _contexts.made else None
        return context._pool if context else None


@contextmanager
def use_mem_pool(pool: MemPool, device: DeviceLike = None) -> Iterator[None]:
    """A context in which this thread's allocations on the device come from the pool."""
    index, context = resolve(device), MemPoolContext(pool)
    check(lib.ab_npu_pool_begin(pool.id[1], index))
    try:
        yield
    finally:
        del context
        check(lib.ab_npu_pool_end(pool.id[1], index))
