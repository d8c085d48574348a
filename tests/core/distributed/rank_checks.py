"""What each of three ranks checks. Every rank can work out the others' inputs, and so NumPy's result."""

import gc
import ipaddress
import os
import sys
from pathlib import Path

import numpy as np
import pytest

import atenbind as ab
import atenbind.distributed as dist

DEVICE = sys.argv[1]
dist.init_process_group("gloo", timeout=120)
RANK, SIZE = dist.get_rank(), dist.get_world_size()
RANKS = range(SIZE)


def numbers(rank, *shape, dtype="float32"):
    return np.random.default_rng(rank).integers(1, 5, shape).astype(dtype)


def put(array):
    return ab.tensor(array).to(DEVICE)


def zeros(*shape):
    return ab.zeros(shape, device=DEVICE)


def same(tensor, array):
    np.testing.assert_allclose(tensor.detach().cpu().numpy(), array, rtol=1e-5, atol=1e-6)


def check_reductions():
    op = dist.ReduceOp
    for dtype, pairs in {
        "float32": [(op.SUM, np.sum), (op.AVG, np.mean), (op.PRODUCT, np.prod), (op.MIN, np.min), (op.MAX, np.max)],
        "int64": [(op.BAND, np.bitwise_and.reduce), (op.BOR, np.bitwise_or.reduce), (op.BXOR, np.bitwise_xor.reduce)],
        "complex64": [(op.SUM, np.sum), (op.AVG, np.mean)],
    }.items():
        for ours, theirs in pairs:
            x = put(numbers(RANK, 2, 3, dtype=dtype))
            dist.all_reduce(x.t(), ours)
            same(x, theirs([numbers(rank, 2, 3, dtype=dtype) for rank in RANKS], axis=0))
    flags = put(np.array([True, RANK == 1, False]))
    dist.all_reduce(flags)
    assert flags.view(ab.uint8).tolist() == [1, 1, 0]
    large = put(np.array([60000], "float16"))
    dist.all_reduce(large, op.AVG)
    assert large.tolist() == [60000]
    x = put(numbers(RANK, 4))
    dist.reduce(x, 1)
    same(x, sum(numbers(rank, 4) for rank in RANKS) if RANK == 1 else numbers(RANK, 4))
    own = zeros(2)
    dist.reduce_scatter_tensor(own, put(numbers(RANK, SIZE, 2)), op.AVG)
    same(own, np.mean([numbers(rank, SIZE, 2)[RANK] for rank in RANKS], axis=0))


def check_what_only_moves():
    for shape, dtype in [((), "int16"), ((0, 2), "float32"), ((2, 3), "bool"), ((5,), "complex64")]:
        x = put(numbers(RANK, *shape, dtype=dtype))
        parts = [ab.zeros_like(x) for _ in RANKS]
        dist.all_gather(parts, x)
        dist.broadcast(x, 2)
        for tensor, rank in [*zip(parts, RANKS, strict=True), (x, 2)]:
            same(tensor, numbers(rank, *shape, dtype=dtype))
    for whole in (zeros(SIZE, 2, 3), zeros(SIZE * 2, 3)):
        dist.all_gather_into_tensor(whole, put(numbers(RANK, 2, 3)))
        same(whole.flatten(), np.ravel([numbers(rank, 2, 3) for rank in RANKS]))
    parts, back = [zeros(2) for _ in RANKS] if RANK == 1 else None, zeros(2)
    dist.gather(put(numbers(RANK, 2)), parts, dst=1)
    dist.scatter(back, parts and parts[::-1], src=1)
    same(back, numbers(SIZE - 1 - RANK, 2))
    # Each rank gets as many rows from every rank as its number.
    received = zeros(RANK * SIZE, 2)
    dist.all_to_all_single(received, put(numbers(RANK, sum(RANKS), 2)), [RANK] * SIZE, list(RANKS))
    start = sum(range(RANK))
    same(received, np.concatenate([numbers(rank, sum(RANKS), 2)[start : start + RANK] for rank in RANKS]))
    received = zeros(SIZE)
    dist.all_to_all_single(received, put(numbers(RANK, SIZE)), [], [])
    same(received, [numbers(rank, SIZE)[RANK] for rank in RANKS])


def check_that_work_reads_at_once_and_writes_at_the_wait():
    x, y = put(numbers(RANK, 4)), put(numbers(RANK, 4))
    work = dist.all_reduce(x, async_op=True)
    x.resize_([100_000]).zero_().resize_([4])
    dist.all_reduce(y, async_op=True)
    work.wait()
    assert work.is_completed()
    dist.barrier()
    for tensor in (x, y):
        same(tensor, sum(numbers(rank, 4) for rank in RANKS))


def check_messages_round_a_ring():
    after, before = (RANK + 1) % SIZE, (RANK - 1) % SIZE
    for length, tag in [(1, 0), (2, 0), (3, 7)]:
        dist.isend(put(numbers(RANK, length)), after, tag=tag)
    inbox = [zeros(3), zeros(1), zeros(2)]
    dist.recv(inbox[0], before, tag=7)
    for work in [dist.irecv(tensor, before) for tensor in inbox[1:]]:
        work.wait()
    for tensor in inbox:
        same(tensor, numbers(before, len(tensor)))


