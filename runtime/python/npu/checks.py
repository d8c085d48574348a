"""What the simulator does about races, and about operations that make the host wait."""

from __future__ import annotations

from atenbind.runtime.python.native import check, lib, query
from atenbind.runtime.support import errors

# Both in the order of ab_npu_check_mode.
_RACE_MODES = ("off", "warn", "error")
_SYNC_MODES = ("default", "warn", "error")


def get_race_mode() -> str:
    return _RACE_MODES[int(query("ab_npu_check_mode", lib.ab_npu_race_mode))]


def set_race_mode(mode: str) -> None:
    """What a race does from now on: "error", "warn" or "off"."""
    if mode not in _RACE_MODES:
        raise errors.ValueError(f"argument 'mode' must be one of {_RACE_MODES}, not {mode!r}")
    check(lib.ab_npu_set_race_mode(_RACE_MODES.index(mode)))


def race_count() -> int:
    """Races found so far, whether they were errors or warnings."""
    return int(query("int64_t", lib.ab_npu_race_count))


def get_sync_debug_mode() -> int:
    return int(query("ab_npu_check_mode", lib.ab_npu_sync_debug_mode))


def set_sync_debug_mode(debug_mode: int | str) -> None:
    """What an operation that makes the host wait does: 0 or "default", 1 or "warn", 2 or "error"."""
    if debug_mode not in (*_SYNC_MODES, 0, 1, 2):
        raise errors.ValueError(f"argument 'debug_mode' must be 0, 1, 2 or one of {_SYNC_MODES}, not {debug_mode!r}")
    number = _SYNC_MODES.index(debug_mode) if isinstance(debug_mode, str) else int(debug_mode)
    check(lib.ab_npu_set_sync_debug_mode(number))
