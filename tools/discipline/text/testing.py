"""Failed tests by file, with a runner's output only where they do not explain the run."""

from collections.abc import Iterable

from ....stores.discipline.testing.fastloop import LoopReport
from ....stores.discipline.testing.gate import FailedTest, TestReport
from ...text.lines import Lines, Styled, block, line, nested, place, under, warning
from .phrases import grouped, listed, output_lines


def gate_lines(report: TestReport) -> Lines:
    yield from _failure_lines(report.newly_failing)
    yield from under(line("now passing:"), map(line, report.unexpectedly_passing))
    if report.reason == "run_failed" or _has_crash(report.newly_failing):
        yield from output_lines(report.output)
    if not report.ok and any(report.counts.values()):
        yield line(_tally(report.counts))
    yield from listed("known failures", report.known_failing)
    yield from listed("flaky", report.flaky)
    yield from under(warning("in the baseline, but did not run:"), map(line, report.not_run))


def loop_lines(report: LoopReport) -> Lines:
    for run in report.cells:
        outcome = run.fault or _tally(run.counts)
        yield line(
            Styled(run.cell, "good" if run.ok else "error"), f" {run.seconds:g} s: {outcome}"
        )
        yield from nested(_failure_lines(run.failures))
        if run.fault or _has_crash(run.failures):
            yield from nested(output_lines(run.output))


def _failure_lines(failures: Iterable[FailedTest]) -> Lines:
    for file, own in grouped(failures, lambda each: each.file).items():
        yield line(place(file) if file else "in no known file")
        for error, alike in grouped(own, lambda each: each.error).items():
            yield from (line(Styled(each.test, "error"), depth=1) for each in alike)
            yield from nested(block(error or ""))


def _has_crash(failures: Iterable[FailedTest]) -> bool:
    """Why a whole file failed is only in what it printed."""
    return any(each.test == each.file or not each.error for each in failures)


def _tally(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {status}" for status, count in counts.items() if count)
