"""Reads just enough C++ to follow a function's arguments into the functions that it calls."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

_NOISE = re.compile(
    r'//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'\\\n])\'|^[ \t]*#(?:\\\n|[^\n])*', re.S | re.M
)
_BRACKETS = re.compile(r"[(){}\[\]]")
_CALL = re.compile(r"(?<![\w.>])((?:\w+::)*\w+)\s*(?:<[\w:, ]+>)?\(")
_ASSIGNMENT = re.compile(r"\b(\w+)\s*=(?!=)\s*([^;]+);|\b(\w+)\s+:\s+([^;(){}]+)\)")
_SKIPPED_FOLDERS = frozenset({"test", "tests", "examples", "experimental", "op_kernel", "third_party"})

# Each variable that holds an argument of the first function, with that argument's name.
Bindings = Mapping[str, str]


def files(root: Path, pattern: str) -> list[Path]:
    return sorted(path for path in root.glob(pattern) if _SKIPPED_FOLDERS.isdisjoint(path.relative_to(root).parts))


def closing(text: str, opening: int) -> int:
    depth = 0
    for bracket in _BRACKETS.finditer(text, opening):
        depth += 1 if bracket[0] in "({[" else -1
        if depth == 0:
            return bracket.start()
    return len(text)


def split(text: str, brackets: str = "({[") -> list[str]:
    """Splits at the commas that are outside brackets."""
    text = re.sub(r"(?<=\w)<[\w:]+(, *\w+)+>", lambda found: found[0].replace(",", " "), text)
    parts, depth, start = [], 0, 0
    for mark in re.finditer(r"[(){}\[\],<>]" if "<" in brackets else r"[(){}\[\],]", text):
        if mark[0] != ",":
            depth += 1 if mark[0] in brackets else -1
        elif depth == 0:
            parts.append(text[start : mark.start()].strip())
            start = mark.end()
    return [*parts, text[start:].strip()] if text.strip() else []


@dataclass(frozen=True)
class Call:
    name: str
    arguments: list[str]
    position: int


@dataclass(frozen=True, eq=False)
class Function:
    name: str
    declarations: list[str]
    body: str
    file: File

    @cached_property
    def parameters(self) -> list[str]:
        return [(re.findall(r"\w+", text.partition("=")[0]) or [""])[-1] for text in self.declarations]

    @cached_property
    def calls(self) -> list[Call]:
        return [
            Call(call[1], split(self.body[call.end() : closing(self.body, call.end() - 1)]), call.start())
            for call in _CALL.finditer(self.body)
        ]

    @cached_property
    def assignments(self) -> list[tuple[str, str]]:
        return [(found[1] or found[3], (found[2] or found[4]).strip()) for found in _ASSIGNMENT.finditer(self.body)]


class File:
    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.text = _NOISE.sub(" ", text)
        self.functions: dict[str, list[Function]] = {}
        start = 0
        while (opening := self.text.find("{", start)) >= 0:
            head = re.split(r"[;}]\s*\n", self.text[start:opening])[-1].strip().removesuffix("const").strip()
            start = opening + 1
            if head.endswith(")") and (called := re.search(r"(\w+)\s*\(", head)):
                start = closing(self.text, opening) + 1
                declarations = split(head[called.end() : -1], "({[<")
                function = Function(called[1], declarations, self.text[opening + 1 : start - 1], self)
                self.functions.setdefault(function.name, []).append(function)


class Program:
    """`same` gives the variable whose dtype an expression has, or an empty string."""

    def __init__(self, sources: Iterable[File], same: Callable[[str], str]) -> None:
        self.same = same
        self.functions: dict[str, list[Function]] = {}
        for file in sources:
            for name, overloads in file.functions.items():
                self.functions.setdefault(name, []).extend(overloads)

    def find(self, name: str, caller: Function) -> list[Function]:
        """A name means the caller's own file's function if it has one, and otherwise any that is not private."""
        if own := caller.file.functions.get(name):
            return own
        found = self.functions.get(name, [])
        shared = [function for function in found if function.file.name.endswith(".h")]
        return shared or (found if len({function.file for function in found}) <= 2 else [])

    def follow(
        self, function: Function, given: Bindings, enters: Callable[[Call], bool], seen: set[object] | None = None
    ) -> Iterator[tuple[Function, Bindings]]:
        """The function and all that it calls, each with the variables that hold the given arguments there."""
        seen = set() if seen is None else seen
        if (key := (function, frozenset(given.items()))) in seen:
            return
        seen.add(key)
        bound = dict(given)
        for variable, value in function.assignments:
            if (other := self.same(value)) in bound:
                bound.setdefault(variable, bound[other])
        yield function, bound
        for call in filter(enters, function.calls):
            found = [f for f in self.find(call.name.rpartition(":")[2], function) if f is not function]
            exact = [f for f in found if len(f.parameters) == len(call.arguments)]
            for callee in exact or [f for f in found if len(f.parameters) > len(call.arguments)]:
                passed = zip(callee.parameters, map(self.same, call.arguments), strict=False)
                inner = {parameter: bound[variable] for parameter, variable in passed if variable in bound}
                yield from self.follow(callee, inner, enters, seen)
