"""The library that a platform wheel holds: writing its folder, and using it where torch is installed elsewhere."""

from __future__ import annotations

import os
from pathlib import Path

from atenbind.runtime.builder import elf
from atenbind.runtime.builder.bundle import copy_library
from atenbind.runtime.builder.layout import PREBUILT, PREBUILT_FOR, Build, digest, prebuilt_for
from atenbind.runtime.builder.toolchains import toolchain_files, write_toolchain_files
from atenbind.runtime.support.files import replacing, write_files

_TORCH_LINK = "libtorch"
# The torch package beside ours, or else the link that `with_run_path` makes.
_RUN_PATH = ("$ORIGIN/../../torch/lib", f"$ORIGIN/{_TORCH_LINK}")


def write_prebuilt(build: Build, folder: Path) -> Build:
    """Writes what is installed as `atenbind/prebuilt`, and returns it as a build."""
    prebuilt = build._replace(folder=folder, is_prebuilt=True)
    copy_library(build, folder, _RUN_PATH)
    # A wheel cannot hold a symbolic link, and the linker takes a script in its place.
    (folder / build.linker_name).write_text(f"INPUT({build.soname})\n")
    for name in build.extensions:
        elf.copy_stripped(build.extension(name), prebuilt.extension(name))
        elf.set_run_path(prebuilt.extension(name), ["$ORIGIN"], [build.soname])
    root = os.path.realpath(build.bindings.parent)
    write_toolchain_files(build, folder, [".." / include.relative_to(root) for include in build.include_folders])
    (folder / PREBUILT_FOR).write_text(prebuilt_for(build.torch))
    return prebuilt


def with_run_path(build: Build) -> Build:
    """The same library in a folder from which it finds libtorch: a few links in the cache, if its own will not do."""
    if build.finds_libtorch:
        return build
    folder = build.cache / "builds" / digest(PREBUILT, build.torch.root)
    links = {build.soname: build.loadable, build.linker_name: build.loadable, _TORCH_LINK: build.torch.lib}
    texts = toolchain_files(build, folder, build.include_folders)
    wanted = {folder / name: os.fsencode(text) for name, text in texts.items()}
    write_files({path: data for path, data in wanted.items() if not path.exists() or path.read_bytes() != data})
    for name, target in links.items():
        if not os.path.lexists(folder / name):
            with replacing(folder / name) as scratch:
                scratch.symlink_to(target)
    return build._replace(folder=folder)
