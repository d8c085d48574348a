"""Prints one table of every subject's figures."""

from __future__ import annotations

import importlib
import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from rich.console import Console
from rich.table import Table

from benchmarks.harness import Row


def measure(subject: str) -> list[Row]:
    rows: list[Row] = importlib.import_module(f"benchmarks.{subject}").measure()
    return rows


def main() -> None:
    known = [
        path.stem
        for path in sorted(Path(__file__).parent.glob("[a-z]*.py"))
        if path.stem not in ("harness", "networks")
    ]
    subjects = sys.argv[1:] or known
    if unknown := set(subjects) - set(known):
        sys.exit(f"unknown subject {', '.join(sorted(unknown))}: choose from {', '.join(known)}")
    table = Table("Measure", "Result", "Target", "", "Detail", box=None)
    for subject in subjects:
        print(f"measuring {subject}", file=sys.stderr)
        # A process each, so that what one subject imports or registers cannot slow another.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            rows = pool.submit(importlib.import_module("benchmarks.__main__").measure, subject).result()
        for row in rows:
            target = "" if row.target is None else f"{row.target:g}{row.unit}"
            verdict = "" if row.target is None else "met" if row.value <= row.target else "MISSED"
            table.add_row(
                row.name, f"{row.value:.{3 if 0.99 < row.value < 1.01 else 2}f}{row.unit}", target, verdict, row.detail
            )
    Console(width=None if sys.stdout.isatty() else 180, markup=False).print(table)


if __name__ == "__main__":
    main()
