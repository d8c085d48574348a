"""A stub from C against the direct C++ call, on four floats, with the result freed."""

from __future__ import annotations

import subprocess
from pathlib import Path
from statistics import geometric_mean

from atenbind.runtime.builder import ensure_built
from benchmarks.harness import Row, ratio

_HERE = Path(__file__).parent
_PRODUCTS = _HERE.parent / "build" / "benchmarks"
# A process's address layout can slow any one contender by several percent, so the program is started many times.
_STARTS = 10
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
    program = _compile()
    times: dict[str, list[float]] = {}
    for _ in range(_STARTS):
        for name, *rest in map(str.split, subprocess.check_output([program], text=True).splitlines()):
            found = [float(time) / 1e9 for time in rest]
            times[name] = list(map(min, found, times.get(name, found)))
    direct, stub, heap = map(geometric_mean, zip(*times.values(), strict=True))
    return [
        *(ratio(f"C stub / direct C++: {name}", t[1], t[0], _TARGETS.get(name)) for name, t in times.items()),
        ratio("C stub / direct C++: the mix", stub, direct, 1.05),
        ratio("C stub / heap-Tensor stub: the mix", stub, heap, 1.0),
    ]
