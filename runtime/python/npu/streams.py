"""Streams and events. Wherever a stream is taken, one of torch's on an npu will do."""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, Self, TypeAlias

from atenbind.runtime.python import arguments
from atenbind.runtime.python.devices import device as Device
from atenbind.runtime.python.native import check, ffi, lib, query
from atenbind.runtime.python.npu import devices
from atenbind.runtime.python.npu.devices import DeviceLike, index_of
from atenbind.runtime.python.owners import Owner, StreamBase
from atenbind.runtime.support import errors

StreamLike: TypeAlias = Any
# c10::DeviceType::PrivateUse1, the `device_type` of a torch.Stream on an npu.
DEVICE_TYPE = 20
# `npu_stream` has the device above these bits and the stream's id in them.
_ID_BITS = 16

# Streams that were given set_data_preprocess_stream(True), as (device, id). It only ranks host threads on hardware.
preprocess_streams: set[tuple[int, int]] = set()


def _owned(handle: Any) -> Any:
    return ffi.gc(handle, lib.ab_stream_free)


def pointer(stream: StreamLike) -> Any:
    """The ab_stream of a stream, valid while the result is held."""
    if isinstance(stream, StreamBase):
        return stream._pointer
    if not hasattr(stream, "stream_id"):
        raise arguments.wrong_type(stream, "stream", "a Stream")
    if stream.device_type != DEVICE_TYPE:
        raise errors.ValueError(f"argument 'stream' must be a stream of an npu, not of {stream.device}")
    return _owned(query("ab_stream", lib.ab_stream_from_id, stream.device_index, stream.stream_id))


def optional_pointer(stream: StreamLike | None) -> Any:
    return ffi.NULL if stream is None else pointer(stream)


def identity(stream: StreamLike) -> tuple[int, int]:
    """Its device's index and its id."""
    handle = pointer(stream)
    return query("int", lib.ab_stream_device_index, handle), query("int64_t", lib.ab_stream_id, handle)


def from_number(npu_stream: int) -> Stream:
    """The stream with this `npu_stream`."""
    device, stream_id = divmod(npu_stream, 1 << _ID_BITS)
    if not 0 < device <= devices.device_count():
        raise errors.ValueError(f"{npu_stream} is not the npu_stream of any stream")
    return Stream(stream_id=stream_id, device_index=device - 1)


class _Entered(threading.local):
    def __init__(self) -> None:
        self.contexts: list[StreamContext] = []


_entered = _Entered()


