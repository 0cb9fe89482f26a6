"""The suite as callers see it: an index that follows a checkout, or an exported file."""

import contextlib
import hashlib
import os
import sqlite3
import tempfile
from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import msgspec

from ...watchers.footprint import Reader, is_racy, read_file, signature
from ...watchers.live import Published
from ..base.events import files_changed
from ..base.placed import Place, PlacedStore
from ..base.refusal import Refusal
from ..base.runtime import Runtime, SourceStatus
from ..base.settings import Session
from ..base.stamp import Stamp, timestamp
from ..base.text import decode
from ..base.worker import Progress, Worker
from ..base.worktree import Worktree, depend_on_head, read_worktree
from . import database, jobs, paths
from . import events as news
from .index import Index
from .jobs import Update
from .model import TESTS_FOLDER, State
from .saves import Saves

T = TypeVar("T")

# Past this many events, one scan of everything is quicker than a scan for each.
_MOST_HINTS = 2000
_UNREADABLE = (sqlite3.Error, msgspec.DecodeError)


class SuiteFile(msgspec.Struct, frozen=True):
    path: str
    source: str
    commit: str | None


class Suite(PlacedStore):
    """Unlike other sources, a checkout of test262 is too large to check on each call. A call checks
    git's HEAD and index; saves arrive as file events, and a periodic survey finds the rest."""

    subject = news.SUBJECT

    def __init__(self, runtime: Runtime, session: Session, place: Place) -> None:
        super().__init__(runtime, session, place)
        self._index: Index | None = None
        self._live = runtime.live(self._load, observer=self._observe)
        self._git = runtime.live(self._load_worktree, watchable=None)
        self._saves: Saves | None = None
        self._hints: set[str] = set()
        self._asked = False
        self._waiting: list[Progress] = []

    async def query(self, ask: Callable[[Index], T], progress: Progress) -> tuple[T, Stamp]:
        """Ask the index, once it is up to date. One that cannot be read is built again."""
        stamp = await self._current(progress)
        with contextlib.suppress(*_UNREADABLE):
            return ask(self._opened()), stamp
        self._close()
        database.remove(self._file)
        self._live.invalidate()
        stamp = await self._current(progress)
        try:
            return ask(self._opened()), stamp
        except _UNREADABLE as error:
            message = f"The test262 index at {self._file} cannot be read: {stamp.reason or error}"
            raise Refusal("index_unreadable", message) from None

    async def read(self, given: str) -> tuple[SuiteFile, Stamp]:
        """One file, as it is on the disk now. This needs no index."""
        if not self.is_checkout:
            raise Refusal(
                "no_checkout",
                "Only test262's index is here, not its files. Run `groundwire fetch test262`, "
                "or follow the `url` that test262_search gives.",
            )
        file, path = paths.find_file(self.folder, given)
        source, seen = decode(read_file(file)), signature(file)
        git = (await self._git.current()).value
        if git.commit and is_racy(seen, git.as_of_ns):
            self._git.invalidate()
            git = (await self._git.current()).value
        stamp = self._stamp_of("live", git.commit, git.dirty, timestamp(seen and seen[3] / 1e9))
        return SuiteFile(path, source, git.commit), stamp

    def url_of(self, commit: str | None, path: str) -> str | None:
        """A file that differs from its commit has no address."""
        git = self._git.published
        is_modified = git is not None and path in git.value.modified
        return paths.url_of(commit, path) if commit and not is_modified else None

    async def follow(self, progress: Progress) -> Stamp | None:
        """Make sure that changes reach the feed. This builds no index."""
        if saves := self._watch():
            await saves.ready.wait()
        return await self._current(progress) if self._live.published else None

    def built(self) -> tuple[State, int] | None:
        """The index as it was last written, and its size in bytes. Nothing is checked or built."""
        try:
            state = self._opened().state()
            return state and (state, self._file.stat().st_size)
        except (*_UNREADABLE, FileNotFoundError):
            return None

    def status(self) -> Sequence[SourceStatus]:
        published = self._live.published
        if published is None:
            return ()
        broken = self._saves and self._saves.failure
        late = broken and f"Watching failed ({broken}), so saves show after a rescan, not at once."
        row = SourceStatus(
            stamp=self._stamp(published),
            place=str(self.place.path),
            detail=f"{published.value.after.count:,} tests",
            reload_ms=round(published.seconds * 1000, 1),
            problem=str(published.problem) if published.problem else late,
        )
        return (row,)

    @cached_property
    def _file(self) -> Path:
        name = hashlib.sha256(os.fsencode(self.folder)).hexdigest()[:16]
        folder = self._home / "cache" / "test262"
        nearest = next(parent for parent in (folder, *folder.parents) if parent.exists())
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            # Held so that it is removed when the process ends.
            self._scratch = tempfile.TemporaryDirectory(prefix="groundwire-")
            folder = Path(self._scratch.name)
        return folder / f"{name}-v{database.VERSION}.sqlite"

    def _opened(self) -> Index:
        self._index = self._index or Index(self._file)
        return self._index

    def _close(self) -> None:
        if self._index:
            self._index.close()
        self._index = None

    async def _current(self, progress: Progress) -> Stamp:
        self._asked = True
        self._watch()
        self._waiting.append(progress)
        try:
            return self._stamp(await self._live.current())
        finally:
            self._waiting.remove(progress)

    def _stamp(self, published: Published[Update]) -> Stamp:
        state, git = published.value.after, self._git.published
        dirty = git.value.dirty if git else None
        stamp = self._stamp_of("watched", state.commit, dirty, state.as_of)
        return stamp.despite(published.problem)

    def _moved(self) -> None:
        self._live.invalidate()

    def _report(self, doing: str, done: float | None, total: float | None) -> None:
        for progress in self._waiting:
            progress(doing, done, total)

    async def _load_worktree(self, reader: Reader, _: Worktree | None) -> Worktree:
        return await read_worktree(reader, self.folder, self._env)

    async def _load(self, reader: Reader, previous: Update | None) -> Update:
        worker = Worker(self._home, self._report)
        if self.is_checkout:
            scope = self._to_scan(reader, is_first=previous is None)
            self._git.invalidate()
            commit = (await self._git.current()).value.commit
            update = await worker.run(jobs.index_checkout, self._file, self.folder, scope, commit)
        else:
            reader.note(self.place.path)
            update = await worker.run(jobs.index_export, self._file, self.place.path)
        self._close()  # The worker may have replaced the file.
        return update

    def _to_scan(self, reader: Reader, *, is_first: bool) -> list[str]:
        """The paths that events named, or everything where they cannot be the whole story."""
        hints, self._hints = self._hints, set()
        depend_on_head(reader, self.folder)
        if reader.kind(self.folder / TESTS_FOLDER) != "directory":
            raise Refusal(
                "bad_checkout",
                f"{self.folder} has no `{TESTS_FOLDER}` folder, so it is no checkout of test262. "
                "Move it away, then run `groundwire fetch test262`.",
            )
        unknown = is_first or self._live.problem or reader.changed
        return [TESTS_FOLDER] if unknown or len(hints) > _MOST_HINTS else sorted(hints)

    def _observe(self, before: Published[Update] | None, after: Published[Update]) -> None:
        self._publish(before and news.of_reload(before, after))

    def _watch(self) -> Saves | None:
        if self._saves is None and self.is_checkout and self._runtime.watching:
            self._saves = Saves(self._runtime, self.folder, self._saved, self._survey)
        return self._saves

    def _saved(self, touched: Collection[str]) -> None:
        if not self._asked:
            self._publish(files_changed(self.subject, touched))
            return
        self._hints.update(touched)
        self._live.invalidate()
        self._runtime.start(self._catch_up)

    async def _catch_up(self) -> bool:
        """Whether the index is in order. If it is not, the next call will say why."""
        try:
            return (await self._live.current()).problem is None
        except (Refusal, OSError):
            return False

    async def _survey(self) -> list[str]:
        """This is no part of a load: calls should not wait for what will likely find nothing."""
        if not (self._asked and await self._catch_up()):
            return []
        try:
            return await Worker(self._home).run(jobs.survey, self._file, self.folder)
        except (Refusal, OSError):
            return [TESTS_FOLDER]  # The load meets the same trouble, and reports it.
