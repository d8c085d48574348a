"""The `hccl` backend of torch.distributed.

Gloo's own process group is registered for the npu, and the dispatcher's `c10d::` operators are ours. So callers in C++,
such as DDP's reducer, are served like those in Python. Each operator takes its place on a stream of the group's,
through simulator/aten/collectives.cpp, and its data moves beside the model, through transport.py.
"""

from __future__ import annotations

import itertools
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor
from torch.utils._pytree import tree_leaves

from atenbind.runtime.npu.hccl import alone, limits, races, transport
from atenbind.runtime.npu.hccl.transport import Call, Step
from atenbind.runtime.npu.python import options
from atenbind.runtime.support import errors

# torch's type stubs lack some of what is used here.
c10d: Any = torch._C._distributed_c10d

_NAME_PREFIX = "group_name_"
# A library's kernels last as long as it does.
_libraries: list[torch.library.Library] = []


class ProcessGroupHCCL:
    """Here for its `Options`, which programs pass as `pg_options`."""

    @dataclass
    class Options:
        """These options tune the real transport, and change no result."""

        is_high_priority_stream: bool = False
        hccl_config: dict[str, Any] = field(default_factory=dict)


def is_hccl_available() -> bool:
    return bool(dist.is_gloo_available())


@dataclass(frozen=True)
class _Plan:
    """A collective without its tensors. `root` is the other rank for a message between two."""

    call: Call
    route: _Route
    root: int
    # The rows that all_to_all_single takes from each rank and gives to each.
    splits: tuple[Sequence[int], Sequence[int]]
    # The factor of PREMUL_SUM. If that is a tensor, this is None and the tensor is the last input.
    factor: float | None

    def to_all(self, tensor: Tensor) -> dict[int, Tensor]:
        return dict.fromkeys(self.call.peers, tensor)

    def by_rank(self, tensors: Sequence[Tensor]) -> dict[int, Tensor]:
        if len(tensors) != (ranks := len(self.call.peers)):
            raise errors.ValueError(f"{self.call.operation} needs {ranks} tensors, one a rank, not {len(tensors)}")
        return dict(enumerate(tensors))

    def shares(self, whole: Tensor, part: Tensor) -> dict[int, Tensor]:
        if whole.numel() != part.numel() * (ranks := len(self.call.peers)):
            raise errors.ValueError(
                f"{self.call.operation} needs {ranks} times a rank's {part.numel()} elements, not {whole.numel()}"
            )
        return dict(enumerate(whole.view(ranks, *part.shape)))

    def rows(self, tensor: Tensor, splits: Sequence[int]) -> dict[int, Tensor]:
        ranks = len(self.call.peers)
        return self.by_rank(tensor.split(list(splits) or [len(tensor) // ranks] * ranks))


# The steps that make a collective's outputs from its inputs.
_Route = Callable[[_Plan, list[Tensor], list[Tensor]], list[Step]]


def _all_reduce(plan: _Plan, outputs: list[Tensor], inputs: list[Tensor]) -> list[Step]:
    return [Step(plan.to_all(given), plan.to_all(made)) for made, given in zip(outputs, inputs, strict=True)]


def _reduce(plan: _Plan, outputs: list[Tensor], inputs: list[Tensor]) -> list[Step]:
    return [Step({plan.root: inputs[0]}, plan.to_all(outputs[0]) if outputs else {})]


def _broadcast(plan: _Plan, outputs: list[Tensor], inputs: list[Tensor]) -> list[Step]:
    if outputs:
        return [Step({}, {plan.root: outputs[0]})]
    return [Step({peer: inputs[0] for peer in plan.call.peers if peer != plan.root}, {})]


def _all_gather(plan: _Plan, outputs: list[Tensor], inputs: list[Tensor]) -> list[Step]:
    return [Step(plan.to_all(given), plan.by_rank(outputs[at :: len(inputs)])) for at, given in enumerate(inputs)]


def _all_gather_flat(plan: _Plan, outputs: list[Tensor], inputs: list[Tensor]) -> list[Step]:
    return [Step(plan.to_all(part), plan.shares(whole, part)) for whole, part in zip(outputs, inputs, strict=True)]


def _reduce_scatter(plan: _Plan, outputs: list[Tensor], inputs: list[Tensor]) -> list[Step]:
    return [Step(plan.by_rank(inputs), plan.to_all(outputs[0]))]


def _reduce_scatter_flat(plan: _Plan, outputs: list[Tensor], inputs: list[Tensor]) -> list[Step]:
    return [Step(plan.shares(whole, part), plan.to_all(part)) for part, whole in zip(outputs, inputs, strict=True)]


def _gather(plan: _Plan, outputs: list[Tensor], inputs: list[Tensor]) -> list[Step]:
    return [Step({plan.root: inputs[0]}, plan.by_rank(outputs) if outputs else {})]


def _scatter(plan: _Plan, outputs: list[Tensor], inputs: list[Tensor]) -> list[Step]:
    return [Step(plan.by_rank(inputs) if inputs else {}, {plan.root: outputs[0]})]


def _all_to_all(plan: _Plan, outputs: list[Tensor], inputs: list[Tensor]) -> list[Step]:
    return [Step(plan.by_rank(inputs), plan.by_rank(outputs))]


def _all_to_all_single(plan: _Plan, outputs: list[Tensor], inputs: list[Tensor]) -> list[Step]:
    return [Step(plan.rows(inputs[0], plan.splits[1]), plan.rows(outputs[0], plan.splits[0]))]


def _barrier(plan: _Plan, outputs: list[Tensor], inputs: list[Tensor]) -> list[Step]:
    return [Step({}, {})]


def _message(plan: _Plan, outputs: list[Tensor], inputs: list[Tensor]) -> list[Step]:
    return [Step({plan.root: inputs[0]}, {}) if inputs else Step({}, {plan.root: outputs[0]})]


# Each c10d operator's name in torch.distributed, and its route.
_OPERATORS: dict[str, tuple[str, _Route]] = {
    "allreduce_": ("all_reduce", _all_reduce),
    "allreduce_coalesced_": ("all_reduce_coalesced", _all_reduce),
    "reduce_": ("reduce", _reduce),
    "broadcast_": ("broadcast", _broadcast),
    "allgather_": ("all_gather", _all_gather),
    "allgather_coalesced_": ("all_gather_coalesced", _all_gather),
    "_allgather_base_": ("all_gather_into_tensor", _all_gather_flat),
    "allgather_into_tensor_coalesced_": ("all_gather_into_tensor", _all_gather_flat),
    "reduce_scatter_": ("reduce_scatter", _reduce_scatter),
    "_reduce_scatter_base_": ("reduce_scatter_tensor", _reduce_scatter_flat),
    "reduce_scatter_tensor_coalesced_": ("reduce_scatter_tensor", _reduce_scatter_flat),
    "gather_": ("gather", _gather),
    "scatter_": ("scatter", _scatter),
    "alltoall_": ("all_to_all", _all_to_all),
    "alltoall_base_": ("all_to_all_single", _all_to_all_single),
    "barrier": ("barrier", _barrier),
    "send": ("send", _message),
    "recv_": ("recv", _message),
}

_plan_numbers = itertools.count()
# A plan stays if its collective did not begin during the call: a graph will need it at each replay.
_plans: dict[int, _Plan] = {}
_begun: set[int] = set()
_group_numbers: dict[str, int] = {}


def _begin_transfer(number: int, reads: list[Tensor], writes: list[Tensor]) -> int:
    plan = _plans[number]
    _begun.add(number)
    if races.notices:
        races.notices.withdraw()
    # The inputs are copied, since later operators may overwrite them while the transfer is still under way.
    inputs = [tensor.clone(memory_format=torch.contiguous_format) for tensor in reads]
    if plan.call.reduction == "PREMUL_SUM":
        factor = inputs.pop().view(()) if plan.factor is None else plan.factor
        inputs = [tensor.mul_(factor) for tensor in inputs]
    outputs = [tensor.new_empty(tensor.shape) for tensor in writes]
    return transport.start(plan.call, plan.route(plan, outputs, inputs), list(zip(writes, outputs, strict=True)))


def _reads_and_writes(operator: str, first: list[Tensor], rest: list[Tensor], is_root: bool) -> tuple[Any, Any]:
    """What a collective reads and writes. `first` has the tensors of its first argument, which holds the results."""
    match operator:
        case "allreduce_" | "allreduce_coalesced_":
            return first, first
        case "reduce_":
            return first, first if is_root else []
        case "broadcast_":
            return (first, []) if is_root else ([], first)
        case "send":
            return first, []
        case "barrier":
            return [], []
    return rest, first


def _plan(operator: str, arguments: dict[str, Any], count: int, reduction: str | None, factor: float | None) -> _Plan:
    name, route = _OPERATORS[operator]
    backend = c10d.ProcessGroup.unbox(arguments["process_group"])._get_backend(torch.device("npu"))
    # TORCH_DISTRIBUTED_DEBUG=DETAIL wraps it.
    gloo = getattr(backend, "wrapped_pg", backend)
    root = next((arguments[key] for key in ("root_rank", "dst", "src") if key in arguments), 0)
    if not 0 <= root < gloo.size():
        raise errors.ValueError(f"{name} was given rank {root}, but the group has {gloo.size()} ranks")
    if count > 1 and route in (_reduce, _broadcast, _message):
        raise errors.ValueError(f"{name} takes one tensor, not {count}")
    details = [reduction] if reduction else []
    details += [f"root {root}"] if "root_rank" in arguments else []
    details += [f"{count} tensors"] if count > 1 and "coalesced" in operator else []
    operation = f"{name}({', '.join(details)})" if details else name
    milliseconds = arguments.get("timeout", -1)
    timeout = timedelta(milliseconds=milliseconds) if milliseconds > 0 else gloo.options._timeout
    peers, tag = ([root], arguments["tag"] + 1) if route is _message else (range(gloo.size()), 0)
    if route is _message and tag < 1:
        raise errors.ValueError(f"argument 'tag' must not be negative, and is {arguments['tag']}")
    splits = arguments.get("output_split_sizes", ()), arguments.get("input_split_sizes", ())
    return _Plan(Call(gloo, operation, reduction, peers, tag, timeout, alone.is_alone()), route, root, splits, factor)


def _issue(operator: str, *values: Any) -> Any:
    schema = getattr(torch.ops.c10d, operator).default._schema
    arguments = dict(zip([argument.name for argument in schema.arguments], values, strict=False))
    first, rest = ([leaf for leaf in tree_leaves(part) if isinstance(leaf, Tensor)] for part in (values[0], values[1:]))
    for tensor in (tensors := first + rest):
        if tensor.device != tensors[0].device or tensor.device.type != "npu":
            raise errors.ValueError(
                f"hccl needs its tensors on one npu, not on {tensors[0].device} and {tensor.device}"
            )
    reduction = factor = device_factor = None
    if "reduce_op" in arguments:
        kind, factor, device_factor = torch.ops.atenbind.unpack_reduction(arguments["reduce_op"])
        reduction = c10d.ReduceOp.RedOpType(kind).name
    plan = _plan(operator, arguments, len(rest or first), reduction, factor if device_factor is None else None)
    name, gloo = f"hccl::{_OPERATORS[operator][0]}", plan.call.gloo
    limits.check(name, operator, arguments, reduction)
    reads, writes = _reads_and_writes(operator, first, rest, plan.root == gloo.rank())
    if reduction == "PREMUL_SUM" and not tensors[0].is_floating_point():
        raise errors.TypeError(f"PREMUL_SUM needs floating-point tensors, not {tensors[0].dtype}")
    if device_factor is not None:
        reads = [*reads, device_factor]

    group = _group_numbers.setdefault(gloo.options.group_name, len(_group_numbers))
    _plans[number := next(_plan_numbers)] = plan
    is_kept = False
    try:
        work = torch.ops.atenbind.collective(reads, writes, first or rest, name, group, number)
        is_kept = number not in _begun
    finally:
        _begun.discard(number)
        if not is_kept:
            del _plans[number]
    return (values[0], work) if len(schema.returns) == 2 else work


def _receive_from_any(*arguments: Any) -> None:
    raise errors.NotImplementedError("hccl cannot receive from any rank: give `src`")


def _create_backend(group: Any, pg_options: ProcessGroupHCCL.Options | None) -> Any:
    if not isinstance(pg_options, ProcessGroupHCCL.Options | None):
        raise errors.TypeError("argument 'pg_options' must be a ProcessGroupHCCL.Options")
    # A value that hardware would refuse is refused here too.
    options.collective_environment()
    backend = c10d.ProcessGroupGloo(group.store, group.group_rank, group.group_size, group.timeout)
    backend.options.group_name = group.group_id
    backend.options.global_ranks_in_group = group.global_ranks_in_group
    # The first group, which has every rank, lists none.
    if not group.global_ranks_in_group and group.group_size > 1:
        races.watch(group.group_rank)
    return backend


def _get_hccl_comm_name(self: Any, rankid: int, init_comm: bool = True) -> str:
    """The name that operators such as npu_mm_all_reduce_base take as `hcom`. Every rank has the same one."""
    if not 0 <= rankid < dist.get_world_size():
        raise errors.ValueError(f"argument 'rankid' is {rankid}, but there are {dist.get_world_size()} ranks")
    return f"{_NAME_PREFIX}{self.options.group_name}"


def _on_host(boxed_group: Any) -> Any:
    """The same group, for CPU tensors."""
    group = c10d.ProcessGroup.unbox(boxed_group)
    twin = c10d.ProcessGroup(group.rank(), group.size())
    twin._register_backend(torch.device("cpu"), twin.BackendType.GLOO, group._get_backend(torch.device("npu")))
    return twin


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

    _libraries.extend(torch.library.Library(namespace, "IMPL") for namespace in ("c10d", "atenbind"))
    collectives, own = _libraries
    with warnings.catch_warnings():
        # torch's kernels for an outside backend would hand the device's tensors straight to Gloo.
        warnings.filterwarnings("ignore", "(?s).*Overriding a previously registered kernel")
        for name in _OPERATORS:
            collectives.impl(name, partial(_issue, name), "PrivateUse1", allow_override=True)
        collectives.impl("recv_any_source_", _receive_from_any, "PrivateUse1", allow_override=True)
        if alone.is_alone():
            alone.install()
            for name in _OPERATORS:
                collectives.impl(name, alone.refuse_on_host, "CPU", allow_override=True)
    own.impl("exchange", exchange, "CPU")
    own.impl("begin_transfer", _begin_transfer, "CompositeExplicitAutograd")
    own.impl("await_transfer", transport.await_transfer, "CompositeExplicitAutograd")
