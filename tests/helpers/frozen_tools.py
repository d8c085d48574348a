"""Freezing a torch model, and comparing its results with torch's."""

import pytest
import torch
from program_tools import Lambda, assert_same, export, ours

import atenbind as ab

# Decomposing takes about a second.
both_forms = pytest.mark.parametrize(
    "decomposed", [pytest.param(False, id="exported"), pytest.param(True, id="core", marks=pytest.mark.slow)]
)


def weight(*shape):
    return torch.nn.Parameter(torch.randn(*shape) / shape[-1] ** 0.5)


def agrees(frozen, model, *args):
    given = ours(args)
    with torch.no_grad():
        assert_same(frozen(*given), model(*args), rtol=1e-4, atol=2e-5)


def frozen(file, model, *args, shapes=None, decomposed=False):
    """The frozen program, once it has given what the model does for these inputs."""
    module = (model if isinstance(model, torch.nn.Module) else Lambda(model)).eval()
    program = ab.load_program(export(file, module, *args, shapes=shapes, decomposed=decomposed)).freeze()
    agrees(program, module, *args)
    return program


def steps(program):
    """Its kernels and operators, without the views."""
    views = {"contiguous", "expand", "permute", "reshape", "select.int", "slice.Tensor", "unsqueeze", "sym_size.int"}
    return {name.removeprefix("aten::") for name in program.operators} - views
