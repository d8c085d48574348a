"""Run by torchrun with two ranks. Each check asserts on every rank."""

import copy
import os
import sys
import time
from datetime import timedelta

import pytest
import torch
import torch.distributed as dist
import torch_npu
from torch import nn
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import FullyShardedDataParallel, fully_shard

import atenbind as ab
from atenbind.runtime.npu.hccl import races

RANK = int(os.environ["RANK"])


def npu(*values):
    return torch.tensor(values, dtype=torch.float32, device="npu")


def check_reductions_and_broadcast():
    for op, expected in ((dist.ReduceOp.SUM, 3), (dist.ReduceOp.MAX, 2), (dist.ReduceOp.AVG, 1.5)):
        x = npu(RANK + 1).bfloat16()
        dist.all_reduce(x, op)
        assert x.item() == expected
    x = npu(RANK + 1)
    dist.reduce(x, dst=1)
    assert x.item() == (1, 3)[RANK]
    x = npu(RANK, 9, RANK, 8)
    dist.broadcast(x[::2], src=1)
    assert x.tolist() == [1, 9, 1, 8]
    dist.barrier()


def check_gathers_and_scatters():
    whole, parts, one = npu(0, 0), [npu(0), npu(0)], npu(0)
    dist.all_gather_into_tensor(whole, npu(RANK + 1))
    dist.all_gather(parts, npu(RANK + 3))
    assert whole.tolist() + torch.cat(parts).tolist() == [1, 2, 3, 4]
    dist.reduce_scatter_tensor(one, npu(1, 10)[None])
    assert one.item() == (2, 20)[RANK]
    dist.all_to_all_single(whole, npu(RANK, RANK + 10))
    assert whole.tolist() == ([0, 1], [10, 11])[RANK]
    dist.all_to_all(parts, [npu(RANK), npu(RANK + 10)])
    assert torch.cat(parts).tolist() == whole.tolist()
    dist.gather(npu(RANK + 5), parts if RANK == 0 else None, dst=0)
    dist.scatter(one, parts[::-1] if RANK == 0 else None, src=0)
    assert one.item() == (6, 5)[RANK]
    objects = [None, None]
    dist.all_gather_object(objects, {"rank": RANK})
    assert objects == [{"rank": 0}, {"rank": 1}]


def check_uneven_collectives():
    whole = torch.empty(3, 2, device="npu")
    part = torch.full((RANK + 1, 2), RANK + 1.0, device="npu")
    torch_npu.distributed.all_gather_into_tensor_uneven(whole, part, [1, 2], async_op=True).wait()
    assert whole.tolist() == [[1, 1], [2, 2], [2, 2]]
    torch_npu.distributed.reduce_scatter_tensor_uneven(part, whole * (RANK + 1), [1, 2])
    assert part.tolist() == ([[3, 3]], [[6, 6], [6, 6]])[RANK]
    with pytest.raises(ValueError, match="'output_split_sizes' must split 3 rows"):
        torch_npu.distributed.all_gather_into_tensor_uneven(whole, part, [2, 2])


def check_both_ranks_may_send_first():
    received = npu(0)
    exchange = [dist.P2POp(dist.isend, npu(RANK + 1), 1 - RANK), dist.P2POp(dist.irecv, received, 1 - RANK)]
    for work in dist.batch_isend_irecv(exchange):
        work.wait()
    assert received.item() == 2 - RANK
    (dist.send, dist.recv)[RANK](received, 1 - RANK)
    assert received.item() == 2


def check_a_cpu_tensor_is_refused():
    with pytest.raises(RuntimeError, match="No backend type associated with device type cpu"):
        dist.all_reduce(torch.ones(1))


def check_mm_all_reduce_is_the_whole_product():
    x, weight = torch.randn(4, 64).half(), torch.randn(64, 8).half()
    name = dist.group.WORLD._get_backend(torch.device("npu")).get_hccl_comm_name(RANK)
    shards = x.chunk(2, 1)[RANK].npu(), weight.chunk(2)[RANK].npu()
    product = torch_npu.npu_mm_all_reduce_base(*shards, name)
    torch.testing.assert_close(product.cpu(), x @ weight, atol=2e-2, rtol=2e-3)
    with pytest.raises((RuntimeError, ValueError), match="'hcom' is 'other'"):
        torch_npu.npu_mm_all_reduce_base(*shards, "other")


