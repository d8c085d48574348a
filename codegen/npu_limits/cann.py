"""What each aclnn kernel of CANN accepts, from the checks in its source and from its page.

A dtype or rank is refused only if both leave it out: the pages are incomplete, and a check may not apply to every call.
"""

# ruff: noqa: RUF001
from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from atenbind.codegen.npu_limits import CHIPS, DTYPES, cpp

_PRODUCTS = {"910B": "Atlas A2", "910C": "Atlas A3", "310P": "Atlas 推理系列", "950": "Ascend 950"}
_SPELLINGS = DTYPES | {"BFLOAT16": "bfloat16", "FLOAT32": "float32", "FLOAT64": "float64", "FP16": "float16"}
_PROMOTED = {"bool", "uint8", "int8", "int16", "int32", "int64", "float16", "bfloat16", "float32"}
_LIST = re.compile(r"\b(\w+)\s*=?\s*\{((?:\s*(?:\w+::)*DT_\w+\s*,?)+)\s*\}")
_SAME = re.compile(
    r"(?:l0op::Contiguous\(|const_cast<[^>]*>\()?[(*]*(\w+)\)?(?:\[\w+\]\)?)?(?:->GetDataType\(\)|, uniq.*)?"
)
# The lists of dtypes that are not for a chip, by their names.
_NEWER = "REGBASE|950|910_?95|910D|3510|A5_"
_FOREIGN = {"910B": f"^(?!.*910B).*({_NEWER}|310|610|KIRIN)", "310P": f"^(?!.*310P).*({_NEWER}|910B|910C)", "950": "^$"}
_FOREIGN["910C"] = _FOREIGN["910B"]
# The limits that a kernel uses without defining them in its own file.
_SHARED_CONSTANTS = {"MAX_SUPPORT_DIMS_NUMS": "8"}


@dataclass
class Parameter:
    dtypes: dict[str, set[str]] = field(default_factory=dict)  # By chip. Empty if they are not known.
    rank: int | None = None


@dataclass
class Kernel:
    source: str
    parameters: list[Parameter]
    chips: set[str]  # Those that its page names. It may run on others.


def supported_chips(page: str) -> set[str]:
    """The chips that a page of CANN or op-plugin says it is for."""
    if not (section := re.search(r"## *产品支持情况(.*?)\n#", page, re.S)):
        return set()
    lines = [line for line in section[1].splitlines() if "不支持" not in line and re.search("√|：支持", line)]
    return {chip for chip, product in _PRODUCTS.items() if any(product in line for line in lines)}


def _named(text: str) -> set[str]:
    return {_SPELLINGS[word] for word in re.findall(r"[A-Z][A-Z0-9_]+", text.replace("DT_", "")) if word in _SPELLINGS}


def _documented(page: str, parameter: str) -> Parameter:
    rows = [re.findall(r"<td[^>]*>(.*?)</td>", row, re.S) for row in re.findall(r"<tr>(.*?)</tr>", page, re.S)]
    rows = [row for row in rows if len(row) > 5 and re.match(rf"\s*{parameter}(?![A-Za-z0-9_])", row[0])]
    prose = re.findall(rf"^\s*[-*] *{parameter} *[(（].*", page, re.M)
    listed = _named(" ".join([*(row[-4] for row in rows), *prose]))
    ranks = [int(digit) for row in rows for digit in re.findall(r"\d", row[-2])]
    result = Parameter(rank=max(ranks, default=None))
    for chip, product in _PRODUCTS.items():
        notes = [line.rpartition("</term>")[2] for line in page.splitlines() if product in line]
        clauses = [clause for note in notes for clause in re.split("[，。；]", note)]
        denied = _named(" ".join(clause for clause in clauses if "不支持" in clause))
        # A page that gives the dtypes only chip by chip does not say reliably which parameter they are for.
        result.dtypes[chip] = (listed or _named(" ".join(clauses))) - denied
    return result


