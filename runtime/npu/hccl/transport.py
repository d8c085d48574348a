"""Moves hccl's data between ranks, over Gloo's connections and on threads of its own. It sees only CPU tensors.

Every collective is made of one kind of step: each rank tells each other what it is doing, sends it a tensor or none,
and takes what that one sends. So ranks that disagree find out, and a rank that is missing can be named.
"""

from __future__ import annotations

import atexit
import functools
import itertools
import json
import math
import threading
import time
from collections import deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, TypedDict

import torch
from torch import Tensor

from atenbind.runtime.npu.hccl import races

_HEADER_BYTES = 2048
_UNUSED_TAG = 2**31 - 1
# How long a process that is ending gives the transfers that it never waited for.
_GRACE_SECONDS = 10
_THREAD_NAME = "atenbind hccl"
_COMBINE: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "SUM": torch.add,
    "AVG": torch.add,
    "PREMUL_SUM": torch.add,
    "PRODUCT": torch.mul,
    "MIN": torch.minimum,
    "MAX": torch.maximum,
    "BAND": torch.bitwise_and,
    "BOR": torch.bitwise_or,
    "BXOR": torch.bitwise_xor,
}


@dataclass(frozen=True)
class Step:
    """Contiguous tensors, by rank. With a reduction, all that is received is combined in the one tensor named."""

    sends: dict[int, Tensor]
    receives: dict[int, Tensor]


@dataclass(frozen=True)
class Call:
    """What a rank is doing, apart from the tensors."""

    gloo: Any
    operation: str
    reduction: str | None
    peers: Sequence[int]
    # 0 for the collectives, which take turns. Messages between two ranks go beside them, under other tags.
    tag: int
    timeout: timedelta
    # The other ranks do not run, and each is taken to send what this one sends itself.
    alone: bool = False

    def name_of(self, rank: int) -> str:
        ranks = self.gloo.options.global_ranks_in_group
        return f"rank {ranks[rank] if ranks else rank}"


_Form = tuple[str, list[int]] | None


class _Header(TypedDict):
    operation: str
    sends: _Form
    expects: _Form


class _TransferError(Exception):
    pass


def _form(tensor: Tensor | None) -> _Form:
    return None if tensor is None else (str(tensor.dtype).removeprefix("torch."), list(tensor.shape))


def _describe(form: _Form) -> str:
    return "nothing" if form is None else f"{form[0]} of shape {tuple(form[1])}"


def _fits(sent: _Form, expected: _Form) -> bool:
    """hccl only counts elements, and programs rely on that where one side is flat. Other shapes must be the same."""
    if sent is None or expected is None:
        return sent is expected
    shapes = [[size for size in shape if size != 1] for _, shape in (sent, expected)]
    is_flat = min(map(len, shapes)) <= 1
    return sent[0] == expected[0] and (
        math.prod(shapes[0]) == math.prod(shapes[1]) if is_flat else shapes[0] == shapes[1]
    )


def _disagreement(call: Call, *sides: tuple[int, _Header]) -> str | None:
    """The error's text, which is the same on both ranks."""
    sides = tuple(sorted(sides, key=lambda side: side[0]))
    if call.tag == 0 and sides[0][1]["operation"] != sides[1][1]["operation"]:
        return ", but ".join(f"{call.name_of(rank)} calls {header['operation']}" for rank, header in sides)
    for (source, sent), (target, expected) in (sides, sides[::-1]):
        if not _fits(sent["sends"], expected["expects"]):
            return (
                f"in {sent['operation']} {call.name_of(source)} sends {_describe(sent['sends'])}, "
                f"but {call.name_of(target)} expects {_describe(expected['expects'])}"
            )
    return None


def _bytes(tensor: Tensor) -> Tensor:
    return tensor.as_strided([tensor.numel()], [1]).view(torch.uint8)


@contextmanager
def _reaching(call: Call, peer: int) -> Iterator[None]:
    try:
        yield
    except RuntimeError as fault:
        late = "Timed out" in str(fault)
        cause = f"did not join within {call.timeout.total_seconds():g} s" if late else "has ended or cannot be reached"
        raise _TransferError(f"{call.operation} failed: {call.name_of(peer)} {cause}. Gloo says: {fault}") from None


def _send(call: Call, peer: int, header: _Header, tensor: Tensor | None) -> list[Any]:
    text = bytearray(json.dumps(header).encode().ljust(_HEADER_BYTES))
    parts = [torch.frombuffer(text, dtype=torch.uint8), *([_bytes(tensor)] if tensor is not None else [])]
    with _reaching(call, peer):
        return [call.gloo.send([part], peer, call.tag) for part in parts if part.numel()]


def _receive(call: Call, peer: int) -> tuple[_Header, Tensor | None]:
    """Receives whatever was sent, so that the connection stays in step after a disagreement."""

    def fill(tensor: Tensor) -> Tensor:
        if tensor.numel():
            with _reaching(call, peer):
                call.gloo.recv([_bytes(tensor)], peer, call.tag).wait(call.timeout)
        return tensor

    text = bytearray(_HEADER_BYTES)
    fill(torch.frombuffer(text, dtype=torch.uint8))
    header: _Header = json.loads(text)
    if header["sends"] is None:
        return header, None
    dtype, shape = header["sends"]
    return header, fill(torch.empty(shape, dtype=getattr(torch, dtype), device="cpu"))


def _widened(tensor: Tensor) -> Tensor:
    if tensor.is_floating_point():
        return tensor if tensor.itemsize >= 4 else tensor.float()
    return tensor if tensor.is_complex() else tensor.long()