def check_groups_of_their_own():
    alone = [dist.new_group([rank]) for rank in range(2)][RANK]
    mixed = dist.new_group(backend="cpu:gloo,npu:hccl")
    for x, group, expected in ((npu(1), alone, 1), (npu(1), mixed, 2), (torch.ones(1), mixed, 2)):
        dist.all_reduce(x, group=group)
        assert x.item() == expected


def check_data_parallel_training_matches_one_process():
    alone = nn.Sequential(nn.Linear(8, 16), nn.Tanh(), nn.Linear(16, 2))
    ddp = nn.parallel.DistributedDataParallel(copy.deepcopy(alone).npu(), device_ids=[RANK], bucket_cap_mb=1e-4)
    sharded = fully_shard(copy.deepcopy(alone).npu(), mesh=init_device_mesh("npu", (2,)))
    batches = torch.randn(4, 6, 8)
    for model in (alone, ddp, sharded):
        optimizer = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9)
        for batch in batches if model is alone else batches.chunk(2, 1)[RANK].npu():
            optimizer.zero_grad()
            model(batch).square().mean().backward()
            optimizer.step()
    for expected, replica, shard in zip(alone.parameters(), ddp.parameters(), sharded.parameters(), strict=True):
        torch.testing.assert_close(replica.cpu(), expected, atol=1e-6, rtol=1e-5)
        torch.testing.assert_close(shard.full_tensor().cpu(), expected, atol=1e-6, rtol=1e-5)


def check_the_first_fsdp_moves_and_trains_a_model_from_the_cpu():
    alone, batch = nn.Linear(8, 2), torch.randn(6, 8)
    sharded = FullyShardedDataParallel(copy.deepcopy(alone), device_id=RANK)
    for model, part in ((alone, batch), (sharded, batch.chunk(2)[RANK].npu())):
        model(part).square().mean().backward()
        torch.optim.SGD(model.parameters(), lr=0.1).step()
    torch.testing.assert_close(sharded.state_dict(), alone.state_dict(), check_device=False)


def check_sync_batch_norm_normalises_over_all_ranks():
    alone = nn.Sequential(nn.Conv1d(2, 3, 1), nn.BatchNorm1d(3), nn.Tanh())
    nn.init.normal_(alone[1].weight)
    shared = nn.SyncBatchNorm.convert_sync_batchnorm(copy.deepcopy(alone)).npu()
    batch = torch.randn(5, 2, 4)
    alone(batch).square().sum().backward()
    shared(batch.split(3)[RANK].npu()).square().sum().backward()
    for expected, parameter in zip(alone.parameters(), shared.parameters(), strict=True):
        dist.all_reduce(parameter.grad)
        torch.testing.assert_close(parameter.grad.cpu(), expected.grad, atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(shared.state_dict(), alone.state_dict(), check_device=False)


def check_a_result_used_without_wait_is_a_race():
    assert ab.npu.race_count() == 0
    x = npu(1)
    work = dist.all_reduce(x, async_op=True)
    with pytest.raises(RuntimeError, match="NPU race"):
        x + 1
    work.wait()
    assert x.item() == 2


def check_a_rank_that_stays_behind_after_a_race_leaves_nobody_waiting():
    store, x = dist.distributed_c10d._get_default_store(), npu(1)
    races.PATIENCE_SECONDS = 0.2
    if RANK == 0:
        with torch.npu.Stream():
            x.neg_()
        with pytest.raises(RuntimeError, match="NPU race"):
            x + 1
        while not store.check(["told"]):
            time.sleep(0.05)
        torch.npu.synchronize()
        dist.all_reduce(x)
    else:
        with pytest.raises(RuntimeError, match="rank 0 has not joined since it stopped on this: NPU race"):
            dist.all_reduce(x)
        store.set("told", "")


if __name__ == "__main__":
    torch.npu.set_device(RANK)
    dist.init_process_group("hccl", timeout=timedelta(seconds=60))
    assert dist.get_backend() == "hccl" and dist.is_hccl_available()
    for name in sys.argv[1:]:
        torch.manual_seed(0)
        globals()[name]()
        os.write(1, f"rank {RANK} passed {name}\n".encode())
    dist.destroy_process_group()
