"""What Java and C# share: which class a function belongs to, its name, its order of arguments, and its body.

Both have a hand-written `Frame`, which holds what one call borrows, and a `Memory`, which reads results. Their members
have the same names, so a body differs only in what a subclass of `Spelling` says.
"""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property

from atenbind.codegen.abi.api import runtime_api
from atenbind.codegen.abi.functions import Function, Item, by_group, runtime_functions
from atenbind.codegen.abi.lowering import CType, Role
from atenbind.codegen.abi.model import ClosureType, Enumeration
from atenbind.codegen.rendering import comment
from atenbind.codegen.targets.methods import Method, tensor_methods
from atenbind.codegen.targets.packages import (
    argument_names,
    changes_thread,
    fixed_files,
    safe_enums,
    snake,
    title,
    types_with,
)

# The class of the functions that belong to no type or group.
ROOT = "Torch"
# The variables of a body, and the members and types that the templates add.
_LOCALS = frozenset({"at", "frame", "options"})
_MEMBERS = frozenset({"address", "closures", "frame", "free_function", "from_address", "memory", "ops", "raw"})
_TYPES = frozenset({"Closures", "Downcalls", "Forms", "Ops", "Options", "Raw", ROOT})
# A result's size in bytes, and the member of Memory that reads it. Enums are as `int32`, and the rest as `int`.
_READERS = {"int32": (4, "get_int"), "bool": (4, "get_int"), "float": (8, "get_double"), "scalar": (32, "get_scalar")}


@dataclass(frozen=True, slots=True)
class Member:
    """A method or a property. One with no `doc` is private to the package."""

    doc: str
    head: str
    body: list[str]
    remarks: str = ""


@dataclass(slots=True)
class Class:
    """A handle, an enum, or else a group of static functions. `functions` has each with its name in snake case."""

    name: str
    group: str
    doc: str
    is_handle: bool = False
    enum: Enumeration | None = None
    functions: list[tuple[str, Function]] = field(default_factory=list)

    @property
    def is_open(self) -> bool:
        """Whether it is an enum that has more values than members, as a device has, and so prints itself."""
        return bool(self.enum) and self.group in types_with("to_string")

    @property
    def named_tensors(self) -> list[str]:
        """`parameter` if it has `parameters` and `parameter_names`. A method then gives the two as one map."""
        results = {
            name: [(item.kind, item.is_list) for item in function.results]
            for name, function in self.functions
            if function.is_method and len(function.arguments) == 1
        }
        lists = (name.removesuffix("s") for name, kinds in results.items() if kinds == [("tensor", True)])
        return [
            name
            for name in lists
            if results.get(f"{name}_names") == [("string", True)] and f"named_{name}s" not in results
        ]


@cache
def camel(name: str) -> str:
    """`aten_add__tensor` as `atenAdd_Tensor`. Leading underscores stay, so no two lower-case names give the same."""
    rest = name.lstrip("_")
    return name[: len(name) - len(rest)] + re.sub("_([a-z])", lambda match: match[1].upper(), rest)


@cache
def pascal(name: str) -> str:
    return re.sub("^(_*)([a-z])", lambda match: match[1] + match[2].upper(), camel(name))


def markup(text: str, code: str) -> str:
    """One line of a documentation comment, in which what stood between backticks has the tag `code`."""
    escaped = re.sub(r"[&<@\\]|(?<=\]\])>", lambda match: f"&#{ord(match[0])};", comment(text))
    return re.sub("`([^`]+)`", rf"<{code}>\1</{code}>", escaped)


def string_literal(text: str, control: str) -> str:
    """`control` is the format of an ASCII character that must be escaped."""
    data = text.encode("utf-16-be")
    units = (int.from_bytes(data[at : at + 2]) for at in range(0, len(data), 2))
    spelt = (
        f"\\u{unit:04x}" if unit > 126 else control.format(unit) if unit < 32 or chr(unit) in '"\\' else chr(unit)
        for unit in units
    )
    return f'"{"".join(spelt)}"'


