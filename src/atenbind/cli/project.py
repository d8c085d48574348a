"""atenbind.toml: a project's options for its commands, which flags override, and the names of its packages."""

from __future__ import annotations

import os
import re
import tomllib
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import click

from atenbind.codegen.abi.package import OUR_NAME, Package
from atenbind.runtime.support.problems import InputError, Location, Problem, did_you_mean

_FILE = "atenbind.toml"
_TABLES = ("generate", "package", "build", "diff")
# These would be a trap in a file: they say what one run is to do, or run code.
_FLAGS_ONLY = ("check", "force", "load")
_IDENTIFIER = ("[A-Za-z][A-Za-z0-9_-]*", "letters, digits, '-' and '_', beginning with a letter")
_NAMES = {
    "crate": _IDENTIFIER,
    "links": _IDENTIFIER,
    "go-module": (r"\w[\w.~-]*(?<!\.)(/\w[\w.~-]*(?<!\.))*", "a path such as example.com/team/name"),
    "opam": _IDENTIFIER,
    "java-package": (r"[a-z]\w*(\.[a-z]\w*)*", "a name such as com.example.ops"),
    "csharp-namespace": (r"[A-Z]\w*(\.[A-Z]\w*)*", "a name such as Example.Ops"),
    "authors": (r'[^"\\%\x00-\x1f\x7f]+', "one line without '\"', '\\' or '%', such as Ada <ada@example.com>"),
    "repository": (r"https?://[\w.~:/@+-]+", "an address such as https://example.com/team/name"),
    "license": (r"[\w.+() -]+", "an SPDX expression"),
}


class Project(NamedTuple):
    file: Path
    tables: Mapping[str, Mapping[str, object]]

    @property
    def package(self) -> Package:
        names: dict[str, str] = {}
        for key, value in self._table("package", _NAMES).items():
            pattern, described = _NAMES[key]
            if not isinstance(value, str) or not re.fullmatch(pattern, value, re.ASCII):
                self._refuse(f"package.{key} cannot be {value!r}", f"it takes {described}")
            names[key.replace("-", "_")] = value
        # Cargo allows one crate for each `links`.
        return Package(**{"links": names.get("crate", OUR_NAME)} | names)

    @property
    def bindings(self) -> Path | None:
        """The folder that `generate` fills for this project, if it puts C there."""
        if "generate" not in self.tables:
            return None
        table = self.tables["generate"]
        targets = self._strings("generate.targets", table.get("targets", [] if table.get("templates") else ["c"]))
        if "c" not in ",".join(targets).replace(" ", "").split(","):
            return None
        return self._path(self._string("generate.output", table.get("output", "generated")))

    def defaults(self, table: str, parameters: list[click.Parameter]) -> dict[str, object]:
        """A table's values, checked, by the names of the parameters that they are for."""
        keys = {p.name.strip("_").replace("_", "-"): p for p in parameters if p.name and p.name not in _FLAGS_ONLY}
        given = self._table(table, keys)
        return {str(keys[key].name): self._value(f"{table}.{key}", keys[key], value) for key, value in given.items()}

    def _value(self, key: str, parameter: click.Parameter, value: object) -> object:
        if isinstance(parameter.type, click.types.BoolParamType):
            if not isinstance(value, bool):
                self._refuse(f"{key} cannot be {value!r}", "it takes true or false")
            return value
        texts = self._strings(key, value) if parameter.multiple else [self._string(key, value)]
        if isinstance(parameter.type, click.Path):
            # `diff` takes this word in place of a file.
            texts = [text if text == "installed" else str(self._path(text)) for text in texts]
        try:
            for text in texts:
                parameter.type.convert(text, None, None)
        except click.BadParameter as fault:
            self._refuse(f"{key}: {fault.message}")
        return texts if parameter.multiple else texts[0]

    def _table(self, name: str, keys: Collection[str]) -> Mapping[str, object]:
        table = self.tables.get(name, {})
        for key in table:
            if key not in keys:
                self._refuse(f"unknown key {name}.{key}", did_you_mean(key, keys, f"the keys are {', '.join(keys)}"))
        return table

    def _strings(self, key: str, value: object) -> list[str]:
        return [self._string(key, item) for item in (value if isinstance(value, list) else [value])]

    def _string(self, key: str, value: object) -> str:
        if not isinstance(value, str) or not value or "\0" in value:
            self._refuse(f"{key} cannot be {value!r}", "it takes text in quotes")
        return value

    def _path(self, text: str) -> Path:
        return self.file.parent / os.path.expanduser(text)

    def _refuse(self, message: str, hint: str = "") -> NoReturn:
        raise InputError(Problem(message, Location(str(self.file)), hint))


def current_project() -> Project:
    """The file in the working folder or the nearest one above it. Without one, a project that sets nothing."""
    here = Path.cwd()
    found = next((folder / _FILE for folder in (here, *here.parents) if os.path.isfile(folder / _FILE)), None)
    if found is None:
        return Project(Path(_FILE), {})
    file = Path(os.path.relpath(found))
    try:
        tables = tomllib.loads(file.read_text("utf-8-sig"))
    except (ValueError, RecursionError) as fault:
        raise InputError(Problem(f"not TOML in UTF-8: {fault}", Location(str(file)))) from None
    for name, table in tables.items():
        if name not in _TABLES or not isinstance(table, dict):
            hint = f"options stand under {', '.join(f'[{known}]' for known in _TABLES)}"
            raise InputError(Problem(f"{name!r} is not one of the tables", Location(str(file)), hint))
    return Project(file, tables)


class ProjectCommand(click.Command):
    """A command whose defaults are in the table of atenbind.toml with its name, under its parameters' names."""

    def make_context(
        self, info_name: str | None, args: list[str], parent: click.Context | None = None, **extra: Any
    ) -> click.Context:
        return super().make_context(info_name, args, parent, default_map=self.defaults(current_project()), **extra)

    def defaults(self, project: Project) -> dict[str, object]:
        return project.defaults(str(self.name), self.params)
