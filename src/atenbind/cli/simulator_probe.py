"""Looks at the simulator for `atenbind coverage`. Nothing is imported or built until a listing asks about it."""

from __future__ import annotations

import importlib
import inspect
import warnings
from collections.abc import Set
from functools import cached_property
from types import ModuleType

from atenbind.codegen.coverage.npu_api import Absent


class SimulatorProbe:
    def signature(self, name: str) -> str | Absent:
        found: object = self._torch_npu
        for part in name.split(".")[1:]:
            try:
                found = _member(found, part)
            except (AttributeError, ImportError, NotImplementedError):
                return Absent("the simulator's torch_npu does not have it")
            if reason := inspect.getattr_static(found, "_atenbind_unsupported", None):
                return Absent(str(reason))
        try:
            return str(inspect.signature(found)) if callable(found) else ""
        except (TypeError, ValueError):
            return ""

    def environment(self) -> Set[str]:
        return self._environment

    @cached_property
    def _environment(self) -> frozenset[str]:
        options = importlib.import_module("atenbind.runtime.npu.options")
        return frozenset(options.settings()["environment"])

    @cached_property
    def _torch_npu(self) -> ModuleType:
        importlib.import_module("atenbind.torch_npu").install()
        return importlib.import_module("torch_npu")


def _member(owner: object, name: str) -> object:
    # Without this, a listing could have any module's `__main__` imported, and so run.
    if name.startswith("__") and isinstance(owner, ModuleType):
        raise AttributeError(name)
    with warnings.catch_warnings(action="ignore"):
        if isinstance(owner, ModuleType) and not hasattr(owner, name):
            return importlib.import_module(f"{owner.__name__}.{name}")
        return getattr(owner, name)
