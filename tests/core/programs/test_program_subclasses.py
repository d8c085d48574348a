"""Weights that are tensor subclasses, and torchao's operators."""

import pytest
import torch
from program_tools import Lambda, assert_same, export, in_the_old_layout, ours
from torch import nn
from torch.testing._internal.two_tensor import TwoTensor

import atenbind as ab


def test_subclasses_within_subclasses_and_within_blocks_load_and_save(file, tmp_path):
    def forward(self, x):
        with torch.enable_grad():
            inside = x * self.weight.a.b + self.plain
        return inside + self.weight.b.a - self.offsets.b

    nested = TwoTensor(TwoTensor(torch.randn(3), torch.randn(3)), TwoTensor(torch.randn(3), torch.randn(3)))
    model = Lambda(forward, weight=nn.Parameter(nested, requires_grad=False), plain=nn.Parameter(torch.randn(3)))
    model.register_buffer("offsets", TwoTensor(torch.randn(3), torch.randn(3)))
    x = torch.randn(3)
    with torch.no_grad():
        export(file, model, x)
    for device in ("cpu", "npu"):
        program = ab.load_program(file, device)
        assert_same(program(ours(x, device)), model(x))
    assert list(dict(program.named_buffers())) == ["offsets.a", "offsets.b"]
    assert_same(ab.load_program(in_the_old_layout(file, tmp_path / "old.pt2"))(ours(x)), model(x))

    program.weight("weight.b.a").add_(1)
    program.save(file)
    assert_same(ab.load_program(file)(ours(x)), model(x) + 1)
    torch.testing.assert_close(torch.export.load(file).module()(x), model(x) + 1)


def test_a_subclass_that_goes_whole_to_an_operator_is_refused_by_name(file):
    weight = nn.Parameter(TwoTensor(torch.randn(3), torch.randn(3)))
    export(file, Lambda(lambda self, x: x * self.weight.a + (self.weight * 2).b, weight=weight), torch.randn(3))
    with pytest.raises(ab.Error, match=r"weight 'weight' is a tensor subclass.*aten\.mul.*run_decompositions"):
        ab.load_program(file)


@pytest.mark.slow
def test_the_operators_of_torchao_equal_its_own(file):
    import torchao.quantization  # noqa: F401

    def operators(x):
        ao, results = torch.ops.torchao, []
        for mapping, block, dtype, ends, keepdim in [
            ("SYMMETRIC", [1, 8], torch.int8, (), False),
            ("SYMMETRIC_NO_CLIPPING_ERR", [2, 4], torch.int8, (-8, 7), True),
            ("ASYMMETRIC", [4, 8], torch.uint8, (), False),
            ("ASYMMETRIC", [4, 2], torch.int16, (-500, 500), False),
        ]:
            results += (chosen := ao.choose_qparams_affine(x, mapping, block, dtype, *ends, keepdim=keepdim))
            results.append(ao.quantize_affine(x, block, *chosen, dtype, *ends))
            results.append(ao.dequantize_affine(results[-1], block, *chosen, dtype, *ends))
            results.append(
                ao.dequantize_affine(results[-2], block, chosen[0], None, dtype, *ends, output_dtype=torch.half)
            )
        for options in [(), (torch.float8_e5m2, torch.float8_e8m0fnu, 0.5, 2.0)]:
            results.append(scale := ao.choose_scale_float8(x, [2, 4], *options))
            eighths = ao.quantize_affine_float8_non_decomposed(x, scale, *options[:1])
            results.append(ao.dequantize_affine_float8_non_decomposed(eighths, scale))
        return results

    program = ab.load_program(export(file, operators, torch.randn(4, 8)))
    assert len([name for name in program.operators if name.startswith("torchao::")]) == 6
    for x in [*torch.randn(10, 4, 8) * 3, torch.rand(4, 8), torch.zeros(4, 8)]:
        assert_same(program(ours(x)), operators(x), rtol=0, atol=0)
