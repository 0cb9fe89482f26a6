"""The commits between two editions, and the clauses that each touched.

An edition is released from a branch of its own, to which late fixes are copied from `main`. So no
edition is an ancestor of the next, and a commit may be in both under two ids.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

import msgspec

from ....watchers.footprint import Footprint
from ...base.worker import report
from ..ecmarkup.tags import imports_in
from .edits import Edit
from .log import LoggedCommit
from .past import Past, Text, Tip
from .versions import outside_clauses

Touch = Literal["added", "renamed", "modified", "removed"]

_REPORT_EVERY = 20


Touches = Mapping[str, Touch]
"""By the ids that the clauses had then, or for text in no clause by `<its file>`."""


class Changelog(msgspec.Struct, frozen=True, kw_only=True):
    commits: Sequence[LoggedCommit] = ()
    """Newest first."""
    touches: Mapping[str, Touches] = {}
    """By commit, for as many of the newest as were asked for."""
    untagged: int = 0
    """How many commits were left out because they declare no tag at all."""
    copied: Sequence[LoggedCommit] = ()
    """Left out because the older edition has a copy."""
    only_in_old: Sequence[LoggedCommit] = ()
    uncommitted: Touches = {}
    obstacle: Literal["shallow", "unrelated"] | None = None
    """Why nothing can be listed: the older edition's past is cut off, or is another document's."""
    cut_at: LoggedCommit | None = None
    """Where the newer edition's past ran out, if that was before it met the older's."""
    depth: Footprint


def changelog(old: Tip | None, tag: str | None, most: int, past: Past) -> Changelog:
    # The two may be clones of different depths, and each may know what the other does not.
    logs = [(past.commits, past.shallow)]
    if old:
        logs.append((old.git.log(old.head), old.git.shallow_commits(past.reader)))
    parents = {c.id: c.parents for log, shallow in logs for c in log if c.id not in shallow}
    in_new = _ancestry(past.tip.head, parents)
    in_old = _ancestry(old.head, parents) if old else set[str]()
    depth = past.reader.footprint
    if any(commit not in parents for commit in in_old - in_new):
        return Changelog(obstacle="shallow", depth=depth)
    ours = [commit for commit in past.commits if commit.id not in in_old]
    cut_at = next((commit for commit in ours if commit.id in past.shallow), None)
    if old and not cut_at and in_old.isdisjoint(in_new):
        return Changelog(obstacle="unrelated", depth=depth)
    theirs = [commit for commit in logs[-1][0] if commit.id not in in_new]
    copies = set(map(_identity, ours)) & set(map(_identity, theirs))
    news = [c for c in ours if c.id not in past.shallow and _identity(c) not in copies]
    chosen = _tagged(news, tag)
    importers = _importers(past.at_head)
    return Changelog(
        commits=chosen,
        touches=_touches(past, chosen[:most], importers),
        untagged=sum(commit.tag is None and len(commit.parents) < 2 for commit in news)
        if tag
        else 0,
        copied=_tagged((c for c in ours if _identity(c) in copies), tag),
        # The part of the newer past that is missing may hold any of them.
        only_in_old=()
        if cut_at
        else _tagged((c for c in theirs if _identity(c) not in copies), tag),
        uncommitted=_touched(past.uncommitted, importers),
        cut_at=cut_at,
        depth=depth,
    )


def _touches(
    past: Past, commits: Sequence[LoggedCommit], importers: Mapping[str, Sequence[str]]
) -> dict[str, Touches]:
    past.expect(commits)
    touches: dict[str, Touches] = {}
    for count, commit in enumerate(commits):
        if count % _REPORT_EVERY == 0:
            report(f"reading history, back to {commit.authored[:10]}", count, len(commits))
        sides = [_touched(past.edit(commit, each), importers) for each in commit.parents or [None]]
        # What a merge took from one side is that side's change.
        touches[commit.id] = {n: sides[0][n] for n in sides[0] if all(n in side for side in sides)}
    return touches


def _ancestry(head: str, parents: Mapping[str, Sequence[str]]) -> set[str]:
    found, waiting = set[str](), [head]
    while waiting:
        if (commit := waiting.pop()) not in found:
            found.add(commit)
            waiting += parents.get(commit, ())
    return found


def _identity(commit: LoggedCommit) -> tuple[str, str]:
    """What a cherry-pick keeps. Its patch may differ, and an editor may have amended its date."""
    return commit.subject, "" if commit.pull_request else commit.authored


def _tagged(commits: Iterable[LoggedCommit], tag: str | None) -> list[LoggedCommit]:
    return [commit for commit in commits if tag in (None, commit.tag)]


def _importers(text: Text) -> Mapping[str, Sequence[str]]:
    """The clauses that each imported file, such as a table, is part of."""
    importers: dict[str, list[str]] = defaultdict(list)
    for name, source in text.sources.items():
        if b"<emu-import" in source and not name.startswith("<"):
            home = next((path for path, data in text.files.items() if source[:200] in data), "")
            for path in imports_in(home, source):
                importers[outside_clauses(path)].append(name)
    return importers


def _touched(edit: Edit, importers: Mapping[str, Sequence[str]]) -> dict[str, Touch]:
    carried_on = {old for olds in edit.forebears.values() for old in olds}
    touched: dict[str, Touch] = dict.fromkeys(edit.modified, "modified")
    touched |= dict.fromkeys(edit.removed - carried_on, "removed")
    touched |= {name: "renamed" if name in edit.forebears else "added" for name in edit.added}
    for file in touched.keys() & importers.keys():
        del touched[file]
        for clause in importers[file]:
            touched.setdefault(clause, "modified")
    return touched
