"""Typed wrappers over cffi, the Tensor's methods, and the C glue that they call."""

from __future__ import annotations

import keyword
import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import accumulate

from atenbind.codegen.abi.lowering import NUMBERS, Bindings, Input, Kind, Output, Stub
from atenbind.codegen.rendering import Renderer
from atenbind.codegen.schema.model import Constant, Value
from atenbind.codegen.targets.python_glue import Glue, glue_of, reads_results, returns_tensor, word_codes
from atenbind.codegen.targets.python_methods import function, methods_of, operators_of

_ANNOTATIONS = {
    Kind.TENSOR: "Tensor",
    Kind.GENERATOR: "Generator",
    Kind.STORAGE: "Storage",
    Kind.STREAM: "Stream",
    Kind.INT: "int",
    Kind.FLOAT: "float",
    Kind.BOOL: "bool",
    Kind.DTYPE: "enums.dtype",
    Kind.LAYOUT: "enums.layout",
    Kind.MEMORY_FORMAT: "enums.memory_format",
    Kind.QSCHEME: "enums.qscheme",
    Kind.DEVICE: "device",
    Kind.SCALAR: "complex",
    Kind.STRING: "str",
}
# The functions of runtime.python.arguments and .results, where the kind's own name would hide a built-in.
_CONVERTERS = {Kind.INT: "integer", Kind.FLOAT: "real", Kind.BOOL: "boolean"}
# The operators for whose tensors torch itself takes Python numbers.
_ARITHMETIC = re.compile(
    r"(add|sub|subtract|mul|multiply|div|divide|true_divide|floor_divide|copy)_?|_conj|to|_to_copy"
)
_LOCALS = frozenset({"_a", "_c", "_r", "_out", "__debug__"})


@dataclass(frozen=True)
class _Wrapper:
    stub: Stub
    glue: Glue
    signature: str
    body: list[str]


def render(bindings: Bindings) -> dict[str, str]:
    renderer = Renderer("python", {"docstring": _docstring, "function": function})
    wrappers = [_Wrapper(stub, glue_of(stub), signature(stub), _body(stub)) for stub in bindings.stubs]
    glues = sorted({wrapper.glue.name: wrapper.glue for wrapper in wrappers}.items())
    table = _overload_table(bindings)
    aten = table.get("aten", {})
    values = {
        "wrappers": wrappers,
        "glues": [glue for _, glue in glues],
        "table": table,
        "methods": methods_of(aten),
        "operators": operators_of(aten),
    }
    files = ("__init__.py", "stubs.py", "shapes.py", "operators.py", "methods.py", "glue.h", "glue.c")
    return {name: renderer.render(f"{name}.j2", **values) for name in files}


def _overload_table(bindings: Bindings) -> dict[str, dict[str, dict[str, list[Stub]]]]:
    """The stubs by namespace, operator and overload, in the order in which a call tries them.

    An overload's earlier forms follow its latest, so that a call written for one of them goes on working.
    """

    def order(stub: Stub) -> tuple[object, ...]:
        latest, removed = stub.operator.schema, bool(stub.operator.removed)
        return latest.namespace, latest.name, removed, len(latest.arguments), latest.overload, -stub.version

    table: dict[str, dict[str, dict[str, list[Stub]]]] = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    for stub in sorted(bindings.stubs, key=order):
        table[stub.schema.namespace][stub.schema.name][stub.schema.overload or "default"].append(stub)
    return table


def signature(stub: Stub) -> str:
    names = _names(stub)
    parts: list[str] = []
    after_default = False
    for item in stub.inputs:
        argument = item.argument
        if argument.keyword_only and "*" not in parts:
            parts.append("*")
        part = f"{names[item.name]}: {_input_annotation(stub, item)}"
        if argument.default:
            part += f" = {_literal(argument.default.value)}"
        elif after_default and not argument.keyword_only:
            part += " = _a.REQUIRED"
        after_default = after_default or argument.default is not None
        parts.append(part)
    results = [_output_annotation(output) for output in stub.outputs]
    returned = f"tuple[{', '.join(results)}]" if len(results) > 1 else results[0] if results else "None"
    return f"def {stub.name}({', '.join(parts)}) -> {returned}"


