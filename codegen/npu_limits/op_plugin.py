"""Follows each operator of op-plugin and torch_npu to the aclnn kernels that it launches, and states the facts."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import yaml

from atenbind.codegen.npu_limits import CHIPS, DTYPES, Fact, cpp
from atenbind.codegen.npu_limits.cann import Cann, supported_chips

_FUNCTIONS = "op_plugin/config/op_plugin_functions.yaml"
_DERIVATIVES = "op_plugin/config/derivatives.yaml"
_NATIVE = "torch_npu/csrc/aten/npu_native_functions.yaml"
_VERSION = 13  # The facts are those for torch 2.13.
_KEEPS_DTYPE = "contiguous|view|reshape|expand|expand_as|squeeze|unsqueeze|transpose|t|permute|clone|value|value_or|vec"
_SAME = re.compile(rf"(?:c10::value_or_else\()?[*&]?(\w+)(?:\.(?:{_KEEPS_DTYPE})\([^;]*\)|, \[\].*)?", re.S)
_CAST = re.compile(r"(?:dtype_cast|_to_copy)\w*\(\s*(\w+)|\b(\w+)(?:\.\w+\(\))?\.(?:to|toType|cpu)\(")
# The dtypes that these words of a function test for. It treats them in some way of its own, so they count as taken.
_TESTS = {
    r"is_complex|[iI]sComplex|Complex(Float|Double|Half)": {"complex32", "complex64", "complex128"},
    r"(k|ScalarType::)Double": {"float64"},
    r"(k|ScalarType::)Bool": {"bool"},
    r"if \([^{;]*isIntegralType": {"bool", "uint8", "int8", "int16", "int32", "int64"},
}


@dataclass
class Route:
    """What the code of one overload does with its arguments."""

    # Each kernel, with the argument that each of its parameters gets, or an empty string.
    launches: list[tuple[str, list[str]]] = field(default_factory=list)
    cast: set[str] = field(default_factory=set)
    tested: set[str] = field(default_factory=set)
    legacy: bool = False  # Some calls go to an older kind of kernel, whose source is not published.
    text: str = ""
    source: str = f"op-plugin/{_FUNCTIONS}"


@dataclass(frozen=True)
class Schema:
    name: str
    declarations: list[str]

    @classmethod
    def parse(cls, text: str) -> Schema:
        opening = text.index("(")
        declarations = cpp.split(text[opening + 1 : cpp.closing(text, opening)])
        return cls(text[:opening], [item.partition("=")[0] for item in declarations if item != "*"])

    @property
    def arguments(self) -> list[str]:
        return [item.split()[-1] for item in self.declarations]

    @property
    def tensors(self) -> list[str]:
        return [item.split()[-1] for item in self.declarations if item.startswith("Tensor")]

    @property
    def inputs(self) -> list[str]:
        """The tensors but for out arguments, whose dtypes follow from these."""
        in_place = self.name.partition(".")[0].endswith("_")
        return [
            item.split()[-1]
            for item in self.declarations
            if item.startswith("Tensor") and (in_place or "!" not in item)
        ]


def _applies(versions: Any) -> bool:
    if not isinstance(versions, list):
        return versions == "all_version" or f"v2.{_VERSION}" in str(versions).split(", ")
    first, last = (99 if version == "newest" else int(version.partition(".")[2]) for version in versions)
    return first <= _VERSION <= last


def _load(path: Path) -> Any:
    return yaml.load(path.read_text("utf-8"), yaml.CSafeLoader)


def _shape(declaration: str) -> str:
    """Enough of a type, in a schema or in C++, to tell overloads apart."""
    if re.search(r"Tensor\S*\[\]|TensorList|List<.*Tensor|ArrayRef<.*Tensor", declaration):
        return "tensors"
    kinds = {"Tensor": "tensor", "Dimname": "name", r"\[\d*\]|ArrayRef|array<": "list", r"Scalar\b": "scalar"}
    return next((kind for pattern, kind in kinds.items() if re.search(pattern, declaration.rpartition(" ")[0])), "")


class OpPlugin:
    def __init__(self, root: Path, torch_npu: Path, cann: Cann, declared: Mapping[str, list[str]]) -> None:
        """`declared` has the names of each overload's arguments in torch, which op-plugin's do not always match."""
        self._declared = declared
        self._root, self._torch_npu, self._cann = root, torch_npu, cann
        paths = [
            *cpp.files(root, "op_plugin/ops/opapi/**/*.cpp"),
            *cpp.files(root, "op_plugin/utils/custom_functions/opapi/*.cpp"),
        ]
        sources = [cpp.File(f"op-plugin/{path.relative_to(root)}", path.read_text("utf-8")) for path in paths]
        self._program = cpp.Program(sources, lambda text: found[1] if (found := _SAME.fullmatch(text)) else "")

    def facts(self) -> Iterator[Fact]:
        sections = _load(self._root / _FUNCTIONS)
        for section, namespace in (("official", "aten"), ("custom", "npu")):
            current = [e for e in sections[section] if _applies(e.get("op_api")) or _applies(e.get("acl_op"))]
            entries = {Schema.parse(entry["func"]).name: entry for entry in current}
            for name, entry in entries.items():
                schema, route = Schema.parse(entry["func"]), self._route(entry, entries)
                yield from self._common_facts(f"{namespace}::{name}", route, name if namespace == "npu" else "")
                if namespace == "aten":
                    names = dict(zip(schema.arguments, self._declared.get(f"aten::{name}", []), strict=False))
                    for fact in self._argument_facts(f"aten::{name}", schema, route):
                        yield replace(fact, argument=names.get(fact.argument, fact.argument))
        aten = {Schema.parse(entry["func"]).name for entry in sections["official"]}
        for entry in _load(self._torch_npu / _NATIVE)["supported"]:
            if (name := entry if isinstance(entry, str) else entry["func"]) not in aten:
                yield Fact(f"aten::{name}", "kernel", value="unread", source=f"pytorch/{_NATIVE}")
        derivatives = _load(self._root / _DERIVATIVES)["backward"]
        for name in {Schema.parse(entry["name"]).name for entry in derivatives if _applies(entry["version"])} & aten:
            yield Fact(f"aten::{name}", "derivative", source=f"op-plugin/{_DERIVATIVES}")

    def _route(self, entry: dict[str, Any], entries: dict[str, dict[str, Any]]) -> Route:
        schema = Schema.parse(entry["func"])
        if not _applies(entry.get("op_api")):
            return Route(legacy=True)
        generated = entry.get("gen_opapi", {})
        if (parent := generated.get("structured_inherit") or entry.get("structured_delegate")) in entries:
            return self._route(entries[parent], entries)
        if "exec" in generated:
            kernel, *passed = (word.strip() for word in generated["exec"].split(","))
            return Route([(kernel, passed or schema.arguments)])
        route = Route()
        for function in self._definitions(schema):
            route.source = function.file.name
            given = dict(zip(function.parameters, schema.arguments, strict=True))
            for reached, bound in self._program.follow(function, given, self._enters):
                self._note(route, reached, bound, entries)
        return route

    def _definitions(self, schema: Schema) -> list[cpp.Function]:
        base = schema.name.partition(".")[0]
        has_out = not base.endswith("_") and "!" in schema.declarations[-1] if schema.declarations else False
        names = [f"{base}_out", f"{base}_out_symint"] * has_out + [base, f"{base}_symint"]
        shapes = list(map(_shape, schema.declarations))
        found = (function for name in names for function in self._program.functions.get(name, []))
        return [function for function in found if list(map(_shape, function.declarations)) == shapes]

    @staticmethod
    def _enters(call: cpp.Call) -> bool:
        return call.name.rpartition("::")[0] in ("", "op_api")

    def _note(self, route: Route, function: cpp.Function, bound: cpp.Bindings, entries: dict[str, Any]) -> None:
        # These macros lead to the older kernels only with a release of CANN that lacks the aclnn one.
        guards = [
            range(call.position, cpp.closing(function.body, function.body.index("(", call.position)))
            for call in function.calls
            if call.name.startswith("DO_")
        ]
        for call in function.calls:
            passed = [bound.get(self._program.same(argument), "") for argument in call.arguments]
            namespace, _, name = call.name.rpartition("::")
            if call.name.startswith("EXEC_"):
                route.launches.append((call.arguments[0], passed[1:]))
            elif any(call.position in guard for guard in guards):
                continue
            elif namespace == "acl_op":
                route.legacy = True
            elif namespace == "op_api" and "gen_opapi" in (entry := entries.get(name.replace("_out", ".out"), {})):
                given = dict(zip(Schema.parse(entry["func"]).arguments, passed, strict=False))
                launches = self._route(entry, entries).launches
                route.launches += [(kernel, [given.get(word, "") for word in words]) for kernel, words in launches]
        route.cast |= {bound[name] for pair in _CAST.findall(function.body) for name in pair if name in bound}
        route.tested.update(*(dtypes for words, dtypes in _TESTS.items() if re.search(words, function.body)))
        route.text += function.body

    def _common_facts(self, operator: str, route: Route, page_name: str) -> Iterator[Fact]:
        if "philox_engine_inputs" in route.text and not re.search("[cC]apture|philox_npu_state", route.text):
            yield Fact(operator, "uncapturable", source=route.source)
        chips, source = set(CHIPS), route.source
        page = self._root / f"docs/zh/custom_APIs/torch_npu/torch_npu-{page_name.partition('.')[0]}.md"
        if re.search(r"TORCH_CHECK\(\s*c10_npu::GetSocVersion\(\) >= c10_npu::SocVersion::Ascend950,", route.text):
            chips = {"950"}
        elif page_name and page.is_file() and (named := supported_chips(page.read_text("utf-8"))):
            # Pages leave out the newer chips until they are revised, and a 910C is made of the 910B's cores.
            chips = named.union(*(k.chips for name, _ in route.launches if (k := self._cann.kernel(name))))
            chips |= {"910C", "950"} if "910B" in chips else {"950"}
            source = f"op-plugin/{page.relative_to(self._root)}"
        if absent := tuple(chip for chip in CHIPS if chip not in chips):
            yield Fact(operator, "absent", chips=absent, source=source)

    def _argument_facts(self, operator: str, schema: Schema, route: Route) -> Iterator[Fact]:
        launches = [(kernel, passed) for name, passed in route.launches if (kernel := self._cann.kernel(name))]
        complete = len(launches) == len(route.launches)
        # The fused kernels of the foreach operators hand what they do not take to the operators for one tensor.
        if re.search(r"at::native::foreach_\w+_slow", route.text) or (
            route.text and not (route.launches or route.legacy)
        ):
            yield Fact(operator, "kernel", value="composed", source=route.source)
            return
        arguments, known = schema.inputs or schema.tensors, False
        if not arguments and "dtype" in schema.arguments and "dtype_cast" not in route.text:
            # A factory's dtype is that of the one tensor that its kernel gets.
            arguments = ["dtype"]
            launches = [(kernel, ["dtype" * bool(p.dtypes) for p in kernel.parameters]) for kernel, _ in launches]
        for argument in arguments if complete else []:
            uses = [
                (kernel, parameter)
                for kernel, passed in launches
                for parameter, word in zip(kernel.parameters, passed, strict=False)
                if word == argument
            ]
            if not uses:
                continue
            source = uses[0][0].source
            ranks = [parameter.rank for _, parameter in uses if parameter.rank]
            if len(ranks) == len(uses) and argument != "dtype":
                yield Fact(operator, "rank", argument, value=str(max(ranks)), source=source)
            if not all(parameter.dtypes for _, parameter in uses):
                continue
            known = True
            by_value: dict[str, list[str]] = {}
            for chip in CHIPS if argument not in route.cast else ():
                taken = route.tested.union(*(parameter.dtypes[chip] for _, parameter in uses))
                by_value.setdefault(" ".join(name for name in DTYPES.values() if name in taken), []).append(chip)
            for value, chips in by_value.items():
                yield Fact(operator, "dtypes", argument, tuple(chips), value, source)
        value = "read" if known else "unread"
        yield Fact(operator, "kernel", value=value, source=route.source)
