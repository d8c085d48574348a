"""Which side of the lock of src/turns.rs each function takes."""

from __future__ import annotations

from atenbind.codegen.abi.api import runtime_api
from atenbind.codegen.abi.functions import Function, Item, runtime_functions

# What only sets elements of its argument, beside the pointwise operators. Any other write may restructure it.
_FILLING = """
    aten::copy_ aten::fill_ aten::zero_ aten::masked_fill_ aten::index_put_ aten::index_copy_ aten::index_add_
    aten::index_fill_ aten::scatter_ aten::scatter_add_ aten::normal_ aten::uniform_ ab_tensor_set_item
    ab_tensor_fill_item
"""
_FILLS = frozenset(_FILLING.split())
# The arguments that a function changes, where no schema says so.
_ALSO_WRITTEN = {
    "aten::_lazy_clone": "self",
    "ab_autograd_function": "dirty",
    **{function.symbol: "tensor" for function in runtime_functions() if function.group == "init"},
    "ab_layer_set_parameter": "parameter",
    "ab_tensor_fill_item": "self",
    "ab_tensor_register_hook": "self",
    "ab_tensor_remove_hook": "self",
    "ab_tensor_set_item": "self",
    "ab_tensor_set_requires_grad": "self",
}


def take_turn(function: Function, names: dict[str, str]) -> list[str]:
    """The statement that takes the lock of src/turns.rs, for a function that can reach a tensor."""
    label, name = f'"{function.label}"', function.label.partition(".")[0]
    tensors = [item for item in function.arguments if item.kind == "tensor"]
    written = [item for item in tensors if item.mutable or item.name == _ALSO_WRITTEN.get(name)]

    def listed(items: list[Item]) -> str:
        return f"&[{', '.join(f'&{names[item.name]}' for item in items)}]"

    stub = function.stub
    has_out = stub and any(argument.is_out for argument in stub.schema.arguments)
    if name in ("aten::set", "aten::set_", "ab_layer_to", "ab_layer_load_state_dict", "ab_layer_load_matching"):
        turn = f"exclusive({label})"
    elif written and not has_out and (name in _FILLS or (stub and "pointwise" in stub.operator.tags)):
        turn = f"fill({label}, {listed(written)}, {listed(tensors)})"
    elif written:
        turn = f"restructure({label}, {listed(written)})"
    elif stub or any(item.kind in runtime_api().handles for item in function.arguments):
        turn = f"read({label})"
    else:
        return []
    return [f"let _turn = match turns::{turn} {{ Ok(turn) => turn, Err(error) => return Err(error) }};"]
