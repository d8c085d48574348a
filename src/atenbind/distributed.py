"""Several processes that exchange tensors and train together, with torch.distributed's names."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta

from atenbind.generated.python import handles as _handles, raw as _raw
from atenbind.generated.python.enums import ReduceOp
from atenbind.runtime.python.api import Tensor
from atenbind.runtime.python.training.defaults import defaults_of as _defaults_of
from atenbind.runtime.python.training.optimizer_base import listed as _listed
from atenbind.runtime.support import errors as _errors

__all__ = [
    "DataParallel", "ReduceOp", "Work", "all_gather", "all_gather_into_tensor", "all_reduce", "all_to_all",
    "all_to_all_single", "barrier", "broadcast", "destroy_process_group", "gather", "get_backend", "get_local_rank",
    "get_rank", "get_world_size", "init_process_group", "irecv", "is_initialized", "isend", "recv", "reduce",
    "reduce_scatter", "reduce_scatter_tensor", "scatter", "send",
]  # fmt: skip

_GROUP = _defaults_of(_raw.process_group_new)
_PARALLEL = _defaults_of(_raw.data_parallel_new)
_current: _handles.ProcessGroup | None = None


class Work(_handles.Work, public=True):
    """An exchange with other ranks. Its inputs have been read, and its results are written by `wait`."""

    def wait(self) -> bool:
        _raw.work_wait(self)
        return True

    def is_completed(self) -> bool:
        """If it is, the results have been written."""
        return _raw.work_is_completed(self)


def init_process_group(
    backend: str = _GROUP.backend,
    *,
    timeout: timedelta | float = _GROUP.timeout,
    rank: int | None = None,
    world_size: int | None = None,
    address: str | None = None,
    port: int | None = None,
) -> None:
    """Waits for the other ranks, and connects to them. What is not given comes from torchrun's variables."""
    global _current
    if _current is not None:
        raise _errors.Error("there is a process group already: call destroy_process_group first")
    seconds = timeout.total_seconds() if isinstance(timeout, timedelta) else timeout
    _current = _raw.process_group_new(backend, seconds, rank, world_size, address, port)


def destroy_process_group() -> None:
    """Waits for the exchanges that nobody has waited for, and disconnects."""
    global _current
    group, _current = _group(), None
    _raw.process_group_destroy(group)


def _group() -> _handles.ProcessGroup:
    if _current is None:
        raise _errors.Error("there is no process group: call init_process_group first")
    return _current


def is_initialized() -> bool:
    return _current is not None


def get_rank() -> int:
    return _raw.process_group_rank(_group())


def get_local_rank() -> int:
    """This process's number among the ranks of its machine, by which it chooses its device."""
    return _raw.process_group_local_rank(_group())


def get_world_size() -> int:
    return _raw.process_group_world_size(_group())


def get_backend() -> str:
    return _raw.process_group_backend(_group())


def barrier() -> None:
    _raw.process_group_barrier(_group())


def _work(handle: _handles.Work) -> Work:
    assert isinstance(handle, Work)
    return handle


def all_reduce(tensor: Tensor, op: ReduceOp = ReduceOp.SUM, *, async_op: bool = False) -> Work:
    return _work(_raw.process_group_all_reduce(_group(), tensor, op, async_op))


def reduce(tensor: Tensor, dst: int, op: ReduceOp = ReduceOp.SUM, *, async_op: bool = False) -> Work:
    return _work(_raw.process_group_reduce(_group(), tensor, dst, op, async_op))


def broadcast(tensor: Tensor, src: int, *, async_op: bool = False) -> Work:
    return _work(_raw.process_group_broadcast(_group(), tensor, src, async_op))


def all_gather(tensor_list: Sequence[Tensor], tensor: Tensor, *, async_op: bool = False) -> Work:
    return _work(_raw.process_group_all_gather(_group(), tensor_list, tensor, async_op))


def gather(
    tensor: Tensor, gather_list: Sequence[Tensor] | None = None, dst: int = 0, *, async_op: bool = False
) -> Work:
    return _work(_raw.process_group_gather(_group(), gather_list or (), tensor, dst, async_op))


