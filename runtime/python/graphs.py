"""Capturing a device's work once, and replaying it with one call."""

from __future__ import annotations

from contextlib import ExitStack, suppress
from typing import ClassVar

from atenbind.generated.python import handles, raw
from atenbind.generated.python.enums import GraphCaptureMode
from atenbind.runtime.python import devices, streams, validation
from atenbind.runtime.support import errors

_MODES = {mode.name.lower(): mode for mode in GraphCaptureMode}


def pool_number(pool: object) -> int:
    """The C API's name for a pool, given torch's pair for it or an object whose `id` is that."""
    match getattr(pool, "id", pool):
        case (0, int(number)) if 0 < number < 2**63:
            return number
    raise errors.TypeError(f"argument 'pool' must come from graph_pool_handle, a graph's pool or MemPool, not {pool!r}")


class Graph(handles.Graph, public=True):
    """Captured work. A replay reads and writes the same memory, with the host's values as they were at capture."""

    _locate: streams.Locate

    def __init__(self) -> None:
        self._own(raw.device_new_graph(type(self)._locate(None)))

    def capture_begin(self, pool: tuple[int, int] | None = None, capture_error_mode: str = "global") -> None:
        """Starts capturing the current stream, which must not be the default one."""
        if capture_error_mode not in (names := tuple(_MODES)):
            raise errors.ValueError(f"argument 'capture_error_mode' must be in {names}, not {capture_error_mode!r}")
        raw.graph_capture_begin(self, 0 if pool is None else pool_number(pool), _MODES[capture_error_mode])

    def capture_end(self) -> None:
        raw.graph_capture_end(self)

    def replay(self) -> None:
        raw.graph_replay(self)

    def reset(self) -> None:
        """Drops the capture, and its hold on the pool."""
        raw.graph_reset(self)

    def pool(self) -> tuple[int, int]:
        return 0, raw.graph_pool(self)


class Capture:
    """A context that captures into a graph, on `stream` or on a side stream kept for the purpose."""

    # One stream serves every capture on a device: graphs can share memory only if they were captured on the same one.
    _side_streams: ClassVar[dict[devices.device, int]] = {}

    def __init__(
        self,
        graph: Graph,
        pool: tuple[int, int] | None = None,
        stream: streams.StreamLike | None = None,
        capture_error_mode: str = "global",
    ) -> None:
        if not isinstance(graph, Graph):
            raise validation.wrong_type(graph, "graph", "a Graph")
        self._graph = graph
        self.pool = pool
        self.capture_stream = self._side_stream(type(graph)._locate(None)) if stream is None else stream
        self.capture_error_mode = capture_error_mode

    @classmethod
    def _side_stream(cls, device_type: devices.device) -> handles.Stream:
        device = raw.device_current(device_type)
        if device not in cls._side_streams:
            cls._side_streams[device] = raw.stream_id(raw.device_new_stream(device))
        return raw.device_stream_from_id(device, cls._side_streams[device])

    def __enter__(self) -> None:
        device = raw.stream_device(streams.handle(self.capture_stream))
        raw.device_synchronize(device)
        raw.device_empty_cache(device)
        with ExitStack() as stack:
            stack.enter_context(streams.StreamContext(self.capture_stream))
            self._graph.capture_begin(self.pool, self.capture_error_mode)
            self._leave = stack.pop_all()

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        with self._leave:
            if kind is None:
                self._graph.capture_end()
                return
            # The first error is the one to report, and half a capture must not be replayed.
            with suppress(errors.Error):
                self._graph.capture_end()
            self._graph.reset()
