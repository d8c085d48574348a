"""Whole commands, start-up included: a diff, generating every target, and how both grow with the operators."""

from __future__ import annotations

import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from atenbind.codegen.readers.pytorch import installed_file
from atenbind.runtime.support.paths import DECLARATIONS
from benchmarks.harness import Row, fastest, ratio

_COPIES = 10


def measure() -> list[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        release = installed_file().read_text()
        # As large as a real pair of releases, with more changed than between any two of them.
        small = _write(folder / "old.yaml", release), _write(folder / "new.yaml", release.replace("SymInt", "int"))
        large = [_write(folder / f"large-{path.name}", _repeated(path.read_text())) for path in small]
        diff, large_diff = fastest(_command("diff", *small), _command("diff", *large), rounds=2)
        many = _write(folder / "many.yaml", _repeated_aten(DECLARATIONS.read_text()))
        generate, large_generate = fastest(_generate(DECLARATIONS, folder), _generate(many, folder), rounds=2)
    return [
        Row("diff of two releases", diff, 2, " s"),
        Row("generating every target", generate, 5, " s"),
        ratio("diff, ten times the operators", large_diff, diff, 12),
        ratio("generate, ten times the operators", large_generate, generate, 12),
    ]


def _write(path: Path, text: str) -> Path:
    path.write_text(text)
    return path


def _repeated(entries: str) -> str:
    """A list of entries, then copies of it in which every operator has a new name."""

    def renamed(copy: int) -> str:
        text = re.sub(r"^(- func: |  - (?=\w+[.(]))(?=\w)", rf"\1c{copy}_", entries, flags=re.MULTILINE)
        return re.sub(
            r"^  autogen: .*", lambda line: re.sub(r"(?<=[:,] )", f"c{copy}_", line[0]), text, flags=re.MULTILINE
        )

    return entries + "".join(renamed(copy) for copy in range(1, _COPIES))


def _repeated_aten(declarations: str) -> str:
    """The copies of the device's operators go under aten too, since they have no kernels."""
    head, aten, device = re.split(r"^(?:aten:\n|(?=npu:\n))", declarations, flags=re.MULTILINE)
    entries = re.sub(r"^\w+:\n", "", device, flags=re.MULTILINE)
    return f"{head}aten:\n{_repeated(aten)}{_repeated(entries).removeprefix(entries)}{device}"


def _command(*arguments: object) -> Callable[[], object]:
    command = [sys.executable, "-m", "atenbind", *map(str, arguments)]
    return lambda: subprocess.run(command, check=True, capture_output=True)


def _generate(declarations: Path, folder: Path) -> Callable[[], None]:
    def from_nothing() -> None:
        shutil.rmtree(folder / "out", ignore_errors=True)
        _command("generate", declarations, "-o", folder / "out")()

    return from_nothing
