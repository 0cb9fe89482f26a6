"""A folder of ecmarkup source, kept fresh.

A checkout is *loaded* while it is on the shelf or a call is waiting for it: then a save is parsed.
Otherwise its files are only surveyed, which is enough to say that they changed.
"""

from collections.abc import Mapping
from pathlib import Path

import anyio
from msgspec.structs import replace

from ....watchers.footprint import Reader
from ....watchers.live import Published
from ...base.runtime import Runtime, SourceStatus
from ...base.text import counted
from ..snapshot import Snapshot
from .edition import Outline
from .events import State, events_between
from .loader import Loader
from .shelf import Shelf


class Checkout:
    def __init__(
        self, runtime: Runtime, folder: Path, subject: str, scope: Path, env: Mapping[str, str]
    ) -> None:
        """Its events are published under `scope`, and git is run with `env`."""
        self.folder = folder
        self._runtime = runtime
        self._scope = scope
        self._shelf = Shelf.of(runtime)
        self._loader = Loader(runtime, folder, subject, env)
        self._live = runtime.live(self._load, observer=self._observe)
        self._outline = runtime.live(self._load_outline, watchable=None)
        self._callers = 0

    async def open(self) -> tuple[Snapshot, State]:
        """The document as it is now, or as it last parsed with a stamp that says so."""
        if not self._is_loaded():
            self._live.invalidate()
        self._callers += 1
        try:
            state = await self.current()
            snapshot = state.parsed()
            self._shelf.keep(self, self._unload)
            return snapshot, state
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
        outline, problem = published.value, published.problem
        return replace(outline, stamp=outline.stamp.despite(problem)) if problem else outline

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
            detail=counted(len(state.snapshot.clauses), "clause")
            if state.snapshot
            else "not loaded",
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
            return await anyio.to_thread.run_sync(self._loader.survey, reader, before)
        return await self._loader.read(reader, before)

    async def _load_outline(self, reader: Reader, _: Outline | None) -> Outline:
        return await self._loader.outline(reader)

    def _observe(self, before: Published[State] | None, after: Published[State]) -> None:
        if before and before.value is not after.value:
            for event in events_between(before.value, after.value):
                reload_ms = round(after.seconds * 1000, 1) if after.value.snapshot else None
                self._runtime.feed.publish(self._scope, replace(event, reload_ms=reload_ms))
