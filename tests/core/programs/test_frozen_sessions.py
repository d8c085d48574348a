"""Sessions of a frozen program share its weights, and each has its own buffers."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from frozen_tools import both_forms, weight
from program_tools import Lambda, assert_same, export, ours

import atenbind as ab


class Memory(torch.nn.Module):
    """Keeps its inputs in a cache, and counts them from 10."""

    def __init__(self, width=4, length=8):
        super().__init__()
        self.weight = weight(width, width)
        self.register_buffer("cache", torch.zeros(length, width))
        self.register_buffer("count", torch.tensor([10]))

    def forward(self, x):
        self.cache.index_copy_(0, self.count % len(self.cache), x @ self.weight)
        self.count += 1
        return self.cache.sum(0) * self.count


def answers(model, inputs):
    with torch.no_grad():
        model.cache.zero_(), model.count.fill_(10)
        return [model(x) for x in inputs]


@both_forms
@pytest.mark.parametrize("device", ["cpu", "npu"])
def test_two_conversations_do_not_spoil_each_other(file, device, decomposed):
    model, talks = Memory(), torch.randn(3, 4, 1, 4)
    frozen = ab.load_program(export(file, model, talks[0, 0], decomposed=decomposed), device).freeze()
    first = frozen.session()
    frozen(ours(talks[2, 0], device)), first(ours(talks[2, 0], device))
    # What has been said to the program or to another session is not in a new one, and it outlives both.
    sessions = frozen.session(), first.session()
    del frozen, first
    said = [
        [session(ours(x, device)) for session, x in zip(sessions, turn, strict=True)] for turn in talks[:2].unbind(1)
    ]
    for number in range(2):
        assert_same([turn[number] for turn in said], answers(model, talks[number]))


def test_a_session_starts_from_the_buffers_as_they_were_at_the_freeze(file):
    model, inputs = Memory(), torch.randn(3, 1, 4)
    program = ab.load_program(export(file, model, inputs[0]))
    with ab.no_grad():
        program(ours(inputs[0]))
        frozen = program.freeze()
        program(ours(inputs[2]))
    with ab.inference_mode():
        session = frozen.session()
    assert_same(session(ours(inputs[1])), answers(model, inputs)[1])
    assert session.weight("count").tolist() == [12] and frozen.weight("count").tolist() == [11]


def test_buffers_that_share_memory_still_do_in_a_session(file):
    def forward(self, x):
        self.whole.add_(x)
        return self.tail * 2

    model, whole = Lambda(forward, name="views"), torch.zeros(4)
    model.register_buffer("whole", whole)
    model.register_buffer("tail", whole[2:])
    session = ab.load_program(export(file, model, torch.ones(4))).freeze().session()
    assert [session(ab.ones(4)).tolist() for _ in range(2)] == [[2, 2], [4, 4]]


def test_sessions_run_side_by_side_on_threads(file):
    model, talks = Memory(), torch.randn(4, 20, 1, 4)
    frozen = ab.load_program(export(file, model, talks[0, 0])).freeze()

    def converse(inputs):
        session = frozen.session()
        return [session(x) for x in inputs]

    with ThreadPoolExecutor(4) as pool:
        said = list(pool.map(converse, ours([list(talk) for talk in talks])))
    assert_same(said, [answers(model, talk) for talk in talks])


def test_a_session_costs_only_its_buffers(file):
    program = ab.load_program(export(file, Memory(256, 64), torch.randn(1, 256)), "npu")
    start = ab.npu.memory_allocated()
    frozen = program.freeze()
    frozen_bytes = ab.npu.memory_allocated() - start
    session = frozen.session()
    # The allocator adds 32 bytes to each request, and rounds it up to 512.
    weights, cache, count = 256 * 256 * 4 + 512, 64 * 256 * 4 + 512, 512
    assert ab.npu.memory_allocated() - start - frozen_bytes == cache + count
    assert session.weight("cache").shape == (64, 256)
    # The count that each session starts from is kept, and the cache's zeros are not.
    assert frozen_bytes == weights + cache + 2 * count


def test_only_a_frozen_program_has_sessions(file):
    with pytest.raises(ab.ValueError, match=r"not frozen.*freeze\(\)"):
        ab.load_program(export(file, Memory(), torch.randn(1, 4))).session()
