"""A folder with all that a program needs to be built and run, wherever the folder is moved."""

from __future__ import annotations

import contextlib
import filecmp
import os
import shutil
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from atenbind.runtime.builder import elf, licences
from atenbind.runtime.builder.languages import LANGUAGES, PACKAGES
from atenbind.runtime.builder.layout import Build
from atenbind.runtime.builder.toolchains import write_toolchain_files
from atenbind.runtime.support.files import copy_tree, scratch_folder
from atenbind.runtime.support.problems import InputError, Problem
from atenbind.runtime.support.stamps import check_stamps

_RECORD = "files.txt"
# Libraries that open others by name as they run, which their headers do not show. Of MKL, libtorch uses neither the
# parts for clusters nor the threads of other compilers.
_OPENED_LATER = {
    "libmkl_rt.": ("libmkl_core.*", "libmkl_intel_*", "libmkl_gf_*", "libmkl_gnu_*", "libmkl_seq*", "libiomp5.so"),
    "libmkl_core.": ("libmkl_def.*", "libmkl_mc*", "libmkl_avx*", "libmkl_vml_*"),
    "libtorch_cuda.": ("libtorch_cuda_linalg.so", "libcaffe2_nvrtc.so"),
    "libcudnn.": ("libcudnn_*",),
    "libnvrtc.": ("libnvrtc-builtins.*",),
}

LibtorchMode = Literal["copied", "linked", "absent"]


class Report(NamedTuple):
    from_system: list[str]
    without_licence: list[str]
    bytes_on_disk: int


def write_bundle(
    build: Build,
    prefix: Path,
    libtorch: LibtorchMode = "copied",
    packages: Collection[str] = PACKAGES,
    runtime_only: bool = False,
) -> Report:
    """Replaces an earlier bundle of this library in `prefix`, and leaves all else there alone."""
    packages = [name for name in packages if (build.bindings / name).is_dir() and not runtime_only]
    check_stamps(build.bindings, *packages)
    needed = set(elf.dependencies(build.loadable).needed)
    libraries, from_system = _closure(build) if libtorch == "copied" else ({}, needed)
    texts, without_licence = licences.collect(set(libraries.values()), build.torch)
    share = Path("share", build.name)
    prefix.mkdir(parents=True, exist_ok=True)
    with scratch_folder(prefix) as scratch:
        stage = scratch / "bundle"
        copy_library(build, stage / "lib", _library_folders(build) if libtorch == "linked" else ["$ORIGIN"])
        _stage_libraries(libraries, stage / "lib")
        if not runtime_only:
            _stage_for_linking(build, stage)
        for package in packages:
            _stage_package(build.bindings / package, stage / share / package, stage / "lib")
        for name, source in texts.items():
            _copy(source, stage / share / "licenses" / name)
        size = sum(min(status.st_size, status.st_blocks * 512) for status in map(os.lstat, stage.rglob("*")))
        _install(stage, prefix, share / _RECORD)
    return Report(sorted(from_system), without_licence, size)


