"""The reference, from the model that the manifest is written from, the command line, and the Python package."""

from __future__ import annotations

import html
import re
from collections.abc import Iterator
from pathlib import Path

import click

from atenbind import cli
from atenbind.codegen.abi.api import runtime_api
from atenbind.codegen.abi.functions import Function, operator_functions
from atenbind.codegen.abi.lowering import lower_all
from atenbind.codegen.compare.show import spellings
from atenbind.codegen.readers import read_declarations
from atenbind.codegen.reference import notes
from atenbind.codegen.rendering import Renderer
from atenbind.runtime.support.paths import DECLARATIONS

from . import python_api


def pages() -> dict[str, str]:
    """The Markdown of each page, by its path."""
    templates = Path(__file__).with_name("templates")
    render = Renderer(templates, {"spellings": _spellings, "prose": _prose, "slug": _slug, "notes": notes}).render
    api, groups = runtime_api(), _operators()
    sections: dict[str, list[Function]] = {}
    for header in api.headers:
        for title, functions in header.sections.items():
            sections.setdefault(title, []).extend(functions)
    return {
        "commands.md": render("commands.md.j2", commands=dict(_commands())),
        "python.md": render("python.md.j2", modules=python_api.modules()),
        "types.md": render("types.md.j2", api=api),
        "runtime.md": render("runtime.md.j2", sections=sections),
        "operators.md": render("operators.md.j2", groups=groups),
        **{
            f"runtime/{_slug(title)}.md": render("section.md.j2", title=title, functions=functions)
            for title, functions in sections.items()
        },
        **{
            f"operators/{_slug(title)}.md": render("group.md.j2", title=title, operators=operators)
            for title, operators in groups.items()
        },
    }


def _operators() -> dict[str, dict[str, list[Function]]]:
    """For each page, the functions of each operator on it."""
    groups: dict[str, dict[str, list[Function]]] = {}
    for function in operator_functions(lower_all(read_declarations(DECLARATIONS).operators)):
        assert function.stub
        namespace, name = function.stub.schema.namespace, function.stub.schema.name
        initial = name.removeprefix("npu_").lstrip("_")[0].upper()
        title = f"{namespace}{', private' * name.startswith('_')}: {initial}"
        groups.setdefault(title, {}).setdefault(name, []).append(function)
    return dict(
        sorted(groups.items(), key=lambda item: (not item[0].startswith("aten:"), "private" in item[0], item[0]))
    )


def _commands() -> Iterator[tuple[str, str]]:
    top = click.Context(cli.main, info_name="atenbind", terminal_width=100, **cli.main.context_settings)
    for name in cli.main.list_commands(top):
        command = cli.main.get_command(top, name)
        assert command
        yield name, command.get_help(click.Context(command, top, name))


def _spellings(function: Function) -> str:
    return "\n".join(f"{language:<7} {line}" for language, line in spellings(function))


def _prose(text: str) -> str:
    """Plain text as Markdown, in which only its backquotes have a meaning."""
    parts = re.split(r"(`[^`]*`)", text)
    return "".join(
        part if part.startswith("`") else re.sub(r"([][*_|#])", r"\\\1", html.escape(part, quote=False))
        for part in parts
    )


def _slug(title: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", title.lower()).strip("-")
