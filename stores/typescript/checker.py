"""Checking whole projects, a slice at a time, and keeping the timeline of their errors."""

import time
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from ..base.source import Source
from ..base.worker import Progress
from .child import OracleChild
from .gaps import gathered
from .model import NO_TEXT, CheckProgress, Overlays, Verdict
from .supervisor import Supervisor
from .timeline import Timeline

Pause = Callable[[], Awaitable[None]]


class Scope(NamedTuple):
    project: str | None = None
    """None for the whole project."""
    dependants: Sequence[str] = ()


class _Question(Struct, frozen=True, omit_defaults=True):
    project: str | None = None
    dependants: Sequence[str] = ()
    trial: int | None = None


class Checker:
    def __init__(self, supervisor: Supervisor, root: Path, source: Source) -> None:
        self._supervisor = supervisor
        self._root = root
        self._source = source
        self._timelines: dict[str | None, Timeline] = {}

    async def check(self, *, project: str | None = None, report: Progress | None = None) -> Verdict:
        """What `tsc --noEmit` would report of the saved files. It joins their timeline."""
        return await self._supervisor.call(lambda child: self._record(child, project, report))

    async def check_saved(
        self, scope: Scope, *, recorded: bool = True, report: Progress | None = None
    ) -> Verdict:
        """Unless `recorded` is off, the errors of the scope's main project join their timeline."""
        if recorded:
            verdict = await self.check(project=scope.project, report=report)
            if not scope.dependants:
                return verdict
        question = _Question(*scope)
        return await self._supervisor.call(
            lambda child: self._verdict(child, question, NO_TEXT, report)
        )

    async def try_out(
        self, overlays: Overlays, scope: Scope, *, report: Progress | None = None
    ) -> Verdict:
        """The verdict with some unsaved text."""
        # The same text again, as when a dry run is applied, takes up the last trial's work.
        question = _Question(*scope, trial=hash(frozenset(overlays.items())) % 2**52)
        async with self._supervisor.trying:
            return await self._supervisor.call(
                lambda child: self._verdict(child, question, overlays, report)
            )

    async def keep_trial(self) -> None:
        """Say that the text last tried has been saved. It spares work, and changes no verdict."""
        await self._supervisor.in_background(
            lambda child: child.ask(self._root, "keepTrial", {}, NO_TEXT, None)
        )

    async def check_in_background(self) -> None:
        """Bring the timeline up to date, giving way to every call."""
        supervisor = self._supervisor
        await supervisor.in_background(
            lambda child: self._record(child, None, pause=supervisor.quiet)
        )

    def timeline(self, project: str | None = None) -> Timeline:
        if project not in self._timelines:
            subject = "typescript" if project is None else f"typescript/{project}"
            self._timelines[project] = Timeline(self._source, subject)
        return self._timelines[project]

    async def _record(
        self,
        child: OracleChild,
        project: str | None,
        report: Progress | None = None,
        pause: Pause | None = None,
    ) -> Verdict:
        began = time.perf_counter()
        verdict = await self._verdict(child, _Question(project), NO_TEXT, report, pause)
        self.timeline(project).record(verdict, time.perf_counter() - began)
        return verdict

    async def _verdict(
        self,
        child: OracleChild,
        question: _Question,
        overlays: Overlays,
        report: Progress | None,
        pause: Pause | None = None,
    ) -> Verdict:
        checked = False
        while True:
            answered = await child.ask(
                self._root, "check", question, overlays, Verdict | CheckProgress, checked=checked
            )
            checked = True
            state = answered.result
            if isinstance(state, Verdict):
                beyond = await child.inventory.unchecked(self._root, Path(state.folder))
                return replace(state, gaps=gathered([*state.gaps, *beyond]))
            if report:
                report(f"checking {state.config}", state.done, state.total)
            if pause:
                await pause()
