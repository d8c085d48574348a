"""The inner steps of upstream's operators, and its rarer operators, against torch and formulas."""

import pytest
import torch
import torch.nn.functional as F
from npu_harness import FLOATS, call, int32, matches, randn, rejections, same, to_npu, to_torch, uniform, zeros

import atenbind as ab

X, Y = randn(3, 4), uniform(3, 4)
test_view_copy = matches(
    "npu_view_copy",
    {"self": X, "other": Y, "non_blocking": False},
    lambda a: a.self.copy_(a.other),
    ("must have shape", {"other": Y[0]}),
)
STRIDED = {"self": X, "shape": [2, 3], "stride": [1, 4], "storage_offset": 2}
test_stride_copy_errors = rejections("npu_stride_copy", STRIDED, ("stride must have 2", {"stride": [1]}))


def test_a_strided_copy_reads_only_within_its_tensor():
    same(call("npu_stride_copy", **STRIDED), X.as_strided([2, 3], [1, 4], 2))
    with pytest.raises(NotImplementedError, match="reading outside self"):
        ab.ops.npu.npu_stride_copy(to_npu(X)[1], [4], [1], 0)


test_scatter = matches(
    "npu_scatter",
    {"self": X, "indices": int32([3, 0, 1]), "updates": Y[:, 0], "dim": 1},
    lambda a: a.self.index_put((torch.arange(3), a.indices), a.updates),
    ("indices must hold values", {"indices": int32([4, 0, 1])}),
)


def filled(a):
    result = a.self.clone()
    result[0, :1], result[1, 1:3], result[1, 2:] = a.value[0], a.value[0], a.value[1]
    return result


test_masked_fill_range = matches(
    "npu_masked_fill_range",
    {"self": X, "start": int32([[0, 1], [3, 2]]), "end": int32([[1, 3], [3, 9]]), "value": Y[0, :2]},
    filled,
    ("end must have shape", {"end": int32([[1]])}),
)


def normalized(a):
    axes = [0, 1] if a.normalize_type else [1]
    parts = [(x, x[:, :count]) for x, count in zip(a.self, a.seq_len, strict=True)]
    return torch.stack([(x - head.mean(axes, True)) / (head.std(axes, keepdim=True) + 1e-5) for x, head in parts])


test_normalize_batch = matches(
    "npu_normalize_batch",
    {"self": randn(2, 3, 6), "seq_len": int32([3, 6])},
    normalized,
    ("seq_len must hold values", {"seq_len": int32([3, 7])}),
    {"normalize_type": 1},
)

RANKS = [randn(5, 4), randn(2, 4)]


def gathered(a):
    everything = torch.cat(RANKS).double()
    F.batch_norm(everything, a.running_mean, a.running_var, training=True, momentum=0.25)
    return [everything.mean(0), (everything.var(0, False) + 0.01).rsqrt()]


test_gather_stats = matches(
    "batch_norm_gather_stats_update",
    {"input": RANKS[0], "mean": torch.stack([x.sum(0) for x in RANKS]), "running_mean": X[0], "running_var": Y[0]}
    | {
        "invstd": torch.stack([x.square().sum(0) for x in RANKS]),
        "momentum": 0.25,
        "eps": 0.01,
        "counts": int32([5, 2]),
    },
    gathered,
    ("mean and invstd must have shape", {"counts": int32([7])}),
)


def quantized(a):
    along = [-1, 1] if len(a.scales) > 1 else [1]
    a.result = a.inputs / a.scales.view(along) + a.zero_points.view(along)
    return a.result, torch.int8


test_per_tensor, test_per_channel = (
    matches(
        f"_quantize_per_{kind}_impl.out",
        {"inputs": X, "scales": uniform(count) / 60, "zero_points": int32([3, -2, 0][:count]), "dtype": torch.int8}
        | {"result": zeros(3, 4, dtype=torch.int8)}
        | more,
        quantized,
        ("result must be uint8", {"dtype": torch.uint8}),
    )
    for kind, count, more in [("tensor", 1, {}), ("channel", 3, {"axis": 0})]
)

DATA = randn(500)
IFMR = {"data": DATA, "data_min": DATA.min(), "data_max": DATA.max(), "cumsum": DATA.histc(64).cumsum(0).int()}
IFMR |= {"min_percentile": 0.999, "max_percentile": 0.999, "search_start": 0.7, "search_end": 1.3, "search_step": 0.1}


def least_error(a):
    low, high = a.data_min, a.data_min + (a.data_max - a.data_min) * 63 / 64
    choices = []
    for factor in torch.linspace(0.7, 1.3, 7):
        scale = (factor * high - low) / 255 if a.with_offset else factor * high.maximum(-low) / 127
        choices.append([scale, (-(low / scale).round() - 128) * a.with_offset])

    def error(choice):
        return (
            torch.fake_quantize_per_tensor_affine(a.data, choice[0].item(), int(choice[1]), -128, 127) - a.data
        ).norm()

    return min(choices, key=error)


test_ifmr = matches(
    "npu_ifmr",
    IFMR | {"with_offset": False},
    least_error,
    ("search_step must lead", {"search_step": 0.0}),
    {"with_offset": True},
)


def adapted(a):
    for row, index in enumerate(a.indices):
        if index >= 0:
            low = a.x[row] if a.weight_a is None else a.weight_a[index, 1] @ a.x[row]
            a.self[row, 1:3] += a.weight_b[index, 1] @ low * 0.5
    return a.self


