"""The `hccl` backend of torch.distributed: Gloo, with the tensors taken through the host.

Gloo's own process group is registered for the npu, and the dispatcher's `c10d::` operators do the copying. So callers
in C++, such as DDP's reducer, are served like those in Python. As on hardware, a result is written on a stream of the
backend's, and using it without `wait` is a race.
"""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

import torch
import torch.distributed as dist
from torch.utils._pytree import tree_leaves, tree_map_only

from atenbind.runtime.python.npu import checks, graphs, options
from atenbind.runtime.support import errors
from atenbind.runtime.torch_npu import sync_batch_norm
from atenbind.runtime.torch_npu.streams import Stream, current_stream

# Its stub file lacks some of what is used here.
c10d: Any = torch._C._distributed_c10d

# Every collective's first argument holds its results. These read it too.
_IN_PLACE = ("allreduce_", "allreduce_coalesced_", "broadcast_", "reduce_")
# hccl counts only the elements of these, where Gloo splits along the first dimension.
_FLAT = (
    "_allgather_base_",
    "_reduce_scatter_base_",
    "allgather_into_tensor_coalesced_",
    "reduce_scatter_tensor_coalesced_",
)
_OUT_OF_PLACE = (
    *_FLAT,
    "allgather_",
    "allgather_coalesced_",
    "alltoall_",
    "alltoall_base_",
    "gather_",
    "reduce_scatter_",
    "scatter_",
)
_NAME_PREFIX = "group_name_"
# A library's kernels last as long as it does.
_libraries: list[torch.library.Library] = []


class ProcessGroupHCCL:
    """Here for its `Options`, which programs pass as `pg_options`."""

    @dataclass
    class Options:
        """They tune the real transport, and change no result."""

        is_high_priority_stream: bool = False
        hccl_config: dict[str, Any] = field(default_factory=dict)


def is_hccl_available() -> bool:
    return bool(dist.is_gloo_available())


@cache
def _stream(device: torch.device) -> Stream:
    # Of high priority, so that it is none of the 32 that `Stream()` hands out.
    return Stream(device, priority=-1)


def _on_host(boxed_group: Any) -> Any:
    """The same group, for CPU tensors."""
    group = c10d.ProcessGroup.unbox(boxed_group)
    twin = c10d.ProcessGroup(group.rank(), group.size())
    twin._register_backend(torch.device("cpu"), twin.BackendType.GLOO, group._get_backend(torch.device("npu")))
    return twin


@contextmanager
def _transfer(tensors: list[torch.Tensor]) -> Iterator[None]:
    """A context on the backend's stream, after the work given to the current one so far."""
    for tensor in tensors:
        if tensor.device != tensors[0].device or tensor.device.type != "npu":
            raise errors.ValueError(
                f"hccl needs its tensors on one npu, not on {tensors[0].device} and {tensor.device}"
            )
    if graphs.is_current_stream_capturing():
        raise errors.CaptureError("the simulated hccl cannot be captured in a graph")
    stream = _stream(tensors[0].device)
    stream.wait_stream(current_stream(stream.device))
    # The host waits here only because the data passes through it, which is no fault of the program's.
    debug_mode = checks.get_sync_debug_mode()
    checks.set_sync_debug_mode(0)
    try:
        with stream:
            for tensor in tensors:
                tensor.record_stream(stream)
            yield
    finally:
        checks.set_sync_debug_mode(debug_mode)


