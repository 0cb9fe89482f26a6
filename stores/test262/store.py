"""The suite as callers see it: an index that follows a checkout, or an exported file."""

import hashlib
import os
import sqlite3
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import anyio
import msgspec

from ...watchers.footprint import Reader, is_racy, signature
from ...watchers.live import Published
from ..base.events import files_changed
from ..base.refusal import Refusal
from ..base.runtime import Runtime, SourceStatus, Store
from ..base.settings import Session
from ..base.stamp import Origin, Stamp
from ..base.worker import Progress, Worker
from ..base.worktree import Worktree, depend_on_head, read_worktree
from . import database, jobs, news
from .index import Index
from .jobs import Update
from .model import TESTS_FOLDER, State, is_test

T = TypeVar("T")

# How often every file is looked at, for the events that were lost.
_SURVEY_SECONDS = 300.0
_UNWATCHED_SURVEY_SECONDS = 10.0
# Past this many events, one scan of everything is quicker than a scan for each.
_MOST_HINTS = 2000


class Suite(Store):
    """Unlike other sources, a checkout of test262 is too large to check on each call. A call checks
    git's HEAD and index; saves arrive as file events, and a periodic survey finds the rest."""

    def __init__(
        self, runtime: Runtime, home: Path, env: Mapping[str, str], place: Path, source: Origin
    ) -> None:
        self.place = place
        self.source: Origin = source
        self._runtime = runtime
        self._home = home
        self._env = env
        self._index: Index | None = None
        self._live = runtime.live(self._load, observer=self._observe)
        self._git = runtime.live(self._load_worktree, watchable=None)
        self._hints: set[str] = set()
        self._hinted = anyio.Event()
        self._survey_due = False
        self._watching: anyio.Event | None = None
        self._waiting: list[Progress] = []

    @classmethod
    def of(cls, runtime: Runtime, session: Session, place: Path, source: Origin) -> "Suite":
        """`place` is a checkout, or else a file that `snapshot.export` wrote."""
        home = session.settings.home
        return runtime.store(
            (cls, home, place), lambda: cls(runtime, home, session.env, place, source)
        )

    async def query(self, ask: Callable[[Index], T], progress: Progress) -> tuple[T, Stamp]:
        """Ask the index, once it is up to date. A damaged one is built again."""
        stamp = await self._current(progress)
        try:
            return ask(self._opened()), stamp
        except (sqlite3.Error, msgspec.DecodeError) as error:
            if not database.is_damage(error):
                raise
        self._close()
        database.remove(self._file)
        self._live.invalidate()
        stamp = await self._current(progress)
        return ask(self._opened()), stamp

    async def worktree(self, file: Path | None = None) -> Worktree:
        """Where the checkout stands, and rightly so for `file` however lately that was saved."""
        known = (await self._git.current()).value
        if file and known.commit and is_racy(signature(file), known.as_of_ns):
            self._git.invalidate()
            return (await self._git.current()).value
        return known

    async def follow(self, progress: Progress) -> Stamp | None:
        """Make sure that changes reach the feed. This builds no index."""
        if watching := self._watch():
            await watching.wait()
        return await self._current(progress) if self._live.published else None

    def built(self) -> tuple[State, int] | None:
        """The index as it was last written, and its size in bytes. Nothing is checked or built."""
        try:
            state = self._opened().state()
            return state and (state, self._file.stat().st_size)
        except (sqlite3.Error, msgspec.DecodeError, FileNotFoundError):
            return None

    def status(self) -> Sequence[SourceStatus]:
        published = self._live.published
        if published is None:
            return ()
        broken = self._watcher_failure()
        late = broken and f"Watching failed ({broken}), so saves show after a rescan, not at once."
        row = SourceStatus(
            stamp=self._stamp(published),
            place=str(self.place),
            detail=f"{published.value.after.count:,} tests",
            reload_ms=round(published.seconds * 1000, 1),
            problem=str(published.problem) if published.problem else late,
        )
        return (row,)

    @property
    def _tests(self) -> str:
        return str(self.place / TESTS_FOLDER)

    @cached_property
    def _file(self) -> Path:
        name = hashlib.sha256(os.fsencode(self.place)).hexdigest()[:16]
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
        self._watch()
        self._waiting.append(progress)
        try:
            return self._stamp(await self._live.current())
        finally:
            self._waiting.remove(progress)

    def _stamp(self, published: Published[Update]) -> Stamp:
        state, git = published.value.after, self._git.published
        return Stamp(
            subject=news.SUBJECT,
            source=self.source,
            state="watched" if self.source == "checkout" else "pinned",
            revision=state.commit and state.commit[:12],
            dirty=git.value.dirty if git else None,
            as_of=state.as_of,
        ).despite(published.problem)

    def _report(self, doing: str, done: float | None, total: float | None) -> None:
        for progress in self._waiting:
            progress(doing, done, total)

    async def _load_worktree(self, reader: Reader, _: Worktree | None) -> Worktree:
        return await read_worktree(reader, self.place, self._env)

    async def _load(self, reader: Reader, previous: Update | None) -> Update:
        worker = Worker(self._home, self._report)
        if self.source != "checkout":
            reader.note(self.place)
            update = await worker.run(jobs.index_export, self._file, self.place)
        else:
            hints, self._hints = self._hints, set()
            depend_on_head(reader, self.place)
            if reader.kind(self._tests) != "directory":
                message = (
                    f"{self.place} has no `{TESTS_FOLDER}` folder, so it is no checkout of "
                    "test262. Move it away, then run `groundwire fetch test262`."
                )
                raise Refusal("bad_checkout", message)
            moved = previous is None or self._live.problem or reader.changed
            paths = [TESTS_FOLDER] if moved or len(hints) > _MOST_HINTS else sorted(hints)
            self._git.invalidate()
            commit = (await self.worktree()).commit
            update = await worker.run(jobs.index_checkout, self._file, self.place, paths, commit)
        self._close()  # The worker may have replaced the file.
        return update

    def _observe(self, before: Published[Update] | None, after: Published[Update]) -> None:
        if before and (event := news.of_reload(before, after)):
            self._runtime.feed.publish(self.place, event)

    def _watch(self) -> anyio.Event | None:
        """Begin to watch a checkout. The event is set once no save can be missed."""
        if self._watching is None and self.source == "checkout" and self._runtime.watching:
            self._watching = anyio.Event()
            self._runtime.start(lambda: self._runtime.watches.large_tree(self._tests, self._hear))
            self._runtime.start(self._keep_up)
        return self._watching

    def _hear(self, events: set[str] | None) -> None:
        assert self._watching
        self._watching.set()
        paths = {os.path.relpath(path, self.place) for path in events or ()}
        paths = {path for path in paths if is_test(path) or _may_be_folder(self.place, path)}
        if self._waiting or self._live.published:
            self._survey_due |= events is None
            self._hint(paths)
        elif paths:
            self._runtime.feed.publish(self.place, files_changed(news.SUBJECT, paths))

    def _hint(self, paths: set[str]) -> None:
        if paths:
            self._hints |= paths
            self._live.invalidate()
        self._hinted.set()

    async def _keep_up(self) -> None:
        """Reindex after events without waiting for a call, and survey on a timer."""
        surveyed = time.monotonic()
        while True:
            with anyio.move_on_after(_UNWATCHED_SURVEY_SECONDS):
                await self._hinted.wait()
            self._hinted = anyio.Event()
            if self._live.published is None:
                continue
            interval = _UNWATCHED_SURVEY_SECONDS if self._watcher_failure() else _SURVEY_SECONDS
            # A broken watcher asks for a survey each time that it fails to start again.
            due = self._survey_due and not self._watcher_failure()
            if due or time.monotonic() - surveyed > interval:
                self._survey_due = False
                await self._survey()
                surveyed = time.monotonic()
            if self._hints:
                await self._live.current()

    async def _survey(self) -> None:
        # Outside the load, so that calls do not wait for a scan that will most likely find nothing.
        try:
            self._hint(set(await Worker(self._home).run(jobs.survey, self._file, self.place)))
        except (Refusal, OSError):
            self._hint({TESTS_FOLDER})  # The load meets the same trouble, and reports it.

    def _watcher_failure(self) -> str | None:
        return self._runtime.watches.failures.get(self._tests)


def _may_be_folder(checkout: Path, path: str) -> bool:
    """What is gone may have been one. An editor's hidden swap file is not."""
    return path.isprintable() and "/." not in path and not (checkout / path).is_file()
