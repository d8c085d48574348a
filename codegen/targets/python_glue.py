"""The C between cffi and the stubs.

cffi is fastest with integers and bytes, and slow to compile. So there is one function for each distinct C signature
rather than for each stub; it takes the stub's address and plain values, and returns one word.
"""

from __future__ import annotations

from dataclasses import dataclass

from atenbind.codegen.lowering import HANDLES, NUMBERS, Input, Kind, Stub

_WORDS_OF_SCALAR = 4
# Enums and devices are ints, as bools are.
_VALUES = {Kind.INT: ("i", "int64_t"), Kind.FLOAT: ("f", "double"), Kind.BOOL: ("b", "int")}


@dataclass(frozen=True)
class Glue:
    name: str
    parameters: list[str]
    stub_types: list[str]
    stub_arguments: list[str]


def returns_tensor(stub: Stub) -> bool:
    """Whether the word that the glue returns is the result itself."""
    return len(stub.outputs) == stub.slots == 1 and stub.outputs[0].same_as is None


def result_words(stub: Stub) -> tuple[dict[str, int], int]:
    """Where each result parameter points in the array of words, and its size: 0 where nothing need be read."""
    if returns_tensor(stub) or all(output.same_as for output in stub.outputs):
        return {}, 0
    positions, count = {}, 0
    for parameter in stub.result_parameters:
        positions[parameter.name] = count
        is_slots = parameter.type.base == "ab_tensor" and parameter.type.pointers == 1
        count += stub.slots if is_slots else _WORDS_OF_SCALAR if parameter.type.base == "ab_scalar" else 1
    return positions, count


def glue_of(stub: Stub) -> Glue:
    positions, count = result_words(stub)
    results = stub.result_parameters
    if returns_tensor(stub):
        head, arguments = "tensor", ["&result"]
    elif count:
        head, arguments = "at" + "_".join(map(str, positions.values())), [f"out + {at}" for at in positions.values()]
    else:
        head, arguments = f"discard{len(results)}", ["NULL"] * len(results)
    parameters = ["intptr_t stub"] + ["int64_t *out"] * bool(count)
    types = ["void *"] * len(results)
    code = ""
    for index, item in enumerate(stub.c_inputs):
        letters, glue_type, passed = _passing(item, f"a{index}")
        code += letters
        parameters.append(f"{glue_type}a{index}")
        types += [c_type for c_type, _ in passed]
        arguments += [expression for _, expression in passed]
    return Glue(f"{head}_{code}", parameters, types, arguments)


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