class Cann:
    def __init__(self, checkouts: Mapping[str, Path]) -> None:
        sources, self._pages = [], {}
        for name, root in checkouts.items():
            for path in cpp.files(root, "**/aclnn*.cpp") + cpp.files(root, "common/**/op_api/*.h"):
                sources.append(cpp.File(f"{name}/{path.relative_to(root)}", path.read_text("utf-8", "replace")))
            for path in cpp.files(root, "**/docs/aclnn*.md"):
                self._pages.update(dict.fromkeys(re.findall(r"aclnn\w+", path.stem), path))
        sources.sort(key=lambda file: file.name)
        self._program = cpp.Program(sources, lambda text: found[1] if (found := _SAME.fullmatch(text)) else "")
        self._lists = {file: {name: _named(items) for name, items in _LIST.findall(file.text)} for file in sources}
        self.kernel = cache(self._read)

    def _read(self, name: str) -> Kernel | None:
        """None for a kernel whose source is in none of the checkouts."""
        if not (entries := self._program.functions.get(f"{name}GetWorkspaceSize")):
            return None
        entry = entries[0]
        page = self._pages[name].read_text("utf-8", "replace") if name in self._pages else ""
        names = entry.parameters[:-2]
        # What lies below l0op chooses among kernels for a call that has been accepted.
        reached = self._program.follow(entry, {n: n for n in names}, lambda call: "l0op" not in call.name)
        checked: dict[str, dict[str, set[str]]] = {parameter: {} for parameter in names}
        ranks: dict[str, list[int]] = {parameter: [] for parameter in names}
        mentioned: dict[str, set[str]] = {}
        for function, bound in reached:
            if function.file is entry.file:
                mentioned |= self._lists_in(function.body, function, set())
            for call in function.calls:
                is_check = call.name in ("OP_CHECK_DTYPE_NOT_SUPPORT", "CheckType") and len(call.arguments) > 1
                if is_check and (parameter := bound.get(self._program.same(call.arguments[0]))):
                    checked[parameter] |= self._lists_in(call.arguments[1], function, set()) or {"": set()}
            for variable, rank in self._rank_checks(function):
                if variable in bound:
                    ranks[bound[variable]].append(rank)

        parameters = []
        for parameter, declaration in zip(names, entry.declarations, strict=False):
            documented, result = _documented(page, parameter), Parameter()
            lists = checked[parameter]
            if not lists or "" in lists:
                # With no check of its own, it may be promoted, so only what none of the kernel's lists has is refused.
                lists = mentioned and mentioned | {"promoted": _PROMOTED}
            if "aclTensor" in declaration and lists and (checked[parameter] or documented.dtypes["910B"]):
                for chip in CHIPS:
                    own = [items for title, items in lists.items() if not re.search(_FOREIGN[chip], title.upper())]
                    chosen = own if len(own) > ("promoted" in lists) else lists.values()
                    result.dtypes[chip] = documented.dtypes[chip].union(*chosen)
            if ranks[parameter]:
                result.rank = max(*ranks[parameter], documented.rank or 0)
            parameters.append(result)
        return Kernel(entry.file.name, parameters, supported_chips(page))

    def _lists_in(self, text: str, function: cpp.Function, seen: set[object]) -> dict[str, set[str]]:
        """The lists of dtypes that an expression can stand for."""
        found = {}
        for word in dict.fromkeys(re.findall(r"\w+", text)):
            if (word, function) in seen:
                continue
            seen.add((word, function))
            if word in self._lists[function.file]:
                found[word] = self._lists[function.file][word]
            for variable, value in function.assignments:
                if variable == word and "list" in word.lower():
                    found |= self._lists_in(value, function, seen)
            if re.search("(?i)list|support", word):
                for callee in self._program.find(word, function):
                    found |= self._lists_in(callee.body, callee, seen)
        return found

    def _rank_checks(self, function: cpp.Function) -> Iterator[tuple[str, int]]:
        checks = [call.arguments[:2] for call in function.calls if call.name == "OP_CHECK_MAX_DIM"]
        counts = {name: value for name, value in function.assignments if value.endswith("GetDimNum()")}
        for condition in re.findall(r"if \(([^{;&]*)\) *\{?\s*OP_LOGE", function.body):
            for left, limit in re.findall(r"([\w>().-]+) > (?:static_cast<\w+>\()?(\w*MAX\w*)", condition):
                if tensor := re.fullmatch(r"(\w+)->GetViewShape\(\)\.GetDimNum\(\)", counts.get(left, left)):
                    checks.append([tensor[1], limit])
        for tensor_text, limit in checks:
            limit = re.findall(r"\w+", limit)[-1]
            constant = re.search(rf"\b{limit}\s*=\s*(\d+)", function.file.text)
            rank = constant[1] if constant else _SHARED_CONSTANTS.get(limit, limit)
            if rank.isdigit():
                yield self._program.same(tensor_text), int(rank)
