"""What `adopt` mapped, and how."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Sequence

from atenbind.codegen.adopt.calls import Call, How
from atenbind.codegen.readers.stubs import Stubs
from atenbind.codegen.reports.markup import counted, printable

_PLAIN = (How.SAME, How.DEFAULTS, How.HAND_WRITTEN)


def as_text(stubs: Stubs, calls: Sequence[Call], torch: str, with_all: bool) -> str:
    shown = sorted((call for call in calls if with_all or call.how not in _PLAIN), key=lambda c: list(How).index(c.how))
    lines = [
        f"  {call.how:<13}{call.prototype.shown}"
        + (f" = {call.target.full_name}" if call.target else "")
        + f": {call.detail}" * bool(call.detail)
        for call in shown
    ]
    counts = Counter(call.how for call in calls)
    summary = ", ".join(f"{counts[how]:,} {how}" for how in How if counts[how])
    lines.append(f"{stubs.file} ({stubs.syntax}): {counted(len(calls), 'stub')} for {torch}: {summary}")
    return "\n".join(map(printable, lines))


def as_json(stubs: Stubs, calls: Sequence[Call], torch: str) -> str:
    entries = [
        {
            "symbol": call.prototype.symbol,
            "name": call.prototype.shown,
            "line": call.prototype.line,
            "how": call.how,
            "op": call.target and call.target.full_name,
            "detail": call.detail,
        }
        for call in calls
    ]
    return json.dumps({"file": stubs.file, "kind": stubs.syntax, "torch": torch, "stubs": entries}, indent=2)
