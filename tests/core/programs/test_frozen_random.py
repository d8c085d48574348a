"""Frozen against unfrozen, on seeded random graphs. `FROZEN_SEEDS` multiplies their number."""

import collections
import os

import pytest
import torch
from program_tools import assert_same, export, ours, theirs
from random_graphs import RandomGraph

import atenbind as ab

SCALE = int(os.environ.get("FROZEN_SEEDS", "1"))


class Module(torch.nn.Module):
    def __init__(self, graph):
        super().__init__()
        self.graph, self.weights = graph, torch.nn.ParameterList(graph.weights).requires_grad_(False)
        self.register_buffer("state", graph.state.clone())

    def forward(self, x, y):
        return self.graph.run(torch.ops.aten, (x, y), self.state, self.weights)


def compare(graph, program, frozen, inputs):
    """The results, and what the call leaves in its inputs and its state. False if the program refuses the inputs."""
    given = ours(inputs), ours(inputs)
    try:
        with ab.no_grad():
            expected = theirs(
                [program(*given[0]), given[0], [program.weight(name) for name, _ in frozen.named_buffers()]]
            )
    except (ValueError, RuntimeError):
        return False
    largest = max([1, *(result.nan_to_num(0, 0, 0).abs().max().item() for result in expected[0] if result.numel())])
    try:
        results = [frozen(*given[1]), given[1], frozen.buffers()]
        assert_same(results, expected, rtol=1e-3, atol=1e-4 * largest)
    except Exception as error:
        error.add_note(f"{graph}\n{frozen.optimizations}")
        raise
    return True


def recorded(graph):
    state, weights = ours(graph.state), ours(graph.weights)
    function = lambda x, y: graph.run(ab.ops.aten, (x, y), state, weights)  # noqa: E731
    return ab.record(function, *ours(graph.inputs()), weights={"state": state})


@pytest.mark.parametrize(
    "seeds", [range(60), pytest.param(range(60, 500 * SCALE), marks=pytest.mark.slow)], ids=["few", "many"]
)
def test_recorded_graphs(seeds):
    applied = collections.Counter()
    for seed in seeds:
        graph = RandomGraph(seed)
        program = recorded(graph)
        frozen = program.freeze()
        applied.update(frozen.optimizations)
        assert compare(graph, program, frozen, graph.inputs()), seed
        # The graph may view what is no longer contiguous, and then fails either way.
        compare(graph, program, frozen, [x.contiguous(memory_format=torch.channels_last) for x in graph.inputs()])
    assert len(applied) >= 14, applied


@pytest.mark.slow
@pytest.mark.parametrize("decomposed", [False, True], ids=["exported", "core"])
def test_exported_graphs_with_changing_shapes(file, decomposed):
    sizes = {0: torch.export.Dim.AUTO, 2: torch.export.Dim.AUTO}
    seeds, other_shapes = range((4 if decomposed else 12) * SCALE), 0
    for seed in seeds:
        graph = RandomGraph(1000 * decomposed + seed, length=10)
        program = ab.load_program(
            export(file, Module(graph), *graph.inputs(), shapes=(sizes, sizes), decomposed=decomposed)
        )
        frozen = program.freeze()
        assert compare(graph, program, frozen, graph.inputs()), seed
        for shape in [(1, 5), (40, 5), (2, 1), (7, 33), (3, 5)]:
            other_shapes += compare(graph, program, frozen, graph.inputs(*shape))
    assert other_shapes >= 3 * len(seeds)
