"""The checks in front of libtorch's unchecked kernels refuse what would crash, and let through what torch computes."""

import dataclasses
import itertools

import pytest
import torch
from support import python

import atenbind as ab
from atenbind.codegen.abi import preconditions
from atenbind.codegen.schema.parser import parse_schema
from atenbind.runtime.builder import routes
from atenbind.runtime.support.paths import GENERATED


def r(*shape):
    return torch.rand(shape, generator=torch.Generator().manual_seed(len(shape))) + 0.5


def i(*values):
    return torch.tensor(values)


X, C = r(2, 3, 4, 4), r(3)
GRU = [r(12, 3), r(12, 4)]
POOLED = r(2, 3, 2, 2)
PICKED = torch.zeros(2, 3, 2, 2, dtype=torch.int64)
ALL = [True] * 3
WINDOW = [2, 2], [2, 2], [0, 0], [1, 1]
ON, OBSERVER = torch.ones(1, dtype=torch.int64), [C, C * 2, C, torch.zeros(3, dtype=torch.int32)]
STATE, LAYER = [r(1, 2, 4), r(1, 2, 4)], [r(16, 3), r(16, 4), r(16), r(16)]
PACKED = torch.ops.aten._dyn_quant_pack_4bit_weight(torch.ones(2, 16, dtype=torch.uint8), r(2), None, 32, 32, 2)
# An operator, sound arguments, and one of them made wrong: its place, its name and its new value.
CASES = [
    ("mse_loss", [C, C * 2, 2], 2, "reduction", 3),
    ("smooth_l1_loss_backward", [C, C, C * 2, 0, 1.0], 3, "reduction", -1),
    ("_reshape_alias", [X, [6, 16], [16, 1]], 1, "size", [1 << 26, 16]),
    ("_reshape_alias_copy", [X, [6, 16], [16, 1]], 2, "stride", []),
    ("_stack", [[C, C], 1], 0, "tensors", []),
    ("_remove_batch_dim", [C, 0, 2, 0], 3, "out_dim", 2),
    ("_fft_r2c", [X, [3, 1], 0, True], 1, "dim", [3, 3]),
    ("_native_batch_norm_legit.no_stats", [X, None, C, True, 0.1, 0.01], 3, "training", False),
    ("_batch_norm_no_update", [X, None, None, C, C, 0.1, 0.01], 4, "running_var", None),
    ("native_batch_norm_backward", [X, X, C, None, None, C, C, True, 0.01, ALL], 5, "save_mean", None),
    ("native_batch_norm_backward", [X, X, C, C, C, r(0), r(0), False, 0.01, ALL], 0, "grad_out", POOLED),
    ("batch_norm_backward", [X, X, C, C, C, C, C, True, 0.01, ALL, r(0)], 1, "input", r(0, 3, 4, 4)),
    ("_batch_norm_impl_index_backward", [0, X, X, C, C, C, C, C, True, 0.01, ALL, r(0)], 1, "input", r(0)),
    ("_weight_norm", [r(3, 2), r(3, 1), 0], 1, "g", r(1)),
    ("_weight_norm", [r(3, 2), r(), -1], 2, "g", 1),
    ("_weight_norm_interface_backward", [r(3, 2), r(3, 2), r(1, 2), r(1, 2), 1], 0, "grad_w", r(1, 2)),
    ("_slow_conv2d_backward.output_mask", [POOLED, X, r(3, 3, 3, 3), [3, 3], [1, 1], [0, 0], ALL], 4, "stride", [0]),
    ("fractional_max_pool2d_backward", [POOLED, X, [2, 2], [2, 2], PICKED], 4, "indices", PICKED[0]),
    ("adaptive_max_pool2d_backward", [POOLED, X, PICKED], 1, "grad_output", r(2, 5, 4, 4)),
    ("_adaptive_avg_pool2d_backward", [POOLED, X], 0, "grad_output", POOLED[:1]),
    ("reflection_pad1d_backward", [r(3, 6), r(3, 4), [-1, 3]], 0, "grad_output", r(1, 6)),
    ("reflection_pad2d_backward", [r(1, 3, 6), r(1, 3, 4), [1, 1, 0, 0]], 2, "padding", [-2, 4, 0, 0]),
    ("adaptive_max_pool2d_backward", [POOLED, X, PICKED + 15], 2, "indices", PICKED + 16),
    ("max_pool2d_with_indices_backward", [POOLED, X, *WINDOW, False, PICKED - 1], 7, "indices", PICKED - (1 << 40)),
    ("_cdist_backward", [r(2, 3, 5), r(2, 3, 4), r(1, 5, 4), 3.0, r(2, 3, 5)], 4, "cdist", r(3, 5)),
    ("_pdist_backward", [r(6), r(4, 2), 2.0, r(6)], 0, "grad", r(5)),
    ("_foreach_copy", [[C, C], [C * 2, C * 3]], 1, "src", [C]),
    (
        "_fused_moving_avg_obs_fq_helper_functional",
        [r(3, 2), ON, ON, *OBSERVER, 0.1, 0, 255, 0, True],
        4,
        "running_max",
        r(1),
    ),
    ("lstm.input", [r(5, 2, 3), STATE, LAYER, True, 1, 0.0, False, False, False], 2, "params", [r(4, 3), *LAYER[1:]]),
    ("lstm.input", [r(2, 5, 3), STATE, LAYER[:2], False, 1, 0.0, False, False, True], 0, "hx", r(9, 5, 3)),
    ("_softmax_backward_data", [X, X, 1, torch.float32], 0, "grad_output", POOLED),
    ("_fused_sgd", [[C], [C], []], 1, "grads", [r(2)]),
    ("_thnn_differentiable_gru_cell_backward", [r(2, 1), r(2, 3), r(2, 3), r(2, 1), C, C], 1, "input_gates", r(2, 2)),
    ("_transform_bias_rescale_qkv", [r(1, 2, 6), r(6), 2], 2, "num_heads", 0),
    ("_dyn_quant_matmul_4bit", [r(1, 32), PACKED, 32, 32, 2], 1, "packed_weights", PACKED[:3]),
    ("special_laguerre_polynomial_l.n_scalar", [C, 3], 1, "n", 1 << 40),
    ("_cholesky_solve_helper", [r(2, 3, 1), r(2, 3, 3), True], 1, "A", r(3, 3)),
    ("_compute_linear_combination", [r(2, 3), r(4, 2)], 1, "coefficients", r(4, 3)),
    ("_fft_c2r", [torch.fft.rfft(r(2, 6)), [1], 0, 7], 3, "last_dim_size", 2),
    ("_pad_packed_sequence", [r(5, 2), i(2, 2, 1), False, 0, 3], 1, "batch_sizes", i(1, 2, 2)),
    ("_upsample_bilinear2d_aa", [X, [6, 6], False, 1.6, 1.5], 3, "scales_h", 0.5),
    ("ctc_loss.IntList", [r(4, 2, 3), i(1, 2, 1, -1).view(2, 2), [4, 4], [2, 1]], 1, "targets", i(1, 3, 1)),
    ("embedding_bag", [r(4, 2), i(0, 3, 1), i(0, 0, 3), False, 1, False, None, True], 2, "offsets", i(0)),
    ("gru.data", [r(3, 3), i(2, 1), STATE[0], GRU, False, 1, 0.0, False, False], 3, "params", [r(1, 3), r(1, 4)]),
    ("max_pool1d", [r(2, 3), [4], [2], [0], [1], True], 1, "kernel_size", [(1 << 31) - 1]),
    ("native_layer_norm_backward", [X, X, [4, 4], r(6), r(6), r(4, 4), r(4, 4), ALL], 3, "mean", r(5)),
    ("unfold_backward", [r(3, 2), [7], -1, 2, 2], 0, "grad_in", r(2, 2)),
]
SGD = dict.fromkeys(("weight_decay", "momentum", "dampening"), 0.0) | {"lr": 0.1}
SGD |= {"nesterov": False, "maximize": False, "is_first_step": True}


