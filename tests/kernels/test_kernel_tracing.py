"""Every kernel on tensors without data, and under torch's tracers."""

import random

import pytest
import torch
import torch.nn.functional as F
from npu_harness import valid_calls
from support import FULL, ROOT, compile_c, run
from torch._subclasses import FakeTensorMode
from torch.fx.experimental.symbolic_shapes import ShapeEnv
from torch.utils._pytree import tree_leaves, tree_map_only

import atenbind as ab
from atenbind.codegen.npu_kernels import load_kernels, qualified

CALLS = valid_calls()
# These need their sizes as numbers: to slice as Python does, or to give a list with a tensor for each group.
FIXED_SIZES = {"npu_indexing"}
BY_VALUE = {"atb::npu_paged_cache_load", "npu_nms_rotated"}
TRACEABLE = sorted(CALLS.keys() - BY_VALUE)


@pytest.fixture(autouse=True, scope="module")
def _device():
    ab.npu.init()


def prepared(name):
    """The overload, its description, and working arguments in the schema's order."""
    namespace, _, local = qualified(name).partition("::")
    base, _, overload = local.partition(".")
    operator = getattr(getattr(getattr(torch.ops, namespace), base), overload or "default")
    kernel = load_kernels()[qualified(name)]
    given = tree_map_only(torch.Tensor, lambda x: x.to("npu"), CALLS[name])
    schema = operator._schema.arguments
    args = tuple(given.pop(item.name, item.default_value) for item in schema if not item.kwarg_only)
    return operator, kernel, args, given


def described(results):
    return [(x.shape, x.dtype) for x in tree_leaves(results) if torch.is_tensor(x)]


@pytest.mark.parametrize("name", TRACEABLE)
def test_meta_and_symbolic_results_are_shaped_like_real_ones(name):
    operator, _, args, kwargs = prepared(name)
    meta_args, meta_kwargs = tree_map_only(torch.Tensor, lambda x: torch.empty_like(x, device="meta"), (args, kwargs))
    mode = FakeTensorMode(shape_env=ShapeEnv())
    fake_args, fake_kwargs = tree_map_only(torch.Tensor, mode.from_tensor, (args, kwargs))
    with mode:
        fake = operator(*fake_args, **fake_kwargs)
    fixed = {symbol for symbol, value in mode.shape_env.replacements.items() if value.is_number}
    expected = described(operator(*args, **kwargs))
    assert described(operator(*meta_args, **meta_kwargs)) == expected
    assert described(fake) == expected
    assert not fixed or name in FIXED_SIZES


@pytest.mark.parametrize("name", TRACEABLE if FULL else random.Random(0).sample(TRACEABLE, 12))
def test_opcheck(name):
    operator, kernel, args, kwargs = prepared(name)
    for item, value in zip(operator._schema.arguments, args, strict=False):
        if item.name in kernel.gradients and value is not None:
            value.requires_grad_()
    # torch has test_autograd_registration for its own devices only.
    tests = ("test_schema", "test_faketensor", "test_aot_dispatch_dynamic")
    outcomes = torch.library.opcheck(operator, args, kwargs, test_utils=tests, raise_exception=False)
    failures = {test: outcome for test, outcome in outcomes.items() if outcome != "SUCCESS"}
    excused = "test_schema" if kernel.writes else "test_aot_dispatch_dynamic"
    assert set(failures) <= ({excused} if kernel.opcheck else set()), failures


@pytest.mark.parametrize("name", sorted(BY_VALUE))
def test_shapes_that_depend_on_values_need_data(name):
    operator, kernel, args, kwargs = prepared(name)
    args, kwargs = tree_map_only(torch.Tensor, lambda x: torch.empty_like(x, device="meta"), (args, kwargs))
    with pytest.raises(NotImplementedError, match="a call without data is not supported"):
        operator(*args, **kwargs)
    assert "depend" in kernel.opcheck


def test_an_exported_program_with_npu_operators_runs_from_c(tmp_path):
    class Block(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.gamma = torch.nn.Parameter(torch.rand(32))

        def forward(self, x):
            normed, _ = torch.ops.npu.npu_rms_norm(x, self.gamma)
            mixed = torch.ops.npu.npu_fusion_attention(normed, normed, x, 2, "BSH", scale=0.25)[0]
            return torch.ops.npu.npu_swiglu(mixed)

    block, x = Block().to("npu"), torch.randn(2, 9, 32)
    exported = torch.export.export(block, (x[:, :5].to("npu"),), dynamic_shapes=({1: torch.export.Dim("length")},))
    torch.export.save(exported, tmp_path / "block.pt2")
    ab.save({"x": ab.from_torch(x)}, tmp_path / "inputs.safetensors")
    compile_c(ROOT / "examples/programs/run.c", tmp_path / "run")
    run(tmp_path / "run", "block.pt2", "npu", "inputs.safetensors", "results.pt", cwd=tmp_path)

    normed = F.rms_norm(x, [32], block.gamma.detach().cpu(), 1e-6)
    heads = (tensor.unflatten(2, (2, 16)).transpose(1, 2) for tensor in (normed, normed, x))
    gate, linear = F.scaled_dot_product_attention(*heads).unbind(1)
    (result,) = tree_leaves(ab.load(tmp_path / "results.pt", device="cpu"))
    torch.testing.assert_close(result.to_torch(), F.silu(gate) * linear)
