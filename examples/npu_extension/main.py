"""Calls the extension, which forgets to wait for its side stream unless it is given --mended."""

import sys
from pathlib import Path

import torch
import torch_npu  # noqa: F401

torch.ops.load_library(Path(__file__).with_name("overlap.so"))

x = torch.ones(4, 4, device="npu")
total = torch.ops.overlap.two_products(x, x, 2 * x, "--mended" in sys.argv)
print("each element is", total.unique().item())
