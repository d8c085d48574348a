"""Every kernel on tensors without data, and under torch's tracers."""

import random

import pytest
import torch
import torch.nn.functional as F
from npu_harness import described, valid_calls
from support import FULL, ROOT, compile_c, run
from torch._subclasses import FakeTensor, FakeTensorMode
from torch.fx.experimental.symbolic_shapes import ShapeEnv
from torch.utils._pytree import tree_leaves, tree_map_only

import atenbind as ab
from atenbind.codegen.npu_kernels import load_kernels, qualified

MATRIX = torch.ones(16, 16).half()
NZ = {"self": MATRIX, "acl_format": 29}
CALLS = {qualified(name): arguments for name, arguments in valid_calls().items()} | {
    "npu::npu_grouped_matmul.List": {
        "x": [MATRIX],
        "weight": [MATRIX] * 2,
        "group_list": [4, 16],
        "split_item": 3,
        "group_type": 0,
    },
    "npu::npu_format_cast": NZ,
    "npu::npu_format_cast.Tensor": {"self": MATRIX, "dst": MATRIX},
    "npu::npu_format_cast_": {"self": MATRIX, "src": MATRIX * 2},
    "npu::npu_format_cast_.acl_format": NZ,
    "npu::_npu_format_cast": NZ,
    "npu::_npu_format_cast.aclnn": NZ | {"customize_dtype": 5},
    "npu::_npu_format_cast.input_dtype": NZ | {"customize_dtype": 5, "input_dtype": 5},
    "npu::empty_with_format": {"size": [2, 3], "device": "npu"},
    "npu::unsafe_empty_with_format": {"size": [2, 3], "device": "npu"},
    "npu::empty_with_swapped_memory": {"size": [2, 3], "device": "npu"},
    "npu::get_npu_format": {"self": MATRIX},
    "npu::get_storage_size": {"self": MATRIX},
    "npu::copy_memory_": {"self": MATRIX, "src": MATRIX * 2},
    "npu::npu_change_data_ptr": {"dst": MATRIX, "src": MATRIX * 2, "index": 0},
}
# These need their sizes as numbers: to slice as Python does, or to give a list with a tensor for each group.
FIXED_SIZES = {"npu_indexing"}
NEED_DATA = {"atb::npu_paged_cache_load", "npu::npu_nms_rotated", "npu::copy_memory_", "npu::npu_change_data_ptr"}
NEED_DATA |= {"npu::_amp_foreach_non_finite_check"}
TRACEABLE = sorted(load_kernels().keys() - NEED_DATA)


@pytest.fixture(autouse=True, scope="module")
def _device():
    ab.npu.init()


def overload_of(name):
    namespace, _, local = name.partition("::")
    base, _, overload = local.partition(".")
    return getattr(getattr(getattr(torch.ops, namespace), base), overload or "default")


def outs_of(operator):
    return [item.name for item in operator._schema.arguments if item.is_out]


def working_call(name):
    """Its own, or that of the operator whose kernel it shares, with that one's results as the out arguments."""
    if name in CALLS:
        return tree_map_only(torch.Tensor, lambda x: x.to("npu"), CALLS[name])
    source = qualified(load_kernels()[name].same_as or name.removesuffix("out").rstrip("._"))
    given = working_call(source)
    outs = [out for out in outs_of(overload_of(name)) if out not in given]
    results = tree_leaves(overload_of(source)(**working_call(source)))
    return given | {out: torch.zeros_like(result) for out, result in zip(outs, results, strict=False)}


def prepared(name):
    """The overload, its description, and working arguments in the schema's order."""
    operator, given = overload_of(name), working_call(name)
    schema = operator._schema.arguments
    args = tuple(given.pop(item.name, item.default_value) for item in schema if not item.kwarg_only)
    return operator, load_kernels()[name], args, given


@pytest.mark.parametrize("name", TRACEABLE)
def test_meta_and_symbolic_results_are_shaped_like_real_ones(name):
    operator, kernel, args, kwargs = prepared(name)
    meta_args, meta_kwargs = tree_map_only(torch.Tensor, lambda x: torch.empty_like(x, device="meta"), (args, kwargs))
    mode = FakeTensorMode(shape_env=ShapeEnv())
    fake_args, fake_kwargs = tree_map_only(torch.Tensor, mode.from_tensor, (args, kwargs))
    with mode:
        fake = operator(*fake_args, **fake_kwargs)
    fixed = {symbol for symbol, value in mode.shape_env.replacements.items() if value.is_number}
    expected = described(operator(*args, **kwargs))
    assert described(operator(*meta_args, **meta_kwargs)) == expected
    assert described(fake) == expected
    assert all(isinstance(x, FakeTensor) for x in tree_leaves(fake) if torch.is_tensor(x))
    # An out argument rightly takes on the sizes that are constants of the call.
    assert not fixed or kernel.name in FIXED_SIZES or outs_of(operator)


@pytest.mark.parametrize("name", TRACEABLE if FULL else random.Random(0).sample(TRACEABLE, 12))
def test_opcheck(name):
    operator, kernel, args, kwargs = prepared(name)
    for item, value in zip(operator._schema.arguments, args, strict=False):
        if item.name in kernel.gradients and value is not None and not outs_of(operator):
            value.requires_grad_()
    # torch has test_autograd_registration for its own devices only.
    tests = ("test_schema", "test_faketensor", "test_aot_dispatch_dynamic")
    outcomes = torch.library.opcheck(operator, args, kwargs, test_utils=tests, raise_exception=False)
    failures = {test: outcome for test, outcome in outcomes.items() if outcome != "SUCCESS"}
    excused = "test_schema" if kernel.writes else "test_aot_dispatch_dynamic"
    is_excused = kernel.opcheck or kernel.writes or (kernel.random and kernel.gradients)
    assert set(failures) <= ({excused} if is_excused else set()), failures


@pytest.mark.parametrize("name", sorted(NEED_DATA))
def test_what_depends_on_values_or_addresses_needs_data(name):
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
