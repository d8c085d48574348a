"""The files by which pkg-config and CMake find a build. They lie beside the library, whose folder never moves."""

from __future__ import annotations

import re
from pathlib import Path

import atenbind
from atenbind.runtime.builder import store
from atenbind.runtime.builder.layout import Build


def pkg_config_folder(build: Build) -> Path:
    def quoted(path: Path) -> str:
        return re.sub(r"""[\s\\"'#]""", r"\\\g<0>", str(path))

    lines = (
        f"libdir={quoted(build.folder)}",
        "",
        "Name: atenbind",
        "Description: A flat C ABI for every PyTorch operator",
        f"Version: {atenbind.__version__}",
        f"Cflags: {' '.join(f'-I{quoted(folder)}' for folder in build.include_folders)}",
        "Libs: -L${libdir} -Wl,-rpath,${libdir} -latenbind",
    )
    return _write(build.folder / "pkgconfig" / "atenbind.pc", lines)


def cmake_folder(build: Build) -> Path:
    def quoted(*paths: Path) -> str:
        return '"' + ";".join(re.sub(r'[\\"$;]', r"\\\g<0>", str(path)) for path in paths) + '"'

    config = (
        "if(NOT TARGET atenbind::atenbind)",
        "  add_library(atenbind::atenbind SHARED IMPORTED)",
        "  set_target_properties(atenbind::atenbind PROPERTIES",
        f"    IMPORTED_LOCATION {quoted(build.library)}",
        "    IMPORTED_NO_SONAME TRUE",
        f"    INTERFACE_INCLUDE_DIRECTORIES {quoted(*build.include_folders)})",
        "endif()",
    )
    # A released symbol never changes, so each release serves whoever asks for an earlier one.
    version = (
        f'set(PACKAGE_VERSION "{atenbind.__version__}")',
        "if(NOT PACKAGE_FIND_VERSION VERSION_GREATER PACKAGE_VERSION)",
        "  set(PACKAGE_VERSION_COMPATIBLE TRUE)",
        "endif()",
        "if(PACKAGE_FIND_VERSION VERSION_EQUAL PACKAGE_VERSION)",
        "  set(PACKAGE_VERSION_EXACT TRUE)",
        "endif()",
    )
    _write(build.folder / "cmake" / "atenbind-config-version.cmake", version)
    return _write(build.folder / "cmake" / "atenbind-config.cmake", config)


def _write(path: Path, lines: tuple[str, ...]) -> Path:
    text = "\n".join(lines) + "\n"
    if not path.exists() or path.read_text() != text:
        path.parent.mkdir(exist_ok=True)
        with store.replacing(path) as partial:
            partial.write_text(text)
    return path.parent
