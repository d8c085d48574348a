"""The one place where schema types become C parameters. Targets only spell what is decided here."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property

from atenbind.codegen.abi.names import C_RESERVED, Namer
from atenbind.codegen.abi.package import Package
from atenbind.codegen.schema.model import Argument, Operator, Result, Schema, Type
from atenbind.runtime.support.problems import InputError, Problem


class Kind(StrEnum):
    """The closed set of things that cross the ABI."""

    TENSOR = "tensor"
    GENERATOR = "generator"
    STORAGE = "storage"
    STREAM = "stream"
    INT = "int"
    FLOAT = "float"
    BOOL = "bool"
    DTYPE = "dtype"
    LAYOUT = "layout"
    MEMORY_FORMAT = "memory_format"
    QSCHEME = "qscheme"
    DEVICE = "device"
    SCALAR = "scalar"
    STRING = "string"


HANDLES = frozenset({Kind.TENSOR, Kind.GENERATOR, Kind.STORAGE, Kind.STREAM})
NUMBERS = frozenset({Kind.INT, Kind.FLOAT, Kind.BOOL})
ENUMS = frozenset({Kind.DTYPE, Kind.LAYOUT, Kind.MEMORY_FORMAT, Kind.QSCHEME, Kind.DEVICE})

_KINDS = {
    "Tensor": Kind.TENSOR,
    "Generator": Kind.GENERATOR,
    "Storage": Kind.STORAGE,
    "Stream": Kind.STREAM,
    "int": Kind.INT,
    "SymInt": Kind.INT,
    "DeviceIndex": Kind.INT,
    "float": Kind.FLOAT,
    "SymFloat": Kind.FLOAT,
    "bool": Kind.BOOL,
    "SymBool": Kind.BOOL,
    "ScalarType": Kind.DTYPE,
    "Layout": Kind.LAYOUT,
    "MemoryFormat": Kind.MEMORY_FORMAT,
    "QScheme": Kind.QSCHEME,
    "Device": Kind.DEVICE,
    "Scalar": Kind.SCALAR,
    "str": Kind.STRING,
}
_DROPPED = ("Dimname", "ConstQuantizerPtr")
# Only the runtime API has the last three.
_C_NUMBERS = {
    "int": "int64_t",
    "float": "double",
    "bool": "int",
    "int32": "int",
    "uint64": "uint64_t",
    "size": "size_t",
}
_RESULT_LISTS = NUMBERS | {Kind.TENSOR}
_ARGUMENT_LISTS = _RESULT_LISTS | {Kind.SCALAR, Kind.STRING}


@dataclass(frozen=True, slots=True)
class CType:
    """`const int64_t *` is `CType("int64_t", 1, True)`. What `const` points at is read-only at every level."""

    base: str
    pointers: int = 0
    const: bool = False

    def __str__(self) -> str:
        stars = "const ".join("*" * self.pointers) if self.const else "*" * self.pointers
        return f"{'const ' * self.const}{self.base} {stars}".rstrip()


class Role(StrEnum):
    VALUE = "value"
    LENGTH = "length"
    IS_NULL = "is_null"
    RESULT = "result"
    RESULT_LENGTH = "result_length"


@dataclass(frozen=True, slots=True)
class Parameter:
    name: str
    type: CType
    role: Role

    def __str__(self) -> str:
        return f"{self.type}{'' if self.type.pointers else ' '}{self.name}"


@dataclass(frozen=True, slots=True)
class Input:
    """A schema argument and its C parameters: the value, then a length or an is-null flag where it needs one."""

    argument: Argument
    kind: Kind
    parameters: tuple[Parameter, ...]

    @property
    def name(self) -> str:
        return self.argument.name

    @property
    def type(self) -> Type:
        return self.argument.type


@dataclass(frozen=True, slots=True)
class Output:
    """A schema result. Tensors share one parameter and have a `slot` in it.

    `same_as` names the argument that this result is, for in-place and out operators.
    """

    result: Result
    kind: Kind
    parameters: tuple[Parameter, ...]
    slot: int | None = None
    same_as: str | None = None

    @property
    def type(self) -> Type:
        return self.result.type


@dataclass(frozen=True)
class Stub:
    """One C function: one form of one operator. `inputs` and `outputs` are in schema order."""

    operator: Operator
    schema: Schema
    version: int
    inputs: tuple[Input, ...]
    outputs: tuple[Output, ...]

    @cached_property
    def name(self) -> str:
        """The symbol without `ab_`."""
        name = base_name(self.schema)
        return name if self.version == 1 else f"{name}_v{self.version}"

    @property
    def symbol(self) -> str:
        return f"ab_{self.name}"

    @property
    def is_latest(self) -> bool:
        return self.version > len(self.operator.earlier)

    @cached_property
    def slots(self) -> int:
        return sum(output.slot is not None for output in self.outputs)

    @cached_property
    def c_inputs(self) -> tuple[Input, ...]:
        """The inputs in C order: out arguments first."""
        return tuple(sorted(self.inputs, key=lambda item: not item.argument.is_out))

    @cached_property
    def result_parameters(self) -> tuple[Parameter, ...]:
        """The tensor slots, then every other result in order."""
        tensors = [output for output in self.outputs if output.slot == 0]
        others = [output for output in self.outputs if output.slot is None]
        return tuple(parameter for output in tensors + others for parameter in output.parameters)

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        return self.result_parameters + tuple(parameter for item in self.c_inputs for parameter in item.parameters)


@dataclass(frozen=True, slots=True, eq=False)
class Bindings:
    """What every target receives: the stubs sorted by symbol, and a report for each form that has no C spelling."""

    stubs: tuple[Stub, ...]
    unbound: tuple[Problem, ...] = ()
    package: Package = field(default_factory=Package)


class UnboundError(Exception):
    """A schema uses a type that has no C form."""


def base_name(schema: Schema) -> str:
    """The symbol of an operator's first form, without `ab_`."""
    return f"{schema.namespace}_{schema.local_name.replace('.', '_')}".lower()


