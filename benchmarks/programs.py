"""Exported programs against the eager models that they came from, on the CPU and in inference mode."""

from __future__ import annotations

import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from itertools import accumulate
from pathlib import Path

import torch

import atenbind as ab
from benchmarks.harness import Row, fastest, ratio
from examples.programs.export import export

_FIRST_RESULT = [
    "import atenbind as ab; ids = ab.ones([1, 16], dtype=ab.int64); ab.set_grad_enabled(False); "
    "ab.load_program(sys.argv[1])(ids, ids)",
    "import atenbind as ab; ids = ab.ones([1, 16], dtype=ab.int64); ab.load_program(sys.argv[1]).freeze()(ids, ids)",
    "import torch; ids = torch.ones([1, 16], dtype=torch.int64); torch.set_grad_enabled(False); "
    "torch.export.load(sys.argv[1]).module()(ids, ids)",
]


def _start(code: str, path: Path) -> None:
    # _exit leaves shutting down out of both.
    subprocess.run([sys.executable, "-c", f"import os, sys; {code}; os._exit(0)", path], check=True)


def _peak_bytes(call: Callable[[], object]) -> int:
    """The most that the CPU allocator has handed out at once during the call, weights aside."""
    with torch.autograd.profiler.profile(profile_memory=True) as profile:
        call()
    events = [event for event in profile.kineto_results.events() if event.name() == "[memory]"]
    return max(accumulate(event.nbytes() for event in sorted(events, key=lambda event: event.start_ns())))


def _tiny(path: Path) -> list[Row]:
    model = export("minilm", path, tiny=True)
    inputs = model.inputs(1, 16)
    with warnings.catch_warnings(action="ignore"):
        traced = torch.jit.trace(model, model.inputs(2, 12))
    program = partial(ab.load_program(path), *map(ab.from_torch, inputs))
    with torch.inference_mode():
        ours, eager, script = fastest(program, partial(model, *inputs), partial(traced, *inputs), calls=20, rounds=100)
    return [
        ratio("Program / eager torch: two-layer BERT of width 32", ours, eager, 0.5),
        ratio("Program / TorchScript: two-layer BERT of width 32", ours, script, 1.0),
    ]


def _minilm(path: Path) -> list[Row]:
    model = export("minilm", path)
    program, rows = ab.load_program(path), []
    # The very same memory: where the weights lie changes the time by more than the calls do.
    for name, parameter in model.named_parameters():
        parameter.data = program.weight(name).to_torch().data
    with torch.inference_mode():
        for batch, length, rounds in [(1, 16, 100), (8, 64, 25)]:
            inputs = model.inputs(batch, length)
            calls = partial(program, *map(ab.from_torch, inputs)), partial(model, *inputs)
            name = f"Program / eager torch: MiniLM on {batch} x {length} tokens"
            rows.append(ratio(name, *fastest(*calls, rounds=rounds), 1.0))
        ours, eager = (_peak_bytes(call) / 2**20 for call in calls)
    rows.append(Row(f"{name}, peak memory", ours / eager, 1.0, detail=f"{ours:.1f} against {eager:.1f} MiB"))
    plain, frozen, python = fastest(*(partial(_start, code, path) for code in _FIRST_RESULT), rounds=3)
    return [
        *rows,
        ratio("Start-up to MiniLM's first result / torch.export.load", plain, python, 0.3),
        ratio("Start-up to MiniLM's first frozen result / torch.export.load", frozen, python, 0.3),
    ]


def measure() -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        return _tiny(Path(folder, "tiny.pt2")) + _minilm(Path(folder, "minilm.pt2"))
