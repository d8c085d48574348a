"""A wrapper from Python against torch's own function or method, and against torch.ops, on four floats."""

from __future__ import annotations

import timeit
from functools import partial
from statistics import geometric_mean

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


def measure() -> list[Row]:
    names = {"stubs": ab.stubs, "ours": ab.ops.aten, "x": ab.tensor([1.0] * 4)}
    names |= {"torch": torch, "aten": torch.ops.aten, "t": torch.ones(4)}
    times = {}
    for name, statements in _MIX.items():
        timers = [partial(timeit.Timer(statement, globals=names).timeit, _CALLS) for statement in statements]
        times[name] = [time / _CALLS for time in fastest(*timers, rounds=400)]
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
