"""Judging one run of the suite by the tests baseline."""

from collections import Counter, defaultdict
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from ...base.page import Page
from ...base.refusal import Refusal
from ...base.text import clip, counted
from ..formats import from_json
from ..project import TIME_LIMIT_SECONDS, Project
from ..reports import GateReport, ProgramOutput, verdict
from .results import TestResult
from .run import TestRun, UnrunFiles, run_tests

DEFAULT_TESTS_BASELINE = "discipline/registry/tests-baseline.json"


class BaselineEntry(Struct, frozen=True):
    test: str
    status: Literal["passing", "failing-known", "flaky", "obsolete"]
    debt: str | None = None
    #: Tells apart tests of one name.
    file: str | None = None

    def covers(self, result: TestResult) -> bool:
        return self.file is None or result.file in (None, self.file.removeprefix("./"))


class _Baseline(Struct, frozen=True):
    entries: list[BaselineEntry]


class FailedTest(Struct, frozen=True, omit_defaults=True):
    test: str
    file: str | None = None
    error: str | None = None
    line: int | None = None


class FailedTests(Page[FailedTest]):
    """All of them. In JSON each is its `test`, `file` and `error`."""

    def as_json(self) -> object:
        return [replace(failure, line=None) for failure in self.items]


class TestReport(GateReport, frozen=True, kw_only=True):
    counts: dict[str, int]
    newly_failing: FailedTests
    unexpectedly_passing: list[str]
    known_failing: list[str]
    flaky: list[str]
    #: Entries of the baseline.
    not_run: list[str]
    unrun_files: tuple[UnrunFiles, ...] = ()
    output: list[ProgramOutput]


async def gate_tests(
    project: Project, *, baseline: str = DEFAULT_TESTS_BASELINE, seconds: float = TIME_LIMIT_SECONDS
) -> TestReport:
    entries = read_tests_baseline(project, baseline)
    if entries is None:
        raise Refusal("no_baseline", f"There is no tests baseline at {baseline}. `init` makes one.")
    return judge_run(await run_whole_suite(project, seconds), entries)


def read_tests_baseline(
    project: Project, path: str = DEFAULT_TESTS_BASELINE
) -> list[BaselineEntry] | None:
    data = project.read(path)
    return None if data is None else from_json(path, data, _Baseline).entries


async def run_whole_suite(project: Project, seconds: float) -> TestRun:
    project.progress("running the tests")
    return await run_tests(project, seconds)


def judge_run(run: TestRun, entries: list[BaselineEntry]) -> TestReport:
    named: defaultdict[str, list[int]] = defaultdict(list)
    for index, result in enumerate(run.results):
        for spelling in result.spellings():
            named[spelling].append(index)
    unexcused = {index for index, result in enumerate(run.results) if result.status == "failed"}
    lists: defaultdict[str, list[str]] = defaultdict(list)
    notices = list(run.notices)

    # An entry excuses one failure, so the entries that name fewer tests choose first.
    for entry in sorted(entries, key=lambda each: (each.file is None, len(named[each.test]))):
        matches = [index for index in named[entry.test] if entry.covers(run.results[index])]
        failure = next((index for index in matches if index in unexcused), None)
        statuses = {run.results[index].status for index in matches}
        if failure is not None and entry.status != "passing":
            unexcused.remove(failure)
            if len(matches) > 1 and entry.file is None:
                notices.append(
                    f"{len(matches)} tests are named `{clip(entry.test, 200)}`. "
                    "Give their baseline entry a `file`, or the name `suite > test`."
                )
        if kind := _classify(entry, statuses, failed=failure is not None):
            lists[kind].append(clip(entry.test, 300))

    newly_failing = failed_tests([run.results[index] for index in sorted(unexcused)])
    counts = tally(run)
    ran_nothing = not (run.ran_a_test or run.faults or run.unrun)
    fixed = len(lists["unexpectedly_passing"])
    failing = (
        f"{counted(len(newly_failing), 'test')} failed with no entry in the tests baseline: "
        "fix each."
    )
    outcome = verdict(
        {
            "run_failed": " ".join(run.faults),
            "newly_failing": failing if newly_failing else None,
            "tests_not_run": run.unrun_message,
            "no_tests": _no_tests(counts["skipped"]) if ran_nothing else None,
            "unexpectedly_passing": f"{counted(fixed, 'known failure')} passed: drop the entry."
            if fixed
            else None,
        },
        "The test command succeeded."
        if run.is_opaque
        else f"{counts['passed']:,} passed, {counts['failed']:,} failed as recorded, "
        f"{counts['skipped']:,} skipped.",
    )
    return TestReport(
        ok=outcome.ok,
        reason=outcome.reason,
        message=outcome.message,
        notices=tuple(dict.fromkeys(notices)),
        counts=counts,
        newly_failing=newly_failing,
        unexpectedly_passing=lists["unexpectedly_passing"],
        known_failing=lists["known_failing"],
        flaky=lists["flaky"],
        not_run=lists["not_run"],
        unrun_files=tuple(run.unrun),
        output=run.output,
    )


def failed_tests(results: list[TestResult]) -> FailedTests:
    failures = (FailedTest(clip(r.full_name, 300), r.file, r.error, r.line) for r in results)
    return FailedTests(failures, len(results), 0, has_more=False)


def _no_tests(skipped: int) -> str:
    if skipped:
        return f"No test ran, and {skipped:,} were skipped. Enable one."
    return (
        "No test ran. Write one, or list `tests` and `test-gate` under `floor_disable` in "
        "conform.toml."
    )


def tally(run: TestRun) -> dict[str, int]:
    counts = Counter(result.status for result in run.results)
    return {status: counts[status] for status in ("passed", "failed", "skipped")}


def _classify(entry: BaselineEntry, statuses: set[str], *, failed: bool) -> str | None:
    if entry.status == "obsolete":
        return None
    if not statuses:
        return "not_run"
    if entry.status != "failing-known":
        return "flaky" if entry.status == "flaky" else None
    if failed or "failed-inside" in statuses:
        return "known_failing"
    return "unexpectedly_passing" if statuses & {"passed", "passed-inside"} else None