def qualified(members: Iterable[tuple[str, Member]]) -> str:
    """The signatures of the public ones, one a line, each with its class's name."""
    heads = ((owner, member.head.partition("public ")[2]) for owner, member in members)
    return "\n".join(re.sub(r"\w+(\(|$)", rf"{owner}.\g<0>", head, count=1) for owner, head in heads if head)


def is_to_string(function: Function) -> bool:
    return function.is_method and function.local_name == "to_string" and len(function.arguments) == 1


def split_arguments(function: Function, receiver: Item | None) -> tuple[list[Item], list[Item]]:
    """Those that must be given, and then those that may be left out, each in the schema's order."""
    arguments = [item for item in function.arguments if item is not receiver]
    last = max((at for at, item in enumerate(arguments) if not (item.default or item.optional)), default=-1)
    required = [item for at, item in enumerate(arguments) if not item.default and at <= last]
    return required, [item for at, item in enumerate(arguments) if item.default or at > last]


def in_call_order(function: Function, receiver: Item | None = None) -> list[Item]:
    required, omittable = split_arguments(function, receiver)
    return required + omittable


def returned_argument(function: Function) -> str | None:
    """An in-place or out operator gives back the object that it was given, so that calls chain."""
    return function.results[0].same_as if len(function.results) == 1 else None


def receiver_of(function: Function) -> Item | None:
    return function.arguments[0] if function.is_method else None


def _with_buffers(function: Function) -> Function:
    """With each `const void*` and the size after it as one argument, of the kind `bytes`."""
    arguments: list[Item] = []
    for item in function.arguments:
        before = arguments[-1].parameters if arguments else ()
        if item.kind == "size" and [parameter.type for parameter in before] == [CType("void", 1, const=True)]:
            arguments[-1] = replace(arguments[-1], kind="bytes", parameters=(*before, *item.parameters))
        else:
            arguments.append(item)
    return replace(function, arguments=tuple(arguments))


def _wrapped_functions() -> list[Function]:
    api = runtime_api()
    untyped = {"pointer", *api.handles, *api.enums} - {*api.safe_handles, *(enum.name for enum in safe_enums())}
    return [
        function
        for function in map(_with_buffers, runtime_functions())
        if not any(item.kind in untyped or item.consumed for item in function.arguments + function.results)
    ]


