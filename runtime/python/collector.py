"""Runs Python's collector before a device reports that it is out of memory, to free tensors in reference cycles."""

from __future__ import annotations

import atexit
import gc
from typing import Any

from atenbind.generated.python import raw
from atenbind.runtime.python.native import ffi

_hooks: list[Any] = []


def _collect(context: object) -> None:
    gc.collect()


def install() -> None:
    if not _hooks:
        hook = ffi.callback("ab_oom_hook", _collect)
        raw.add_oom_hook(hook, None)
        _hooks.append(hook)
        # The library outlives the interpreter, and must not call into a finalised one.
        atexit.register(remove)


def remove() -> None:
    if _hooks:
        raw.remove_oom_hook(_hooks[0], None)
        _hooks.clear()
