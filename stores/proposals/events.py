"""What the feed says of the proposals."""

from collections.abc import Sequence

from ..base.events import Event
from ..base.text import clip
from .model import Proposal

SUBJECT = "proposals"

_MOST_ROWS = 20
_MOST_TOLD = 3


def of_problem(problem: Exception | None) -> Event:
    if problem is None:
        return Event(subject=SUBJECT, kind="parse_recovered", summary="the pages parse again")
    summary = clip(str(problem), 300)
    return Event(subject=SUBJECT, kind="parse_failed", summary=summary, trouble=True)


def of_rows(old: Sequence[Proposal], new: Sequence[Proposal], reload_ms: float) -> Event | None:
    before = {(row.spec, row.slug): row for row in old}
    after = {(row.spec, row.slug): row for row in new}
    pairs = [(before.get(key), after.get(key)) for key in before | after]
    changes = [_change(was, now) for was, now in pairs if was != now]
    if not changes:
        return None
    changes.sort(key=lambda change: change["change"] == "edited")
    told = "; ".join(f"{change['name']}: {change['change']}" for change in changes[:_MOST_TOLD])
    more = f"; and {len(changes) - _MOST_TOLD} more" if len(changes) > _MOST_TOLD else ""
    return Event(
        subject=SUBJECT,
        kind="proposals_changed",
        summary=told + more,
        reload_ms=reload_ms,
        details={"proposals": changes[:_MOST_ROWS], "proposals_total": len(changes)},
    )


def _change(was: Proposal | None, now: Proposal | None) -> dict[str, str]:
    row = now or was
    assert row
    if was is None or now is None:
        change = "removed" if was else f"added at stage {row.stage}"
    else:
        change = "edited" if was.stage == now.stage else f"stage {was.stage} → {now.stage}"
    return {"slug": clip(row.slug, 100), "name": clip(row.name, 100), "change": change}
