"""Ratios from interleaved runs. Each subject is a module here with `measure() -> list[Row]`."""

from __future__ import annotations

import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from atenbind.runtime.builder import ensure_built

_HERE = Path(__file__).parent


@dataclass(frozen=True)
class Row:
    """One figure, which meets its target when it is no larger."""

    name: str
    value: float
    target: float | None = None
    unit: str = "x"
    detail: str = ""


def fastest(*contenders: Callable[[], object], calls: int = 1, rounds: int = 30) -> list[float]:
    """Seconds per call of each contender: the best of `rounds` turns, in rotation so that drift hits all alike."""
    best = [float("inf")] * len(contenders)
    for _ in range(rounds):
        for index, contender in enumerate(contenders):
            start = time.perf_counter()
            for _ in range(calls):
                contender()
            best[index] = min(best[index], (time.perf_counter() - start) / calls)
    return best


def ratio(name: str, ours: float, baseline: float, target: float | None = None) -> Row:
    """A row from two times in seconds."""
    scale, unit = (1e9, "ns") if baseline < 1e-4 else (1e3, "ms")
    return Row(name, ours / baseline, target, detail=f"{ours * scale:,.1f} against {baseline * scale:,.1f} {unit}")


def atenbind(*arguments: str) -> str:
    """What the command prints."""
    return subprocess.check_output([sys.executable, "-m", "atenbind", *arguments], text=True).strip()


def batch(process: subprocess.Popen[str], mode: str) -> float:
    """Seconds per call, from a program that runs one batch for each line and prints the nanoseconds."""
    assert process.stdin and process.stdout
    print(mode, file=process.stdin, flush=True)
    return float(process.stdout.readline()) * 1e-9


def compile_cpp(source: str, name: str, *extra: str | Path) -> Path:
    """A file of this folder, linked with our library and with libtorch."""
    build = ensure_built()
    product = _HERE.parent / "build" / "benchmarks" / name
    product.parent.mkdir(parents=True, exist_ok=True)
    includes = (build.torch.include, build.torch.include / "torch/csrc/api/include", *build.include_folders)
    flags = ["-std=c++20", "-O2", "-DNDEBUG", "-fPIC", "-fno-plt", *(f"-I{folder}" for folder in includes)]
    run_path = f"-Wl,-rpath,{build.folder}:{build.torch.lib}"
    libraries = [str(build.library), f"-L{build.torch.lib}", run_path, "-ltorch_cpu", "-lc10"]
    subprocess.run([*build.compiler, *flags, _HERE / source, *extra, "-o", product, *libraries], check=True)
    return product
