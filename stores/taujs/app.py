"""One τjs app, watched for as long as the process runs.

Every look at the app goes through one `Live`, whose load reads the files that changed, files
their records, and judges the boots. Three things outdate a view with no file changing: a process
that ends, a heartbeat that stops, and a history that is erased or due to be tried again. Those are
checked on every call too.

Hosts with history turned off share an `App` of their own, which never opens the file. So their
calls store nothing, whatever other hosts ask.

All work on the history happens in one thread at a time, off the event loop.
"""

import os
import time
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import TypeVar

import anyio
import anyio.to_thread
from msgspec.structs import replace

from ...watchers.flight import Bell
from ...watchers.footprint import Reader
from ...watchers.live import Published
from ..base.events import Event
from ..base.refusal import Refusal
from ..base.repository import lies_in
from ..base.runtime import Runtime, SourceStatus
from ..base.settings import Session, Settings
from ..base.source import NotCovered, Source
from ..base.stamp import Stamp, timestamp
from ..base.worker import Progress
from .events import FAILURES, events_between
from .files.liveness import Liveness
from .files.records import TICK_SECONDS
from .files.substrate import SubstrateReader
from .history.archive import Archive
from .history.boots import BootRecorder
from .history.database import History, Lost
from .history.retention import retain
from .history.rings import RingRecorder
from .history.upgrade import upgrade_all
from .privacy.scrub import scrub_text
from .view import SUBJECT, View

T = TypeVar("T")

# Twice a tick: file events can be lost, and a ring that turns over unseen is lost for good.
_LIVE_PATROL_SECONDS = TICK_SECONDS / 2
_USE_NOTED_SECONDS = 3600


class App(Source):
    failure_events = FAILURES

    def __init__(self, runtime: Runtime, home: Path, folder: Path, recording: bool) -> None:
        super().__init__(runtime)
        self.folder = folder
        self.changed = Bell()
        self._aliases: dict[str, Source] = {SUBJECT: self}
        self._used_at = 0.0
        self._thread = anyio.CapacityLimiter(1)
        self._substrate = SubstrateReader(folder)
        self._liveness = Liveness()
        self._history = History(Archive.of(home, folder), folder, enabled=recording)
        self._rings = RingRecorder(self._history)
        self._boots = BootRecorder(self._history)
        self._view: View | None = None
        self._events: list[Event] = []
        self._status: SourceStatus | None = None
        self._live = runtime.live(self._load, observer=self._announce)
        self._closed = anyio.Event()
        runtime.start(self._patrol)
        runtime.start(self._hold_history)

    @classmethod
    def of(cls, runtime: Runtime, settings: Settings, folder: Path) -> "App":
        key = (cls, settings.home, folder, settings.history)
        return runtime.store(key, lambda: cls(runtime, settings.home, folder, settings.history))

    @classmethod
    def open(cls, runtime: Runtime, session: Session, folder: Path) -> "App":
        """The app for a client's call."""
        if not session.settings.history:
            cls._end_recording(runtime, session, folder)
        app = cls.of(runtime, session.settings, folder)
        app._note_use()
        return app

    @classmethod
    def _end_recording(cls, runtime: Runtime, session: Session, folder: Path) -> None:
        """A recording outlives the host that began it, so turning history off has to end it."""
        home = session.settings.home
        recorded, unrecorded = ((cls, home, folder, recording) for recording in (True, False))
        is_ended = unrecorded in runtime.stores and recorded not in runtime.stores
        if is_ended or _is_recording_wanted(runtime, folder):
            return
        if isinstance(app := runtime.stores.pop(recorded, None), App):
            app._history.enabled = False
            runtime.start(app.close)
            runtime.feed.lapse(session.project())
        Archive.of(home, folder).pause()

    def known_as(self, subject: str) -> Source:
        """A workspace's host knows the app as `taujs/apps/shop`, and its own host as `taujs`."""
        if subject not in self._aliases:
            self._aliases[subject] = _Alias(self, subject)
        return self._aliases[subject]

    @property
    def view(self) -> View:
        """The one that `look` last gave, or a later one."""
        assert self._view is not None
        return self._view

    async def catch_up(self, progress: Progress) -> NotCovered:
        await self.look()
        return {}

    async def look(self) -> View:
        """The app as it is now."""
        published = await self._refresh()
        if published.problem:
            raise published.problem
        return published.value

    async def read(self, query: Callable[[View], T]) -> T:
        """Run a query on the latest view, in the thread that may use the history."""
        try:
            return await self._in_thread(lambda: query(self.view))
        except Lost:
            await self.look()
            return await self._in_thread(lambda: query(self.view))

    def status(self) -> Sequence[SourceStatus]:
        if self._status is None or self._live.published is None:
            return ()
        return [replace(self._status, reload_ms=round(self._live.published.seconds * 1000, 1))]

    def keeps_daemon(self) -> bool:
        return self._history.enabled and self._view is not None and bool(self._view.live)

    def is_wanted(self, projects: Collection[Path]) -> bool:
        """An app is recorded with no host attached, for as long as it exists."""
        recorded = self._history.enabled and os.path.isdir(self.folder)
        return recorded or any(_overlap(self.folder, project) for project in projects)

    async def close(self) -> None:
        self._live.close()
        self._closed.set()
        self.changed.ring()

    async def _refresh(self) -> Published[View]:
        published = await self._live.current()
        history = self._history
        if self._liveness.is_due() or history.is_lost() or time.time() > history.retry_at:
            self._live.invalidate()
            published = await self._live.current()
        return published

    async def _in_thread(self, work: Callable[[], T]) -> T:
        return await anyio.to_thread.run_sync(work, limiter=self._thread)

    async def _load(self, reader: Reader, _: View | None) -> View:
        try:
            return await self._in_thread(lambda: self._update(reader))
        except Lost:
            return await self._in_thread(lambda: self._update(reader))

    def _update(self, reader: Reader) -> View:
        history, before = self._history, self._view
        if before is None or history.is_lost():
            history.reopen()
            self._rings.start_afresh()
            self._boots.start_afresh()
        substrate, times = self._substrate.read(reader)
        folders = substrate.sound_folders
        arrivals = self._rings.file(folders)
        verdict = self._liveness.judge(folders, times, arrivals.boots)
        live = [marker.boot_id for marker in verdict.live]
        present = self._boots.file(folders, live, arrivals.boots)
        history.save()
        retain(history, present)
        if arrivals.boots and before:
            self._note_use()
        now = (substrate, verdict, history.revision)
        if before and (before.substrate, before.verdict, before.revision) == now:
            return before  # Only a heartbeat: what was worked out from it still holds.
        view = View(self.folder, substrate, times, verdict, history)
        self._events += events_between(before, view, arrivals) if before else ()
        self._view, self._status = view, _status(view)
        return view

    def _announce(self, _: Published[View] | None, after: Published[View]) -> None:
        reload_ms = round(after.seconds * 1000, 1)
        events, self._events = self._events, []
        for event in events:
            for subject, source in self._aliases.items():
                source.publish(replace(event, subject=subject, reload_ms=reload_ms))
        self.changed.ring()

    async def _patrol(self) -> None:
        """Keep looking while something can change unannounced."""
        while not self._closed.is_set():
            patience = 0 if self._liveness.vigilant else self._history.retry_at - time.time()
            with anyio.move_on_after(max(patience, _LIVE_PATROL_SECONDS)) as quiet:
                await self.changed.wait()
            if quiet.cancelled_caught and not self._closed.is_set():
                await self._refresh()

    async def _hold_history(self) -> None:
        """Close the history when the app is closed, or the process ends."""
        try:
            await self._closed.wait()
        finally:
            with anyio.CancelScope(shield=True):
                await self._in_thread(self._history.close)

    def _note_use(self) -> None:
        if self._history.enabled and time.time() - self._used_at > _USE_NOTED_SECONDS:
            self._used_at = time.time()
            self._history.archive.note_use()


