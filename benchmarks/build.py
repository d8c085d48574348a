"""Builds with an empty cache, and the next ones after a small change. These are seconds, not ratios."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from atenbind.runtime.support.paths import DECLARATIONS, PACKAGE
from benchmarks.harness import Row, atenbind

_ADDED = "- func: sample_operator(Tensor self, int[2] size, float? scale, str mode, bool[2] mask) -> (Tensor, int)\n"
_ROOT = Path(__file__).parent.parent
# Each command, and its target in seconds. dune's also builds the raw layer, and everything as bytecode.
_FIRST_BUILDS = {
    "Rust": ("cargo build --quiet --bin train", 20),
    "Go": ("go build -buildvcs=false", 40),
    "OCaml": ("dune build --root ../.. --no-print-directory", 40),
}


def measure() -> list[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        package = Path(shutil.copytree(PACKAGE, Path(scratch, "atenbind")))

        def seconds(*commands: str, cache: str = "cache") -> float:
            environment = os.environ | {"ATENBIND_CACHE_DIR": f"{scratch}/{cache}", "PYTHONPATH": scratch}
            start = time.perf_counter()
            for command in commands:
                run = [sys.executable, "-m", "atenbind", *command.split()]
                subprocess.run(run, cwd=package, env=environment, check=True, capture_output=True)
            return time.perf_counter() - start

        small = seconds("build --no-simulator", cache="other-cache")
        cold = seconds("build")
        # With a new C signature, so that the Python glue is compiled too.
        (package / DECLARATIONS.name).write_text(DECLARATIONS.read_text().replace("\naten:\n", f"\naten:\n{_ADDED}"))
        operator = seconds("generate", "build")
        source = _largest_kernel_family(package)[0]
        source.write_text(source.read_text() + "// Changed.\n")
        kernel = seconds("build")
        packages = list(_first_builds(Path(scratch)))
    return [
        Row("Cold build without the simulator", small, 120, " s"),
        Row("Cold build", cold, 300, " s"),
        Row("Generate and rebuild after adding an operator", operator, 30, " s"),
        Row("Rebuild after changing a kernel", kernel, 30, " s", f"in the largest family, {source.parent.name}"),
        *packages,
    ]


def _first_builds(scratch: Path) -> Iterator[Row]:
    """An example and the whole package, from sources that the language's tool has not seen."""
    environment = os.environ | {"PKG_CONFIG_PATH": atenbind("config", "--pkg-config-dir")}
    environment |= {"GOCACHE": f"{scratch}/go-cache", "CARGO_TARGET_DIR": f"{scratch}/target", "DUNE_CACHE": "disabled"}
    for language, (command, target) in _FIRST_BUILDS.items():
        tool, name = command.split()[0], language.lower()
        if not shutil.which(tool):
            print(f"{language} is left out: {tool} is not installed", file=sys.stderr)
            continue
        # The examples reach their package by a relative path, and dune finds it below its root.
        for folder in ("examples", "generated"):
            shutil.copytree(_ROOT / folder / name, scratch / name / folder / name)
        start = time.perf_counter()
        subprocess.run(command.split(), cwd=scratch / name / "examples" / name, env=environment, check=True)
        yield Row(f"First build of the whole {language} package", time.perf_counter() - start, target, " s")


def _largest_kernel_family(package: Path) -> list[Path]:
    """A family is compiled as a whole, so this is the worst case."""
    families = (sorted(folder.glob("*.cpp")) for folder in (package / "runtime/npu/kernels").iterdir())
    return max(families, key=lambda sources: sum(source.stat().st_size for source in sources))
