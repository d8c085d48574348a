"""The hand-written headers as data, so that no binding keeps its own copy of the runtime API.

This reads only the C that those headers use. Anything else in them is an error, never skipped.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import cache
from itertools import takewhile

from atenbind.codegen.abi.lowering import ENUMS, CType, Parameter, Role
from atenbind.runtime.support.paths import INCLUDE
from atenbind.runtime.support.problems import InputError, Location, Problem

_HEADERS = ("atenbind_core.h", "atenbind_npu.h")
_SCAFFOLDING = re.compile(r"^#ifdef __cplusplus\n.*\n#endif|^#(?:.*\\\n)*.*", re.MULTILINE)
_COMMENT = re.compile(r"/\*(.*?)\*/", re.DOTALL)
_STATEMENT = re.compile(r"((?:\s*/\*.*?\*/)*+)\s*((?:[^;{]|\{[^}]*\})+);", re.DOTALL)
_DECLARATOR = re.compile(r"(const )?(\w+)((?:[ *]|const\b)+)(\w+)")


@dataclass(frozen=True, slots=True)
class Prototype:
    symbol: str
    returns: CType
    parameters: tuple[Parameter, ...]
    doc: str


@dataclass(frozen=True, slots=True)
class Member:
    """`AB_ERROR_OUT_OF_MEMORY` has the name `out_of_memory`."""

    name: str
    c_name: str
    value: int


@dataclass(frozen=True, slots=True)
class Enumeration:
    """A 32-bit type. Like every name of a type here, `name` is the C name without `ab_`."""

    name: str
    members: tuple[Member, ...]

    @property
    def is_flags(self) -> bool:
        return self.name.endswith("_flags")


@dataclass(slots=True)
class Api:
    constants: dict[str, int] = field(default_factory=dict)
    handles: list[str] = field(default_factory=list)
    enums: dict[str, Enumeration] = field(default_factory=dict)
    structs: dict[str, tuple[Parameter, ...]] = field(default_factory=dict)
    callbacks: dict[str, Prototype] = field(default_factory=dict)
    prototypes: list[Prototype] = field(default_factory=list)

    @property
    def abi_version(self) -> int:
        return self.constants["AB_ABI_VERSION"]

    @property
    def c_names(self) -> set[str]:
        types = ("error", *self.handles, *self.enums, *self.structs, *self.callbacks)
        return {f"ab_{name}" for name in types} | {prototype.symbol for prototype in self.prototypes}


@cache
def runtime_api() -> Api:
    api = Api()
    for header in _HEADERS:
        text = (INCLUDE / header).read_text(encoding="utf-8")
        for name, value in re.findall(r"^#define (AB_\w+) \(?(-?\d+)\)?$", text, re.MULTILINE):
            api.constants[name] = int(value)
        for comments, statement in _STATEMENT.findall(_SCAFFOLDING.sub("", text)):
            code = " ".join(_COMMENT.sub("", statement).split())
            try:
                _read(api, code, _doc(comments))
            except ValueError:
                hint = "keep to one plain prototype or typedef a statement, or teach codegen/headers.py the new form"
                raise InputError(Problem(f"cannot read {code!r}", Location(header), hint)) from None
    return api


def _doc(comments: str) -> str:
    last = _COMMENT.findall(comments)[-1:]
    text = " ".join(re.sub(r"\n \*", "", "".join(last)).split())
    return "" if text.startswith("----") else text


def _read(api: Api, code: str, doc: str) -> None:
    if match := re.fullmatch(r"typedef struct \w+_s ?\* ?ab_(\w+)", code):
        api.handles.append(match[1])
    elif match := re.fullmatch(r"typedef int32_t ab_(\w+)", code):
        api.enums[match[1]] = Enumeration(match[1], ())
    elif match := re.fullmatch(r"enum \{(.*)\}", code):
        name = list(api.enums)[-1]
        api.enums[name] = Enumeration(name, _members(name, match[1]))
    elif match := re.fullmatch(r"typedef struct \w+ \{(.*)\} ab_(\w+)", code):
        api.structs[match[2]] = _parameters(match[1], ";")
    elif match := re.fullmatch(r"typedef (\w+) \(\*ab_(\w+)\)\((.*)\)", code):
        api.callbacks[match[2]] = Prototype(f"ab_{match[2]}", CType(match[1]), _parameters(match[3], ","), doc)
    elif match := re.fullmatch(r"([\w *]+)\((.*)\)", code):
        head = _declarator(match[1])
        api.prototypes.append(Prototype(head.name, head.type, _parameters(match[2], ","), doc))
    elif code != "typedef struct ab_error ab_error":
        raise ValueError(code)


def _members(enum: str, text: str) -> tuple[Member, ...]:
    pairs = [item.split("=") for item in text.split(",") if item.strip()]
    values = {name.strip(): int(value) for name, value in pairs}
    # The constants that schemas name keep PyTorch's spelling, although every qscheme begins with PER_.
    words = zip(*(name.split("_")[:-1] for name in values), strict=False)
    shared = 1 if enum in ENUMS else len(list(takewhile(lambda column: len(set(column)) == 1, words)))
    return tuple(Member(name.split("_", shared)[-1].lower(), name, value) for name, value in values.items())


def _parameters(text: str, separator: str) -> tuple[Parameter, ...]:
    return tuple(_declarator(part) for part in text.split(separator) if part.strip() not in ("", "void"))


def _declarator(text: str) -> Parameter:
    match = _DECLARATOR.fullmatch(text.strip())
    if not match:
        raise ValueError(text)
    return Parameter(match[4], CType(match[2], match[3].count("*"), bool(match[1])), Role.VALUE)
