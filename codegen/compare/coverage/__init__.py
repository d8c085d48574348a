"""How much of a listing of signatures the declarations cover, and how much of them it lacks."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from atenbind.codegen.abi.lowering import UnboundError, lower
from atenbind.codegen.compare.coverage import c_header, converters, npu_api, ocaml, schemas
from atenbind.codegen.compare.coverage.catalog import Catalog
from atenbind.codegen.compare.coverage.model import Entry, Listing
from atenbind.codegen.readers import INSTALLED, has_yaml_keys, parse_source, plain, read_source
from atenbind.codegen.readers.text import read_text
from atenbind.runtime.support.problems import InputError, Location, Problem

_EXPECTED = (
    "expected ocaml-torch's Ctypes stubs, a C header of atg_* or aoti_torch_* stubs, aten_* converter functions, "
    "torch_npu's API file, a declaration file, or text with a schema or an operator's name a line"
)


def cover(file: str, catalog: Catalog, runtime: npu_api.Runtime) -> Listing:
    """Reads a listing of any kind. Raises InputError."""
    kind, entries = _entries(file, catalog, runtime)
    if not entries:
        raise InputError(Problem("not a listing of operators", Location(file), _EXPECTED))
    return Listing(file, kind, tuple(_with_kernel(entry, catalog) for entry in entries), catalog.unlisted(entries))


def _entries(file: str, catalog: Catalog, runtime: npu_api.Runtime) -> tuple[str, list[Entry]]:
    if file == INSTALLED:
        source = read_source(file)
        return source.kind, schemas.cover_source(source, catalog)
    text = read_text(Path(file)).content
    if npu_api.recognises(text):
        return npu_api.KIND, npu_api.cover(text, file, catalog, runtime)
    if has_yaml_keys(text):
        source = parse_source(text, file)
        return source.kind, schemas.cover_source(source, catalog)
    for reader in (ocaml, c_header, converters):
        if reader.recognises(text):
            return reader.KIND, reader.cover(text, file, catalog)
    if plain.recognises(text):
        return "schemas", schemas.cover_page(text, file, catalog)
    return "names", schemas.cover_names(text, catalog)


def _with_kernel(entry: Entry, catalog: Catalog) -> Entry:
    if entry.op is None:
        return entry
    try:
        lower(catalog.operators[entry.op])
    except UnboundError as fault:
        return replace(entry, kernel=False, detail="; ".join(filter(None, (entry.detail, f"not bound: {fault}"))))
    return replace(entry, kernel=catalog.has_kernel(entry.op))
