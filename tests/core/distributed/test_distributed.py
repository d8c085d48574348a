"""Process groups and DataParallel, on loopback."""

import socket
from pathlib import Path

import pytest
from ranks import LAUNCH_VARIABLES, run_ranks

import atenbind as ab
import atenbind.distributed as dist

CHECKS = Path(__file__).with_name("rank_checks.py")


@pytest.mark.slow
@pytest.mark.parametrize("device", ["cpu", "npu"])
def test_three_ranks_get_numpys_results(device):
    for output in run_ranks(CHECKS, device, size=3):
        assert len(output.split()) == CHECKS.read_text().count("\ndef check_")


REPORTING = """
    import os
    import atenbind as ab, atenbind.distributed as dist
    try:
        dist.init_process_group(timeout={timeout})
        {body}
    except ab.Error as error:
        print(error)
"""


@pytest.mark.slow
@pytest.mark.parametrize(("rank", "words"), [(0, "rank 1 did not join within 1 s"), (1, "rank 1 cannot reach rank 0")])
def test_a_rank_that_never_comes_is_an_error(rank, words):
    [output] = run_ranks("-c", REPORTING.format(timeout=1, body="pass"), size=2, ranks=[rank])
    assert words in output


@pytest.mark.slow
@pytest.mark.parametrize("waiting", ["dist.barrier()", "dist.recv(x, 1)", "(x * x).sum().backward()"])
def test_a_rank_that_dies_is_an_error_for_the_other(waiting):
    body = f"x = ab.ones(2).requires_grad_(); dist.DataParallel([x]); os._exit(3) if dist.get_rank() else {waiting}"
    outputs = run_ranks("-c", REPORTING.format(timeout=200, body=body), size=2, statuses=[0, 3])
    assert "another rank has ended" in outputs[0]


@pytest.mark.slow
def test_a_rank_can_end_with_a_receive_under_way():
    body = "dist.barrier() if dist.get_rank() else dist.irecv(ab.ones(1), 1)"
    outputs = run_ranks("-c", REPORTING.format(timeout=1000, body=body), size=2)
    assert "another rank has ended" in outputs[1]


@pytest.fixture
def no_launcher(monkeypatch):
    for name in LAUNCH_VARIABLES:
        monkeypatch.delenv(name, raising=False)
    return monkeypatch


@pytest.mark.parametrize(
    ("variables", "options", "words"),
    [
        ({}, {}, r"\$WORLD_SIZE is not set: start the program with `torchrun"),
        ({"WORLD_SIZE": "two"}, {}, r"\$WORLD_SIZE is two, but must be a whole number"),
        ({"WORLD_SIZE": "2", "RANK": "2"}, {}, r"\$RANK is 2, but must be a whole number from 0 to 1"),
        ({}, {"rank": 0, "world_size": 1, "port": 70000}, "argument 'port' is 70000"),
        ({}, {"rank": 0, "world_size": 1, "timeout": 0}, "argument 'timeout' is 0"),
        ({}, {"rank": 0, "world_size": 1, "backend": "mpi"}, "argument 'backend' is \"mpi\""),
    ],
)
def test_a_wrong_launch_names_its_cause(no_launcher, variables, options, words):
    for name, value in variables.items():
        no_launcher.setenv(name, value)
    with pytest.raises(ValueError, match=words):
        dist.init_process_group(**options)
    assert not dist.is_initialized()


def test_a_port_that_is_taken_is_named(no_launcher):
    with socket.create_server(("127.0.0.1", 0)) as server, pytest.raises(ab.Error, match="name a free one"):
        dist.init_process_group(rank=0, world_size=2, port=server.getsockname()[1])


def test_nccl_is_unavailable_in_a_cpu_build(no_launcher):
    if ab.cuda.is_available():
        pytest.skip("this libtorch has CUDA")
    with pytest.raises(ab.UnavailableError, match="without NCCL"):
        dist.init_process_group("nccl", rank=0, world_size=1)


@pytest.fixture
def alone(no_launcher):
    dist.init_process_group(rank=0, world_size=1)
    yield
    dist.destroy_process_group()


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda x: dist.broadcast(x, 1), "argument 'src' is 1, but the ranks are 0 to 0"),
        (lambda x: dist.send(x, 0), "argument 'dst' is this rank"),
        (lambda x: dist.all_gather([x, x], x), "has 2 tensors, but needs 1"),
        (lambda x: dist.all_gather([x.double()], x), r"holds float64 \[2\], which does not match float32"),
        (lambda x: dist.all_to_all([], []), "has 0 tensors"),
        (lambda x: dist.all_reduce(x.long(), dist.ReduceOp.AVG), "avg does not take int64"),
        (lambda x: dist.all_reduce(x, dist.ReduceOp.BOR), "bor does not take float32"),
        (lambda x: dist.all_reduce(x.to_sparse()), "argument 'tensor'.*sparse"),
        (lambda x: dist.all_reduce(x.to("meta")), "argument 'tensor'"),
        (lambda x: dist.all_reduce(x.expand(2, 2)), "single memory location"),
        (lambda x: ab.record(lambda x: (dist.all_reduce(x), x)[1], x), "recording"),
        (lambda x: dist.DataParallel([]), "is empty"),
        (lambda x: dist.DataParallel([x.requires_grad_() * 2]), "not a leaf"),
    ],
)
def test_a_wrong_argument_is_named(alone, call, words):
    with pytest.raises(ab.Error, match=words):
        call(ab.ones(2))


def test_a_gradient_that_cannot_be_averaged_is_an_error(alone):
    weight = ab.ones(3, 2).requires_grad_()
    dist.DataParallel([weight])
    with pytest.raises(NotImplementedError, match="sparse gradient"):
        ab.embedding(weight, ab.tensor([0]), sparse=True).sum().backward()


def test_a_collective_counts_as_a_write_for_autograd(alone):
    weight, x = ab.ones(2).requires_grad_(), ab.ones(2)
    loss = (weight * x).sum()
    dist.all_reduce(x)
    with pytest.raises(ab.Error, match="modified by an inplace operation"):
        loss.backward()
