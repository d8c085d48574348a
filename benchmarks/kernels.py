"""NPU kernels at the sizes of a 7B-class model, against the same computation in CPU torch."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F

import atenbind as ab
from benchmarks.harness import Row, fastest, ratio

TARGET = 1.2
TOKENS, HEADS, KV_HEADS, HEAD_SIZE = 2048, 32, 8, 128
LONG_TOKENS, LONG_HEADS = 8192, 8


def on_npu(*tensors: torch.Tensor) -> list[Any]:
    return [ab.from_torch(tensor).to("npu") for tensor in tensors]


def causal() -> dict[str, Any]:
    return {"atten_mask": on_npu(torch.ones(2048, 2048, dtype=torch.bool).triu(1))[0], "sparse_mode": 2}


def compare(name: str, ours: Callable[[], object], baseline: Callable[[], object], rounds: int) -> Row:
    ours_seconds, baseline_seconds = fastest(ours, baseline, rounds=rounds)
    return ratio(f"{name}, against CPU torch", ours_seconds, baseline_seconds, TARGET)


def rms_norm(dtype: torch.dtype, label: str) -> Row:
    x, gamma = torch.randn(TOKENS, HEADS * HEAD_SIZE, dtype=dtype), torch.randn(HEADS * HEAD_SIZE, dtype=dtype)
    inputs = on_npu(x, gamma)
    return compare(
        f"npu_rms_norm {label} {tuple(x.shape)}",
        lambda: ab.ops.npu.npu_rms_norm(*inputs),
        lambda: F.rms_norm(x, gamma.shape, gamma, 1e-6),
        rounds=15,
    )


def rotary_mul(dtype: torch.dtype, label: str) -> Row:
    x, (cos, sin) = (
        torch.randn(1, TOKENS, HEADS, HEAD_SIZE, dtype=dtype),
        torch.randn(2, 1, TOKENS, 1, HEAD_SIZE, dtype=dtype),
    )
    inputs, (low, high) = on_npu(x, cos, sin), x.chunk(2, -1)
    return compare(
        f"npu_rotary_mul {label} {tuple(x.shape)}",
        lambda: ab.ops.npu.npu_rotary_mul(*inputs),
        lambda: x * cos + torch.cat([-high, low], -1) * sin,
        rounds=15,
    )


def fusion_attention(dtype: torch.dtype, label: str, is_causal: bool) -> Row:
    tokens = TOKENS if is_causal else TOKENS // 2
    q, k, v = (torch.randn(1, heads, tokens, HEAD_SIZE, dtype=dtype) for heads in (HEADS, KV_HEADS, KV_HEADS))
    inputs, options = on_npu(q, k, v), causal() if is_causal else {}
    return compare(
        f"npu_fusion_attention {label} {'causal' if is_causal else 'unmasked'} {tuple(q.shape)}",
        lambda: ab.ops.npu.npu_fusion_attention(*inputs, HEADS, "BNSD", scale=HEAD_SIZE**-0.5, **options),
        lambda: F.scaled_dot_product_attention(q, k, v, is_causal=is_causal, enable_gqa=True),
        rounds=5,
    )


def peak_mib() -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def long_attention_memory() -> list[Row]:
    def attend(inputs: list[Any]) -> Any:
        return ab.ops.npu.npu_fusion_attention(*inputs, LONG_HEADS, "BNSD", scale=0.125)[0]

    def inputs_of(tokens: int) -> list[Any]:
        return [ab.ops.aten.randn([1, LONG_HEADS, tokens, 64], device="npu").requires_grad_() for _ in range(3)]

    def row(name: str) -> Row:
        grown = peak_mib() - before
        matrix = LONG_TOKENS**2 * 4 / 2**20
        detail = f"{grown:,.0f} MiB more for {LONG_HEADS} heads; one head's scores are {matrix:.0f} MiB"
        return Row(
            f"attention over {LONG_TOKENS:,} tokens, {name}: peak memory against one head's scores",
            grown / matrix,
            1,
            detail=detail,
        )

    attend(inputs_of(256)).sum().backward()
    inputs = inputs_of(LONG_TOKENS)
    before = peak_mib()
    loss = attend(inputs).sum()
    rows = [row("forward")]
    loss.backward()
    return [*rows, row("with backward")]


def measure() -> list[Row]:
    rows = long_attention_memory()  # First, because the peak never falls.
    for dtype in (torch.float32, torch.bfloat16):
        label = str(dtype).removeprefix("torch.")
        rows += [rms_norm(dtype, label), rotary_mul(dtype, label)]
        rows += [fusion_attention(dtype, label, is_causal) for is_causal in (True, False)]
    return rows
