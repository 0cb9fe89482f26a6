"""Which text each report has, and the texts that are only a few lines."""

from collections.abc import Callable
from typing import Any

from ....stores.base.grouping import grouped
from ....stores.discipline.adoption import AdoptReport, InitReport
from ....stores.discipline.bench import BenchReport
from ....stores.discipline.codemod import CellReport
from ....stores.discipline.conform.gate import ConformReport, FreezeReport
from ....stores.discipline.floor import FloorReport, FloorStep, ProgramReport, TypesReport
from ....stores.discipline.health import HealthReport
from ....stores.discipline.reports import GateReport
from ....stores.discipline.specmap.gate import SpecmapReport
from ....stores.discipline.testing.fastloop import LoopReport
from ....stores.discipline.testing.gate import TestReport
from ....stores.discipline.tripwire import TripwireReport
from ...text.lines import Lines, Styled, block, line, nested, place, warning
from . import conform, specmap, testing
from .phrases import listed, output_lines, unparsed_lines


def report_lines(report: GateReport, _: Any = None) -> Lines:
    if report.ok:
        yield line(Styled(report.message, "good"))
    yield from _details(report)


def step_lines(step: FloorStep, report: GateReport | None) -> Lines:
    """One step of the floor. A program that passed has nothing more to say."""
    head = Styled(f"{step.step} {step.status}", "error" if step.status == "red" else "good")
    if report is None:
        yield line(Styled(head.text, "dim"), step.message and f": {step.message}")
    elif report.ok and isinstance(report, ProgramReport):
        yield line(head)
        yield from nested(_notes(report))
    else:
        yield line(head, f": {report.message}")
        yield from nested(_details(report))


def _details(report: GateReport) -> Lines:
    if render := _DETAILS.get(type(report)):
        yield from render(report)
    yield from _notes(report)


def _notes(report: GateReport) -> Lines:
    return (warning(f"note: {notice}") for notice in report.notices)


def _floor(report: FloorReport) -> Lines:
    for step in sorted(report.steps, key=lambda each: each.status != "red"):
        if step.status != "not-run":
            yield from step_lines(step, report.reports.get(step.step))
    waiting = (step.step for step in report.steps if step.status == "not-run")
    yield from listed("not run, without `keep_going`", waiting)


def _program(report: ProgramReport) -> Lines:
    return output_lines(report.output)


def _types(report: TypesReport) -> Lines:
    return block("\n".join(report.errors))


def _init(report: InitReport) -> Lines:
    yield from listed("wrote", report.written)
    yield from listed("kept", report.kept)


def _adopt(report: AdoptReport) -> Lines:
    yield from listed("findings", (f"{rule} {count:,}" for rule, count in report.findings.items()))
    yield from listed("accepted unparsed", report.unparsed)
    yield from conform.move_lines(report.moved)
    if tests := report.tests:
        yield from testing.found_lines(tests)


def _cell(report: CellReport) -> Lines:
    yield from listed("wrote", report.written)
    others = [each for each in report.drift if not each.subject.startswith(tuple(report.written))]
    yield from specmap.drift_lines(others)


def _tripwire(report: TripwireReport) -> Lines:
    for debt in report.fired:
        yield line(Styled(debt.id, "name"), f" {debt.severity} {debt.disposition}: {debt.title}")
        for pattern, touched in grouped(debt.hits, lambda each: each.pattern).items():
            yield from nested(listed(pattern, (each.path for each in touched)))
        yield from nested(listed("to judge yourself", debt.other_wires))


def _health(report: HealthReport) -> Lines:
    lengths = report.health.file_length
    for label, files in (("over", lengths.over_budget), ("near", lengths.danger_band)):
        sizes = (f"{each.file} {each.lines:,}" for each in files)
        yield from listed(f"{label} {lengths.budget:,} lines", sizes)
    yield from unparsed_lines(report.health.unparsed)
    named = ", which names the orphans" if report.health.orphan_backlog else ""
    yield line("Wrote ", place(report.out), f"{named}.")


def _bench(report: BenchReport) -> Lines:
    measured = report.bench
    for case in measured.cases:
        if not case.agree:
            yield warning(f"differs: {case.name} expected {case.expected}, got {case.got}")
    yield line(
        f"cold {measured.cold_init_ms:,.0f} ms, median {measured.validate_p50_ms:,.1f} ms, "
        f"p95 {measured.validate_p95_ms:,.1f} ms"
    )


_DETAILS: dict[type[GateReport], Callable[[Any], Lines]] = {
    AdoptReport: _adopt,
    BenchReport: _bench,
    CellReport: _cell,
    ConformReport: conform.check_lines,
    FloorReport: _floor,
    FreezeReport: conform.freeze_lines,
    HealthReport: _health,
    InitReport: _init,
    LoopReport: testing.loop_lines,
    ProgramReport: _program,
    SpecmapReport: specmap.specmap_lines,
    TestReport: testing.gate_lines,
    TripwireReport: _tripwire,
    TypesReport: _types,
}
