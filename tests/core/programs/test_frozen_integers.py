"""Quantised programs keep their integers when frozen, and give what torch does."""

from pathlib import Path

import pytest
import torch
import torch.ao.quantization.fx._decomposed  # It defines PT2E's operators.
from frozen_tools import agrees, both_forms, frozen, steps
from program_tools import Lambda, assert_same, export, ours, theirs
from support import python
from torch import nn
from torch.nn import functional

import atenbind as ab

pt2e = torch.ops.quantized_decomposed
INT8, UINT8 = (-128, 127, torch.int8), (0, 255, torch.uint8)
ROWS = ({0: torch.export.Dim.DYNAMIC},)
HAS_VNNI = torch.backends.cpu.get_cpu_capability() == "AVX512" and "avx512_vnni" in Path("/proc/cpuinfo").read_text()
INTEGER_LINEAR = {"integer_linear"} if HAS_VNNI else {"dequantize", "int8_weight_linear"}


def layer(forward, *shape, groups=()):
    """A function of `self.steps`, `.scales`, `.zeros` and `.bias`."""
    scales = torch.rand(shape[0], *groups) / 500 + 1e-3
    model = Lambda(forward, bias=nn.Parameter(torch.randn(shape[0])))
    model.register_buffer("steps", torch.randint(-128, 128, shape, dtype=torch.int8))
    model.register_buffer("scales", scales)
    model.register_buffer("zeros", torch.zeros_like(scales, dtype=torch.int64))
    return model


def by_channel(self):
    return pt2e.dequantize_per_channel(self.steps, self.scales, self.zeros, 0, *INT8)


def rounded(x, scale, zero_point, limits):
    return pt2e.dequantize_per_tensor(
        pt2e.quantize_per_tensor(x, scale, zero_point, *limits), scale, zero_point, *limits
    )


@pytest.mark.parametrize(("outputs", "inputs"), [(1, 1), (70, 33), (130, 601)])
def test_int8_weights_serve_any_number_of_rows(file, outputs, inputs):
    def forward(self, x):
        return (functional.linear(x, by_channel(self), self.bias) + x[:, :1].expand(-1, outputs)).relu()

    model = layer(forward, outputs, inputs)
    model.zeros.random_(-9, 9)
    program = frozen(file, model, torch.randn(2, inputs), shapes=ROWS)
    assert steps(program) == {"int8_weight_linear"}
    for rows in (0, 1, 3, 4, 5, 243):
        agrees(program, model, torch.randn(inputs, rows).t())
    x = torch.randn(6, inputs)
    x[0, 0] = x[5, -1] = torch.nan
    agrees(program, model, x), agrees(program, model, x[:2])


@both_forms
def test_groups_of_weights_have_their_own_scales(file, decomposed):
    def forward(self, x):
        weight = pt2e.dequantize_per_channel_group(self.steps, self.scales, self.zeros, *INT8, 17, torch.float32)
        return functional.linear(x, weight)

    model = layer(forward, 20, 17 * 33, groups=[33])
    model.zeros.random_(-9, 9)
    program = frozen(file, model, torch.randn(2, 1, 17 * 33), shapes=ROWS, decomposed=decomposed)
    assert steps(program) == {"int8_weight_linear"}
    agrees(program, model, torch.randn(1, 1, 17 * 33)), agrees(program, model, torch.randn(9, 1, 17 * 33))


def test_a_scale_and_a_bias_after_the_product_are_taken_in(file):
    def forward(self, x):
        first = (x.reshape(-1, 8) @ self.steps.t().float() * self.scales).reshape(-1, 3, 8).add_(self.bias)
        raw = first @ self.steps.float()
        # This product has a second user, so it keeps its own values.
        return raw * self.scales, raw / 1000

    program = frozen(file, layer(forward, 8, 8), torch.randn(2, 3, 8), shapes=ROWS)
    assert program.optimizations["keep_integers"] == 2 and "add_.Tensor" not in steps(program)


def test_the_weights_are_a_snapshot(file):
    def forward(self, x):
        return functional.linear(rounded(x, 0.02, 120, UINT8), by_channel(self), self.bias)

    model, x = layer(forward, 5, 8), torch.randn(2, 8)
    program = ab.load_program(export(file, model, x))
    snapshot = program.freeze()
    with ab.no_grad():
        for tensor in [*program.parameters(), *program.buffers()]:
            tensor.fill_(1)
    agrees(snapshot, model, x)


