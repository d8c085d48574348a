"""What the device and autograd see of a kernel."""

import gc

import pytest
import torch
from npu_harness import INT8, call, close, int32, ones, randn, same, to_npu, to_torch, zeros
from support import python

import atenbind as ab

npu = ab.ops.npu


def attention_inputs():
    return [x.requires_grad_() for x in to_npu(list(randn(3, 1, 2, 256, 16)))]


def in_place_calls():
    """For each operator that writes an argument: a call, and a tensor that it writes."""
    head, angle = to_npu([randn(1, 1, 1, 64, dtype=torch.float16), ones(1, 1, 1, 64, dtype=torch.float16)])
    cache, kv, latent = to_npu([zeros(1, 1, 1, 64), ones(1, 1, 1, 576, dtype=torch.float16), zeros(1, 1, 1, 512)])
    slot, index, token, gamma = to_npu(int32([0])), to_npu(torch.tensor([[0]])), head[0], kv[0, 0, 0, :512]
    one, rows = slot + 1, cache[0]
    return cache, {
        "apply_rotary": lambda: npu.npu_apply_rotary_pos_emb(head, cache, angle, angle),
        "rope_cache": lambda: npu.npu_kv_rmsnorm_rope_cache(kv, gamma, angle, angle, index, cache, latent),
        "scatter_cache": lambda: npu.npu_scatter_pa_kv_cache(token, token, cache, angle, slot, cache_mode="Norm"),
        "gather_cache": lambda: npu.npu_gather_pa_kv_cache(head, head, index, one, rows, angle[0]),
        "scatter_nd": lambda: npu.npu_scatter_nd_update_(cache, index, head),
        "list": lambda: npu.npu_scatter_list_([cache], slot, head.unsqueeze(0)),
        "atb_cache": lambda: ab.ops.atb._npu_reshape_and_cache_siso(token, cache, slot),
        "out": lambda: npu.npu_transpose.out(head, [0, 1, 2, 3], out=cache),
    }


WRITERS = ["apply_rotary", "rope_cache", "scatter_cache", "gather_cache", "scatter_nd", "list", "atb_cache", "out"]


@pytest.fixture(autouse=True)
def _idle():
    yield
    ab.npu.synchronize()


@pytest.mark.parametrize("name", WRITERS)
def test_the_race_checker_sees_in_place_operators_write(name):
    written, calls = in_place_calls()
    side = ab.npu.Stream()
    ab.npu.synchronize()
    with ab.npu.stream(side):
        written.sum()
    with pytest.raises(ab.RaceError, match=r"(npu|atb)::"):
        calls[name]()
    ab.npu.current_stream().wait_stream(side)
    calls[name]()


@pytest.mark.parametrize("name", WRITERS)
def test_a_capture_leaves_the_written_argument_alone_until_replay(name):
    written, calls = in_place_calls()
    written.fill_(3)
    graph = ab.npu.NPUGraph()
    with ab.npu.graph(graph):
        calls[name]()
    assert (to_torch(written) == 3).all()
    graph.replay()
    assert (to_torch(written) != 3).any()


@pytest.mark.parametrize("name", WRITERS)
def test_autograd_notices_that_a_saved_tensor_was_written(name):
    written, calls = in_place_calls()
    loss = (to_npu(zeros(64)).requires_grad_() * written).sum()
    calls[name]()
    with pytest.raises(ab.Error, match="modified by an inplace operation"):
        loss.backward()


def test_a_replayed_backward_pass_drops_what_its_forward_pass_dropped():
    x, zero, weights = to_npu(zeros(1, 64).float()).requires_grad_(), to_npu(zeros(1, 64).float()), randn(1, 64)
    seed, graph, masks = to_npu(weights), ab.npu.NPUGraph(), []
    with ab.npu.graph(graph):
        mask, _, dropped = npu.npu_dropout_with_add_softmax(x, zero, 1, 0.5, -1)
        [grad] = ab.grad(dropped, x, seed)
    for _ in range(2):
        graph.replay()
        masks.append(to_torch(mask)[:64])
        upstream = weights * masks[-1] * 2
        close(to_torch(grad), (upstream - upstream.mean()) / 64, torch.float32)
    assert not torch.equal(*masks)


def test_dropout_follows_the_devices_generator_alone():
    inputs, before = attention_inputs(), torch.get_rng_state()

    def seeded(seed):
        ab.npu.manual_seed(seed)
        return to_torch(npu.npu_fusion_attention(*inputs, 2, "BNSD", keep_prob=0.5)[0])

    assert torch.equal(seeded(1), seeded(1))
    assert not torch.equal(seeded(1), seeded(2))
    assert torch.equal(before, torch.get_rng_state())


