"""Training steps from C against libtorch's and torch's, and loading weights against a plain read and safetensors."""

from __future__ import annotations

import math
import os
import re
import shlex
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from huggingface_hub import hf_hub_download

import atenbind as ab
from benchmarks.harness import Row, compile_cpp, fastest, ratio

# In a process of its own, whose allocator has no freed memory to use again. Writing 5 resets the peak.
_PEAK = """
import re, sys, atenbind as ab
def kilobytes(name): return int(re.search(name + r":\\s*(\\d+)", open("/proc/self/status").read())[1])
ab.ones(1)
with open("/proc/self/clear_refs", "w") as file: file.write("5")
before = kilobytes("VmRSS")
weights = ab.load(sys.argv[1])
print(1024 * (kilobytes("VmHWM") - before))
"""


def _adamw() -> Row:
    ours, theirs = map(float, subprocess.check_output([compile_cpp("adamw.cpp", "adamw")], text=True).split())
    return ratio("AdamW step from C / torch::optim::AdamW", ours, theirs, 0.35)


def _trained(command: list[str], ranks: int) -> tuple[float, float]:
    """The last loss and the fastest step of rank 0."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        launch = {"WORLD_SIZE": str(ranks), "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(probe.getsockname()[1])}
    settings = [os.environ | launch | {"RANK": str(rank)} for rank in range(ranks)] if ranks > 1 else [None]
    processes = [subprocess.Popen(command, env=env, stdout=subprocess.PIPE) for env in settings]
    outputs = [process.communicate()[0] for process in processes]
    loss, seconds = map(float, outputs[0].split())
    return loss, seconds


def _transformer(name: str, ranks: int, target: float) -> Row:
    folder = Path(__file__).parent / "transformer"
    with tempfile.TemporaryDirectory() as built:
        flags = subprocess.check_output([sys.executable, "-m", "atenbind", "config", "--cflags", "--libs"], text=True)
        subprocess.run(
            ["cc", "-std=c99", "-O2", folder / "step.c", "-o", f"{built}/step", *shlex.split(flags)], check=True
        )
        commands = [[f"{built}/step"], [sys.executable, str(folder / "step.py")]] * 3
        losses, times = zip(*(_trained(command, ranks) for command in commands), strict=True)
    if not math.isclose(losses[0], losses[1], rel_tol=1e-4):
        raise RuntimeError(f"the two programs do not train the same model: their losses are {losses[:2]}")
    return ratio(name, min(times[::2]), min(times[1::2]), target)


def _private_bytes() -> int:
    """Memory that is not the file's own pages."""
    found = re.search(r"RssAnon:\s*(\d+)", Path("/proc/self/status").read_text())
    assert found
    return int(found[1]) * 1024


def _touched(load: Callable[[Path], dict[str, Any]], path: Path) -> dict[str, Any]:
    weights = load(path)
    for tensor in weights.values():
        tensor.sum().item()
    return weights


def _reading(path: Path) -> list[Row]:
    ours, plain = fastest(partial(ab.load, path), path.read_bytes, rounds=10)
    peak = int(subprocess.check_output([sys.executable, "-c", _PEAK, path]))
    return [
        ratio(f"Load distilgpt2 from {path.suffix} / a plain read of the file", ours, plain, 1.1),
        Row("Peak memory of that / the file's size", peak / path.stat().st_size, 1.1),
    ]


def _mapping(path: Path) -> list[Row]:
    mapped = partial(ab.load, mmap=True)
    ours, theirs = fastest(lambda: _touched(mapped, path), lambda: _touched(safetensors.torch.load_file, path))
    before = _private_bytes()
    weights = _touched(mapped, path)
    copied = (_private_bytes() - before) / path.stat().st_size
    return [
        ratio("Load distilgpt2 with mmap=True and read every byte / safetensors", ours, theirs, 1.0),
        Row("Private memory after that / the file's size", copied, 0.01, detail=f"{len(weights)} tensors"),
    ]


def _loading() -> list[Row]:
    ab.set_num_threads(1)
    torch.set_num_threads(1)
    published = Path(hf_hub_download("distilbert/distilgpt2", "model.safetensors"))
    with tempfile.TemporaryDirectory() as folder:
        # Only aligned tensors are mapped, and files from before safetensors padded its header have none.
        padded, pickled = Path(folder, "model.safetensors"), Path(folder, "model.pt")
        safetensors.torch.save_file(safetensors.torch.load_file(published), padded)
        torch.save(safetensors.torch.load_file(published), pickled)
        return [*_reading(published), *_reading(pickled), *_mapping(padded)]


def measure() -> list[Row]:
    alone = _transformer("A small transformer's training step from C / Python torch", 1, 0.9)
    return [_adamw(), alone, _transformer("The same on two ranks / DistributedDataParallel", 2, 1.0), *_loading()]
