"""Declaration files of every kind, recognised by their content."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path

from atenbind.codegen.readers import own, plain, pytorch, torch_npu
from atenbind.codegen.readers.source import Collector, Source
from atenbind.codegen.readers.text import read_text
from atenbind.codegen.readers.tree import Node, collector_paused, parse_tree
from atenbind.codegen.schema.model import Declarations
from atenbind.runtime.support.problems import InputError, Location, Problem

INSTALLED = "installed"

_EXPECTED = (
    "expected an atenbind declaration file ('format: 1', or a list of '- func: SCHEMA'), PyTorch's "
    "native_functions.yaml or Declarations.yaml, a torch_npu function file, or text with a schema a line"
)
_YAML_KEY = re.compile(
    r"""^[-\[{"'\t \xa0]*(func|format|schema_string|all_version|supported|custom)["']?[ \t]*:(?!:)""", re.MULTILINE
)
_YAML_START = re.compile(r"(?:#.*+|\s)*+(?:[-\[{]|\w++:[ \t]*+\n\s*+-)")


def read_declarations(path: Path) -> Declarations:
    """Reads a declaration file. Raises InputError with every problem in it."""
    return read_source(path).declarations


def read_source(name: Path | str) -> Source:
    """Like `read_declarations`, with the kind of file. The bare name `installed` stands for the installed torch."""
    is_installed = str(name) == INSTALLED
    path = pytorch.installed_file() if is_installed else Path(name)
    source = parse_source(read_text(path).content, str(path))
    if not source.declarations.operators:
        raise InputError(Problem("the file declares no operators", Location(str(path)), _EXPECTED))
    return replace(source, file=INSTALLED) if is_installed else source


def is_yaml(text: str) -> bool:
    return _YAML_START.match(text) is not None or has_yaml_keys(text)


def has_yaml_keys(text: str) -> bool:
    return _YAML_KEY.search(text) is not None


@collector_paused()
def parse_source(text: str, file: str) -> Source:
    """Reads the text of a declaration file, which may declare nothing."""
    if is_yaml(text):
        return read_tree(parse_tree(text, file).root, file)
    if plain.recognises(text):
        return plain.read(text, Collector(file))
    raise _unrecognised(file)


def read_tree(root: Node, file: str) -> Source:
    for reader in (pytorch, torch_npu, own):
        if reader.recognises(root):
            source: Source = reader.read(root, Collector(file))
            return source
    raise _unrecognised(file)


def _unrecognised(file: str) -> InputError:
    return InputError(Problem("not a declaration file", Location(file), _EXPECTED))
