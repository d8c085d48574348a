"""Settles drift: which stubs may call the installed torch directly, and which must go by name."""

from __future__ import annotations

import codecs
import json
import re
from pathlib import Path

from atenbind.codegen.rendering import c_string
from atenbind.runtime.builder.libtorch import Libtorch
from atenbind.runtime.support.errors import BuildError

_OPERATOR = re.compile(r'^struct TORCH_API (\w+) \{.*?schema_str = "(.*?)";$', re.MULTILINE | re.DOTALL)


def installed_operators(torch: Libtorch) -> dict[str, str]:
    """The struct in at::_ops for each schema, from the headers that the compiler will see."""
    return {
        "aten::" + codecs.decode(schema, "unicode_escape"): struct
        for header in (torch.include / "ATen" / "ops").glob("*_ops.h")
        for struct, schema in _OPERATOR.findall(header.read_text())
    }


def route_headers(bindings: Path, installed: dict[str, str]) -> dict[Path, str]:
    """The text of routes.h for each file of stubs."""
    index = bindings / "c" / "schemas.json"
    try:
        files: dict[str, dict[str, str]] = json.loads(index.read_text())["files"]
        return {bindings / "c" / name: _header(schemas, installed) for name, schemas in files.items()}
    except (ValueError, KeyError, TypeError, AttributeError):
        raise BuildError(f"{index} is damaged: run `atenbind generate` again") from None


def _header(schemas: dict[str, str], installed: dict[str, str]) -> str:
    lines = [
        f"using {name} = at::_ops::{installed[schema]};"
        if schema in installed
        else f"struct {name} : ByName<{name}> {{ static constexpr const char* schema = {c_string(schema)}; }};"
        for name, schema in schemas.items()
    ]
    return "\n".join(["namespace ab::op {", *lines, "}", ""])
