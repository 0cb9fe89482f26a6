"""Failed tests by file, with a runner's output only where they do not explain the run."""

from collections.abc import Iterable, Sequence

from ....stores.base.grouping import grouped
from ....stores.base.text import CUT, counted
from ....stores.discipline.reports import ProgramOutput
from ....stores.discipline.testing.fastloop import LoopReport
from ....stores.discipline.testing.gate import FailedTest, TestReport
from ....stores.discipline.testing.run import UnrunFiles
from ....stores.discipline.testing.suite import FoundTests
from ...text.lines import Lines, Styled, block, line, nested, place, under, warning
from .phrases import listed, output_lines


def gate_lines(report: TestReport) -> Lines:
    yield from _failure_lines(report.newly_failing)
    yield from under(line("now passing:"), map(line, report.unexpectedly_passing))
    yield from _unrun_lines(report.unrun_files)
    yield from _runner_lines(report.output, report.newly_failing, report.reason == "run_failed")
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
        yield from nested(_failure_lines(run.failures or ()))
        yield from nested(_unrun_lines(run.unrun_files))
        is_broken = bool(run.fault) and any(each.exit_code for each in run.output)
        yield from nested(_runner_lines(run.output, run.failures or (), is_broken))


def found_lines(tests: FoundTests) -> Lines:
    for runner, folders in tests.files.items():
        counts = (f"{count:,} in {folder}" for folder, count in folders.items())
        yield from listed(f"test files for {runner}", counts)
    if not tests.files:
        yield warning("No test file was found, and the floor is red until a test runs.")
    if tests.excluded:
        yield line(f"{counted(tests.excluded, 'test file')} excluded")
    yield from listed("test command", filter(None, [tests.command]))


def _failure_lines(failures: Iterable[FailedTest]) -> Lines:
    for error, alike in grouped(failures, lambda each: each.error or "").items():
        for each in alike:
            name = "failed as a whole" if each.test == each.file else each.test
            yield line(place(each.file or "?", each.line), " ", Styled(name, "error"))
        yield from block("\n".join(filter(str.strip, error.split("\n"))))


def _unrun_lines(unrun: Sequence[UnrunFiles]) -> Lines:
    for at, each in enumerate(unrun):
        # The message gives the first cause.
        yield warning(f"did not run: {each.cause}" if at else "did not run:")
        for folder, files in grouped(each.files, lambda file: file.rpartition("/")[0]).items():
            names = ", ".join(file.rpartition("/")[2] for file in files)
            several = f"in {folder or 'the root'}: {names}"
            yield line(several if len(files) > 1 else place(files[0]), depth=1)


def _runner_lines(
    outputs: Sequence[ProgramOutput], failures: Iterable[FailedTest], is_broken: bool
) -> Lines:
    """Why a whole file failed under Node is only in what it printed."""
    errors = [each.error for each in failures]
    if is_broken or any(error in (None, "test failed") for error in errors):
        yield from output_lines(outputs)
    elif any(error and error.endswith(CUT) for error in errors):
        yield from listed("whole output", (each.log for each in outputs if each.log))


def _tally(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {status}" for status, count in counts.items() if count)
