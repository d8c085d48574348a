"""Calls npu operators through atenbind with torch tensors, and compares them with float64 references."""

import importlib
import inspect
import random
from types import SimpleNamespace

import pytest
import torch
from support import ROOT
from torch.utils._pytree import tree_leaves

import atenbind as ab
from atenbind.codegen.npu_kernels import load_kernels, qualified

HALVES = [torch.float16, torch.bfloat16]
FLOATS = [torch.float32, *HALVES]
# c10's numbers for the dtypes that schemas take as an int.
UINT8, INT8, INT32, FLOAT16, FLOAT32, QINT8, BFLOAT16, INT4 = 0, 1, 3, 5, 6, 12, 15, 16
# A working set of arguments for each operator, as `rejections` was given it.
VALID_CALLS = {}


def upload(tensor):
    return ab.from_torch(tensor).to("npu")


def upload_strided(tensor):
    """As a view with an offset, gaps and its axes in a random order in memory."""
    order = random.sample(range(tensor.dim()), tensor.dim())
    spread = torch.stack([torch.ones_like(tensor.permute(order)), tensor.permute(order)], -1).contiguous()
    return ab.from_torch(spread).to("npu").select(-1, 1).permute([order.index(i) for i in range(len(order))]).detach()


def to_npu(value):
    if isinstance(value, torch.Tensor):
        return upload(value.detach())
    if isinstance(value, torch.dtype):
        return getattr(ab, str(value).removeprefix("torch."))
    return [to_npu(item) for item in value] if isinstance(value, list) else value


def to_torch(value):
    if isinstance(value, ab.Tensor):
        return value.detach().to("cpu").to_torch()
    return [to_torch(item) for item in value] if isinstance(value, list | tuple) else value


def operator(name):
    namespace, _, local = name.rpartition("::")
    base, _, overload = local.partition(".")
    packet = getattr(getattr(ab.ops, namespace or "npu"), base)
    return getattr(packet, overload) if overload else packet


def call(name, *args, **kwargs):
    return to_torch(operator(name)(*map(to_npu, args), **{key: to_npu(value) for key, value in kwargs.items()}))


def described(results):
    return [(x.shape, x.dtype) for x in tree_leaves(results) if torch.is_tensor(x)]


def randn(*shape, dtype=torch.float32):
    return torch.randn(shape).to(dtype)


def uniform(*shape, low=0.5, high=1.5, dtype=torch.float32):
    return torch.empty(shape).uniform_(low, high).to(dtype)


def integers(*shape, low=-128, high=128, dtype=torch.int8):
    return torch.randint(low, high, shape, dtype=dtype)


def int32(values):
    return torch.tensor(values, dtype=torch.int32)


def wide(value):
    return value.double() if isinstance(value, torch.Tensor) and value.is_floating_point() else value


def close(actual, exact, dtype):
    """Upstream's tolerance, absolute or relative, on top of the rounding of `exact` to `dtype`."""
    assert (actual.dtype, actual.shape) == (dtype, exact.shape)
    exact = exact.double()
    allowed = (1e-4 if dtype == torch.float32 else 1e-3) * exact.abs().clamp_min(1)
    allowed += exact.abs() * torch.finfo(dtype).eps / 2
    fine = torch.where(exact.isfinite(), (actual.double() - exact).abs() <= allowed, actual == exact)
    assert fine.all(), f"{(~fine).sum()} of {fine.numel()} differ: {actual[~fine][:5]} against {exact[~fine][:5]}"


def same(actual, expected):
    torch.testing.assert_close(actual, expected, rtol=0, atol=0)


def rounded(actual, exact, low=-128, high=127, dtype=torch.int8):
    """`actual` is `exact` rounded and saturated; next to a tie, float32 may round either way."""
    assert (actual.dtype, actual.shape) == (dtype, exact.shape)
    assert (actual.double() - exact.double().clamp(low, high)).abs().max() <= 0.501


def pack4(values):
    """Two nibbles to a byte and four little-endian bytes to a word."""
    nibbles = values.to(torch.int16) % 16
    return (nibbles[..., 0::2] + 16 * nibbles[..., 1::2]).to(torch.uint8).contiguous().view(torch.int32)


def unpack4(words):
    raw = words.contiguous().view(torch.uint8).to(torch.int8)
    return torch.stack([(raw << 4) >> 4, raw >> 4], -1).flatten(-2)


def pack_scale(scale, offset=None):
    """The int64 form of a scale, and the value that it keeps."""
    bits = scale.view(torch.int32) & ~0x1FFF
    words = bits.long() & 0xFFFFFFFF | 1 << 46
    return words if offset is None else words | (offset.long() & 0x1FF) << 37, bits.view(torch.float32).double()


