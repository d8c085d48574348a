"""The Python extension modules of a build, and the C that each is compiled from."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from atenbind.runtime.support.paths import INCLUDE, RUNTIME

_HEADERS = (INCLUDE / "atenbind_types.h", INCLUDE / "atenbind_core.h", INCLUDE / "atenbind_npu.h")


class Source(NamedTuple):
    """`write` puts a module's C in a file. What it writes depends only on `identity` and the files in `includes`."""

    write: Callable[[Path], object]
    identity: object
    includes: Sequence[Path]
    flags: tuple[str, ...]


def names(bindings: Path, is_built_in: bool) -> list[str]:
    """All bindings share the built-in ones' runtime."""
    if not (bindings / "python" / "glue.c").exists():
        return []
    runtime = ["_atenbind_api", "_atenbind_handle", "_atenbind_shortcuts", "_atenbind_capsule"]
    return ["_atenbind_glue", *runtime] if is_built_in else ["_atenbind_glue"]


def inputs(bindings: Path) -> list[Path]:
    """The files whose change makes the modules stale."""
    return [*(RUNTIME / "python").rglob("*.[ch]"), *(bindings / "python").glob("*.[ch]")]


def source(bindings: Path, name: str) -> Source:
    by_hand = RUNTIME / "python" / f"{name.removeprefix('_atenbind_')}.c"
    if by_hand.exists():
        return Source(lambda path: path.write_text(by_hand.read_text()), None, [by_hand], ("-O2", "-w"))
    if name == "_atenbind_glue":
        folder = bindings / "python"
        return _cffi_source(name, (folder / "glue.c").read_text(), (folder / "glue.h").read_text())
    code = "".join(f"#include <{header.name}>\n" for header in _HEADERS)
    return _cffi_source(name, code, "".join(_for_cffi(header.read_text()) for header in _HEADERS))


def _cffi_source(name: str, code: str, declarations: str) -> Source:
    # Imported late: starting a program whose library is current should load next to nothing.
    import cffi
    from cffi import recompiler

    def write(path: Path) -> None:
        ffi = cffi.FFI()
        ffi.cdef(declarations)
        with path.open("w") as file:
            recompiler.make_c_source(ffi, name, code, file)

    # Optimising cffi's many wrappers further costs seconds and gains nothing. Their warnings are cffi's.
    return Source(write, (cffi.__version__, code, declarations), _HEADERS, ("-Og", "-w"))


def _for_cffi(header: str) -> str:
    """The declarations alone: cffi has no preprocessor."""
    header = re.sub(r"^#ifn?def __cplusplus$.*?^#endif$", "", header, flags=re.MULTILINE | re.DOTALL)
    return re.sub(r"^#.*$", "", header, flags=re.MULTILINE)
