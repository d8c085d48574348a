"""A wrong argument from Python raises an ab.Error that is also the usual built-in, and names the argument."""

import inspect

import numpy as np
import pytest
import torch

import atenbind as ab

aten, stubs = ab.ops.aten, ab.stubs
CASES = [
    ("stubs.aten_relu([1.0])", TypeError, "'self' must be a Tensor, not list"),
    ("stubs.aten_relu(None)", TypeError, "'self' must be a Tensor, not None"),
    ("stubs.aten_relu(torch.ones(1))", TypeError, "'self' .* torch.Tensor .use from_torch"),
    ("stubs.aten_add_tensor(x, 'one')", TypeError, "'other' must be a Tensor or a number"),
    ("stubs.aten_add_tensor(x, x, alpha='2')", TypeError, "'alpha' must be a number"),
    ("stubs.aten_add_tensor(x, x, alpha=2**64)", OverflowError, "'alpha' is out of range"),
    ("stubs.aten_unsqueeze(x, 1.0)", TypeError, "'dim' must be an int, not float"),
    ("stubs.aten_unsqueeze(x, np.float32(1))", TypeError, "'dim' must be an int"),
    ("stubs.aten_unsqueeze(x, True)", TypeError, "'dim' must be an int, not bool"),
    ("stubs.aten_unsqueeze(x, 2**63)", OverflowError, "'dim' is out of range"),
    ("stubs.aten_argmax(x, -(2**63) - 1)", ValueError, "'dim' is out of range"),
    ("stubs.aten_view(x, [1, 2**63])", OverflowError, r"'size\[1\]' is out of range"),
    ("stubs.aten_view(x, [-(2**63)])", ValueError, "'size' holds"),
    ("stubs.aten_view(x, [1, None])", TypeError, r"'size\[1\]' must be an int"),
    ("stubs.aten_view(x, 2)", TypeError, "'size' must be a list"),
    ("stubs.aten_cat([x, 1])", TypeError, r"'tensors\[1\]' must be a Tensor"),
    ("stubs.aten_cat(x)", TypeError, "'tensors' must be a list"),
    ("stubs.aten_sum_dim_intlist(x, 0, 1)", TypeError, "'keepdim' must be a bool"),
    ("stubs.aten_dropout(x, '0.5', True)", TypeError, "'p' must be a float"),
    ("stubs.aten_dropout(x, 10**400, True)", OverflowError, "'p' is out of range"),
    ("stubs.aten_sum(x, dtype=ab.strided)", TypeError, "'dtype' must be an atenbind.dtype"),
    ("stubs.aten_sum(x, dtype=torch.int8)", TypeError, "'dtype' .* not torch.dtype"),
    ("stubs.aten_zeros([1], device='gpu')", ValueError, "'device': 'gpu' is not a device"),
    ("stubs.aten_zeros([1], device='cpu\\0')", ValueError, "'device'"),
    ("stubs.aten_zeros([1], device=0)", TypeError, "'device'"),
    ("stubs.aten_gelu(x, approximate='a\\0b')", ValueError, "'approximate' holds a NUL"),
    ("stubs.aten_gelu(x, approximate='\\ud800')", ValueError, "'approximate' is not valid Unicode"),
    ("stubs.aten_rand_generator([1], generator=42)", TypeError, "'generator' must be a Generator"),
    ("stubs.aten_native_layer_norm_backward(x, x, [2], x, x, x, x, [True])", ValueError, "'output_mask' needs 3"),
    ("stubs.aten_empty_memory_format([2**50])", MemoryError, "aten::empty.memory_format"),
    ("aten.linalg_inv(aten.zeros([2, 2]))", ab.LinAlgError, "singular"),
    ("aten.sum(x, 'all')", TypeError, "(?s)no overload.*aten::sum.dim_IntList.*'dim' must be"),
    ("aten.add(x, x, alpah=2)", TypeError, "alpah"),
    ("aten.mm(x, x)", RuntimeError, "aten::mm: self must be a matrix"),
    ("x.select(3, 0)", IndexError, "out of range"),
    ("x[0, 0]", IndexError, "too many indices"),
    ("x[1.5]", IndexError, "'index' must be"),
    ("x[2**63]", IndexError, "out of bounds"),
    ("x[..., ...]", IndexError, "only one"),
    ("x[(None,) * 257]", IndexError, "at most 256"),
    ("x.sum(dim=0, axis=0)", TypeError, "axis"),
    ("x.register_hook(1)", TypeError, "'hook' must be a function"),
    ("ab.cdist(x, x, compute_mode='fast')", ValueError, "'compute_mode' is 'fast'"),
    ("ab.einsum(x, [52])", ValueError, "from 0 to 51"),
    ("ab.tensordot(x, x, -1)", ValueError, "'dims' is -1"),
    ("ab.nonzero(x, as_tuple=True, out=x)", TypeError, "'out'"),
    ("x[::-1]", ValueError, "step must be positive"),
    ("ab.tensor([[1], [2, 3]])", ValueError, "'data' is ragged"),
    ("ab.tensor([1, [2]])", ValueError, "'data' is ragged"),
    ("ab.tensor(endless)", ValueError, "more than 64 dimensions"),
    ("ab.tensor(['a'])", TypeError, "'data' must be numbers, not str"),
    ("ab.tensor(np.array(['a']))", TypeError, "'data' is an array of"),
    ("ab.tensor([300], ab.uint8)", OverflowError, "'data' .* out of range for atenbind.uint8"),
    ("ab.tensor([1j], ab.float32)", TypeError, "'data' holds complex"),
    ("ab.tensor([1], dtype='int8')", TypeError, "'dtype'"),
    ("ab.Tensor([1])", TypeError, "atenbind.tensor"),
    ("ab.Generator(seed=2**64)", OverflowError, "'seed'"),
    ("ab.set_num_threads(2**40)", ValueError, "'count'"),
    ("setattr(x, 'grad', ab.tensor([1.0]))", ValueError, "'gradient'"),
    ("ab.load_library('no-such.so')", ab.UnavailableError, "no-such.so"),
    ("ab.load_bindings('no-such-folder')", ab.UnavailableError, "no Python bindings"),
]


