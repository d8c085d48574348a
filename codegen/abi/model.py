"""The exported functions and types, as the targets see them. A type's `name` is its C name without `ab_`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from atenbind.codegen.abi.lowering import CType, Parameter, Stub
from atenbind.codegen.schema.model import Default, Value

ERROR = CType("ab_error", 1)


@dataclass(frozen=True, slots=True)
class Item:
    """An argument or a result, and the C parameters that carry it. A directly returned value has none.

    `kind` is a lowering `Kind`, the name of a runtime handle or enum, `int32`, `uint64`, `size`, or `pointer` for
    memory that only the caller can interpret. `holds_none` says that a list's elements are optional. A `consumed`
    argument is taken over by the call, and a `lent` result stays the library's. An argument of the kind
    `closure` may name its `closure_type`, and wrappers then take a function of their own language if `is_function`.
    """

    name: str
    kind: str
    parameters: tuple[Parameter, ...]
    is_list: bool = False
    optional: bool = False
    holds_none: bool = False
    size: int | None = None
    default: Default | None = None
    keyword_only: bool = False
    mutable: bool = False
    slot: int | None = None
    same_as: str | None = None
    consumed: bool = False
    lent: bool = False
    closure_type: str = ""
    is_function: bool = False

    @property
    def fallback(self) -> Value:
        """What stands in for the argument when it is left out. None also where it has no default."""
        return self.default.value if self.default else None


@dataclass(frozen=True, slots=True)
class Function:
    """`name` is the symbol without `ab_`, and `doc` the schema or the entry's sentence.

    `group` is the type or family that a runtime function is named after, if any. One that is `thread_bound` reads or
    changes the calling thread's state, and one that is `raw` belongs in no safe layer.
    """

    name: str
    returns: CType
    parameters: tuple[Parameter, ...]
    arguments: tuple[Item, ...]
    results: tuple[Item, ...]
    doc: str
    stub: Stub | None = None
    group: str = ""
    thread_bound: bool = False
    raw: bool = False

    @property
    def symbol(self) -> str:
        return f"ab_{self.name}"

    @property
    def label(self) -> str:
        """The name that its errors carry."""
        return self.stub.schema.full_name if self.stub else self.symbol

    @property
    def can_fail(self) -> bool:
        """Otherwise its result, if it has one, is the C function's own."""
        return self.returns == ERROR

    @property
    def is_safe(self) -> bool:
        """Whether a safe wrapper follows from the types alone. Each language wraps the others by hand, if at all."""
        return not (self.raw or any(item.kind == "pointer" or item.consumed for item in self.arguments + self.results))

    @property
    def new_results(self) -> tuple[Item, ...]:
        """The results, or none where they are all arguments that the caller holds already."""
        return () if all(item.same_as for item in self.results) else self.results

    @property
    def local_name(self) -> str:
        """The name within its group."""
        return self.name.removeprefix(f"{self.group}_") if self.group else self.name

    @property
    def is_method(self) -> bool:
        first = self.arguments[:1]
        return any(item.kind == self.group and not item.is_list and not item.optional for item in first)

    def in_c_order(self, values: Mapping[str, str]) -> list[str]:
        return [values[parameter.name] for parameter in self.parameters]


@dataclass(frozen=True, slots=True)
class ClosureType:
    """What a closure takes and gives.

    Its code gets the arguments from the function `reader`, and hands its results to `writer`. Either is None where
    there is nothing to pass.
    """

    name: str
    doc: str
    reader: Function | None
    writer: Function | None

    @property
    def arguments(self) -> tuple[Item, ...]:
        return self.reader.results if self.reader else ()

    @property
    def results(self) -> tuple[Item, ...]:
        return self.writer.arguments[1:] if self.writer else ()

    @property
    def functions(self) -> list[Function]:
        return [function for function in (self.reader, self.writer) if function]


@dataclass(frozen=True, slots=True)
class Member:
    """A constant. `AB_ERROR_OUT_OF_MEMORY` has the name `out_of_memory` in its enum."""

    name: str
    c_name: str
    value: int
    doc: str = ""


@dataclass(frozen=True, slots=True)
class Enumeration:
    """A 32-bit type. One that is `raw` belongs in no safe layer."""

    name: str
    members: tuple[Member, ...]
    doc: str
    is_flags: bool = False
    raw: bool = False


@dataclass(slots=True)
class Header:
    """One generated header. `choices` are names for numbers that operators take as a plain `int`."""

    name: str
    doc: str
    simulator: bool
    namespaces: list[str] = field(default_factory=list)
    constants: list[Member] = field(default_factory=list)
    choices: list[Member] = field(default_factory=list)
    handles: list[str] = field(default_factory=list)
    raw_handles: list[str] = field(default_factory=list)
    shared_handles: list[str] = field(default_factory=list)
    enums: list[Enumeration] = field(default_factory=list)
    structs: dict[str, tuple[Parameter, ...]] = field(default_factory=dict)
    callbacks: list[Function] = field(default_factory=list)
    closures: list[ClosureType] = field(default_factory=list)
    macros: str = ""
    sections: dict[str, list[Function]] = field(default_factory=dict)

    @property
    def functions(self) -> list[Function]:
        return [function for section in self.sections.values() for function in section]


@dataclass(frozen=True)
class Api:
    """runtime/api.yaml. `docs` has the sentence of each handle and struct."""

    headers: tuple[Header, ...]
    docs: Mapping[str, str]

    @cached_property
    def choices(self) -> list[Member]:
        return [choice for header in self.headers for choice in header.choices]

    @cached_property
    def constants(self) -> dict[str, int]:
        """By C name, the choices included."""
        return {item.c_name: item.value for header in self.headers for item in header.constants + header.choices}

    @cached_property
    def handles(self) -> list[str]:
        return [name for header in self.headers for name in header.handles]

    @cached_property
    def safe_handles(self) -> list[str]:
        """Those that get a type of their own in a safe layer."""
        return [name for header in self.headers for name in header.handles if name not in header.raw_handles]

    @cached_property
    def shared(self) -> set[str]:
        """The handles whose every function is safe from several threads at once."""
        return {name for header in self.headers for name in header.shared_handles}

    @cached_property
    def enums(self) -> dict[str, Enumeration]:
        return {enum.name: enum for header in self.headers for enum in header.enums}

    @cached_property
    def structs(self) -> dict[str, tuple[Parameter, ...]]:
        return {name: fields for header in self.headers for name, fields in header.structs.items()}

    @cached_property
    def callbacks(self) -> dict[str, Function]:
        return {callback.name: callback for header in self.headers for callback in header.callbacks}

    @cached_property
    def closures(self) -> dict[str, ClosureType]:
        return {closure.name: closure for header in self.headers for closure in header.closures}

    @cached_property
    def closure_functions(self) -> list[Function]:
        """The readers and writers, which are among `functions` too."""
        return [function for closure in self.closures.values() for function in closure.functions]

    @cached_property
    def functions(self) -> tuple[Function, ...]:
        return tuple(function for header in self.headers for function in header.functions)

    @property
    def npu_namespaces(self) -> tuple[str, ...]:
        """Those whose operators the npu defines."""
        return tuple(name for header in self.headers for name in header.namespaces)

    @property
    def abi_version(self) -> int:
        return self.constants["AB_ABI_VERSION"]

    @cached_property
    def c_names(self) -> set[str]:
        types = ("error", *self.handles, *self.enums, *self.structs, *self.callbacks)
        return {f"ab_{name}" for name in types} | {function.symbol for function in self.functions}
