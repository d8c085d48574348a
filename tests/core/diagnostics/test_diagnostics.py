"""The switches, which torch shares with us in one process, and the profiler."""

import json
from concurrent.futures import ThreadPoolExecutor
from operator import attrgetter

import pytest
import torch

import atenbind as ab
from atenbind.generated.python import raw


@pytest.mark.parametrize(
    "name", ["cudnn.enabled", "cudnn.benchmark", "cudnn.deterministic", "cudnn.allow_tf32", "cuda.matmul.allow_tf32"]
)
def test_a_backends_flag_is_torchs(name):
    path, _, flag = name.rpartition(".")
    before = attrgetter(name)(torch.backends)
    for value in (not before, before):
        setattr(attrgetter(path)(ab.backends), flag, value)
        assert attrgetter(name)(ab.backends) == attrgetter(name)(torch.backends) == value


def test_a_misspelt_switch_is_an_error():
    with pytest.raises(AttributeError, match="benchmrak"):
        ab.backends.cudnn.benchmrak = True
    with pytest.raises(ValueError, match='"hihg", but must be'):
        ab.set_float32_matmul_precision("hihg")


def test_the_precision_of_products_is_torchs():
    for precision in ("medium", "high", "highest"):
        ab.set_float32_matmul_precision(precision)
        assert ab.get_float32_matmul_precision() == torch.get_float32_matmul_precision() == precision


def test_deterministic_algorithms_refuse_an_operator_that_has_none():
    ab.use_deterministic_algorithms(True)
    try:
        assert torch.are_deterministic_algorithms_enabled() and not ab.is_deterministic_algorithms_warn_only_enabled()
        with pytest.raises(ab.Error, match="deterministic"):
            ab.ops.aten.put_(ab.zeros(2), ab.tensor([0, 0]), ab.tensor([1.0, 2.0]))
    finally:
        ab.use_deterministic_algorithms(False)
    assert not ab.are_deterministic_algorithms_enabled()


@pytest.mark.filterwarnings("ignore:Error detected in")
def test_anomaly_detection_names_the_derivative_that_gave_nan():
    x = ab.zeros(1).requires_grad_()
    with ab.autograd.detect_anomaly(), pytest.raises(ab.Error, match="'SqrtBackward0' returned nan"):
        (x.sqrt() * 0).sum().backward()
    assert not ab.is_anomaly_enabled()
    with ab.autograd.set_detect_anomaly(True, check_nan=False):
        assert torch.is_anomaly_enabled()
        (x.sqrt() * 0).sum().backward()
    assert x.grad.isnan().item() and not ab.is_anomaly_enabled()


def step(library):
    x = library.ones(4, 3).requires_grad_()
    for _ in range(3):
        x.mm(x.t()).tanh().sum().backward()


def test_the_profiler_counts_the_calls_that_torchs_does(tmp_path):
    with ab.profiler.profile(record_shapes=True) as profile:
        step(ab)
    with torch.profiler.profile() as theirs:
        step(torch)
    rows = {row["name"]: row for row in profile.rows()}
    counts = {event.key: event.count for event in theirs.key_averages()}
    for name in ("aten::mm", "aten::tanh", "TanhBackward0"):
        assert rows[name]["calls"] == counts[name]
    assert all(0 <= row["self_seconds"] <= row["total_seconds"] for row in rows.values())
    assert rows["TanhBackward0"]["total_seconds"] >= rows["aten::tanh_backward"]["total_seconds"]
    lines = profile.table(row_limit=2).splitlines()
    assert lines[1].startswith(next(iter(rows))) and lines[3] == f"and {len(rows) - 2} more"
    for name in ("first.json", "again"):
        profile.export_chrome_trace(tmp_path / name)
        events = json.loads((tmp_path / name).read_text())["traceEvents"]
        shapes = [event["args"]["Input Dims"] for event in events if event["name"] == "aten::mm"]
        assert len(shapes) == counts["aten::mm"] and [[4, 3], [3, 4]] in shapes
    with pytest.raises(ab.Error, match="nowhere"):
        profile.export_chrome_trace(tmp_path / "nowhere" / "trace.json")


def test_the_profiler_is_stopped_by_an_error_and_only_on_its_own_thread():
    with pytest.raises(ZeroDivisionError):
        raw.profiler_run(lambda: 1 / 0)
    with ab.profiler.profile() as profile, ThreadPoolExecutor(1) as pool:
        for call, words in [(raw.profiler_start, "running already"), (raw.profiler_stop, "has not started")]:
            with pytest.raises(ab.Error, match=words):
                pool.submit(call).result()
        with pytest.raises(ab.Error, match="after its `with` block"):
            profile.table()
    assert "aten::neg" in raw.profile_table(raw.profiler_run(lambda: ab.ones(2, device="npu").neg()))


def test_exporting_a_trace_leaves_no_other_file(tmp_path, monkeypatch):
    with ab.profiler.profile() as profile:
        ab.ones(2)
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    profile.export_chrome_trace(tmp_path / "trace.json")
    assert [path.name for path in tmp_path.iterdir()] == ["trace.json"]
