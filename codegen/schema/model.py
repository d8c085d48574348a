"""Operator declarations in the terms of PyTorch's schema language. `str(parse_schema(text))` gives the text back."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeAlias

from atenbind.runtime.support.problems import Location

# The name and the type of what stands for any number of further arguments or results.
ANY_MORE = "..."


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
    """`Tensor(a!)[]?` has the name `Tensor`, the alias `a!` and the suffixes `[]` and `?`, innermost first.

    `Tensor!` has the alias `!`: it is written to, and shares memory with nothing else. `list_aliases` are those of the
    lists themselves, as in `t[](a!)`, by the place of their suffix. `Dict(str, int)` and `(int, int)` are names.
    """

    name: str
    alias: str | None = None
    suffixes: tuple[str, ...] = ()
    list_aliases: tuple[tuple[int, str], ...] = ()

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
        suffixes = self.required.suffixes[:-1]
        return Type(self.name, self.alias, suffixes, tuple(a for a in self.list_aliases if a[0] < len(suffixes)))

    @cached_property
    def size(self) -> int | None:
        """The N of `int[N]`."""
        digits = self.required.suffixes[-1][1:-1] if self.is_list else ""
        return int(digits) if digits else None

    @cached_property
    def mutable(self) -> bool:
        return "!" in (self.alias or "") or any("!" in alias for _, alias in self.list_aliases)

    def __str__(self) -> str:
        aliases = dict(self.list_aliases)
        suffixes = (suffix + _annotation(aliases.get(place)) for place, suffix in enumerate(self.suffixes))
        return self.name + _annotation(self.alias) + "".join(suffixes)


def _annotation(alias: str | None) -> str:
    return "" if alias is None else alias if alias == "!" else f"({alias})"


@dataclass(frozen=True, slots=True)
class Argument:
    """`idle_default` is one that torch parses but no binding can pass, as in `int n=None`: the argument is required."""

    name: str
    type: Type
    default: Default | None = None
    keyword_only: bool = False
    idle_default: str = ""

    @property
    def is_out(self) -> bool:
        return self.keyword_only and self.type.mutable

    def __str__(self) -> str:
        default = self.default.text if self.default else self.idle_default
        return ANY_MORE if self.name == ANY_MORE else f"{self.type} {self.name}" + (f"={default}" if default else "")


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
        is_bare = len(self.results) == 1 and not results.startswith("(")
        return f"{self.local_name}({', '.join(parts)}) -> " + (results if is_bare else f"({results})")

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
