"""The floor: seven checks in a fixed order, and one verdict."""

import os
import re
import shlex
import time
from collections.abc import Awaitable, Callable
from typing import Literal

import anyio.to_thread
from msgspec import Struct
from msgspec.structs import replace

from ..base.refusal import Refusal
from ..base.text import counted
from ..typescript.timeline import headline
from .conform.gate import conform_check
from .conform.scope import ConformScope
from .policy import StepName
from .project import TIME_LIMIT_SECONDS, Project
from .reports import GateReport, ProgramOutput
from .sources import named_briefly
from .specmap.gate import specmap_check
from .testing.gate import TestReport, judge_run, read_tests_baseline, run_whole_suite
from .tsconfig import is_single_project

_FIX = "Fix what it reports."
# `--listFiles` prints whole paths, where diagnostics have relative ones and a position.
_LISTED = re.compile(rb"(?:/|bundled:).*\.\w+\r?$")


class FloorStep(Struct, frozen=True, omit_defaults=True):
    step: StepName
    status: Literal["green", "red", "disabled", "skipped", "not-run"]
    message: str | None = None
    seconds: float | None = None


class FloorReport(GateReport, frozen=True, kw_only=True):
    failed: list[StepName]
    steps: list[FloorStep]
    #: Each step's own answer. The red ones come first, since a long answer is cut at its end.
    reports: dict[StepName, GateReport]


class ProgramReport(GateReport, frozen=True, kw_only=True):
    output: list[ProgramOutput]


class TypesReport(GateReport, frozen=True, kw_only=True):
    errors: list[str]


class _Checks:
    """Each check gives a report, or None where it does not apply."""

    def __init__(self, project: Project, scope: ConformScope, seconds: float) -> None:
        self._project = project
        self._scope = scope
        self._seconds = seconds
        self._suite: TestReport | None = None

    async def prettier(self) -> GateReport:
        roots = self._roots()
        remedy = f"Run `npx prettier --write {shlex.join(roots)}`."
        return await self._run(self._project.program("prettier"), "--check", *roots, remedy=remedy)

    async def tsc(self) -> GateReport:
        if is_single_project(self._scope.tree):
            return await self._plain_tsc()
        # Plain `tsc` passes a config that only has references, and `tsc --build` writes files.
        checked = await self._project.oracle.checker.check()
        if not checked.is_configured:
            raise Refusal(
                "no_tsconfig", "There is no tsconfig.json. Create one with `npx tsc --init`."
            )
        errors = [headline(each) for each in checked.diagnostics if each.category == "error"]
        message = f"{counted(len(errors), 'type error')} across the project's configs."
        gaps = tuple(gap.sentence for gap in (*checked.stops, *checked.gaps))
        reason = "type_errors" if errors else None
        return TypesReport(
            ok=not errors, reason=reason, message=message, notices=gaps, errors=errors
        )

    async def tests(self) -> GateReport:
        report = await self._judged_suite()
        if report.reason != "unexpectedly_passing":
            return report
        return replace(report, ok=True, reason=None, message="No test newly fails.")

    async def eslint(self) -> GateReport:
        return await self._run(self._project.program("eslint"), *self._roots())

    async def conform(self) -> GateReport:
        return await conform_check(self._project)

    async def specmap(self) -> GateReport:
        return await specmap_check(self._project)

    async def test_gate(self) -> GateReport | None:
        if read_tests_baseline(self._project) is None:
            return None
        shown = self._suite is not None
        report = await self._judged_suite()
        return (
            GateReport(ok=report.ok, reason=report.reason, message=report.message)
            if shown
            else report
        )

    async def _judged_suite(self) -> TestReport:
        if self._suite is None:
            entries = read_tests_baseline(self._project) or []
            self._suite = judge_run(await run_whole_suite(self._project, self._seconds), entries)
        return self._suite

    async def _plain_tsc(self) -> GateReport:
        """It also lists what it read, which shows the sources that no tsconfig includes."""
        argv = [self._project.program("tsc", "typescript"), "--noEmit"]
        finished = await self._project.run_unabridged([*argv, "--listFiles"], self._seconds)
        rows = finished.stdout.splitlines(keepends=True)
        read = {os.path.realpath(os.fsdecode(row.rstrip())) for row in rows if _LISTED.match(row)}
        said = b"".join(row for row in rows if not _LISTED.match(row))
        report = self._judged(self._project.output_of(argv, replace(finished, stdout=said)))
        if not report.ok:
            return report
        tree, sources = self._scope.tree, await anyio.to_thread.run_sync(self._scope.sources)
        unread = [f for f in sources.files if os.path.realpath(tree.absolute(f)) not in read]
        if not unread:
            return report
        notice = (
            f"tsconfig.json leaves out {counted(len(unread), 'source file')}, whose types went "
            f"unchecked: {named_briefly(unread)}. Widen its `include` to check them."
        )
        return replace(report, notices=(notice,))

    def _roots(self) -> list[str]:
        if roots := self._scope.roots():
            return [f"./{root}" if root.startswith("-") else root for root in roots]
        raise self._scope.no_sources()

    async def _run(self, *argv: str, remedy: str = _FIX) -> GateReport:
        return self._judged(await self._project.run(argv, self._seconds), remedy)

    def _judged(self, output: ProgramOutput, remedy: str = _FIX) -> GateReport:
        ok = output.exit_code == 0 and not output.timed_out
        message = f"Exited with status {output.exit_code}."
        if output.timed_out:
            message = f"Stopped after {self._seconds:g} s. Raise `timeout_secs` if it needs longer."
        elif not ok:
            message += f" {remedy}"
        return ProgramReport(
            ok=ok, reason=None if ok else "failed", message=message, output=[output]
        )


