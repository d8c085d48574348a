"""Streams, events, graphs and memory, written once for every device.

This runs on the simulator, or on the device that ATENBIND_TEST_DEVICE names. test_vendor_backend.py and
test_beside_cuda.py run it again on theirs.
"""

import gc
import threading

import pytest
from support import DEVICE

import atenbind as ab
from atenbind.generated.python import raw

api = ab.get_device_module(DEVICE)
MIB = 1 << 20


def ones(*shape):
    return ab.ones(shape, device=DEVICE)


def test_a_stream_is_current_inside_its_context_and_for_its_thread_alone():
    side, seen = api.Stream(), []
    assert side != api.default_stream() and side.device == f"{DEVICE}:0" and isinstance(side, api.Stream)
    with api.stream(side):
        thread = threading.Thread(target=lambda: seen.append(api.current_stream()))
        thread.start(), thread.join()
        assert api.current_stream() == side and hash(api.current_stream()) == hash(side)
    assert seen == [api.default_stream()] == [api.current_stream()]


def test_copies_on_one_stream_feed_work_on_another():
    copying, total = api.Stream(priority=-1), ab.zeros(256, device=DEVICE)
    batches = [api.pin_memory(ab.full([256], float(n))) for n in range(4)]
    for batch in batches:
        assert batch.is_pinned()
        with copying:
            arrived = batch.to(DEVICE, non_blocking=True)
        api.current_stream().wait_event(copying.record_event())
        arrived.record_stream(api.current_stream())
        total += arrived
    copying.wait_stream(api.current_stream())
    with copying:
        back = total.to("cpu", non_blocking=True)
    copying.synchronize()
    assert copying.query() and back.tolist() == [6] * 256


def test_events_tell_the_time_between_them():
    start, end, untimed = api.Event(enable_timing=True), api.Event(enable_timing=True), api.Event()
    assert start.query() and start.device is None
    with pytest.raises(ab.Error, match="start event must be recorded"):
        start.elapsed_time(end)
    start.record()
    ones(64, 64).sum()
    end.record(), untimed.record()
    assert start.elapsed_time(end) > 0 and end.query() and end.device == f"{DEVICE}:0"
    with pytest.raises(ab.ValueError, match="end event was not created with enable_timing"):
        start.elapsed_time(untimed)


def test_a_replay_reads_its_inputs_afresh_and_graphs_share_a_pool():
    x, first, second = ones(3), api.Graph(), api.Graph()
    with api.graph(first):
        assert api.is_current_stream_capturing()
        y = x * 10
    with api.graph(second, pool=first.pool()):
        z = y + x
    assert not api.is_current_stream_capturing() and first.pool() == second.pool()
    for value in (2, 5):
        x.fill_(value)
        first.replay(), second.replay()
        assert z.tolist() == [11 * value] * 3


def test_misuse_of_a_graph_is_a_capture_error():
    x, graph = ones(3), api.Graph()
    with pytest.raises(ab.CaptureError, match="without a preceding successful capture"):
        graph.replay()
    with pytest.raises(ab.CaptureError, match="non-default stream"):
        graph.capture_begin()
    with pytest.raises(ab.CaptureError, match="no capture in progress"):
        graph.capture_end()
    with api.graph(graph, pool=api.graph_pool_handle()):
        x.neg()
    with pytest.raises(ab.CaptureError, match="already holds a capture"), api.graph(graph):
        pass
    graph.reset()
    with api.graph(graph):
        y = x.neg()
    graph.replay()
    assert y.tolist() == [-1] * 3


def test_freeing_a_graph_ends_its_open_capture():
    x = ones(3)
    api.synchronize()
    with api.Stream():
        graph = api.Graph()
        graph.capture_begin()
        x.neg()
        del graph
        assert not api.is_current_stream_capturing() and x.neg().tolist() == [-1] * 3


def test_the_statistics_follow_a_tensor():
    gc.collect()
    api.empty_cache(), api.reset_peak_memory_stats()
    allocated, reserved = api.memory_allocated(), api.memory_reserved()
    x = ab.empty(30 * MIB, dtype=ab.uint8, device=DEVICE)
    assert 30 * MIB <= api.memory_allocated() - allocated <= 32 * MIB
    free, total = api.mem_get_info()
    assert free <= total - api.memory_reserved() and api.get_device_name()
    del x
    assert api.memory_allocated() == allocated and api.memory_reserved() >= 30 * MIB
    assert api.memory_stats()["allocated_bytes.all.peak"] == api.max_memory_allocated() >= allocated + 30 * MIB
    api.empty_cache(), api.reset_peak_memory_stats(), api.reset_accumulated_memory_stats()
    assert api.memory_reserved() <= reserved and api.max_memory_allocated() == allocated
    assert api.memory_stats_as_nested_dict()["allocated_bytes"]["all"]["freed"] == 0


def test_garbage_is_collected_before_the_device_is_declared_full():
    gc.collect()
    api.empty_cache()
    most = api.mem_get_info()[0] * 6 // 10
    gc.disable()
    try:
        for _ in range(3):
            cycle = [ab.empty(most, dtype=ab.uint8, device=DEVICE)]
            cycle.append(cycle)
            del cycle
        kept = ab.empty(most, dtype=ab.uint8, device=DEVICE)
        with pytest.raises(ab.OutOfMemoryError):
            ab.empty_like(kept)
    finally:
        gc.enable()


def test_a_saved_state_carries_the_stream_to_another_thread():
    side, seen = api.Stream(), []
    with side:
        state = raw.thread_state_save()
    thread = threading.Thread(target=lambda: (raw.thread_state_restore(state), seen.append(api.current_stream())))
    thread.start(), thread.join()
    assert seen == [side]


def test_an_optimisers_saved_state_takes_no_memory_on_the_device():
    weight = ones(MIB // 4).requires_grad_()
    optimizer = ab.optim.AdamW([weight])
    weight.sum().backward()
    optimizer.step()
    before = api.memory_allocated()
    saved = optimizer.state_dict()
    assert api.memory_allocated() == before
    optimizer.step()
    assert saved["state"][0]["exp_avg"][0].item() == pytest.approx(0.1)
    optimizer.load_state_dict(saved)
    assert optimizer.state[weight]["exp_avg"].device == weight.device


def test_a_captured_step_that_would_reset_the_optimisers_state_is_refused():
    weight = ones(2).requires_grad_()
    weight.grad = ones(2)
    optimizer = ab.optim.SGD([weight], momentum=0.5)
    with pytest.raises(ab.Error, match="take a step before the capture"), api.graph(api.Graph()):
        weight.grad.neg(), optimizer.step()


def test_streams_of_two_types_do_not_mix():
    host = ab.get_device_module("cpu").current_stream()
    for call in (api.Event().record, api.Stream().wait_stream, api.stream):
        with pytest.raises(ab.ValueError, match="cpu"):
            call(host)
    with pytest.raises(ab.UnavailableError, match=f"there is no {DEVICE}:100"):
        api.Stream(100)
