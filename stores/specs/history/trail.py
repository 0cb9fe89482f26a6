"""Following clauses back through a repository's commits. Each walk ends where its clause began."""

import math
from collections.abc import Mapping, Sequence
from typing import Literal

import msgspec

from ....watchers.footprint import Footprint
from ...base.worker import report
from ..ecmarkup.tags import imports_in
from .edits import Edit
from .log import LoggedCommit
from .past import Past
from .versions import outside_clauses

Change = Literal["added", "renamed", "modified"]

_REPORT_EVERY = 50


class Step(msgspec.Struct, frozen=True):
    commit: LoggedCommit
    change: Change
    renamed_from: tuple[str, ...]
    position: int
    """That of its commit in the log, from the newest."""


class Trail(msgspec.Struct, frozen=True, kw_only=True):
    steps: Sequence[Step]
    uncommitted: Change | None
    is_shallow: bool
    cut_at: LoggedCommit | None
    """The commit at which the checkout's history ran out before the clause's did."""
    depth: Footprint
    """Holds until the checkout is deepened, which changes neither its HEAD nor its files."""


def trace(oldids: Mapping[str, frozenset[str]], past: Past) -> dict[str, Trail]:
    """The trails of clauses, which are given by id, each with its old ids."""
    past.expect(past.commits)
    return {clause: _Tracer(past, clause, olds).trace() for clause, olds in oldids.items()}


def commits_of(
    own: Trail | None, callees: Mapping[str, Trail]
) -> tuple[list[LoggedCommit], dict[str, list[str]]]:
    """Newest first, those of a clause and of what it calls; and the callees that each changed.

    What an operation went through before the clause was written never changed the clause.
    """
    steps = {step.position: step for step in (own.steps if own else ())}
    is_whole = own is not None and own.cut_at is None
    begun = max(steps, default=-1) if is_whole else math.inf
    changed: dict[str, list[str]] = {}
    for name, trail in callees.items():
        for step in trail.steps:
            if step.position <= begun:
                steps.setdefault(step.position, step)
                changed.setdefault(step.commit.id, []).append(name)
    return [steps[position].commit for position in sorted(steps)], changed


class _Tracer:
    def __init__(self, past: Past, clause: str, oldids: frozenset[str]) -> None:
        self._past = past
        self._clause = clause
        self._oldids = oldids

    def trace(self) -> Trail:
        ids, uncommitted = self._at_head()
        shallow, commits = self._past.shallow, self._past.commits
        following: dict[str | None, frozenset[str]] = {self._past.tip.head: ids}
        steps: list[Step] = []
        cut_at = None
        for count, commit in enumerate(commits):
            ids = following.pop(commit.id, None)
            if ids and commit.id in shallow:
                cut_at = cut_at or commit
            elif ids:
                if count % _REPORT_EVERY == 0:
                    report(f"reading history, back to {commit.authored[:10]}", count, len(commits))
                step, earlier = self._step(commit, count, ids)
                steps += [step] if step else []
                for parent, names in earlier.items():
                    following[parent] = following.get(parent, frozenset()) | names
        return Trail(
            steps=steps,
            uncommitted=uncommitted,
            is_shallow=any(commit.id in shallow for commit in commits),
            cut_at=cut_at,
            depth=self._past.reader.footprint,
        )

    def _step(
        self, commit: LoggedCommit, position: int, ids: frozenset[str]
    ) -> tuple[Step | None, dict[str | None, frozenset[str]]]:
        """What a commit did to the clause, and the ids that the clause has in its parents."""
        earlier: dict[str | None, frozenset[str]] = {}
        for parent in commit.parents or [None]:
            edit = self._past.edit(commit, parent)
            # A merge that took the clause from one side is no change, and the other side is moot.
            if not edit.touches(ids):
                return None, {parent: ids}
            earlier[parent] = self._before(edit, ids)
        had = frozenset[str]().union(*earlier.values())
        return Step(commit, _change(ids, had), tuple(sorted(had - ids)), position), earlier

    def _before(self, edit: Edit, ids: frozenset[str]) -> frozenset[str]:
        earlier = set(ids - edit.added)
        for name in ids & edit.added:
            # An old id may have been declared long after the rename.
            earlier.update(edit.forebears.get(name) or self._oldids & edit.removed)
        return frozenset(earlier) if any(map(_is_clause, earlier)) else frozenset()

    def _at_head(self) -> tuple[frozenset[str], Change | None]:
        """The ids that stand for the clause at HEAD, and what has been done to it since."""
        now, edit = self._past.on_disk, self._past.uncommitted
        source = now.sources.get(self._clause, b"")
        home = next((path for path, text in now.files.items() if source[:200] in text), "")
        ids = frozenset([self._clause, *map(outside_clauses, imports_in(home, source))])
        if not edit.touches(ids):
            return ids, None
        had = self._before(edit, ids)
        return had, _change(ids, had)


def _is_clause(name: str) -> bool:
    return not name.startswith("<")


def _change(ids: frozenset[str], had: frozenset[str]) -> Change:
    return "added" if not had else "renamed" if had - ids else "modified"
