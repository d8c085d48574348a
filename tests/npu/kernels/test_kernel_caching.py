"""The fused operators that project, rotate and store tokens, against formulas."""

import pytest
import torch
import torch.nn.functional as F
from npu_harness import (
    agrees,
    call,
    int32,
    integers,
    matches,
    randn,
    rejections,
    same,
    to_npu,
    to_torch,
    uniform,
    zeros,
)

import atenbind as ab


def halves(*shape):
    return randn(*shape, dtype=torch.float16)


def rotated(x, cos, sin):
    first, second = x.chunk(2, -1)
    return x * cos + torch.cat([-second, first], -1) * sin


def normed(x, gamma, eps):
    return F.rms_norm(x, gamma.shape, gamma, eps)


def stored(cache, by_slot, slots, tokens):
    """The exact values that int8 `cache` should round. `by_slot` views it as (blocks, block_size, ...)."""
    exact = cache.double().clone()
    view = by_slot(exact)
    for slot, token in zip(slots, tokens, strict=True):
        view[slot // view.shape[1], slot % view.shape[1]] = token.reshape(view.shape[2:])
    return exact


SPLIT = {"cos": halves(2, 2, 1, 4), "sin": halves(2, 2, 1, 4), "indices": int32([1, 3]), "size_splits": [12, 8, 8]}
SPLIT |= {"k_cache": integers(2, 5, 2, 4), "v_cache": integers(2, 5, 2, 4), "kv_output": True}
SPLIT |= {"scale_k": uniform(8) / 20, "scale_v": uniform(8) / 20, "offset_k": randn(8), "offset_v": randn(8)}
PAGES = {"cache_mode": "page", "indices": int32([7, 0, 4, 9])}
PAST_THE_END = ("indices must hold values in 0..3", {"indices": int32([1, 4])})


def split(a, x):
    q, k, v = x.view(2, 2, 7, 4).split([3, 2, 2], 2)
    q, k = rotated(q, a.cos, a.sin), rotated(k, a.cos, a.sin)
    slots = a.indices if a.cache_mode == "page" else [1, 2, 8, 9]
    a.k_cache = stored(a.k_cache, torch.detach, slots, k.reshape(4, 8) / a.scale_k + a.offset_k)
    a.v_cache = stored(a.v_cache, torch.detach, slots, v.reshape(4, 8) / a.scale_v + a.offset_v)
    return [q, k, v, (a.k_cache, torch.int8), (a.v_cache, torch.int8)]


test_rope_quant = matches(
    "npu_rope_quant_kvcache", SPLIT | {"x": halves(2, 2, 28)}, lambda a: split(a, a.x), PAST_THE_END, PAGES
)
SUMS = {"x": integers(4, 28, dtype=torch.int32), "weight_scale": uniform(28) / 100, "activation_scale": uniform(4)}
SUMS |= {"bias": integers(28, dtype=torch.int32)}


def restored(a):
    scale = a.weight_scale * a.activation_scale[:, None]
    return a.x.view(4, 28) * scale + (a.bias if a.bias.is_floating_point() else a.bias * scale)


test_dequant_rope_quant = matches(
    "npu_dequant_rope_quant_kvcache",
    SPLIT | SUMS | {"x": SUMS["x"].view(2, 2, 28)},
    lambda a: split(a, restored(a)),
    PAST_THE_END,
)
test_dequant_bias = matches(
    "npu_dequant_bias",
    SUMS,
    lambda a: (restored(a), torch.float16),
    ("weight_scale must be bfloat16", {"output_dtype": torch.bfloat16}),
    {"bias": halves(28)},
)


def nz(cache):
    return cache.transpose(1, 2)


def norm_and_store(a):
    q, k, v = a.qkv.view(3, 4, 32).split([2, 1, 1], 1)
    q, k = (
        rotated(normed(x, gamma, 1e-6), a.cos[:, None], a.sin[:, None]) for x, gamma in [(q, a.q_gamma), (k, a.k_gamma)]
    )
    a.q_out = q.flatten(1)
    a.k_cache = stored(a.k_cache, nz, [5, 2], (k / a.k_scale + a.k_offset)[::2])
    a.v_cache = stored(a.v_cache, nz, [5, 2], v[::2])
    return [x.flatten(1) for x in (q, k, v)]


test_qkv_norm = matches(
    "npu_qkv_rms_norm_rope_cache",
    {"qkv": halves(3, 128), "q_gamma": halves(32), "k_gamma": halves(32), "cos": halves(3, 32), "sin": halves(3, 32)}
    | {"index": torch.tensor([5, -1, 2]), "q_out": zeros(3, 64), "k_cache": integers(2, 1, 4, 32)}
    | {"v_cache": halves(2, 2, 4, 16), "qkv_size": [1, 3, 4, 32], "head_nums": [2, 1, 1], "is_output_qkv": True}
    | {"k_scale": uniform(1, 32) / 20, "k_offset": randn(1, 32)},
    norm_and_store,
    ("head_nums must add up", {"head_nums": [1, 1, 1]}),
)

LATENT = {"kv": halves(1, 1, 2, 576), "gamma": halves(512), "cos": halves(1, 1, 2, 64), "sin": halves(1, 1, 2, 64)}
LATENT |= {"index": torch.tensor([3, 0]), "k_cache": zeros(2, 2, 1, 64), "ckv_cache": zeros(2, 2, 1, 512)}
LATENT |= {"cache_mode": "PA", "is_output_kv": True}
test_second_latent_errors = rejections(
    "npu_kv_rmsnorm_rope_cache_v2", LATENT, ("k_cache_dtype .* is not supported", {"k_cache_dtype": 1})
)


def test_the_second_latent_cache_operator_is_the_first_in_another_order():
    k_cache, ckv_cache, k, c = call("npu_kv_rmsnorm_rope_cache", **LATENT)
    same(call("npu_kv_rmsnorm_rope_cache_v2_functional", **LATENT), [k, c, k_cache, ckv_cache])


def projection(number, weight, inputs, outputs):
    parts = {"gamma": halves(inputs), "beta": halves(inputs), "descale": uniform(outputs) / 400}
    return {f"{name}{number}": value for name, value in parts.items()} | {
        weight: integers(outputs, inputs, low=-3, high=4)
    }


PREPROCESS = {"input": halves(3, 64), "gamma2": halves(32), "cos": halves(3, 64), "sin": halves(3, 64)}
PREPROCESS |= projection(0, "wdqkv", 64, 32 + 64 + 96) | projection(1, "wuq", 96, 2 * (8 + 64))
PREPROCESS |= {"wuk": halves(2, 8, 32), "slotmapping": int32([5, 0, 2])}
PREPROCESS |= {"kv_cache": zeros(2, 4, 1, 32), "kv_cache_rope": zeros(2, 4, 1, 64)}
STATIC = {"quant_mode": "per_tensor_quant_asymm", "cache_mode": "int8_nzcache"}
STATIC |= {f"quant_scale{i}": uniform(1).half() / 16 for i in "01"} | {
    f"quant_offset{i}": integers(1, low=-9, high=9) for i in "01"
}
STATIC |= {"bias0": integers(192, dtype=torch.int32), "bias1": integers(144, dtype=torch.int32)}
STATIC |= {"ctkv_scale": uniform(1).half() / 16, "q_nope_scale": uniform(2).half()}
STATIC |= {"kv_cache": zeros(2, 1, 4, 32, dtype=torch.int8), "kv_cache_rope": zeros(2, 4, 4, 16)}
STATIC |= {"wdqkv": PREPROCESS["wdqkv"].view(192, 2, 32).transpose(0, 1)[None]}


def preprocessed(a):
    def product(x, i, weight):
        x = normed(x, getattr(a, f"gamma{i}"), 1e-5) + getattr(a, f"beta{i}")
        if a.quant_mode is None:
            scale = x.abs().amax(1, True) / 127
            return (x / scale).round() @ weight.double().T * getattr(a, f"descale{i}") * scale
        x = (x / getattr(a, f"quant_scale{i}") + getattr(a, f"quant_offset{i}")).round().clamp(-128, 127)
        return (x @ weight.double().T + getattr(a, f"bias{i}")) * getattr(a, f"descale{i}")

    c, k, low = product(a.input, 0, PREPROCESS["wdqkv"]).split([32, 64, 96], 1)
    plain, q = product(low, 1, a.wuq).view(3, 2, 72).split([8, 64], 2)
    absorbed, c = torch.einsum("tnd,ndc->tnc", plain, a.wuk), normed(c, a.gamma2, 1e-5)
    by_slot, dtype = (nz, torch.int8) if a.cache_mode else (torch.detach, torch.float16)
    if a.cache_mode:
        absorbed, c = absorbed * a.q_nope_scale[:, None], c / a.ctkv_scale
    return [
        (absorbed, dtype),
        (stored(a.kv_cache, by_slot, a.slotmapping, c), dtype),
        rotated(q, a.cos[:, None], a.sin[:, None]),
        stored(a.kv_cache_rope, by_slot, a.slotmapping, rotated(k, a.cos, a.sin)),
    ]


test_mla_preprocess = matches(
    "atb::npu_mla_preprocess", PREPROCESS, preprocessed, ("go with cache_mode", {"cache_mode": "int8_nzcache"}), STATIC
)


@pytest.mark.parametrize("changes", [{}, STATIC], ids=["plain", "int8"])
def test_mla_preprocess_leaves_the_other_slots_of_the_caches_that_it_is_given(changes):
    given = {key: to_npu(value) for key, value in (PREPROCESS | changes).items()}
    fresh = to_torch(ab.ops.atb.npu_mla_preprocess(**given))
    outs = [to_npu(torch.ones_like(x)) for x in fresh]
    ab.ops.atb.npu_mla_preprocess.out(
        **given, q_out0=outs[0], kv_cache_out0=outs[1], q_out1=outs[2], kv_cache_out1=outs[3]
    )
    same(to_torch(outs[0]), fresh[0])
    agrees(to_torch(outs[3]), fresh[3].where(fresh[3] != 0, 1), torch.float16)