def _names(stub: Stub) -> dict[str, str]:
    """Each argument's name in Python: the schema's, with an underscore after a keyword."""
    names: dict[str, str] = {}
    taken = {item.name for item in stub.inputs}
    for item in stub.inputs:
        name = item.name
        if keyword.iskeyword(name) or name in _LOCALS:
            while name in taken:
                name += "_"
            taken.add(name)
        names[item.name] = name
    return names


def _takes_number(stub: Stub, item: Input) -> bool:
    plain = item.kind is Kind.TENSOR and not item.type.suffixes and not item.type.mutable
    return plain and stub.schema.namespace == "aten" and _ARITHMETIC.fullmatch(stub.schema.name) is not None


def _input_annotation(stub: Stub, item: Input) -> str:
    text = _ANNOTATIONS[item.kind]
    if item.type.is_list:
        text = f"Sequence[{text}{' | None' * item.type.element.optional}]"
        text += " | int" * (item.kind is Kind.INT and item.type.size is not None)
    elif item.kind is Kind.DEVICE:
        text += " | str"
    elif item.kind is Kind.INT and "type" in item.name:
        text += " | enums.dtype"
    elif _takes_number(stub, item):
        text += " | complex"
    return text + " | None" * item.type.optional


def _output_annotation(output: Output) -> str:
    text = "Any" if output.kind is Kind.SCALAR else _ANNOTATIONS[output.kind]
    return f"list[{text}]" if output.type.is_list else text + " | None" * output.type.optional


def _literal(value: Value) -> str:
    if isinstance(value, Constant):
        return f"enums.{value.name}"
    if isinstance(value, tuple):
        return f"({', '.join(map(_literal, value))}{',' * (len(value) == 1)})"
    return ascii(value)


def _docstring(value: object) -> str:
    text = str(value)
    return (
        f'"""{text}"""'
        if text.isascii() and text.isprintable() and "\\" not in text and '"""' not in text
        else ascii(text)
    )


def _converter(stub: Stub, item: Input) -> str:
    name = "operand" if _takes_number(stub, item) else _CONVERTERS.get(item.kind, item.kind.value)
    if item.type.is_list:
        sized = item.kind is Kind.INT and item.type.size is not None
        name = "tensors_or_nones" if item.type.element.optional else f"{'sized_' * sized}{name}s"
    return "optional_" * item.type.optional + name


def _body(stub: Stub) -> list[str]:
    names = _names(stub)
    passed = [f'_a.{_converter(stub, item)}({names[item.name]}, "{names[item.name]}")' for item in stub.c_inputs]
    call = f"_c.{stub.symbol}({', '.join(passed)})"
    fields = [output.result.name for output in stub.outputs if output.result.name]
    named = f'_r.NAMED["{" ".join(fields)}"]' if len(fields) == len(stub.outputs) > 1 else ""
    if returns_tensor(stub):
        return [f"return _r.adopt({call})"]
    if not reads_results(stub):
        # An in-place or out operator gives back the very objects that it was given.
        line, results = f"_r.check({call})", [names[output.same_as or ""] for output in stub.outputs]
    else:
        codes = [word_codes(output) for output in stub.outputs]
        taken = f'_r.take({call}, "{"".join(codes)}"'
        if all(map(_is_finished, stub.outputs)):
            return [f"return {taken}, {named})" if named else f"return {taken}){'[0]' * (len(codes) == 1)}"]
        line = f"_out = {taken})"
        starts = accumulate(map(len, codes), initial=0)
        results = [_result(output, at, names) for output, at in zip(stub.outputs, starts, strict=False)]
    values = ", ".join(results)
    return [line, f"return {named}({values})" if named else f"return {values}"] if results else [line]


def _is_finished(output: Output) -> bool:
    """Whether `take` gives this result as the caller wants it."""
    return not output.same_as and (output.kind is Kind.TENSOR or (output.kind in NUMBERS and not output.type.is_list))


def _result(output: Output, at: int, names: dict[str, str]) -> str:
    if output.same_as:
        return names[output.same_as]
    words = ", ".join(f"_out[{at + offset}]" for offset in range(len(word_codes(output))))
    reader = f"_r.{_CONVERTERS.get(output.kind, output.kind.value)}{'s' * output.type.is_list}"
    return words if _is_finished(output) else f"{reader}({words})"
