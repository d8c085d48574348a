"""What a card refuses warns once, or is an error in strict mode; and the host waits where a card's does."""

import json
import warnings
from functools import partial

import pytest
from npu_tensors import aten, full, here, strict
from support import atenbind, python

import atenbind as ab
from atenbind import npu
from atenbind.generated.python import raw


def doubles(*shape):
    return aten.ones(shape, dtype=ab.float64, device="npu")


def whole(*shape):
    return aten.ones(shape, dtype=ab.int64, device="npu")


def captured(work):
    with npu.graph(graph := npu.NPUGraph()):
        work()
    return graph


def ranked(rank):
    return aten.ones([2] * rank).npu()


def gated(norm_type):
    return ab.ops.npu.npu_moe_gating_top_k(ranked(2).requires_grad_(), 1, norm_type=norm_type)[0].sum()


REFUSED = {
    "aten::neg .* 'self' has 9 dimensions, but a card takes at most 8": lambda: ranked(9).neg(),
    "aten::copy_ .* has 9 dimensions": lambda: ranked(9).transpose(0, 8).contiguous(),
    "aten::matmul .* has 7 dimensions, but a card takes at most 6": lambda: ranked(7) @ ranked(2),
    "aten::expm1 .* 'self' is float64": lambda: doubles(2).expm1(),
    "aten::repeat_interleave .* is float64": lambda: doubles(2).repeat_interleave(2),
    "gating_top_k_backward .* 'norm_type' is 0": lambda: gated(0).backward(),
    "aten::tanh .* is complex": lambda: ab.tensor([1j], device="npu").tanh(),
    "aten::index .* 'self' is complex64": lambda: ab.tensor([1j], device="npu")[ab.tensor([0], device="npu")],
    "aten::mm .* 'self' is int64, .* 910B has no kernel .ops-nn [0-9a-f]{9}, ": lambda: whole(2, 2).mm(whole(2, 2)),
    "aten::cat .* 'tensors' has 9 dimensions": lambda: aten.cat([ranked(9)] * 2),
    "aten::ones .* 'dtype' is complex64": lambda: aten.ones([2], dtype=ab.complex64, device="npu"),
    "aten::arange .* is int8": lambda: aten.arange(3, dtype=ab.int8, device="npu"),
    "aten::_to_copy .* 'dtype' is float8_e5m2": lambda: ranked(1).to(ab.float8_e5m2),
    "aten::_to_copy .* 'self' is float8_e5m2": lambda: ranked(1).copy_(aten.ones([2]).to(ab.float8_e5m2).npu()),
    "npu_gelu_mul .* 2 to 8 dimensions": lambda: ab.ops.npu.npu_gelu_mul(ranked(1)),
    "npu_rotary_mul .* below 1000": lambda: ab.ops.npu.npu_rotary_mul(full(1, 1000, 1, 2), *[full(1, 1, 1, 2)] * 2),
    "npu_sim_exponential_.* cannot capture": lambda: captured(partial(ab.ops.npu.npu_sim_exponential_, full(1))),
    "aten::contiguous .* channels_last": lambda: ranked(4).contiguous(memory_format=ab.channels_last),
    "aten::empty .* channels_last": lambda: aten.empty([2] * 4, device="npu", memory_format=ab.channels_last),
    "'attn_mask' is float32": lambda: aten.scaled_dot_product_attention(*[ranked(4).to(ab.float16)] * 3, ranked(2)),
    "aten::bernoulli.* cannot capture": lambda: captured(full(0.5).bernoulli),
    "aten::randperm.* cannot capture": lambda: captured(lambda: aten.randperm(4, device="npu")),
    "manual_seed .* during a graph capture": lambda: captured(lambda: npu.manual_seed(npu.initial_seed() + 1)),
    "aten::lgamma .* fallback to the CPU .* capture": lambda: captured(full(1).lgamma),
    "empty_cache .* capture forbids": lambda: captured(npu.empty_cache),
    "expandable_segments with": lambda: npu.set_allocator_settings("expandable_segments:True,max_split_size_mb:64"),
}
TAKEN = {
    "eight dimensions": lambda: ranked(8).neg(),
    "a view of ten": lambda: ranked(10).transpose(0, 9),
    "ten dimensions to the host": lambda: ranked(10).cpu(),
    "matmul of six": lambda: ranked(6) @ ranked(2),
    "float64 arithmetic": lambda: (doubles(2) + doubles(2)).cos().sum(),
    "softmax gating, and the gradient of sigmoid gating": lambda: (gated(0), gated(1).backward()),
    "the gradient of a complex stft": lambda: (
        aten.stft(aten.ones([10], dtype=ab.complex64).npu().requires_grad_(), 8).abs().sum().backward()
    ),
    "a running total of booleans": lambda: (full(1) > 0).cumsum(0),
    "a float64 scalar beside the operands": lambda: full(1).masked_fill(full(1) > 0, doubles()),
    "float8 that is only moved": lambda: aten.ones([2]).to(ab.float8_e5m2).npu().clone().cpu(),
    "a gradient for which op-plugin has its own formula": lambda: (
        full(3, 2, 2).requires_grad_().renorm(2, 0, 1).sum().backward()
    ),
    "dropout in a capture": lambda: captured(lambda: aten.dropout(aten.ones([4], device="npu"), 0.5, True)),
}


