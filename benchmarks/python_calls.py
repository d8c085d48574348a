"""Python's calls on four floats: the wrappers, and what people write every day, against torch's own."""

from __future__ import annotations

import timeit
from functools import partial
from statistics import geometric_mean
from typing import Any

import torch

import atenbind as ab
from benchmarks.harness import Row, fastest, ratio

_CALLS = 500
# For each operator: our wrapper, torch's quickest spelling, torch.ops, and our spelling that picks the overload.
_MIX = {
    "add": ("stubs.aten_add_tensor(x, x)", "torch.add(t, t)", "aten.add.Tensor(t, t)", "x + x"),
    "view": ("stubs.aten_view(x, [2, 2])", "t.view(2, 2)", "aten.view.default(t, [2, 2])", "x.view(2, 2)"),
    "cat": ("stubs.aten_cat([x, x])", "torch.cat([t, t])", "aten.cat.default([t, t])", "ours.cat([x, x])"),
    "sum": ("stubs.aten_sum_dim_intlist(x, [0])", "torch.sum(t, [0])", "aten.sum.dim_IntList(t, [0])", "x.sum([0])"),
    "mul_": ("stubs.aten_mul__tensor(x, x)", "t.mul_(t)", "aten.mul_.Tensor(t, t)", "x.mul_(x)"),
    "topk": ("stubs.aten_topk(x, 2)", "torch.topk(t, 2)", "aten.topk.default(t, 2)", "x.topk(2)"),
    "zeros": ("stubs.aten_zeros([2, 2])", "torch.zeros(2, 2)", "aten.zeros.default([2, 2])", "ours.zeros([2, 2])"),
}
# The same text runs over both: m is the module, x a 2 x 2 tensor, v its four elements, and s one of them.
_EVERYDAY = [
    "x + x", "x * 2.0", "1 - x", "x @ x", "x > 0", "-x", "y += 1",
    "x.relu()", "x.sum()", "x.sum(dim=1)", "x.view(2, 2)", "x.reshape(-1)", "x.transpose(0, 1)", "x.softmax(-1)",
    "x.clone()", "x.to(m.float64)", "x.to(x.device)", "x.T",
    "x.shape", "x.dtype", "x.device", "x.requires_grad", "x.size(0)", "len(x)",
    "x[0]", "x[:, 1:]", "x[0, 0] = 1.0",
    "x.tolist()", "s.item()", "float(s)", "bool(s)", "m.tensor([1.0, 2.0])",
    "m.zeros(2, 2)", "m.cat([v, v])", "m.exp(x)",
    "with m.no_grad(): pass",
]  # fmt: skip


def _seconds(*statements: tuple[str, dict[str, Any]], rounds: int) -> list[float]:
    # The setup makes y a local name, as an augmented assignment needs.
    timers = [timeit.Timer(statement, "y = x", globals=names) for statement, names in statements]
    return [time / _CALLS for time in fastest(*(partial(timer.timeit, _CALLS) for timer in timers), rounds=rounds)]


def _wrappers() -> list[Row]:
    names = {"stubs": ab.stubs, "ours": ab.ops.aten, "x": ab.tensor([1.0] * 4)}
    names |= {"torch": torch, "aten": torch.ops.aten, "t": torch.ones(4)}
    times = {name: _seconds(*((text, names) for text in texts), rounds=400) for name, texts in _MIX.items()}
    wrapper, function, packet, picking = map(geometric_mean, zip(*times.values(), strict=True))
    return [
        *(
            ratio(f"Python wrapper / torch: {name}", t[0], t[1], 1.0 if name == "add" else None)
            for name, t in times.items()
        ),
        ratio("Python wrapper / torch: the mix", wrapper, function, 1.1),
        ratio("Python wrapper / torch.ops overload: the mix", wrapper, packet, 0.6),
        ratio("Python methods and operators / torch: the mix", picking, function),
    ]


def _everyday() -> list[Row]:
    sides = [{"m": m, "x": m.ones(2, 2), "v": m.ones(4), "s": m.tensor(1.0)} for m in (ab, torch)]
    times = {text: _seconds(*((text, names) for names in sides), rounds=200) for text in _EVERYDAY}
    ours, theirs = map(geometric_mean, zip(*times.values(), strict=True))
    return [
        *(ratio(f"Everyday Python / torch: {text}", t[0], t[1], 1.3) for text, t in times.items()),
        ratio(f"Everyday Python / torch: the geometric mean of {len(times)}", ours, theirs, 0.95),
    ]


def measure() -> list[Row]:
    return _wrappers() + _everyday()
