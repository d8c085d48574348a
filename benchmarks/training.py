"""An optimiser's step from C against libtorch's, and loading weights against the safetensors package."""

from __future__ import annotations

import re
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from huggingface_hub import hf_hub_download

import atenbind as ab
from benchmarks.harness import Row, compile_cpp, fastest, ratio


def _adamw() -> Row:
    ours, theirs = map(float, subprocess.check_output([compile_cpp("adamw.cpp", "adamw")], text=True).split())
    return ratio("AdamW step from C / torch::optim::AdamW", ours, theirs, 0.35)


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


def _loading() -> list[Row]:
    path = Path(hf_hub_download("distilbert/distilgpt2", "model.safetensors"))
    ab.set_num_threads(1)
    torch.set_num_threads(1)
    ours, theirs = fastest(lambda: _touched(ab.load, path), lambda: _touched(safetensors.torch.load_file, path))
    before = _private_bytes()
    weights = _touched(ab.load, path)
    copied = (_private_bytes() - before) / path.stat().st_size
    return [
        ratio("Load distilgpt2 and read every byte / safetensors", ours, theirs, 1.0),
        Row("Private memory after that / the file's size", copied, 0.01, detail=f"{len(weights)} tensors"),
    ]


def measure() -> list[Row]:
    return [_adamw(), *_loading()]
