"""What an answer passed over, as the compiler's process works it out in `oracle/gaps.mjs`."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from ..base.text import counted

_NAMED = 20

GapKind = Literal["file", "folder", "project", "package", "caller", "skipped"]


class Gap(Struct, frozen=True):
    """Things of one kind that were not read, for one cause."""

    kind: GapKind
    """`skipped` is for files that the compiler takes in, and whose types it does not check."""
    cause: str
    """With the remedy, and worded to hold of one thing or of many."""
    names: list[str]
    """The first few."""
    count: int

    @property
    def noun(self) -> str:
        return "file" if self.kind == "skipped" else self.kind

    @property
    def listed(self) -> str:
        unnamed = self.count - len(self.names)
        return ", ".join(self.names) + (f" and {unnamed:,} more" if unnamed else "")

    @property
    def sentence(self) -> str:
        if self.kind != "skipped":
            return f"{self.listed}: {self.cause}."
        more = f" So it is with {counted(self.count - 1, 'other file')}." if self.count > 1 else ""
        return f"The types of {self.names[0]} were not checked: {self.cause}.{more}"


def gathered(gaps: Iterable[Gap]) -> list[Gap]:
    """One gap for each cause."""
    by_cause: dict[tuple[GapKind, str], list[Gap]] = {}
    for gap in gaps:
        by_cause.setdefault((gap.kind, gap.cause), []).append(gap)
    whole: list[Gap] = []
    for (kind, cause), alike in by_cause.items():
        names = list(dict.fromkeys(name for gap in alike for name in gap.names))
        unnamed = sum(gap.count - len(gap.names) for gap in alike)
        whole.append(Gap(kind, cause, names[:_NAMED], len(names) + unnamed))
    return whole