def lower_all(operators: Iterable[Operator]) -> Bindings:
    """Lowers every form of every operator. Raises InputError where two would share a symbol."""
    stubs: dict[str, Stub] = {}
    unbound: list[Problem] = []
    clashes: list[Problem] = []
    for operator in operators:
        for version, form in enumerate((*operator.earlier, operator.schema), 1):
            if form is None:
                continue
            try:
                stub = lower(operator, version)
            except UnboundError as fault:
                unbound.append(Problem(f"{operator.schema.full_name} is not bound: {fault}", operator.location))
                continue
            first = stubs.setdefault(stub.symbol, stub)
            if first is not stub:
                where = f" ({first.operator.location})" if first.operator.location else ""
                message = f"{stub.schema.full_name} and {first.schema.full_name}{where} both lower to {stub.symbol}"
                clashes.append(Problem(message, operator.location, "rename one of them or its overload"))
    if clashes:
        raise InputError(*clashes)
    return Bindings(tuple(stubs[symbol] for symbol in sorted(stubs)), tuple(unbound))


def lower(operator: Operator, version: int | None = None) -> Stub:
    """Lowers one form of an operator, by default the latest. Raises UnboundError."""
    forms = (*operator.earlier, operator.schema)
    version = len(forms) if version is None else version
    schema = forms[version - 1]
    if schema is None:
        raise UnboundError(f"it has no form {version}")
    names = Namer(C_RESERVED, reserved_prefixes=("ab_", "AB_"))
    outputs = _lower_results(schema, names)
    values = [names.claim(argument.name) for argument in schema.arguments]
    inputs = tuple(_lower_argument(a, value, names) for a, value in zip(schema.arguments, values, strict=True))
    return Stub(operator, schema, version, inputs, outputs)


def c_base(kind: str) -> str:
    return "char" if kind == Kind.STRING else _C_NUMBERS.get(kind) or f"ab_{kind}"


def argument_parameters(
    kind: str, name: str, stem: str, is_list: bool, optional: bool, names: Namer
) -> tuple[Parameter, ...]:
    """The value under `name`, then a length or an is-null flag named after `stem`, where it needs one."""
    pointers = (is_list or kind == Kind.SCALAR) + (kind == Kind.STRING)
    value = Parameter(name, CType(c_base(kind), pointers, const=pointers > 0), Role.VALUE)
    if is_list:
        return value, Parameter(names.claim(f"{stem}_len"), CType("int"), Role.LENGTH)
    if optional and kind in _C_NUMBERS:
        return value, Parameter(names.claim(f"{stem}_is_null"), CType("int"), Role.IS_NULL)
    return (value,)


def result_parameters(kind: str, name: str, is_list: bool, names: Namer) -> tuple[Parameter, ...]:
    room = Parameter(name, CType(c_base(kind), 1 + is_list + (kind == Kind.STRING)), Role.RESULT)
    return (room, Parameter(names.claim(f"{name}_len"), CType("int", 1), Role.RESULT_LENGTH)) if is_list else (room,)


def _kind(type_: Type, what: str, lists: frozenset[Kind]) -> Kind:
    kind = _KINDS.get(type_.name)
    if kind is None:
        cause = "PyTorch has dropped" if type_.name in _DROPPED else "has no C form"
        raise UnboundError(f"{what} has type {type_}, which {cause}")
    if type_.is_list:
        element = type_.element
        if kind not in lists or element.is_list or (element.optional and kind is not Kind.TENSOR):
            raise UnboundError(f"{what} has type {type_}, which has no C form")
    return kind


def _lower_argument(argument: Argument, name: str, names: Namer) -> Input:
    type_ = argument.type
    kind = _kind(type_, f"argument {argument.name!r}", _ARGUMENT_LISTS)
    return Input(argument, kind, argument_parameters(kind, name, argument.name, type_.is_list, type_.optional, names))


def _lower_results(schema: Schema, names: Namer) -> tuple[Output, ...]:
    written = {a.type.alias: a.name for a in schema.arguments if a.type.mutable and not a.type.suffixes}
    # A bare `Tensor!` names no alias, so no result is known to be that argument.
    written.pop("!", None)
    outputs: list[Output] = []
    slots: list[Parameter] = []
    for index, result in enumerate(schema.results):
        type_ = result.type
        kind = _kind(type_, "a result", _RESULT_LISTS)
        if kind is Kind.TENSOR and not type_.is_list:
            slots.append(slots[0] if slots else Parameter(names.claim("result"), CType("ab_tensor", 1), Role.RESULT))
            outputs.append(Output(result, kind, (slots[0],), len(slots) - 1, written.get(type_.alias)))
            continue
        if type_.optional:
            raise UnboundError(f"a result has type {type_}, which has no C form")
        name = names.claim("result" if len(schema.results) == 1 else f"result{index}")
        outputs.append(Output(result, kind, result_parameters(kind, name, type_.is_list, names)))
    return tuple(outputs)
