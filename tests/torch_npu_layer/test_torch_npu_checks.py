"""Runs checks/ in processes of their own: a backend, once registered with torch, stays for the life of the process."""

import json
import re
import socket
import sys
from pathlib import Path

from support import ROOT, atenbind, download_weights, run

CHECKS = Path(__file__).parent / "checks"


def run_checks(*names):
    files = [CHECKS / f"check_{name}.py" for name in names]
    # By name, so that it works from a checkout that was never installed.
    done = run(sys.executable, "-m", "pytest", "-p", "atenbind.pytest_plugin", "--npu-sim", "--tb=short", *files)
    assert "simulated by atenbind" in done.stdout


def test_the_api():
    run_checks("runtime", "training", "profiler", "testing")


def test_contrib_optim_and_utilities():
    run_checks("contrib", "optim", "utilities")


def test_compile_and_torchair():
    run_checks("compile", "models")


def test_transfer_to_npu():
    run_checks("transfer")


def test_operators_against_the_cpu():
    run_checks("opinfo")


def test_transformers_and_accelerate():
    download_weights("distilbert/distilgpt2")
    run_checks("transformers")


def test_two_ranks_under_torchrun():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = ["--master-addr=127.0.0.1", f"--master-port={probe.getsockname()[1]}"]
    launch = ["run", "-m", "torch.distributed.run", "--nproc-per-node=2", *address, CHECKS / "two_ranks.py"]
    done = run(sys.executable, "-m", "atenbind", *launch, env={"GLOO_SOCKET_IFNAME": "lo"}, timeout=600)
    assert "rank 0 passed" in done.stdout and "rank 1 passed" in done.stdout


def test_the_example_is_caught_and_then_mended():
    example = ROOT / "examples" / "prefetch_race.py"
    caught = run(sys.executable, "-m", "atenbind", "run", example, status=1)
    assert "NPU race: read after write" in caught.stderr
    assert atenbind("run", example, "--mended").stdout.endswith("to 0.0000\n")


def test_most_of_the_listed_api_is_there_and_the_manual_accounts_for_the_rest(corpus):
    report = json.loads(atenbind("coverage", corpus / "listings" / "torch-npu-api.json", "--format=json").stdout)
    entries = report["listings"][0]["entries"]
    present = sum(entry["status"] in ("same", "wider") for entry in entries)
    section = (ROOT / "docs" / "torch_npu.md").read_text().partition("## What is not there")[2]
    assert present >= 800 and f"{present} are here" in section
    assert sum(map(int, re.findall(r"\| (\d+) \|", section))) == len(entries) - present
