"""Following one clause back through a repository's commits. This is a job for the worker.

What a commit did is worked out for all clauses at once and filed under the blobs that it changed,
so it holds for every later question, edition and checkout. The walk ends where the clause began.
"""

import hashlib
import posixpath
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

import msgspec

from ....watchers.footprint import Footprint, Reader
from ...base.worker import report
from ..builds import MANIFEST
from ..ecmarkup.tags import imports_in
from ..editions.built import Document
from ..editions.document import SUFFIXES, Files, document_among, reachable
from ..editions.entry import ENTRIES
from .edits import Edit, compare
from .log import Blobs, FileChange, Git, LoggedCommit
from .versions import Sources, Version, outside_clauses

Change = Literal["added", "renamed", "modified"]

_REPORT_EVERY = 50


class Question(msgspec.Struct, frozen=True, kw_only=True):
    head: str
    blobs: Mapping[str, str]
    """The ids of the files at `head` that could be source, by path."""
    clause: str
    oldids: frozenset[str]
    is_dirty: bool
    """Whether to begin from the files on disk rather than from `head`."""


class Step(msgspec.Struct, frozen=True):
    commit: LoggedCommit
    change: Change
    renamed_from: tuple[str, ...]


class Trail(msgspec.Struct, frozen=True, kw_only=True):
    steps: Sequence[Step]
    uncommitted: Change | None
    is_shallow: bool
    cut_at: LoggedCommit | None
    """The commit at which the checkout's history ran out before the clause's did."""
    depth: Footprint
    """Holds until the checkout is deepened, which changes neither its HEAD nor its files."""


def trace(git: Git, question: Question, cached: bytes | None) -> tuple[Trail, bytes | None]:
    """A clause's trail, and the cache with what this added to it, if anything."""
    edits = msgspec.msgpack.decode(cached, type=dict[bytes, Edit]) if cached else {}
    count = len(edits)
    with git.blobs() as blobs:
        trail = _Tracer(git, blobs, question, edits).trace()
    return trail, msgspec.msgpack.encode(edits) if len(edits) > count else None


