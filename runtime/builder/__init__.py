"""Compiles the native library against the user's torch, into a cache, unless a wheel brought it."""

from __future__ import annotations

from pathlib import Path

from atenbind.runtime.builder import generations
from atenbind.runtime.builder.layout import Build


def ensure_built(bindings: Path | None = None, libtorch: Path | None = None, simulator: bool | None = None) -> Build:
    """The build of the built-in bindings, or of those in a folder, brought up to date. Raises BuildError."""
    located = Build.locate(bindings, libtorch, simulator)
    if located.is_prebuilt:
        return located
    build = located.current()
    if build and generations.hold(build):
        return build
    # Imported late: starting a program whose library is current should load next to nothing.
    from atenbind.runtime.builder.steps import update

    return update(located)
