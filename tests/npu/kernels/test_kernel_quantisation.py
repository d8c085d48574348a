import pytest
import torch
import torch.nn.functional as F
from npu_harness import (
    BFLOAT16,
    FLOAT16,
    FLOAT32,
    FLOATS,
    HALVES,
    INT4,
    INT8,
    INT32,
    QINT8,
    UINT8,
    call,
    close,
    int32,
    integers,
    ones,
    pack4,
    pack_scale,
    randn,
    rejections,
    rounded,
    same,
    uniform,
    unpack4,
    wide,
    zeros,
)

pytestmark = pytest.mark.usefixtures("any_strides")
HALF = torch.float16
every_half = pytest.mark.parametrize("dtype", HALVES, ids=str)


def int4s(*shape):
    return integers(*shape, low=-8, high=8)


def check_quantised(actual, exact, code):
    rounded(unpack4(actual), exact, -8, 7) if code == INT4 else rounded(actual, exact)


def test_ties_go_to_even_and_the_ends_saturate():
    x = torch.tensor([[0.5, 1.5, 2.5, -0.5, -1.5, 3e9, -3e9]])
    assert call("npu_quantize", x, ones(1), None, QINT8).tolist() == [[0, 2, 2, 0, -2, 127, -128]]
    assert call("npu_quantize", x, ones(1), None, UINT8).tolist() == [[0, 2, 2, 0, 0, 255, 0]]
    assert call("npu_quantize", x, ones(1), None, INT32).tolist() == [[0, 2, 2, 0, -2, 2**31 - 1, -(2**31)]]


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("axis", [0, 1, -1])
def test_quantize_divides_along_the_axis(axis, dtype):
    x = randn(3, 4, 8, dtype=dtype)
    scales, points = uniform(x.shape[axis]) / 50, integers(x.shape[axis], low=-9, high=9, dtype=torch.int32)
    exact = (wide(x).movedim(axis, -1) / scales + points).movedim(-1, axis)
    rounded(call("npu_quantize", x, scales, points, QINT8, axis), exact)


@pytest.mark.parametrize("code", [INT8, INT4])
@pytest.mark.parametrize(("axis", "shape"), [(1, (8,)), (-1, (8,)), (-2, (4, 1))])
def test_quantize_multiplies_along_the_last_axes(axis, shape, code):
    x, scales, points = randn(3, 4, 8), uniform(*shape) * 5, randn(*shape)
    y = call("npu_quantize", x, scales.flatten(), points.flatten(), code, axis, False)
    check_quantised(y, wide(x) * scales + points, code)


def test_int4_packs_the_first_value_into_the_lowest_bits():
    assert call("npu_convert_weight_to_int4pack", int32([[1, 2, 3, 4, 5, 6, 7, -8]])).tolist() == [[0x87654321 - 2**32]]
    weight = int4s(5, 24).int()
    same(call("npu_convert_weight_to_int4pack", weight), pack4(weight))


@pytest.mark.parametrize(("code", "dtype"), [(None, HALF), (BFLOAT16, torch.bfloat16)])
@pytest.mark.parametrize("bits", [4, 8])
def test_anti_quant_adds_the_offset(bits, code, dtype):
    q, scale, offset = int4s(3, 16), uniform(16), randn(16)
    x, source = (pack4(q), INT4) if bits == 4 else (q, INT8)
    close(
        call("npu_anti_quant", x, scale, offset=offset, dst_dtype=code, src_dtype=source), (q + offset) * scale, dtype
    )
    close(call("npu_anti_quant", x, scale[:1], dst_dtype=code), q * scale[:1], dtype)


def test_dynamic_quant_gives_the_published_values():
    x = torch.tensor([[0.7261, 0.3726, 0.9126], [0.9023, 0.9990, 0.1279], [0, 0, 0]], dtype=HALF)
    y, scale = call("npu_dynamic_quant", x)
    assert y.tolist() == [[101, 52, 127], [115, 127, 16], [0, 0, 0]]
    assert scale.tolist() == pytest.approx([0.0072, 0.0079, 0], abs=5e-5)


