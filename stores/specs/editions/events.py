"""What happened to a checkout between two of its states, in the words of a spec's editors."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from ...base.events import Event, files_changed
from ...base.refusal import Refusal
from ...base.stamp import Stamp
from ...base.text import clip
from ..diff.compare import Comparison
from ..model import Clause
from ..snapshot import Snapshot
from .git_objects import Commit

_MOST_LISTED = 25
_MOST_NAMED = 3
_MOST_DIFF_LINES = 8
_MOST_LINES_COMPARED = 300
_LONGEST_LINE = 200


class CheckoutState(msgspec.Struct, frozen=True, kw_only=True):
    """A checkout as one load found it."""

    stamp: Stamp
    paths: frozenset[str]
    """The document's files. There are none where the folder has no document."""
    touched: Sequence[str]
    """Those that changed since the load before."""
    snapshot: Snapshot | None = None
    """The last that parsed, if the checkout is loaded."""
    head: Commit | None = None
    git_problem: Refusal | None = None
    """Why there is no `head`, in the environment that the load had."""
    problem: Exception | None = None
    """Why the files, as they are, give no snapshot."""

    def parsed(self) -> Snapshot:
        """The snapshot of a loaded checkout. Raises the problem where it never had one."""
        if self.snapshot is None:
            assert self.problem is not None
            raise self.problem.with_traceback(None)
        return self.snapshot


def events_between(before: CheckoutState, after: CheckoutState) -> Iterator[Event]:
    subject = after.stamp.subject
    if not (before.snapshot and after.snapshot):
        if after.touched:
            yield files_changed(subject, after.touched)
        return
    if after.problem:
        if str(after.problem) != str(before.problem):
            where = after.problem.details if isinstance(after.problem, Refusal) else None
            summary = f"stopped parsing: {clip(str(after.problem), 300)}"
            yield Event(
                subject=subject, kind="parse_failed", summary=summary, trouble=True, details=where
            )
        return
    if before.problem:
        yield Event(subject=subject, kind="parse_recovered", summary="parses again")
    if before.head and after.head and before.head.id != after.head.id:
        details = {"from": before.head.revision, "to": after.head.revision}
        summary = f"moved from {before.head.revision} to {after.head.revision}"
        yield Event(subject=subject, kind="revision_changed", summary=summary, details=details)
    if before.snapshot.digest != after.snapshot.digest:
        if event := _clauses_changed(subject, before.snapshot, after.snapshot):
            yield event
        elif after.touched:
            yield files_changed(subject, after.touched)


def _clauses_changed(subject: str, old: Snapshot, new: Snapshot) -> Event | None:
    changes = new.changes_since(old)
    lists = {"modified": changes.modified, "added": changes.added, "removed": changes.removed}
    lists = {how: ids for how, ids in lists.items() if ids}
    if not lists:
        return None
    comparison = Comparison(old, new)
    diff = (line for name in changes.modified[:_MOST_NAMED] for line in _diff(comparison, name))
    return Event(
        subject=subject,
        kind="clauses_changed",
        summary="; ".join(f"{how} {_some(ids)}" for how, ids in lists.items()),
        details=_listed(**lists),
        diff=tuple(itertools.islice(diff, _MOST_DIFF_LINES)),
    )


def _diff(comparison: Comparison, name: str) -> Iterator[str]:
    pairing = comparison.resolve(name)
    # The save's own call is waiting, and a very long clause takes a while to align.
    clause = pairing.clause
    if clause.end_line - clause.line - _lines_below(comparison.new, clause) > _MOST_LINES_COMPARED:
        return
    for change in comparison.changes(pairing):
        sides = ("-", change.from_step, change.before), ("+", change.to_step, change.after)
        for sign, step, text in sides:
            if text is not None:
                words = f"{step}. {text}" if step else text
                yield f"{sign} {clip(' '.join(words.split()), _LONGEST_LINE)}"


def _lines_below(snapshot: Snapshot, clause: Clause) -> int:
    return sum(c.end_line - c.line for c in snapshot.children(clause) if c.file == clause.file)


def _some(names: Sequence[str]) -> str:
    shown = ", ".join(clip(name, 80) for name in names[:_MOST_NAMED])
    return f"{shown} and {len(names) - _MOST_NAMED:,} more" if names[_MOST_NAMED:] else shown


def _listed(**lists: Sequence[str]) -> dict[str, Any]:
    details: dict[str, Any] = {}
    for name, items in lists.items():
        details[name] = [clip(item, _LONGEST_LINE) for item in items[:_MOST_LISTED]]
        if len(items) > _MOST_LISTED:
            details[f"{name}_total"] = len(items)
    return details
