"""New projects. Each is a folder of `runtime/starters`, with a bundle in its `atenbind/`."""

from __future__ import annotations

import os
import re
from pathlib import Path

from atenbind.runtime.builder.bundle import write_bundle
from atenbind.runtime.builder.languages import LANGUAGES
from atenbind.runtime.builder.layout import Build
from atenbind.runtime.support.files import copy_tree, scratch_folder
from atenbind.runtime.support.paths import RUNTIME
from atenbind.runtime.support.problems import InputError, Problem

_STARTERS = RUNTIME / "starters"
_BUNDLE = "atenbind"
_BYTECODE = "__pycache__"


def check_folder(name: str, folder: Path) -> None:
    """Raises InputError if a project in this language would replace a file in `folder`, or could not be built there."""
    language = LANGUAGES[name]
    for entry in sorted({*os.listdir(_STARTERS / name), *[_BUNDLE] * language.uses_bundle} - {_BYTECODE}):
        if os.path.lexists(folder / entry):
            raise InputError(Problem(f"{folder / entry} exists", hint="remove it, or start in another folder"))
    path = os.path.realpath(folder)
    if language.uses_bundle and (found := re.search(language.unusable_in_path, path)):
        message = f"a project in {name} cannot be linked under {path}, which has {found[0]!r} in it"
        raise InputError(Problem(message, hint="start in another folder"))


def write_project(name: str, folder: Path, build: Build) -> None:
    """The project has its own copy of the library, so clearing the cache or upgrading atenbind does not affect it."""
    language = LANGUAGES[name]
    folder.mkdir(parents=True, exist_ok=True)
    with scratch_folder(folder) as scratch:
        stage = scratch / "project"
        if language.uses_bundle:
            write_bundle(build, stage / _BUNDLE, "linked", [name] * language.has_package)
        _copy_starter(name, stage, build)
        for entry in sorted(stage.iterdir()):
            entry.rename(folder / entry.name)


def add_starters(build: Build, bundle: Path) -> None:
    """Puts every starter that needs no Python in the bundle's `starters/`."""
    # One link to the whole bundle would be a loop, which dune and `cp -L` refuse.
    parts = sorted(os.listdir(bundle))
    for name, language in LANGUAGES.items():
        if language.uses_bundle and (build.bindings / name).is_dir():
            project = bundle / "starters" / name
            (project / _BUNDLE).mkdir(parents=True)
            for part in parts:
                (project / _BUNDLE / part).symlink_to(Path("../../..", part))
            _copy_starter(name, project, build)


def _copy_starter(name: str, project: Path, build: Build) -> None:
    copy_tree(_STARTERS / name, project, [_BYTECODE])
    if adapt := LANGUAGES[name].adapt_starter:
        adapt(project, project / _BUNDLE / "share" / build.name / name)
