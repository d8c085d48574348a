"""What each Ascend chip accepts, as two tables of facts. docs/limits.md explains their columns.

`python -m atenbind.codegen.npu_limits` writes extracted.tsv from checkouts of Ascend's source. read.tsv holds what that
cannot work out, and each of its rows replaces the extracted ones about the same thing.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from atenbind.runtime.support.paths import NPU
from atenbind.runtime.support.problems import InputError, Location, Problem

FOLDER = NPU / "limits"
CHIPS = ("910B", "910C", "310P", "950")
# torch's name for each of CANN's dtypes that a tensor can have.
DTYPES = {
    "BOOL": "bool", "UINT8": "uint8", "INT8": "int8", "INT16": "int16", "INT32": "int32", "INT64": "int64",
    "UINT16": "uint16", "UINT32": "uint32", "UINT64": "uint64", "FLOAT16": "float16", "BF16": "bfloat16",
    "FLOAT": "float32", "DOUBLE": "float64", "COMPLEX32": "complex32", "COMPLEX64": "complex64",
    "COMPLEX128": "complex128", "FLOAT8_E4M3FN": "float8_e4m3fn", "FLOAT8_E5M2": "float8_e5m2",
    "FLOAT8_E8M0": "float8_e8m0fnu",
}  # fmt: skip
KINDS = ("kernel", "dtypes", "rank", "absent", "uncapturable", "derivative")
# The values of a `kernel` row. All but the first say that the operator's limits are known.
KERNELS = ("unread", "read", "composed", "none")
_VALUES = {"kernel": KERNELS, "dtypes": ("any", *DTYPES.values()), "rank": tuple(map(str, range(1, 65)))}


@dataclass(frozen=True, order=True, slots=True)
class Fact:
    operator: str
    kind: str
    argument: str = ""
    chips: tuple[str, ...] = CHIPS
    value: str = ""
    source: str = ""


def write_facts(facts: Iterable[Fact], revisions: Mapping[str, str]) -> str:
    """Overloads that share a fact share its row."""
    rows: dict[tuple[str, Fact], list[str]] = {}
    for fact in sorted(facts):
        family = fact.operator.partition(".")[0].removesuffix("_")
        rows.setdefault((family, replace(fact, operator="")), []).append(fact.operator)
    lines = ["# Written by `python -m atenbind.codegen.npu_limits`. Put corrections in read.tsv."]
    lines += [f"# revision {name} {revision}" for name, revision in revisions.items()]
    for (_, fact), operators in sorted(rows.items()):
        chips = "all" if fact.chips == CHIPS else " ".join(fact.chips)
        lines.append("\t".join([" ".join(operators), fact.kind, fact.argument, chips, fact.value, fact.source]))
    return "\n".join(lines) + "\n"


def read_facts(path: Path) -> Iterator[Fact]:
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        if not line or line.startswith("#"):
            continue
        columns = line.split("\t")
        if fault := _fault(columns):
            raise InputError(Problem(fault, Location(str(path), number)))
        operators, kind, arguments, chips, value, source = columns
        for operator in operators.split():
            for argument in arguments.split() or [""]:
                yield Fact(operator, kind, argument, CHIPS if chips == "all" else tuple(chips.split()), value, source)


def _fault(columns: list[str]) -> str:
    if len(columns) != 6 or not columns[5]:
        return "a row has six columns between tabs: operators, kind, arguments, chips, value and source"
    _, kind, _, chips, value, _ = columns
    choices = [([kind], KINDS), (chips.split() or [""], ("all", *CHIPS))]
    if kind in _VALUES:
        choices.append((value.split() or [""], _VALUES[kind]))
    faults = (
        f"{word!r} is not one of {', '.join(known)}" for words, known in choices for word in words if word not in known
    )
    return next(faults, "")


@cache
def load_facts(folder: Path = FOLDER) -> tuple[Fact, ...]:
    """Both tables as one, sorted by operator. Raises InputError."""
    read = list(read_facts(folder / "read.tsv"))
    replaced = {(fact.operator, fact.kind, fact.argument, chip) for fact in read for chip in fact.chips}
    facts = [fact for fact in read if fact.value != "any"]
    for fact in read_facts(folder / "extracted.tsv"):
        if chips := tuple(
            chip for chip in fact.chips if (fact.operator, fact.kind, fact.argument, chip) not in replaced
        ):
            facts.append(replace(fact, chips=chips))
    return tuple(sorted(facts))


def overloads_by_kernel(folder: Path = FOLDER) -> dict[str, list[str]]:
    """The aten overloads that a card implements, by the value of their `kernel` row."""
    implemented = {fact.operator for fact in read_facts(folder / "extracted.tsv") if fact.kind == "kernel"}
    rows = [fact for fact in load_facts(folder) if fact.kind == "kernel" and fact.operator in implemented]
    return {value: [fact.operator for fact in rows if fact.value == value] for value in KERNELS}


def revisions(folder: Path = FOLDER) -> dict[str, str]:
    lines = (folder / "extracted.tsv").read_text(encoding="utf-8").splitlines()
    return dict(line.split()[2:] for line in lines if line.startswith("# revision "))