class Spelling(ABC):
    """One language. The sets of words are in snake case, but for the names of types."""

    target: str
    keywords: frozenset[str]
    # The language's usual words for some functions whose own names it reserves.
    synonyms: Mapping[str, str]
    # Names that no method may have: those of every object with the keywords, and those of a closed and an open enum.
    object_members: frozenset[str]
    enum_members: frozenset[str]
    record_members: frozenset[str]
    # The types that every file sees, which one of ours would make ambiguous.
    platform_types: frozenset[str]
    # The name of a hand-written file that adds to a class, and a pattern for the members that it declares.
    addition: str
    declaration: str

    def __init__(self) -> None:
        self._names: dict[tuple[str, ...], dict[str, str]] = {}

    @abstractmethod
    def member(self, name: str) -> str: ...

    @abstractmethod
    def static(self, type_name: str, name: str) -> str:
        """A static member of a generated type, in an expression."""

    @abstractmethod
    def type_of(self, item: Item, is_result: bool = False) -> str: ...

    @abstractmethod
    def tuple_type(self, function: Function) -> str: ...

    @abstractmethod
    def tuple_of(self, values: list[str]) -> str: ...

    @abstractmethod
    def tuple_item(self, name: str, index: int) -> str: ...

    @abstractmethod
    def enum_to_c(self, item: Item, value: str) -> str: ...

    @abstractmethod
    def enum_from_c(self, kind: str, value: str) -> str: ...

    @abstractmethod
    def list_from_c(self, item: Item, rooms: str, size: int, element: str) -> str:
        """`element` reads one from the address `at`."""

    @abstractmethod
    def call(self, function: Function, values: list[str]) -> str:
        """The call of the C function."""

    @abstractmethod
    def in_frame(self, opening: str, lines: list[str]) -> list[str]: ...

    @cached_property
    def hand_written(self) -> dict[str, str]:
        return fixed_files(self.target)

    @cached_property
    def classes(self) -> dict[str, Class]:
        """By group."""
        api, functions = runtime_api(), by_group(_wrapped_functions())
        found = {"": Class(ROOT, "", "The functions that belong to no type.")}
        found |= {name: Class(self.type_name(name), name, api.docs[name], True) for name in api.safe_handles}
        found |= {enum.name: Class(self.type_name(enum.name), enum.name, enum.doc, enum=enum) for enum in safe_enums()}
        for group, members in functions.items():
            owner = found.setdefault(group, Class(self.type_name(group), group, f"The functions named ab_{group}_*."))
            taken = self._taken(owner)
            for function in members:
                name = self.synonyms.get(function.local_name, function.local_name)
                name = f"_{name}" if name[0].isdigit() else name
                while name in taken and not is_to_string(function):
                    name += "_op"
                taken.add(name)
                owner.functions.append((name, function))
        return found

    def _taken(self, owner: Class) -> set[str]:
        pattern = f"(.*/)?{self.addition.format(owner.name)}"
        source = "".join(text for path, text in self.hand_written.items() if re.fullmatch(pattern, path))
        declared = (owner.name, *re.findall(self.declaration, source))
        names = {*_MEMBERS, *self.object_members, *map(snake, declared)}
        if owner.enum:
            names |= self.record_members if owner.is_open else self.enum_members
            names |= {member.name for member in owner.enum.members}
        return names | {choice.name for choice in runtime_api().choices if not owner.group}

    @cached_property
    def _taken_types(self) -> frozenset[str]:
        source = "".join(self.hand_written.values())
        own = re.findall(r"(?m)^(?:(?!partial)[a-z]+ )*(?:class|interface|record|struct) (\w+)", source)
        return frozenset({*self.platform_types, *_TYPES, *own})

    def type_name(self, name: str) -> str:
        return ROOT * (title(name) in self._taken_types) + title(name)

    def flat_name(self, function: Function) -> str:
        """An operator's name in the class `Ops`."""
        return self.member(function.name + "_op" * (function.name in self.object_members))

    def tensor_methods(self, operators: Iterable[Function], sugar: Iterable[str]) -> list[Method]:
        return tensor_methods(operators, {*self._taken_by_tensor, *sugar})

    @cached_property
    def _taken_by_tensor(self) -> set[str]:
        tensor = self.classes["tensor"]
        # An operator may override Java's `clone`, since it means the same.
        return {*self._taken(tensor), *(name for name, _ in tensor.functions)} - {"clone"}

    def names(self, function: Function, receiver: Item | None = None) -> dict[str, str]:
        key = tuple(item.name for item in function.arguments)
        if key not in self._names:
            spelt = argument_names(function, self.keywords | _LOCALS)
            self._names[key] = {name: camel(spelt[name]) for name in key}
        return self._names[key] | ({receiver.name: "this"} if receiver else {})

    def returns(self, function: Function) -> str:
        results = function.results if returned_argument(function) else function.new_results
        if len(results) > 1:
            return self.tuple_type(function)
        return self.type_of(results[0], is_result=True) if results else "void"

    def body(self, function: Function, names: Mapping[str, str], values: Mapping[str, str] | None = None) -> list[str]:
        """`values` has the expression for each argument that is not simply its name."""
        passed: dict[str, str] = {}
        for item in function.arguments:
            spelt = self.to_c(item, (values or {}).get(item.name) or names[item.name])
            passed.update(zip((parameter.name for parameter in item.parameters), spelt, strict=True))
        results, size = function.new_results, 0
        for parameter in function.parameters:
            if parameter.role in (Role.RESULT, Role.RESULT_LENGTH):
                passed[parameter.name] = self._room(size) if results else "0"
                sharing = [item for item in results if parameter in item.parameters]
                size += sum(32 if item.kind == "scalar" else 8 for item in sharing)
        call = self.call(function, function.in_c_order(passed))
        lines = [f'{self.static("Mode", "require_thread")}("{function.label}");'] * changes_thread(function)
        if not function.can_fail:
            lines.append(f"return {self._from_c(results[0], call)};" if results else f"{call};")
        else:
            lines.append(f"Frame.{self.member('check')}({call});")
            if taken := [self._result(item, passed) for item in results]:
                lines.append(f"return {self.tuple_of(taken) if len(taken) > 1 else taken[0]};")
            elif same := returned_argument(function):
                lines.append(f"return {names[same]};")
        uses_frame = any("frame." in value for value in passed.values())
        return self.in_frame(f'new Frame("{function.label}", {size})', lines) if uses_frame else lines

    def adapter(self, closure: ClosureType, invoke: str) -> list[str]:
        """The statements by which a closure's `call` reaches the user's function, which `invoke` calls."""

        def spread(name: str, count: int) -> str:
            return ", ".join([name] if count == 1 else (self.tuple_item(name, index) for index in range(count)))

        lines = [f"var given = {self._path(closure.reader)}(call);"] if closure.reader else []
        lines.append(f"{'var made = ' * bool(closure.writer)}{invoke}({spread('given', len(closure.arguments))});")
        if closure.writer:
            lines.append(f"{self._path(closure.writer)}(call, {spread('made', len(closure.results))});")
        return lines

    def places(self, function: Function) -> list[tuple[Class, str, Function]]:
        """Where a runtime function is, if it has a wrapper, with its name and its form there."""
        owners = [self.classes[function.group]] if function.group in self.classes else []
        return [(owner, *pair) for owner in owners for pair in owner.functions if pair[1].name == function.name]

    def _path(self, function: Function) -> str:
        [(owner, name, _)] = self.places(function)
        return self.static(owner.name, name)

    def to_c(self, item: Item, value: str) -> list[str]:
        """One expression for each of the item's C parameters."""
        kind, api, labelled = item.kind, runtime_api(), f'"{item.name}", {value}'
        if item.closure_type:
            return [
                self._frame("closure", f"Closures.{self.member('adapt')}{self.type_name(item.closure_type)}({value})")
            ]
        if item.is_list or kind == "bytes":
            if kind in api.handles or kind == "string":
                return [self._frame("texts" if kind == "string" else "lend_all", labelled), self._frame("length")]
            return [self._frame("codes" if kind in api.enums else "array", value), self._frame("length")]
        if kind in api.handles or kind == "string":
            return [self._frame("text" if kind == "string" else "lend", labelled)]
        if kind == "scalar":
            return [self._frame("scalar", value)]
        if kind in api.enums:
            return [self.enum_to_c(item, value)]
        if item.optional:
            return [f"Frame.{self.member('or_zero')}({value})", f"{value} == null ? 1 : 0"]
        return [f"{value} ? 1 : 0" if kind == "bool" else value]

    def _frame(self, name: str, arguments: str = "") -> str:
        return f"frame.{self.member(name)}({arguments})"

    def _room(self, offset: int) -> str:
        return f"frame.{self.member('room')}" + f" + {offset}" * bool(offset)

    def _result(self, item: Item, passed: Mapping[str, str]) -> str:
        rooms = ", ".join(passed[parameter.name] for parameter in item.parameters)
        size, reader = _READERS.get("int32" if item.kind in runtime_api().enums else item.kind, (8, "get_long"))
        if item.is_list:
            # A list's strings lie in its own allocation.
            element = self._from_c(replace(item, lent=True), f"Memory.{self.member(reader)}(at)")
            return self.list_from_c(item, rooms, size, element)
        return self._from_c(item, f"Memory.{self.member(reader)}({rooms}{f' + {8 * item.slot}' if item.slot else ''})")

    def _from_c(self, item: Item, value: str) -> str:
        kind, api = item.kind, runtime_api()
        if kind in api.handles:
            return self.handle_from_c(kind, value)
        if kind == "string":
            return f"Memory.{self.member('copy_text' if item.lent else 'take_text')}({value})"
        if kind in api.enums:
            return self.enum_from_c(kind, value)
        return f"{value} != 0" if kind == "bool" else self.number_from_c(kind, value)

    def handle_from_c(self, kind: str, value: str) -> str:
        return f"{self.static(self.type_name(kind), 'from_address')}({value})"

    def number_from_c(self, kind: str, value: str) -> str:
        return value
