"""Hatch's build hook. A wheel is pure, unless `make dist` names a built library in $ATENBIND_PREBUILT."""

from __future__ import annotations

import os
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class PrebuiltHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if folder := os.environ.get("ATENBIND_PREBUILT"):
            build_data["force_include"][folder] = "atenbind/prebuilt"
            build_data.update(pure_python=False, infer_tag=True)
