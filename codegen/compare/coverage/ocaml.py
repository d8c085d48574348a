"""ocaml-torch's Ctypes stubs, which give types and no argument names."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from atenbind.codegen.compare.coverage.catalog import Catalog
from atenbind.codegen.compare.coverage.model import Entry, Status
from atenbind.codegen.compare.diff import shape
from atenbind.codegen.compare.listing import RENAMED, STYLES, Form, Slot, Style, cpp_name, form_of, named_forms
from atenbind.codegen.readers.text import locate
from atenbind.runtime.support.problems import InputError, Problem

KIND = "ocaml-ctypes"

_START = re.compile(r"val\s+stubs_(\w+)\s*:")
_BODY = re.compile(r"\s*\(([^()]{1,4000}?)\s\w+\.return\s*\)")
_ORIGINAL = {new: old for old, new in RENAMED.items()} | {
    f"_scatter_reduce{s}": f"scatter_reduce{s}" for s in ("", "_")
}
# What `unit Ctypes.ptr` may stand for, where a page has expanded the names of the types.
_HANDLE = "handle"

_Types = tuple[str, ...]


def recognises(text: str) -> bool:
    return _START.search(text) is not None


def cover(text: str, file: str, catalog: Catalog) -> list[Entry]:
    stubs = _read(text, file)
    matchers = [_Matcher(style, catalog) for style in STYLES.values()]
    has_old_functor = f"{matchers[0].style.functor}." in text
    matcher = max(
        matchers, key=lambda m: (sum(m.is_exact(*stub) for stub in stubs), m.style.is_numbered == has_old_functor)
    )
    return [matcher.entry(name, types) for name, types in stubs]


def _read(text: str, file: str) -> list[tuple[str, _Types]]:
    text = text.replace("\u2192", "->")
    stubs = []
    for start in _START.finditer(text):
        body = _BODY.match(text, start.end())
        if body is None:
            hint = "expected (TYPE -> ... -> TYPE F.return) F.result"
            raise InputError(
                Problem(f"cannot read the type of stubs_{start[1]}", locate(text, start.start(), file), hint)
            )
        spelt = " ".join(body[1].split()).replace("unit Ctypes.ptr", _HANDLE).replace("Ctypes_static.", "")
        *parameters, returns = (type_.strip() for type_ in spelt.split("->"))
        stubs.append((start[1], (*(type_ for type_ in parameters if type_ != "unit"), returns)))
    return stubs


def _agree(listed: Sequence[str], ours: Sequence[str]) -> bool:
    return len(listed) == len(ours) and all(a in (b, _erased(b)) for a, b in zip(listed, ours, strict=True))


def _erased(type_: str) -> str:
    return {"t": _HANDLE, "scalar": _HANDLE, "t ptr": f"{_HANDLE} ptr"}.get(type_, type_)


class _Matcher:
    def __init__(self, style: Style, catalog: Catalog) -> None:
        self.style = style
        self._catalog = catalog
        self._named = named_forms(catalog.operators.values(), style)
        release = catalog.source.declarations.torch_version or ""
        self._is_same_release = f"{release}.".startswith(f"{style.release}.")

    def is_exact(self, name: str, types: _Types) -> bool:
        return name in self._named and _agree(types, self._named[name][0])

    def entry(self, name: str, types: _Types) -> Entry:
        shown = f"stubs_{name}"
        is_exact = self.is_exact(name, types)
        named = self._named[name][1] if name in self._named else None
        if is_exact and named is None:
            return Entry(shown, Status.NOT_AN_OPERATOR, detail="written by hand in ocaml-torch")
        # A number means something only in the release that it was counted in.
        if is_exact and named and (self._is_same_release or not self.style.is_numbered):
            return self._matched(shown, [named])
        original = _ORIGINAL.get(name, name)
        schemas = self._catalog.numbered(original) if self.style.is_numbered else self._catalog.flat(original)
        if self.style.is_numbered:
            schemas = [schema for schema in schemas if original.startswith(cpp_name(schema).lower())]
        if not schemas:
            return self._catalog.missing(shown, "aten", original)
        forms = [form for schema in dict.fromkeys(schemas) if (form := form_of(schema, self.style))]
        forms.sort(key=lambda form: form != named)
        fitting = [form for form in forms if _agree(types, form.types)]
        fitting = fitting or [shorter for form in forms if (shorter := _without_newer_arguments(form, types))]
        if fitting:
            return self._matched(shown, fitting)
        if not forms:
            return Entry(shown, Status.CHANGED, schemas[0].full_name, "ours has types that this style cannot write")
        return _changed(shown, types, forms)

    def _matched(self, shown: str, forms: list[Form]) -> Entry:
        form, *others = forms
        dropped = tuple(slot.argument.name for slot in form.slots if not slot.types)
        never_none = [slot.argument.name for slot in form.slots if len(slot.types) == 1 and _needs_flag(slot)]
        notes = [f"the listing drops {', '.join(dropped)}"] if dropped else []
        notes += [f"the listing cannot pass None for {', '.join(never_none)}"] if never_none else []
        status = Status.WIDER if notes else Status.SAME
        if others:
            notes.append(f"ambiguous: the types also fit {', '.join(other.schema.local_name for other in others)}")
        return Entry(shown, status, form.schema.full_name, "; ".join(notes), dropped)


def _needs_flag(slot: Slot) -> bool:
    return shape(slot.argument.type) in (("int", "?"), ("float", "?"))


def _without_newer_arguments(form: Form, types: _Types) -> Form | None:
    """`form` less the optional arguments that `types` lacks, taken from the end, where they are usually added."""
    if not _agree((*types[: len(form.leading)], types[-1]), (*form.leading, form.returns)):
        return None
    listed = types[len(form.leading) : -1]
    reached: dict[int, tuple[Slot, ...]] = {0: ()}
    for slot in form.slots:
        further: dict[int, tuple[Slot, ...]] = {}
        for at, slots in sorted(reached.items(), reverse=True):
            for spelling in _spellings(slot):
                if _agree(listed[at : at + len(spelling)], spelling):
                    further.setdefault(at + len(spelling), (*slots, Slot(slot.argument, spelling)))
        reached = further
    return replace(form, slots=reached[len(listed)]) if len(listed) in reached else None


def _spellings(slot: Slot) -> Iterator[_Types]:
    """As it is now; as it was before it became optional or got a default; and before it existed."""
    yield slot.types
    if _needs_flag(slot):
        yield slot.types[:1]
    if shape(slot.argument.type) == ("Scalar",):
        yield ("scalar",)
    if slot.argument.default:
        yield ()


def _changed(shown: str, types: _Types, forms: list[Form]) -> Entry:
    listed = [_erased(type_) for type_ in types]
    matchers = [difflib.SequenceMatcher(None, listed, [_erased(t) for t in form.types], False) for form in forms]
    matcher, form = max(zip(matchers, forms, strict=True), key=lambda pair: pair[0].ratio())
    owners = ["the result"] * len(form.leading)
    owners += [str(slot.argument) for slot in form.slots for _ in slot.types] + ["the result"]
    notes = []
    for action, first, last, our_first, our_last in matcher.get_opcodes():
        theirs, ours = " -> ".join(types[first:last]), ", ".join(dict.fromkeys(owners[our_first:our_last]))
        if action != "equal":
            notes.append(
                f"has {theirs} for {ours}" if theirs and ours else f"lacks {ours}" if ours else f"also has {theirs}"
            )
    detail = f"the listing {'; '.join(notes) or 'swaps tensors and scalars'}"
    return Entry(shown, Status.CHANGED, form.schema.full_name, detail + " (the nearest overload)" * (len(forms) > 1))