@every_half
@pytest.mark.parametrize(("code", "top"), [(None, 127), (INT4, 7)])
@pytest.mark.parametrize("case", ["plain", "smooth", "groups", "perchannel", "pertensor"])
def test_dynamic_quant_in_both_forms(case, code, top, dtype):
    x, smooth = randn(2, 3, 16, dtype=dtype), uniform(3, 16, dtype=dtype)
    options, factors, axes = {
        "plain": ({}, 1, [2]),
        "smooth": ({"smooth_scales": smooth[0]}, smooth[0], [2]),
        "groups": (
            {"smooth_scales": smooth, "group_index": int32([2, 2, 6])},
            smooth[[0, 0, 2, 2, 2, 2]].view(x.shape),
            [2],
        ),
        "perchannel": ({"quant_mode": case, "smooth_scales": smooth[:, 0]}, smooth[:, :1], [1]),
        "pertensor": ({"quant_mode": case}, 1, [0, 1, 2]),
    }[case]
    u = wide(x) * factors
    y, scale = call("npu_dynamic_quant", x, dst_type=code, **options)
    exact = u.abs().amax(axes, keepdim=True) / top
    check_quantised(y, u / exact, code)
    close(scale, torch.atleast_1d(exact.squeeze(axes)), torch.float32)

    y, scale, offset = call("npu_dynamic_quant_asymmetric", x, dst_type=code, **options)
    exact = (u.amax(axes, keepdim=True) - u.amin(axes, keepdim=True)) / (2 * top + 1)
    shift = top - u.amax(axes, keepdim=True) / exact
    check_quantised(y, u / exact + shift, code)
    close(scale, torch.atleast_1d(exact.squeeze(axes)), torch.float32)
    close(offset, torch.atleast_1d(shift.squeeze(axes)), torch.float32)


def test_a_constant_row_survives_asymmetric_quantisation():
    y, scale, offset = call("npu_dynamic_quant_asymmetric", torch.full((1, 4), 2.5, dtype=HALF))
    assert ((y - offset) * scale).tolist() == [[2.5] * 4]


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize(("target", "code"), [(None, INT8), (torch.quint4x2, INT4)])
def test_group_quant(target, code, dtype):
    x, scale, offset = randn(5, 8, dtype=dtype), uniform(3, 8) * 5, randn(1)
    y = call("npu_group_quant", x, scale, int32([2, 2, 5]), offset=offset, dst_dtype=target)
    check_quantised(y, wide(x) * scale[[0, 0, 2, 2, 2]] + offset, code)


@every_half
@pytest.mark.parametrize("form", ["int8", "int4", "transposed int4"])
@pytest.mark.parametrize(("shape", "group"), [((1,), 0), ((16,), 0), ((1, 16), 0), ((3, 16), 32)])
def test_weight_quant_batchmatmul(shape, group, form, dtype):
    x, weight = randn(3, 72, dtype=dtype), int4s(72, 16)
    scale, offset = uniform(*shape, dtype=dtype) / 8, randn(*shape, dtype=dtype)
    bias = randn(16, dtype=HALF if dtype == HALF else torch.float32)
    stored = {"int8": weight, "int4": pack4(weight), "transposed int4": pack4(weight.T).T}[form]
    rows = torch.arange(72) // group if group else ...
    exact = wide(x) @ ((weight + wide(offset)[rows]) * scale[rows]) + bias
    name, options = "npu_weight_quant_batchmatmul", {"bias": bias, "antiquant_group_size": group}
    close(call(name, x, stored, scale, offset, **options), exact, dtype)
    out_scale, out_offset = uniform(16) * 9, integers(16, low=-9, high=9).float()
    rounded(call(name, x, stored, scale, offset, out_scale, out_offset, **options), exact * out_scale + out_offset)
    words, kept = pack_scale(out_scale, out_offset)
    rounded(call(name, x, stored, scale, offset, words, **options), exact * kept + out_offset)


def test_quant_matmul_accumulates_exactly_in_int32():
    a, b = integers(2, 5000, low=100), integers(5000, 3, low=100)
    same(call("npu_quant_matmul", a, b, ones(1), output_dtype=INT32), a.int() @ b.int())