@pytest.mark.parametrize(("limits", "zero_point"), [(UINT8, 120), (INT8, -3)])
@pytest.mark.parametrize(("outputs", "inputs"), [(1, 5), (5, 1), (70, 33)])
def test_a_quantised_input_is_multiplied_as_integers(file, outputs, inputs, limits, zero_point):
    def forward(self, x):
        return functional.gelu(functional.linear(rounded(x, 0.02, zero_point, limits), by_channel(self), self.bias))

    model = layer(forward, outputs, inputs)
    program = frozen(file, model, torch.randn(2, inputs), shapes=ROWS)
    assert steps(program) == {"quantize", *(INTEGER_LINEAR if inputs > 1 else {"dequantize", "int8_weight_linear"})}
    for rows in (0, 1, 40):
        agrees(program, model, torch.randn(inputs, rows).t() * 2)


@pytest.mark.parametrize(("limits", "zero_point"), [(UINT8, 120), (INT8, -3)])
@pytest.mark.parametrize("groups", [1, 2, 6])
def test_a_quantised_convolution_runs_on_integers(file, groups, limits, zero_point):
    def forward(self, x):
        options = (2, 1), 1, (1, 2), groups
        return functional.conv2d(rounded(x, 0.02, zero_point, limits), by_channel(self), self.bias, *options).relu()

    model, shapes = layer(forward, 6, 6 // groups, 3, 3), (dict.fromkeys([0, 2, 3], torch.export.Dim.DYNAMIC),)
    program = frozen(file, model, torch.randn(2, 6, 9, 8), shapes=shapes)
    assert ("integer_convolution" in steps(program)) == HAS_VNNI
    agrees(program, model, torch.randn(1, 6, 5, 12))


@pytest.mark.parametrize("limits", [UINT8, INT8, (-8, 7, torch.int8)])
def test_quantising_is_exact(file, limits):
    def forward(x):
        return pt2e.quantize_per_tensor(x, 0.25, 3, *limits), rounded(x, 0.013, 3, limits)

    program = frozen(file, forward, torch.randn(2, 37), shapes=ROWS)
    assert steps(program) == {"quantize", "dequantize"}
    odd = torch.tensor([torch.inf, -torch.inf, 1e30, -0.0]).repeat(37, 1).t()
    for x in (odd, torch.arange(-74, 74).view(4, 37) / 8, torch.randn(300, 74)[:, ::2] * 20):
        assert_same(program(ours(x)), forward(x), rtol=0, atol=0)


def close_within_steps(results, expected):
    """Rounding may take a value that lies between two steps to the other one."""
    assert (theirs(results) - expected).abs().max() < 0.02 * expected.abs().max()
    assert (theirs(results) - expected).abs().median() < 1e-5


@pytest.mark.slow
@pytest.mark.parametrize("decomposed", [False, True], ids=["exported", "core"])
@pytest.mark.parametrize("scheme", ["int8 weights", "int8 both", "int4 groups", "int8 tokens", "float8 weights"])
def test_the_models_of_torchao_equal_torch(file, scheme, decomposed):
    from quantized_models import torchao_model

    model, x = torchao_model(scheme), torch.randn(2, 5, 64)
    export(file, model, torch.randn(2, 3, 64), shapes=({1: torch.export.Dim.DYNAMIC},), decomposed=decomposed)
    ab.load_program(file).save(file.with_name("saved.pt2"))
    for program in (ab.load_program(file), ab.load_program(file.with_name("saved.pt2"), mmap=True)):
        assert_same(program(ours(x)), model(x))
    program = program.freeze()
    close_within_steps(program(ours(x)), model(x))
    if scheme in ("int8 weights", "int4 groups"):
        assert steps(program) == {"int8_weight_linear"}
    elif scheme != "float8 weights" and HAS_VNNI:
        assert "integer_linear" in steps(program) and not {"packed_linear", "_int_mm"} & steps(program)


@pytest.mark.slow
@pytest.mark.parametrize("is_dynamic", [False, True], ids=["static", "dynamic"])
def test_the_models_of_pt2e_equal_torch_with_any_vectors(file, is_dynamic):
    from quantized_models import pt2e_model

    convolutions = nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU(), nn.MaxPool2d(2), nn.Conv2d(8, 8, 3, padding=1)
    x = torch.randn(2, 3, 10, 10)
    model = pt2e_model(nn.Sequential(*convolutions, nn.Flatten(2), nn.Linear(16, 20)), x, is_dynamic)
    program = ab.load_program(export(file, model, x, decomposed=is_dynamic)).freeze()
    assert steps(program) >= INTEGER_LINEAR and ("integer_convolution" in steps(program)) == (
        HAS_VNNI and not is_dynamic
    )
    close_within_steps(program(ours(x)), model(x))
    torch.save(x, file.with_name("x.pt"))
    code = """if True:
        import atenbind as ab
        program = ab.load_program("model.pt2").freeze()
        assert "int8_weight_linear" in program.operators
        ab.save({"y": program(ab.load("x.pt"))}, "y.pt")"""
    for capability in ("avx2", "default"):
        python(code, cwd=file.parent, env={"ATEN_CPU_CAPABILITY": capability})
        close_within_steps(ours(torch.load(file.with_name("y.pt"))["y"]), model(x))
