"""Java and C# against C, with the whole packages: a four-element add with its result freed, and the time to start.

Each program runs one batch for each line that it reads, and prints the nanoseconds per call. With no input it makes its
first tensor and ends.
"""

from __future__ import annotations

import contextlib
import os
import shlex
import subprocess
from functools import partial
from pathlib import Path

from benchmarks.harness import Row, atenbind, batch, fastest, ratio

ROOT = Path(__file__).parent.parent
FOLDER = ROOT / "build" / "managed-benchmarks"
# The first rounds run before the JIT compilers have finished. A process's address layout moves its time by a few
# percent, so each is started several times.
STARTS, ROUNDS = 4, 1500


def _build() -> dict[str, list[str]]:
    """The Makefile installs the tools and builds, and says where the tools are."""
    FOLDER.mkdir(parents=True, exist_ok=True)
    flags = shlex.split(atenbind("config", "--cflags", "--libs"))
    subprocess.run(["cc", "-O2", ROOT / "benchmarks/tiny_add/add.c", "-o", FOLDER / "add", *flags], check=True)
    built = subprocess.check_output(["make", "--silent", "--no-print-directory", "managed-add"], cwd=ROOT, text=True)
    java, dotnet = built.splitlines()[-2:]
    return {
        "C": [str(FOLDER / "add")],
        "Java": [java, "--enable-native-access=ALL-UNNAMED", "-cp", f"{ROOT}/build/java/atenbind.jar:{FOLDER}", "Add"],
        "C#": [dotnet, str(ROOT / "build/csharp/bin/Add/release/Add.dll")],
    }


def measure() -> list[Row]:
    programs = _build()
    environment = os.environ | {"PKG_CONFIG_PATH": atenbind("config", "--pkg-config-dir")}
    best = dict.fromkeys(programs, float("inf"))
    for _ in range(STARTS):
        with contextlib.ExitStack() as stack:
            start = partial(subprocess.Popen, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment)
            running = {language: stack.enter_context(start(command)) for language, command in programs.items()}
            for _ in range(ROUNDS):
                best = {language: min(best[language], batch(process, "free")) for language, process in running.items()}
    run = partial(subprocess.run, stdin=subprocess.DEVNULL, env=environment, check=True)
    started = dict(
        zip(programs, fastest(*(partial(run, command) for command in programs.values()), rounds=8), strict=True)
    )
    rows = []
    for language in ("Java", "C#"):
        rows.append(ratio(f"add from {language}, result freed, against C", best[language], best["C"], 1.25))
        detail = f"{started[language]:.2f} against {started['C']:.2f} s"
        rows.append(
            Row(f"first tensor in {language}, later than in C", started[language] - started["C"], 0.5, " s", detail)
        )
    return rows
