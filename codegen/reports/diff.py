"""A diff as text, as JSON, or as Markdown for a pull request."""

from __future__ import annotations

import json
from collections.abc import Sequence
from itertools import accumulate

from atenbind.codegen.compare.diff import Difference, Finding
from atenbind.codegen.readers.source import Source
from atenbind.codegen.reports.markup import code, counted, folded, printable, table

# GitHub refuses a comment of more than 65,536 characters. Each of the three parts has a share of that.
_ROOM_FOR_BREAKING, _ROOM_FOR_OTHERS = 40_000, 11_000
_HEADER = ("Operator", "Rule", "C ABI", "Source", "Change")


def summary(differences: Sequence[Difference]) -> str:
    if not differences:
        return "no changes"
    added = sum(difference.old is None for difference in differences)
    removed = sum(difference.new is None for difference in differences)
    for_c = sum(any(finding.breaks_c for finding in difference.findings) for difference in differences)
    for_source = sum(any(finding.breaks_source for finding in difference.findings) for difference in differences)
    findings = [finding for difference in differences for finding in difference.findings]
    symbols, accepted = sum(bool(f.symbol) for f in findings), sum(f.is_accepted for f in findings)
    return (
        f"{counted(added, 'operator')} added, {removed:,} removed, {len(differences) - added - removed:,} changed; "
        f"{for_c:,} breaking for the C ABI, {for_source:,} for source"
        + f"; {counted(symbols, 'released symbol')} changed or gone" * bool(symbols)
        + f"; {counted(accepted, 'change')} accepted" * bool(accepted)
    )


def as_text(differences: Sequence[Difference], old: Source, new: Source) -> str:
    lines = []
    for difference in sorted(differences, key=lambda d: (d.old is not None, d.breaks, d.new is None)):
        if difference.old and difference.new:
            lines.append(f"~ {difference.name}")
            lines += [f"    {f.rule}: {f.detail} {_verdict(f)}" for f in difference.findings]
        else:
            finding, *rest = difference.findings
            sign = "+" if difference.new else "-"
            lines.append(f"{sign} {difference.new or difference.old}  {finding.rule} {_verdict(finding)}")
            lines += [f"    {f.rule}: {f.detail} {_verdict(f)}" for f in rest]
    lines.append(f"{old.label} -> {new.label}: {summary(differences)}")
    return "\n".join(map(printable, lines))


def as_json(differences: Sequence[Difference], old: Source, new: Source) -> str:
    changes = [
        {
            "op": difference.name,
            "rule": finding.rule,
            "c_abi": _grade(finding.breaks_c),
            "source": _grade(finding.breaks_source),
            "detail": finding.detail,
            "symbol": finding.symbol or None,
            "accepted": finding.is_accepted,
            "old": difference.old and str(difference.old),
            "new": difference.new and str(difference.new),
        }
        for difference in differences
        for finding in difference.findings
    ]
    files = {"old": old.label, "new": new.label, "old_kind": old.kind, "new_kind": new.kind}
    return json.dumps({**files, "changes": changes}, indent=2)


def as_markdown(differences: Sequence[Difference], old: Source, new: Source) -> str:
    lines = [
        f"## Operators: {code(old.label)} ({old.kind}) to {code(new.label)} ({new.kind})",
        "",
        summary(differences).replace("no ", "No ") + ".",
    ]
    rows = [(d, finding) for d in sorted(differences, key=lambda d: d.new is None) for finding in d.findings]
    if breaking := [_row(d, finding) for d, finding in rows if finding.breaks]:
        lines += ["", "### Breaking", "", *_within(_ROOM_FOR_BREAKING, table(_HEADER, breaking))]
    if harmless := [_row(d, finding) for d, finding in rows if d.old and not finding.breaks]:
        title = counted(len(harmless), "compatible change")
        lines += ["", *folded(title, _within(_ROOM_FOR_OTHERS, table(_HEADER, harmless)))]
    if added := [f"- {code(d.name)}" for d in differences if d.old is None]:
        lines += ["", *folded(f"{counted(len(added), 'operator')} added", _within(_ROOM_FOR_OTHERS, added))]
    return "\n".join(lines)


def _grade(breaks: bool) -> str:
    return "breaking" if breaks else "compatible"


def _verdict(finding: Finding) -> str:
    return (
        f"[C ABI {_grade(finding.breaks_c)}, source {_grade(finding.breaks_source)}]"
        + " accepted" * finding.is_accepted
    )


def _row(difference: Difference, finding: Finding) -> list[str]:
    grades = ["**breaking**" if breaks else "compatible" for breaks in (finding.breaks_c, finding.breaks_source)]
    rule = finding.rule + " (accepted)" * finding.is_accepted
    return [code(difference.name), rule, *grades, code(finding.detail) if difference.new or finding.symbol else ""]


def _within(room: int, lines: list[str]) -> list[str]:
    fitting = sum(total <= room for total in accumulate(len(line) + 1 for line in lines))
    rest = ["", f"... and {len(lines) - fitting:,} more, which `--format text` lists."]
    return lines if fitting == len(lines) else lines[:fitting] + rest