def _read(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.data.cpu().contiguous()


def _blank(tensor: torch.Tensor) -> torch.Tensor:
    return torch.empty(tensor.shape, dtype=tensor.dtype, device="cpu")


def _write(targets: Any, sources: Any) -> None:
    for target, source in zip(tree_leaves(targets), tree_leaves(sources), strict=True):
        # Through `data`, since a collective may write a parameter and does not count as a change to it.
        target.data.copy_(source.view(target.shape), non_blocking=True)


def _done(results: list[torch.Tensor], device: torch.device) -> Any:
    """A Work whose `wait` orders the waiter's stream after the current one."""
    future = torch.futures.Future(devices=[device])
    future.set_result(results)
    return c10d._create_work_from_future(future).boxed()


def _collective(name: str, results: Any, *rest: Any) -> Any:
    operator = getattr(torch.ops.c10d, name).default
    named = dict(zip([argument.name for argument in operator._schema.arguments[1:]], rest, strict=False))
    tensors = [leaf for leaf in tree_leaves((results, rest)) if isinstance(leaf, torch.Tensor)]
    group = _on_host(named["process_group"])
    is_root = named.get("root_rank") == group.rank()
    reads = name in _IN_PLACE and (name != "broadcast_" or is_root)
    writes = {"broadcast_": not is_root, "reduce_": is_root}.get(name, True)

    with _transfer(tensors):
        staged = tree_map_only(torch.Tensor, _read if reads else _blank, results)
        named = tree_map_only(torch.Tensor, _read, named) | {"process_group": group.boxed()}
        if name in _FLAT:
            staged, named = tree_map_only(torch.Tensor, torch.flatten, (staged, named))
        returned = operator(staged, **named)
        c10d.Work.unbox(returned[1] if isinstance(returned, tuple) else returned).wait()
        if writes:
            _write(results, staged)
        # The future takes its streams from its tensors, so a rank that has no results offers its inputs.
        work = _done(tree_leaves(results) or tensors, tensors[0].device)
    return (results, work) if isinstance(returned, tuple) else work


def _point_to_point(name: str, tensors: list[torch.Tensor], process_group: Any, peer: int, tag: int) -> Any:
    """Unlike a collective it must not block: both ends may send before either receives."""
    with _transfer(tensors):
        staged = [(_read if name == "send" else _blank)(tensor) for tensor in tensors]
    pending = [c10d.Work.unbox(getattr(torch.ops.c10d, name)(staged, _on_host(process_group).boxed(), peer, tag))]

    def finish(timeout: Any) -> bool:
        if pending:
            pending.pop().wait(timeout)
            if name != "send":
                with _transfer(tensors):
                    _write(tensors, staged)
        current_stream(tensors[0].device).wait_stream(_stream(tensors[0].device))
        return True

    return c10d.PythonCallbackWork(finish).boxed()


def _receive_from_any(*arguments: Any) -> None:
    raise errors.NotImplementedError("hccl cannot receive from any rank: give `src`")


def _barrier(tensor: torch.Tensor, process_group: Any, device_ids: list[int], *rest: Any) -> Any:
    current_stream(tensor.device).synchronize()
    _stream(tensor.device).synchronize()
    return torch.ops.c10d.barrier(_blank(tensor), _on_host(process_group).boxed(), [], *rest)


def _create_backend(group: Any, pg_options: ProcessGroupHCCL.Options | None) -> Any:
    if not isinstance(pg_options, ProcessGroupHCCL.Options | None):
        raise errors.TypeError("argument 'pg_options' must be a ProcessGroupHCCL.Options")
    # A value that hardware would refuse is refused here too.
    options.collective_environment()
    backend = c10d.ProcessGroupGloo(group.store, group.group_rank, group.group_size, group.timeout)
    backend.options.group_name = group.group_id
    backend.options.global_ranks_in_group = group.global_ranks_in_group
    return backend


def _get_hccl_comm_name(self: Any, rankid: int, init_comm: bool = True) -> str:
    """The name that operators such as npu_mm_all_reduce_base take as `hcom`. Every rank has the same one."""
    if not 0 <= rankid < dist.get_world_size():
        raise errors.ValueError(f"argument 'rankid' is {rankid}, but there are {dist.get_world_size()} ranks")
    return f"{_NAME_PREFIX}{self.options.group_name}"


def exchange(mine: list[torch.Tensor], hcom: str) -> tuple[list[torch.Tensor], int]:
    """For kernels that reach other ranks: every rank's CPU tensors, one list after another, and this rank."""
    if not dist.is_initialized():
        return mine, 0
    groups = {f"{_NAME_PREFIX}{name}": group for group, name in dist.distributed_c10d._world.pg_names.items()}
    if hcom not in groups:
        raise errors.ValueError(f"argument 'hcom' is {hcom!r}, which is not the get_hccl_comm_name of any group")
    group = _on_host(groups[hcom].boxed())
    everyone: list[Any] = [None] * group.size()
    dist.all_gather_object(everyone, [tensor.clone() for tensor in mine], group=group)
    return tree_leaves(everyone), group.rank()


def register() -> None:
    dist.Backend.register_backend("hccl", _create_backend, extended_api=True, devices=["npu"])
    dist.is_hccl_available = is_hccl_available
    c10d.ProcessGroupGloo.get_hccl_comm_name = _get_hccl_comm_name

    kernels: dict[str, Any] = {name: partial(_collective, name) for name in _IN_PLACE + _OUT_OF_PLACE}
    kernels |= {name: partial(_point_to_point, name) for name in ("send", "recv_")}
    kernels |= {"barrier": _barrier, "recv_any_source_": _receive_from_any}
    _libraries.extend(torch.library.Library(namespace, "IMPL") for namespace in ("c10d", "atenbind", "aten"))
    collectives, own, aten = _libraries
    with warnings.catch_warnings():
        # torch's kernels for an outside backend would hand the device's tensors straight to Gloo.
        warnings.filterwarnings("ignore", "(?s).*Overriding a previously registered kernel")
        for name, kernel in kernels.items():
            collectives.impl(name, kernel, "PrivateUse1", allow_override=True)
    own.impl("exchange", exchange, "CPU")
    for step in sync_batch_norm.KERNELS:
        aten.impl(step.__name__, step, "PrivateUse1")