def test_only_results_are_charged_and_each_pass_is_one_operator():
    inputs = attention_inputs()
    seed = inputs[0].detach()

    def requested(field):
        return ab.npu.memory_stats()[f"requested_bytes.all.{field}"]

    gc.collect()
    ab.npu.reset_peak_memory_stats()
    before = requested("current")
    with ab.npu.timeline() as timeline:
        results = npu.npu_fusion_attention(*inputs, 2, "BNSD")
        grads = ab.grad(results[0], inputs, seed)
    names = [event["name"] for event in timeline.events() if event.get("cat") == "kernel"]
    assert names == ["npu::npu_fusion_attention", "atenbind::npu_fusion_attention_backward"]
    assert requested("peak") - before == sum(x.nbytes for x in [*results[:4], *grads])


@pytest.mark.parametrize("on_cpu", [["gamma"], ["self"], ["self", "gamma"]])
def test_a_cpu_tensor_is_rejected_by_name(on_cpu):
    arguments = {name: ab.tensor([1.0], device="cpu" if name in on_cpu else "npu") for name in ["self", "gamma"]}
    with pytest.raises(ValueError, match=f"{on_cpu[0]} must be on an npu device, but is on cpu"):
        npu.npu_rms_norm(**arguments)


def test_a_cpu_tensor_is_rejected_in_a_list_and_as_a_scalar():
    x = to_npu(ones(2, 2))
    with pytest.raises(ValueError, match="weight must be on an npu device"):
        npu.npu_grouped_matmul([x, x], [x, x.cpu()])
    with pytest.raises(ValueError, match="scales must be on an npu device"):
        npu.npu_quantize(x, ab.tensor(1.0), None, INT8)


def test_a_rejected_call_writes_nothing():
    x = to_npu(zeros(3))
    with pytest.raises(ValueError, match="indices"):
        npu.npu_scatter_nd_update_(x, *to_npu([int32([[0], [3]]), ones(2, dtype=torch.float16)]))
    assert x.tolist() == [0, 0, 0]


def test_an_operator_without_a_gradient_upstream_has_none_here():
    x = to_npu(randn(2, 4)).requires_grad_()
    y = npu.npu_add_rms_norm(x, x, x[0])[0]
    with pytest.raises(ab.Error, match="derivative for npu::npu_add_rms_norm is not implemented"):
        y.sum().backward()


def test_only_the_listed_arguments_and_results_take_part_in_the_gradient():
    x, gamma = to_npu(randn(2, 4)), to_npu(randn(4)).requires_grad_()
    y, rstd = npu.npu_rms_norm(x, gamma)
    assert (y.requires_grad, rstd.requires_grad) == (True, False)
    y.sum().backward()
    close(to_torch(gamma.grad), to_torch((x * rstd).sum(0)), torch.float32)
    assert not npu.npu_softmax_cross_entropy_with_logits(x, gamma.expand([2, 4])).requires_grad
    with ab.no_grad():
        assert not npu.npu_rms_norm(x, gamma)[0].requires_grad


def test_a_second_derivative_is_refused_rather_than_wrong():
    x = to_npu(randn(4)).requires_grad_()
    [grad] = ab.grad(npu.npu_gelu(x).sum(), x, create_graph=True)
    with pytest.raises(NotImplementedError, match="second derivative"):
        (grad * x).sum().backward()


def test_an_input_changed_before_the_backward_pass_is_an_error():
    x = to_npu(randn(4)).requires_grad_() * 1
    y = npu.npu_gelu(x)
    x.add_(1)
    with pytest.raises(ab.Error, match="modified by an inplace operation"):
        y.sum().backward()


def test_the_callers_saved_tensor_hooks_see_the_inputs_and_not_the_recomputation():
    x, packed = to_npu(randn(3, 8)).requires_grad_(), []
    with torch.autograd.graph.saved_tensors_hooks(lambda t: packed.append(t.shape) or t, lambda t: t):
        npu.npu_swiglu(x).sum().backward()
    assert packed == [(3, 8)]


def test_kernels_run_in_inference_mode():
    x = randn(1, 1, 1, 64)
    with ab.inference_mode():
        query, _ = call("npu_apply_rotary_pos_emb", x, x, ones(1, 1, 1, 64) * 2, x * 0)
    same(query, x * 2)


def test_a_layer_with_more_ranks_can_reduce_the_product():
    done = python("""
        import torch
        import atenbind as ab

        x = ab.tensor([[1, 2]], dtype=ab.float16, device="npu")
        library = torch.library.Library("atenbind", "IMPL")

        def three_equal_ranks(mine, hcom):
            print(hcom)
            return mine * 3, 0

        library.impl("exchange", three_equal_ranks, "CPU")
        print(ab.ops.npu.npu_mm_all_reduce_base(x, x.t(), "group").item())
    """)
    assert done.stdout.split() == ["group", "15.0"]