def ours(value):
    if isinstance(value, list):
        return list(map(ours, value))
    return ab.from_torch(value) if isinstance(value, torch.Tensor) else ab.float32 if value is torch.float32 else value


def flat(result):
    if isinstance(result, list | tuple):
        return [tensor for item in result for tensor in flat(item)]
    return [result.to_torch() if isinstance(result, ab.Tensor) else result]


@pytest.mark.parametrize(("operator", "sound", "place", "name", "wrong"), CASES, ids=[case[0] for case in CASES])
def test_a_sound_call_matches_torch_and_a_wrong_one_names_its_argument(operator, sound, place, name, wrong):
    packet, _, overload = operator.partition(".")
    options = SGD if packet == "_fused_sgd" else {}
    mine, theirs = (getattr(getattr(library.ops.aten, packet), overload or "default") for library in (ab, torch))
    torch.testing.assert_close(flat(mine(*ours(sound), **options)), flat(theirs(*sound, **options)))
    with pytest.raises(ab.ValueError, match=f"argument '{name}'"):
        mine(*ours([*sound[:place], wrong, *sound[place + 1 :]]), **options)


@pytest.mark.parametrize("options", [{}, {"proj_size": 2, "bias": False}, {"bidirectional": True, "batch_first": True}])
def test_every_layout_of_an_lstm_passes(options):
    layers, x = torch.nn.LSTM(3, 4, 2, **options).requires_grad_(False), r(5, 5, 3)
    state = [r(*tensor.shape) for tensor in layers(x)[1]]
    flags = layers.bias, 2, 0.0, False, layers.bidirectional, layers.batch_first
    result = ab.ops.aten.lstm.input(*ours([x, state, [item.data for item in layers.parameters()]]), *flags)
    torch.testing.assert_close(flat(result), flat(layers(x, state)))