_STEPS: dict[StepName, Callable[[_Checks], Awaitable[GateReport | None]]] = {
    "prettier": _Checks.prettier,
    "tsc": _Checks.tsc,
    "tests": _Checks.tests,
    "eslint": _Checks.eslint,
    "conform": _Checks.conform,
    "specmap": _Checks.specmap,
    "test-gate": _Checks.test_gate,
}


async def floor(
    project: Project,
    *,
    keep_going: bool = False,
    seconds: float = TIME_LIMIT_SECONDS,
    on_step: Callable[[FloorStep, GateReport | None], None] = lambda _step, _report: None,
) -> FloorReport:
    scope = await project.scope()
    disabled = {each.step: each.reason for each in scope.typescript.floor_disable}
    checks = _Checks(project, scope, seconds)
    steps: list[FloorStep] = []
    reports: dict[StepName, GateReport] = {}
    for name in _STEPS:
        if name in disabled:
            steps.append(FloorStep(name, "disabled", disabled[name]))
        elif _named(steps, "red") and not keep_going:
            steps.append(FloorStep(name, "not-run"))
        else:
            project.progress(f"floor: {name}")
            began = time.perf_counter()
            if report := await _take(name, checks):
                reports[name], took = report, round(time.perf_counter() - began, 2)
                steps.append(FloorStep(name, "green" if report.ok else "red", seconds=took))
            else:
                steps.append(FloorStep(name, "skipped", "There is no tests baseline."))
        on_step(steps[-1], reports.get(name))

    failed = _named(steps, "red")
    green = f"The floor is green: {counted(len(_named(steps, 'green')), 'step')} ran"
    return FloorReport(
        ok=not failed,
        reason="floor_red" if failed else None,
        message=f"The floor is red at {', '.join(failed)}."
        if failed
        else f"{green}, {len(disabled)} disabled.",
        failed=failed,
        steps=steps,
        reports=dict(sorted(reports.items(), key=lambda each: each[1].ok)),
    )


async def _take(name: StepName, checks: _Checks) -> GateReport | None:
    try:
        return await _STEPS[name](checks)
    except Refusal as refusal:
        return GateReport(ok=False, reason=refusal.reason, message=refusal.message)


def _named(steps: list[FloorStep], status: str) -> list[StepName]:
    return [step.step for step in steps if step.status == status]
