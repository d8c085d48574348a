"""The caching allocator's arithmetic, and running out."""

import itertools
import resource
from pathlib import Path

import pytest
from hypothesis import given, settings, strategies as st
from npu_tensors import MIB, all_nan, aten, full, raw
from support import FULL

import atenbind as ab
from atenbind import npu
from atenbind.runtime.python.native import check, lib

pytestmark = pytest.mark.usefixtures("empty_device")


@pytest.mark.parametrize(
    ("request_", "block", "segment"),
    [
        (0, 0, 0),
        (1, 512, 2 * MIB),
        (480, 512, 2 * MIB),
        (481, 1024, 2 * MIB),
        (MIB - 32, MIB, 2 * MIB),
        (MIB, MIB + 512, 20 * MIB),
        (10 * MIB - 544, 10 * MIB - 512, 20 * MIB),
        (10 * MIB, 10 * MIB + 512, 12 * MIB),
        # Less than 1 MiB would be left, which a large block keeps.
        (11 * MIB, 12 * MIB, 12 * MIB),
    ],
)
def test_sizes_are_padded_and_rounded_as_on_a_card(request_, block, segment):
    x = raw(request_)
    assert (npu.memory_allocated(), npu.memory_reserved()) == (block, segment)
    assert npu.memory_stats()["requested_bytes.all.current"] == request_
    free, total = npu.mem_get_info()
    assert total - free == segment
    del x
    assert (npu.memory_allocated(), npu.max_memory_allocated(), npu.memory_reserved()) == (0, block, segment)
    npu.empty_cache()
    assert (npu.memory_reserved(), npu.max_memory_reserved()) == (0, segment)


def test_the_statistics_have_every_documented_key():
    pooled = ["allocation", "segment", "active", "inactive_split"]
    pooled += [f"{name}_bytes" for name in ("allocated", "reserved", "active", "inactive_split", "requested")]
    groups = [f"{name}.{pool}" for name in pooled for pool in ("all", "small_pool", "large_pool")]
    groups += ["oversize_allocations", "oversize_segments"]
    keys = {f"{group}.{field}" for group in groups for field in ("current", "peak", "allocated", "freed")}
    keys |= {"max_split_size", "num_alloc_retries", "num_ooms", "num_sync_all_streams", "num_oom_rejections"}
    assert set(npu.memory_stats()) == keys | {"num_device_alloc", "num_device_free"}


def test_the_summary_is_a_table_of_the_statistics():
    _kept = raw(3 * MIB - 32)
    lines = npu.memory_summary().splitlines()
    assert len({len(line) for line in lines}) == 1
    assert [cell.strip() for cell in next(line for line in lines if "Allocated memory" in line).split("|")[2:6]] == [
        *["3072 KiB"] * 3,
        "0 B",
    ]
    assert "from small pool" not in npu.memory_summary(abbreviated=True)


