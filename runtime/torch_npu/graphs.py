"""Graphs whose attention operators can be given new host arguments, such as sequence lengths, between replays."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from atenbind.runtime.python.arguments import wrong_type
from atenbind.runtime.python.npu import graphs, streams
from atenbind.runtime.python.npu.streams import StreamLike
from atenbind.runtime.support import errors

_UPDATABLE = (
    "npu::npu_fused_infer_attention_score",
    "npu::npu_incre_flash_attention",
    "npu::npu_prompt_flash_attention",
)


@dataclass
class _Call:
    operator: Any
    arguments: dict[str, Any]
    group: graphs._TaskGroup
    ready: streams.ExternalEvent


class _GroupAttention(TorchDispatchMode):
    """Captures each updatable operator as a task group, which a replay enters only once it has been updated."""

    def __init__(self, calls: list[_Call]) -> None:
        super().__init__()
        self._calls = calls

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func._schema.name not in _UPDATABLE:
            return func(*args, **(kwargs or {}))
        arguments = dict(zip(_names(func), args, strict=False)) | (kwargs or {})
        stream, ready = streams.current_stream(), streams.ExternalEvent()
        ready.wait(stream)
        ready.reset(stream)
        graphs.graph_task_group_begin(stream)
        try:
            result = func(**arguments)
        finally:
            group = graphs.graph_task_group_end(stream)
        self._calls.append(_Call(func, arguments, group, ready))
        return result


def _names(operator: Any) -> list[str]:
    return [argument.name for argument in operator._schema.arguments]


class NPUGraph(graphs.NPUGraph):
    __doc__ = graphs.NPUGraph.__doc__

    def __init__(self) -> None:
        super().__init__()
        self._calls: list[_Call] | None = None
        self._update_stream: streams.Stream | None = None

    def reset(self) -> None:
        """Drops the capture, and its hold on the pool."""
        super().reset()
        self._calls = None

    def register_generator_state(self, generator: torch.Generator) -> None:
        """Checks the generator. A replay draws afresh from each one that the capture used, registered or not."""
        if not isinstance(generator, torch.Generator):
            raise wrong_type(generator, "generator", "a torch.Generator")
        if generator.device.type != "npu":
            raise errors.ValueError(f"argument 'generator' must be a generator of an npu, not of {generator.device}")

    def update(self, cpu_update_input: Sequence[Mapping[str, Any]]) -> None:
        """Replaces arguments, by name, for one replay: a dict for each attention call captured, or one for all."""
        if self._calls is None:
            raise errors.CaptureError("update needs a graph that was captured with auto_dispatch_capture=True")
        if not all(isinstance(change, Mapping) for change in cpu_update_input):
            raise errors.TypeError("argument 'cpu_update_input' must be a list of dicts")
        changes = list(cpu_update_input) * (len(self._calls) if len(cpu_update_input) == 1 else 1)
        if len(changes) != len(self._calls):
            raise errors.ValueError(
                f"argument 'cpu_update_input' has {len(changes)} dicts for {len(self._calls)} attention calls"
            )
        for call, change in zip(self._calls, changes, strict=True):
            if unknown := change.keys() - _names(call.operator):
                raise errors.ValueError(f"{call.operator._schema.name} has no argument {min(unknown)!r} to update")
        with streams.stream(self._update_stream):
            for call, change in zip(self._calls, changes, strict=True):
                graphs.graph_task_update_begin(self._update_stream, call.group)
                try:
                    call.operator(**{**call.arguments, **change})
                finally:
                    graphs.graph_task_update_end(self._update_stream)
                call.arguments.update(change)
                call.ready.record(self._update_stream)


class graph(graphs.graph):
    """A context that captures into a graph. With `auto_dispatch_capture`, each replay needs an `NPUGraph.update`."""

    def __init__(
        self,
        npu_graph: NPUGraph,
        pool: tuple[int, int] | None = None,
        stream: StreamLike | None = None,
        capture_error_mode: str = "global",
        *,
        auto_dispatch_capture: bool = False,
    ) -> None:
        super().__init__(npu_graph, pool, stream, capture_error_mode)
        self._updatable = npu_graph if auto_dispatch_capture else None

    def __enter__(self) -> None:
        super().__enter__()
        if self._updatable is not None:
            self._updatable._calls = []
            # The pool is small, so the next stream may be the one being captured.
            candidates = iter(streams.Stream, None)
            self._updatable._update_stream = next(stream for stream in candidates if stream != self.capture_stream)
            self._leave.enter_context(_GroupAttention(self._updatable._calls))
