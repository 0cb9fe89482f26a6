"""Running each cell's tests alone, against a budget of time."""

import time

from msgspec import Struct
from msgspec.structs import replace

from ...base.refusal import Refusal
from ...base.text import counted, nearest, quoted
from ..policy import CONFORM_POLICY
from ..project import Project
from ..reports import GateReport, ProgramOutput, verdict
from ..tree import joined
from .gate import FailedTests, failed_tests, tally
from .run import TestRun, UnrunFiles, run_tests

DEFAULT_BUDGET_SECONDS = 60


class CellRun(Struct, frozen=True, omit_defaults=True):
    cell: str
    ok: bool
    seconds: float
    over_budget: bool
    counts: dict[str, int]
    fault: str | None = None
    failures: FailedTests | None = None
    output: tuple[ProgramOutput, ...] = ()
    unrun_files: tuple[UnrunFiles, ...] = ()
    notices: tuple[str, ...] = ()


class LoopReport(GateReport, frozen=True, kw_only=True):
    budget_secs: int
    cells: list[CellRun]


async def fast_loop(
    project: Project,
    *,
    cell: str | None = None,
    budget_secs: int = DEFAULT_BUDGET_SECONDS,
    enforce_budget: bool = False,
) -> LoopReport:
    scope = await project.scope()
    folder, names = scope.typescript.cells_dir, scope.cell_names()
    if folder is None:
        raise no_cells_dir()
    if not names:
        raise Refusal("no_cells", f"{folder} holds no cell. `codemod_add_cell` makes one.")
    if cell is not None and cell not in names:
        message = f"{folder} has no cell {quoted(cell)}."
        raise Refusal("no_such_cell", message, suggestions=nearest(cell, names) or names)

    limit = budget_secs if enforce_budget else max(5 * budget_secs, DEFAULT_BUDGET_SECONDS)
    runs = [
        await run_cell(project, joined(folder, name), budget_secs, limit, quietly=cell is None)
        for name in (names if cell is None else [cell])
    ]
    slow = ", ".join(run.cell for run in runs if run.over_budget)
    overrun = f"Over the budget of {budget_secs} s: {slow}." if slow else None
    red = ", ".join(run.cell for run in runs if not run.ok)
    outcome = verdict(
        {
            "over_budget": overrun if enforce_budget else None,
            "red_cells": red and f"Red: {red}. Fix the code or the tests.",
        },
        f"The tests of {counted(len(runs), 'cell')} passed.",
    )
    notices = [overrun] if overrun and not enforce_budget else []
    notices += (notice for run in runs for notice in run.notices)
    return LoopReport(
        ok=outcome.ok,
        reason=outcome.reason,
        message=outcome.message,
        notices=tuple(dict.fromkeys(notices)),
        budget_secs=budget_secs,
        cells=[replace(run, notices=()) for run in runs],
    )


async def run_cell(
    project: Project,
    folder: str,
    budget: float,
    limit: float,
    *,
    quietly: bool = False,
    logs: bool = True,
) -> CellRun:
    """`quietly` leaves out the output of a run that passed. Without `logs` it writes no file."""
    name = folder.rpartition("/")[2]
    project.progress(f"testing cell {name}")
    began = time.perf_counter()
    run = await run_tests(project, limit, folder=folder, log=f"tests-{name}" if logs else None)
    seconds = time.perf_counter() - began
    failures, fault = failed_tests(run.having("failed")), _fault(run)
    ok = not (fault or failures)
    return CellRun(
        cell=name,
        ok=ok,
        seconds=round(seconds, 2),
        over_budget=seconds > budget,
        counts=tally(run),
        fault=fault,
        failures=failures or None,
        output=() if ok and quietly else tuple(run.output),
        unrun_files=tuple(run.unrun),
        notices=tuple(run.notices),
    )


def _fault(run: TestRun) -> str | None:
    if run.faults or run.unrun or run.ran_a_test:
        return " ".join(run.faults) or run.unrun_message
    return (
        "Every test of the cell is skipped." if run.having("skipped") else "The cell has no test."
    )


def no_cells_dir() -> Refusal:
    remedy = f'Add `cells_dir = "src/cells"` under [typescript] in {CONFORM_POLICY}.'
    return Refusal("no_cells_dir", f"The project does not say where its cells are. {remedy}")
