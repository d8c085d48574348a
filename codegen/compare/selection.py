"""Operators chosen by name, glob or tag."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from atenbind.codegen.abi.lowering import base_name
from atenbind.codegen.schema.model import Operator, Schema
from atenbind.runtime.support.problems import InputError, Problem, did_you_mean


def select(operators: Sequence[Operator], patterns: Sequence[str], tags: Sequence[str]) -> list[Operator]:
    """The operators that match any pattern and have any tag. A pattern or tag that selects nothing is an error."""
    problems: list[Problem] = []
    known_tags = {tag for operator in operators for tag in operator.tags}
    for pattern in patterns:
        if not any(matches(operator.schema, pattern) for operator in operators):
            names = {operator.schema.name for operator in operators}
            hint = did_you_mean(pattern.rpartition("::")[2], names, "write a name or a glob, such as 'aten::conv*'")
            problems.append(Problem(f"--only {pattern!r} matches no operator", hint=hint))
    for tag in tags:
        if tag not in known_tags:
            hint = did_you_mean(tag, known_tags, f"the tags are: {', '.join(sorted(known_tags)) or '(none)'}")
            problems.append(Problem(f"no operator has the tag {tag!r}", hint=hint))
    if problems:
        raise InputError(*problems)
    chosen = [
        operator
        for operator in operators
        if (not patterns or any(matches(operator.schema, pattern) for pattern in patterns))
        and (not tags or any(tag in operator.tags for tag in tags))
    ]
    if not chosen:
        raise InputError("no operator matches both --only and --tag")
    return chosen


def matches(schema: Schema, pattern: str) -> bool:
    """By name, with or without namespace and overload, by C symbol, or by a glob of either."""
    if pattern.startswith("ab_") and fnmatchcase(f"ab_{base_name(schema)}", pattern):
        return True
    prefix = f"{schema.namespace}::" if "::" in pattern else ""
    overload = f".{schema.overload or 'default'}" if "." in pattern else ""
    return fnmatchcase(f"{prefix}{schema.name}{overload}", pattern)


def split_options(values: Iterable[str]) -> list[str]:
    """An option may be repeated, and each may hold several values between commas."""
    return list(dict.fromkeys(part.strip() for value in values for part in value.split(",")))
