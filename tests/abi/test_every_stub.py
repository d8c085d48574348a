"""Every function in the manifest returns, whatever it is given."""

import json
import sys
from pathlib import Path

import pytest
from support import atenbind, run


@pytest.fixture
def sweep(tmp_path):
    library = atenbind("config", "--library").stdout.strip()
    script = Path(__file__).with_name("sweep.py")
    # In a scratch folder, since from_file creates the file that it is given.
    return lambda mode: json.loads(run(sys.executable, script, library, mode, cwd=tmp_path).stdout)


def test_null_handles_negative_lengths_and_unknown_enums_are_errors_that_name_the_argument(sweep):
    report = sweep("malformed")
    assert report["faults"] == [] and report["calls"] > 14_000


@pytest.mark.parametrize("device", ["cpu", "npu"])
def test_senseless_values_crash_no_stub(sweep, device):
    report = sweep(device)
    assert report["faults"] == [] and report["calls"] > 17_000
