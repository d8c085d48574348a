"""Ratios from interleaved runs. Each subject is a module here with `measure() -> list[Row]`."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass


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
