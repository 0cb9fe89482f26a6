"""`test262_run`."""

import posixpath
from collections import Counter
from pathlib import Path
from typing import Annotated

import msgspec

from ...stores.base.files import inside
from ...stores.base.grouping import grouped
from ...stores.base.page import Page
from ...stores.base.refusal import Refusal
from ...stores.base.text import counted, quoted
from ...stores.test262.engine import Setup
from ...stores.test262.model import Entry
from ...stores.test262.queries import UnreadableTests
from ...stores.test262.running import RUN_SECONDS, Failed, run_tests
from ...stores.test262.scenarios import Mode
from ..call import Call
from ..declaration import Answer, Red, about, tool
from ..text.lines import Lines, Styled, line, place, under, warning
from .test262 import TestFilters, find_tests, unreadable_lines
from .text.names import aside, warnings

_MOST_TESTS = 1_000_000
_MOST_SKIPPED_NAMED = 3
# Past this many failures, the messages that they share most come first.
_FEW_FAILURES = 20
_COMMONEST = 5


class RunTests(TestFilters, frozen=True):
    prelude: Annotated[str, about("A file to load first: a polyfill")] = ""
    limit: Annotated[int, msgspec.Meta(ge=0)] | None = None


class TestFailure(Answer, frozen=True, kw_only=True):
    path: str
    file: str
    """Its place on this machine."""
    line: int | None = None
    esid: str | None = None
    message: str
    only_in: Mode | None = None
    """Set where the test passes in its other mode."""
    thrown_at: str | None = None
    """The place in the project's own code, where the error came from there."""


class SkippedTests(Answer, frozen=True):
    cause: str
    paths: list[str]


class TestRun(Answer, frozen=True, kw_only=True):
    node: str
    checkout: str
    total: int
    passed: int
    failed: int
    skipped: int
    failures: Page[TestFailure]
    skips: list[SkippedTests]
    unreadable: UnreadableTests | None = None
    hint: str | None = None


def run_text(answer: TestRun, _: RunTests) -> Lines:
    skipped = f", {answer.skipped:,} skipped" if answer.skipped else ""
    yield line(f"{counted(answer.passed, 'test')} passed{skipped} on Node {answer.node}")
    yield from warnings([answer.hint])
    yield from unreadable_lines(answer.unreadable)
    for skip in answer.skips:
        named = ", ".join(skip.paths[:_MOST_SKIPPED_NAMED])
        more = ", …" if len(skip.paths) > _MOST_SKIPPED_NAMED else ""
        yield warning(f"{len(skip.paths):,} skipped, since {skip.cause}: {named}{more}")
    if len(answer.failures) > _FEW_FAILURES:
        common = Counter(failure.message for failure in answer.failures).most_common(_COMMONEST)
        rows = (line(f"{count:,} × {message}") for message, count in common if count > 1)
        yield from under(line("The commonest failures:"), rows)
    if answer.failures:
        first = f"The first {len(answer.failures):,}" if answer.failures.has_more else "Failed"
        yield line(f"{first}, in ", place(f"{answer.checkout}/"))
    by_folder = grouped(answer.failures, lambda each: (posixpath.dirname(each.path), each.esid))
    for (folder, esid), failures in by_folder.items():
        yield line(place(f"{folder}/"), esid and Styled(f" #{esid}", "name"))
        alike = grouped(failures, lambda each: (each.message, each.thrown_at, each.only_in))
        for (message, thrown_at, mode), each in alike.items():
            files = ", ".join(place(posixpath.basename(f.path), f.line).text for f in each)
            notes = filter(None, (thrown_at and f"at {thrown_at}", mode and f"{mode} mode only"))
            yield line(Styled(files, "place"), f": {message}", aside(", ".join(notes)), depth=1)


@tool("Run test262", text=run_text, writes=True)
async def test262_run(call: Call, arguments: RunTests) -> TestRun | Red[TestRun]:
    """Run on Node the tests that test262_search finds."""
    root = call.session.project() if arguments.prelude else None
    prelude = root and _prelude(root, arguments.prelude)
    suite, found = await find_tests(call, arguments, _MOST_TESTS)
    if not found.total:
        raise Refusal("no_tests", f"No test matches, so none ran. {found.hint}")
    checkout = suite.checkout()
    tests = sorted(found.hits, key=lambda test: test.path)
    run = await run_tests(tests, Setup(checkout, prelude, call.session.env), call.progress)

    late = f"a run may take {RUN_SECONDS // 60} minutes"
    not_run = [t.path for t in tests if t.path not in run.passed and t.path not in run.failed]
    skips = grouped(not_run, lambda path: run.skipped.get(path, late))
    failures = [
        _failure(t, run.failed[t.path], checkout, root) for t in tests if t.path in run.failed
    ]
    answer = TestRun(
        node=run.version,
        checkout=str(checkout),
        total=len(tests),
        passed=len(run.passed),
        failed=len(failures),
        skipped=len(not_run),
        failures=Page.of(failures, len(failures) if arguments.limit is None else arguments.limit),
        skips=[SkippedTests(cause, paths) for cause, paths in skips.items()],
        unreadable=found.unreadable,
        hint=found.hint,
    )
    if failures:
        return Red(
            "tests_failed", f"{len(failures):,} of {counted(len(tests), 'test')} failed.", answer
        )
    if late in skips:
        return Red("tests_not_run", "Time ran out. Run fewer tests in each call.", answer)
    return answer if run.passed else Red("tests_not_run", "No test could be run.", answer)


def _prelude(root: Path, given: str) -> Path:
    file = inside(root, given)
    if not file.is_file():
        raise Refusal("no_such_file", f"The project has no file {quoted(given)} to be the prelude.")
    if file.suffix.lower() in (".ts", ".mts", ".cts", ".tsx"):
        raise Refusal("invalid_argument", "A prelude is JavaScript. Build it, and name the output.")
    return file


def _failure(test: Entry, failed: Failed, checkout: Path, root: Path | None) -> TestFailure:
    thrown = failed.thrown
    return TestFailure(
        path=test.path,
        file=f"{checkout}/{test.path}",
        line=thrown.line,
        esid=test.esid,
        message=thrown.message,
        only_in=failed.only_in,
        thrown_at=thrown.thrown_at and thrown.thrown_at.removeprefix(f"{root}/"),
    )
