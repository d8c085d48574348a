"""The rows of preconditions.yaml, and which operators they concern. The runtime matches them in the same way."""

from __future__ import annotations

import fnmatch
import re
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import yaml

from atenbind.codegen.schema.model import Argument, Schema

# A word that is not in quotes, a keyword, a function, a member or a part of a qualified name.
_ARGUMENT = re.compile(r'"[^"]*"|(?<![.:])(?<!->)\b(?!(?:true|false|if)\b)(?P<name>[A-Za-z_]\w*)\b(?![(:]|<\w)')
_CONSTANT = re.compile(r"U?INT\d+_M(AX|IN)")


@dataclass(frozen=True)
class Check:
    """A C++ statement, in which `given[N]` is the argument of the Nth name."""

    names: tuple[str, ...]
    statement: str

    @classmethod
    def parse(cls, text: str) -> Check:
        words = (match["name"] for match in _ARGUMENT.finditer(text))
        names = tuple(dict.fromkeys(word for word in words if word and not _CONSTANT.fullmatch(word)))
        spelt = {name: f"given[{place}]" for place, name in enumerate(names)}
        return cls(names, _ARGUMENT.sub(lambda match: spelt.get(match[0], match[0]), text))


@dataclass(frozen=True)
class Row:
    patterns: tuple[str, ...]
    checks: tuple[Check, ...]
    contiguous: tuple[str, ...]
    contiguous_rows: tuple[str, ...]
    contiguous_or_transposed: tuple[str, ...]
    only_mkldnn: bool

    def names(self, schema: Schema) -> bool:
        spellings = (schema.name, f"{schema.name}.{schema.overload or 'default'}")
        return schema.namespace == "aten" and any(map(self._pattern.match, spellings))

    def concerns(self, schema: Schema) -> bool:
        if not self.names(schema):
            return False
        arguments = {argument.name for argument in schema.arguments}
        has_check = any(arguments.issuperset(check.names) for check in self.checks)
        roles = {self.role(argument) for argument in schema.arguments}
        return has_check or not roles.isdisjoint(self.contiguous + self.contiguous_rows + self.contiguous_or_transposed)

    @staticmethod
    def role(argument: Argument) -> str:
        """What `contiguous` calls it."""
        return "out" if argument.is_out else argument.name

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile("|".join(map(fnmatch.translate, self.patterns)))


@cache
def table() -> list[Row]:
    return [
        Row(
            tuple(row["of"]),
            tuple(map(Check.parse, row.get("needs", ()))),
            tuple(row.get("contiguous", ())),
            tuple(row.get("contiguous_rows", ())),
            tuple(row.get("contiguous_or_transposed", ())),
            row.get("only_mkldnn", False),
        )
        for row in yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes())
    ]


def rows_of(schema: Schema) -> list[Row]:
    return [row for row in table() if row.concerns(schema)]
