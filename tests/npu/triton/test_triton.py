"""torch acts differently once Triton is installed, so that goes in a folder which only these tests see."""

import os
import sys
from pathlib import Path

import pytest
from support import ROOT, atenbind, run, skip_outside_ci

from atenbind.runtime.npu.triton.written import written_arguments


@pytest.fixture(scope="module")
def triton_folder():
    folder = ROOT / "build/triton-3.6.0"
    if not folder.exists():
        install = ("pip", "install", "--quiet", "--no-deps", "--no-compile", "--target", folder, "triton==3.6.0")
        if (done := run(sys.executable, "-m", *install, status=None)).returncode:
            skip_outside_ci(f"cannot install Triton: {done.stderr}")
    return folder


@pytest.mark.toolchain
@pytest.mark.parametrize("case", ["values_are_torchs", "only_a_write_races", "a_graph_replays_the_launch"])
def test_a_kernel_on_the_device(triton_folder, case):
    path = os.pathsep.join(map(str, [triton_folder, ROOT / "src"]))
    atenbind("run", "--strict", Path(__file__).with_name("triton_cases.py"), case, env={"PYTHONPATH": path})


def test_a_pointer_is_written_if_a_store_or_another_kernel_may_get_it():
    def kernel(source, indices, direct, moved, counter, passed, tl, helper):
        row = moved + tl.load(indices)
        for step in range(2):
            place = row + step
            tl.store(place, tl.load(source))
        tl.store(pointer=direct, value=0)
        tl.atomic_add(counter, 1)
        helper(passed + 1)

    pointers = {"source", "indices", "direct", "moved", "counter", "passed"}
    assert written_arguments(kernel) & pointers == pointers - {"source", "indices"}
