"""Following a project's ecmarkup warnings, from the first call that asks for them."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import anyio
import msgspec

from ....watchers.footprint import Reader
from ....watchers.live import Published
from ...base.events import Event
from ...base.problems import Inspection, Problem, pair
from ...base.runtime import Runtime, SourceStatus
from ...base.source import NotCovered, Source
from ...base.stamp import Stamp, timestamp
from ...base.text import clip, counted
from ...base.worker import Progress
from ..builds import Build
from .run import FATAL, Finding, builds_to_run, installed_ecmarkup, lint

SUBJECT = "lint"

#: ECMA-262 takes a minute to lint, which the feed's other sources should not wait for.
_FEED_PATIENCE_SECONDS = 10
_MOST_SHOWN = 10
_MOST_LISTED = 25


class Report(msgspec.Struct, frozen=True):
    version: str
    """That of ecmarkup."""
    builds: Sequence[Build]
    findings: Sequence[Finding]
    standing: Sequence[Finding]
    """With those last seen in a document on which ecmarkup now stops before it finds any."""

    @property
    def is_complete(self) -> bool:
        return all(finding.rule != FATAL for finding in self.findings)


class Linter(Source):
    def __init__(self, runtime: Runtime, root: Path) -> None:
        super().__init__(runtime)
        self._root = root
        self._env: Mapping[str, str] = {}
        """That of the latest caller."""
        self._live = runtime.live(self._load, observer=self._observe)
        self._first: Sequence[Problem] | None = None
        """What the first run found. Until there is one, nothing is followed."""
        self._is_running = False

    @classmethod
    def of(cls, runtime: Runtime, root: Path, env: Mapping[str, str]) -> "Linter":
        linter = runtime.store((cls, root), lambda: cls(runtime, root))
        linter._env = env
        return linter

    def retry_if_stopped(self) -> None:
        """What stopped ecmarkup may be in no file: another host's Node, or half an install."""
        if (published := self._live.published) and not published.value.is_complete:
            self._live.invalidate()

    async def current(self, progress: Progress) -> tuple[Published[Report], Stamp]:
        """The warnings on the files as they are now. From here on, saves are followed."""
        progress("running ecmarkup", None, None)
        published = await self._live.current()
        return published, _stamp(published)

    async def catch_up(self, progress: Progress) -> NotCovered:
        if self._first is None:
            return {SUBJECT: "Call spec_lint, or run `groundwire watch --lint`."}
        with anyio.move_on_after(_FEED_PATIENCE_SECONDS):
            await self.current(progress)
        return {}

    async def inspect(self, progress: Progress) -> Sequence[Inspection]:
        if self._first is None:
            return ()
        published, _ = await self.current(progress)
        if published.problem:
            raise published.problem.with_traceback(None)
        report = published.value
        stopped = "ecmarkup stops early, so its other warnings are not looked for."
        inspection = Inspection(
            noun="ecmarkup warning",
            folder=self._root,
            problems=[_problem(finding) for finding in report.standing],
            tool="spec_lint",
            first_seen=self._first,
            masks=frozenset(() if report.is_complete else (stopped,)),
        )
        return [inspection]

    def status(self) -> list[SourceStatus]:
        published = self._live.published
        if published is None:
            return []
        stamp = _stamp(published)
        if self._is_running:
            stamp = msgspec.structs.replace(stamp, state="stale", reason="ecmarkup is running")
        row = SourceStatus(
            stamp=stamp,
            place=str(self._root),
            detail=counted(len(published.value.findings), "warning"),
            reload_ms=round(published.seconds * 1000, 1),
            problem=published.problem and str(published.problem),
        )
        return [row]

    def is_wanted(self, projects: Collection[Path]) -> bool:
        return self._root in projects

    async def close(self) -> None:
        self._live.close()

    async def _load(self, reader: Reader, before: Report | None) -> Report:
        builds = builds_to_run(reader, self._root)
        ecmarkup = installed_ecmarkup(reader, self._root)
        found: list[Finding] = []
        self._is_running = True
        try:
            for build in builds:
                found += await lint(reader, self._root, ecmarkup, build, self._env)
        finally:
            self._is_running = False
        found = sorted(set(found), key=_place)
        report = Report(ecmarkup.version, builds, found, found)
        if before is None or report.is_complete:
            return report
        hidden = (one for one in before.standing if one.rule != FATAL)
        return msgspec.structs.replace(report, standing=sorted({*found, *hidden}, key=_place))

    def _observe(self, before: Published[Report] | None, after: Published[Report]) -> None:
        if before is None:
            self._first = [_problem(finding) for finding in after.value.findings]
            return
        if after.problem and str(after.problem) != str(before.problem):
            summary = f"could not be run: {clip(str(after.problem), 300)}"
            self.publish(Event(subject=SUBJECT, kind="lint_failed", summary=summary, trouble=True))
        elif event := _event(before.value.standing, after.value.standing):
            self.publish(msgspec.structs.replace(event, reload_ms=round(after.seconds * 1000, 1)))


def _stamp(published: Published[Report]) -> Stamp:
    version, as_of = published.value.version, timestamp(published.modified)
    stamp = Stamp(subject=SUBJECT, source="compiler", state="live", revision=version, as_of=as_of)
    return stamp.despite(published.problem)


def _place(finding: Finding) -> tuple[str, int, int, str]:
    return finding.file, finding.line or 0, finding.column or 0, finding.message


def _problem(finding: Finding) -> Problem:
    return Problem(
        file=finding.file,
        line=finding.line or 0,
        message=finding.message,
        code=finding.rule or "",
        identity=f"{finding.clause} {finding.message}",
        source=finding.source,
    )


def _event(before: Sequence[Finding], after: Sequence[Finding]) -> Event | None:
    """A warning that has only moved is no news."""
    likenesses = (_with_its_line, _in_its_clause)
    partners = pair(before, after, likenesses)
    new = [finding for at, finding in enumerate(after) if at not in partners]
    kept = set(partners.values())
    fixed = [finding for at, finding in enumerate(before) if at not in kept]
    if not (new or fixed):
        return None
    told = [counted(len(new), "new warning")] if new else []
    told += [f"{len(fixed):,} fixed"] if fixed else []
    rows = [*(f"+ {_told(one)}" for one in new), *(f"- {_told(one)}" for one in fixed)]
    return Event(
        subject=SUBJECT,
        kind="warnings_changed",
        summary=f"{', '.join(told)}; {f'{len(after):,} in all' if after else 'none left'}",
        trouble=bool(new),
        details={
            "new": msgspec.to_builtins(new[:_MOST_LISTED]),
            "new_total": len(new),
            "fixed_total": len(fixed),
            "total": len(after),
        },
        diff=tuple(rows[:_MOST_SHOWN]),
    )


def _with_its_line(finding: Finding) -> object:
    return finding.file, finding.message, finding.source


def _in_its_clause(finding: Finding) -> object:
    return finding.file, finding.message, finding.clause


def _told(finding: Finding) -> str:
    line = f":{finding.line}" if finding.line else ""
    clause = f" #{finding.clause}" if finding.clause else ""
    return f"{finding.file}{line}{clause}: {finding.message}"
