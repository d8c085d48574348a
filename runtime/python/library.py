"""The process as a whole: threads, live handles, and further libraries and bindings."""

from __future__ import annotations

import importlib
import importlib.util
import os
import sys
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from atenbind.generated.python import raw
from atenbind.runtime.builder.layout import digest
from atenbind.runtime.python.overloads import Namespace
from atenbind.runtime.support import errors
from atenbind.runtime.support.stamps import check_stamps


def live_handles() -> int:
    """How many tensors and other handles are held, by any language in this process."""
    return raw.live_handles()


def torch_version() -> str:
    """The PyTorch release that the native library was compiled against."""
    return raw.torch_version()


def load_library(path: str | os.PathLike[str]) -> None:
    """Loads a shared object that registers operators with TORCH_LIBRARY."""
    raw.load_library(os.path.abspath(path))


def load_backend(path: str | os.PathLike[str]) -> None:
    """Loads a vendor's PrivateUse1 library, which then serves "npu" in place of the simulator.

    A bare name that is no file here is looked for as the system's loader does.
    """
    raw.load_backend(os.path.abspath(path) if os.path.exists(path) else os.fspath(path))


class Bindings(NamedTuple):
    stubs: ModuleType
    ops: Namespace


def load_bindings(folder: str | os.PathLike[str]) -> Bindings:
    """The wrappers that `atenbind generate -o FOLDER` wrote. They take and return the same tensors as ours.

    Their library is built by their first call, unless `atenbind build FOLDER` has done so.
    """
    return _load_bindings(Path(folder).resolve())


@cache
def _load_bindings(folder: Path) -> Bindings:
    start = folder / "python" / "__init__.py"
    if not start.is_file():
        raise errors.UnavailableError(f"{folder} holds no Python bindings: write them with `atenbind generate -o DIR`")
    check_stamps(folder, "c", "python")
    name = f"_atenbind_bindings_{digest(folder)}"
    spec = importlib.util.spec_from_file_location(name, start)
    assert spec is not None
    sys.modules[name] = importlib.util.module_from_spec(spec)
    return Bindings(importlib.import_module(f"{name}.stubs"), importlib.import_module(f"{name}.operators").ops)
