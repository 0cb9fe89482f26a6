"""Finding an ecmarkup document among files, and parsing it without holding up other calls."""

import os
from collections.abc import Container, Mapping, Sequence
from pathlib import Path

import anyio

from ....watchers.footprint import Reader
from ...base.files import inside
from ...base.refusal import Refusal
from ...base.worker import Worker
from ..builds import MANIFEST, builds_in, read_builds
from ..ecmarkup.parts import Draft
from ..ecmarkup.scan import Piece, Read, bad_source
from ..ecmarkup.tags import imports_in
from ..parsing import Parse
from ..snapshot import Snapshot
from .built import Document, find_document
from .entry import ENTRIES
from .git_objects import Blob, Commit

SUFFIXES = (".html", ".emu")
#: How many bytes of clause source can be parsed on the event loop without anyone noticing.
INLINE_BUDGET = 100_000
# A worker takes as long to start as to parse about a third of this.
_BYTES_PER_WORKER = 1_000_000


def no_document(place: object) -> Refusal:
    message = f"{place} has no ecmarkup source: none of {', '.join(ENTRIES)} is there."
    return Refusal("no_document", message)


def reachable(entry: str, read: Read) -> dict[str, bytes]:
    """The files that a parse would read, found at a fraction of its cost."""
    texts: dict[str, bytes] = {}
    pending = [entry]
    while pending:
        path = pending.pop()
        if path not in texts and not path.startswith(("/", "../")):
            try:
                texts[path] = read(path)
            except (OSError, ValueError, Refusal):  # For a parse to report.
                continue
            pending += imports_in(path, texts[path])
    return texts


def sources_in(commit: Commit) -> dict[str, Blob]:
    """The files that its document could be read from."""
    blobs = commit.blobs.items()
    return {path: blob for path, blob in blobs if path.endswith(SUFFIXES) or path == MANIFEST}


def document_among(paths: Container[str], read: Read) -> Document | None:
    """That of a commit, which has these files."""
    builds = builds_in(read(MANIFEST)) if MANIFEST in paths else ()
    return find_document(builds, paths.__contains__, read)


class Files:
    """The files of one document as one load read them, by their paths from its folder."""

    def __init__(self, reader: Reader, folder: Path) -> None:
        self.texts: dict[str, bytes] = {}
        self.asked: set[str] = set()
        """Those that could not be read, too."""
        self._reader = reader
        self._folder = folder

    def document(self) -> Document | None:
        builds = read_builds(self._reader, self._folder)
        return find_document(builds, lambda path: self._reader.kind(self._folder / path), self.read)

    def read(self, path: str) -> bytes:
        if path not in self.texts:
            self.asked.add(path)
            self.texts[path] = self._read_inside(path)
        return self.texts[path]

    def _read_inside(self, path: str) -> bytes:
        try:
            inside(self._folder, path, reason="bad_source")
        except Refusal:
            self._reader.note(self._folder / path)
            raise
        try:
            return self._reader.read(self._folder / path)
        except FileNotFoundError:
            raise
        except OSError as error:
            raise bad_source(path, 1, f"this cannot be read: {error.strerror}") from None


async def parse_anywhere(
    home: Path, entry: str, read: Read, previous: Snapshot | None, *, tolerant: bool = False
) -> Snapshot:
    """A small change is parsed here and now, and a large one by workers."""
    parse = Parse(entry, read, previous, tolerant=tolerant)
    size = sum(len(piece.source) for piece in parse.unread)
    if size <= INLINE_BUDGET:
        return parse.finish()
    workers = min(max(1, size // _BYTES_PER_WORKER), os.cpu_count() or 1, len(parse.unread), 4)
    return parse.finish(await _draft_apart(home, parse.unread, workers))


async def _draft_apart(home: Path, pieces: Sequence[Piece], workers: int) -> list[Draft]:
    from ..ecmarkup.draft import draft_all

    drafts = [Draft()] * len(pieces)

    async def work(share: slice) -> None:
        drafts[share] = await Worker(home).run(draft_all, pieces[share])

    try:
        async with anyio.create_task_group() as tasks:
            for first in range(workers):
                tasks.start_soon(work, slice(first, None, workers))
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
    return drafts


def reading(texts: Mapping[str, bytes]) -> Read:
    def read(path: str) -> bytes:
        if path not in texts:
            raise FileNotFoundError(path)
        return texts[path]

    return read
