"""YAML as a tree of text with positions.

Built from libyaml's events rather than by `yaml.load`, which forgets lines, lets a duplicate key win silently, reads
the release 2.10 as 2.1, and overflows the C stack on deep nesting.
"""

from __future__ import annotations

import gc
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import yaml

from atenbind.runtime.support.problems import InputError, Location, Problem

MAX_DEPTH = 32
MAX_ALIASES = 1_000
MAX_NODES = 2_000_000

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_INDENT = re.compile(r"^[-\t \xa0]+", re.MULTILINE)
_ODD_INDENT = re.compile(r"^[- ]*[\t\xa0]", re.MULTILINE)
_KEY_SPACE = re.compile(r"^([-\t \xa0]*+\w+:)\xa0+", re.MULTILINE)
_TOO_DEEP = f"nested deeper than the limit of {MAX_DEPTH} levels"
_TAB_WIDTHS = (2, 4, 8)
_SYNTAX_HINT = "check the indentation, and put a schema in single quotes if it holds ': ' or ' #'"


@dataclass(slots=True)
class Node:
    """A scalar, a list or a mapping. The value under a key knows its `key`; marks count from zero."""

    value: str | list[Node] | dict[str, Node]
    start: Any
    end: Any
    is_flow: bool = False
    key: Node | None = None

    @property
    def line(self) -> int:
        return int((self.key or self).start.line) + 1

    @property
    def items(self) -> list[Node]:
        return self.value if isinstance(self.value, list) else []

    @property
    def fields(self) -> dict[str, Node]:
        return self.value if isinstance(self.value, dict) else {}

    def walk(self) -> Iterator[Node]:
        """This node, its key and everything under it."""
        if self.key:
            yield self.key
        yield self
        for child in self.items or self.fields.values():
            yield from child.walk()


@dataclass(frozen=True, slots=True)
class Tree:
    """`text` is what the marks point into: the given text with its indentation as plain spaces."""

    root: Node
    text: str


@contextmanager
def collector_paused() -> Iterator[None]:
    """Reading makes many objects and no cycles; looking for cycles among them would take half of the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@collector_paused()
def parse_tree(text: str, file: str) -> Tree:
    faults: list[yaml.YAMLError] = []
    for candidate in _indentations(_unpasted(text)):
        try:
            return Tree(_Builder(file).build(candidate), candidate)
        except yaml.YAMLError as fault:
            faults.append(fault)
    raise InputError(_syntax_problem(faults[0], text, file))


def _unpasted(text: str) -> str:
    """Undoes what copying from a page adds: a code fence, and no-break spaces after keys."""
    if "```" in text:
        text = re.sub(r"^(?=```)", "# ", text, flags=re.MULTILINE)
    return _KEY_SPACE.sub(r"\1 ", text) if "\xa0" in text else text


def _indentations(text: str) -> Iterator[str]:
    """YAML forbids tabs there, and a file does not say how wide its editor drew them."""
    if ("\t" not in text and "\xa0" not in text) or not _ODD_INDENT.search(text):
        yield text
        return
    for width in _TAB_WIDTHS:
        yield _expand(text, width)


def _expand(text: str, width: int) -> str:
    return _INDENT.sub(lambda indent: indent[0].replace("\xa0", " ").expandtabs(width), text)


def _syntax_problem(fault: yaml.YAMLError, text: str, file: str) -> Problem:
    if not isinstance(fault, yaml.MarkedYAMLError) or fault.problem_mark is None:
        return Problem(f"bad YAML: {str(fault).splitlines()[0]}", Location(file), _SYNTAX_HINT)
    if "nesting" in (fault.problem or ""):  # libyaml looks ahead, and may meet its own, higher, limit first.
        return Problem(_TOO_DEEP, Location(file, fault.problem_mark.line + 1))
    # An open quote or a key with no colon is noticed only further on.
    is_late = fault.context_mark and "scanning" in (fault.context or "")
    mark = fault.context_mark if is_late and fault.context_mark else fault.problem_mark
    excerpt = "".join(text.split("\n")[mark.line : mark.line + 1])
    span = (mark.column, mark.column + 1)
    return Problem(f"bad YAML: {fault.problem}", Location(file, mark.line + 1), _SYNTAX_HINT, excerpt, span)


class _Builder:
    def __init__(self, file: str) -> None:
        self._file = file
        self._problems: list[Problem] = []
        self._anchors: dict[str, tuple[Node, int]] = {}
        self._aliases = 0
        self._nodes = 0

    def build(self, text: str) -> Node:
        self._next = _LOADER(text).get_event
        self._next()
        event = self._next()
        if isinstance(event, yaml.StreamEndEvent):
            return Node("", event.start_mark, event.end_mark)
        root = self._node(self._next(), 0)
        self._next()
        if isinstance(event := self._next(), yaml.DocumentStartEvent):
            raise self._refusal("a second YAML document", event, "keep all declarations in one")
        if self._problems:
            raise InputError(*self._problems)
        return root

    def _node(self, event: Any, depth: int) -> Node:
        kind, before = type(event), self._nodes
        self._nodes += 1
        if kind is yaml.ScalarEvent:
            node = Node(event.value, event.start_mark, event.end_mark)
        elif kind is yaml.AliasEvent:
            return self._alias(event)
        elif depth >= MAX_DEPTH:
            raise self._refusal(_TOO_DEEP, event)
        else:
            node = self._collection(event, depth + 1)
        if self._nodes > MAX_NODES:
            raise self._refusal(f"more than the limit of {MAX_NODES:,} YAML values", event)
        if event.anchor:
            self._anchors[event.anchor] = node, self._nodes - before
        return node

    def _collection(self, opening: Any, depth: int) -> Node:
        children: list[Node] = []
        while not isinstance(event := self._next(), yaml.CollectionEndEvent):
            children.append(self._node(event, depth))
        # A block's own end lies after the comments that follow it, which belong to what comes next.
        end = event.end_mark if opening.flow_style else children[-1].end
        value = children if type(opening) is yaml.SequenceStartEvent else self._mapping(children)
        return Node(value, opening.start_mark, end, bool(opening.flow_style))

    def _mapping(self, children: list[Node]) -> dict[str, Node]:
        fields: dict[str, Node] = {}
        for key, value in zip(children[::2], children[1::2], strict=True):
            value.key = key
            if not isinstance(key.value, str):
                self._problems.append(Problem("a key must be a word", Location(self._file, key.line)))
            elif (first := fields.setdefault(key.value, value)) is not value:
                hint = f"the first is on line {first.line}; merge the two, or begin a new entry with '- '"
                self._problems.append(Problem(f"duplicate key {key.value!r}", Location(self._file, key.line), hint))
        return fields

    def _alias(self, event: Any) -> Node:
        if event.anchor not in self._anchors:
            raise self._refusal(f"the alias *{event.anchor} has no anchor above it", event)
        node, size = self._anchors[event.anchor]
        self._aliases += 1
        self._nodes += size
        if self._aliases > MAX_ALIASES or self._nodes > MAX_NODES:
            message = f"YAML aliases are over the limit of {MAX_ALIASES:,} uses or {MAX_NODES:,} expanded values"
            raise self._refusal(message, event, "write the values out")
        return Node(node.value, event.start_mark, event.end_mark, is_flow=True)

    def _refusal(self, message: str, event: Any, hint: str = "") -> InputError:
        return InputError(*self._problems, Problem(message, Location(self._file, event.start_mark.line + 1), hint))
