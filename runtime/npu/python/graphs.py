"""What the npu's graphs have beyond those of any device."""

from __future__ import annotations

import os
from pathlib import Path
from typing import NamedTuple

from atenbind.generated.python import raw
from atenbind.runtime.npu.python import devices, streams
from atenbind.runtime.npu.python.streams import StreamLike
from atenbind.runtime.python import graphs, validation
from atenbind.runtime.support.files import write_files

graph_pool_handle = devices.COMMON.graph_pool_handle
is_current_stream_capturing = devices.COMMON.is_current_stream_capturing


class NPUGraph(graphs.Graph):
    __doc__ = graphs.Graph.__doc__
    _locate = staticmethod(devices.locate)

    def debug_dump(self, debug_path: str | os.PathLike[str]) -> None:
        """Writes the captured nodes as JSON."""
        write_files({Path(debug_path): raw.graph_describe(self).encode()})


class graph(graphs.Capture):
    __doc__ = graphs.Capture.__doc__

    def __init__(
        self,
        npu_graph: NPUGraph,
        pool: tuple[int, int] | None = None,
        stream: StreamLike | None = None,
        capture_error_mode: str = "global",
    ) -> None:
        if not isinstance(npu_graph, NPUGraph):
            raise validation.wrong_type(npu_graph, "npu_graph", "an NPUGraph")
        super().__init__(npu_graph, pool, stream, capture_error_mode)
        self.npu_graph = npu_graph
        if stream is None:
            self.capture_stream = streams.Stream._adopt(self.capture_stream)


class _TaskGroup(NamedTuple):
    id: int


def graph_task_group_begin(stream: StreamLike) -> None:
    """Operators captured on the stream from here to `graph_task_group_end` can be given new arguments later."""
    raw.graph_task_group_begin(streams.handle(stream))


def graph_task_group_end(stream: StreamLike) -> _TaskGroup:
    return _TaskGroup(raw.graph_task_group_end(streams.handle(stream)))


def graph_task_update_begin(stream: StreamLike, handle: _TaskGroup) -> None:
    """The group's operators, issued again on the stream, do not run: they replace the captured arguments."""
    if not isinstance(handle, _TaskGroup):
        raise validation.wrong_type(handle, "handle", "the result of graph_task_group_end")
    raw.graph_task_update_begin(streams.handle(stream), handle.id)


def graph_task_update_end(stream: StreamLike) -> None:
    raw.graph_task_update_end(streams.handle(stream))
