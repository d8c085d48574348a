"""A process that makes one tensor, against one that imports torch and does the same."""

from __future__ import annotations

import subprocess
import sys
from functools import partial

from benchmarks.harness import Row, fastest, ratio

# The peak comes from /proc, since getrusage carries the parent's over. _exit leaves shutting down out of both.
_REPORT = (
    "; import os; print(*[l.split()[1] for l in open('/proc/self/status') if 'VmHWM' in l], flush=True); os._exit(0)"
)
_PROGRAMS = ["import atenbind as ab; ab.tensor([1.0])", "import torch; torch.tensor([1.0])"]


def _peak_mib(program: str) -> float:
    return int(subprocess.run([sys.executable, "-c", program + _REPORT], check=True, capture_output=True).stdout) / 1024


def measure() -> list[Row]:
    ours, theirs = map(_peak_mib, _PROGRAMS)
    times = fastest(*(partial(_peak_mib, program) for program in _PROGRAMS), rounds=10)
    return [
        ratio("Start-up to a first tensor / torch: time", times[0], times[1], 0.25),
        Row(
            "Start-up to a first tensor / torch: memory",
            ours / theirs,
            0.6,
            detail=f"{ours:.0f} against {theirs:.0f} MiB",
        ),
    ]