def test_one_layer_of_onednn_s_lstm_matches_torch_and_checks_its_weights():
    x, flags = r(5, 2, 3), [False, [], 2, 4, 1, True, False, False, False]
    layer = ab.ops.aten.mkldnn_rnn_layer
    with ab.no_grad():
        output = layer(*ours([x, *LAYER, *STATE]), *flags)[0]
    torch.testing.assert_close(output.to_torch(), torch.lstm(x, STATE, LAYER, True, 1, 0.0, False, False, False)[0])
    with pytest.raises(ab.ValueError, match="argument 'weight1'"):
        layer(*ours([x, LAYER[0], r(16, 2), *LAYER[2:], *STATE]), *flags)


def test_the_backward_step_of_onednn_s_lstm_matches_torch_and_checks_its_workspace():
    x = r(5, 2, 3)
    inputs = ours([x, *LAYER, *STATE])
    *results, workspace = ab.ops.aten.mkldnn_rnn_layer(*inputs, False, [], 2, 4, 1, True, False, False, True)
    arguments = [*inputs, *results, ab.ones([5, 2, 4]), None, None, False, 2, 4, 1, True, True, False, [], False]
    torch.lstm(x.requires_grad_(), STATE, LAYER, True, 1, 0.0, True, False, False)[0].sum().backward()
    torch.testing.assert_close(ab.ops.aten.mkldnn_rnn_layer_backward(*arguments, workspace)[0].to_torch(), x.grad)
    with pytest.raises(ab.ValueError, match="argument 'workspace'"):
        ab.ops.aten.mkldnn_rnn_layer_backward(*arguments, workspace[:100])


def test_an_out_argument_that_its_kernel_would_not_resize_is_refused():
    x, noise, small = ours([-C, r(3), r(1)])
    with pytest.raises(ab.ValueError, match="argument 'out'"):
        ab.ops.aten.rrelu_with_noise.out(x, noise, 0.5, 0.5, True, out=small)
    result = ab.ops.aten.rrelu_with_noise.out(x, noise, 0.5, 0.5, False, out=ab.zeros(0))
    torch.testing.assert_close(result.to_torch(), -C / 2)


