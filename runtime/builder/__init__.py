"""Compiles the native library against the user's torch, into a cache."""

from __future__ import annotations

from pathlib import Path

from atenbind.runtime.builder.layout import Build


def ensure_built(bindings: Path | None = None) -> Build:
    """The build of the built-in bindings, or of those in a folder, brought up to date. Raises BuildError."""
    build = Build.locate(bindings)
    if not build.is_current():
        # Imported late: starting a program whose library is current should load next to nothing.
        from atenbind.runtime.builder.steps import update

        update(build)
    return build
