"""Runs Python's collector before the device reports that it is out of memory: tensors in cycles are not a shortage."""

from __future__ import annotations

import atexit
import gc
from typing import Any

from atenbind.runtime.python.native import check, ffi, lib

_hooks: list[Any] = []


def _collect(context: object) -> None:
    gc.collect()


def install() -> None:
    if not _hooks:
        _hooks.append(ffi.callback("ab_npu_oom_hook", _collect))
        check(lib.ab_npu_add_oom_hook(_hooks[0], ffi.NULL))
        # The library outlives the interpreter, and must not call into a finalised one.
        atexit.register(remove)


def remove() -> None:
    if _hooks:
        check(lib.ab_npu_remove_oom_hook(_hooks[0], ffi.NULL))
        _hooks.clear()