class _Alias(Source):
    """An app under another subject, with a scope of its own for the events that bear that one."""

    failure_events = FAILURES

    def __init__(self, app: App, subject: str) -> None:
        super().__init__(app.runtime)
        self._app, self._subject = app, subject

    async def catch_up(self, progress: Progress) -> NotCovered:
        return await self._app.catch_up(progress)

    def status(self) -> Sequence[SourceStatus]:
        rows = self._app.status()
        return [replace(row, stamp=replace(row.stamp, subject=self._subject)) for row in rows]


def _is_recording_wanted(runtime: Runtime, folder: Path) -> bool:
    """Whether a client that has the app's tools, and history on, is still attached."""
    return any(
        session.settings.history
        and session.root is not None
        and _overlap(folder, session.root)
        and (session.toolsets is None or SUBJECT in session.toolsets)
        for session in runtime.sessions
    )


def _overlap(app: Path, project: Path) -> bool:
    return lies_in(app, [project]) or lies_in(project, [app])


def _status(view: View) -> SourceStatus:
    history = view.history
    servers = [f"{marker.host}:{marker.port}" for marker in view.live.values()]
    details = [f"live on {', '.join(servers)}"] if servers else []
    problem = history.problem
    try:
        declared = view.declared(next(iter(view.live), None))
        stamp = declared.stamp
        details.insert(0, f"{len(declared.graph.document.routes)} routes")
    except Refusal as refusal:
        stamp = Stamp(
            subject=SUBJECT,
            source="files",
            state="stale",
            as_of=timestamp(),
            reason=refusal.message,
        )
        problem = problem if refusal.reason == "nothing_emitted" else refusal.message
    if history.set_aside and not problem:
        problem = f"A damaged history was set aside as {history.set_aside}. You may delete it."
    detail = scrub_text(", ".join([*details, f"history {history.state}"]))
    return SourceStatus(stamp=stamp, place=str(view.app), detail=detail, problem=problem)


async def resume(runtime: Runtime) -> None:
    """Go on recording the apps that an earlier daemon recorded, and expire dormant histories.

    Every history that is kept is upgraded, so that none holds secrets for want of being opened.
    """
    home = runtime.settings.home
    for archive in Archive.all(home):
        folder = archive.app
        if folder and archive.dormant:
            archive.expire()
        elif folder and folder.is_dir() and runtime.settings.history and not archive.paused:
            runtime.start(App.of(runtime, runtime.settings, folder).look)
    await anyio.to_thread.run_sync(upgrade_all, home, abandon_on_cancel=True)
