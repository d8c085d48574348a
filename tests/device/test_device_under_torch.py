"""The simulator under Python's torch, in processes of its own: the pytest plugin, models, and hccl."""

import re
import sys
from pathlib import Path

import pytest
from support import run

CHECKS = Path(__file__).parent / "checks"
PYTEST = (sys.executable, "-m", "pytest", "-p", "atenbind.pytest_plugin", "-p", "no:cacheprovider", "--noconftest")


def test_what_a_card_does_and_small_models_in_strict_mode():
    run(*PYTEST, "--npu-strict", "--tb=short", CHECKS / "check_card.py", env={"GLOO_SOCKET_IFNAME": "lo"})


def test_hccl_among_three_ranks(tmp_path):
    environment = {"GLOO_SOCKET_IFNAME": "lo", "ATENBIND_NPU_DEVICES": 3}
    done = run(sys.executable, "-m", "atenbind", "run", "--strict", CHECKS / "ranks.py", tmp_path, env=environment)
    assert sorted(done.stdout.splitlines()) == [f"rank {rank} passed" for rank in range(3)]
    assert "NPU " not in done.stderr


@pytest.mark.parametrize("flag", ["--npu-sim", "--npu-strict"])
def test_the_plugin_blames_the_right_tests_and_gives_an_account(flag):
    report = run(*PYTEST, flag, "-rA", "--tb=line", CHECKS / "faulty_suite.py", status=1).stdout
    outcomes = {name: outcome for outcome, name in re.findall(r"^([A-Z]+) \S+::test_(\w+)", report, re.M)}
    when_strict = {"leaves_a_hazard", "swallows_a_race", "races_in_a_thread", "exceeds_a_limit"}
    failing = {"races", *(when_strict if flag == "--npu-strict" else ())}
    assert len(outcomes) == 11
    assert {name for name, outcome in outcomes.items() if outcome != "PASSED"} == failing
    account = report[report.index("= simulated NPU =") :]
    for pattern in (
        r"Races: 3\n  \S+::test_races\n",
        r"Hazards: 1\n  \S+::test_leaves_a_hazard\n.* without record_stream",
        r"Limits of a card: 1\n  \S+::test_exceeds_a_limit\n.*aten::expm1 at \S+faulty_suite.py:",
        r"CPU fallbacks: 1\n  \S+::test_falls_back \(2 times in all\)",
        r"Guessed behaviour relied on: 1\n  \S+::test_reads_the_clock",
        r"Peak memory: 12.00 MiB on npu:0 in \S+::test_falls_back",
    ):
        assert re.search(pattern, account), pattern
