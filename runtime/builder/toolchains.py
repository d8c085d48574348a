"""The files by which pkg-config and CMake find a library. They name it by where they lie, so they move with it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

import atenbind
from atenbind.runtime.builder.layout import Build

_QUOTES = "['\"]"


def toolchain_files(build: Build, folder: Path, include_folders: Sequence[Path]) -> dict[Path, str]:
    """The text of each, by its path from the library's `folder`. A relative include folder starts there too."""
    cmake = cmake_folder(build, Path())
    return {
        pkg_config_folder(Path()) / f"{build.name}.pc": _pkg_config(build, folder, include_folders),
        cmake / f"{build.name}-config.cmake": _cmake_config(build, include_folders),
        cmake / f"{build.name}-config-version.cmake": _cmake_version(),
    }


def write_toolchain_files(build: Build, folder: Path, include_folders: Sequence[Path]) -> None:
    """For a new `folder` that will be moved, so the include folders are relative to it."""
    for name, text in toolchain_files(build, Path(), include_folders).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def pkg_config_folder(folder: Path) -> Path:
    return folder / "pkgconfig"


def cmake_folder(build: Build, folder: Path) -> Path:
    """Where CMake looks below a prefix."""
    return folder / "cmake" / build.name


def run_path_flags(folder: Path, spelled: str) -> list[str]:
    """The compiler cuts what follows -Wl at each comma, but cgo accepts no other form."""
    return ["-Xlinker", f"-rpath={spelled}"] if "," in str(folder) else [f"-Wl,-rpath,{spelled}"]


def _pkg_config(build: Build, folder: Path, include_folders: Sequence[Path]) -> str:
    def spell(path: Path) -> str:
        return ("" if path.is_absolute() else "${libdir}/") + re.sub(r"""[\s\\"'#]""", r"\\\g<0>", str(path))

    return _lines(
        # pkg-config does not escape quotes in its own variable.
        f"libdir={spell(folder) if re.search(_QUOTES, str(folder)) else '${pcfiledir}/..'}",
        "",
        f"Name: {build.name}",
        "Description: A flat C ABI for every PyTorch operator",
        f"Version: {atenbind.__version__}",
        f"Cflags: {' '.join(f'-I{spell(include)}' for include in include_folders)}",
        f"Libs: -L${{libdir}} {' '.join(run_path_flags(folder, '${libdir}'))} -l{build.name}",
    )


def _cmake_config(build: Build, include_folders: Sequence[Path]) -> str:
    def spell(path: Path) -> str:
        return ("" if path.is_absolute() else "${_atenbind_lib}/") + re.sub(r'[\\"$;]', r"\\\g<0>", str(path))

    target = f"atenbind::{build.name}"
    return _lines(
        f"if(NOT TARGET {target})",
        '  get_filename_component(_atenbind_lib "${CMAKE_CURRENT_LIST_DIR}/../.." ABSOLUTE)',
        f"  add_library({target} SHARED IMPORTED)",
        f"  set_target_properties({target} PROPERTIES",
        f'    IMPORTED_LOCATION "{spell(Path(build.soname))}"',
        f'    IMPORTED_SONAME "{build.soname}"',
        f'    INTERFACE_INCLUDE_DIRECTORIES "{";".join(map(spell, include_folders))}")',
        "  unset(_atenbind_lib)",
        "endif()",
    )


def _cmake_version() -> str:
    # A released symbol never changes, so each release serves whoever asks for an earlier one.
    return _lines(
        f'set(PACKAGE_VERSION "{atenbind.__version__}")',
        "if(NOT PACKAGE_FIND_VERSION VERSION_GREATER PACKAGE_VERSION)",
        "  set(PACKAGE_VERSION_COMPATIBLE TRUE)",
        "endif()",
        "if(PACKAGE_FIND_VERSION VERSION_EQUAL PACKAGE_VERSION)",
        "  set(PACKAGE_VERSION_EXACT TRUE)",
        "endif()",
    )


def _lines(*lines: str) -> str:
    return "\n".join(lines) + "\n"
