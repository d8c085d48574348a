"""The C between cffi and the stubs.

cffi is fastest with integers and bytes, and slow to compile. So there is one function for each distinct C signature
rather than for each stub; it takes the stub's address and plain values, and returns one word.
"""

from __future__ import annotations

from dataclasses import dataclass

from atenbind.codegen.abi.lowering import ENUMS, HANDLES, NUMBERS, Input, Kind, Output, Stub

_WORD_CODES = {Kind.TENSOR: "t", Kind.FLOAT: "d", Kind.BOOL: "?", Kind.SCALAR: "iqdd"}
# Enums and devices are ints, as bools are.
_VALUES = {Kind.INT: ("i", "int64_t"), Kind.FLOAT: ("f", "double"), Kind.BOOL: ("b", "int")}


@dataclass(frozen=True)
class Glue:
    name: str
    parameters: list[str]
    stub_types: list[str]
    stub_arguments: list[str]
    words: int
    slots: list[int]


def returns_tensor(stub: Stub) -> bool:
    """Whether the word that the glue returns is the result itself."""
    return len(stub.outputs) == stub.slots == 1 and stub.outputs[0].same_as is None


def reads_results(stub: Stub) -> bool:
    """Whether that word is a block of results. It is not where they are only the arguments that were written to."""
    return not returns_tensor(stub) and not all(output.same_as for output in stub.outputs)


def word_codes(output: Output) -> str:
    """How `take`, in the runtime's handle.c, reads this result from the block."""
    if output.type.is_list:
        return "T" if output.kind is Kind.TENSOR else "qi"
    return "i" if output.kind in ENUMS else _WORD_CODES.get(output.kind, "q")


def _block_layout(stub: Stub) -> tuple[dict[str, int], list[int], int]:
    """The word that each result parameter points at, the word of each tensor slot, and the size of the block."""
    positions: dict[str, int] = {}
    slots, size = [], 0
    for output in stub.outputs:
        if output.slot is None:
            positions |= {parameter.name: size + offset for offset, parameter in enumerate(output.parameters)}
        else:
            slots.append(size)
        size += max(len(word_codes(output)), len(output.parameters))
    return positions, slots, size


def glue_of(stub: Stub) -> Glue:
    results = stub.result_parameters
    slots: list[int] = []
    words = 0
    if returns_tensor(stub):
        head, arguments = "tensor", ["&result"]
    elif reads_results(stub):
        positions, slots, words = _block_layout(stub)
        head = "block" + "x".join(map(word_codes, stub.outputs)).replace("?", "i")
        arguments = [f"result + {positions[p.name]}" if p.name in positions else "tensors" for p in results]
    else:
        head, arguments = f"discard{len(results)}", ["NULL"] * len(results)
    parameters = ["intptr_t stub"]
    types = ["void *"] * len(results)
    code = ""
    for index, item in enumerate(stub.c_inputs):
        letters, glue_type, passed = _passing(item, f"a{index}")
        code += letters
        parameters.append(f"{glue_type}a{index}")
        types += [c_type for c_type, _ in passed]
        arguments += [expression for _, expression in passed]
    return Glue(f"{head}_{code}", parameters, types, arguments, words, slots)


def _passing(item: Input, name: str) -> tuple[str, str, list[tuple[str, str]]]:
    """An argument's letters in the glue's name, its type there, and the C types and values that the stub gets."""
    packed = "const char *"
    if item.type.is_list:
        return "L", packed, [("const void *", f"items({name})"), ("int", f"length({name})")]
    if item.kind in (Kind.SCALAR, Kind.STRING):
        return "P", packed, [("const void *", f"items({name})")]
    if item.kind in HANDLES:
        return "h", "intptr_t ", [("void *", f"(void *){name}")]
    letter, c_type = _VALUES.get(item.kind, _VALUES[Kind.BOOL])
    if item.kind in NUMBERS and item.type.optional:
        value = f"{'real' if item.kind is Kind.FLOAT else 'integer'}({name})"
        return letter.upper(), packed, [(c_type, value), ("int", f"length({name}) < 0")]
    return letter, f"{c_type} ", [(c_type, name)]
