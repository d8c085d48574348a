"""How the C++ is cut into translation units, and how hard the compiler works on each.

A unit costs seconds for torch's templates alone, so a unit is a folder or several, and small files of stubs share one.
"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from atenbind.runtime.builder import routes
from atenbind.runtime.builder.layout import Build
from atenbind.runtime.support.paths import PACKAGE

# -O1 compiles in about two thirds of the time of -O2, and -Og in half. Only code on every call's path needs -O2.
_USUAL_LEVEL = "-O1"
# The folders that share a unit, or have a level of their own. Any other folder is a unit at the usual level.
_UNITS = (
    ("-O2", "runtime/core/{}", "handles stubs callbacks tensors devices library"),
    ("-Og", "runtime/core/{}", "files weights"),
    ("-O1", "runtime/core/{}", "devices/api devices/backends library/linking preconditions"),
    ("-Og", "runtime/core/{}", "distributed diagnostics training/schedules training/batches"),
    ("-Og", "runtime/core/training/{}", "layers"),
    ("-Og", "runtime/core/programs/{}", "compiled recording passes"),
    ("-O1", "runtime/core/programs/{}", "frozen integers"),
    ("-O2", "runtime/core/{}", "programs/simd"),
    ("-O2", "runtime/core/{}", "programs/kernels"),
    ("-Og", "generated/{}", "runtime/preconditions"),
    ("-Og", "generated/{}", "npu"),
    ("-Og", "runtime/npu/simulator/{}", "reports"),
    *(
        ("-O2", "runtime/npu/simulator/{}", name)
        for name in ("aten", "base", "execution", "memory", "races", "streams")
    ),
)
# A new operator recompiles its whole unit.
_MOST_BYTES_OF_STUBS = 340_000
# This many bytes of generated stubs take as long to compile as one byte of hand-written code.
_STUB_BYTES_PER_BYTE = 8


class Unit(NamedTuple):
    name: str
    sources: list[Path]
    level: str
    # The text of routes.h, for stubs.
    routes: str = ""

    @property
    def weight(self) -> float:
        return _size(self.sources) / (_STUB_BYTES_PER_BYTE if self.routes else 1)


def longest_first(build: Build, schemas: dict[str, dict[str, str]]) -> list[Unit]:
    """Starting the slowest units first avoids ending with one core busy and the others idle."""
    return sorted([*_of_folders(build), *_of_stubs(build, schemas)], key=lambda unit: -unit.weight)


def _of_folders(build: Build) -> Iterator[Unit]:
    present = {source.parent for root in build.cpp_folders for source in root.rglob("*.cpp")}
    listed = [(level, [PACKAGE / path.format(name) for name in names.split()]) for level, path, names in _UNITS]
    others = present.difference(*(folders for _, folders in listed))
    for level, folders in listed + [(_USUAL_LEVEL, [folder]) for folder in sorted(others)]:
        if not present.isdisjoint(folders):
            sources = [source for folder in folders for source in sorted(folder.glob("*.cpp"))]
            yield Unit(str(folders[0].relative_to(PACKAGE)), sources, level)


def _of_stubs(build: Build, schemas: dict[str, dict[str, str]]) -> Iterator[Unit]:
    groups: list[list[Path]] = []
    for source in sorted(build.bindings / "c" / name for name in schemas):
        # Namespaces stay apart, so that bindings with one of their own share the objects of the others.
        joins = groups and _namespace(groups[-1][0]) == _namespace(source)
        if joins and _size([*groups[-1], source]) <= _MOST_BYTES_OF_STUBS:
            groups[-1].append(source)
        else:
            groups.append([source])
    installed = routes.installed_operators(build.torch)
    for sources in groups:
        stubs = {name: schema for source in sources for name, schema in schemas[source.name].items()}
        # A call by name costs far more than the stub around it, so such stubs are not worth optimising.
        level = "-Og" if installed.keys().isdisjoint(stubs.values()) else _USUAL_LEVEL
        yield Unit(sources[0].name, sources, level, routes.header(stubs, installed))


def _namespace(stubs: Path) -> str:
    return stubs.stem.partition("-")[0]


def _size(sources: list[Path]) -> int:
    return sum(source.stat().st_size for source in sources)
