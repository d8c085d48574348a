"""Each `check_` function of the two scripts is a test. The selected ones share one start of the ranks."""

import re
import socket
import sys
from pathlib import Path

import pytest
from support import run

HERE = Path(__file__).parent
pytestmark = pytest.mark.slow


def checks_in(script):
    return pytest.mark.parametrize("check", re.findall(r"^def (check_\w+)", (HERE / script).read_text(), re.M))


def selected(request, test):
    return [item.callspec.params["check"] for item in request.session.items if getattr(item, "function", None) is test]


@pytest.fixture(scope="module")
def two_ranks(request):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = ["--master-addr=127.0.0.1", f"--master-port={probe.getsockname()[1]}"]
    launch = ["run", "-m", "torch.distributed.run", "--nproc-per-node=2", *address, HERE / "two_ranks.py"]
    checks = selected(request, test_two_ranks_under_torchrun)
    return run(sys.executable, "-m", "atenbind", *launch, *checks, env={"GLOO_SOCKET_IFNAME": "lo"}, timeout=600)


@pytest.fixture(scope="module")
def three_ranks(request, tmp_path_factory):
    launch = ["run", "--strict", HERE / "three_ranks.py", tmp_path_factory.mktemp("store")]
    environment = {"GLOO_SOCKET_IFNAME": "lo", "ATENBIND_NPU_DEVICES": 3}
    return run(sys.executable, "-m", "atenbind", *launch, *selected(request, test_three_ranks), env=environment)


@checks_in("two_ranks.py")
def test_two_ranks_under_torchrun(two_ranks, check):
    assert {f"rank {rank} passed {check}" for rank in range(2)} <= set(two_ranks.stdout.splitlines())


@checks_in("three_ranks.py")
def test_three_ranks(three_ranks, check):
    assert {f"rank {rank} passed {check}" for rank in range(3)} <= set(three_ranks.stdout.splitlines())
    assert "NPU " not in three_ranks.stderr


def test_a_destroyed_group_lets_go_of_its_store(tmp_path):
    script = tmp_path / "destroy.py"
    script.write_text(
        "import gc, os, sys, torch.distributed as dist\n"
        "dist.init_process_group('hccl', store=dist.FileStore(sys.argv[1], 1), rank=0, world_size=2)\n"
        "dist.destroy_process_group(); gc.collect()\n"
        "print(os.path.exists(sys.argv[1]))\n"
    )
    assert (
        run(sys.executable, "-m", "atenbind", "run", "--fit", "--ranks=2", script, tmp_path / "s").stdout == "False\n"
    )
