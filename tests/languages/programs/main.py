"""The table of cases through the Python wrappers of a user's own bindings. Usage: main.py BINDINGS LIBRARY."""

import inspect
import keyword
import sys

import pytest
from language_cases import CASES, UNCHECKED, Fails, T, Var, tensor

import atenbind as ab

stubs = ab.load_bindings(sys.argv[1]).stubs
ab.load_library(sys.argv[2])
ENUMS = (ab.dtype, ab.layout, ab.memory_format, ab.qscheme)
# The runtime functions that Python spells as classes and methods.
RUNTIME = {
    "generator_new": lambda device, seed: ab.Generator(device, seed=seed),
    "generator_initial_seed": lambda self: self.initial_seed(),
    "tensor_storage": lambda self: self.untyped_storage(),
    "storage_nbytes": lambda self: self.nbytes(),
    "stream_default": ab.npu.default_stream,
    "stream_current": ab.npu.current_stream,
    "stream_from_pool": ab.npu.Stream,
    "stream_id": lambda stream: stream.stream_id,
    "stream_wait_stream": lambda stream, other: stream.wait_stream(other),
    "event_new": lambda flags: ab.npu.Event(enable_timing=flags != "default"),
    "event_record": lambda event, stream: event.record(stream),
    "event_wait": lambda event, stream: event.wait(stream),
    "npu_synchronize": ab.npu.synchronize,
    "tensor_grad": lambda self: self.grad,
    "tensor_set_requires_grad": lambda self, requires_grad: self.requires_grad_(requires_grad),
    "tensor_backward": lambda self, gradient: self.backward(gradient),
    "autograd_grad": lambda gradients, **others: ab.grad(grad_outputs=gradients, **others),
}
KINDS = {"runtime": ab.Error, "index": ab.IndexError, "unavailable": ab.UnavailableError, "race": ab.RaceError}


def spelt(value, annotation, variables):
    if isinstance(value, list):
        return [spelt(item, annotation, variables) for item in value]
    if isinstance(value, T):
        return ab.tensor(value.values, device=value.device)
    if isinstance(value, Var):
        return variables[value.name]
    return getattr(ab, value) if isinstance(value, str) and "enums." in str(annotation) else value


def shown(value):
    if isinstance(value, list | tuple):
        return list(map(shown, value))
    if isinstance(value, ab.Tensor):
        return tensor(*value.flatten().tolist(), shape=list(value.shape))
    if isinstance(value, complex):
        return [value.real, value.imag]
    return value.name if isinstance(value, ENUMS) else value


def perform(call, variables):
    function = RUNTIME.get(call.function) or getattr(stubs, call.function)
    parameters = inspect.signature(function).parameters
    arguments = {
        name + "_" * keyword.iskeyword(name): spelt(value, getattr(parameters.get(name), "annotation", ""), variables)
        for name, value in call.arguments.items()
    }
    with ab.npu.stream(call.stream and variables[call.stream.name]):
        return function(**arguments)


def run_case(title, calls):
    variables = {}
    for call in calls:
        if isinstance(call.gives, Fails):
            with pytest.raises(KINDS[call.gives.kind], match=call.gives.text) as caught:
                perform(call, variables)
            assert caught.value.operator == call.gives.operator, title
            continue
        result = perform(call, variables)
        names = call.bind.split()
        variables |= zip(names, result if len(names) > 1 else [result], strict=False)
        assert call.gives is UNCHECKED or shown(result) == call.gives, (title, call, result)


for case in CASES.items():
    run_case(*case)
print(len(CASES), "cases")
