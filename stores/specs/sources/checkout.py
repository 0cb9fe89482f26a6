"""A folder of ecmarkup source, kept fresh.

A checkout is *loaded* while it is on the shelf or a call is waiting for it: then a save is parsed.
Otherwise its files are only surveyed, which is enough to say that they changed.
"""

import os
import time
from collections.abc import Mapping
from pathlib import Path

import anyio
import msgspec
from msgspec.structs import replace

from ....watchers.footprint import Reader, Signature, is_racy
from ....watchers.live import Published
from ...base.refusal import Refusal
from ...base.runtime import Runtime, SourceStatus
from ...base.stamp import Stamp, timestamp
from ...base.worktree import depend_on_head
from ..snapshot import Snapshot
from .cache import Cache
from .document import Files, is_ecmarkup, no_document, parse_anywhere, reachable
from .edition import Contents
from .events import State, events_between
from .names import LOCAL, is_yearly
from .repository import Commit, read_commit
from .shelf import Shelf

# Saves come in bursts, and only the last is worth caching.
_CACHE_AFTER_SECONDS = 2


class Outline(msgspec.Struct, frozen=True, kw_only=True):
    """All that a listing says of a checkout, and the files whose signatures vouch for it."""

    stamp: Stamp
    commit: str | None
    bytes_on_disk: int
    contents: Contents
    vouchers: Mapping[str, Signature | None] = {}


