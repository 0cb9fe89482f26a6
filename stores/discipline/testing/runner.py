"""Finding a project's tests and running them once, with `node --test` or with Vitest."""

import re
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import anyio.to_thread
from msgspec import Struct

from ...base.refusal import Refusal
from ...base.text import counted
from ...base.workspace import manifest
from ..project import Project
from ..reports import ProgramOutput
from ..tree import INSTALLED_PACKAGES, Tree, unless_named
from .results import TestResult, parse_node, parse_vitest

_TEST_FILE = re.compile(r"\.(?:test|spec)\.[cm]?[jt]sx?\Z")
_FRAMEWORK = re.compile(rb"""(?:from|import|require)\s*\(?\s*["'](node:test|vitest)["']""")
# Vitest counts errors thrown outside any test in its summary, and leaves them out of its report.
_UNHANDLED = re.compile(rb"^ +Errors +\d+ errors?\n +Start at", re.MULTILINE)
_NODE_RUNS = (".ts", ".mts", ".cts")
_OLDEST_NODE = (22, 6)
_REPORTER = Path(__file__).with_name("reporter.mjs")


class Suite(Struct, frozen=True):
    """The test files under some folders, by the runner that each needs."""

    node: list[str]
    vitest: list[str]
    #: Test files that `node --test` is not given, in a project without Vitest.
    unrun: list[str]
    uses_vitest: bool

    @property
    def prefers_vitest(self) -> bool:
        return bool(self.vitest) or (self.uses_vitest and not self.node)


class TestRun(Struct, frozen=True):
    results: list[TestResult]
    output: list[ProgramOutput]
    #: What went wrong besides failing tests.
    faults: list[str]
    notices: list[str]

    def having(self, status: str) -> list[TestResult]:
        return [result for result in self.results if result.status == status]


def find_suite(tree: Tree, folders: Iterable[str]) -> Suite:
    enters = unless_named({"node_modules", INSTALLED_PACKAGES})
    files = tree.files(folders, lambda path: _TEST_FILE.search(path) is not None, enters)
    imports = {
        file: set(_FRAMEWORK.findall(tree.reader.read(tree.absolute(file)))) for file in files
    }
    configs = (entry.name for entry in tree.reader.listing(tree.root))
    uses_vitest = (
        manifest(tree.reader, tree.root).depends_on("vitest")
        or any(name.startswith("vitest.config.") for name in configs)
        or any(b"vitest" in names for names in imports.values())
    )
    vitest = [file for file in files if uses_vitest and imports[file] != {b"node:test"}]
    rest = sorted(set(files).difference(vitest))
    node = [file for file in rest if file.endswith(_NODE_RUNS)]
    return Suite(node, vitest, sorted(set(rest).difference(node)), uses_vitest)


async def run_tests(
    project: Project, folders: Sequence[str], seconds: float, *, whole: bool = False
) -> TestRun:
    """`whole` lets Vitest's own configuration say where the tests are."""
    suite = await anyio.to_thread.run_sync(find_suite, project.tree(), folders)
    offered = suite
    if whole and suite.uses_vitest:
        offered = await anyio.to_thread.run_sync(find_suite, project.tree(), ["."])
    run = TestRun([], [], [], [])
    if suite.unrun:
        run.notices.append(
            f"{counted(len(suite.unrun), 'test file')} did not run, starting with "
            f"{suite.unrun[0]}: without Vitest, only {', '.join(_NODE_RUNS)} tests do."
        )
    with tempfile.TemporaryDirectory(prefix="groundwire-") as scratch:
        if suite.node:
            report = Path(scratch, "node.jsonl")
            argv = await _node_command(project, suite, report)
            await _record(run, project, argv, seconds, report, parse_node)
            if not (run.results or run.faults):
                run.faults.append(f"Node reported no test, not even for {suite.node[0]}.")
        if offered.vitest or (whole and suite.prefers_vitest):
            report = Path(scratch, "vitest.json")
            argv = _vitest_command(project, offered, report, [] if whole else folders)
            await _record(run, project, argv, seconds, report, parse_vitest)
    return run


async def _record(
    run: TestRun,
    project: Project,
    argv: list[str],
    seconds: float,
    report: Path,
    parse: Callable[[bytes, str], Iterable[TestResult]],
) -> None:
    finished = await project.run_unabridged(argv, seconds)
    output = project.abridge(argv, finished)
    run.output.append(output)
    if output.timed_out:
        run.faults.append(f"The tests were stopped after {seconds:g} s.")
        return
    if not report.exists():
        run.faults.append(f"The test runner exited with status {output.exit_code} and no report.")
        return
    data, root = report.read_bytes(), str(project.root)
    results = await anyio.to_thread.run_sync(lambda: list(parse(data, root)))
    run.results.extend(results)
    explained = (0, 1) if any(result.status == "failed" for result in results) else (0,)
    if output.exit_code not in explained or _UNHANDLED.search(finished.stdout):
        run.faults.append(f"The test runner failed outside any test (status {output.exit_code}).")


async def _node_command(project: Project, suite: Suite, report: Path) -> list[str]:
    recipe = "Install Node 22.6 or later, and put it first on the host's PATH."
    try:
        printed = (await project.run(["node", "--version"], 30)).stdout.strip()
    except Refusal as refusal:
        raise Refusal("no_node", f"Node was not found. {recipe}") from refusal
    version = tuple(map(int, re.findall(r"\d+", printed)[:2]))
    if version < _OLDEST_NODE:
        raise Refusal("node_too_old", f"Node {printed} cannot run TypeScript tests. {recipe}")
    strips_types = version >= (23, 6) or (22, 18) <= version < (23, 0)
    return [
        *("node", "--test"),
        *(() if strips_types else ["--experimental-strip-types"]),
        *("--test-reporter=spec", "--test-reporter-destination=stdout"),
        *(f"--test-reporter={_REPORTER.as_uri()}", f"--test-reporter-destination={report}"),
        *(f"./{_literal(file)}" for file in suite.node),
    ]


def _vitest_command(project: Project, suite: Suite, report: Path, only: Sequence[str]) -> list[str]:
    return [
        *(project.program("vitest"), "run", "--passWithNoTests"),
        *("--reporter=default", "--reporter=json", f"--outputFile.json={report}"),
        *(f"--exclude={_literal(file)}" for file in (*suite.node, *suite.unrun)),
        *(f"{project.root / folder}/" for folder in only),
    ]


def _literal(path: str) -> str:
    """Runners take each path as a glob, and silently skip `[id].test.ts` for matching nothing."""
    # Braces are expanded before classes are read, so no class can hold one.
    return re.sub(r"[{}\\]", "?", re.sub(r"[][*?()]", r"[\g<0>]", path))
