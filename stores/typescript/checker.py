"""Checking whole projects, a slice at a time, and keeping the timeline of their errors."""

import time
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path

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
        return await self._supervisor.call(lambda child: self._check_saved(child, project, report))

    async def try_out(
        self,
        overlays: Overlays,
        *,
        project: str | None = None,
        dependants: Sequence[str] = (),
        recorded: bool = True,
        report: Progress | None = None,
    ) -> tuple[Verdict, Verdict]:
        """The verdicts without and with some unsaved text, on a project and these others.

        Unless `recorded` is off, the project's saved errors join their timeline.
        """
        call = self._supervisor.call
        saved = _Question(project, dependants)
        before = await self.check(project=project, report=report) if recorded else None
        if before is None or dependants:
            before = await call(lambda child: self._verdict(child, saved, NO_TEXT, report))
        # The same text again, as when a dry run is applied, takes up the last trial's work.
        trial = replace(saved, trial=hash(frozenset(overlays.items())) % 2**52)
        async with self._supervisor.trying:
            return before, await call(lambda child: self._verdict(child, trial, overlays, report))

    async def keep_trial(self) -> None:
        """Say that the text last tried has been saved. It spares work, and changes no verdict."""
        await self._supervisor.in_background(
            lambda child: child.ask(self._root, "keepTrial", {}, NO_TEXT, None)
        )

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
