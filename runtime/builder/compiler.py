"""The compiler's command lines, with their products in the store."""

from __future__ import annotations

import importlib.resources
import shlex
import subprocess
import sysconfig
import threading
from collections.abc import Sequence
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

import atenbind
from atenbind.runtime.builder import elf, extensions, store
from atenbind.runtime.builder.layout import TORCH_NPU_INCLUDE, Build
from atenbind.runtime.builder.units import Unit
from atenbind.runtime.support.errors import BuildError
from atenbind.runtime.support.files import replacing
from atenbind.runtime.support.paths import INCLUDE, PACKAGE, RUNTIME

_OUR_FOLDERS = (RUNTIME, INCLUDE, PACKAGE, TORCH_NPU_INCLUDE)
_COMMON_FLAGS = ("-fPIC", "-fno-plt", "-fno-semantic-interposition", "-DNDEBUG", "-pipe")
_CPP_FLAGS = (
    "-std=c++20",
    "-O2",
    "-fvisibility-inlines-hidden",
    # A handle is read in place as the at::Tensor that it stands for.
    "-fno-strict-aliasing",
    # A folder's sources are included into one unit, which makes g++ take them for headers.
    "-Wno-subobject-linkage",
    # Designated initialisers leave fields out on purpose.
    "-Wno-missing-field-initializers",
    f'-DATENBIND_VERSION="{atenbind.__version__}"',
)
_INSTALL_COMPILER = "install g++ 12 or later (Debian: apt install g++), or name another in $CXX"
_SHOWN_LINES = 40


