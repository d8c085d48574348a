"""What `make dist` writes: a platform wheel, and an archive of the bundle with the starters."""

from __future__ import annotations

import os
import platform
import subprocess
import sys
import tarfile
from pathlib import Path

import atenbind
from atenbind.runtime.builder import elf
from atenbind.runtime.builder.bundle import write_bundle
from atenbind.runtime.builder.layout import Build
from atenbind.runtime.builder.libtorch import find_libtorch
from atenbind.runtime.builder.starters import add_starters
from atenbind.runtime.support.errors import BuildError
from atenbind.runtime.support.paths import RUNTIME

_CHECKOUT = RUNTIME.resolve().parent
# These stay outside the wheel, in the user's torch.
_EXCLUDED = ("libtorch*.so", "libc10.so")


def check_inputs() -> None:
    """Raises BuildError now for what would otherwise show only after the build."""
    if not (_CHECKOUT / "pyproject.toml").exists():
        raise BuildError("a release can be made only from a checkout")
    torch = find_libtorch()
    if not torch.source or torch.has_cuda:
        raise BuildError(
            f"a release is built against a CPU wheel of torch, and {torch.root} is not one: install it from "
            "https://download.pytorch.org/whl/cpu, or name an unpacked one in $LIBTORCH"
        )


def write_wheel(prebuilt: Build, scratch: Path) -> Path:
    """auditwheel tags it for the oldest glibc that it can run on, and fails if that is newer than $AUDITWHEEL_PLAT."""
    plain, repaired = scratch / "plain", scratch / "repaired"
    _run_module("build", "--wheel", "--no-isolation", "-o", plain, _CHECKOUT, ATENBIND_PREBUILT=str(prebuilt.folder))
    path = f"{elf.patchelf().parent}{os.pathsep}{os.environ.get('PATH', os.defpath)}"
    excluded = (f"--exclude={name}" for name in _EXCLUDED)
    _run_module("auditwheel", "repair", *excluded, "--wheel-dir", repaired, *plain.iterdir(), PATH=path)
    (wheel,) = repaired.iterdir()
    return wheel


def write_archive(build: Build, scratch: Path) -> Path:
    bundle = scratch / f"atenbind-{atenbind.__version__}"
    if missing := write_bundle(build, bundle).without_licence:
        raise BuildError(f"found no licence for {', '.join(missing)}, so the archive could not be passed on")
    add_starters(build, bundle)
    archive = scratch / f"{bundle.name}-linux-{platform.machine()}.tar.gz"
    with tarfile.open(archive, "w:gz", compresslevel=4) as file:
        file.add(bundle, bundle.name, filter=_without_owner)
    return archive


def _without_owner(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
    return entry


def _run_module(name: str, *arguments: str | Path, **variables: str) -> None:
    # With -P a folder called build in the working folder is not taken for that module.
    command = [sys.executable, "-P", "-m", name, *map(str, arguments)]
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise BuildError(f"{name} failed with status {done.returncode}:\n{done.stdout}{done.stderr}".rstrip())
