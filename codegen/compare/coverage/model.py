"""What a listing holds, once compared with the declarations."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum


class Status(StrEnum):
    SAME = "same"
    WIDER = "wider"
    CHANGED = "changed"
    MISSING = "missing"
    UNREAD = "unread"
    NOT_AN_OPERATOR = "not-an-operator"


@dataclass(frozen=True, slots=True)
class Entry:
    """`dropped` names our arguments that the listing lacks; `also`, further operators that the entry stands for.

    `kernel` is None where we cannot tell, as for a user's namespace.
    """

    name: str
    status: Status
    op: str | None = None
    detail: str = ""
    dropped: tuple[str, ...] = ()
    also: tuple[str, ...] = ()
    family: str | None = None
    kernel: bool | None = None
    line: int | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Tally:
    counts: Counter[Status]
    without_kernel: int

    @classmethod
    def of(cls, entries: Iterable[Entry]) -> Tally:
        every = list(entries)
        return cls(Counter(entry.status for entry in every), sum(entry.kernel is False for entry in every))

    @property
    def covered(self) -> int:
        return self.counts[Status.SAME] + self.counts[Status.WIDER]

    @property
    def coverable(self) -> int:
        return self.counts.total() - self.counts[Status.NOT_AN_OPERATOR]

    @property
    def percent(self) -> float:
        return 100 * self.covered / self.coverable if self.coverable else 0.0

    @property
    def percent_text(self) -> str:
        """Rounded down, so that 100% means all."""
        return f"{1000 * self.covered // max(1, self.coverable) / 10:.1f}%"


@dataclass(frozen=True, slots=True)
class Listing:
    """`unlisted` holds our operators that it lacks, from the namespaces that it has any of.

    `notes` tell of what the file holds besides its entries.
    """

    file: str
    kind: str
    entries: tuple[Entry, ...]
    unlisted: tuple[str, ...]
    notes: tuple[str, ...] = ()

    @property
    def tally(self) -> Tally:
        return Tally.of(self.entries)

    @property
    def families(self) -> dict[str, Tally]:
        names = sorted({entry.family for entry in self.entries if entry.family})
        return {name: Tally.of(entry for entry in self.entries if entry.family == name) for name in names}
