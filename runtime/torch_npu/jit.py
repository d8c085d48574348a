"""TorchScript."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch.jit._builtins import _register_builtin


def register(functions: Mapping[str, Callable[..., Any]]) -> None:
    """Lets scripted code call `torch_npu.NAME`, as the operator that it stands for."""
    operators = {name.partition(".")[0] for name in torch._C._dispatch_get_all_op_names()}
    for name, function in functions.items():
        if f"npu::{name}" in operators:
            _register_builtin(function, f"npu::{name}")


def fast_gelu_pass(jit_mod: Any) -> None:
    """Replaces each exact GELU with `fast_gelu`, which is close to it, in place."""
    graph = jit_mod.graph
    # A submodule's or a function's GELU is in a graph of its own until then.
    torch._C._jit_pass_inline(graph)
    for node in graph.findAllNodes("aten::gelu"):
        x, approximate = node.inputs()
        if approximate.toIValue() == "none":
            fast = graph.create("npu::fast_gelu", [x]).insertBefore(node)
            node.output().replaceAllUsesWith(fast.output().setType(node.output().type()))
            node.destroy()


def optimize(jit_mod: Any) -> None:
    """Applies the fusion passes, of which there is one, to a script module or function that has not yet run."""
    fast_gelu_pass(jit_mod)