class Checkout:
    def __init__(
        self, runtime: Runtime, folder: Path, subject: str, scope: Path, env: Mapping[str, str]
    ) -> None:
        """Its events are published under `scope`, and git is run with `env`."""
        self.folder = folder
        self._runtime = runtime
        self._subject = subject
        self._scope = scope
        self._env = env
        self._shelf = Shelf.of(runtime)
        self._cache = Cache(runtime.settings.home)
        self._live = runtime.live(self._load, observer=self._observe)
        self._outline = runtime.live(self._load_outline, watchable=None)
        self._callers = 0
        self._unkept: tuple[Snapshot, Stamp] | None = None

    async def open(self) -> tuple[Snapshot, State]:
        """The document as it is now, or as it last parsed with a stamp that says so."""
        if not self._is_loaded():
            self._live.invalidate()
        self._callers += 1
        try:
            state = await self.current()
            if state.snapshot is None:
                assert state.problem is not None
                raise state.problem.with_traceback(None)
            self._shelf.keep(self, self._unload)
            return state.snapshot, state
        finally:
            self._callers -= 1
            self._unload()

    async def current(self) -> State:
        """Bring the checkout up to date as it is, loaded or not, so that its events are told."""
        published = await self._live.current()
        state, problem = published.value, published.problem
        if problem is None:
            return state
        return replace(state, problem=problem, stamp=state.stamp.despite(problem))

    async def outline(self) -> Outline:
        """This leaves the shelf as it is, and parses only what no process has parsed before."""
        published = await self._outline.current()
        return replace(published.value, stamp=published.value.stamp.despite(published.problem))

    def close(self) -> None:
        self._live.close()
        self._shelf.forget(self)

    def status(self) -> SourceStatus | None:
        published = self._live.published
        if published is None or not published.value.paths:
            return None
        state = published.value
        problem = published.problem or state.problem
        return SourceStatus(
            stamp=state.stamp.despite(problem),
            place=str(self.folder),
            detail=f"{len(state.snapshot.clauses):,} clauses" if state.snapshot else "not loaded",
            reload_ms=round(published.seconds * 1000, 1) if state.snapshot else None,
            problem=problem and f"{problem} The next good save mends this.",
        )

    def _is_loaded(self) -> bool:
        return self._callers > 0 or self in self._shelf

    def _unload(self) -> None:
        published = self._live.published
        if not self._is_loaded() and (published is None or published.value.snapshot):
            self._live.invalidate()
            self._runtime.start(self._live.current)

    async def _load(self, reader: Reader, before: State | None) -> State:
        if not self._is_loaded():
            return await anyio.to_thread.run_sync(self._survey, reader, before)
        return await self._read(reader, before)

    def _survey(self, reader: Reader, before: State | None) -> State:
        files = Files(reader, self.folder)
        if entry := files.entry():
            reachable(entry, files.read)
        # Any project may have a spec.html, for its tests in the browser.
        is_other = self._subject == LOCAL and not any(map(is_ecmarkup, files.texts.values()))
        paths = frozenset(() if is_other and not (before and before.paths) else files.asked)
        return State(
            stamp=self._stamp(reader.footprint.modified()),
            paths=paths,
            touched=self._touched(reader, paths, before),
        )

    async def _read(self, reader: Reader, before: State | None) -> State:
        files = Files(reader, self.folder)
        entry = files.entry()
        held = (before.snapshot, before.stamp) if before and before.snapshot else None
        # Without a document, what the cache has for this folder is that of some other.
        last_good = held or (entry and await self._cache.recall(str(self.folder))) or None
        previous = last_good and last_good[0]
        parsed = await self._parse(entry, files, previous)
        modified = reader.footprint.modified()
        head = await self._head(reader, before, files)
        if isinstance(parsed, Refusal) and self._is_published(parsed, files, head):
            mended = await self._parse(entry, files, previous, tolerant=True)
            flaws = mended.flaws if isinstance(mended, Snapshot) else ()
            if head is None or all(head.has(flaw.file, files.texts[flaw.file]) for flaw in flaws):
                parsed = mended
        paths = frozenset(files.asked)
        touched = self._touched(reader, paths, before)
        state = State(stamp=self._stamp(modified), paths=paths, touched=touched, head=head)
        if isinstance(parsed, Refusal):
            snapshot, stamp = last_good or (None, state.stamp)
            return replace(state, snapshot=snapshot, stamp=stamp.despite(parsed), problem=parsed)
        state = replace(state, snapshot=parsed, stamp=_revised(state.stamp, head, files))
        if previous is None or (parsed.digest != previous.digest and not held):
            await self._cache.keep(str(self.folder), parsed, state.stamp)
        elif parsed.digest != previous.digest:
            if self._unkept is None:
                self._runtime.start(self._keep_soon)
            self._unkept = (parsed, state.stamp)
        return state

    async def _parse(
        self, entry: str | None, files: Files, previous: Snapshot | None, *, tolerant: bool = False
    ) -> Snapshot | Refusal:
        if entry is None:
            return no_document(self.folder)
        try:
            home = self._runtime.settings.home
            return await parse_anywhere(home, entry, files.read, previous, tolerant=tolerant)
        except Refusal as refusal:
            if refusal.passing:
                raise
            return refusal.with_traceback(None)

    def _is_published(self, problem: Refusal, files: Files, head: Commit | None) -> bool:
        """Whether a flaw is the spec's own rather than a save's. ECMA-402 ES2017 has one."""
        file = problem.details.get("file", "")
        if file not in files.texts:
            return False
        if head is not None:
            return head.has(file, files.texts[file])
        is_cold = self._live.published is None or not self._live.published.value.snapshot
        return is_cold and is_yearly(self._subject.rpartition("/")[2])

    async def _head(self, reader: Reader, before: State | None, files: Files) -> Commit | None:
        # A project may be part of a repository. One around the vendor folder is not the spec's.
        tops = (self.folder, *self.folder.parents) if self._subject == LOCAL else (self.folder,)
        if not any(depend_on_head(reader, top, index=False) for top in tops):
            return None
        # A save changes source files alone, and so costs no git process.
        touched = self._touched(reader, frozenset(files.asked), before)
        if before and before.head and len(touched) == len(reader.changed):
            return before.head
        try:
            return await read_commit(self.folder, "HEAD", self._env)
        except Refusal as refusal:
            if refusal.reason != "program_missing":
                raise
            return None

    def _touched(self, reader: Reader, paths: frozenset[str], before: State | None) -> list[str]:
        known = paths | before.paths if before else paths
        return sorted(path for path in known if str(self.folder / path) in reader.changed)

    def _stamp(self, modified: float) -> Stamp:
        return Stamp(
            subject=self._subject, source="checkout", state="live", as_of=timestamp(modified)
        )

    async def _keep_soon(self) -> None:
        await anyio.sleep(_CACHE_AFTER_SECONDS)
        unkept, self._unkept = self._unkept, None
        if unkept:
            await self._cache.keep(str(self.folder), *unkept)

    async def _load_outline(self, reader: Reader, before: Outline | None) -> Outline:
        key = str(self.folder)
        if data := self._cache.get("outline", key):
            outline = msgspec.msgpack.decode(data, type=Outline)
            trial = Reader()
            if all(trial.note(path) == seen for path, seen in outline.vouchers.items()):
                reader.include(trial.footprint)
                return outline
        state = await self._read(reader, None)
        if state.snapshot is None:
            assert state.problem is not None
            raise state.problem
        marks = reader.footprint
        vouchers = {path: mark.seen for path, mark in marks.contents.items()}
        vouchers |= {path: None for path, mark in marks.presences.items() if mark.kind is None}
        sizes = (vouchers.get(os.path.join(self.folder, path)) for path in state.paths)
        outline = Outline(
            stamp=state.stamp,
            commit=state.head and state.head.id,
            bytes_on_disk=sum(seen[2] for seen in sizes if seen),
            contents=Contents.of(state.snapshot),
            vouchers=vouchers,
        )
        now = time.time_ns()
        if not any(is_racy(seen, now) for seen in vouchers.values()) and marks.holds():
            data = msgspec.msgpack.encode(outline)
            await anyio.to_thread.run_sync(self._cache.put, "outline", key, data)
        return outline

    def _observe(self, before: Published[State] | None, after: Published[State]) -> None:
        if before and before.value is not after.value:
            for event in events_between(before.value, after.value):
                reload_ms = round(after.seconds * 1000, 1) if after.value.snapshot else None
                self._runtime.feed.publish(self._scope, replace(event, reload_ms=reload_ms))


def _revised(stamp: Stamp, head: Commit | None, files: Files) -> Stamp:
    """`dirty` speaks of the document's own files: an edited README changes no answer."""
    if head is None:
        return stamp
    dirty = not all(head.has(path, text) for path, text in files.texts.items())
    as_of = stamp.as_of if dirty else timestamp(head.committed)
    return replace(stamp, revision=head.revision, dirty=dirty, as_of=as_of)