class Compiler:
    def __init__(self, build: Build) -> None:
        self._build = build
        self._store = build.cache / "objects"
        self._identity = (build.compiler_identity(), _COMMON_FLAGS, build.extra_flags)
        self._cpp_identity = (self._identity, _CPP_FLAGS, build.torch.root, build.torch.identity)
        self._precompiled = (RUNTIME / "core" / "precompiled.h").read_text().replace("#pragma once", "")
        self._precompiling = threading.Lock()

    def check(self) -> None:
        """Fails with one line on what to install."""
        build = self._build
        if not build.compiler_identity():
            raise BuildError(f"no C++ compiler {build.compiler[0]!r} was found: {_INSTALL_COMPILER}")
        probe = "#include <version>\nenum class E { a };\nint f() { using enum E; return int(a); }\n"
        command = [*build.compiler, "-std=c++20", "-fsyntax-only", "-x", "c++", "-"]
        if subprocess.run(command, input=probe, capture_output=True, text=True).returncode:
            raise BuildError(f"{shlex.join(build.compiler)} cannot compile C++20: {_INSTALL_COMPILER}")
        if build.extensions and not (_python_include() / "Python.h").exists():
            version = sysconfig.get_python_version()
            raise BuildError(
                f"Python.h was not found: install the Python headers (Debian: apt install python{version}-dev)"
            )

    def compile_cpp(self, unit: Unit) -> Path:
        sources, routes = unit.sources, unit.routes
        # A user's -O flag overrides the unit's. Our levels all define the same macros, so share one precompiled header.
        level = [] if any(flag.startswith("-O") for flag in self._build.extra_flags) else [unit.level]

        def key() -> str:
            return store.key(
                self._cpp_identity, self._precompiled, routes, store.closure(sources, _OUR_FOLDERS), *level
            )

        def make(output: Path) -> None:
            if routes:
                (output.parent / "routes.h").write_text(f"#pragma once\n{routes}")
            includes = [f"-I{folder}" for folder in (output.parent, *_OUR_FOLDERS)]
            # Keep this checkout's paths out of the object file, since other checkouts may share it.
            paths = f"-ffile-prefix-map={RUNTIME.parent}=atenbind"
            leading = [part for source in (self._precompile(), *sources[:-1]) for part in ("-include", source)]
            self._run(*self._cpp_flags(), *level, *leading, *includes, paths, "-c", sources[-1], "-o", output)
            if key() != output.parent.name:
                raise BuildError(f"a source in {sources[0].parent} or a header changed during the build: build again")

        return store.produce(self._store / key() / "object.o", make)

    def compile_extension(self, name: str, source: extensions.Source) -> Path:
        headers = store.closure(source.includes, _OUR_FOLDERS)
        key = store.key(self._identity, EXTENSION_SUFFIXES[0], name, source.identity, source.flags, headers)

        def make(output: Path) -> None:
            code = output.parent / f"{name}.c"
            source.write(code)
            includes = [f"-I{folder}" for folder in (_python_include(), *_OUR_FOLDERS)]
            flags = (*_COMMON_FLAGS, *self._build.extra_flags, *source.flags, *includes)
            self._run("-x", "c", *flags, "-c", code, "-o", output)

        return store.produce(self._store / key / "object.o", make)

    def compile_checksums(self) -> Path:
        source = self._build.bindings / "c" / "checksums.c"
        product = self._store / store.key(self._identity, source.read_bytes()) / "object.o"
        return store.produce(product, lambda output: self._run("-x", "c", *_COMMON_FLAGS, "-c", source, "-o", output))

    def link_library(self, objects: Sequence[Path]) -> None:
        lib = self._build.torch.lib
        with replacing(self._build.loadable) as partial:
            self._link(
                partial, *objects, "-Xlinker", f"--version-script={RUNTIME / 'core' / 'exports.map'}", "-Wl,-Bsymbolic",
                # The dispatcher keeps pointers into the library, so it must never be unloaded.
                "-Wl,-z,nodelete", "-Wl,-z,defs", f"-Wl,-soname,{self._build.soname}",
                f"-L{lib}", "-Wl,--enable-new-dtags", "-Xlinker", f"-rpath={lib}",
                # libtorch.so has no symbols of its own, but brings in the kernels of a GPU build.
                "-Wl,--no-as-needed", "-ltorch", "-ltorch_cpu", "-lc10", "-ldl", "-pthread",
            )  # fmt: skip
            elf.weaken_libtorch_references(partial)
            if pinned := self._build.torch.pinned:
                folders = (*elf.dependencies(partial).run_paths, *(path.parent for path in pinned))
                elf.set_run_path(partial, folders, [path.name for path in pinned])

    def link_extension(self, name: str, compiled: Path) -> None:
        library = ("-Wl,--as-needed", self._build.loadable)
        # DT_RPATH is searched before $LD_LIBRARY_PATH, where a bundle may have a library of the same name.
        run_path = "-Wl,--disable-new-dtags,-rpath,$ORIGIN"
        with replacing(self._build.extension(name)) as partial:
            self._link(partial, compiled, *library, run_path)

    def prune(self) -> None:
        store.prune(self._store)

    def _link(self, product: Path, *arguments: str | Path) -> None:
        self._run("-shared", *self._build.extra_flags, *arguments, "-o", product)

    def _cpp_flags(self) -> list[str | Path]:
        include = self._build.torch.include
        torch: list[str | Path] = ["-isystem", include, "-isystem", include / "torch" / "csrc" / "api" / "include"]
        json = ("-isystem", str(importlib.resources.files("nlohmann_json") / "include"))
        return [*_CPP_FLAGS, *_COMMON_FLAGS, *self._build.extra_flags, *torch, *json]

    def _precompile(self) -> Path:
        header = self._store / store.key(self._cpp_identity, self._precompiled) / "precompiled.h"

        def make(output: Path) -> None:
            header.write_text(self._precompiled)
            self._run(*self._cpp_flags(), "-x", "c++-header", header, "-o", output)

        with self._precompiling:
            store.produce(header.with_suffix(".h.gch"), make)
        return header

    def _run(self, *arguments: str | Path) -> None:
        command = [*self._build.compiler, *map(str, arguments)]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
        if done.returncode == 0:
            return
        if "No space left on device" in done.stderr:
            raise BuildError(
                f"no space left for the build in {self._build.cache}: free some, or set $ATENBIND_CACHE_DIR"
            )
        shown = "\n".join(done.stderr.splitlines()[:_SHOWN_LINES])
        raise BuildError(f"the compiler failed with status {done.returncode}:\n{shlex.join(command)}\n{shown}")


def _python_include() -> Path:
    return Path(sysconfig.get_path("include"))
