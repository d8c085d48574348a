"""A compiled program under PyTorch's launcher."""

import re
import sys

import pytest
import safetensors.torch
import torch
from language_toolchains import require
from ranks import free_port
from support import ROOT, atenbind, run


@pytest.mark.toolchain
def test_two_ranks_reach_the_weights_of_one_with_twice_the_batch(tmp_path):
    require("rust")
    cargo = ["cargo", "build", "--quiet", "--bin=data_parallel", "--target-dir", ROOT / "build/rust"]
    run(
        *cargo,
        cwd=ROOT / "examples/rust",
        env={"PKG_CONFIG_PATH": atenbind("config", "--pkg-config-dir").stdout.strip()},
    )
    program = ROOT / "build/rust/debug/data_parallel"
    alone = run(program, tmp_path / "one.safetensors", env={"RANK": 0, "WORLD_SIZE": 1}).stdout
    losses = list(map(float, re.findall(r"loss (\S+)", alone)))
    assert losses[-1] < losses[0] / 2
    expected = safetensors.torch.load_file(tmp_path / "one.safetensors")
    for device in ("cpu", "npu"):
        launcher = ["--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={free_port()}", "--no-python"]
        saved = tmp_path / f"{device}.safetensors"
        run(sys.executable, "-m", "torch.distributed.run", *launcher, program, saved, device, timeout=240)
        torch.testing.assert_close(safetensors.torch.load_file(saved), expected)
