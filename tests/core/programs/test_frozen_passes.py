"""Each pass of `freeze()`: that it applies, that it holds back where it must, and that torch's results remain."""

import pytest
import torch
from frozen_tools import agrees, both_forms, frozen, steps, weight
from program_tools import Lambda, export, ours
from torch import nn
from torch.nn import functional

import atenbind as ab
from atenbind.generated.python import raw

ROWS = ({0: torch.export.Dim("rows")},)


def trained(norm):
    for tensor in (norm.weight, norm.bias, norm.running_mean, norm.running_var):
        nn.init.uniform_(tensor, 0.5, 2)
    return norm


def test_remove_writes_takes_only_those_that_nothing_else_sees(file):
    def model(x):
        unseen, seen = (x + 1).relu_(), x * 2
        row = seen[0]
        seen.add_(unseen)
        return row

    program = frozen(file, model, torch.randn(3, 4))
    assert program.optimizations["remove_writes"] == 1
    assert steps(program) == {"elementwise", "mul.Tensor", "add_.Tensor"}


@both_forms
def test_choose_forms_gives_one_spelling_of_views(file, decomposed):
    program = frozen(file, lambda x: x.t().transpose(0, 1).view(-1).cumsum(0), torch.randn(3, 4), decomposed=decomposed)
    assert program.optimizations["choose_forms"] >= 1
    assert steps(program) == {"cumsum"}


@both_forms
def test_remove_identities_leaves_only_the_work(file, decomposed):
    def model(x):
        same = functional.dropout(x, 0.5, False).to(torch.float32).clone().contiguous().detach()
        return (same[:, :] * 1).expand(-1, 4).cumsum(0)

    program = frozen(file, model, torch.randn(3, 4), shapes=ROWS, decomposed=decomposed)
    assert program.operators == ["aten::contiguous", "aten::cumsum"]


def test_remove_identities_keeps_a_copy_that_is_returned_or_outlives_a_write(file):
    def model(x):
        doubled = x * 2
        before = doubled.clone()
        doubled[0] = 7
        return x.clone(), before + doubled

    program, x = frozen(file, model, torch.randn(3, 4)), ours(torch.ones(3, 4))
    program(x)[0].zero_()
    assert x.sum().item() == 12


@both_forms
def test_fold_constants_computes_what_needs_no_input(file, decomposed):
    def forward(self, x):
        torch._assert_async(self.w.isfinite().all())
        return x.cumsum(0) + (self.w.cos() * torch.arange(4)).sum(0)

    program = frozen(file, Lambda(forward, w=weight(5, 4)), torch.randn(3, 4), decomposed=decomposed)
    assert program.optimizations["fold_constants"] >= 4
    assert steps(program) == {"cumsum", "elementwise"}


def test_fold_constants_leaves_what_is_written_random_or_huge(file):
    def model(x):
        total = torch.zeros(4)
        total[1:] += x[0, 1:]
        return total, torch.rand(2).lt(2), torch.ones(5_000_000)[:2] + x[0, 0]

    program = frozen(file, model, torch.randn(3, 4))
    agrees(program, model, torch.randn(3, 4))
    assert {"zeros", "rand", "ones"} <= steps(program)


@both_forms
def test_share_repeats_tells_apart_what_only_looks_alike(file, decomposed):
    def model(x):
        return x.cumsum(0) + x.cumsum(0) - x.cumsum(1), 1 / (x.abs() * 0.0) - 1 / (x.abs() * -0.0)

    assert frozen(file, model, torch.randn(3, 4), decomposed=decomposed).optimizations["share_repeats"] == 2


def test_share_repeats_does_not_look_past_a_write(file):
    def model(x):
        y = x * 2
        before = y.sum()
        y[0].zero_()
        return before - y.sum()

    assert "share_repeats" not in frozen(file, model, torch.randn(3, 4)).optimizations


@both_forms
def test_restore_products_makes_linear_layers(file, decomposed):
    model = Lambda(lambda self, x: self.layer(x @ self.w), w=weight(4, 6), layer=nn.Linear(6, 5))
    program = frozen(file, model, torch.randn(2, 3, 4), shapes=ROWS, decomposed=decomposed)
    assert program.operators == ["aten::contiguous", "packed_linear"]


def written_out(q, k, v, mask):
    return (q @ k.transpose(2, 3) / 3 + mask).softmax(-1) @ v


def with_repeated_keys(q, k, v, mask):
    k, v = (x[:, :2, None].expand(-1, 2, 2, -1, -1).reshape(x.shape) for x in (k, v))
    return functional.scaled_dot_product_attention(q, k, v, mask > 0)


