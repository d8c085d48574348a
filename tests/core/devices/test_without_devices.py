"""The device API on the CPU, on a device that is absent, and before the simulator has started."""

import pytest
from support import python

import atenbind as ab


def test_code_for_two_streams_runs_on_the_cpu():
    cpu = ab.get_device_module("cpu")
    side, event = cpu.Stream(), cpu.Event()
    with cpu.stream(side), cpu.device("cpu"):
        batch = cpu.pin_memory(ab.ones(2))
        event.record()
    cpu.current_stream().wait_event(event)
    cpu.current_stream().wait_stream(side)
    cpu.empty_cache(), cpu.synchronize()
    assert event.query() and side.query() and side == cpu.default_stream() and batch.tolist() == [1, 1]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: ab.get_device_module("cpu").Graph(), "cpu backend .* has no graphs"),
        (lambda: ab.get_device_module("cpu").memory_allocated(), "has no caching allocator"),
        (lambda: ab.get_device_module("cpu").Event(enable_timing=True), "no timing"),
        (lambda: ab.get_device_module("cpu").Stream().native_handle, "native handle"),
        (lambda: ab.mps.Stream(), "there is no mps"),
        (lambda: ab.mps.mem_get_info(), "there is no mps"),
    ],
)
def test_what_a_device_lacks_is_unavailable_by_name(call, words):
    with pytest.raises(ab.UnavailableError, match=words):
        call()


def test_an_absent_device_can_be_seeded_and_emptied_as_in_torch():
    ab.mps.manual_seed(1), ab.mps.manual_seed_all(1), ab.mps.empty_cache()
    assert not ab.mps.is_available()


def test_only_making_something_registers_the_simulator():
    python("""
        import ctypes
        import atenbind as ab
        ab.manual_seed(0)
        is_registered = ctypes.CDLL("libc10.so")._ZN3c1033is_privateuse1_backend_registeredEv
        is_registered.restype = ctypes.c_bool

        npu = ab.npu
        assert npu.is_available() and ab.get_device_module("npu").device_count() == 2
        assert not ab.is_autocast_enabled("npu") and npu.get_device_name() == npu.get_device_properties().name
        assert npu.current_stream() == npu.default_stream() and npu.memory_allocated() == npu.race_count() == 0
        npu.set_device(1), npu.manual_seed(7), npu.synchronize(), npu.empty_cache(), npu.set_limit_mode("error")
        with ab.inference_mode():
            early = [ab.ones(2).pin_memory(), ab.ones(2, pin_memory=True), ab.arange(2.0, pin_memory=True)]
        assert all(one.is_pinned() for one in early) and not ab.ones(2).is_pinned()
        assert early[2].tolist() == [0, 1] and not is_registered() and not npu.is_initialized()

        assert ab.ones(2, device="npu").device == "npu:1" and npu.initial_seed() == 7 and is_registered()
    """)


def test_a_race_on_memory_that_was_pinned_before_the_start_is_reported():
    python("""
        import pytest, atenbind as ab
        source, target = ab.ones(2).pin_memory(), ab.zeros(2, pin_memory=True)
        x = source.to("npu", non_blocking=True)
        source.fill_(2)
        with pytest.raises(ab.RaceError, match="pinned source changed"):
            ab.npu.synchronize()
        target.copy_(x, non_blocking=True)
        with pytest.raises(ab.RaceError, match="read a copy before it completed"):
            target.tolist()
        ab.npu.synchronize()
        assert target.tolist() == [1, 1] and source.is_pinned()
    """)
