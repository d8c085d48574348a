"""Our own declaration file, and its short form: a bare list of `func` entries."""

from __future__ import annotations

from collections.abc import Iterable

from atenbind.codegen.readers.source import Collector, Source, SourceKind, release_in_name
from atenbind.codegen.readers.tree import Node
from atenbind.codegen.schema.model import Operator, Schema
from atenbind.runtime.support.problems import InputError, Problem, did_you_mean

FORMAT = "1"
HEADER_KEYS = ("format", "torch")
ENTRY_KEYS = ("func", "variants", "tags", "earlier", "removed", "keep")
SKIPPED = "skipped"
UNKNOWN_RELEASE = "unknown"

_BOOLEANS = {"true": True, "yes": True, "false": False, "no": False}


def recognises(root: Node) -> bool:
    sections = root.fields.values() if root.fields else [root]
    return "format" in root.fields or any(_has_schemas(section.items) for section in sections)


def _has_schemas(entries: Iterable[Node]) -> bool:
    values = (node.value for entry in entries for node in entry.fields.values() or [entry])
    return any("func" in entry.fields for entry in entries) or any(isinstance(v, str) and "->" in v for v in values)


def read(root: Node, found: Collector) -> Source:
    reader = _Reader(found)
    if root.items:
        for entry in root.items:
            reader.entry(entry, None)
        return Source(
            found.file, SourceKind.BARE_LIST, found.declarations(release_in_name(found.file)), frozenset(reader.kept)
        )
    _check_format(root, found)
    release = found.text(root.fields["torch"], "a release, such as 2.13.0") if "torch" in root.fields else None
    for namespace, section in root.fields.items():
        if namespace not in HEADER_KEYS:
            reader.section(namespace, section)
    declarations = found.declarations(None if release == UNKNOWN_RELEASE else release)
    return Source(found.file, SourceKind.OWN, declarations, frozenset(reader.kept))


def _check_format(root: Node, found: Collector) -> None:
    node = root.fields.get("format")
    if node is None:
        found.complain(root.line, "the file does not give its format", f"add the line 'format: {FORMAT}' at the top")
    elif (number := found.text(node, "a format number")) not in (FORMAT, None):
        hint = f"this atenbind reads 'format: {FORMAT}'; a later format needs a later atenbind"
        raise InputError(Problem(f"unknown format {number!r}", found.at(node.line), hint))


class _Reader:
    def __init__(self, found: Collector) -> None:
        self._found = found
        self.kept: set[str] = set()

    def section(self, namespace: str, section: Node) -> None:
        if not (namespace.isascii() and namespace.isidentifier()):
            self._found.complain(section.line, f"bad namespace {namespace!r}", "use letters, digits and underscores")
        elif section.value and not section.items:
            hint = did_you_mean(namespace, HEADER_KEYS, "a section is a list of '- func: SCHEMA' entries")
            self._found.complain(section.line, f"{namespace!r} is not a section of operators", hint)
        else:
            for entry in section.items:
                self.entry(entry, namespace)

    def entry(self, entry: Node, section: str | None) -> None:
        found, fields = self._found, entry.fields
        for key, node in fields.items():
            if key not in ENTRY_KEYS and "func" in fields:
                hint = did_you_mean(key, ENTRY_KEYS, f"the keys are {', '.join(ENTRY_KEYS)}")
                found.complain(node.line, f"unknown key {key!r}", hint)
        schema = found.func(entry, section or "aten")
        tags, is_method = tuple(sorted(found.tags(entry))), found.is_method(entry, schema)
        removed = found.text(fields["removed"], "the release that removed it") if "removed" in fields else None
        if schema is None:
            return
        if section not in (None, schema.namespace):
            hint = f"move it to a section '{schema.namespace}:'"
            found.complain(entry.line, f"{schema.full_name} is in the section {section!r}", hint)
        if "keep" in fields and self._boolean(fields["keep"]):
            self.kept.add(schema.full_name)
        forms = found.entries(fields["earlier"], "'earlier'") if "earlier" in fields else []
        earlier = tuple(self._earlier(form, schema) for form in forms)
        found.add(Operator(schema, tags, is_method, earlier, removed, found.at(fields["func"].line)))

    def _earlier(self, node: Node, latest: Schema) -> Schema | None:
        form = None if node.value == SKIPPED else self._found.schema(node, latest.namespace)
        if form and form.full_name != latest.full_name:
            message = f"{form.full_name} is listed as an earlier form of {latest.full_name}"
            self._found.complain(node.line, message, "every form has the operator's own name and overload")
        return form

    def _boolean(self, node: Node) -> bool:
        value = _BOOLEANS.get(node.value.lower()) if isinstance(node.value, str) else None
        if value is None:
            self._found.complain(node.line, "expected true or false")
        return bool(value)
