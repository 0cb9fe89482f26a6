"""Running each cell's tests alone, against a budget of time."""

import time

from msgspec import Struct

from ...base.refusal import Refusal
from ...base.text import counted, nearest, quoted
from ..policy import CONFORM_POLICY
from ..project import Project
from ..reports import GateReport, ProgramOutput, verdict
from ..tree import joined
from .gate import FailedTest, failure_of, tally
from .runner import run_tests

DEFAULT_BUDGET_SECONDS = 60


class CellRun(Struct, frozen=True, omit_defaults=True):
    cell: str
    ok: bool
    seconds: float
    over_budget: bool
    counts: dict[str, int]
    fault: str | None = None
    failures: tuple[FailedTest, ...] = ()
    output: tuple[ProgramOutput, ...] = ()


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
    scope = project.scope()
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
    return LoopReport(
        ok=outcome.ok,
        reason=outcome.reason,
        message=outcome.message,
        notices=(overrun,) if overrun and not enforce_budget else (),
        budget_secs=budget_secs,
        cells=runs,
    )


async def run_cell(
    project: Project, folder: str, budget: float, limit: float, *, quietly: bool = False
) -> CellRun:
    """`quietly` leaves out the output of a run that passed."""
    name = folder.rpartition("/")[2]
    project.progress(f"testing cell {name}")
    began = time.perf_counter()
    run = await run_tests(project, [folder], limit)
    seconds = time.perf_counter() - began
    failures = tuple(map(failure_of, run.having("failed")))
    fault = " ".join(run.faults or ([] if run.results else ["The cell has no test.", *run.notices]))
    ok = not (fault or failures)
    output = () if ok and quietly else tuple(run.output)
    over_budget = seconds > budget
    return CellRun(
        name, ok, round(seconds, 2), over_budget, tally(run), fault or None, failures, output
    )


def no_cells_dir() -> Refusal:
    remedy = f'Add `cells_dir = "src/cells"` under [typescript] in {CONFORM_POLICY}.'
    return Refusal("no_cells_dir", f"The project does not say where its cells are. {remedy}")
