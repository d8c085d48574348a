"""A four-element add, with its result freed, from each language against C.

Each program in tiny_add/ runs one batch for each line that it reads, and prints the nanoseconds per call. The line
says whether results are freed at once or left to the collector, or that the method is called and its results freed.
"""

from __future__ import annotations

import contextlib
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from benchmarks.harness import Row, atenbind, batch, ratio

SOURCES = Path(__file__).parent / "tiny_add"
FOLDER = Path(__file__).parent.parent / "build" / "language-benchmarks"
# A process's address layout moves its time by a few percent, so each is started several times.
STARTS, ROUNDS = 6, 100

# The tool, what it is given, and the program that results.
BUILDS = {
    "Rust": ("cargo", "build --quiet --release --target-dir target", "target/release/add"),
    "Go": ("go", "build -buildvcs=false -o add-go add.go", "add-go"),
    "OCaml": ("dune", "build --root . --profile release ./add.exe", "_build/default/add.exe"),
}
CONTENDERS = (
    ("Rust", "free", "dropped", 1.05),
    ("Go", "free", "closed", 1.4),
    ("Go", "collect", "left to the collector", None),
    ("OCaml", "collect", "left to the collector", 1.4),
    ("OCaml", "free", "freed", 1.4),
)


def _build() -> dict[str, Path]:
    shutil.copytree(SOURCES, FOLDER, dirs_exist_ok=True)
    atenbind("generate", "--target", "ocaml,rust,go", "-o", str(FOLDER / "bindings"))
    flags = shlex.split(atenbind("config", "--cflags", "--libs"))
    subprocess.run(["cc", "-O2", "add.c", "-o", "add-c", *flags], cwd=FOLDER, check=True)
    environment = os.environ | {"PKG_CONFIG_PATH": atenbind("config", "--pkg-config-dir")}
    environment["CGO_LDFLAGS"] = atenbind("config", "--libs")
    programs = {"C": FOLDER / "add-c"}
    for language, (tool, arguments, program) in BUILDS.items():
        if shutil.which(tool):
            subprocess.run([tool, *arguments.split()], cwd=FOLDER, env=environment, check=True)
            programs[language] = FOLDER / program
        else:
            print(f"{language} is left out: {tool} is not installed", file=sys.stderr)
    return programs


def measure() -> list[Row]:
    programs = _build()
    contenders = [contender for contender in CONTENDERS if contender[0] in programs]
    methods = [(language, "method") for language in BUILDS if language in programs]
    best = dict.fromkeys([("C", "free"), *(contender[:2] for contender in contenders), *methods], float("inf"))
    for _ in range(STARTS):
        with contextlib.ExitStack() as stack:
            pipe = subprocess.PIPE
            running = {
                key: stack.enter_context(subprocess.Popen([programs[key[0]]], stdin=pipe, stdout=pipe, text=True))
                for key in best
            }
            for _ in range(ROUNDS):
                for key, process in running.items():
                    best[key] = min(best[key], batch(process, key[1]))
    return [
        ratio(f"add from {language}, result {how}, against C", best[language, mode], best["C", "free"], target)
        for language, mode, how, target in contenders
    ] + [
        ratio(f"add from {language}, method against flat function", best[language, mode], best[language, "free"], 1.03)
        for language, mode in methods
    ]