@pytest.mark.parametrize("bits", [4, 8])
@pytest.mark.parametrize("batches", [((), ()), ((2,), ()), ((2, 1), (3,))])
def test_quant_matmul(batches, bits):
    a, b = int4s(*batches[0], 5, 24), int4s(*batches[1], 24, 16)
    operands, sums = (pack4(a), pack4(b)) if bits == 4 else (a, b), a.double() @ b.double()
    scale, tokens, offset, bias = uniform(16), uniform(5), randn(16), integers(16, dtype=torch.int32)

    def product(scale, **options):
        return call("npu_quant_matmul", *operands, scale, **options)

    rounded(product(scale, offset=offset, bias=bias), (sums + bias) * scale + offset)
    words, kept = pack_scale(-scale)
    close(product(words, bias=bias, output_dtype=FLOAT16), (sums + bias) * kept, HALF)
    y = product(scale, pertoken_scale=tokens, bias=bias, output_dtype=FLOAT16)
    close(y, (sums + bias) * scale * tokens[:, None], HALF)
    y = product(scale.bfloat16(), pertoken_scale=tokens, bias=offset, output_dtype=BFLOAT16)
    close(y, sums * scale.bfloat16() * tokens[:, None] + offset, torch.bfloat16)


@every_half
def test_quant_matmul_of_int8_by_int4_is_the_true_product_with_the_offset_that_it_expects(dtype):
    a, b, tokens = integers(3, 32), int4s(32, 16), uniform(3, 1) / 100
    words, kept = pack_scale(uniform(2, 16))
    weight = b * kept.repeat_interleave(16, 0)
    options = {"pertoken_scale": tokens, "output_dtype": FLOAT16 if dtype == HALF else BFLOAT16}
    options["offset"] = 8 * weight.sum(0).float()
    y = call("npu_quant_matmul", a, pack4(b), words, group_sizes=[0, 0, 16], **options)
    close(y, a.double() @ weight * tokens, dtype)
    with pytest.raises(ValueError, match="scale must have shape"):
        call("npu_quant_matmul", a, pack4(b), words, group_sizes=[0, 0, 8], **options)


def test_quant_matmul_takes_a_bias_for_each_batch():
    a, b, bias = integers(2, 3, 8), integers(8, 4), integers(2, 1, 4, dtype=torch.int32)
    same(call("npu_quant_matmul", a, b, ones(1), bias=bias, output_dtype=INT32), a.int() @ b.int() + bias)


@every_half
def test_mm_all_reduce_on_one_rank_is_the_product(dtype):
    name = "npu_mm_all_reduce_base"
    x, weight, bias, x3 = (randn(*shape, dtype=dtype) for shape in [(2, 3, 64), (64, 8), (8,), (2, 3, 8)])
    close(call(name, x, weight, "", bias=bias, x3=x3), wide(x) @ wide(weight) + bias + x3, dtype)
    q, scale, offset = integers(64, 8), uniform(8, dtype=dtype) / 100, randn(8, dtype=dtype)
    y = call(name, x, q, "", antiquant_scale=scale, antiquant_offset=offset)
    close(y, wide(x) @ ((q + wide(offset)) * scale), dtype)
    a, whole, tokens = integers(2, 3, 64), integers(8, dtype=torch.int32), uniform(6) / 10
    scale = scale.float() if dtype == HALF else scale
    y = call(name, a, q, "", bias=whole, dequant_scale=scale, pertoken_scale=tokens, x3=x3)
    close(y, (a.double() @ q.double() + whole) * scale * tokens.view(2, 3, 1) + x3, dtype)


EXPERT = torch.tensor([0, 0, 2, 2, 2])
GROUPS = {0: [2, 2, 5], 1: [2, 0, 3], 2: [[0, 2], [2, 3], [0, 0]]}
ROWS = {"group_list": torch.tensor(GROUPS[0]), "group_type": 0, "split_item": 2}


def by_row(x, weights):
    return torch.einsum("rk,rkn->rn", x.double(), weights.double()[EXPERT])


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("list_type", GROUPS)
@pytest.mark.parametrize("stacked", [True, False])
def test_grouped_matmul_splits_the_rows(stacked, list_type, dtype):
    x, weights = randn(6, 8, dtype=dtype), randn(3, 8, 4, dtype=dtype)
    bias = randn(3, 4, dtype=HALF if dtype == HALF else torch.float32)
    lists = {"weight": [weights], "bias": [bias]} if stacked else {"weight": list(weights), "bias": list(bias)}
    groups = ROWS | {"group_list": torch.tensor(GROUPS[list_type]), "group_list_type": list_type}
    [y] = call("npu_grouped_matmul", [x], **lists, **groups)
    close(y, F.pad(by_row(x[:5], weights) + bias[EXPERT], [0, 0, 0, 1]), dtype)


