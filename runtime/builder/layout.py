"""Where a build's sources and products are, and whether the products are current."""

from __future__ import annotations

import importlib.util
import os
import shlex
import shutil
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path
from typing import NamedTuple

import platformdirs

import atenbind
from atenbind.runtime.builder import extensions
from atenbind.runtime.builder.libtorch import Libtorch, find_libtorch
from atenbind.runtime.support.errors import BuildError
from atenbind.runtime.support.paths import GENERATED, INCLUDE, RUNTIME

CPP_FOLDERS = (RUNTIME / "simulator", RUNTIME / "core", GENERATED / "npu")


def digest(*parts: object) -> str:
    """64 bits, from the hash that Python checks its bytecode with: hashlib would load OpenSSL at every start."""
    return importlib.util.source_hash(repr(parts).encode()).hex()


def _words(variable: str, default: str = "") -> tuple[str, ...]:
    try:
        return tuple(shlex.split(os.environ.get(variable, "").strip() or default))
    except ValueError as fault:
        raise BuildError(f"cannot read ${variable}: {fault}") from None


class Build(NamedTuple):
    """One folder of bindings with one torch.

    `folder` does not depend on the sources, so a linked program finds its library after every rebuild.
    """

    bindings: Path
    torch: Libtorch
    compiler: tuple[str, ...]
    extra_flags: tuple[str, ...]
    cache: Path
    folder: Path

    @classmethod
    def locate(cls, bindings: Path | None) -> Build:
        bindings = Path(os.path.realpath(bindings or GENERATED))
        if not (bindings / "c" / "schemas.json").is_file():
            raise BuildError(f"{bindings} holds no C bindings: write them with `atenbind generate -o DIR`")
        torch = find_libtorch()
        compiler, extra_flags = _words("CXX", "c++"), _words("ATENBIND_CXXFLAGS")
        cache = Path(os.environ.get("ATENBIND_CACHE_DIR") or platformdirs.user_cache_dir("atenbind")).absolute()
        name = digest(bindings, os.path.realpath(RUNTIME), torch.root, compiler, extra_flags)
        return cls(bindings, torch, compiler, extra_flags, cache, cache / "builds" / name)

    @property
    def is_built_in(self) -> bool:
        return self.bindings == Path(os.path.realpath(GENERATED))

    @property
    def library(self) -> Path:
        return self.folder / "libatenbind.so"

    @property
    def include_folders(self) -> tuple[Path, Path]:
        return Path(os.path.realpath(INCLUDE)), self.bindings / "c"

    @property
    def extensions(self) -> tuple[str, ...]:
        return tuple(extensions.names(self.bindings, self.is_built_in))

    def extension(self, name: str) -> Path:
        return self.folder / (name + EXTENSION_SUFFIXES[0])

    @property
    def stamp(self) -> Path:
        return self.extension("stamp").with_suffix(".txt")

    def compiler_identity(self) -> tuple[object, ...]:
        program = shutil.which(self.compiler[0])
        return (self.compiler, _file_identity(program)) if program else ()

    def fingerprint(self) -> str:
        """Changes with any input, at the cost of a stat for each. Only a rebuild reads them."""
        folders = (*CPP_FOLDERS, INCLUDE, RUNTIME / "builder", self.bindings / "c")
        files: list[str | Path] = [path for folder in folders for path in _files_under(folder)]
        files += extensions.inputs(self.bindings)
        return digest(atenbind.__version__, self.torch.identity, sorted(map(_file_identity, files)))

    def is_current(self) -> bool:
        try:
            sources, compiler = self.stamp.read_text().split()
        except (OSError, ValueError):
            return False
        # A finished build needs no compiler, so its absence does not make the build stale.
        identity = self.compiler_identity()
        products = (self.library, *map(self.extension, self.extensions))
        return (
            sources == self.fingerprint()
            and (not identity or compiler == digest(identity))
            and all(product.exists() for product in products)
        )


def _files_under(folder: Path) -> list[str]:
    walk = os.walk(folder)
    return [os.path.join(at, name) for at, _, names in walk if not at.endswith("__pycache__") for name in names]


def _file_identity(path: str | Path) -> tuple[str, int, int]:
    status = os.stat(path)
    return os.path.basename(path), status.st_size, status.st_mtime_ns
