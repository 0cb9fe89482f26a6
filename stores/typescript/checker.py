"""Checking whole projects, a slice at a time, and keeping the timeline of their errors."""

import itertools
import time
from collections.abc import Awaitable, Callable

import anyio

from ..base.source import Source
from ..base.worker import Progress
from .child import OracleChild
from .model import NO_TEXT, CheckProgress, Overlays, Verdict
from .supervisor import Supervisor
from .timeline import Timeline

Pause = Callable[[], Awaitable[None]]


class Checker:
    def __init__(self, supervisor: Supervisor, source: Source) -> None:
        self._supervisor = supervisor
        self._source = source
        self._timelines: dict[str | None, Timeline] = {}
        self._trials = itertools.count()
        self._trying = anyio.Lock()

    async def check(
        self,
        overlays: Overlays = NO_TEXT,
        *,
        project: str | None = None,
        report: Progress | None = None,
    ) -> Verdict:
        """What `tsc --noEmit` would report. A verdict on the saved files joins their timeline."""
        call = self._supervisor.call
        if not overlays:
            return await call(lambda child: self._check_saved(child, project, report))
        # The process keeps the work of one trial between its slices.
        async with self._trying:
            params = {"project": project, "trial": next(self._trials)}
            return await call(lambda child: _verdict(child, params, overlays, report))

    async def check_in_background(self) -> None:
        """Bring the timeline up to date, giving way to every call."""
        supervisor = self._supervisor
        await supervisor.in_background(
            lambda child: self._check_saved(child, None, pause=supervisor.quiet)
        )

    def timeline(self, project: str | None = None) -> Timeline:
        if project not in self._timelines:
            subject = "typescript" if project is None else f"typescript/{project}"
            self._timelines[project] = Timeline(self._source, subject)
        return self._timelines[project]

    async def _check_saved(
        self,
        child: OracleChild,
        project: str | None,
        report: Progress | None = None,
        pause: Pause | None = None,
    ) -> Verdict:
        began = time.perf_counter()
        verdict = await _verdict(child, {"project": project}, NO_TEXT, report, pause)
        self.timeline(project).record(verdict, time.perf_counter() - began)
        return verdict


async def _verdict(
    child: OracleChild,
    params: object,
    overlays: Overlays,
    report: Progress | None,
    pause: Pause | None = None,
) -> Verdict:
    while True:
        state = (await child.ask("check", params, overlays, Verdict | CheckProgress)).result
        if isinstance(state, Verdict):
            return state
        if report:
            report(f"checking {state.config}", state.done, state.total)
        if pause:
            await pause()
