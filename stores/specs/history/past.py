"""What each commit of a checkout did to a document's clauses. This runs in the worker.

What a commit did is worked out for all clauses at once and filed under the blobs that it changed,
so it holds for every later question, edition and checkout.
"""

import hashlib
import posixpath
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import TypeVar

import msgspec

from ....watchers.footprint import Reader
from ..builds import MANIFEST
from ..editions.built import Document
from ..editions.document import SUFFIXES, Files, document_among, reachable
from ..editions.entry import ENTRIES
from .edits import Edit, compare
from .log import Blobs, FileChange, Git, LoggedCommit
from .versions import Sources, Version

T = TypeVar("T")


class Tip(msgspec.Struct, frozen=True, kw_only=True):
    """Where an edition stands in its repository."""

    git: Git
    head: str
    blobs: Mapping[str, str]
    """The ids of the files at `head` that could be source, by path."""
    is_dirty: bool


class Text(msgspec.Struct, frozen=True):
    """A document as its files and as its clauses."""

    files: Mapping[str, bytes]
    sources: Sources


def ask_past(
    tip: Tip, question: Callable[["Past"], T], cached: bytes | None
) -> tuple[T, bytes | None]:
    """The answer, and the cache with what this added to it, if anything."""
    edits = msgspec.msgpack.decode(cached, type=dict[bytes, Edit]) if cached else {}
    count = len(edits)
    with tip.git.blobs() as blobs:
        answer = question(Past(tip, blobs, edits))
    return answer, msgspec.msgpack.encode(edits) if len(edits) > count else None


class Past:
    def __init__(self, tip: Tip, blobs: Blobs, edits: dict[bytes, Edit]) -> None:
        self.tip = tip
        self.reader = Reader()
        """Its footprint holds until the checkout is deepened, which changes no HEAD or file."""
        self.shallow = tip.git.shallow_commits(self.reader)
        self.commits = tip.git.log(tip.head)
        self._blobs = blobs
        self._edits = edits
        self._known: dict[tuple[str, str | None], Edit] = {}
        self._changes: dict[tuple[str, str | None], list[FileChange]] = {}
        self._latest: dict[str, tuple[str, Version]] = {}
        self._earlier: dict[str | None, str | None] = {}
        """The blob that each blob replaced, where it was all that its commit changed."""
        self._texts = _files_of(document_among(tip.blobs, self._read_at_head))
        self._folders = {path.partition("/")[0] for path in self._texts if "/" in path}

    @cached_property
    def at_head(self) -> Text:
        versions = (self._version(path, self.tip.blobs[path]) for path in self._texts)
        return Text(self._texts, _merged(version.sources() for version in versions))

    @cached_property
    def on_disk(self) -> Text:
        if not self.tip.is_dirty:
            return self.at_head
        texts = _files_of(Files(Reader(), self.tip.git.folder).document())
        return Text(texts, _merged(Version(path, text).sources() for path, text in texts.items()))

    @cached_property
    def uncommitted(self) -> Edit:
        return compare(self.at_head.sources, self.on_disk.sources)

    def expect(self, commits: Iterable[LoggedCommit]) -> None:
        """Ask git once for the files of all the commits that `edit` may be asked about."""
        pairs = [
            (commit.id, parent)
            for commit in commits
            if commit.id not in self.shallow
            for parent in commit.parents or [None]
        ]
        self._changes = dict(zip(pairs, self.tip.git.changes(pairs), strict=True))
        alone = (only[0] for only in self._changes.values() if len(only) == 1)
        self._earlier = {change.new: change.old for change in alone}

    def edit(self, commit: LoggedCommit, parent: str | None) -> Edit:
        if (commit.id, parent) not in self._known:
            self._known[commit.id, parent] = self._edit(self._changes[commit.id, parent])
        return self._known[commit.id, parent]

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
        if path in self.tip.blobs:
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
        if path not in self.tip.blobs:
            raise FileNotFoundError(path)
        return self._blobs.read(self.tip.blobs[path])


def _files_of(document: Document | None) -> dict[str, bytes]:
    texts = reachable(*document) if document else {}
    return {path: text for path, text in texts.items() if path != MANIFEST}


def _merged(files: Iterable[Sources]) -> Sources:
    merged: Sources = {}
    for sources in files:
        merged |= sources
    return merged
