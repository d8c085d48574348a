"""libtorch's profiler: which operators took the time."""

from __future__ import annotations

import os
from typing import Any, Self

from atenbind.generated.python import handles as _handles, raw as _raw
from atenbind.runtime.python import api as _api  # noqa: F401
from atenbind.runtime.python.training.defaults import defaults_of as _defaults_of
from atenbind.runtime.python.training.values import from_value as _from_value
from atenbind.runtime.support import errors as _errors

__all__ = ["profile"]

_ROW_LIMIT = _defaults_of(_raw.profile_table).row_limit


class profile:
    """Times the operators that this thread calls inside a `with` block.

    The options add the shapes of their inputs, and each allocation, to the trace.
    """

    def __init__(self, *, record_shapes: bool = False, profile_memory: bool = False) -> None:
        self._options = record_shapes, profile_memory
        self._result: _handles.Profile | None = None

    def __enter__(self) -> Self:
        _raw.profiler_start(*self._options)
        self._result = None
        return self

    def __exit__(self, *exception: object) -> None:
        self._result = _raw.profiler_stop()

    def table(self, row_limit: int = _ROW_LIMIT) -> str:
        """Each operator's calls and time, longest first. A limit of -1 shows all."""
        return _raw.profile_table(self._finished(), row_limit)

    def rows(self) -> list[dict[str, Any]]:
        """The same as dicts, with "name", "calls", "self_seconds", "total_seconds" and "device_seconds"."""
        return list(_from_value(_raw.profile_rows(self._finished())))

    def export_chrome_trace(self, path: str | os.PathLike[str]) -> None:
        """Writes every call as JSON for Perfetto or chrome://tracing."""
        _raw.profile_export_chrome_trace(self._finished(), path)

    def _finished(self) -> _handles.Profile:
        if self._result is None:
            raise _errors.Error("a profile can be read only after its `with` block has ended")
        return self._result
