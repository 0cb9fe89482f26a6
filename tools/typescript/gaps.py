"""How every answer of this toolset tells what it passed over, in JSON and in text."""

from collections.abc import Iterable, Sequence

from ...stores.base.page import Page
from ...stores.base.text import counted
from ...stores.typescript.gaps import Gap
from ..text.lines import Lines, warning

# The text form names this many things of a gap. It counts them all.
_NAMED = 5


class GapSentences(Page[Gap]):
    def as_json(self) -> object:
        return [gap.sentence for gap in self]


class GapsByName(Page[Gap]):
    def as_json(self) -> object:
        causes = {name: gap.cause for gap in self for name in gap.names}
        for gap in self:
            if unnamed := gap.count - len(gap.names):
                causes[f"{counted(unnamed, f'more {gap.noun}')} like {gap.names[-1]}"] = gap.cause
        return causes


def as_sentences(gaps: Sequence[Gap]) -> GapSentences | None:
    return GapSentences(gaps, len(gaps), 0, has_more=False) if gaps else None


def by_name(gaps: Sequence[Gap]) -> GapsByName | None:
    return GapsByName(gaps, len(gaps), 0, has_more=False) if gaps else None


def gap_lines(label: str, gaps: Iterable[Gap] | None) -> Lines:
    for gap in gaps or ():
        if gap.count == 1:
            yield warning(f"{label}: {gap.names[0]} ({gap.cause})")
        else:
            shown = Gap(gap.kind, gap.cause, gap.names[:_NAMED], gap.count)
            yield warning(f"{label}: {counted(gap.count, gap.noun)} ({gap.cause}): {shown.listed}")


def caveat_lines(caveats: Iterable[str]) -> Lines:
    return (warning(f"note: {caveat}") for caveat in caveats)