def check_that_ranks_which_disagree_get_an_error_and_can_go_on():
    for x, words in [
        (zeros(2 + (RANK == 2) * 1000), r"rank 0 asks for the sum of float32 \[2\], and rank 2 for .*\[1002\]"),
        (zeros(2).to(ab.int32 if RANK else ab.float32), "rank 1 for the sum of int32"),
    ]:
        with pytest.raises(ValueError, match=words):
            dist.all_reduce(x.fill_(1))
        assert set(x.tolist()) == {1}
    with pytest.raises(ValueError, match="a barrier, and rank 1 for broadcast"):
        dist.broadcast(zeros(1), 0) if RANK else dist.barrier()
    with pytest.raises(ValueError, match="rank 1 sends 2 elements to rank 0, which expects 1"):
        dist.all_to_all_single(zeros(SIZE), zeros(SIZE * (RANK + 1)))
    if RANK == 0:
        dist.send(zeros(1000), 1)
    if RANK == 1:
        with pytest.raises(ValueError, match="rank 0 sent 1000 elements of float32, but argument 'tensor' has 2"):
            dist.recv(zeros(2), 0)


def check_inference_mode():
    with ab.inference_mode():
        x = put(numbers(RANK, 4))
        work = dist.all_reduce(x, async_op=True)
    work.wait()
    same(x, sum(numbers(rank, 4) for rank in RANKS))


def check_that_nothing_listens_beyond_loopback():
    ours = {os.path.realpath(link).rpartition("/")[2] for link in Path("/proc/self/fd").iterdir()}
    tables = (path.read_text().splitlines()[1:] for path in Path("/proc/self/net").glob("tcp*"))
    rows = [line.split() for table in tables for line in table]
    listening = [row[1].partition(":")[0] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in ours]
    assert listening and all(ipaddress.ip_address(bytes.fromhex(address)[::-1]).is_loopback for address in listening)


def weights(count):
    return [put(numbers(RANK + 10 * index, 3)).requires_grad_() for index in range(count)]


def pull(weight, step=0):
    """A loss whose gradient is this rank's numbers."""
    return (weight * put(numbers(RANK + 100 * step, 3)).to(weight.dtype)).sum()


def mean_pull(step=0, ranks=RANKS):
    return sum(numbers(rank + 100 * step, 3) for rank in ranks) / SIZE


def check_that_gradients_are_averaged_after_the_object_has_gone():
    for bucket_cap_mb in (25, 1e-6):
        used, on_one_rank, unused, frozen = parameters = weights(4)
        frozen.requires_grad_(False)
        dist.DataParallel([*parameters, used], bucket_cap_mb)
        gc.collect()
        same(frozen, numbers(30, 3))
        (pull(used) + (pull(on_one_rank) if RANK == 1 else 0)).backward()
        same(used.grad, mean_pull())
        same(on_one_rank.grad, mean_pull(ranks=[1]))
        assert unused.grad is None
        frozen.requires_grad_()
        (pull(used, 1) + pull(frozen)).backward()
        same(used.grad, mean_pull() + mean_pull(1))
        same(frozen.grad, mean_pull())


def check_accumulating_and_removing():
    [weight] = weights(1)
    parallel = dist.DataParallel([weight])
    with parallel.no_sync():
        pull(weight).backward()
    same(weight.grad, numbers(RANK, 3))
    pull(weight, 1).backward()
    same(weight.grad, mean_pull() + mean_pull(1))
    same(ab.grad(pull(weight), [weight])[0], numbers(RANK, 3))
    with pytest.raises(ValueError, match="another DataParallel"):
        dist.DataParallel([weight])
    parallel.remove()
    weight.grad = None
    pull(weight).backward()
    same(weight.grad, numbers(RANK, 3))
    dist.DataParallel([weight])


def check_a_backward_pass_that_fails_or_holds_another():
    early, late = weights(2)
    dist.DataParallel([early, late], 1e-6)

    def loss_with(hook):
        hidden = early * 1
        hidden.register_hook(hook)
        return pull(hidden) + pull(late)

    with pytest.raises(ZeroDivisionError):
        loss_with(lambda gradient: 1 / 0).backward()
    late.grad = None
    inner = pull(late, 1)
    loss_with(lambda gradient: inner.backward()).backward()
    same(early.grad, mean_pull())
    same(late.grad, mean_pull() + mean_pull(1))


def check_that_a_program_trains_as_on_one_process_with_all_the_data():
    def trained(rows, parallel):
        weight = put(numbers(RANK if parallel else 0, 2, 4)).requires_grad_()
        x = put(numbers(7, SIZE * 2, 4)[rows])
        program = ab.record(lambda x: ab.linear(x, weight).tanh(), x * 0.01)
        parameters = list(program.parameters())
        if parallel:
            dist.DataParallel(parameters)
        optimizer = ab.optim.SGD(parameters, lr=0.5, momentum=0.9)
        for _ in range(3):
            optimizer.zero_grad()
            program(x * 0.01).square().mean().backward()
            optimizer.step()
        return parameters[0]

    same(trained(slice(RANK, None, SIZE), True), trained(slice(None), False).detach().cpu().numpy())


def check_a_second_group():
    dist.destroy_process_group()
    dist.init_process_group(timeout=120)
    check_inference_mode()


for name, check in list(globals().items()):
    if name.startswith("check_"):
        check()
        print(name)
dist.destroy_process_group()
