"""The device's timeline, and marks and ranges on it."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Self, TypeVar

from atenbind.generated.python import raw
from atenbind.runtime.npu.python.streams import StreamLike, optional_handle
from atenbind.runtime.python import validation
from atenbind.runtime.support import errors

_F = TypeVar("_F", bound=Callable[..., Any])


def host_time() -> float:
    """The host's virtual time, in microseconds since the simulator started."""
    return raw.npu_host_time()


class timeline:
    """A context that records what every stream does, and at its end writes a Chrome trace to `path`, if given."""

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        self._path = None if path is None else os.fsdecode(path)
        if self._path is not None and "\0" in self._path:
            raise errors.ValueError("argument 'path' holds a null character")
        self._trace = '{"traceEvents": []}'

    def __enter__(self) -> Self:
        if raw.npu_timeline_is_recording():
            raise errors.Error("a timeline or a profiler is already recording")
        raw.npu_timeline_start()
        return self

    def __exit__(self, *exception: object) -> None:
        raw.npu_timeline_stop()
        self._trace = raw.npu_timeline_json()
        if self._path is not None:
            raw.npu_timeline_export(self._path)

    def events(self) -> list[dict[str, Any]]:
        """The trace's events, once the context has ended. Times are virtual microseconds."""
        return list(json.loads(self._trace)["traceEvents"])


class mstx:
    """Marks and ranges on the timeline: on a stream's track, or on the host's if no stream is given."""

    @staticmethod
    def mark(message: str, stream: StreamLike | None = None, domain: str = "default") -> None:
        raw.npu_mark(message, optional_handle(stream), domain)

    @staticmethod
    def range_start(message: str, stream: StreamLike | None = None, domain: str = "default") -> int:
        return raw.npu_range_start(message, optional_handle(stream), domain)

    @staticmethod
    def range_end(range_id: int, domain: str = "default") -> None:
        raw.npu_range_end(validation.integer(range_id, "range_id"), domain)

    @staticmethod
    def mstx_range(message: str, stream: StreamLike | None = None, domain: str = "default") -> Callable[[_F], _F]:
        """A decorator that puts each call in a range."""

        @contextmanager
        def ranged() -> Iterator[None]:
            range_id = mstx.range_start(message, stream, domain)
            try:
                yield
            finally:
                mstx.range_end(range_id, domain)

        # Only the decorator, since torch_npu's is no context manager.
        return ranged().__call__