def test_results_are_charged_and_scratch_is_not():
    x = full(1, 8, 3, 32, 32)
    weight = full(1, 4, 3, 3, 3)
    before = npu.memory_allocated()
    y = aten.conv2d(x, weight)
    assert npu.max_memory_allocated() - before == -(-(y.nbytes + 32) // 512) * 512


def test_an_out_tensor_that_grows_is_charged_and_survives_a_refusal():
    npu.set_memory_capacity(4 * MIB)
    x, out = full(1, 1000), aten.empty([0], device="npu")
    aten.add.out(x, x, out=out)
    assert (out.tolist(), npu.memory_allocated()) == ([2] * 1000, 2 * 4096)
    with pytest.raises(ab.OutOfMemoryError):
        aten.add.out(x, x[:, None], out=out.resize_([0]))
    assert out.resize_([1000]).copy_(x).sum().item() == 1000
    assert npu.memory_allocated() == 2 * 4096


def test_blocks_are_reused_only_on_their_own_stream():
    raw(100)
    raw(100)
    assert npu.memory_reserved() == 2 * MIB
    with npu.Stream():
        raw(100)
    assert npu.memory_reserved() == 4 * MIB


@pytest.mark.parametrize("erased", [False, True])
def test_record_stream_holds_a_block_until_that_stream_has_passed(erased):
    x, side = full(1), npu.Stream()
    with side:
        x.neg()
    x.record_stream(side)
    if erased:
        check(lib.ab_npu_erase_stream(x._pointer, side._pointer))
    del x
    raw(1)
    assert npu.memory_stats()["active_bytes.all.current"] == (0 if erased else 512)
    side.synchronize()
    raw(1)
    assert npu.memory_stats()["active_bytes.all.current"] == 0


def test_running_out_gives_the_documented_error_and_leaves_the_device_usable():
    npu.set_memory_capacity(64 * MIB)
    kept = raw(40 * MIB)
    with pytest.raises(ab.OutOfMemoryError) as caught:
        raw(30 * MIB)
    assert (
        "NPU out of memory. Tried to allocate 32.00 MiB (NPU 1; 64.00 MiB total capacity; 40.00 MiB already allocated; "
        "40.00 MiB current active; 22.00 MiB free; 42.00 MiB reserved in total by PyTorch)"
    ) in str(caught.value)
    caught.match("max_split_size_mb")
    del kept
    assert raw(50 * MIB).fill_(1)[-1].item() == 1
    assert (npu.memory_stats()["num_ooms"], npu.memory_stats()["num_alloc_retries"]) == (1, 2)


def test_the_fraction_limits_what_is_reserved():
    npu.set_memory_capacity(64 * MIB)
    npu.set_per_process_memory_fraction(0.25)
    with pytest.raises(ab.OutOfMemoryError, match=r"64.00 MiB free; 16.00 MiB allowed; 0 bytes reserved"):
        raw(2 * MIB)


def test_a_small_device_survives_a_thousand_discarded_tensors_even_in_cycles():
    npu.set_memory_capacity(64 * MIB)
    for step in range(1000):
        garbage = [raw(8 * MIB)]
        if step < 30:
            garbage.append(garbage)
    assert npu.memory_stats()["num_ooms"] == 0


@pytest.mark.parametrize(
    "attempt",
    [
        lambda: raw(1 << 45),
        lambda: raw(1 << 61),
        lambda: full(1, 30_000, 1) + full(1, 30_000),
        lambda: full(1, 30_000, 2) @ full(1, 2, 30_000),
        lambda: aten.upsample_nearest2d(full(1, 1, 1, 2, 2), [30_000, 30_000]),
        lambda: aten.conv1d(full(1, 1, 1, 30_000), full(1, 30_000, 1, 1)),
        lambda: aten.conv_transpose2d(full(1, 1, 1, 2, 2), full(1, 1, 1, 1, 1), stride=[30_000, 30_000]),
        lambda: aten.embedding(full(1, 1, 30_000), aten.zeros([30_000], dtype=ab.int64, device="npu")),
        lambda: aten.tril_indices(1 << 24, 1 << 24, device="npu"),
        lambda: aten.eye(30_000, device="npu"),
        lambda: aten.arange(1 << 29, device="npu"),
        lambda: aten.linspace(0, 1, 1 << 30, device="npu"),
        lambda: aten.randperm(1 << 29, device="npu"),
        lambda: aten.hann_window(1 << 30, device="npu"),
        lambda: aten.kaiser_window(1 << 30, device="npu"),
        lambda: full(1).repeat([1 << 28]),
        lambda: aten.one_hot(ab.tensor([0, 1], device="npu"), 1 << 28),
        lambda: aten.constant_pad_nd(full(1), [0, 1 << 30]),
        lambda: aten.replication_pad1d(full(1, 1, 4), [0, 1 << 30]),
        lambda: aten.cat([full(1, 1 << 20)] * 1000),
        lambda: aten.add(full(1, 30_000, 1), full(1, 30_000), out=full(1, 0)),
        lambda: ab.ops.npu.npu_pad(full(1, 2, 2), [0, 30_000, 0, 30_000]),
        lambda: ab.ops.npu.npu_one_hot(aten.zeros([30_000], dtype=ab.int32, device="npu"), depth=30_000),
    ],
)
def test_an_absurd_request_is_refused_before_the_host_supplies_it(attempt):
    npu.set_memory_capacity(64 * MIB)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    with pytest.raises(ab.OutOfMemoryError, match="NPU out of memory"):
        attempt()
    assert resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - peak < 500_000


def test_a_small_device_limits_neither_the_cpu_nor_modest_scratch():
    npu.set_memory_capacity(4 * MIB)
    with pytest.raises(ab.OutOfMemoryError):
        aten.eye(30_000, device="npu")
    assert aten.empty([1 << 30], dtype=ab.uint8).numel() == 1 << 30
    # The kernel converts its input to a temporary of 8 MB.
    assert raw(1_000_000).fill_(1).sum().item() == 1_000_000


def test_fresh_memory_is_poisoned():
    for dtype in (ab.float16, ab.bfloat16, ab.float32, ab.float64):
        assert all_nan(aten.empty([5], dtype=dtype, device="npu"))
    grown = full(1, 2).resize_([4])
    assert grown[:2].tolist() == [1, 1]
    assert all_nan(grown[2:])


def test_a_cache_larger_than_the_host_can_be_allocated_and_used_in_part():
    cache = aten.empty([50, 1 << 28], device="npu")
    cache[37, 5:8] = 2
    assert cache[37, 5:8].tolist() == [2] * 3
    assert all_nan(cache[:, 8])


def test_many_small_tensors_that_are_never_written_cost_the_host_little():
    def resident():
        return int(Path("/proc/self/statm").read_text().split()[1]) * 4096

    before = resident()
    weights = [raw(2 * MIB) for _ in range(200)]
    assert resident() - before < 100 * MIB and weights[-1][:2].tolist() == [255] * 2


def test_a_pool_keeps_its_memory_until_it_is_dropped():
    pool = npu.MemPool()
    with npu.use_mem_pool(pool):
        raw(100)
    raw(100)
    assert sorted(tuple(segment["segment_pool_id"]) for segment in npu.memory_snapshot() if segment["device"] == 1) == [
        (0, 0),
        pool.id,
    ]
    npu.empty_cache()
    assert npu.memory_reserved() == 2 * MIB
    del pool
    npu.empty_cache()
    assert npu.memory_reserved() == 0


def test_raw_memory_is_charged_and_freed_once():
    pointer = npu.caching_allocator_alloc(1000)
    assert npu.memory_allocated() == 1536
    npu.caching_allocator_delete(pointer)
    assert npu.memory_allocated() == 0
    with pytest.raises(ValueError, match="pointer"):
        npu.caching_allocator_delete(pointer)


@pytest.mark.parametrize(
    ("options", "sizes", "allocated", "reserved"),
    [
        ("", [60, 12], 12 * MIB + 512, 62),
        ("max_split_size_mb:32", [60, 12], 12 * MIB + 512, 62 + 14),
        ("expandable_segments:True", [30, 50], 50 * MIB + 512, 60),
        ("roundup_power2_divisions:4", [16], 20 * MIB, 20),
        ("roundup_power2_divisions:[8:1, >:2]", [16], 24 * MIB, 24),
        ("garbage_collection_threshold:0.1", [60, 70], 70 * MIB + 512, 72),
    ],
)
def test_allocator_options_change_what_is_reserved(options, sizes, allocated, reserved):
    npu.set_memory_capacity(512 * MIB)
    npu.set_per_process_memory_fraction(0.5)
    npu.set_allocator_settings(options)
    for size in sizes[:-1]:
        raw(size * MIB)
    _kept = raw(sizes[-1] * MIB)
    assert (npu.memory_allocated(), npu.memory_reserved()) == (allocated, reserved * MIB)


@pytest.mark.parametrize(
    "options", ["max_split_size_mb:3", "expandable_segments:yes", "colour:red", "max_split_size_mb"]
)
def test_a_bad_allocator_option_is_named(options):
    with pytest.raises(ValueError, match=options.partition(":")[0]):
        npu.set_allocator_settings(options)


def segments():
    return [segment for segment in npu.memory_snapshot() if segment["device"] == 1]


def check_books(requests):
    stats, blocks = npu.memory_stats(), []
    for segment in segments():
        address = segment["address"]
        for block in segment["blocks"]:
            assert (block["address"], block["size"] % 512) == (address, 0)
            address += block["size"]
        assert address - segment["address"] == segment["total_size"]
        assert not any(a["state"] == b["state"] == "inactive" for a, b in itertools.pairwise(segment["blocks"]))
        split = len(segment["blocks"]) > 1 and not segment["is_expandable"]
        blocks += [block | {"split": split} for block in segment["blocks"]]
    assert all(a["address"] + a["size"] <= b["address"] for a, b in itertools.pairwise(blocks))

    live = [block for block in blocks if block["state"] == "active_allocated"]
    assert sorted(block["requested_size"] for block in live) == sorted(requests)
    assert all(block["size"] >= block["requested_size"] + 32 for block in live)
    for name, chosen in {
        "allocated": live,
        "reserved": blocks,
        "active": [block for block in blocks if block["state"] != "inactive"],
        "inactive_split": [block for block in blocks if block["state"] == "inactive" and block["split"]],
    }.items():
        figure = f"{name}_bytes.all."
        assert sum(block["size"] for block in chosen) == stats[figure + "current"] <= stats[figure + "peak"]
        assert stats[figure + "allocated"] - stats[figure + "freed"] == stats[figure + "current"]
    assert stats["reserved_bytes.all.current"] <= 64 * MIB


sizes = st.one_of(st.integers(1, 2000), st.integers(MIB // 2, 2 * MIB), st.integers(9 * MIB, 24 * MIB))
actions = st.sampled_from(["allocate"] * 4 + ["free"] * 2 + ["record_stream", "empty_cache"])


@pytest.mark.slow
@settings(max_examples=1000 if FULL else 50)
@given(
    st.sampled_from(["", "expandable_segments:True", "max_split_size_mb:21", "roundup_power2_divisions:4"]),
    st.lists(st.tuples(actions, sizes, st.integers(0, 1)), min_size=10, max_size=40),
)
def test_the_allocator_keeps_its_invariants(options, program):
    npu.set_memory_capacity(64 * MIB)
    npu.set_allocator_settings(options)
    streams, live = [npu.default_stream(), npu.Stream()], []
    for action, size, lane in program:
        if action == "allocate":
            fits = [
                (block["size"], block["address"])
                for segment in segments()
                for block in segment["blocks"]
                if (segment["stream"], segment["segment_type"] == "small")
                == (streams[lane].stream_id, size <= MIB - 32)
                and block["state"] == "inactive"
                and block["size"] >= size + 32
            ]
            settled = npu.memory_stats()["active.all.current"] == len(live)
            try:
                with streams[lane]:
                    live.append(raw(size))
            except ab.OutOfMemoryError:
                assert options or not fits
            if fits and settled and not options:
                taken = {block["address"]: block for segment in segments() for block in segment["blocks"]}
                assert taken[min(fits)[1]]["requested_size"] == size, "the best fit was passed over"
        elif action == "empty_cache":
            npu.empty_cache()
        elif live and action == "free":
            del live[size % len(live)]
        elif live:
            live[size % len(live)].record_stream(streams[lane])
        check_books([tensor.nbytes for tensor in live])
    live.clear()
    npu.empty_cache()
    assert not [key for key, value in npu.memory_stats().items() if value and key.endswith(".current")]
