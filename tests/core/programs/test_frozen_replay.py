"""On a device with graphs, a frozen program captures and replays itself. The simulator is such a device."""

import pytest
import torch
from frozen_tools import both_forms, weight
from program_tools import Lambda, assert_same, export, ours

import atenbind as ab

ROWS = ({0: torch.export.Dim.DYNAMIC},)


def graphs(program):
    return program.optimizations.get("replay_graphs", 0)


def on_npu(file, model, *args, **options):
    return ab.load_program(export(file, model, *args, **options), "npu").freeze()


@pytest.fixture
def model():
    return Lambda(lambda self, x: (x @ self.weight).relu().sum(0) * x.shape[0], weight=weight(4, 4))


def test_a_shape_that_recurs_is_replayed_with_new_values(file, model):
    program, results, counts = on_npu(file, model, torch.randn(2, 4), shapes=ROWS), [], []
    inputs = [
        torch.randn(4, rows).t() if place % 2 else torch.randn(rows, 4) for place, rows in enumerate([3, 3, 5, 3, 5, 3])
    ]
    for place, x in enumerate(inputs):
        with ab.inference_mode(place == 1):
            results.append(program(ours(x, "npu")))
        counts.append(graphs(program))
    assert counts == [0, 1, 1, 1, 2, 2]
    assert_same(results, [model(x) for x in inputs])


@both_forms
def test_each_session_replays_on_its_own_buffers(file, decomposed):
    model = Lambda(lambda self, x, step: self.total.add_(x * step)[1:], name="sums")
    model.register_buffer("total", torch.zeros(3))
    frozen = on_npu(file, model, torch.ones(3), 2, shapes=(None, torch.export.Dim.DYNAMIC), decomposed=decomposed)
    first, second, ones = frozen.session(), frozen.session(), ab.ones(3, device="npu")
    results = [(first(ones, step), second(ones, 2)) for step in (2, 2, 2, 5)]
    assert [(a[0].item(), b[0].item()) for a, b in results] == [(2, 2), (4, 4), (6, 6), (11, 8)]
    assert (graphs(frozen), graphs(first), graphs(second)) == (0, 1, 1)


def test_the_graphs_and_their_memory_are_bounded(file, model):
    start = ab.npu.memory_allocated()
    program, counts = on_npu(file, model, torch.randn(2, 4), shapes=ROWS), []
    for rows in range(2, 26):
        x = torch.randn(rows, 4)
        for _ in range(9):
            result = program(ours(x, "npu"))
        assert_same(result, model(x))
        counts.append(graphs(program))
    assert counts == [*range(1, 17), *[16] * 8]
    # Shapes that are no longer called are forgotten, with their graphs.
    for rows in range(30, 94):
        program(ab.ones([rows, 4], device="npu"))
    assert graphs(program) == 0
    del program, result
    assert ab.npu.memory_allocated() == start


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x[x > 0].sum(),
        lambda x: x.nonzero().sum(),
        lambda x: x.cpu().exp() * torch.cond(x.sum() > 0, torch.sin, torch.cos, (x,)).cpu(),
        lambda x: x.add_(1) * 2,
    ],
    ids=["mask", "nonzero", "cond", "written input"],
)
def test_what_a_graph_cannot_hold_runs_plainly(file, function):
    program = on_npu(file, function, torch.randn(5))
    for x in torch.randn(4, 5):
        given = ours(x, "npu")
        assert_same([program(given), given], [function(x), x])
    assert graphs(program) == 0


def test_calls_on_two_streams_do_not_race(file, model):
    program, streams = on_npu(file, model, torch.randn(2, 4)), [ab.npu.Stream(), ab.npu.Stream()]
    inputs = list(torch.randn(6, 2, 4))
    given, results = ours(inputs, "npu"), []
    ab.npu.synchronize()
    for place, x in enumerate(given):
        with ab.npu.stream(streams[place % 2]):
            results.append(program(x))
    ab.npu.synchronize()
    assert_same(results, [model(x) for x in inputs])
    assert graphs(program) == 1


def test_a_call_joins_the_callers_own_capture(file, model):
    program, x = on_npu(file, model, torch.randn(2, 4)), torch.randn(2, 4)
    given, graph = ab.zeros([2, 4], device="npu"), ab.npu.NPUGraph()
    program(given), program(given)
    with ab.npu.graph(graph):
        result = program(given)
    given.copy_(ours(x))
    graph.replay()
    assert_same(result, model(x))