class StreamMethods:
    """What a stream does, given its `device_index` and `stream_id`. torch's Stream must have another base."""

    _EVENT: ClassVar[type[Any]]

    if TYPE_CHECKING:

        @property
        def device_index(self) -> int: ...
        @property
        def stream_id(self) -> int: ...

    @property
    def npu_stream(self) -> int:
        """A number that stands for the driver's handle."""
        return (self.device_index + 1) << _ID_BITS | self.stream_id

    @property
    def priority(self) -> NoReturn:
        raise errors.NotImplementedError("an NPU does not report a stream's priority")

    @staticmethod
    def priority_range() -> NoReturn:
        raise errors.NotImplementedError("an NPU does not report its range of priorities")

    def wait_event(self, event: Any) -> None:
        """Later work on this stream waits for the event."""
        if not hasattr(event, "elapsed_time"):
            raise arguments.wrong_type(event, "event", "an Event")
        event.wait(self)

    def wait_stream(self, stream: StreamLike) -> None:
        """Later work on this stream waits for the work given to `stream` so far."""
        check(lib.ab_stream_wait_stream(pointer(self), pointer(stream)))

    def record_event(self, event: Any = None) -> Any:
        """Records the event, or a new one, and returns it."""
        event = self._EVENT() if event is None else event
        if not hasattr(event, "elapsed_time"):
            raise arguments.wrong_type(event, "event", "an Event")
        event.record(self)
        return event

    def query(self) -> bool:
        """Whether all its work is done. Each call lets virtual time pass, so polling ends."""
        return bool(query("int", lib.ab_stream_query, pointer(self)))

    def synchronize(self) -> None:
        check(lib.ab_stream_synchronize(pointer(self)))

    def is_capturing(self) -> bool:
        return bool(query("int", lib.ab_stream_is_capturing, pointer(self)))

    def set_data_preprocess_stream(self, is_data_preprocess_stream: bool = False) -> None:
        """Kept, and read back by `atenbind.npu.settings`; it changes no result."""
        (preprocess_streams.add if is_data_preprocess_stream else preprocess_streams.discard)(identity(self))

    def __enter__(self) -> Self:
        context = StreamContext(self)
        context.__enter__()
        _entered.contexts.append(context)
        return self

    def __exit__(self, *exception: object) -> None:
        _entered.contexts.pop().__exit__()

    def __eq__(self, other: object) -> bool:
        if getattr(other, "device_type", None) != DEVICE_TYPE or not hasattr(other, "stream_id"):
            return False
        return identity(self) == identity(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return self.npu_stream

    def __repr__(self) -> str:
        return f"<{type(self).__name__} device=npu:{self.device_index} stream_id={self.stream_id}>"


class Event(Owner):
    """A place in a stream's work, bound to a device by its first `record`."""

    _C_TYPE = "ab_event"

    def __init__(self, enable_timing: bool = False, blocking: bool = False, interprocess: bool = False) -> None:
        refuse_interprocess(interprocess)
        # Whether a waiting host thread sleeps or spins. Virtual time passes either way.
        self.blocking = bool(blocking)
        self._own(query("ab_event", lib.ab_event_new, lib.AB_EVENT_TIMING if enable_timing else lib.AB_EVENT_DEFAULT))

    @property
    def device(self) -> Device | None:
        index = query("int", lib.ab_event_device_index, self._pointer)
        return None if index < 0 else Device("npu", index)

    def record(self, stream: StreamLike | None = None) -> None:
        check(lib.ab_event_record(self._pointer, optional_pointer(stream)))

    def wait(self, stream: StreamLike | None = None) -> None:
        """Later work on the stream waits for this event."""
        check(lib.ab_event_wait(self._pointer, optional_pointer(stream)))

    def query(self) -> bool:
        return bool(query("int", lib.ab_event_query, self._pointer))

    def synchronize(self) -> None:
        check(lib.ab_event_synchronize(self._pointer))

    def elapsed_time(self, end_event: Event) -> float:
        """Virtual milliseconds from this event to the other. Both need `enable_timing`."""
        if not isinstance(end_event, Event):
            raise arguments.wrong_type(end_event, "end_event", "an Event")
        return float(query("double", lib.ab_event_elapsed_time, self._pointer, end_event._pointer))

    def recorded_time(self) -> int:
        """Virtual microseconds from the simulator's start to this event."""
        return int(query("int64_t", lib.ab_event_recorded_time, self._pointer))

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {f'device={self.device}' if self.device else 'uninitialized'}>"


def refuse_interprocess(interprocess: bool) -> None:
    if interprocess:
        raise errors.NotImplementedError("interprocess=True is not supported: each process simulates its own devices")


class ExternalEvent(Event):
    """A flag on the device. One `record` serves one `wait`, which may come first."""

    def __init__(self) -> None:
        self._own(query("ab_event", lib.ab_event_new, lib.AB_EVENT_EXTERNAL))

    def reset(self, stream: StreamLike | None = None) -> None:
        check(lib.ab_event_reset(self._pointer, optional_pointer(stream)))


class Stream(StreamMethods, StreamBase):
    """The next of the device's 32 pooled streams; of its 32 high-priority ones if `priority` is negative.

    With the keywords `stream_id` and `device_index` it is that existing stream instead.
    """

    _EVENT = Event
    device_type = DEVICE_TYPE

    def __init__(self, device: DeviceLike = None, priority: int = 0, **kwargs: int) -> None:
        if unknown := kwargs.keys() - {"stream_id", "device_index", "device_type"}:
            raise errors.TypeError(f"{type(self).__name__}() got an unexpected keyword argument {min(unknown)!r}")
        if kwargs.get("device_type", DEVICE_TYPE) != DEVICE_TYPE:
            raise errors.ValueError(f"argument 'device_type' must be {DEVICE_TYPE}, the npu's")
        index = devices.device(kwargs.get("device_index", device)).idx
        if "stream_id" in kwargs:
            stream_id = arguments.integer(kwargs["stream_id"], "stream_id")
            self._own(query("ab_stream", lib.ab_stream_from_id, index, stream_id))
        else:
            self._own(self._next(index, arguments.integer(priority, "priority") < 0))

    @staticmethod
    def _next(index: int, urgent: bool) -> Any:
        return query("ab_stream", lib.ab_stream_from_pool, index, -1 if urgent else 0)

    @property
    def device_index(self) -> int:
        return identity(self)[0]

    @property
    def stream_id(self) -> int:
        return identity(self)[1]

    @property
    def device(self) -> Device:
        return Device("npu", self.device_index)


class SyncLaunchStream(Stream):
    """The next of the device's 4 streams that bypass the host's task queue."""

    @staticmethod
    def _next(index: int, urgent: bool) -> Any:
        if urgent:
            raise errors.ValueError("argument 'priority' cannot be negative: SyncLaunchStreams have one priority")
        return query("ab_stream", lib.ab_stream_sync_launch, index)


def current_stream(device: DeviceLike = None) -> Stream:
    return Stream._adopt(query("ab_stream", lib.ab_stream_current, index_of(device)))


def default_stream(device: DeviceLike = None) -> Stream:
    return Stream._adopt(query("ab_stream", lib.ab_stream_default, index_of(device)))


def set_stream(stream: StreamLike | None) -> None:
    """Makes the stream, and its device, current on this thread. None does nothing."""
    if stream is not None:
        check(lib.ab_stream_set_current(pointer(stream)))
        check(lib.ab_npu_set_device(stream.device_index))


class StreamContext:
    """A context in which a stream, and its device, are current. None changes nothing."""

    def __init__(self, stream_ctx: StreamLike | None) -> None:
        optional_pointer(stream_ctx)
        self.stream = stream_ctx
        self._previous: list[list[Stream]] = []

    def __enter__(self) -> None:
        # Put back in this order, so that the device that was current ends up current.
        indices = () if self.stream is None else (self.stream.device_index, None)
        self._previous.append([current_stream(index) for index in indices])
        set_stream(self.stream)

    def __exit__(self, *exception: object) -> None:
        for previous in self._previous.pop():
            set_stream(previous)


def stream(stream: StreamLike | None) -> StreamContext:
    return StreamContext(stream)
