"""Running tests once, and working out which test files did not run."""

import os
import re
import shlex
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

import anyio.to_thread
from msgspec import Struct
from msgspec.structs import replace

from ...base.children import Finished
from ...base.refusal import Refusal
from ...base.text import CUT, clip, counted
from ..project import Project
from ..reports import ProgramOutput
from .plan import (
    NEWER_NODE,
    TYPESCRIPT_FILE,
    NodeVersion,
    Plan,
    plan_files,
    plan_script,
    strips_types,
)
from .policy import TESTS_POLICY
from .results import TestResult
from .runners import NODE, VITEST, RunnerCall
from .suite import Suite, TestFile, find_suite, without_extension

# Vitest counts errors thrown outside any test in its summary, and leaves them out of its report.
_UNHANDLED = re.compile(rb"^ +Errors +\d+ errors?\n +Start at", re.MULTILINE)
_NOT_FOUND = 127
# Set for the tests, so that a command which leads back to the gate does not run for ever.
_RUNNING = "GROUNDWIRE_TESTING"
_NAME_IT = f'Name a runner\'s command in {TESTS_POLICY}, as in `command = "node --test"`.'


class UnrunFiles(Struct, frozen=True):
    cause: str
    files: list[str]


class TestRun(Struct, kw_only=True):
    results: list[TestResult] = []
    output: list[ProgramOutput] = []
    #: What went wrong besides failing tests.
    faults: list[str] = []
    unrun: list[UnrunFiles] = []
    notices: list[str] = []
    #: The policy names a command whose tests cannot be seen, so only its exit status counts.
    is_opaque: bool = False

    def having(self, status: str) -> list[TestResult]:
        return [result for result in self.results if result.status == status]

    @property
    def ran_a_test(self) -> bool:
        return self.is_opaque or bool(self.having("passed") or self.having("failed"))

    @property
    def unrun_message(self) -> str | None:
        if not self.unrun:
            return None
        count, first = sum(len(each.files) for each in self.unrun), self.unrun[0]
        return (
            f"{counted(count, 'test file')} did not run, starting with "
            f"{clip(first.files[0], 200)}. {first.cause} For files that need not run, write "
            f'`excluded = [{{ files = "GLOB", reason = "WHY" }}]` in {TESTS_POLICY}.'
        )


async def run_tests(
    project: Project, seconds: float, *, folder: str = ".", log: str | None = "tests"
) -> TestRun:
    """All the project's tests, or those in one folder. `log` names the file for a long output."""
    if project.session.env.get(_RUNNING) == str(project.root):
        message = f"The test command calls the gate that runs it. {_NAME_IT}"
        raise Refusal("recursive_tests", message)
    suite, whole = await find_suite(project, folder), folder == "."
    node = await node_version(project) if suite.files or suite.script else ()
    if whole and suite.script:
        plan = plan_script(suite.script)
    else:
        plan = plan_files(suite, project.root, node, whole=whole)
    run = TestRun()
    ran = await _execute(project, plan, seconds, log, run) if plan.parts else set[str]()
    if not whole:
        run.results = [r for r in run.results if not r.file or _may_be_ours(r, folder, plan)]

    if plan.parts and not plan.calls and whole:
        _judge_opaque(run, suite, plan)
    elif not run.faults:
        run.unrun = list(_unrun(suite, ran, plan, node))
    for entry, files in suite.excluded.items():
        if unrun := set(files) - ran:
            run.notices.append(f"Excluded: {counted(len(unrun), 'test file')} in {entry}.")
    if plan.left_out:
        skipped = clip("; ".join(map(str, plan.left_out)), 300)
        run.notices.append(f"Only the runner ran, without the rest of the test script: {skipped}")
    return run


def _may_be_ours(result: TestResult, folder: str, plan: Plan) -> bool:
    """A filter may let other files through. Node has none, and may name a test's helper."""
    is_exact = any(call.runner is NODE for call in plan.calls)
    return is_exact or (result.file or "").startswith(f"{folder}/")


async def node_version(project: Project) -> NodeVersion:
    try:
        printed = (await project.run(["node", "--version"], 30)).stdout
    except Refusal as refusal:
        raise Refusal("no_node", f"Node was not found. {NEWER_NODE}") from refusal
    return tuple(map(int, re.findall(r"\d+", printed)[:2]))


async def _execute(
    project: Project, plan: Plan, seconds: float, log: str | None, run: TestRun
) -> set[str]:
    """Fills in `run`, and gives the files that ran."""
    ran: set[str] = set()
    with tempfile.TemporaryDirectory(prefix="groundwire-") as name:
        scratch = Path(name)
        script = scratch / "test.sh"
        script.write_bytes(os.fsencode(" ".join(_instrumented(plan, scratch))))
        env = project.script_environment() | {_RUNNING: str(project.root)}
        finished = await project.run_unabridged(["/bin/sh", str(script)], seconds, env)
        statuses = [finished.code]
        if finished.timed_out:
            run.faults.append(
                f"The tests were stopped after {seconds:g} s. Mend the one that hangs, or allow "
                "them longer."
            )
        elif finished.code:
            run.faults.append(
                f"`{clip(str(plan), 200)}` exited with status {finished.code}, outside any test "
                "runner that groundwire knows. Fix what its output shows."
            )
        for number, call in enumerate(() if finished.timed_out else plan.calls):
            if (status := scratch / f"{number}.status").exists():
                statuses.append(int(status.read_text()))
                report = scratch / f"{number}.json"
                ran |= await _record(project, call, report, statuses[-1], finished, run)
    finished = replace(finished, code=next(filter(None, statuses), 0))
    is_cut = any((result.error or "").endswith(CUT) for result in run.results)
    run.output.append(project.abridge(str(plan), finished, log, keep=is_cut))
    return ran


