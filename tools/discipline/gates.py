"""The tools that give a verdict."""

from typing import Annotated

from msgspec import Meta

from ...stores.discipline import floor as floors
from ...stores.discipline import tripwire as tripwires
from ...stores.discipline.conform import gate as conform
from ...stores.discipline.conform.ratchet import DEFAULT_BASELINE
from ...stores.discipline.project import TIME_LIMIT_SECONDS
from ...stores.discipline.reports import GateReport
from ...stores.discipline.specmap import gate as specmap
from ...stores.discipline.testing import fastloop
from ...stores.discipline.testing import gate as tests
from ..call import Call
from ..declaration import Red, about, tool
from .projects import OfProject, answer
from .text.reports import report_lines

TimeLimit = Annotated[int, Meta(ge=1, le=86_400)]


class Floor(OfProject, frozen=True, kw_only=True):
    keep_going: bool = False
    timeout_secs: TimeLimit = TIME_LIMIT_SECONDS


@tool("Run every gate", text=report_lines, writes=True)
async def floor(call: Call, arguments: Floor) -> GateReport | Red[GateReport]:
    """Run prettier, tsc, tests, eslint, conform, specmap and the test gate: one verdict. Slow."""
    return await answer(
        call,
        arguments.project,
        lambda project: floors.floor(
            project, keep_going=arguments.keep_going, seconds=arguments.timeout_secs
        ),
    )


class ConformCheck(OfProject, frozen=True, kw_only=True):
    scope: Annotated[str | None, about("Path prefix")] = None
    baseline: str = DEFAULT_BASELINE


@tool("Check structure", text=report_lines, writes=True)
async def conform_check(call: Call, arguments: ConformCheck) -> GateReport | Red[GateReport]:
    """Find type escapes, imports past a seam and other breaches that are not in the baseline."""
    return await answer(
        call,
        arguments.project,
        lambda project: conform.conform_check(
            project, scope=arguments.scope, baseline=arguments.baseline
        ),
    )


@tool("Check spec citations", text=report_lines)
async def specmap_check(call: Call, arguments: OfProject) -> GateReport | Red[GateReport]:
    """Check that specmap.json is current and that every export cites the spec."""
    return await answer(call, arguments.project, specmap.specmap_check)


class TestGate(OfProject, frozen=True, kw_only=True):
    baseline: str = tests.DEFAULT_TESTS_BASELINE
    timeout_secs: TimeLimit = TIME_LIMIT_SECONDS


@tool("Judge the tests", text=report_lines, writes=True)
async def test_gate(call: Call, arguments: TestGate) -> GateReport | Red[GateReport]:
    """Run the project's tests, and judge them by the tests baseline. Slow."""
    return await answer(
        call,
        arguments.project,
        lambda project: tests.gate_tests(
            project, baseline=arguments.baseline, seconds=arguments.timeout_secs
        ),
    )


class Tripwire(OfProject, frozen=True, kw_only=True):
    base: Annotated[str | None, about("Also count commits since this revision")] = None
    debt: str = tripwires.DEFAULT_DEBT_REGISTRY


@tool("Find touched debts", text=report_lines)
async def tripwire(call: Call, arguments: Tripwire) -> GateReport | Red[GateReport]:
    """List the recorded debts whose files have changed in git."""
    return await answer(
        call,
        arguments.project,
        lambda project: tripwires.tripwire(project, base=arguments.base, debt=arguments.debt),
    )


class FastLoop(OfProject, frozen=True, kw_only=True):
    cell: Annotated[str | None, about("Default: all")] = None
    budget_secs: Annotated[int, Meta(ge=0, le=86_400)] = fastloop.DEFAULT_BUDGET_SECONDS
    enforce_budget: bool = False


@tool("Test a cell", text=report_lines, writes=True)
async def fast_loop(call: Call, arguments: FastLoop) -> GateReport | Red[GateReport]:
    """Run a cell's tests alone, timed. It does not type-check: tcg_diagnostics does."""
    return await answer(
        call,
        arguments.project,
        lambda project: fastloop.fast_loop(
            project,
            cell=arguments.cell,
            budget_secs=arguments.budget_secs,
            enforce_budget=arguments.enforce_budget,
        ),
    )
