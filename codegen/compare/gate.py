"""What a maintainer asks of an upgrade: whether released symbols stay, and whether each change was agreed to."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from atenbind.codegen.abi.forms import checksum
from atenbind.codegen.abi.lowering import Stub, lower_all
from atenbind.codegen.compare.diff import Difference, Finding, Rule, compare
from atenbind.codegen.compare.selection import matches
from atenbind.codegen.readers.source import Collector
from atenbind.codegen.readers.text import read_text
from atenbind.codegen.schema.model import Operator
from atenbind.runtime.support.problems import Location, did_you_mean


class Acceptance(NamedTuple):
    """Changes that do not fail the gate: those of some operators or of one symbol, under one rule or any."""

    pattern: str
    rule: Rule | None
    location: Location

    def covers(self, difference: Difference, finding: Finding) -> bool:
        schema = difference.old or difference.new
        is_named = fnmatchcase(finding.symbol, self.pattern) or (schema is not None and matches(schema, self.pattern))
        return is_named and self.rule in (None, finding.rule)


def with_symbols(
    differences: Sequence[Difference], old: Iterable[Operator], new: Iterable[Operator]
) -> list[Difference]:
    """Adds a finding for each symbol that `old` gives and that `new` drops, or gives another meaning."""
    by_name = {difference.name: difference for difference in differences}
    now = {stub.symbol: stub for stub in lower_all(new).stubs}
    for stub in lower_all(old).stubs:
        for finding in _symbol_findings(stub, now.get(stub.symbol)):
            latest = stub.operator.schema
            known = by_name.get(latest.full_name) or Difference(latest.full_name, latest, latest, ())
            by_name[known.name] = replace(known, old=known.old or latest, findings=(*known.findings, finding))
    return [by_name[name] for name in sorted(by_name)]


def _symbol_findings(old: Stub, new: Stub | None) -> Iterator[Finding]:
    if new is None:
        yield Finding(Rule.SYMBOL_REMOVED, True, True, f"{old.symbol} is gone", old.symbol)
    elif old.schema != new.schema and (
        checksum(old) != checksum(new) or any(finding.breaks_c for finding in compare(old.schema, new.schema))
    ):
        yield Finding(Rule.SYMBOL_CHANGED, True, True, f"{old.symbol} now means {new.schema}", old.symbol)


def read_acceptances(path: Path) -> list[Acceptance]:
    """A line is `OPERATOR [RULE]`, and `#` begins a comment. Raises InputError."""
    found = Collector(str(path))
    rules = {rule.value: rule for rule in Rule}
    acceptances = []
    for number, line in enumerate(read_text(path).content.split("\n"), 1):
        words = line.partition("#")[0].split()
        if len(words) > 2:
            found.complain(number, "expected an operator and at most one rule", "put the reason after a '#'")
        elif words[1:] and words[1] not in rules:
            hint = did_you_mean(words[1], rules, f"the rules are {', '.join(rules)}")
            found.complain(number, f"unknown rule {words[1]!r}", hint)
        elif words:
            acceptances.append(Acceptance(words[0], rules[words[1]] if words[1:] else None, found.at(number)))
    found.check()
    return acceptances


def accept(
    differences: Sequence[Difference], acceptances: Sequence[Acceptance]
) -> tuple[list[Difference], list[Acceptance]]:
    """The differences with their accepted findings marked, and the acceptances that nothing needed."""
    used: set[Acceptance] = set()
    marked = []
    for difference in differences:
        findings = []
        for finding in difference.findings:
            covering = [acceptance for acceptance in acceptances if acceptance.covers(difference, finding)]
            used.update(covering)
            findings.append(finding._replace(is_accepted=bool(covering)))
        marked.append(replace(difference, findings=tuple(findings)))
    return marked, [acceptance for acceptance in acceptances if acceptance not in used]


def fails(differences: Sequence[Difference], fail_on: str) -> bool:
    open_ = [finding for difference in differences for finding in difference.findings if not finding.is_accepted]
    return any({"any": True, "breaking": f.breaks, "symbols": bool(f.symbol), "never": False}[fail_on] for f in open_)
