"""Freezing a torch model, and comparing its results with torch's."""

import sys
import threading
import traceback

import pytest
import torch
from program_tools import Lambda, assert_same, export, ours, theirs
from torch.utils import _pytree as pytree

import atenbind as ab
from atenbind.generated.python import raw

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


def _values(tree):
    return [leaf.clone() if isinstance(leaf, torch.Tensor) else leaf for leaf in pytree.tree_leaves(theirs(tree))]


def _call_frozen(call, twin, args, kwargs, tensors):
    """What the frozen program gives and leaves behind, or its error. The inputs and the generator are put back."""
    generator = raw.generator_default("cpu")
    before, drawn = [(x.detach(), x.detach().clone()) for x in tensors], raw.generator_get_state(generator)
    try:
        outcome = _values([call(twin, *args, **kwargs), tensors, twin.buffers()])
    except ab.Error as error:
        outcome = error
    raw.generator_set_state(generator, drawn)
    with ab.no_grad():
        for tensor, (place, old) in zip(tensors, before, strict=True):
            if tensor.shape != old.shape:
                tensor.set_(place)
            if not ((tensor == old) | (old != old)).all().item():
                tensor.copy_(old)
    return outcome


def also_frozen(call):
    """Wraps a way of calling programs, so that the frozen form is called too and must give the same."""

    def call_both(program, /, *args, **kwargs):
        is_recording = any(frame.f_code is ab.record.__code__ for frame, _ in traceback.walk_stack(sys._getframe()))
        is_alone = threading.current_thread() is threading.main_thread()
        leaves = pytree.tree_leaves((args, kwargs))
        tensors = [leaf for leaf in leaves if isinstance(leaf, ab.Tensor)]
        has_values = not any(tensor.is_meta for tensor in tensors)
        if program.kind != "exported" or is_recording or not (is_alone and has_values) or raw.autocast_get("cpu")[0]:
            return call(program, *args, **kwargs)
        try:
            twin = program.freeze()
        except ab.UnavailableError:
            # An operator has gone since the program was loaded, and the call says which.
            return call(program, *args, **kwargs)
        outcome = _call_frozen(call, twin, args, kwargs, tensors)
        try:
            results = call(program, *args, **kwargs)
        except ab.Error as error:
            assert isinstance(outcome, type(error)), "only the original program refuses the call"
            raise
        if isinstance(outcome, ab.Error):
            raise AssertionError("only the frozen program refuses the call") from outcome
        state = [program.weight(name) for name, _ in twin.named_buffers()]
        for actual, expected in zip(outcome, _values([results, tensors, state]), strict=True):
            if isinstance(expected, torch.Tensor):
                torch.testing.assert_close(actual, expected, equal_nan=True, rtol=1e-4, atol=1e-5)
            else:
                assert repr(actual) == repr(expected)
        return results

    return call_both
