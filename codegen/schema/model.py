"""Operator declarations in the terms of PyTorch's schema language. `str(parse_schema(text))` gives the text back."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeAlias

from atenbind.runtime.support.problems import Location


@dataclass(frozen=True, slots=True)
class Constant:
    """A named default such as `contiguous_format`, under the name that Python gives it (`long` is `int64`)."""

    name: str


Value: TypeAlias = "bool | int | float | str | Constant | tuple[Value, ...] | None"


@dataclass(frozen=True, slots=True)
class Default:
    text: str
    value: Value


@dataclass(frozen=True)
class Type:
    """`Tensor(a!)[]?` has the name `Tensor`, the alias `a!` and the suffixes `[]` and `?`, innermost first."""

    name: str
    alias: str | None = None
    suffixes: tuple[str, ...] = ()

    @cached_property
    def optional(self) -> bool:
        return self.suffixes[-1:] == ("?",)

    @property
    def required(self) -> Type:
        """This type without its outer `?`."""
        return replace(self, suffixes=self.suffixes[:-1]) if self.optional else self

    @cached_property
    def is_list(self) -> bool:
        return any(suffix != "?" for suffix in self.suffixes)

    @cached_property
    def element(self) -> Type:
        """What a list holds."""
        return replace(self, suffixes=self.required.suffixes[:-1])

    @cached_property
    def size(self) -> int | None:
        """The N of `int[N]`."""
        digits = self.required.suffixes[-1][1:-1] if self.is_list else ""
        return int(digits) if digits else None

    @cached_property
    def mutable(self) -> bool:
        return self.alias is not None and "!" in self.alias

    def __str__(self) -> str:
        return self.name + (f"({self.alias})" if self.alias else "") + "".join(self.suffixes)


@dataclass(frozen=True, slots=True)
class Argument:
    name: str
    type: Type
    default: Default | None = None
    keyword_only: bool = False

    @property
    def is_out(self) -> bool:
        return self.keyword_only and self.type.mutable

    def __str__(self) -> str:
        return f"{self.type} {self.name}" + (f"={self.default.text}" if self.default else "")


@dataclass(frozen=True, slots=True)
class Result:
    type: Type
    name: str | None = None

    def __str__(self) -> str:
        return f"{self.type} {self.name}" if self.name else str(self.type)


@dataclass(frozen=True)
class Schema:
    namespace: str
    name: str
    overload: str
    arguments: tuple[Argument, ...]
    results: tuple[Result, ...]

    @property
    def local_name(self) -> str:
        """`add.Tensor`"""
        return f"{self.name}.{self.overload}" if self.overload else self.name

    @property
    def full_name(self) -> str:
        """`aten::add.Tensor`"""
        return f"{self.namespace}::{self.local_name}"

    @cached_property
    def local_text(self) -> str:
        """The schema without its namespace."""
        parts = [str(argument) for argument in self.arguments]
        positional = sum(not argument.keyword_only for argument in self.arguments)
        if positional < len(parts):
            parts.insert(positional, "*")
        results = ", ".join(map(str, self.results))
        return f"{self.local_name}({', '.join(parts)}) -> " + (results if len(self.results) == 1 else f"({results})")

    def __str__(self) -> str:
        return f"{self.namespace}::{self.local_text}"


@dataclass(frozen=True, slots=True)
class Operator:
    """One declaration.

    `earlier` holds the forms released before this one, oldest first: form N owns the symbol `_vN`. None passes over a
    number whose symbol is another operator's, as `_scaled_mm_v2` is.
    `removed` names the release that dropped the operator; its symbols stay.
    """

    schema: Schema
    tags: tuple[str, ...] = ()
    is_method: bool = False
    earlier: tuple[Schema | None, ...] = ()
    removed: str | None = None
    location: Location | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Declarations:
    operators: tuple[Operator, ...]
    torch_version: str | None = None