def copy_library(build: Build, folder: Path, run_path: Sequence[str | Path]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    # Whoever built it with -g wants to debug it.
    copy = shutil.copyfile if any(flag.startswith("-g") for flag in build.extra_flags) else elf.copy_stripped
    copy(build.loadable, folder / build.soname)
    elf.set_run_path(folder / build.soname, run_path, [path.name for path in build.torch.pinned])


def _library_folders(build: Build) -> list[Path]:
    """Where the library's dependencies are. A compiler may have added the folder of its own runtime."""
    own = [] if build.is_prebuilt else elf.dependencies(build.loadable).run_paths
    return [*own, build.torch.lib, *(path.parent for path in build.torch.pinned)]


def _closure(build: Build) -> tuple[dict[str, Path], set[str]]:
    """Returns the needed libraries that run paths lead to, by name, and the names of those left to the system."""
    found: dict[str, Path] = {}
    from_system: set[str] = set()
    folders = dict.fromkeys(_library_folders(build))
    pending = [build.loadable]
    for library in pending:
        needed, run_paths = elf.dependencies(library)
        folders |= dict.fromkeys(run_paths)
        for name in (*needed, *_opened_later(library)):
            if name not in found:
                candidates = (folder / name for folder in (*folders, library.parent))
                if path := next(filter(os.path.exists, candidates), None):
                    found[name] = path.resolve()
                    pending.append(path)
                else:
                    from_system.add(name)
    return found, from_system - found.keys()


def _opened_later(library: Path) -> Iterator[str]:
    for start, patterns in _OPENED_LATER.items():
        if library.resolve().name.startswith(start):
            siblings = (path for pattern in patterns for path in library.parent.glob(pattern))
            yield from sorted(path.name for path in siblings if ".so" in path.suffixes)


def _stage_for_linking(build: Build, stage: Path) -> None:
    (stage / "lib" / build.linker_name).symlink_to(build.soname)
    # Every library has headers of the same names, and two may share a prefix.
    include = Path("include") if build.name == "atenbind" else Path("include", build.name)
    for folder in build.include_folders:
        for header in folder.glob("*.h"):
            _copy(header, stage / include / header.name)
    write_toolchain_files(build, stage / "lib", [".." / include])


def _stage_package(source: Path, target: Path, lib: Path) -> None:
    language = LANGUAGES.get(source.name)
    copy_tree(source, target, language.build_products if language else ())
    if language and language.link_package:
        language.link_package(target, lib)


def _stage_libraries(libraries: dict[str, Path], lib: Path) -> None:
    """Keeps a library with several names as one file, since separate copies would each be loaded."""
    first_names: dict[Path, str] = {}
    for name, source in libraries.items():
        first = first_names.setdefault(source, name)
        if first != name:
            (lib / name).symlink_to(first)
        elif name.startswith(licences.PYTORCH_LIBRARIES):
            elf.copy_stripped(source, lib / name)
        else:  # A vendor's licence may allow only an unchanged copy.
            shutil.copyfile(source, lib / name)


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)


def _install(stage: Path, prefix: Path, record: Path) -> None:
    """Installs by renaming, so a program that is running from the earlier bundle keeps its files."""
    names = sorted(path.relative_to(stage) for path in stage.rglob("*") if not path.is_dir())
    earlier = _recorded(prefix / record)
    others = {
        name
        for file in prefix.glob(f"share/atenbind*/{_RECORD}")
        if file != prefix / record
        for name in _recorded(file)
    }
    own = earlier - others
    for name in names:
        if name not in own and os.path.lexists(prefix / name) and not _is_same(stage / name, prefix / name):
            message = f"{prefix / name} exists and would be replaced by a different file"
            raise InputError(Problem(message, hint="remove it, or bundle into another folder"))

    def write_record(listed: set[Path]) -> None:
        for folder in (stage, prefix):
            (folder / record).parent.mkdir(parents=True, exist_ok=True)
        (stage / record).write_bytes(b"".join(bytes(name) + b"\n" for name in sorted(listed)))
        (stage / record).replace(prefix / record)

    # Record the old and the new files first, so that after a killed run the next one knows both as ours.
    write_record({*earlier, *names})
    for name in names:
        (prefix / name).parent.mkdir(parents=True, exist_ok=True)
        (stage / name).replace(prefix / name)
    for name in own.difference(names):
        (prefix / name).unlink(missing_ok=True)
        with contextlib.suppress(OSError):
            os.removedirs((prefix / name).parent)
    write_record(set(names))


def _recorded(record: Path) -> set[Path]:
    names = (Path(os.fsdecode(line)) for line in (record.read_bytes().splitlines() if record.exists() else ()))
    return {name for name in names if name.parts and not name.is_absolute() and ".." not in name.parts}


def _is_same(ours: Path, theirs: Path) -> bool:
    return theirs.is_file() and filecmp.cmp(ours, theirs, shallow=False)
