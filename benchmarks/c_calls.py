"""A stub from C against the direct C++ call, on four floats, with the result freed."""

from __future__ import annotations

import subprocess
from pathlib import Path
from statistics import geometric_mean

from atenbind.runtime.builder import ensure_built
from benchmarks.harness import Row, ratio

_HERE = Path(__file__).parent
_PRODUCTS = _HERE.parent / "build" / "benchmarks"
_TARGETS = {"add": 1.05, "view": 1.10}


def _compile() -> Path:
    build = ensure_built()
    _PRODUCTS.mkdir(parents=True, exist_ok=True)
    baseline, program = _PRODUCTS / "libheap_stubs.so", _PRODUCTS / "calls"
    flags = [*build.compiler, "-std=c++20", "-O2", "-DNDEBUG", "-fPIC", "-fno-plt", f"-I{build.torch.include}"]
    flags += [f"-I{folder}" for folder in build.include_folders]
    torch = [f"-L{build.torch.lib}", f"-Wl,-rpath,{build.torch.lib}", "-ltorch_cpu", "-lc10"]
    # The baseline is a shared library too, so that neither side is inlined into the loop.
    subprocess.run([*flags, "-shared", _HERE / "heap_stubs.cpp", "-o", baseline, *torch], check=True)
    subprocess.run([*flags, _HERE / "calls.cpp", baseline, build.library, "-o", program, *torch], check=True)
    return program


def measure() -> list[Row]:
    lines = subprocess.run([_compile()], check=True, capture_output=True, text=True).stdout.splitlines()
    times = {name: [float(time) / 1e9 for time in rest] for name, *rest in map(str.split, lines)}
    direct, stub, heap = map(geometric_mean, zip(*times.values(), strict=True))
    return [
        *(ratio(f"C stub / direct C++: {name}", t[1], t[0], _TARGETS.get(name)) for name, t in times.items()),
        ratio("C stub / direct C++: the mix", stub, direct, 1.05),
        ratio("C stub / heap-Tensor stub: the mix", stub, heap, 1.0),
    ]
