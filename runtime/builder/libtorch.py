"""Finds the installed torch without importing it."""

from __future__ import annotations

import importlib.util
import re
from pathlib import Path
from typing import NamedTuple

from atenbind.runtime.support.errors import BuildError

_OLDEST = (2, 13)
_INSTALL = "pip install torch==2.13.0"


class Libtorch(NamedTuple):
    root: Path
    version: str
    # All of version.py, with the commit and the accelerator: two builds of one release differ.
    identity: str

    @property
    def include(self) -> Path:
        return self.root / "include"

    @property
    def lib(self) -> Path:
        return self.root / "lib"


def find_libtorch() -> Libtorch:
    spec = importlib.util.find_spec("torch")
    if spec is None or spec.origin is None:
        raise BuildError(f"torch is not installed: {_INSTALL}")
    root = Path(spec.origin).parent
    identity = (root / "version.py").read_text() if (root / "version.py").exists() else ""
    found = re.search(r"""__version__ = ['"]((\d+)\.(\d+)[^'"]*)""", identity)
    if found is None:
        raise BuildError(f"cannot tell which torch is in {root}: {_INSTALL}")
    if (int(found[2]), int(found[3])) < _OLDEST:
        raise BuildError(f"torch {found[1]} is not supported, only {_OLDEST[0]}.{_OLDEST[1]} and later: {_INSTALL}")
    if not (root / "lib" / "libtorch_cpu.so").exists() or not (root / "include" / "ATen").exists():
        raise BuildError(f"the torch in {root} lacks the C++ headers or libtorch_cpu.so; on Linux: {_INSTALL}")
    return Libtorch(root, found[1], identity)
