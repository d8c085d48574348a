"""One module for each target. Its `render(bindings)` returns the text of each file by its path in the target's folder.

Every file carries the banner near its top, which is how `generate` knows that it may replace or remove it.
"""

from __future__ import annotations

import importlib

from atenbind.codegen.abi.lowering import Bindings

TARGETS = ("runtime", "c", "python", "manifest", "npu", "torch_npu", "ocaml", "rust", "go", "java", "csharp")


def render_target(name: str, bindings: Bindings) -> dict[str, str]:
    files: dict[str, str] = importlib.import_module(f"{__name__}.{name}").render(bindings)
    return files