class _Tracer:
    def __init__(
        self, git: Git, blobs: Blobs, question: Question, edits: dict[bytes, Edit]
    ) -> None:
        self._git = git
        self._blobs = blobs
        self._question = question
        self._edits = edits
        self._latest: dict[str, tuple[str, Version]] = {}
        self._earlier: dict[str | None, str | None] = {}
        """The blob that each blob replaced, where it was all that its commit changed."""
        document = document_among(question.blobs, self._read_at_head)
        self._texts = _files_of(document)
        self._folders = {path.partition("/")[0] for path in self._texts if "/" in path}

    def trace(self) -> Trail:
        ids, uncommitted = self._at_head()
        reader = Reader()
        shallow, commits = self._git.shallow_commits(reader), self._git.log(self._question.head)
        pairs = [
            (commit.id, parent)
            for commit in commits
            if commit.id not in shallow
            for parent in commit.parents or [None]
        ]
        changes = dict(zip(pairs, self._git.changes(pairs), strict=True))
        self._earlier = {only[0].new: only[0].old for only in changes.values() if len(only) == 1}
        following: dict[str | None, frozenset[str]] = {self._question.head: ids}
        steps: list[Step] = []
        cut_at = None
        for count, commit in enumerate(commits):
            ids = following.pop(commit.id, None)
            if ids and commit.id in shallow:
                cut_at = cut_at or commit
            elif ids:
                if count % _REPORT_EVERY == 0:
                    report(f"reading history, back to {commit.authored[:10]}", count, len(commits))
                step, earlier = self._step(commit, ids, changes)
                steps += [step] if step else []
                for parent, names in earlier.items():
                    following[parent] = following.get(parent, frozenset()) | names
        return Trail(
            steps=steps,
            uncommitted=uncommitted,
            is_shallow=any(commit.id in shallow for commit in commits),
            cut_at=cut_at,
            depth=reader.footprint,
        )

    def _step(
        self,
        commit: LoggedCommit,
        ids: frozenset[str],
        changes: Mapping[tuple[str, str | None], list[FileChange]],
    ) -> tuple[Step | None, dict[str | None, frozenset[str]]]:
        """What a commit did to the clause, and the ids that the clause has in its parents."""
        earlier: dict[str | None, frozenset[str]] = {}
        for parent in commit.parents or [None]:
            edit = self._edit(changes[commit.id, parent])
            # A merge that took the clause from one side is no change, and the other side is moot.
            if not edit.touches(ids):
                return None, {parent: ids}
            earlier[parent] = self._before(edit, ids)
        had = frozenset[str]().union(*earlier.values())
        return Step(commit, _change(ids, had), tuple(sorted(had - ids))), earlier

    def _before(self, edit: Edit, ids: frozenset[str]) -> frozenset[str]:
        earlier = set(ids - edit.added)
        for name in ids & edit.added:
            # An old id may have been declared long after the rename.
            earlier.update(edit.forebears.get(name) or self._question.oldids & edit.removed)
        return frozenset(earlier) if any(map(_is_clause, earlier)) else frozenset()

    def _at_head(self) -> tuple[frozenset[str], Change | None]:
        """The ids that stand for the clause at HEAD, and what has been done to it since."""
        sources = _merged(self._version(p, self._question.blobs[p]).sources() for p in self._texts)
        texts, now = self._texts, sources
        if self._question.is_dirty:
            texts = _files_of(Files(Reader(), self._git.folder).document())
            now = _merged(Version(path, text).sources() for path, text in texts.items())
        clause = self._question.clause
        source = now.get(clause, b"")
        home = next((path for path, text in texts.items() if source[:200] in text), "")
        ids = frozenset([clause, *map(outside_clauses, imports_in(home, source))])
        edit = compare(sources, now)
        if not edit.touches(ids):
            return ids, None
        had = self._before(edit, ids)
        return had, _change(ids, had)

    def _edit(self, changes: Sequence[FileChange]) -> Edit:
        changes = [change for change in changes if self._is_source(change.path)]
        key = hashlib.sha256(msgspec.msgpack.encode(changes)).digest()[:16]
        if key not in self._edits:
            sides = [self._sides(change) for change in changes]
            old, new = _merged(old for old, _ in sides), _merged(new for _, new in sides)
            self._edits[key] = compare(old, new)
        return self._edits[key]

    def _is_source(self, path: str) -> bool:
        """One of the document's files, or a file that is gone and looks as if it was one.

        Any other may be built from the source, and have the same ids.
        """
        if path in self._question.blobs:
            return path in self._texts
        is_beside = path.partition("/")[0] in self._folders
        return path in ENTRIES or (is_beside and posixpath.splitext(path)[1] in SUFFIXES)

    def _sides(self, change: FileChange) -> tuple[Sources, Sources]:
        """What differs in a file, before and after. The walk goes back, so after is at hand."""
        if change.old == change.new:  # Its mode changed.
            return {}, {}
        new = change.new and self._version(change.path, change.new)
        old = change.old and self._version(change.path, change.old)
        if old and new:
            return old.differences(new)
        return old.sources() if old else {}, new.sources() if new else {}

    def _version(self, path: str, blob: str) -> Version:
        known, version = self._latest.get(path, (None, None))
        if version is None or known != blob:
            data = self._blobs.read(blob)
            if earlier := self._earlier.get(blob):
                self._blobs.order(earlier)
            version = Version(path, data, version)
            self._latest[path] = (blob, version)
        return version

    def _read_at_head(self, path: str) -> bytes:
        if path not in self._question.blobs:
            raise FileNotFoundError(path)
        return self._blobs.read(self._question.blobs[path])


def _merged(files: Iterable[Sources]) -> Sources:
    merged: Sources = {}
    for sources in files:
        merged |= sources
    return merged


def _is_clause(name: str) -> bool:
    return not name.startswith("<")


def _change(ids: frozenset[str], had: frozenset[str]) -> Change:
    return "added" if not had else "renamed" if had - ids else "modified"


def _files_of(document: Document | None) -> dict[str, bytes]:
    texts = reachable(*document) if document else {}
    return {path: text for path, text in texts.items() if path != MANIFEST}
