"""Looks at the simulator for `atenbind coverage`. Nothing is imported or built until a listing asks about it."""

from __future__ import annotations

import importlib
import inspect
import os
import subprocess
from collections.abc import Iterator, Set
from contextlib import suppress
from functools import cached_property
from types import ModuleType

import atenbind
from atenbind.codegen.compare.coverage.npu_api import Absent
from atenbind.runtime.builder.layout import TORCH_NPU_INCLUDE, Build
from atenbind.runtime.npu.torch_npu import opt_in
from atenbind.runtime.support.problems import InputError, Problem

_ABSENT = object()
_MAX_COMPILE_SECONDS = 300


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
        return frozenset(atenbind.npu.settings()["environment"])

    def has_header(self, name: str) -> bool:
        return (TORCH_NPU_INCLUDE / name).is_file()

    def diagnose(self, source: str) -> str:
        build = Build.locate(None, simulator=True)
        command = [*build.compiler, "-std=c++20", "-fsyntax-only", "-w", "-x", "c++", "-"]
        command += [f"-I{folder}" for folder in (*build.include_folders, build.torch.include)]
        try:
            done = subprocess.run(
                command, input=source, capture_output=True, errors="replace", env=os.environ | {"LC_ALL": "C"},
                timeout=_MAX_COMPILE_SECONDS,
            )  # fmt: skip
        except (OSError, subprocess.TimeoutExpired) as fault:
            raise InputError(
                Problem(f"cannot check the C++ entries: {fault}", hint="$CXX names the compiler")
            ) from None
        return (done.stderr or f"the compiler ended with status {done.returncode}") if done.returncode else ""

    @cached_property
    def _torch_npu(self) -> ModuleType:
        opt_in.install()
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
