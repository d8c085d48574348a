"""What the documentation says of an operator beside its schema: its defaults, its kernels and PyTorch's page on it."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import NamedTuple

from atenbind.codegen.abi.lowering import Stub
from atenbind.codegen.npu_kernels import NAMESPACES, load_kernels

# tests/codegen/reference/aten_facts.py writes it from the installed PyTorch.
ATEN_FACTS = Path(__file__).with_name("aten.tsv")
_PAGES = "https://docs.pytorch.org/docs/stable"


class Notes(NamedTuple):
    """Sentences, and an address. Each is empty where nothing is known."""

    defaults: str
    kernels: str
    page: str

    def __str__(self) -> str:
        return " ".join(filter(None, (self.defaults, self.kernels, self.page and f"See {self.page}")))


def notes(stub: Stub) -> Notes:
    schema = stub.schema
    defaults = ", ".join(f"{item.name}={item.default.text}" for item in schema.arguments if item.default)
    devices, documented = _aten_facts().get(schema.full_name, ("", ""))
    if schema.namespace in NAMESPACES:
        has_kernel = schema.full_name in load_kernels()
        kernels = f"Runs on npu{', simulated or real' if has_kernel else ', but not on the simulator'}."
    else:
        kernels = devices and _kernels(devices.split(", "))
    return Notes(defaults and f"Defaults: {defaults}.", kernels, documented and _page(documented))


def _kernels(devices: list[str]) -> str:
    """The simulator runs the CPU's kernels."""
    if "any" in devices:
        return "Is made of other operators, and runs wherever they do."
    return f"Has kernels for {', '.join(devices + ['the simulated npu'] * ('cpu' in devices))}."


def _page(name: str) -> str:
    return f"{_PAGES}/special.html#{name}" if name.startswith("torch.special.") else f"{_PAGES}/generated/{name}.html"


@cache
def _aten_facts() -> dict[str, tuple[str, str]]:
    rows = (line.split("\t") for line in ATEN_FACTS.read_text(encoding="utf-8").splitlines()[1:])
    return {f"aten::{name}": (devices, "".join(documented)) for name, devices, *documented in rows}
