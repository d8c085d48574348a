"""The languages that `new`, `bundle` and `make dist` know. One joins with a row here and a folder in `starters`."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple


class Language(NamedTuple):
    # The command that builds and runs its starter.
    run: str
    # Whether its starter reaches the library through a bundle, and so needs no Python.
    uses_bundle: bool = True
    # Whether a bundle holds the generated folder with its name.
    has_package: bool = True
    # What its tools leave in that folder.
    build_products: tuple[str, ...] = ()
    # Matches a character that its tools cannot take in a project's path. No run path can hold a colon.
    unusable_in_path: str = ":"
    # Changes a bundle's copy of the package, given the bundle's lib/, so that it links with the library there.
    link_package: Callable[[Path, Path], None] | None = None
    # Changes a new project, given its copy of the package.
    adapt_starter: Callable[[Path, Path], None] | None = None


def _link_go(package: Path, lib: Path) -> None:
    """cgo runs no script, and pkg-config would need a variable."""
    for file in package.rglob("*.go"):
        folder = f"${{SRCDIR}}/{os.path.relpath(lib, file.parent)}"
        flags = rf"#cgo LDFLAGS: -Wl,-rpath,$ORIGIN/../lib -L{folder} -Wl,-rpath,{folder} -l\1"
        _substitute(file, r"^#cgo pkg-config: (\S+)$", flags)


def _name_go_module(project: Path, package: Path) -> None:
    """A fork has a module path of its own."""
    (module,) = re.findall(r"^module (\S+)", (package / "go.mod").read_text("utf-8"), re.MULTILINE)
    _substitute(project / "go.mod", r"^(require|replace) atenbind\b", rf"\1 {module}")
    _substitute(project / "main.go", '"atenbind"', f'"{module}"')


def _name_java_package(project: Path, package: Path) -> None:
    (name,) = re.findall(r"^module (\S+)", (package / "src/module-info.java").read_text("utf-8"), re.MULTILINE)
    _substitute(project / "Hello.java", r"^import atenbind\b", f"import {name}")


def _name_csharp_namespace(project: Path, package: Path) -> None:
    (name,) = re.findall("<AssemblyName>(.*)<", (package / "Atenbind.csproj").read_text("utf-8"))
    _substitute(project / "Hello.cs", "^using Atenbind;", f"using {name};")


def _substitute(file: Path, pattern: str, replacement: str) -> None:
    text, count = re.subn(pattern, replacement, file.read_text("utf-8"), flags=re.MULTILINE)
    if count:
        file.write_text(text, "utf-8")


LANGUAGES = {
    "c": Language("make run", has_package=False),
    "python": Language("python hello.py", uses_bundle=False, has_package=False),
    "rust": Language("cargo run", build_products=("target", "Cargo.lock")),
    "go": Language(
        "go run .",
        unusable_in_path=r"[^\w+./=$@%! ~^\x80-\U0010ffff-]",
        link_package=_link_go,
        adapt_starter=_name_go_module,
    ),
    "ocaml": Language("dune exec ./hello.exe", build_products=("_build",), unusable_in_path="[:,$\n]"),
    "java": Language("make run", build_products=("atenbind.jar",), adapt_starter=_name_java_package),
    "csharp": Language(
        "dotnet run",
        build_products=("bin", "obj"),
        unusable_in_path=r'[:;*?%"\\|<>\n]',
        adapt_starter=_name_csharp_namespace,
    ),
}
PACKAGES = (*(name for name, language in LANGUAGES.items() if language.has_package), "manifest")
