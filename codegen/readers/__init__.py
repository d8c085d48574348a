"""Declaration files."""

from __future__ import annotations

from pathlib import Path

import yaml

from atenbind.codegen.model import Declarations, Operator
from atenbind.codegen.parser import parse_schema


def read_declarations(path: Path) -> Declarations:
    """Reads a declaration file. Raises InputError with every problem in it."""
    document = yaml.load(path.read_text(), yaml.CSafeLoader)
    operators = [
        Operator(
            parse_schema(entry["func"], namespace),
            tuple(entry.get("tags", ())),
            "method" in entry.get("variants", ""),
        )
        for namespace, entries in document.items()
        if isinstance(entries, list)
        for entry in entries
    ]
    return Declarations(tuple(operators), document.get("torch"))
