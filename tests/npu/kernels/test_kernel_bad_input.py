"""Calls that work, with one argument at a time made odd. Each must compute or raise; none may crash or hang."""

import random

import pytest
import torch
from npu_harness import call, defaults_of, described, operator, to_npu, valid_calls
from support import FULL

import atenbind as ab
from atenbind.codegen.npu_kernels import load_kernels

VALID_CALLS = valid_calls()
TAKE_ANYTHING = {"_npu_dtype_cast", "_npu_dtype_cast_backward", "npu_dtype_cast_backward", "one_"}
NUMBERS = [-(2**63), -2, -1, 0, 1, 2, 3, 2**63 - 1]


def odd_values(value):
    if isinstance(value, torch.Tensor):
        yield from (value[None], value.flatten(), value.new_zeros(()), value.double(), value.bool(), value.int() - 9)
        yield value * torch.nan if value.is_floating_point() else value + 99
        for axis in range(value.dim()):
            yield from (value.narrow(axis, 0, 0), torch.cat([value, value], axis))
    elif isinstance(value, list):
        yield from ([], value[:1], value * 2)
        yield from ([*value[:-1], odd] for item in value[-1:] for odd in odd_values(item))
    elif isinstance(value, bool):
        yield not value
    elif isinstance(value, int):
        yield from NUMBERS
    elif isinstance(value, float):
        yield from (-1.0, 0.0, 1e30, torch.inf, torch.nan)
    elif isinstance(value, str) and value != "npu":
        yield from ("", "_", "TND", "BSH", "BNSD")


def odd_calls(arguments):
    for name, value in arguments.items():
        yield from (arguments | {name: odd} for odd in odd_values(value))
    # Checks that compare one tensor with another all pass when every tensor is empty along the same axis.
    for axis in range(-4, 4):
        yield {
            name: value.narrow(axis, 0, 0) if torch.is_tensor(value) and -value.dim() <= axis < value.dim() else value
            for name, value in arguments.items()
        }


def test_every_kernel_has_a_test_of_its_errors():
    tested = {name.rpartition("::")[2].partition(".")[0] for name in VALID_CALLS}
    assert tested >= {kernel.name for kernel in load_kernels().values() if not kernel.in_device and not kernel.same_as}


@pytest.mark.parametrize("name", sorted(VALID_CALLS))
def test_it_runs_in_inference_mode(name):
    """Autograd refuses to save a tensor made there, and the backward steps use autograd."""
    with ab.inference_mode():
        results = call(name, **VALID_CALLS[name])
    assert described(results) == described(call(name, **VALID_CALLS[name]))


@pytest.mark.parametrize("name", sorted(VALID_CALLS))
def test_odd_arguments_compute_or_raise(name):
    function = operator(name if "." in name else f"{name}.default")
    calls = list(odd_calls(defaults_of(name) | VALID_CALLS[name]))
    rejected = 0
    for arguments in calls if FULL else random.Random(0).sample(calls, min(len(calls), 100)):
        try:
            function(**{key: to_npu(value) for key, value in arguments.items()})
        except ab.Error as error:
            assert "INTERNAL ASSERT" not in str(error)
            rejected += 1
    assert rejected > 0 or name in TAKE_ANYTHING
