"""What the npu's streams and events have beyond those of any device."""

from __future__ import annotations

from collections.abc import Callable
from typing import NoReturn, TypeAlias

from atenbind.generated.python import handles, raw
from atenbind.generated.python.enums import EventFlags
from atenbind.runtime.npu.python import devices
from atenbind.runtime.npu.python.devices import DeviceLike, locate
from atenbind.runtime.python import streams, validation
from atenbind.runtime.support import errors

StreamLike: TypeAlias = streams.StreamLike
DEVICE_TYPE = streams.DEVICE_TYPES["npu"]
# `npu_stream` has the stream's id in this many low bits, and the device above them.
_ID_BITS = 16

# Streams that were given set_data_preprocess_stream(True), as (device, id). It only ranks host threads on hardware.
preprocess_streams: set[tuple[int, int]] = set()


def handle(stream: StreamLike) -> handles.Stream:
    """The stream, which must be an npu's, as the functions of `raw` take it."""
    if getattr(stream, "device_type", DEVICE_TYPE) != DEVICE_TYPE:
        raise errors.ValueError(f"argument 'stream' must be a stream of an npu, not of {stream.device}")
    return streams.handle(stream)


def optional_handle(stream: StreamLike | None) -> handles.Stream | None:
    return None if stream is None else handle(stream)


def identity(stream: StreamLike) -> tuple[int, int]:
    """The index of the stream's device, and the stream's id."""
    ours = handle(stream)
    return raw.stream_device_index(ours), raw.stream_id(ours)


def launch_host_function(stream: StreamLike, function: Callable[[], object]) -> None:
    """Calls the function in its place among the stream's work, and at each replay if that is being captured."""
    raw.stream_launch_host_function(handle(stream), raw.new_host_function(function))


def from_number(npu_stream: int) -> Stream:
    """The stream with this `npu_stream`."""
    device, stream_id = divmod(npu_stream, 1 << _ID_BITS)
    if not 0 < device <= devices.device_count():
        raise errors.ValueError(f"{npu_stream} is not the npu_stream of any stream")
    return Stream(stream_id=stream_id, device_index=device - 1)


class StreamMethods(streams.StreamMethods):
    """A mixin, since torch's streams have their own base."""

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

    def set_data_preprocess_stream(self, is_data_preprocess_stream: bool = False) -> None:
        """Kept, and read back by `atenbind.npu.settings`; it changes no result."""
        (preprocess_streams.add if is_data_preprocess_stream else preprocess_streams.discard)(identity(self))


class Event(streams.Event):
    __doc__ = streams.Event.__doc__
    _locate = staticmethod(locate)

    def __init__(self, enable_timing: bool = False, blocking: bool = False, interprocess: bool = False) -> None:
        refuse_interprocess(interprocess)
        # Whether a waiting host thread sleeps or spins. The simulator's virtual time passes either way.
        self.blocking = bool(blocking)
        super().__init__(enable_timing, self.blocking and not raw.npu_is_simulated())

    def recorded_time(self) -> int:
        """Virtual microseconds from the simulator's start to this event."""
        return raw.event_recorded_time(self)


def refuse_interprocess(interprocess: bool) -> None:
    if interprocess:
        raise errors.NotImplementedError("interprocess=True is not supported: each process simulates its own devices")


class ExternalEvent(Event):
    """A flag on the device. One `record` serves one `wait`, which may come first."""

    def __init__(self) -> None:
        self._own(raw.event_new(EventFlags.EXTERNAL))

    def reset(self, stream: StreamLike | None = None) -> None:
        raw.event_reset(self, optional_handle(stream))


class Stream(StreamMethods, streams.Stream):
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
            stream_id = validation.integer(kwargs["stream_id"], "stream_id")
            self._own(raw.stream_from_id(index, stream_id))
        else:
            self._own(self._next(index, validation.integer(priority, "priority") < 0))

    @staticmethod
    def _next(index: int, high_priority: bool) -> handles.Stream:
        return raw.stream_from_pool(index, -1 if high_priority else 0)


class SyncLaunchStream(Stream):
    """The next of the device's 4 streams that bypass the host's task queue."""

    @staticmethod
    def _next(index: int, high_priority: bool) -> handles.Stream:
        if high_priority:
            raise errors.ValueError("argument 'priority' cannot be negative: SyncLaunchStreams have one priority")
        return raw.stream_sync_launch(index)


def current_stream(device: DeviceLike = None) -> Stream:
    return Stream._adopt(raw.device_current_stream(locate(device)))


def default_stream(device: DeviceLike = None) -> Stream:
    return Stream._adopt(raw.device_default_stream(locate(device)))


set_stream = devices.COMMON.set_stream


class StreamContext(streams.StreamContext):
    __doc__ = streams.StreamContext.__doc__

    def __init__(self, stream_ctx: StreamLike | None) -> None:
        optional_handle(stream_ctx)
        super().__init__(stream_ctx)


def stream(stream: StreamLike | None) -> StreamContext:
    return StreamContext(stream)