@pytest.mark.parametrize(("call", "built_in", "message"), CASES, ids=[case[0] for case in CASES])
def test_the_error_names_its_cause(call, built_in, message):
    endless = []
    endless.append(endless)
    names = {"ab": ab, "aten": aten, "stubs": stubs, "np": np, "torch": torch, "endless": endless}
    with pytest.raises(built_in, match=message) as caught:
        eval(call, names | {"x": ab.tensor([1.0, 2.0])})
    assert isinstance(caught.value, ab.Error)


def test_an_error_knows_its_operator():
    with pytest.raises(ab.Error) as caught:
        ab.tensor([1]) @ ab.tensor([1, 2])
    assert caught.value.operator == "aten::matmul"


def test_an_unknown_operator_gets_a_suggestion():
    with pytest.raises(AttributeError, match="did you mean 'softmax'"):
        _ = aten.sofmax


def test_numpy_numbers_are_numbers():
    x = ab.tensor([[1.0, 2.0]])
    assert aten.sum(x, np.int8(1), np.True_).mul(np.float32(2)).view([np.int64(1)]).tolist() == [6.0]


def test_every_wrapper_has_its_schemas_names_defaults_and_keywords():
    """Against the schemas that torch's dispatcher holds."""
    for schema in torch._C._jit_get_all_schemas():
        name = schema.name.removeprefix("aten::")
        full = f"{schema.name}.{schema.overload_name}".rstrip(".")
        if name == schema.name or not torch._C._dispatch_has_kernel(full):
            continue
        if (schema.overload_name or "default") not in getattr(getattr(aten, name, None), "overloads", list)():
            continue
        parameters = inspect.signature(getattr(getattr(aten, name), schema.overload_name or "default")).parameters
        for ours, theirs in zip(parameters.values(), schema.arguments, strict=True):
            assert ours.name == theirs.name.replace("from", "from_") or ours.name == theirs.name, schema
            assert (ours.kind is ours.KEYWORD_ONLY) == theirs.kwarg_only, schema
            assert (ours.default is not ours.empty) == theirs.has_default_value(), schema
            if theirs.has_default_value():
                default = list(ours.default) if isinstance(ours.default, tuple) else ours.default
                assert getattr(default, "value", default) == theirs.default_value, schema
