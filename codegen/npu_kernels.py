"""Which npu operators have a kernel, and what their schemas cannot say. The data is in npu_kernels.yaml."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import yaml

_DEVICE_FAMILY = "Storage and formats"


@dataclass(frozen=True, slots=True)
class Kernel:
    """The overloads of an operator share one. The fields are explained in the data file."""

    name: str
    family: str
    does: str
    overloads: tuple[str, ...] = ("default",)
    gradients: tuple[str, ...] = ()
    through: tuple[int, ...] = (0,)
    writes: tuple[str, ...] = ()
    collective: str | None = None
    ignored: tuple[str, ...] = ()
    unsupported: tuple[str, ...] = ()
    guesses: tuple[str, ...] = ()

    @property
    def in_device(self) -> bool:
        """Whether the device registers it, rather than the generated table."""
        return self.family == _DEVICE_FAMILY


@cache
def load_kernels() -> Mapping[str, Kernel]:
    """By full name, such as `npu::npu_max.dim`, in the order of the data file."""
    families = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text(encoding="utf-8"))
    kernels = [
        Kernel(name, family, **_frozen(fields))
        for family, entries in families.items()
        for name, fields in entries.items()
    ]
    return {
        f"npu::{kernel.name}.{overload}".removesuffix(".default"): kernel
        for kernel in kernels
        for overload in kernel.overloads
    }


def _frozen(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {key: tuple(value) if isinstance(value, list) else value for key, value in fields.items()}