@pytest.mark.parametrize("device", ["cpu", "npu"])
@pytest.mark.parametrize(
    ("operator", "arguments"),
    [
        ("triu", [r(3, 4, 5, 6), 1]),
        ("tril", [r(4, 4, 4, 4, 4), -1]),
        ("_softmax", [X, 1, False]),
        ("avg_pool3d", [X, [2, 2, 2]]),
        ("reflection_pad2d", [X, [1, 1, 2, 0]]),
        ("narrow_copy", [X, 1, 1, 2]),
    ],
)
def test_a_transposed_out_gets_the_right_values_from_a_kernel_that_ignores_strides(operator, arguments, device):
    expected = getattr(torch.ops.aten, operator)(*arguments)
    out = ab.zeros(list(expected.transpose(0, -1).shape), device=device).transpose(0, -1)
    strides = out.stride()
    getattr(ab.ops.aten, operator).out(ours(arguments[0]).to(device), *arguments[1:], out=out)
    assert out.stride() == strides
    torch.testing.assert_close(out.cpu().to_torch(), expected)


def test_a_fused_step_pairs_the_elements_of_tensors_with_different_strides():
    weight, gradient = r(3, 2).t(), r(2, 3)
    mine = ours(weight.clone())
    ab.ops.aten._fused_sgd_.default([mine], [ours(gradient)], [], **SGD)
    torch.testing.assert_close(mine.to_torch(), weight - 0.1 * gradient)


def test_attention_reads_a_query_whose_rows_are_not_contiguous():
    query = r(1, 2, 4, 3).transpose(2, 3)
    result, _ = ab.ops.aten._scaled_dot_product_flash_attention_for_cpu(*ours([query, query, query]))
    torch.testing.assert_close(result.to_torch(), (query @ query.mT / 2).softmax(-1) @ query)


def test_an_integer_product_of_matrices_with_any_strides():
    def forms(rows, columns):
        x = torch.randint(-9, 9, (rows, columns), dtype=torch.int8)
        return x, x.t().clone(memory_format=torch.contiguous_format).t(), x[:1].expand(rows, columns)

    for rows, depth, columns in itertools.product([1, 2, 17], repeat=3):
        for x, y in itertools.product(forms(rows, depth), forms(depth, columns)):
            assert ab.ops.aten._int_mm(ab.from_torch(x), ab.from_torch(y)).tolist() == (x.int() @ y.int()).tolist()


def test_the_median_of_an_expanded_tensor():
    values, _ = ab.ops.aten.median.dim(ours(C).expand([5000, 3]), 0)
    torch.testing.assert_close(values.to_torch(), C)


def test_every_part_of_the_table_reaches_an_operator():
    schemas = [parse_schema(text) for stubs in routes.read_schemas(GENERATED).values() for text in stubs.values()]
    for row in preconditions.table():
        named = [schema for schema in schemas if row.names(schema)]
        for pattern in row.patterns:
            assert any(map(dataclasses.replace(row, patterns=(pattern,)).concerns, named)), pattern
        for check in row.checks:
            assert any({argument.name for argument in schema.arguments} >= set(check.names) for schema in named), check
        assert {row.role(argument) for schema in named for argument in schema.arguments} >= set(row.contiguous)


def test_memory_can_be_pinned_before_anything_else_has_touched_the_npu():
    assert python("import atenbind as ab; print(ab.tensor([1.0]).pin_memory().is_pinned())").stdout == "True\n"


def test_the_npu_refuses_a_tensor_whose_storage_has_been_shrunk():
    code = """import atenbind.torch_npu; atenbind.torch_npu.install(); import torch, torch_npu
x = torch.ones(1000, device="npu")
x.sum()
x.untyped_storage().resize_(16)
x.clone()"""
    assert "its storage has been shrunk" in python(code, status=1).stderr
