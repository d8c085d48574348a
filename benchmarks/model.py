"""distilgpt2 on the CPU: the code of examples/gpt2.py over our wrappers, against the same code over torch."""

from __future__ import annotations

import time
from itertools import permutations
from statistics import median
from types import SimpleNamespace

import torch
from torch.nn import functional

import atenbind as ab
from benchmarks.harness import Row, ratio
from examples.gpt2 import GPT2, find_model

_PROMPT, _TOKENS, _ROUNDS = [464, 2068, 7586, 21831], 24, 2


def measure() -> list[Row]:
    folder = find_model("distilbert/distilgpt2")
    theirs = SimpleNamespace(
        **{name: getattr(torch, name) for name in ("addmm", "cat", "embedding", "layer_norm", "mv")},
        gelu=functional.gelu,
        scaled_dot_product_attention=functional.scaled_dot_product_attention,
    )
    wrappers = SimpleNamespace(**{name: getattr(ab.ops.aten, name).default for name in vars(theirs)})
    models = [
        GPT2(folder, wrappers, ab.tensor),
        GPT2(folder, ab.ops.aten, ab.tensor),
        GPT2(folder, theirs, torch.tensor),
    ]
    # The very same memory: where the weights lie changes the time by more than the calls do.
    models[1].weights = models[0].weights
    models[2].weights = {name: weight.to_torch() for name, weight in models[0].weights.items()}
    times: list[list[float]] = [[] for _ in models]
    with ab.inference_mode():
        for order in list(permutations(range(len(models)))) * _ROUNDS:
            streams = [model.generate(_PROMPT, _TOKENS) for model in models]
            for _ in range(_TOKENS):
                for side in order:
                    start = time.perf_counter()
                    next(streams[side])
                    times[side].append(time.perf_counter() - start)
    direct, picking, baseline = map(median, times)
    return [
        ratio("distilgpt2 per token, wrappers / torch", direct, baseline, 1.0),
        ratio("distilgpt2 per token, picking overloads / torch", picking, baseline),
    ]