@both_forms
@pytest.mark.parametrize("model", [written_out, with_repeated_keys])
def test_fuse_attention_keeps_what_a_wholly_masked_row_gives(file, model, decomposed):
    mask = torch.randn(2, 1, 5, 7)
    mask[0, 0, 1] = -torch.inf
    q, k, v = torch.randn(2, 4, 5, 8), torch.randn(2, 4, 7, 8), torch.randn(2, 4, 7, 8)
    program = frozen(file, model, q, k, v, mask, decomposed=decomposed)
    assert steps(program) - {"gt.Scalar", "where.self", "clone"} == {"attention"}
    assert "aten::expand" not in program.operators


@both_forms
def test_merge_views_joins_reshapes_and_permutations(file, decomposed):
    def model(x):
        return x.reshape(4, 6).reshape(2, 4, 3).permute(1, 2, 0).permute(0, 2, 1).cumsum(0)

    assert frozen(file, model, torch.randn(2, 3, 4), decomposed=decomposed).optimizations["merge_views"] == 2


@both_forms
def test_fold_norms_into_convolutions_and_linear_layers(file, decomposed):
    model = Lambda(
        lambda self, x: self.flat(self.linear(self.norm(self.conv(x)).flatten(1))) * 3 + self.shift,
        conv=nn.Conv2d(3, 4, 3, bias=False),
        norm=trained(nn.BatchNorm2d(4)),
        linear=nn.Linear(16, 5),
        flat=trained(nn.BatchNorm1d(5)),
        shift=weight(5),
    )
    program = frozen(file, model, torch.randn(2, 3, 4, 4), decomposed=decomposed)
    assert program.optimizations["fold_norms"] == 4
    assert steps(program) - {"flatten.using_ints"} == {"packed_convolution", "packed_linear"}


def test_fold_norms_leaves_a_norm_over_another_dimension(file):
    model = nn.Sequential(nn.Linear(4, 3), trained(nn.BatchNorm1d(3)))
    assert "fold_norms" not in frozen(file, model, torch.randn(2, 3, 4)).optimizations


@both_forms
def test_fuse_norms_finds_rms_norm_written_out(file, decomposed):
    def forward(self, x):
        return self.layer(x + 100), self.rms(x), self.w * (x * torch.rsqrt((x * x).mean(-1, keepdim=True) + 1e-3))

    model = Lambda(forward, w=weight(21), layer=nn.LayerNorm(21), rms=nn.RMSNorm(21))
    program = frozen(file, model, torch.randn(2, 3, 21), decomposed=decomposed)
    assert steps(program) == {"elementwise", "layer_norm", "rms_norm"}
    assert program.optimizations["fuse_norms"] == 3


@both_forms
def test_fuse_rotary_from_slices_or_chunks(file, decomposed):
    def model(x, cos, sin):
        first, second = x.chunk(2, -1)
        sliced = x * cos + torch.cat([-x[..., 5:], x[..., :5]], -1) * sin
        unturned = x * sin + torch.cat([-x[..., :5], x[..., 5:]], -1) * cos
        return sliced, cos * torch.cat([-second, first], -1) + x.mul(sin * 2), unturned

    inputs = torch.randn(2, 4, 3, 10).transpose(1, 2), torch.randn(4, 10), torch.randn(2, 1, 4, 10)
    assert frozen(file, model, *inputs, decomposed=decomposed).optimizations["fuse_rotary"] == 2


@both_forms
def test_merge_products_of_one_input(file, decomposed):
    model = Lambda(
        lambda self, x: (self.gate(x).sigmoid() * self.up(x), self.apart(x)),
        gate=nn.Linear(4, 7),
        up=nn.Linear(4, 7, bias=False),
        apart=nn.Linear(4, 2),
    )
    counts = frozen(file, model, torch.randn(2, 3, 4), shapes=ROWS, decomposed=decomposed).optimizations
    assert (counts["merge_products"], counts["pack_weights"]) == (1, 2)


def test_a_weight_that_an_unrolled_loop_uses_is_kept_once(file):
    def forward(self, x):
        for _ in range(4):
            x = (x @ (self.first * 2) + self.bias).tanh() * self.second(x)
        return x

    model = Lambda(forward, first=weight(256, 256), bias=weight(256), second=nn.Linear(256, 256))
    program, before = ab.load_program(export(file, model, torch.randn(2, 256))), raw.allocated_bytes(True)
    snapshot = program.freeze()
    assert raw.allocated_bytes(True) - before < 2.1 * 256 * 256 * 4
    agrees(snapshot, model, torch.randn(2, 256))


