"""A stub from C against the direct C++ call, on four floats, with the result freed."""

from __future__ import annotations

import subprocess
from statistics import geometric_mean

from benchmarks.harness import Row, compile_cpp, ratio

# A process's address layout can slow any one contender by several percent, so the program is started many times.
_STARTS = 10
_TARGETS = {"add": 1.05, "view": 1.10}


def measure() -> list[Row]:
    # The baseline is a shared library too, so that neither side is inlined into the loop.
    program = compile_cpp("calls.cpp", "calls", compile_cpp("heap_stubs.cpp", "libheap_stubs.so", "-shared"))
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