def _run_alone(call: Call, step: Step) -> None:
    me = call.gloo.rank()
    own = step.sends.get(me)
    if step.receives and (own is None or any(target.numel() != own.numel() for target in step.receives.values())):
        raise _TransferError(f"{call.operation} needs integers from another rank, and with --ranks those do not run")
    if own is not None and call.reduction is not None and step.receives:
        total = functools.reduce(_COMBINE[call.reduction], [_widened(own)] * len(call.peers))
        own = own if call.reduction == "AVG" else total
    if own is not None:
        for target in step.receives.values():
            target.copy_(own.view(target.shape))


def _run_step(call: Call, step: Step) -> None:
    me = call.gloo.rank()
    mine = {
        peer: _Header(
            operation=call.operation, sends=_form(step.sends.get(peer)), expects=_form(step.receives.get(peer))
        )
        for peer in call.peers
    }
    # Between two ranks only the sender speaks, since it must not have to wait until the other receives.
    addressed = [peer for peer in call.peers if peer != me and (call.tag == 0 or peer in step.sends)]
    sending = [(peer, work) for peer in addressed for work in _send(call, peer, mine[peer], step.sends.get(peer))]
    problem = total = None
    # Reducing in the order of the ranks gives every rank the same rounding.
    for peer in call.peers if call.tag == 0 else step.receives:
        header, received = (mine[me], step.sends.get(me)) if peer == me else _receive(call, peer)
        problem = problem or _disagreement(call, (me, mine[peer]), (peer, header))
        if problem or received is None:
            continue
        received = received.view(step.receives[peer].shape)
        if call.reduction is None:
            step.receives[peer].copy_(received)
        else:
            total = _widened(received) if total is None else _COMBINE[call.reduction](total, _widened(received))
    for peer, work in sending:
        with _reaching(call, peer):
            work.wait(call.timeout)
    if problem:
        raise _TransferError(f"the ranks disagree: {problem}")
    if total is not None:
        if call.reduction == "AVG":
            exact = total.is_floating_point() or total.is_complex()
            total = total.div(len(call.peers), rounding_mode=None if exact else "trunc")
        step.receives[me].copy_(total)


@dataclass
class _Job:
    ticket: int
    call: Call
    steps: Sequence[Step]
    # Pairs of a target and its source, to copy once every step has succeeded.
    results: Sequence[tuple[Tensor, Tensor]]
    error: str = ""
    over: threading.Event = field(default_factory=threading.Event)

    def run(self) -> None:
        try:
            # The targets may be inference tensors.
            with torch.inference_mode():
                for step in self.steps:
                    (_run_alone if self.call.alone else _run_step)(self.call, step)
                for target, source in self.results:
                    target.copy_(source)
        except Exception as fault:
            self.error = f"hccl: {fault}"
        else:
            _jobs.pop(self.ticket, None)
        self.steps = self.results = ()
        self.over.set()


_tickets = itertools.count(1)
# The transfers that are under way, or whose failure has not yet been reported.
_jobs: dict[int, _Job] = {}
# The jobs of a lane run in order. A lane has a thread for as long as it has jobs.
_lanes: dict[Hashable, deque[_Job]] = {}
_lanes_lock = threading.Lock()


def _serve(key: Hashable, lane: deque[_Job]) -> None:
    while True:
        lane[0].run()
        with _lanes_lock:
            lane.popleft()
            if not lane:
                del _lanes[key]
                return


def start(call: Call, steps: Sequence[Step], results: Sequence[tuple[Tensor, Tensor]]) -> int:
    """Returns at once, with a ticket for `await_transfer`."""
    job = _Job(next(_tickets), call, steps, results)
    _jobs[job.ticket] = job
    key = (call.gloo, call.tag, *call.peers, call.tag and call.operation)
    with _lanes_lock:
        lane = _lanes.setdefault(key, deque())
        lane.append(job)
        if len(lane) == 1:
            threading.Thread(target=_serve, args=(key, lane), name=_THREAD_NAME, daemon=True).start()
    return job.ticket


def _outwait(job: _Job) -> str:
    """Waits for the job to end, unless a rank that it needs has stopped on a race, which is then described."""
    ranks = job.call.gloo.options.global_ranks_in_group
    peers = [ranks[peer] if ranks else peer for peer in job.call.peers]
    while not job.over.wait(races.PATIENCE_SECONDS):
        if races.notices and (race := races.notices.read(peers)):
            return race
    return ""


def await_transfer(ticket: int, seconds: float) -> tuple[bool, str]:
    """Returns whether the transfer ended in time, and its error. Ticket -1 means all; negative seconds, no limit."""
    for number in list(_jobs) if ticket == -1 else [ticket]:
        if job := _jobs.get(number):
            if seconds < 0 and (race := _outwait(job)):
                return True, race
            if not job.over.wait(max(seconds, 0)):
                return False, ""
            if job.error:
                _jobs.pop(number, None)
                return True, job.error
    return True, ""


@atexit.register
def _end_threads() -> None:
    """A thread that came back from Gloo while Python is being torn down would abort the process."""
    threads = [thread for thread in threading.enumerate() if thread.name == _THREAD_NAME]
    deadline = time.monotonic() + _GRACE_SECONDS
    for thread in threads:
        thread.join(max(0, deadline - time.monotonic()))
    for call in [job.call for job in list(_jobs.values()) if not job.over.is_set()]:
        # A timeout closes all of a group's connections, and is the only way to do so.
        for peer in set(call.peers) - {call.gloo.rank()}:
            with suppress(RuntimeError):
                call.gloo.recv([torch.empty(1, device="cpu")], peer, _UNUSED_TAG).wait(timedelta(milliseconds=1))
    for thread in threads:
        thread.join()
