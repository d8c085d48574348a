"""The table by which a library answers `ab_check_forms`.

It is made here from the schemas, and not by `generate`, so that a folder from any release gets one.
"""

from __future__ import annotations

from atenbind.codegen.abi.forms import checksum
from atenbind.codegen.abi.lowering import lower
from atenbind.codegen.schema.model import Operator
from atenbind.codegen.schema.parser import parse_schema


def table_source(files: dict[str, dict[str, str]]) -> str:
    lines = sorted(
        f'"ab_{name} {checksum(lower(Operator(parse_schema(schema))))}\\n"'
        for schemas in files.values()
        for name, schema in schemas.items()
    )
    return "\n".join(['const char ab_own_forms[] = ""', *lines, ";\n"])
