"""`dynamic_profile`: a program that calls `step` is profiled when someone edits a file, with no restart."""

from __future__ import annotations

import atexit
import json
import os
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from atenbind.runtime.npu.torch_npu.profiler.config import AiCMetrics, ProfilerActivity, Schedule, _ExperimentalConfig
from atenbind.runtime.npu.torch_npu.profiler.output import tensorboard_trace_handler
from atenbind.runtime.npu.torch_npu.profiler.profile import profile
from atenbind.runtime.support import errors
from atenbind.runtime.support.files import write_files

_DETAILS = ("record_shapes", "profile_memory", "with_stack", "with_flops", "with_modules")
_DEFAULTS: dict[str, Any] = {
    "activities": ["CPU", "NPU"],
    "prof_dir": "./",
    "analyse": False,
    **dict.fromkeys(_DETAILS, False),
    "active": 1,
    "warmup": 0,
    "start_step": 0,
    "is_rank": False,
    "rank_list": [],
    "metadata": {},
    "experimental_config": {"profiler_level": "Level0", "aic_metrics": "AiCoreNone"},
}
# A `start_step` that means the next step, whichever it is.
_AT_ONCE = -1


@dataclass
class _Request:
    profiler: profile
    first_step: int
    steps: int


def _read(path: Path) -> _Request | None:
    """The file's settings, or None if it asks for other ranks only."""
    try:
        asked = _DEFAULTS | json.loads(path.read_bytes())
        experimental = dict(asked["experimental_config"])
        experimental["aic_metrics"] = getattr(AiCMetrics, experimental.get("aic_metrics", "AiCoreNone"))
        profiler = profile(
            activities=[ProfilerActivity[name] for name in asked["activities"]],
            schedule=Schedule(0, asked["active"], asked["warmup"], repeat=1),
            on_trace_ready=tensorboard_trace_handler(asked["prof_dir"], analyse_flag=asked["analyse"]),
            experimental_config=_ExperimentalConfig(**experimental),
            **{name: asked[name] for name in _DETAILS},
        )
        for key, value in asked["metadata"].items():
            profiler.add_metadata(key, value)
        if asked["is_rank"] and int(os.environ.get("RANK", 0)) not in asked["rank_list"]:
            return None
        return _Request(profiler, int(asked["start_step"]), asked["warmup"] + asked["active"])
    except (OSError, AttributeError, KeyError, TypeError, ValueError) as fault:
        raise errors.ValueError(f"cannot profile as {path} asks: {type(fault).__name__}: {fault}") from None


class _Watch:
    def __init__(self) -> None:
        self._path: Path | None = None
        self._version: int | None = None
        self._step = 0
        self._waiting: _Request | None = None
        self._running: _Request | None = None
        atexit.register(self._stop)

    def init(self, path: str) -> None:
        """Watches profiler_config.json in this folder, writing one with the defaults if there is none."""
        self._path = Path(path, "profiler_config.json").absolute()
        if not self._path.exists():
            write_files({self._path: json.dumps(_DEFAULTS, indent=2).encode()})
        self._version = self._path.stat().st_mtime_ns

    def start(self, config_path: str | None = None) -> None:
        """Begins now, as this file asks or else as the watched one does."""
        path = Path(config_path) if config_path else self._path
        if path is None:
            raise errors.Error("call dynamic_profile.init first, or give argument 'config_path'")
        self._begin(_read(path))

    def step(self) -> None:
        self._step += 1
        self._poll()
        if self._running:
            self._running.profiler.step()
            if self._running.profiler.step_num == self._running.steps:
                self._stop()
        elif self._waiting and self._waiting.first_step <= self._step:
            request, self._waiting = self._waiting, None
            if request.first_step in (self._step, _AT_ONCE):
                self._begin(request)
            else:
                warnings.warn(f"start_step {request.first_step} has passed: this is step {self._step}", stacklevel=2)

    def _poll(self) -> None:
        if self._path is None or not self._path.exists() or self._path.stat().st_mtime_ns == self._version:
            return
        self._version = self._path.stat().st_mtime_ns
        try:
            self._waiting = _read(self._path)
        except errors.ValueError as fault:  # A mistake in the file must not end a long run.
            warnings.warn(str(fault), stacklevel=3)

    def _begin(self, request: _Request | None) -> None:
        if self._running:
            warnings.warn("the dynamic profiler is already recording", stacklevel=3)
        elif request:
            request.profiler.start()
            self._running = request

    def _stop(self) -> None:
        running, self._running = self._running, None
        if running:
            running.profiler.stop()


_watch = _Watch()
init, start, step = _watch.init, _watch.start, _watch.step
