"""Finds libtorch: in the folder that the user names, or else in the installed torch, without importing that."""

from __future__ import annotations

import importlib.util
import os
import re
import sys
from pathlib import Path
from typing import NamedTuple

from atenbind.runtime.support.errors import BuildError

_OLDEST = (2, 9)
_INSTALL = "pip install torch==2.13.0"
# In 2.10 the version moved from the second of these headers to the first.
_VERSION_HEADERS = ("torch/headeronly/version.h", "torch/csrc/api/include/torch/version.h")


class Libtorch(NamedTuple):
    root: Path
    version: str
    # This holds more than the version, because two builds of one release can differ.
    identity: str

    @property
    def include(self) -> Path:
        return self.root / "include"

    @property
    def lib(self) -> Path:
        return self.root / "lib"

    @property
    def has_cuda(self) -> bool:
        return os.path.exists(self.lib / "libtorch_cuda.so")

    @property
    def pinned(self) -> list[Path]:
        """Libraries of NVIDIA's wheels that the others would take from any toolkit in $LD_LIBRARY_PATH."""
        patterns = ("libcublasLt.so.*", "libnvJitLink.so.*") if self.has_cuda else ()
        return sorted(path for pattern in patterns for path in self.root.parent.glob(f"nvidia/*/lib/{pattern}"))

    @property
    def source(self) -> str:
        """A wheel's release and commit, which its builds for each accelerator share. Empty for any other libtorch."""
        commit = re.search(r"git_version = '([0-9a-f]{40})'", self.identity)
        return f"{self.version.partition('+')[0]} {commit[1]}" if commit else ""


def find_libtorch(folder: Path | None = None) -> Libtorch:
    """`folder`, or $LIBTORCH, or the installed torch. A process that has imported torch can load no other."""
    if folder is None and "torch" not in sys.modules and os.environ.get("LIBTORCH"):
        folder = Path(os.environ["LIBTORCH"])
    if folder is None:
        return _installed()
    root = Path(os.path.realpath(os.path.expanduser(folder)))
    if not _is_complete(root):
        raise BuildError(
            f"{folder} is not a libtorch for Linux: $LIBTORCH or --libtorch must name a folder with include/ATen and "
            "lib/libtorch_cpu.so"
        )
    return _describe(root, f"name a newer one than {folder} in $LIBTORCH or --libtorch")


def _installed() -> Libtorch:
    spec = importlib.util.find_spec("torch")
    if spec is None or spec.origin is None:
        raise BuildError(f"torch is not installed and $LIBTORCH is not set: {_INSTALL}")
    package = Path(spec.origin).parent
    if _is_complete(package):
        return _describe(package, _INSTALL)
    # conda-forge's package has only links to the libraries, which lie with the headers in the environment.
    environment = Path(os.path.realpath(package / "lib" / "libtorch_cpu.so")).parent.parent
    if _is_complete(environment):
        return _describe(environment, _INSTALL)
    _release(package, _INSTALL)
    raise BuildError(f"the torch in {package} lacks the C++ headers or libtorch_cpu.so; on Linux: {_INSTALL}")


def _is_complete(root: Path) -> bool:
    return os.path.exists(root / "lib" / "libtorch_cpu.so") and os.path.exists(root / "include" / "ATen")


def _describe(root: Path, way_out: str) -> Libtorch:
    version = _release(root, way_out)
    # A wheel's version.py has the commit and the accelerator.
    identity = _text(root / "version.py") or f"{version} {(root / 'lib' / 'libtorch_cpu.so').stat().st_size}"
    return Libtorch(root, version, identity)


def _release(root: Path, way_out: str) -> str:
    text = _text(root / "version.py") or "".join(_text(root / "include" / name) for name in _VERSION_HEADERS)
    found = re.search(r"""(?:__version__ = |#define TORCH_VERSION[\s\\]+)['"]((\d+)\.(\d+)[^'"]*)""", text)
    if found is None:
        raise BuildError(f"cannot tell which torch is in {root}: {way_out}")
    if (int(found[2]), int(found[3])) < _OLDEST:
        raise BuildError(f"torch {found[1]} is not supported, only {_OLDEST[0]}.{_OLDEST[1]} and later: {way_out}")
    return found[1]


def _text(path: Path) -> str:
    return path.read_text("utf-8", "replace") if os.path.isfile(path) else ""
