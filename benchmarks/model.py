"""distilgpt2 on the CPU: the code of examples/gpt2.py over our wrappers, against the same code over torch."""

from __future__ import annotations

import time
from statistics import median
from types import SimpleNamespace

import torch
from torch.nn import functional

import atenbind as ab
from benchmarks.harness import Row, ratio
from examples.gpt2 import GPT2, find_model

_PROMPT, _TOKENS, _ROUNDS = [464, 2068, 7586, 21831], 24, 12


def measure() -> list[Row]:
    folder = find_model("distilbert/distilgpt2")
    theirs = SimpleNamespace(
        **{name: getattr(torch, name) for name in ("addmm", "cat", "embedding", "layer_norm", "mv")},
        gelu=functional.gelu,
        scaled_dot_product_attention=functional.scaled_dot_product_attention,
    )
    models = [GPT2(folder, ab.ops.aten, ab.tensor), GPT2(folder, theirs, torch.tensor)]
    # The very same memory: where the weights lie changes the time by more than the calls do.
    models[1].weights = {name: weight.to_torch() for name, weight in models[0].weights.items()}
    times: list[list[float]] = [[], []]
    with ab.inference_mode():
        for turn in range(_ROUNDS):
            streams = [model.generate(_PROMPT, _TOKENS) for model in models]
            for _ in range(_TOKENS):
                for side in (turn % 2, 1 - turn % 2):
                    start = time.perf_counter()
                    next(streams[side])
                    times[side].append(time.perf_counter() - start)
    return [ratio("distilgpt2 per token, wrappers / torch", median(times[0]), median(times[1]), 1.0)]
