"""Every function in the manifest returns, whatever it is given, but for the kernels that docs/abi.md lists."""

import json
import re
import sys
from pathlib import Path

import pytest
from support import FULL, ROOT, atenbind, run


@pytest.fixture
def sweep(tmp_path):
    library = atenbind("config", "--library").stdout.strip()
    script = Path(__file__).with_name("sweep.py")
    # In a scratch folder, since from_file creates the file that it is given.
    return lambda *arguments: json.loads(run(sys.executable, script, library, *arguments, cwd=tmp_path).stdout)


def test_null_handles_negative_lengths_and_unknown_enums_are_errors_that_name_the_argument(sweep):
    report = sweep("malformed", 1)
    assert report["faults"] == [] and report["calls"] > 14_000


@pytest.mark.parametrize(("device", "share"), [("cpu", 1), ("npu", 1 if FULL else 0.1)])
def test_senseless_values_crash_only_libtorchs_unchecked_kernels(sweep, device, share):
    section = (ROOT / "docs" / "abi.md").read_text().partition("## Kernels that do not check")[2]
    documented = set(re.findall(r"`(\w+)`", section))
    crashes = sweep(device, share)["crashes"]
    unknown = [name for name in crashes if re.split("::|[.]", name)[1] not in documented]
    assert [name for name in unknown if name.startswith("npu::")] == []
    # An access out of bounds crashes or not by the state of the heap, so no list of them can be complete.
    # A fault of ours would crash every time, and not under torch.ops.
    for _ in range(3):
        unknown = list(sweep(device, 0, *unknown)["crashes"]) if unknown else []
    assert unknown == (list(sweep("torch", 0, *unknown)["crashes"]) if unknown else [])
