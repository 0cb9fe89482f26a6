"""A folder of ecmarkup source, kept fresh.

A checkout is *loaded* while it is in the edition cache or a call is waiting for it: then a save is
parsed. Otherwise its files are only surveyed, which is enough to say that they changed.
"""

from collections.abc import Mapping
from pathlib import Path

import anyio
from msgspec.structs import replace

from ....watchers.footprint import Reader
from ....watchers.live import Published
from ...base.git import NoAnswer
from ...base.git_live import GitLive
from ...base.runtime import SourceStatus
from ...base.source import Source
from ...base.text import counted
from ..snapshot import Snapshot
from .edition import Outline
from .edition_cache import EditionCache
from .events import CheckoutState, events_between
from .loader import Loader


class Checkout:
    def __init__(self, source: Source, folder: Path, subject: str) -> None:
        """Its events are published as those of `source`."""
        self.folder = folder
        self._source = source
        self._runtime = runtime = source.runtime
        self._editions = EditionCache.of(runtime)
        self._loader = Loader(runtime, folder, subject)
        self._state = GitLive(
            runtime, folder, self._load, git_failed=_lacks_head, observer=self._observe
        )
        self._outline = GitLive(
            runtime, folder, self._load_outline, git_failed=lambda o: o.git_failed, watched=False
        )
        self._callers = 0

    async def open(self, env: Mapping[str, str]) -> tuple[Snapshot, CheckoutState]:
        """The document as it is now, or as it last parsed with a stamp that says so."""
        if not self._is_loaded():
            self._state.live.invalidate()
        self._callers += 1
        try:
            state = await self.current(env)
            snapshot = state.parsed()
            if isinstance(state.git_problem, NoAnswer):
                raise state.git_problem.with_traceback(None)
            self._editions.keep(self, self._unload)
            return snapshot, state
        finally:
            self._callers -= 1
            self._unload()

    async def current(self, env: Mapping[str, str]) -> CheckoutState:
        """Bring the checkout up to date as it is, loaded or not, so that its events are told."""
        published = await self._state.current(env)
        state, problem = published.value, published.problem
        if problem is None:
            return state
        return replace(state, problem=problem, stamp=state.stamp.despite(problem))

    async def outline(self, env: Mapping[str, str]) -> Outline:
        """This evicts nothing, and parses only what no process has parsed before."""
        published = await self._outline.current(env)
        outline, problem = published.value, published.problem
        return replace(outline, stamp=outline.stamp.despite(problem)) if problem else outline

    def close(self) -> None:
        self._state.live.close()
        self._editions.forget(self)

    def status(self) -> SourceStatus | None:
        published = self._state.live.published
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
        return self._callers > 0 or self in self._editions

    def _unload(self) -> None:
        published = self._state.live.published
        if not self._is_loaded() and (published is None or published.value.snapshot):
            self._state.live.invalidate()
            self._runtime.start(self._state.live.current)

    async def _load(
        self, reader: Reader, before: CheckoutState | None, env: Mapping[str, str]
    ) -> CheckoutState:
        if not self._is_loaded():
            return await anyio.to_thread.run_sync(self._loader.survey, reader, before)
        return await self._loader.read(reader, before, env)

    async def _load_outline(
        self, reader: Reader, _: Outline | None, env: Mapping[str, str]
    ) -> Outline:
        return await self._loader.outline(reader, env)

    def _observe(
        self, before: Published[CheckoutState] | None, after: Published[CheckoutState]
    ) -> None:
        if before and before.value is not after.value:
            for event in events_between(before.value, after.value):
                reload_ms = round(after.seconds * 1000, 1) if after.value.snapshot else None
                self._source.publish(replace(event, reload_ms=reload_ms))


def _lacks_head(state: CheckoutState) -> bool:
    return state.git_problem is not None
