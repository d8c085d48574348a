"""The profiler itself."""

from __future__ import annotations

import dataclasses
import json
import os
import threading
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, ClassVar, Self

from atenbind.npu import host_time, timeline
from atenbind.runtime.npu.torch_npu.profiler import host
from atenbind.runtime.npu.torch_npu.profiler.config import (
    ProfilerAction,
    ProfilerActivity,
    ProfilerLevel,
    _ExperimentalConfig,
)
from atenbind.runtime.support import errors
from atenbind.runtime.support.files import write_files

_RECORDING = (ProfilerAction.RECORD, ProfilerAction.RECORD_AND_SAVE)


class profile:
    """Records the steps that `schedule` picks, or all of them, and calls `on_trace_ready(self)` after each run."""

    _recording: ClassVar[profile | None] = None
    _child = threading.local()

    def __init__(
        self,
        *,
        activities: Iterable[ProfilerActivity] | None = None,
        schedule: Callable[[int], ProfilerAction] | None = None,
        on_trace_ready: Callable[..., Any] | None = None,
        record_shapes: bool = False,
        profile_memory: bool = False,
        with_stack: bool = False,
        with_flops: bool = False,
        with_modules: bool = False,
        experimental_config: _ExperimentalConfig | None = None,
        use_cuda: bool | None = None,
    ) -> None:
        if use_cuda:
            raise errors.ValueError("argument 'use_cuda' cannot be true: this profiler records NPUs")
        self.activities = set(activities or ProfilerActivity)
        if not self.activities <= set(ProfilerActivity):
            raise errors.TypeError("argument 'activities' must hold members of torch_npu.profiler.ProfilerActivity")
        self.schedule, self.on_trace_ready = schedule, on_trace_ready
        self.experimental_config = experimental_config or _ExperimentalConfig(mstx=True)
        self.step_num = 0
        self.current_action = ProfilerAction.NONE
        self._details = host.Details(record_shapes, profile_memory, with_stack, with_flops, with_modules)
        self._metadata: dict[str, Any] = {}
        self._started = False
        self._events: list[host.TraceEvent] | None = None

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def start(self) -> None:
        if self._started:
            raise errors.Error("this profiler has already been started")
        self._begin_step()
        self._started = True

    def step(self) -> None:
        """Ends one step of the schedule and begins the next."""
        if not self._started:
            return
        self._end_step()
        self.step_num += 1
        if self.current_action is ProfilerAction.RECORD_AND_SAVE or self._action() not in _RECORDING:
            self._finish()
        self._begin_step()

    def stop(self) -> None:
        if self._started:
            self._started = False
            self._end_step()
            self._finish()

    def _action(self) -> ProfilerAction:
        return self.schedule(self.step_num) if self.schedule else ProfilerAction.RECORD

    def _begin_step(self) -> None:
        self.current_action = self._action()
        self._step_start = host_time()
        if self.current_action in _RECORDING and profile._recording is not self:
            self._host_events: list[host.TraceEvent] = []
            with ExitStack() as stack:
                self._timeline = stack.enter_context(timeline())
                details = dataclasses.replace(self._details, record_shapes=False)
                if ProfilerActivity.CPU in self.activities or any(dataclasses.astuple(details)):
                    stack.enter_context(host.recording(self._host_events, self._details))
                self._close = stack.pop_all().close
            profile._recording = self

    def _end_step(self) -> None:
        if profile._recording is self and self.schedule:
            self._host_events.append(host.span(f"ProfilerStep#{self.step_num}", "step", self._step_start))

    def _finish(self) -> None:
        if profile._recording is not self:
            return
        profile._recording = None
        self._close()
        named = {"name": "process_name", "ph": "M", "pid": host.HOST, "args": {"name": "host"}}
        self._events = [named, *self._host_events, *filter(self._wanted, self._timeline.events())]
        if not self._details.record_shapes:
            for event in self._events:
                event["args"].pop("shapes", None)
                event["args"].pop("dtypes", None)
        if self.on_trace_ready:
            self.on_trace_ready(self)

    def _wanted(self, event: host.TraceEvent) -> bool:
        if event["ph"] == "M":
            return True
        if event["cat"] == "mstx":
            return self.experimental_config._shows(event["args"]["domain"])
        level = self.experimental_config.profiler_level
        return ProfilerActivity.NPU in self.activities and level != ProfilerLevel.Level_none

    def add_metadata(self, key: str, value: str) -> None:
        self._metadata[key] = value

    def add_metadata_json(self, key: str, value: str) -> None:
        self._metadata[key] = json.loads(value)

    def _trace(self) -> dict[str, Any]:
        if self._events is None:
            raise errors.Error("there is no trace yet: the profiler has not finished recording a step")
        return {"traceEvents": self._events, "metadata": self._metadata}

    def export_chrome_trace(self, output_path: str | os.PathLike[str]) -> None:
        """Writes the latest finished run. Perfetto opens it."""
        write_files({Path(output_path): json.dumps(self._trace()).encode()})

    @classmethod
    def enable_profiler_in_child_thread(
        cls,
        record_shapes: bool = False,
        profile_memory: bool = False,
        with_stack: bool = False,
        with_flops: bool = False,
        with_modules: bool = False,
    ) -> None:
        """Adds this thread's calls to the run being recorded. Its work on the device is there in any case."""
        cls.disable_profiler_in_child_thread()
        if cls._recording is not None:
            details = host.Details(record_shapes, profile_memory, with_stack, with_flops, with_modules)
            cls._child.stack = ExitStack()
            cls._child.stack.enter_context(host.recording(cls._recording._host_events, details))

    @classmethod
    def disable_profiler_in_child_thread(cls) -> None:
        vars(cls._child).pop("stack", ExitStack()).close()
