"""Frozen programs against onnxruntime with its default optimisations: the same exported networks, on the CPU."""

from __future__ import annotations

import logging
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime
import torch

import atenbind as ab
from benchmarks.harness import Row, ratio
from benchmarks.networks import NETWORKS, Network

_THREADS = {1: "one thread", 2: "two threads"}

# Each engine has a process of its own. It prints what it holds once imported, and its peak during three calls.
_MEMORY = """
import re, sys, numpy
{imports}
def kilobytes(field): return int(re.search(field + r":\\s+(\\d+)", open("/proc/self/status").read())[1])
inputs, imported = list(numpy.load(sys.argv[1] + ".npz").values()), kilobytes("VmRSS")
{load}
with open("/proc/self/clear_refs", "w") as peak: peak.write("5")
for _ in range(3): {call}
print(imported, kilobytes("VmHWM"))
"""
_ENGINES = [
    _MEMORY.format(
        imports="import atenbind as ab; ab.set_num_threads(1)",
        load="program = ab.load_program(sys.argv[1] + '.pt2').freeze()",
        call="program(*map(ab.from_numpy, inputs))",
    ),
    _MEMORY.format(
        imports="import onnxruntime; options = onnxruntime.SessionOptions(); options.intra_op_num_threads = 1",
        load="session = onnxruntime.InferenceSession(sys.argv[1] + '.onnx', options)",
        call="session.run(None, {port.name: x for port, x in zip(session.get_inputs(), inputs)})",
    ),
]


def _export(network: Network, stem: Path) -> None:
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):
        samples = network.samples or network.inputs
        exported = torch.export.export(network.model.eval(), samples, dynamic_shapes=network.dynamic_shapes)
        torch.export.save(exported, stem.with_suffix(".pt2"))
        torch.onnx.export(exported, (), stem.with_suffix(".onnx"), verbose=False, external_data=False)
    np.savez(stem.with_suffix(".npz"), *(x.numpy() for x in network.inputs))


def _fastest_in_turns(*contenders: Callable[[], object]) -> list[float]:
    best = [float("inf")] * len(contenders)
    for _ in range(5):
        for index, contender in enumerate(contenders):
            # Each engine's threads spin for a while after a call, and would take a core from the other.
            time.sleep(0.05)
            end = time.perf_counter() + 0.1
            while (start := time.perf_counter()) < end:
                contender()
                best[index] = min(best[index], time.perf_counter() - start)
    return best


def _time(name: str, stem: Path, threads: int) -> Row:
    ab.set_num_threads(threads)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(stem.with_suffix(".onnx"), options)
    inputs = list(np.load(stem.with_suffix(".npz")).values())
    ours = partial(ab.load_program(stem.with_suffix(".pt2")).freeze(), *map(ab.from_numpy, inputs))
    theirs = partial(session.run, None, {port.name: x for port, x in zip(session.get_inputs(), inputs, strict=True)})
    (expected,) = theirs()
    np.testing.assert_allclose(np.asarray(ours()), expected, rtol=0, atol=1e-4 * np.abs(expected).max(), err_msg=name)
    return ratio(f"Frozen / onnxruntime, {_THREADS[threads]}: {name}", *_fastest_in_turns(ours, theirs), 1.4)


def _memory(name: str, stem: Path) -> Row:
    (our_start, our_peak), (their_start, their_peak) = (
        [int(number) / 1024 for number in subprocess.check_output([sys.executable, "-c", code, stem]).split()]
        for code in _ENGINES
    )
    ours, theirs = our_peak - our_start, their_peak - their_start
    detail = (
        f"{ours:.0f} against {theirs:.0f} MiB; with Python and the library, {our_peak:.0f} against {their_peak:.0f}"
    )
    return Row(f"Frozen / onnxruntime, peak memory: {name}", ours / theirs, 1.0, detail=detail)


def measure() -> list[Row]:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    torch.manual_seed(0)
    times: dict[int, list[Row]] = {threads: [] for threads in _THREADS}
    memory = []
    for name, make in NETWORKS.items():
        with tempfile.TemporaryDirectory() as folder:
            stem = Path(folder, "network")
            _export(make(), stem)
            memory.append(_memory(name, stem))
            for threads, rows in times.items():
                rows.append(_time(name, stem, threads))
    for threads, rows in times.items():
        mean = statistics.geometric_mean(row.value for row in rows)
        rows.append(Row(f"Frozen / onnxruntime, {_THREADS[threads]}: geometric mean", mean, 1.0))
    return [*times[1], *times[2], *memory]
