"""The manifest as JSON, with a line for each entry so that a change to one operator is a change to one line."""

from __future__ import annotations

import json

from atenbind.codegen.abi.lowering import Bindings
from atenbind.codegen.abi.manifest import manifest
from atenbind.codegen.rendering import BANNER


def render(bindings: Bindings) -> dict[str, str]:
    sections = {"comment": BANNER} | manifest(bindings)
    return {
        "atenbind.json": "{\n" + ",\n".join(f'"{key}": {_dump(value)}' for key, value in sections.items()) + "\n}\n"
    }


def _dump(value: object) -> str:
    if not isinstance(value, list) or not value:
        return json.dumps(value)
    encoder = json.JSONEncoder(separators=(",", ":"), check_circular=False)
    return "[\n" + ",\n".join(map(encoder.encode, value)) + "\n]"