def check_gradients(name, reference, inputs, through=(0,)):
    """`name` is an operator's name or a function of device tensors; `reference` takes float64 tensors."""
    function = operator(name) if isinstance(name, str) else name
    ours = [to_npu(tensor).requires_grad_() for tensor in inputs]
    theirs = [tensor.double().requires_grad_() for tensor in inputs]
    results, expected = function(*ours), reference(*theirs)
    results = [results[i] for i in through] if isinstance(results, tuple) else [results]
    expected = expected if isinstance(expected, list) else [expected]
    weights = [randn(*tensor.shape, dtype=inputs[0].dtype) for tensor in expected]
    losses = [(result * to_npu(weight)).sum() for result, weight in zip(results, weights, strict=True)]
    sum(losses[1:], losses[0]).backward()
    sum((tensor * weight).sum() for tensor, weight in zip(expected, weights, strict=True)).backward()
    for tensor, our, their in zip(inputs, ours, theirs, strict=True):
        close(to_torch(our.grad), their.grad, tensor.dtype)


def rejections(name, arguments, *cases):
    """A test that `arguments` are fine, and that each case's changes to them raise an error matching its pattern."""
    VALID_CALLS[name] = arguments

    @pytest.mark.parametrize(("pattern", "changes"), cases, ids=[pattern for pattern, _ in cases])
    def test(pattern, changes):
        call(name, **arguments)
        with pytest.raises(ab.Error, match=pattern) as caught:
            call(name, **arguments | changes)
        assert isinstance(caught.value, NotImplementedError if "not supported" in pattern else ValueError | TypeError)

    return test


def defaults_of(name):
    parameters = inspect.signature(operator(name if "." in name else f"{name}.default")).parameters.values()
    return {item.name: item.default for item in parameters if item.default is not item.empty}


def agrees(actual, exact, usual):
    """`exact` is None for no check, a tensor, or a pair of one and the dtype that it should come in, if not `usual`."""
    if isinstance(exact, list):
        for one, other in zip(actual, exact, strict=True):
            agrees(one, other, usual)
    elif isinstance(exact, tuple):
        agrees(actual, *exact)
    elif not torch.is_tensor(exact):
        assert exact is None or actual == exact
    elif not exact.is_floating_point():
        same(actual, exact)
    elif usual.is_floating_point:
        close(actual, exact, usual)
    elif actual.dtype == torch.int32:
        rounded(unpack4(actual), exact, -8, 7)
    else:
        rounded(actual, exact)


def matches(name, arguments, reference, rejection, *variants):
    """Tests the operator with `arguments`, and with each variant's changes to them.

    `reference` takes all arguments, in float64, as attributes. It returns the results, as `agrees` takes them, and
    assigns to the arguments that the operator writes. The gradients that the description names are checked too.
    """
    rejected = rejections(name, arguments, rejection)
    kernel = load_kernels()[qualified(name)]

    def widened(given):
        copies = {key: wide(value).clone() if torch.is_tensor(value) else value for key, value in given.items()}
        return SimpleNamespace(**defaults_of(name) | copies)

    @pytest.mark.parametrize("changes", [{}, *variants], ids=["usual", *("-".join(item) for item in variants)])
    def test(changes, any_strides):
        given = arguments | changes
        ours, theirs = {key: to_npu(value) for key, value in given.items()}, widened(given)
        tensors = {key: value for key, value in given.items() if torch.is_tensor(value)}
        usual = next((value.dtype for value in tensors.values() if value.is_floating_point()), torch.float16)
        agrees(to_torch(operator(name)(**ours)), reference(theirs), usual)
        for key, value in tensors.items():
            agrees(to_torch(ours[key]), getattr(theirs, key), value.dtype)
        if tracked := [key for key in kernel.gradients if key in tensors]:
            through = [int(position) for position in kernel.through]

            def exact(*leaves):
                results = reference(widened(given | dict(zip(tracked, leaves, strict=True))))
                results = results if isinstance(results, list) else [results]
                return [results[i][0] if isinstance(results[i], tuple) else results[i] for i in through]

            def actual(*leaves):
                return operator(name)(**ours | dict(zip(tracked, leaves, strict=True)))

            check_gradients(actual, exact, [tensors[key] for key in tracked], through)
        if not changes:
            rejected(*rejection)

    return test


def gradients(function, grad, *inputs):
    """Those of float64 `inputs`, by autograd."""
    leaves = [x.detach().requires_grad_() for x in inputs]
    return list(torch.autograd.grad(function(*leaves), leaves, grad))


def own_gradients(function, grad, *inputs):
    """The same by the simulator's autograd, for a forward operator whose gradients another test checks."""
    leaves = [to_npu(x.float()).requires_grad_() for x in inputs]
    (function(*leaves) * to_npu(grad.float())).sum().backward()
    return [to_torch(leaf.grad) for leaf in leaves]


def by_row(x, top=127):
    """The exact values that symmetric quantisation rounds, and each row's scale."""
    scale = x.abs().amax(-1, keepdim=True) / top
    return (x / scale).nan_to_num(), (scale.squeeze(-1), torch.float32)


def valid_calls():
    """Those of every family, which its tests give as they are imported."""
    for module in (ROOT / "tests" / "npu" / "kernels").glob("test_kernel_*.py"):
        if "valid_calls" not in module.read_text():
            importlib.import_module(module.stem)
    return VALID_CALLS


def zeros(*shape, dtype=torch.float16):
    return torch.zeros(shape, dtype=dtype)


def ones(*shape, dtype=torch.float32):
    return torch.ones(shape, dtype=dtype)
