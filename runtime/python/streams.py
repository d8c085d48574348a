"""Streams and events of any device. Wherever a stream is taken, one of torch's will do."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeAlias

from atenbind.generated.python import handles, raw
from atenbind.generated.python.enums import EventFlags
from atenbind.runtime.python import devices, validation
from atenbind.runtime.python.scopes import Scope
from atenbind.runtime.support import errors

StreamLike: TypeAlias = Any
# Turns an index, a name, a device or None into a device of one type. Each type's classes have their own.
Locate: TypeAlias = Callable[[Any], devices.device]

# c10's numbers for the types of device, which a torch.Stream has as its `device_type`.
DEVICE_TYPES = {"cpu": 0, "cuda": 1, "meta": 9, "xpu": 12, "mps": 13, "npu": 20}
_TYPE_NAMES = {number: name for name, number in DEVICE_TYPES.items()}


def handle(stream: StreamLike) -> handles.Stream:
    """The stream as the functions of `raw` take it."""
    if isinstance(stream, handles.Stream):
        return stream
    if not hasattr(stream, "stream_id") or getattr(stream, "device_type", None) not in _TYPE_NAMES:
        raise validation.wrong_type(stream, "stream", "a Stream")
    name = _TYPE_NAMES[stream.device_type]
    return raw.device_stream_from_id(
        name if stream.device_index < 0 else f"{name}:{stream.device_index}", stream.stream_id
    )


def optional_handle(stream: StreamLike | None) -> handles.Stream | None:
    return None if stream is None else handle(stream)


class StreamMethods:
    """A stream's methods, given the three numbers that name it. A mixin, since torch's streams have their own base."""

    _EVENT: ClassVar[type[Any]]

    if TYPE_CHECKING:

        @property
        def device_type(self) -> int: ...
        @property
        def device_index(self) -> int: ...
        @property
        def stream_id(self) -> int: ...

    def wait_event(self, event: Any) -> None:
        """Later work on this stream waits for the event."""
        if not hasattr(event, "elapsed_time"):
            raise validation.wrong_type(event, "event", "an Event")
        event.wait(self)

    def wait_stream(self, stream: StreamLike) -> None:
        """Later work on this stream waits for the work given to `stream` so far."""
        raw.stream_wait_stream(handle(self), handle(stream))

    def record_event(self, event: Any = None) -> Any:
        """Records the event, or a new one, and returns it."""
        event = self._EVENT() if event is None else event
        if not hasattr(event, "elapsed_time"):
            raise validation.wrong_type(event, "event", "an Event")
        event.record(self)
        return event

    def query(self) -> bool:
        """Whether all its work is done."""
        return raw.stream_query(handle(self))

    def synchronize(self) -> None:
        raw.stream_synchronize(handle(self))

    def is_capturing(self) -> bool:
        return raw.stream_is_capturing(handle(self))

    @cached_property
    def _context(self) -> StreamContext:
        # The context holds a second object for this stream. Holding `self` would form a reference cycle.
        context = StreamContext(raw.device_stream_from_id(raw.stream_device(handle(self)), self.stream_id))
        context._belongs_to_task = isinstance(self, handles.Stream)
        return context

    def __enter__(self) -> Self:
        self._context.__enter__()
        return self

    def __exit__(self, *exception: object) -> None:
        self._context.__exit__()

    def __eq__(self, other: object) -> bool:
        names = ("device_type", "device_index", "stream_id")
        return all(getattr(other, name, None) == getattr(self, name) for name in names)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash((self.device_type, self.device_index, self.stream_id))

    def __repr__(self) -> str:
        return f"<{type(self).__name__} device={raw.stream_device(handle(self))} stream_id={self.stream_id}>"


class Event(handles.Event, public=True):
    """A place in a stream's work, bound to a device by its first `record`."""

    _locate: Locate

    def __init__(self, enable_timing: bool = False, blocking: bool = False, interprocess: bool = False) -> None:
        for name, given in {"blocking": blocking, "interprocess": interprocess}.items():
            if given:
                raise errors.NotImplementedError(f"{name}=True is not supported: libtorch's common events lack it")
        flags = EventFlags.TIMING if enable_timing else EventFlags.DEFAULT
        self._own(raw.device_new_event(type(self)._locate(None), flags))

    @property
    def device(self) -> devices.device | None:
        device = raw.event_device(self)
        return None if device.index is None else device

    def record(self, stream: StreamLike | None = None) -> None:
        raw.event_record(self, optional_handle(stream))

    def wait(self, stream: StreamLike | None = None) -> None:
        """Later work on the stream waits for this event."""
        raw.event_wait(self, optional_handle(stream))

    def query(self) -> bool:
        return raw.event_query(self)

    def synchronize(self) -> None:
        raw.event_synchronize(self)

    def elapsed_time(self, end_event: Event) -> float:
        """Waits for both events, which need `enable_timing`, and gives the milliseconds from this one to the other."""
        if not isinstance(end_event, Event):
            raise validation.wrong_type(end_event, "end_event", "an Event")
        return raw.event_elapsed_time(self, end_event)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {f'device={self.device}' if self.device else 'uninitialized'}>"


class Stream(StreamMethods, handles.Stream, public=True):
    """The next of the device's pooled streams; of its high-priority ones if `priority` is negative."""

    _locate: Locate

    def __init__(self, device: Any = None, priority: int = 0) -> None:
        self._own(raw.device_new_stream(type(self)._locate(device), priority))

    @property
    def device(self) -> devices.device:
        return raw.stream_device(self)

    @property
    def device_type(self) -> int:
        return DEVICE_TYPES[self.device.type]

    @property
    def device_index(self) -> int:
        return raw.stream_device_index(self)

    @property
    def stream_id(self) -> int:
        return raw.stream_id(self)

    @property
    def native_handle(self) -> int:
        """The driver's own handle, such as a cudaStream_t."""
        return raw.stream_native_handle(self)

    cuda_stream = native_handle


def set_stream(stream: StreamLike | None) -> None:
    """Makes the stream, and its device, current on this thread. None does nothing."""
    if stream is not None:
        ours = handle(stream)
        raw.stream_set_current(ours)
        raw.device_set_current(raw.stream_device(ours))


class StreamContext(Scope[tuple[handles.Stream, devices.device] | None]):
    """A context, or a decorator, in which a stream and its device are current. None changes nothing."""

    def __init__(self, stream: StreamLike | None) -> None:
        ours = optional_handle(stream)
        super().__init__(None if ours is None else (ours, raw.stream_device(ours)))
        self.stream = stream
        self._belongs_to_task = isinstance(stream, handles.Stream)

    def _read(self) -> tuple[handles.Stream, devices.device] | None:
        """The current stream of this one's device, and the current device."""
        return self._value and (raw.device_current_stream(self._value[1]), raw.device_current(self._value[1]))

    def _write(self, value: tuple[handles.Stream, devices.device] | None) -> None:
        if value is not None:
            raw.stream_set_current(value[0])
            raw.device_set_current(value[1])