@both_forms
def test_pack_weights_keeps_channels_last_from_layer_to_layer(file, decomposed):
    layers = nn.Conv2d(3, 6, 3), nn.MaxPool2d(2), nn.Conv2d(6, 6, 3, padding=1, groups=6), nn.Conv2d(6, 4, 1, groups=2)
    program = frozen(file, nn.Sequential(*layers), torch.randn(2, 3, 9, 8), decomposed=decomposed)
    grouped = "convolution" if decomposed else "conv2d"
    assert steps(program) == {"packed_convolution", "max_pooling", "depthwise_convolution", grouped}


@both_forms
def test_fuse_activations_and_residuals_into_a_layer_that_is_used_twice(file, decomposed):
    model = Lambda(lambda self, x: functional.silu(self.layer((self.layer(x) + x).relu())), layer=nn.Linear(5, 5))
    program = frozen(file, model, torch.randn(7, 5), decomposed=decomposed)
    assert program.optimizations["fuse_activations"] == 3
    assert steps(program) == {"packed_linear"}


@both_forms
def test_fuse_elementwise_over_broadcast_and_strided_operands(file, decomposed):
    def model(x, y):
        for _ in range(7):
            x = (x * y.t() + 0.5).tanh()
        return x / y[:, 0].exp()

    program = frozen(file, model, torch.randn(2, 3, 300), torch.randn(300, 3), decomposed=decomposed)
    # The chain is too long for one formula, and the exponential has fewer elements.
    assert program.optimizations["fuse_elementwise"] == 3
    assert steps(program) == {"elementwise"}


@both_forms
def test_restore_layouts_gives_contiguous_results_that_are_the_callers_own(file, decomposed):
    model = Lambda(
        lambda self, x: (self.conv(x), self.w[: x.shape[0]], self.w * 2), conv=nn.Conv2d(3, 4, 1), w=weight(9)
    )
    x = torch.randn(2, 3, 4, 4)
    program = frozen(file, model, x, shapes=({0: torch.export.Dim("batch", max=8)},), decomposed=decomposed)
    for result in program(ours(x)):
        assert result.is_contiguous()
        result.zero_()
    agrees(program, model, x)


def test_operators_that_need_a_contiguous_operand_get_one(file):
    def forward(self, x, flat):
        return (
            x[0].t().contiguous().view_as(flat) + flat,
            torch.ops.aten._pdist_forward(x[1].t().contiguous()),
            torch.ops.aten.native_group_norm(self.conv(x), None, None, 2, 4, 5, 2, 1e-5)[0],
        )

    program = frozen(file, Lambda(forward, conv=nn.Conv1d(3, 4, 1)), torch.randn(2, 3, 5), torch.randn(15))
    assert "packed_convolution" in steps(program)


def test_a_view_stays_possible_once_the_write_to_it_is_removed(file):
    def forward(self, x):
        return functional.dropout(self.conv(x).view(2, -1), 0.5, False, inplace=True) * 2

    program = frozen(file, Lambda(forward, conv=nn.Conv2d(3, 4, 1)), torch.randn(2, 3, 4, 4))
    assert "packed_convolution" in steps(program)


def test_a_layout_that_decides_values_is_kept(file):
    def forward(self, x):
        written = self.first(x).sigmoid()
        written.view(-1)[:5] = 0
        return written, self.second(x).as_strided((3, 2), (5, 1))

    model = Lambda(forward, first=nn.Conv2d(3, 4, 1), second=nn.Conv2d(3, 4, 1))
    assert "pack_weights" not in frozen(file, model, torch.randn(2, 3, 4, 4)).optimizations


@both_forms
def test_unbox_calls_of_views_with_dynamic_sizes(file, decomposed):
    def model(x):
        return x[1:, 0].unsqueeze(1).expand(x.shape[0] - 1, 3).reshape(-1).cumsum(0)

    shapes = ({0: torch.export.Dim.DYNAMIC},)
    program = frozen(file, model, torch.randn(4, 2), shapes=shapes, decomposed=decomposed)
    assert program.optimizations["unbox_calls"] >= 5
    agrees(program, model, torch.randn(9, 2))


@both_forms
def test_a_slice_of_two_rows_may_get_only_one(file, decomposed):
    def model(self, x, y):
        return self.layer(x[:2]) + y, x[:2].expand(2, 4) * 3

    module, y = Lambda(model, layer=nn.Linear(4, 4)), torch.randn(2, 4)
    program = frozen(
        file, module, torch.randn(3, 4), y, shapes=({0: torch.export.Dim.AUTO}, None), decomposed=decomposed
    )
    agrees(program, module, torch.randn(1, 4), y)
