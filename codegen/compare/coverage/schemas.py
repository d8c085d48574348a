"""Listings in the terms of the declarations themselves: pages of schemas, lists of names, and declaration files."""

from __future__ import annotations

import re

from atenbind.codegen.compare.coverage.catalog import Catalog
from atenbind.codegen.compare.coverage.model import Entry, Status
from atenbind.codegen.readers.plain import Statement, is_heading, operator_name, statements
from atenbind.codegen.readers.source import Collector, Source

_BULLET = re.compile(r"^([-*+\u2022]|[0-9]+[.)])\s+")
_CALL = re.compile(r"[\w:.]++\(")


def cover_source(source: Source, catalog: Catalog) -> list[Entry]:
    entries = [catalog.by_schema(name, operator.schema) for name, operator in source.current.items()]
    return entries + [catalog.by_name(n, None, n if "." in n else f"{n}.default") for n in source.mentioned]


def cover_page(text: str, file: str, catalog: Catalog) -> list[Entry]:
    """Schemas, and qualified names that head none. All else on the page is furniture."""
    found = Collector(file)
    every = list(statements(text))
    entries = []
    for statement, following in zip(every, [*every[1:], Statement(0, "")], strict=True):
        if _CALL.match(statement.text) or (statement.is_schema and ") ->" in statement.text):
            if schema := found.parse(statement.text, statement.line):
                shown = statement.text.partition("(")[0].strip()
                entries.append(catalog.by_schema(shown, schema, is_qualified="::" in shown))
        elif (named := operator_name(statement.text)) and named[0] and not is_heading(statement, following):
            entries.append(catalog.by_name(statement.text, *named))
    found.declarations()
    return entries


def cover_names(text: str, catalog: Catalog) -> list[Entry]:
    """Empty unless this is a list of operators: mostly names, of which one at least is known or has a namespace."""
    entries, is_plausible = [], False
    for statement in statements(text):
        words = [word.strip("`'\" \t") for word in _BULLET.sub("", statement.text).split(",") if word.strip()]
        names = [operator_name(word) for word in words]
        if not all(names):
            entries.append(Entry(statement.text[:200], Status.NOT_AN_OPERATOR, detail="not a name"))
            continue
        for word, named in zip(words, filter(None, names), strict=True):
            entries.append(catalog.by_name(word, *named))
            is_plausible = is_plausible or bool(named[0] or entries[-1].op)
    others = sum(entry.status is Status.NOT_AN_OPERATOR for entry in entries)
    return entries if is_plausible and 2 * others <= len(entries) else []
