"""Package `raw`: a Go function for each C function.

cgo's time grows with the number of C names. So the functions that can fail, which are nearly all, share one C entry
point for each count of pointers, integers and floats, and that switches on their key.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

from atenbind.codegen.abi.functions import Function
from atenbind.codegen.abi.lowering import CType
from atenbind.codegen.abi.names import Namer
from atenbind.codegen.targets.dispatch import call_key, switch
from atenbind.codegen.targets.go.names import RESERVED, function_name
from atenbind.codegen.targets.go.values import is_one_tensor, raw_type


@dataclass(frozen=True, slots=True)
class Carrier:
    """The types in which an entry point takes one class of argument. `to_c` converts the name in its braces."""

    letter: str
    go: str
    c: str
    to_c: str


# Behind a `void *`, cgo checks the whole Go object, and panics if another field of it holds a pointer.
_POINTER = Carrier("p", "unsafe.Pointer", "char *", "(*C.char)({})")
_INTEGER = Carrier("i", "int64", "int64_t ", "C.int64_t({})")
_FLOAT = Carrier("f", "float64", "double ", "C.double({})")
_CARRIERS = (_POINTER, _INTEGER, _FLOAT)


@dataclass(slots=True)
class Shape:
    """An entry point. `cases` has the prototype, the key and the call of each function behind it."""

    name: str
    parameters: list[tuple[str, Carrier]]
    cases: list[tuple[str, str, str]] = field(default_factory=list)

    @property
    def switch(self) -> str:
        return switch([(key, f"return {call};") for _, key, call in self.cases])


@dataclass(frozen=True, slots=True)
class RawFunction:
    """`prototype` is empty unless cgo calls the C function directly."""

    signature: str
    statement: str
    prototype: str = ""


def shapes(functions: Iterable[Function]) -> list[Shape]:
    found: dict[str, Shape] = {}
    for function in functions:
        carriers = _carriers(function)
        names = [f"{carrier.letter}{carriers[:at].count(carrier)}" for at, carrier in enumerate(carriers)]
        shape = Shape(_shape_name(carriers), _in_shape_order(names, carriers))
        call = f"{function.symbol}({', '.join(names)})"
        # A second crossing into C, to ask how much memory is in use, costs as much as a twentieth of a small operator.
        outcome = f"weigh({call})" if is_one_tensor(function.new_results) else f"(Weighed){{{call}, 0}}"
        found.setdefault(shape.name, shape).cases.append((_prototype(function), call_key(function), outcome))
    return [found[name] for name in sorted(found)]


def raw_functions(function: Function) -> list[RawFunction]:
    namer = Namer(RESERVED)
    types = {namer.claim(parameter.name.lower()): parameter.type for parameter in function.parameters}
    name, head = function_name(function), f"({', '.join(f'{name} {raw_type(types[name])}' for name in types)})"
    if not function.can_fail:
        returns = raw_type(function.returns)
        call = f"C.{function.symbol}({', '.join(_directly(*pair) for pair in types.items())})"
        if returns:
            call = f"return ({returns})(unsafe.Pointer({call}))" if "*" in returns else f"return {returns}({call})"
        return [RawFunction(f"func {name}{head} {returns}".rstrip(), call, _prototype(function))]
    carriers = _carriers(function)
    passed = [
        name if raw_type(types[name]) == carrier.go else f"{carrier.go}({name})"
        for name, carrier in _in_shape_order(list(types), carriers)
    ]
    call = f"{_shape_name(carriers)}({', '.join([call_key(function), *passed])})"
    plain = RawFunction(f"func {name}{head} Error", f"return {call}.Failure")
    weighed = RawFunction(f"func {name}_weighed{head} Weighed", f"return {call}")
    return [plain, weighed] if is_one_tensor(function.new_results) else [plain]


def _carrier(type_: CType) -> Carrier:
    spelt = raw_type(type_)
    return _POINTER if spelt.startswith(("*", "unsafe.")) else _FLOAT if spelt == "float64" else _INTEGER


def _carriers(function: Function) -> list[Carrier]:
    return [_carrier(parameter.type) for parameter in function.parameters]


def _shape_name(carriers: list[Carrier]) -> str:
    return "call" + "".join(f"{carrier.letter.upper()}{carriers.count(carrier)}" for carrier in _CARRIERS)


def _in_shape_order(names: list[str], carriers: list[Carrier]) -> list[tuple[str, Carrier]]:
    return sorted(zip(names, carriers, strict=True), key=lambda pair: _CARRIERS.index(pair[1]))


def _declared(type_: CType) -> str:
    return "char *" if _carrier(type_) is _POINTER else type_.base


def _prototype(function: Function) -> str:
    parameters = ", ".join(_declared(parameter.type) for parameter in function.parameters)
    return f"{_declared(function.returns)} {function.symbol}({parameters or 'void'});"


def _directly(name: str, type_: CType) -> str:
    return f"(*C.char)(unsafe.Pointer({name}))" if _carrier(type_) is _POINTER else f"C.{type_.base}({name})"
