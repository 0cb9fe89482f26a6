"""A gate's report as a log, for a terminal or a CI run."""

from collections.abc import Iterable, Iterator

import click

from ....stores.base.text import neutral
from ....stores.discipline.adoption import AdoptReport, InitReport
from ....stores.discipline.bench import BenchReport
from ....stores.discipline.codemod import CellReport
from ....stores.discipline.conform.gate import ConformReport, FreezeReport
from ....stores.discipline.floor import ProgramReport, Step, TypesReport
from ....stores.discipline.reports import Output, Report, Unparsed
from ....stores.discipline.specmap.drift import Drift
from ....stores.discipline.specmap.gate import SpecmapReport
from ....stores.discipline.testing.fastloop import LoopReport
from ....stores.discipline.testing.gate import Failure, TestReport
from ....stores.discipline.tripwire import TripwireReport

#: A label and its text. A label in capitals is a cause of a red verdict.
Line = tuple[str, str]

_COLOURS = {"green": "green", "red": "red", "note": "yellow", "warning": "yellow"}


def log_report(report: Report) -> None:
    _log([*_lines(report), ("green" if report.ok else "red", report.message)])


def log_step(step: Step, report: Report | None) -> None:
    took = "" if step.seconds is None else f" ({step.seconds:.1f} s)"
    if report is None:
        _log([(step.status, f"{step.step}: {step.message}" if step.message else step.step)])
    elif report.ok:
        _log([*_notes(report), (step.status, f"{step.step}{took}")])
    else:
        _log([*_lines(report), (step.status, f"{step.step}{took}: {report.message}")])


def _log(lines: Iterable[Line]) -> None:
    for label, text in lines:
        colour = "red" if label.isupper() else _COLOURS.get(label)
        prefix = click.style(f"{label} ", fg=colour, dim=colour is None) if label else ""
        click.echo(prefix + neutral(text), err=True)


def _lines(report: Report) -> Iterator[Line]:
    match report:
        case InitReport():
            yield from (*_each("wrote", report.written), *_each("kept", report.kept))
        case CellReport():
            yield from (*_each("wrote", report.written), *_drift(report.drift))
        case AdoptReport():
            yield from _each("accepted", (*report.findings, *report.orphans))
            yield from _each("accepted unparsed", report.unparsed)
        case ConformReport():
            yield from _conform(report)
        case FreezeReport():
            yield from (*_each("added", report.added), *_each("dropped", report.dropped))
        case SpecmapReport():
            yield from _specmap(report)
        case TestReport():
            yield from _tests(report)
        case LoopReport():
            yield from _cells(report)
        case ProgramReport():
            yield from _output(report.output)
        case TypesReport():
            yield from _each("", report.errors)
        case TripwireReport():
            for debt in report.fired:
                yield "warning", f"{debt.id} ({debt.severity}, {debt.disposition}) {debt.title}"
                yield from _each("  touched", (f"{hit.path} ({hit.pattern})" for hit in debt.hits))
                yield from _each("  not evaluated", debt.other_wires)
        case BenchReport():
            for case in report.bench.cases:
                codes = f"expected {case.expected}, got {case.got}"
                yield (
                    "agrees" if case.agree else "warning",
                    f"{case.name}: {codes}, {case.ms:.0f} ms",
                )
        case _:
            pass
    yield from _notes(report)


def _conform(report: ConformReport) -> Iterator[Line]:
    yield from _unparsed(report.unparsed)
    yield from _each("NEW", (f"{f.rule} {f.file}:{f.line} — {f.message}" for f in report.new))
    yield from _each("no longer fires", report.stale)
    for finding in report.acknowledged:
        yield "acknowledged", f"{finding.file}:{finding.line} {finding.justification}"
    yield from _totals(report.by_rule)


def _specmap(report: SpecmapReport) -> Iterator[Line]:
    yield from (*_unparsed(report.unparsed), *_drift(report.drift))
    yield from _each(
        "warning", (f"{w.code} {w.file}:{w.line} {w.message}" for w in report.warnings)
    )
    for each in report.suspects:
        pins = f"pins r{each.pinned_r} of {each.uri}, now r{each.current_r}"
        yield "suspect", f"{each.from_symbol} at {each.file}:{each.line} {pins}"
    yield from _each("ORPHAN", (f"{o.symbol} ({o.kind}) {o.file}:{o.line}" for o in report.orphans))
    yield from _totals(report.counts)


def _tests(report: TestReport) -> Iterator[Line]:
    if not report.ok:
        yield from _output(report.output)
    yield from _each("known failure", report.known_failing)
    yield from _each("flaky", report.flaky)
    yield from _each(
        "warning", (f"{name} is in the baseline and did not run" for name in report.not_run)
    )
    yield from _each("UNEXPECTEDLY PASSING", report.unexpectedly_passing)
    yield from _failures("NEWLY FAILING", report.newly_failing)


def _cells(report: LoopReport) -> Iterator[Line]:
    for run in report.cells:
        if not run.ok:
            yield from (*_output(run.output), *_failures("FAILING", run.failures))
        outcome = run.fault or f"{run.counts['passed']} passed, {run.counts['failed']} failed"
        yield "green" if run.ok else "red", f"{run.cell} ({run.seconds:.1f} s): {outcome}"


def _failures(label: str, failures: Iterable[Failure]) -> Iterator[Line]:
    return _each(label, (f"{f.test} ({f.file})" if f.file else f.test for f in failures))


def _output(outputs: Iterable[Output]) -> Iterator[Line]:
    for output in outputs:
        yield "$", output.command
        yield from _each("", filter(None, (output.stdout.rstrip(), output.stderr.rstrip())))


def _drift(drift: Iterable[Drift]) -> Iterator[Line]:
    return _each("drift", (f"{each.kind} {each.subject}: {each.detail}" for each in drift))


def _unparsed(files: Iterable[Unparsed]) -> Iterator[Line]:
    return _each("UNPARSED", (f"{each.file}:{each.line} {each.message}" for each in files))


def _totals(counts: dict[str, int]) -> Iterator[Line]:
    if counts:
        yield "totals", ", ".join(f"{name} {count:,}" for name, count in counts.items())


def _notes(report: Report) -> Iterator[Line]:
    return _each("note", report.notices)


def _each(label: str, texts: Iterable[str]) -> Iterator[Line]:
    return ((label, text) for text in texts)
