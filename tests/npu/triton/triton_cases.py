"""Triton kernels on the simulator. The command line names the function to run."""

import sys

import pytest
import torch
import triton
import triton.language as tl
from triton.language.extra.cann.extension import extract_slice, get_element, insert_slice


@triton.autotune([triton.Config({"BLOCK": 3}), triton.Config({"BLOCK": 4})], key=["count"])
@triton.jit
def scaled_sum(x, y, out, count, factor, BLOCK: tl.constexpr):
    places = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = (places < count) & (factor > 0)
    tl.store(out + places, tl.load(x + places, inside) * tl.load(y + places, inside) + factor, inside)


def launch(x, y, out, factor=0.5):
    scaled_sum[lambda given: (triton.cdiv(len(x), given["BLOCK"]),)](x, y, out, len(x), factor)


@triton.jit
def swap_halves(rows, width):
    places = tl.arange(0, 2)[:, None] * 6 + tl.arange(0, 6)[None, :]
    block = tl.load(rows + places)
    swapped = block
    for start in range(0, width, 3):
        half = extract_slice(block, (0, start), (2, 3), (1, 1))
        swapped = insert_slice(swapped, half, (0, 3 - start), (2, 3), (1, 1))
    tl.store(rows + places, swapped + get_element(block, (1, 2)))


def values_are_torchs():
    for dtype in (torch.float32, torch.float16, torch.bfloat16):
        x, y = torch.randn(2, 10, dtype=dtype)
        launch(x.npu(), y.npu(), out := torch.empty(10, dtype=dtype, device="npu"))
        torch.testing.assert_close(out.cpu(), x * y + 0.5)
    rows = torch.arange(12.0).view(2, 6)
    swap_halves[(1,)](changed := rows.npu(), 6)
    assert changed.cpu().equal(rows.roll(3, 1) + rows[1, 2])
    with pytest.raises(ValueError, match="scaled_sum: 'y' is on cpu"):
        launch(out, y, out)


def only_a_write_races():
    x, first, second = (torch.ones(5, device="npu") for _ in range(3))
    torch.npu.synchronize()
    with torch.npu.stream(torch.npu.Stream()):
        launch(x, x, first)
    launch(x, x, second)
    with pytest.raises(RuntimeError, match=r"(?s)read after write.*triton_kernel at \S*triton_cases.py"):
        first.sum()


def a_graph_replays_the_launch():
    x = torch.full((5,), 2.0, device="npu")
    with torch.npu.graph(graph := torch.npu.NPUGraph()):
        launch(x, x, x, factor=1)
    graph.replay(), graph.replay()
    assert x.tolist() == [26] * 5


globals()[sys.argv[1]]()