def scatter(
    tensor: Tensor, scatter_list: Sequence[Tensor] | None = None, src: int = 0, *, async_op: bool = False
) -> Work:
    return _work(_raw.process_group_scatter(_group(), tensor, scatter_list or (), src, async_op))


def reduce_scatter(
    output: Tensor, input_list: Sequence[Tensor], op: ReduceOp = ReduceOp.SUM, *, async_op: bool = False
) -> Work:
    return _work(_raw.process_group_reduce_scatter(_group(), output, input_list, op, async_op))


def all_to_all(
    output_tensor_list: Sequence[Tensor], input_tensor_list: Sequence[Tensor], *, async_op: bool = False
) -> Work:
    return _work(_raw.process_group_all_to_all(_group(), output_tensor_list, input_tensor_list, async_op))


def _by_rank(whole: Tensor, name: str, part: Tensor | None = None, sizes: Sequence[int] | None = None) -> list[Tensor]:
    """A view of `whole` for each rank, whose parts it holds either stacked or one after another."""
    ranks = get_world_size()
    if sizes is not None and len(sizes):
        return list(whole.detach().split_with_sizes(sizes))
    if not whole.ndim or whole.shape[0] % ranks:
        raise _errors.ValueError(f"argument {name!r} has shape {list(whole.shape)}, which {ranks} ranks cannot share")
    parts = whole.detach().split_with_sizes([whole.shape[0] // ranks] * ranks)
    return [item.squeeze(0) if part is not None and item.ndim > part.ndim else item for item in parts]


def all_gather_into_tensor(output_tensor: Tensor, input_tensor: Tensor, *, async_op: bool = False) -> Work:
    return all_gather(_by_rank(output_tensor, "output_tensor", input_tensor), input_tensor, async_op=async_op)


def reduce_scatter_tensor(
    output: Tensor, input: Tensor, op: ReduceOp = ReduceOp.SUM, *, async_op: bool = False
) -> Work:
    return reduce_scatter(output, _by_rank(input, "input", output), op, async_op=async_op)


def all_to_all_single(
    output: Tensor,
    input: Tensor,
    output_split_sizes: Sequence[int] | None = None,
    input_split_sizes: Sequence[int] | None = None,
    *,
    async_op: bool = False,
) -> Work:
    outputs = _by_rank(output, "output", sizes=output_split_sizes)
    return all_to_all(outputs, _by_rank(input, "input", sizes=input_split_sizes), async_op=async_op)


def send(tensor: Tensor, dst: int, *, tag: int = 0) -> None:
    _raw.process_group_send(_group(), tensor, dst, tag)


def recv(tensor: Tensor, src: int, *, tag: int = 0) -> int:
    _raw.process_group_recv(_group(), tensor, src, tag)
    return src


def isend(tensor: Tensor, dst: int, *, tag: int = 0) -> Work:
    return _work(_raw.process_group_send(_group(), tensor, dst, tag, async_op=True))


def irecv(tensor: Tensor, src: int, *, tag: int = 0) -> Work:
    return _work(_raw.process_group_recv(_group(), tensor, src, tag, async_op=True))


class DataParallel:
    """Copies rank 0's parameters to the other ranks. Each backward pass then averages their gradients as it runs."""

    def __init__(self, parameters: Iterable[Tensor], bucket_cap_mb: float = _PARALLEL.bucket_cap_mb) -> None:
        self._handle = _raw.data_parallel_new(_group(), _listed(parameters, "parameters"), bucket_cap_mb)

    @contextmanager
    def no_sync(self) -> Iterator[None]:
        """Inside it, gradients add up on each rank. The next backward pass outside it averages the sums."""
        before = _raw.data_parallel_sync_enabled(self._handle)
        _raw.data_parallel_set_sync_enabled(self._handle, False)
        try:
            yield
        finally:
            _raw.data_parallel_set_sync_enabled(self._handle, before)

    def remove(self) -> None:
        """Ends the averaging, which otherwise goes on while the parameters live."""
        _raw.data_parallel_remove(self._handle)