@pytest.mark.filterwarnings("ignore:NPU")
@pytest.mark.parametrize("message", REFUSED)
def test_what_a_card_refuses_is_an_error_only_when_strict(message):
    with strict(), pytest.raises(ab.Error, match=f"NPU limit: .*{message}") as caught:
        REFUSED[message]()
    assert f" at {__file__}:" in str(caught.value)
    REFUSED[message]()


@pytest.mark.parametrize("name", TAKEN)
def test_what_a_card_takes_is_not_reported(name):
    raw.npu_account(clear=True)
    with strict():
        TAKEN[name]()
    assert json.loads(raw.npu_account())["limits"] == []


def test_a_limit_warns_once_and_is_counted_each_time():
    raw.npu_account(clear=True)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        values = [doubles(2).frac().tolist() for _ in range(3)]
        npu.set_limit_mode("off")
        doubles(2).trunc()
    assert values == [[0, 0]] * 3
    assert len(caught) == 1 and f"aten::frac at {here(-4)}: argument 'self'" in str(caught[0].message)
    assert [finding["count"] for finding in json.loads(raw.npu_account())["limits"]] == [3]


def test_operators_whose_limits_are_not_known_are_listed():
    raw.npu_account(clear=True)
    full(0.5).logit().neg()
    assert [finding["message"] for finding in json.loads(raw.npu_account())["unknown_limits"]] == ["aten::logit"]


def host_waits(work):
    """Whether, after `work` on a side stream, the host knows that the stream's earlier work is done."""
    x = full(1)
    with npu.Stream():
        x.neg_()
        work()
    try:
        x.neg()
    except ab.RaceError:
        return False
    finally:
        npu.synchronize()
    return True


@pytest.mark.filterwarnings("ignore:NPU fallback")
def test_the_host_waits_where_a_card_makes_it():
    x, row, scalar, mask = full(1, 4, 3), full(2, 3), full(2)[0], full(1) > 0
    npu.synchronize()
    assert host_waits(npu.empty_cache)
    assert host_waits(lambda: row.copy_(aten.ones([3]), non_blocking=True))
    assert host_waits(lambda: aten.ones([3]).copy_(row, non_blocking=True))
    assert host_waits(lambda: x.__setitem__(mask, row))
    assert host_waits(lambda: x.__setitem__(mask, scalar))
    assert host_waits(x.lgamma)
    assert not host_waits(lambda: x.__setitem__(mask, 0))
    assert not host_waits(lambda: row.copy_(aten.ones([3]).pin_memory(), non_blocking=True))


@pytest.mark.filterwarnings("ignore:NPU fallback")
def test_a_fallback_is_no_error_and_shows_in_the_timeline():
    x = full(3)
    with strict(), npu.timeline() as timeline:
        x.digamma().neg()
    categories = {event["name"]: event.get("cat") for event in timeline.events()}
    assert (categories["aten::digamma"], categories["aten::neg"]) == ("cpu_fallback", "kernel")


def test_a_replay_into_memory_that_has_a_new_owner_is_refused(empty_device):
    x, buffer = full(1, 256), full(0, 256)
    graph = captured(lambda: buffer.copy_(x))  # noqa: F821
    with strict():
        graph.replay()
        del buffer
        tenant = full(5, 256)
        with pytest.raises(ab.Error, match=r"aten::copy_ at .* has been freed, and whose memory now belongs"):
            graph.replay()
    assert tenant.tolist() == [5] * 256


def test_a_forked_child_and_the_environment(tmp_path):
    script = tmp_path / "fork.py"
    script.write_text(
        "import os, atenbind as ab\n"
        "def child():\n"
        "    if os.fork() == 0:\n"
        "        try: print(ab.tensor([1.0], device='npu').item(), flush=True)\n"
        "        except ab.Error as error: print(error, flush=True)\n"
        "        os._exit(0)\n"
        "    os.wait()\n"
        "ab.npu.init(); child(); x = ab.tensor([1.0], device='npu'); child()\n"
        "try: x.lgamma()\n"
        "except ab.Error as error: print(error)\n"
    )
    fresh, used, fallback = atenbind(
        "run", "--strict", script, env={"TORCH_NPU_FALLBACK_CPU_DISABLE": 1}
    ).stdout.splitlines()
    assert fresh == "1.0" and f"NPU limit: fork at {script}:4" in used and "forbids the CPU fallback" in fallback


def test_settings_that_a_card_tolerates():
    code = "from atenbind import npu; print(len({npu.Stream() for _ in range(40)}), npu.settings()['environment'])"
    options = "expandable_segments:True,pinned_use_background_threads:True,segment_size_mb:40"
    done = python(code, env={"STREAMS_PER_DEVICE": 5, "PYTORCH_ALLOC_CONF": options})
    assert done.stdout.startswith("32 ") and options in done.stdout and "32 is used" in done.stderr
