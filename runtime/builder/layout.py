"""Where a build's sources and products are, and whether the products are current."""

from __future__ import annotations

import importlib.util
import os
import re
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
from atenbind.runtime.support.paths import GENERATED, INCLUDE, NPU, PACKAGE, RUNTIME
from atenbind.runtime.support.stamps import check_stamps

# The headers of torch_npu's C++ API, which the simulator implements.
TORCH_NPU_INCLUDE = NPU / "torch_npu" / "include"
# Only a platform wheel has this folder. The file says which Python and torch its library is for.
PREBUILT = PACKAGE / "prebuilt"
PREBUILT_FOR = "built-for.txt"
_CORE = (RUNTIME / "core", GENERATED / "runtime" / "preconditions")
_WITH_SIMULATOR = (NPU / "simulator", NPU / "kernels", *_CORE, GENERATED / "npu")
_WITHOUT_SIMULATOR = (*_CORE, GENERATED / "runtime" / "no_simulator")
# It follows AB_ABI_VERSION.
_SONAME_VERSION = 1
_LIBRARY_NAME = re.compile(rb'"library": "(atenbind[\w-]*)"')


def digest(*parts: object) -> str:
    """64 bits, from the hash that Python checks its bytecode with: hashlib would load OpenSSL at every start."""
    return importlib.util.source_hash(repr(parts).encode()).hex()


class Build(NamedTuple):
    """One folder of bindings with one torch.

    `folder` does not depend on the sources, so a linked program finds its library after every rebuild. It holds
    links into a `products` folder, and each rebuild makes a new one of those: see `generations`.
    A prebuilt library lies in `folder` itself, and is never rebuilt.
    """

    bindings: Path
    name: str
    torch: Libtorch
    has_simulator: bool
    compiler: tuple[str, ...]
    extra_flags: tuple[str, ...]
    folder: Path
    generation: str = ""
    is_prebuilt: bool = False

    @classmethod
    def locate(cls, bindings: Path | None, libtorch: Path | None = None, simulator: bool | None = None) -> Build:
        """Any argument that is None takes its value from the environment or the default."""
        bindings = Path(os.path.realpath(bindings or GENERATED))
        library_name = _library_name(bindings)
        check_stamps(bindings, "c", "python")
        torch = find_libtorch(libtorch)
        if simulator is None:
            simulator = os.environ.get("ATENBIND_NO_SIMULATOR", "").lower() in ("", "0", "false", "no", "off")
        simulator = simulator and NPU.is_dir()
        compiler, extra_flags = _words("CXX", "c++"), _words("ATENBIND_CXXFLAGS")
        build = cls(bindings, library_name, torch, simulator, compiler, extra_flags, PREBUILT)
        if build.is_built_in and simulator and not extra_flags and _prebuilt_suits(torch):
            return build._replace(is_prebuilt=True)
        # Released programs name this folder, so what they were built with must give the same digest for good.
        variant = () if simulator else ("no simulator",)
        name = digest(bindings, os.path.realpath(RUNTIME), torch.root, compiler, extra_flags, *variant)
        return build._replace(folder=build.cache / "builds" / name)

    @property
    def cache(self) -> Path:
        return _cache_folder()

    @property
    def is_built_in(self) -> bool:
        return self.bindings == Path(os.path.realpath(GENERATED))

    @property
    def library(self) -> Path:
        """The path to link with. In the cache it is a symbolic link that every rebuild updates."""
        return self.folder / (self.soname if self.is_prebuilt else self.linker_name)

    @property
    def linker_name(self) -> str:
        return f"lib{self.name}.so"

    @property
    def soname(self) -> str:
        return f"{self.linker_name}.{_SONAME_VERSION}"

    @property
    def products(self) -> Path:
        return self.folder if self.is_prebuilt else self.folder / "generations" / self.generation

    @property
    def loadable(self) -> Path:
        """The library that goes with this build's extensions, whatever is rebuilt later."""
        return self.products / self.soname

    @property
    def finds_libtorch(self) -> bool:
        """False if a wheel is installed apart from its torch, where the library's relative run path does not lead."""
        return not self.is_prebuilt or os.path.realpath(PACKAGE.parent / "torch") == os.path.realpath(self.torch.root)

    @property
    def cpp_folders(self) -> tuple[Path, ...]:
        return _WITH_SIMULATOR if self.has_simulator else _WITHOUT_SIMULATOR

    @property
    def include_folders(self) -> tuple[Path, ...]:
        folders = (INCLUDE, self.bindings / "c", *[TORCH_NPU_INCLUDE] * self.has_simulator)
        return tuple(Path(os.path.realpath(folder)) for folder in folders)

    @property
    def extensions(self) -> tuple[str, ...]:
        return tuple(extensions.names(self.bindings, self.is_built_in, self.has_simulator))

    def extension(self, name: str) -> Path:
        return self.products / (name + EXTENSION_SUFFIXES[0])

    @property
    def stamp(self) -> Path:
        """The file that holds the name of the current generation for this Python."""
        return self.folder / Path("stamp" + EXTENSION_SUFFIXES[0]).with_suffix(".txt")

    def compiler_identity(self) -> tuple[object, ...]:
        program = shutil.which(self.compiler[0])
        return (self.compiler, _file_identity(program)) if program else ()

    def wanted_generation(self) -> str:
        """A name that changes with any input. It only stats the inputs, since only a rebuild needs to read them."""
        folders = (
            *self.cpp_folders,
            GENERATED / "runtime",
            TORCH_NPU_INCLUDE,
            RUNTIME / "builder",
            self.bindings / "c",
        )
        files: list[str | Path] = [path for folder in folders for path in _files_under(folder)]
        files += extensions.inputs(self.bindings)
        identities = sorted(map(_file_identity, files))
        sources = digest(atenbind.__version__, EXTENSION_SUFFIXES[0], self.torch.identity, identities)
        return f"{sources}-{digest(self.compiler_identity())}"

    def current(self) -> Build | None:
        """Returns this build with its generation filled in, or None if it needs a rebuild."""
        try:
            built = self._replace(generation=self.stamp.read_text())
        except (OSError, ValueError):
            return None
        wanted = self.wanted_generation()
        # A finished build needs no compiler, so its absence does not make the build stale.
        if not self.compiler_identity():
            wanted = f"{wanted.partition('-')[0]}-{built.generation.partition('-')[2]}"
        products = (built.library, built.loadable, *map(built.extension, built.extensions))
        return built if built.generation == wanted and all(map(os.path.exists, products)) else None