def test_grouped_matmul_with_lists():
    x, weights = randn(5, 8), randn(3, 8, 4)
    exact = by_row(x, weights)
    parts = call("npu_grouped_matmul.List", [x], list(weights), group_list=GROUPS[0])
    for part, expected in zip(parts, exact.split(GROUPS[1]), strict=True):
        close(part, expected, torch.float32)
    close(call("npu_grouped_matmul", list(x.split(GROUPS[1])), list(weights), split_item=3)[0], exact, torch.float32)
    xs, ws = [randn(2, 3, 4), randn(1, 2, 6)], [randn(4, 5), randn(6, 2)]
    for y, x, w in zip(call("npu_grouped_matmul", xs, ws, group_type=-1), xs, ws, strict=True):
        close(y, x @ w, torch.float32)


def test_grouped_matmul_over_the_contracted_axis_is_the_gradient_of_the_weights():
    x, grad, weights = randn(5, 8), randn(5, 4), randn(3, 8, 4).requires_grad_()
    by_row(x, weights).backward(grad)
    close(call("npu_grouped_matmul", [x.T], [grad], **ROWS | {"group_type": 2})[0], weights.grad, torch.float32)


@pytest.mark.parametrize(
    ("act_type", "activation"),
    [
        (0, torch.clone),
        (1, F.relu),
        (2, lambda y: F.gelu(y, approximate="tanh")),
        (4, lambda y: y * (1.702 * y).sigmoid()),
        (5, F.silu),
    ],
)
def test_grouped_matmul_on_int8(act_type, activation):
    x, weights, bias = int4s(5, 8), int4s(3, 8, 8), integers(3, 8, dtype=torch.int32)
    scale, tokens = uniform(3, 8) / 50, uniform(5)
    options = {"scale": [scale], "per_token_scale": [tokens], "act_type": act_type, "output_dtype": FLOAT16} | ROWS
    factors = scale[EXPERT] * tokens[:, None]
    [y] = call("npu_grouped_matmul", [x], [weights], bias=[bias], **options)
    close(y, activation((by_row(x, weights) + bias[EXPERT]) * factors), HALF)
    [y] = call("npu_grouped_matmul", [pack4(x)], [pack4(weights)], bias=[scale], **options)
    close(y, activation(by_row(x, weights) * factors + scale[EXPERT]), HALF)


def test_grouped_matmul_with_integer_results():
    x, weights, (words, kept) = int4s(5, 8), int4s(3, 8, 4), pack_scale(uniform(3, 4))
    rounded(call("npu_grouped_matmul", [x], [weights], scale=[words], **ROWS)[0], by_row(x, weights) * kept[EXPERT])
    same(call("npu_grouped_matmul", [x], [weights], output_dtype=INT32, **ROWS)[0], by_row(x, weights).int())


@every_half
@pytest.mark.parametrize("bands", [0, 2])
def test_grouped_matmul_with_quantised_weights(bands, dtype):
    x, weights = randn(5, 8, dtype=dtype), int4s(3, 8, 16)
    scale, offset = randn(2, 3, bands or 1, 16, dtype=dtype)
    restored = (weights.view(3, bands or 1, -1, 16) + wide(offset)[:, :, None]) * scale[:, :, None]
    options = {"antiquant_scale": [scale.squeeze(1)], "antiquant_offset": [offset.squeeze(1)]}
    [y] = call("npu_grouped_matmul", [x], [pack4(weights) if bands else weights], **options, **ROWS)
    close(y, by_row(x, restored.flatten(1, 2)), dtype)


