"""Registers the device with Dynamo. This module is imported when a program imports Dynamo."""

from __future__ import annotations

from importlib.metadata import EntryPoint
from typing import Any

import torch
from torch._dynamo import trace_rules
from torch._dynamo.backends import registry
from torch._dynamo.device_interface import DeviceInterface, register_interface_for_device
from torch._dynamo.variables.user_defined import UserDefinedClassVariable
from torch.utils._pytree import tree_leaves

from atenbind import npu
from atenbind.runtime.npu.torch_npu import internals, scopes, streams
from atenbind.runtime.npu.torch_npu.compiler import user_streams

_PACKAGE = "atenbind.runtime.npu.torch_npu"
# They are named as entry points, since these modules import Dynamo, and may be what is importing it now.
_BACKENDS = {
    "npu": f"{_PACKAGE}.torchair.backend:npu",
    "npugraph_ex": f"{_PACKAGE}.torchair.backend:npugraph_ex",
    "npugraphs": f"{_PACKAGE}.compiler.backends:npugraphs",
}
_DEFAULT = EntryPoint("inductor", f"{_PACKAGE}.compiler.backends:default", "torch_dynamo_backends")
# These call the C API, where Dynamo cannot follow. A call breaks the graph, and runs as it would uncompiled.
_OPAQUE = (
    "atenbind.generated",
    "atenbind.runtime.python",
    "atenbind.runtime.npu.python",
    f"{_PACKAGE}.graphs",
    f"{_PACKAGE}.streams",
)

# Programs add their own rules to this.
torch_non_c_binding_in_graph_functions_npu: dict[str, Any] = {}


class NpuInterface(DeviceInterface):
    device, Event, Stream = scopes.device, streams.Event, streams.Stream
    current_device, set_device = staticmethod(npu.current_device), staticmethod(npu.set_device)
    device_count, is_available = staticmethod(npu.device_count), staticmethod(npu.is_available)
    stream, set_stream = staticmethod(npu.stream), staticmethod(npu.set_stream)
    current_stream, synchronize = staticmethod(streams.current_stream), staticmethod(streams.synchronize)
    get_raw_stream = staticmethod(internals._npu_getCurrentRawStream)
    get_device_properties = staticmethod(npu.get_device_properties)
    get_compute_capability = staticmethod(npu.get_device_name)
    is_bf16_supported = staticmethod(lambda including_emulation=False: npu.is_bf16_supported())
    memory_allocated = staticmethod(npu.memory_allocated)


def _stream(stream: Any) -> Any:
    return stream


def _current_stream(device: Any = None) -> Any:
    return torch.accelerator.current_stream() if device is None else torch.accelerator.current_stream(device)


def _synchronize(device: Any = None) -> None:
    torch.accelerator.synchronize(device)


def _is_on_npu(graph: torch.fx.GraphModule, inputs: list[Any]) -> bool:
    values = tree_leaves([inputs, *(node.meta.get("example_value") for node in graph.graph.nodes)])
    return any(isinstance(value, torch.Tensor) and value.device.type == "npu" for value in values)


def _take_npu_graphs_from_inductor() -> None:
    wrapper = torch._TorchCompileInductorWrapper
    inductor = wrapper.__call__

    def compile_graph(self: Any, graph: torch.fx.GraphModule, inputs: list[Any], **options: Any) -> Any:
        if _is_on_npu(graph, inputs):
            return _DEFAULT.load()(graph, inputs, self.config)
        return inductor(self, graph, inputs, **options)

    wrapper.__call__ = compile_graph


def _register() -> None:
    registry._BACKENDS.update({name: EntryPoint(name, at, _DEFAULT.group) for name, at in _BACKENDS.items()})
    _take_npu_graphs_from_inductor()
    register_interface_for_device("npu", NpuInterface)
    for module in _OPAQUE:
        trace_rules.add(module)
    trace_rules.torch_name_rule_map.append(torch_non_c_binding_in_graph_functions_npu)
    of_chip = npu.get_device_name, npu.get_soc_version, npu.is_bf16_supported
    for constant in (npu.is_available, npu.current_device, npu.device_count, *of_chip):
        torch.compiler.substitute_in_graph(constant, can_constant_fold_through=True)(constant)
    if user_streams.ARE_TRACED:
        _trace_streams()


def _trace_streams() -> None:
    UserDefinedClassVariable._in_graph_classes().update((streams.Stream, streams.Event))
    traced = {
        npu.stream: _stream,
        streams.current_stream: _current_stream,
        streams.synchronize: _synchronize,
    }
    for function, substitute in traced.items():
        torch.compiler.substitute_in_graph(function, skip_signature_check=True)(substitute)


_register()