test_lora = matches(
    "npu_batch_gather_matmul_",
    {"self": X.half(), "x": randn(3, 5).half(), "weight_b": randn(2, 2, 2, 5).half(), "indices": int32([1, -1, 0])}
    | {"weight_a": randn(2, 2, 5, 5).half(), "layer_idx": 1, "scale": 0.5, "y_offset": 1, "y_slice_size": 2},
    adapted,
    ("y_offset must be in 0..2", {"y_offset": 3}),
    {"weight_a": None},
)

A, B = randn(9, 20), randn(20, 300)
FLIPPED = (A @ B).index_put((torch.tensor([1, 8]), torch.tensor([0, 299])), torch.tensor(1e3))
test_abft = matches(
    "_npu_matmul_abft_verify",
    {"a": A, "b": B, "c": FLIPPED, "checksum_weight": torch.ones(300)},
    lambda a: torch.tensor([0b11111101, 255, 255, 0b11111110], dtype=torch.uint8),
    ("c must have shape", {"c": A}),
)


def unpermuted(a):
    return [(a.permuted_tokens[a.sorted_indices].view(3, 2, 4) * a.probs[..., None]).sum(1), a.permuted_tokens]


test_unpermute = matches(
    "_npu_moe_token_unpermute",
    {"permuted_tokens": randn(6, 4), "sorted_indices": int32([3, 0, 5, 1, 2, 4]), "probs": Y[:, :2]},
    unpermuted,
    ("padded_mode=True is not supported", {"padded_mode": True}),
)


def packed(dtype):
    parts = {"mantissa": 64 - 64 // dtype.itemsize, "fixed": 9, "var": 32}
    return {"pdf": zeros(256, dtype=torch.int32)} | {name: zeros(size, dtype=dtype) for name, size in parts.items()}


NO_ROOM = ("must have a byte for each element", {"var": zeros(2)})
test_encode_errors = rejections("npu_hans_encode.out", {"input": zeros(8, 8)} | packed(torch.float16), NO_ROOM)
test_decode_errors = rejections("npu_hans_decode.out", {"out": zeros(8, 8)} | packed(torch.float16), NO_ROOM)


@pytest.mark.parametrize("dtype", FLOATS)
def test_packed_floats_come_back_bit_for_bit(dtype, any_strides):
    raw = torch.randint(256, (8, 8 * dtype.itemsize), dtype=torch.uint8)
    parts = {name: to_npu(part) for name, part in packed(dtype).items()}
    ab.ops.npu.npu_hans_encode.out(to_npu(raw.view(dtype)), True, **parts)
    same(to_torch(parts["pdf"]), raw.view(64, -1)[:, -1].bincount(minlength=256).int())
    back = ab.ops.npu.npu_hans_decode.out(**parts, out=to_npu(zeros(8, 8, dtype=dtype)))
    same(to_torch(back).contiguous().view(torch.uint8), raw)


test_non_finite_errors = rejections(
    "_amp_foreach_non_finite_check", {"scaled_grads": [X]}, ("scaled_grads must be", {"scaled_grads": [X.int()]})
)


def test_a_gradient_that_is_not_finite_is_found():
    assert [call("_amp_foreach_non_finite_check", [X, other]) for other in (Y, Y / 0)] == [False, True]


LIMITS = {"input_grad": X, "val": torch.tensor(4.0), "c_thresh_l1": 1000.0, "c_thresh_l2": 100.0}
JUMPS = LIMITS | {"c_min_steps": 7, "c_coeff_l1": 20.0, "c_coeff_l2": 5.0}
VERDICTS = {4: 0, 20: 2, 50: 1, 500: 2, 5000: 1, torch.inf: 1}
NOT_ONE = ("val must have 1 elements", {"val": X})


def values(*numbers, **more):
    return [{"val": torch.tensor(float(number))} | more for number in numbers]


def jumped(a, kept, step, detect):
    """The last value is 2, between 1 and 3."""
    verdict = VERDICTS[a.val.item()]
    if verdict == 1 and detect > 1:
        a.input_grad.zero_()
    else:
        kept[0].fill_(a.val), kept[2].fill_(a.val), step.add_(1)
    return int32([verdict])


test_silent_check = matches(
    "_npu_silent_check",
    JUMPS
    | {
        "pre_val": torch.tensor(2.0),
        "min_val": torch.tensor(1.0),
        "max_val": torch.tensor(3.0),
        "val_counter": int32([9]),
    },
    lambda a: jumped(a, [a.pre_val, a.min_val, a.max_val], torch.tensor(0), 2),
    NOT_ONE,
    *values(20, 50),
)
test_silent_check_v2 = matches(
    "_npu_silent_check_v2",
    JUMPS | {"sfda": torch.tensor([2.0, 1, 3]), "step": torch.tensor([9]), "npu_asd_detect": 2},
    lambda a: jumped(a, a.sfda, a.step, a.npu_asd_detect),
    NOT_ONE,
    *values(20, torch.inf),
    *values(500, 5000, step=torch.tensor([1]), npu_asd_detect=1),
)


def averaged(a):
    """The corrected average is 1."""
    a.avg, a.step = (a.avg + a.val) / 2, a.step + 1
    return int32([VERDICTS[a.val.item()]])


test_silent_check_v3 = matches(
    "_npu_silent_check_v3",
    LIMITS | {"step": torch.tensor([2]), "max": X[0, 0], "avg": torch.tensor(0.75), "betal": 0.5, "npu_asd_detect": 1},
    averaged,
    NOT_ONE,
    *values(500, 5000),
)
