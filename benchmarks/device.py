"""What simulating the NPU costs, with the race checker on and locations recorded."""

from __future__ import annotations

import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import atenbind as ab
from benchmarks.harness import Row, fastest, ratio

aten = ab.ops.aten


def tiny_add_from_c() -> Row:
    flags = subprocess.check_output([sys.executable, "-m", "atenbind", "config", "--cflags", "--libs"], text=True)
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "add"
        source = Path(__file__).with_name("device_add.c")
        subprocess.run(["cc", "-O2", source, "-o", program, *shlex.split(flags)], check=True)
        # As in c_calls: a process's address layout can slow either side by several percent.
        starts = [map(float, subprocess.check_output([program]).split()) for _ in range(10)]
        cpu, npu = map(min, zip(*starts, strict=True))
    return ratio("tiny add from C: npu against CPU", npu, cpu, 2.5)


def tiny_add_from_python() -> Row:
    on_npu, on_cpu = aten.ones([4], device="npu"), aten.ones([4])
    times = fastest(lambda: on_npu + on_npu, lambda: on_cpu + on_cpu, calls=500, rounds=300)
    return ratio("tiny add from Python: npu against CPU", *times, 2.5)


def rows_on_two_streams(steps: int) -> None:
    x, streams = aten.zeros([steps, 4], device="npu"), (ab.npu.Stream(), ab.npu.Stream())
    ab.npu.synchronize()
    for step in range(steps):
        with streams[step % 2]:
            x[step].fill_(1.0)


def an_event_for_each_row(steps: int) -> None:
    x, producer, consumer = aten.zeros([steps, 4], device="npu"), ab.npu.Stream(), ab.npu.Stream()
    ab.npu.synchronize()
    with producer:
        events = [(x[step].fill_(1.0), producer.record_event())[1] for step in range(steps)]
    with consumer:
        for step, event in enumerate(events):
            consumer.wait_event(event)
            x[step].sum()


def rows_of_a_pinned_tensor(steps: int) -> None:
    host, device = aten.ones([steps, 4]).pin_memory(), aten.ones([steps, 4], device="npu")
    for step in range(steps):
        device[step].copy_(host[step], non_blocking=True)


def live_graphs(steps: int) -> None:
    x, graphs = aten.ones([4], device="npu"), [ab.npu.NPUGraph() for _ in range(steps)]
    for graph in graphs:
        with ab.npu.graph(graph):
            x * 2


def growth(pattern: Callable[[int], None], steps: int) -> Row:
    """The short run is timed ten times over, so that both timings last as long and meet as much noise."""

    def run(count: int, times: int) -> None:
        for _ in range(times):
            pattern(count)
            ab.npu.synchronize()

    long, short = fastest(lambda: run(10 * steps, 1), lambda: run(steps, 10), rounds=5)
    return ratio(f"{pattern.__name__.replace('_', ' ')}: {10 * steps:,} steps against {steps:,}", long, short / 10, 13)


def graph_replay() -> Row:
    x = aten.ones([4], device="npu")

    def issue() -> None:
        y = x
        for _ in range(50):
            y = ab.stubs.aten_mul_tensor(ab.stubs.aten_add_tensor(y, x), x)

    graph = ab.npu.NPUGraph()
    with ab.npu.graph(graph):
        issue()
    return ratio("100 tiny operators: replayed against issued", *fastest(graph.replay, issue, calls=20, rounds=60), 0.5)


def resident_mib() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


def checker_memory() -> Row:
    """Two streams hand slices of one tensor back and forth, and the host never waits for either."""
    shared = aten.zeros([64, 64], device="npu")
    views = [shared[index] for index in range(64)] + [shared[:, index] for index in range(64)]
    streams = [ab.npu.current_stream(), ab.npu.Stream()]

    def run(operators: int) -> float:
        for turn in range(operators // 10):
            stream = streams[turn % 2]
            stream.wait_stream(streams[1 - turn % 2])
            ab.npu.set_stream(stream)
            for step in range(5):
                view = views[(turn * 37 + step * 11) % len(views)]
                view.add_(view.neg())
        return resident_mib()

    before = run(100_000)
    gained = run(1_000_000) - before
    ab.npu.set_stream(streams[0])
    ab.npu.synchronize()
    return Row("memory gained over a million operators on npu", gained, 1, unit=" MiB")


def transformer_step() -> Row:
    import torch

    import atenbind.torch_npu

    atenbind.torch_npu.install()
    import torch_npu  # noqa: F401

    def trainer(device: str) -> Callable[[], None]:
        torch.manual_seed(0)
        layers = (torch.nn.TransformerEncoderLayer(128, 4, 512, dropout=0.0, batch_first=True) for _ in range(2))
        model = torch.nn.Sequential(torch.nn.Embedding(1000, 128), *layers, torch.nn.Linear(128, 1000)).to(device)
        optimizer = torch.optim.AdamW(model.parameters())
        tokens = torch.randint(1000, (4, 64)).to(device)

        def step() -> None:
            optimizer.zero_grad()
            loss = torch.nn.functional.cross_entropy(model(tokens).flatten(0, 1), tokens.flatten())
            loss.backward()
            optimizer.step()
            loss.item()

        return step

    return ratio(
        "transformer training step: npu against CPU", *fastest(trainer("npu"), trainer("cpu"), rounds=60), 1.25
    )


def measure() -> list[Row]:
    ab.npu.set_race_mode("error")
    rows = [tiny_add_from_c(), tiny_add_from_python(), graph_replay(), checker_memory()]
    rows += [growth(pattern, 3000) for pattern in (rows_on_two_streams, an_event_for_each_row, rows_of_a_pinned_tensor)]
    return [*rows, growth(live_graphs, 600), transformer_step()]