X, Q = zeros(8, 8), zeros(8, 8, dtype=torch.int8)
test_quantize_errors = rejections(
    "npu_quantize",
    {"self": X, "scales": ones(8), "zero_points": None, "dtype": QINT8},
    ("dtype=quint4x2 is not supported", {"dtype": INT4}),
    ("dtype=290 is not supported", {"dtype": 290}),
    ("scales must have 1 or 8 elements", {"scales": ones(3)}),
)
test_anti_quant_errors = rejections(
    "npu_anti_quant",
    {"x": Q, "scale": ones(8)},
    ("x must be int8 or int32", {"x": X}),
    ("dst_dtype=float32 is not supported", {"dst_dtype": FLOAT32}),
    ("src_dtype=quint4x2 is not supported", {"src_dtype": INT4}),
)
test_dynamic_quant_errors = rejections(
    "npu_dynamic_quant",
    {"input": X},
    ("input must be float16 or bfloat16", {"input": X.float()}),
    ("input must have rank 2", {"input": X[0]}),
    ("input must have a multiple of 8", {"input": zeros(2, 4), "dst_type": INT4}),
    ("group_index must end at", {"smooth_scales": X[:1], "group_index": int32([7])}),
    ("dst_type_max is not supported", {"dst_type_max": 15.0}),
)
test_asymmetric_errors = rejections(
    "npu_dynamic_quant_asymmetric", {"input": X}, ("group_index needs smooth_scales", {"group_index": int32([8])})
)
test_group_quant_errors = rejections(
    "npu_group_quant",
    {"x": X, "scale": X[:2], "group_index": int32([3, 8])},
    ("group_index must be running totals", {"group_index": int32([8, 3])}),
)
test_int4pack_errors = rejections(
    "npu_convert_weight_to_int4pack", {"weight": Q.int()}, ("weight must be int32", {"weight": Q})
)


def test_int4pack_keeps_the_low_four_bits_of_wider_values():
    same(call("npu_convert_weight_to_int4pack", Q.int() + 48), pack4(Q))


test_weight_quant_errors = rejections(
    "npu_weight_quant_batchmatmul",
    {"x": X, "weight": Q, "antiquant_scale": zeros(8)},
    ("antiquant_group_size", {"antiquant_group_size": 4}),
    ("bias must be float32", {"x": X.bfloat16(), "antiquant_scale": X[0].bfloat16(), "bias": X[0].bfloat16()}),
    ("weight_dtype .* not supported", {"weight_dtype": 290}),
)
test_quant_matmul_errors = rejections(
    "npu_quant_matmul",
    {"x1": Q, "x2": Q, "scale": ones(8)},
    ("x2 must have 8 rows", {"x2": Q[:4]}),
    ("output_dtype=float32 is not supported", {"output_dtype": FLOAT32}),
    ("offset needs output_dtype int8", {"offset": ones(8), "output_dtype": FLOAT16}),
    ("pertoken_scale needs", {"pertoken_scale": ones(8)}),
    ("group_sizes is not supported", {"group_sizes": [1, 1, 32]}),
    ("y_scale is not supported", {"y_scale": ones(1)}),
)
test_mm_all_reduce_errors = rejections(
    "npu_mm_all_reduce_base",
    {"x1": X, "x2": X, "hcom": ""},
    ("reduce_op .* not supported", {"reduce_op": "max"}),
    ("dequant_scale must be given together", {"x1": Q, "x2": Q}),
    ("x3 must have shape", {"x3": X[0]}),
)
test_grouped_matmul_errors = rejections(
    "npu_grouped_matmul",
    {"x": [X], "weight": [zeros(3, 8, 4)]} | ROWS,
    ("group_list must be int64", {"group_list": int32([2, 2, 5])}),
    ("group_list must be running totals", {"group_list": torch.tensor([2, 0, 3])}),
    ("group_list covers 9", {"group_list": torch.tensor([3, 3, 3]), "group_list_type": 1}),
    ("needs group_type", {"group_type": None}),
    ("group_type 0 needs group_list", {"group_list": None}),
    ("weight must have shape", {"weight": [zeros(3, 4, 8)]}),
    ("bias must have an entry for each", {"bias": [zeros(4)]}),
    ("scale needs an int8 x", {"scale": [ones(3, 4)]}),
    ("offset is not supported", {"offset": [ones(3, 4)]}),
    ("act_type 3 is not supported", {"act_type": 3}),
)