def prebuilt_for(torch: Libtorch) -> str:
    return f"torch {torch.source}\npython {EXTENSION_SUFFIXES[0]}\n"


def _prebuilt_suits(torch: Libtorch) -> bool:
    record = PREBUILT / PREBUILT_FOR
    return os.path.exists(record) and record.read_text() == prebuilt_for(torch)


def _library_name(bindings: Path) -> str:
    try:
        with open(bindings / "c" / "schemas.json", "rb") as file:
            head = file.read(4096)
    except (FileNotFoundError, NotADirectoryError):
        raise BuildError(f"{bindings} holds no C bindings: write them with `atenbind generate -o DIR`") from None
    # The name is near the top of the index, and parsing the whole index would slow every start.
    found = _LIBRARY_NAME.search(head)
    return found[1].decode() if found else "atenbind"


def _cache_folder() -> Path:
    named = os.environ.get("ATENBIND_CACHE_DIR")
    try:
        # Expand a leading ~ ourselves: no shell does so in a Dockerfile or between quotes.
        folder = Path(named or platformdirs.user_cache_dir("atenbind"))
        return (folder.expanduser() if folder.parts[:1] == ("~",) else folder).absolute()
    except RuntimeError:
        raise BuildError("there is no home folder for the cache: name a folder in $ATENBIND_CACHE_DIR") from None


def _words(variable: str, default: str = "") -> tuple[str, ...]:
    try:
        return tuple(shlex.split(os.environ.get(variable, "").strip() or default))
    except ValueError as fault:
        raise BuildError(f"cannot read ${variable}: {fault}") from None


def _files_under(folder: Path) -> list[str]:
    walk = os.walk(folder)
    return [os.path.join(at, name) for at, _, names in walk if not at.endswith("__pycache__") for name in names]


def _file_identity(path: str | Path) -> tuple[str, int, int]:
    status = os.stat(path)
    return os.path.basename(path), status.st_size, status.st_mtime_ns
