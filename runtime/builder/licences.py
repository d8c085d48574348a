"""The licences of the libraries in a bundle, from the wheels and conda packages that installed them."""

from __future__ import annotations

import importlib.metadata
import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from atenbind.runtime.builder.libtorch import Libtorch

# How the names of PyTorch's own libraries begin.
PYTORCH_LIBRARIES = ("libtorch", "libc10", "libcaffe2")
_NAMES = ("LICENSE", "LICENCE", "NOTICE", "COPYING")


class _Package(NamedTuple):
    name: str
    files: set[Path]
    # The folder that holds its licences, either in a subfolder `licenses` or as files with the usual names.
    metadata: Path


def collect(libraries: set[Path], torch: Libtorch) -> tuple[dict[Path, Path], list[str]]:
    """Each licence file by its path in the bundle's folder of licences, and the libraries for which none was found."""
    texts: dict[Path, Path] = {}
    left = set(libraries)
    folders = sorted({folder for library in libraries for folder in library.parents}, reverse=True)
    for package in (*(package for folder in folders for package in _installed_in(folder)), *_unpacked(torch, left)):
        if package.files & left and (found := _licences(package)):
            texts |= found
            left -= package.files
    return texts, sorted(library.name for library in left)


def _installed_in(folder: Path) -> Iterator[_Package]:
    for record in sorted(folder.glob("*.dist-info/RECORD")):
        names = (line.partition(",")[0] for line in record.read_text("utf-8").splitlines() if ".so" in line)
        yield _Package(record.parent.name.partition("-")[0], {folder / name for name in names}, record.parent)
    for record in sorted(folder.glob("conda-meta/*.json")):
        entry = json.loads(record.read_bytes())
        files = {folder / name for name in entry.get("files", ()) if ".so" in name}
        # conda leaves licences in its package cache, and only some packages install a copy.
        yield _Package(entry["name"], files, Path(entry.get("extracted_package_dir", record), "info"))
        yield _Package(entry["name"], files, folder / "share" / "licenses" / entry["name"])


def _unpacked(torch: Libtorch, libraries: set[Path]) -> Iterator[_Package]:
    """A libtorch archive may come without a licence, so fall back on the installed torch's, which is the same."""
    files = {library for library in libraries if library.name.startswith(PYTORCH_LIBRARIES)}
    yield _Package("torch", set(libraries), torch.root)
    for installed in importlib.metadata.distributions(name="torch"):
        for folder in Path(str(installed.locate_file(""))).glob("torch-*.dist-info"):
            yield _Package("torch", files, folder)


def _licences(package: _Package) -> dict[Path, Path]:
    folder = package.metadata / "licenses"
    found = {path.relative_to(folder): path for path in folder.rglob("*")}
    found |= {
        Path(path.name): path
        for path in package.metadata.glob("*")
        if path.name.upper().startswith(_NAMES) or path.name.upper().endswith(_NAMES)
    }
    return {package.name / name: path for name, path in found.items() if path.is_file()}
