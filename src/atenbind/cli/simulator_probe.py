"""Looks at the simulator for `atenbind coverage`. Nothing is imported or built until a listing asks about it."""

from __future__ import annotations

import importlib
import inspect
from collections.abc import Iterator, Set
from contextlib import suppress
from functools import cached_property
from types import ModuleType

from atenbind.codegen.compare.coverage.npu_api import Absent

_ABSENT = object()


class SimulatorProbe:
    def signature(self, name: str) -> str | Absent:
        found = next(_resolve(self._torch_npu, name.split(".")[1:]), _ABSENT)
        if found is _ABSENT:
            return Absent("the simulator's torch_npu does not have it")
        if isinstance(reason := inspect.getattr_static(found, "_atenbind_unsupported", None), str):
            return Absent(f"present, but only refuses: {reason}")
        try:
            return str(inspect.signature(found)) if callable(found) else ""
        except (TypeError, ValueError):
            return ""

    def environment(self) -> Set[str]:
        return self._environment

    @cached_property
    def _environment(self) -> frozenset[str]:
        options = importlib.import_module("atenbind.runtime.python.npu.options")
        return frozenset(options.settings()["environment"])

    @cached_property
    def _torch_npu(self) -> ModuleType:
        importlib.import_module("atenbind.torch_npu").install()
        return importlib.import_module("torch_npu")


def _resolve(owner: object, parts: list[str]) -> Iterator[object]:
    """What the dotted name may mean. Both ways are tried, since `npu.mstx` is a class and also a module."""
    if not parts:
        yield owner
        return
    name, *rest = parts
    # Otherwise a listing could have some module's `__main__` imported, and so run.
    if name == "__main__":
        return
    with suppress(AttributeError, ImportError, NotImplementedError):
        yield from _resolve(getattr(owner, name), rest)
    if isinstance(owner, ModuleType) and owner.__name__.startswith(("torch_npu", "atenbind.")):
        with suppress(ImportError):
            yield from _resolve(importlib.import_module(f"{owner.__name__}.{name}"), rest)
