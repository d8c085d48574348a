"""Puts `torch_npu` on Python's path. It is not installed with atenbind, since it would hide the real package."""

from __future__ import annotations

import importlib
import os
import sys
import tempfile
from pathlib import Path

import atenbind
from atenbind.runtime.builder.layout import Build, digest
from atenbind.runtime.support import errors
from atenbind.runtime.support.files import write_files
from atenbind.runtime.support.problems import InputError

_PUBLIC = Path(__file__).with_name("public")


def _files(version: str) -> dict[str, str]:
    info = f"torch_npu-{version}.dist-info"
    return {
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: torch_npu\nVersion: {version}\n",
        f"{info}/entry_points.txt": "[torch.backends]\ntorch_npu = _atenbind_autoload:load\n",
        f"{info}/top_level.txt": "torch_npu\n",
    }


def _distribution() -> Path:
    """A folder with the metadata of an installed torch_npu."""
    # torch_npu goes with the installed torch.
    os.environ.pop("LIBTORCH", None)
    # A failed build or a bad setting is reported here, and not as a traceback from inside `import torch`.
    atenbind.npu.device_count()
    return write_distribution(Build.locate(None))


def write_distribution(build: Build) -> Path:
    """The metadata has torch's version, so it lies with a wheel's library, or else in the cache."""
    # torch_npu's releases are numbered after the torch that they go with.
    files = _files(build.torch.version.partition("+")[0])
    folder = build.folder / "torch_npu" if build.is_prebuilt else build.cache / "torch_npu" / digest(files)
    if all((folder / name).is_file() for name in files):
        return folder
    try:
        _write(folder, files)
    except InputError:  # A cache that was built ahead of time may be read-only.
        folder = Path(tempfile.mkdtemp(prefix="atenbind-"))
        _write(folder, files)
    return folder


def _write(folder: Path, files: dict[str, str]) -> None:
    write_files({folder / name: text.encode() for name, text in files.items()})


def prepare() -> list[str]:
    """Builds the library if need be, and puts the folders that it returns on PYTHONPATH, and npu-smi on PATH."""
    folders = [str(_PUBLIC), str(_distribution())]
    _put_first("PYTHONPATH", folders)
    # Triton reads this as it is imported.
    os.environ["TRITON_INTERPRET"] = "1"
    # For the program npu-smi.
    os.environ["ATENBIND_NPU_PYTHON"] = sys.executable
    os.environ.setdefault("PATH", os.defpath)
    _put_first("PATH", [str(_PUBLIC.with_name("bin"))])
    return folders


def _put_first(variable: str, folders: list[str]) -> None:
    others = os.environ[variable].split(os.pathsep) if os.environ.get(variable) else []
    os.environ[variable] = os.pathsep.join([*folders, *(other for other in others if other not in folders)])


def install() -> None:
    """Gives this process, and those that it starts, `torch_npu` and `torch.npu`. Imports torch. May be repeated."""
    if "torch_npu" in sys.modules and not is_installed():
        raise errors.UnavailableError("another torch_npu is already imported, and a process can have only one")
    sys.path[:0] = [folder for folder in prepare() if folder not in sys.path]
    importlib.import_module("torch_npu")


def is_installed() -> bool:
    """Whether this process has imported the simulator's `torch_npu`."""
    return getattr(sys.modules.get("torch_npu"), "_SIMULATED", False) is True
