"""A build with an empty cache, and the next one after an operator is added. These are seconds, not ratios."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from atenbind.runtime.support.paths import DECLARATIONS, PACKAGE
from benchmarks.harness import Row

_ADDED = "- func: sample_operator(Tensor self, int[2] size, float? scale, str mode, bool[2] mask) -> (Tensor, int)\n"


def measure() -> list[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        package = Path(shutil.copytree(PACKAGE, Path(scratch, "atenbind")))
        environment = os.environ | {"ATENBIND_CACHE_DIR": f"{scratch}/cache", "PYTHONPATH": scratch}

        def seconds(*commands: str) -> float:
            start = time.perf_counter()
            for command in commands:
                run = [sys.executable, "-m", "atenbind", command]
                subprocess.run(run, cwd=package, env=environment, check=True, capture_output=True)
            return time.perf_counter() - start

        cold = seconds("build")
        # With a new C signature, so that the Python glue is compiled too.
        (package / DECLARATIONS.name).write_text(DECLARATIONS.read_text().replace("\naten:\n", f"\naten:\n{_ADDED}"))
        again = seconds("generate", "build")
    return [Row("Cold build", cold, 240, " s"), Row("Generate and rebuild after adding an operator", again, 30, " s")]