def _instrumented(plan: Plan, scratch: Path) -> Iterator[str]:
    """A runner's status is kept aside, so that a known failure does not end the script."""
    number = 0
    for part in plan.parts:
        if isinstance(part, RunnerCall):
            status = shlex.quote(str(scratch / f"{number}.status"))
            yield f"{{ {part.reporting_to(scratch / f'{number}.json')} ; echo $? > {status} ; }}"
            number += 1
        else:
            yield str(part)


async def _record(
    project: Project, call: RunnerCall, report: Path, status: int, finished: Finished, run: TestRun
) -> set[str]:
    runner = call.runner
    if not report.exists():
        if status == _NOT_FOUND and runner is not NODE:
            project.program(runner.words[0])
        run.faults.append(
            f"{runner.name} exited with status {status} and no report. Fix what its output shows."
        )
        return set()
    reported = await anyio.to_thread.run_sync(runner.parse, report.read_bytes(), str(project.root))
    run.results += reported.results
    explained = (0, 1) if any(each.status == "failed" for each in reported.results) else (0,)
    if status not in explained or (runner is VITEST and _UNHANDLED.search(finished.stdout)):
        run.faults.append(
            f"{runner.name} failed outside any test (status {status}). Fix what its output shows."
        )
    return reported.files


def _judge_opaque(run: TestRun, suite: Suite, plan: Plan) -> None:
    unknown = f"`{clip(str(plan), 200)}` calls none of node:test, Vitest and Jest"
    if suite.is_from_policy:
        run.is_opaque = True
        run.notices.append(
            f"{unknown}, so only its exit status was judged, and not which tests it ran."
        )
    else:
        run.faults.append(
            f"The test script {unknown}, so its tests cannot be seen. {_NAME_IT} "
            "Any other command named there is judged by its exit status alone."
        )


def _unrun(suite: Suite, ran: set[str], plan: Plan, node: NodeVersion) -> Iterator[UnrunFiles]:
    ran = ran | _sources_of(ran, suite)
    ran |= _imported_by(ran, suite)
    by_cause: defaultdict[str, list[str]] = defaultdict(list)
    for file in suite.files:
        if file.path not in ran:
            by_cause[_cause(file, suite, plan, node)].append(file.path)
    if suite.unreadable:
        by_cause["They cannot be read."] = suite.unreadable
    return (UnrunFiles(cause, files) for cause, files in by_cause.items())


def _imported_by(ran: set[str], suite: Suite) -> set[str]:
    """A test file that another imports runs as a part of that one."""
    waiting = {without_extension(f.path): f for f in suite.files if f.path not in ran}
    pending = [file for file in suite.files if file.path in ran]
    imported: set[str] = set()
    while pending:
        for target in pending.pop().imports & waiting.keys():
            pending.append(waiting.pop(target))
            imported.add(pending[-1].path)
    return imported


def _sources_of(ran: set[str], suite: Suite) -> set[str]:
    """The test files whose compiled form ran: of that name, with most of its folders in common."""
    unrun: defaultdict[str, list[str]] = defaultdict(list)
    for file in suite.files:
        if file.path not in ran and file.path.endswith(("ts", "tsx")):
            unrun[Path(file.path).stem].append(file.path)
    sources: set[str] = set()
    own = {file.path for file in suite.files}.union(*suite.excluded.values())
    for built in sorted(ran - own):
        if built.endswith("js") and (namesakes := unrun[Path(built).stem]):
            source = max(namesakes, key=lambda path, to=built: _shared_folders(path, to))
            namesakes.remove(source)
            sources.add(source)
    return sources


def _shared_folders(one: str, other: str) -> int:
    pairs = zip(one.split("/")[-2::-1], other.split("/")[-2::-1], strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def _cause(file: TestFile, suite: Suite, plan: Plan, node: NodeVersion) -> str:
    runner = suite.runner_of(file)
    if runner is None:
        return f"They are for {file.framework or 'a runner'}, whose results groundwire cannot read."
    if runner is NODE and file.path.endswith("x"):
        return "Node cannot run JSX: use Vitest or Jest."
    calls = [call for call in plan.calls if call.runner is runner]
    if not calls:
        return f"They are for {runner.name}, which the test script does not call: add it."
    if runner is NODE and TYPESCRIPT_FILE.search(file.path) and not strips_types(node):
        return f"Node {'.'.join(map(str, node))} does not look for TypeScript tests. {NEWER_NODE}"
    command = f"`{clip(str(calls[0]), 100)}`" if suite.script else runner.name
    return f"{command} does not select them: widen its patterns."
