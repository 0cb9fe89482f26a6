"""The tests among some files of a workspace, and a command for the shell that runs just those."""

import contextlib
import os
import posixpath
import shlex
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path, PurePosixPath

from msgspec import Struct
from msgspec.structs import replace

from ...base.refusal import Refusal
from ...base.scripts import Command, is_assignment, shell_text
from ..project import Project
from .plan import as_argument, plan_files
from .run import node_version
from .runners import JEST, NODE, VITEST, RunnerCall
from .suite import NAMED_AS_TEST, Suite, TestFile, find_suite, has_test_script

# Past this many files, a folder stands for its tests where they are all chosen.
_MOST_NAMED = 40
_OUTSIDE = "ignored, excluded or unreadable, so no part of the suite"
_ON_THE_PATH = ("node", "npx", "npm", "pnpm", "pnpx", "yarn", "bunx", "env", "time", "timeout")


class Selection(Struct, frozen=True):
    """Paths are as they were given."""

    tests: list[str]
    command: str | None
    """To run from the project's root."""
    unrun: dict[str, list[str]]
    """The tests that the command leaves out, by the cause."""
    setup: list[str]
    """The files that a test command or Jest's settings name, and that are not tests."""


async def select_tests(project: Project, top: Path, files: Sequence[str]) -> Selection:
    """Each test is run by the nearest package that has a `test` script, as that script would."""
    owners: dict[Path, Path] = {}
    by_owner: dict[Path, dict[str, str]] = {}
    for file in files:
        path = project.root / file
        if not path.is_relative_to(top):
            continue
        if path.parent not in owners:
            owners[path.parent] = _owner(project, top, path.parent)
        owner = owners[path.parent]
        by_owner.setdefault(owner, {})[path.relative_to(owner).as_posix()] = file

    tests: list[str] = []
    commands: list[str] = []
    unrun: dict[str, list[str]] = {}
    setup: list[str] = []
    for owner, given in sorted(by_owner.items()):
        package = project.within(owner)
        suite = await find_suite(package)
        chosen = [file for file in suite.files if file.path in given]
        tests += (given[file.path] for file in chosen)
        setup += (given[path] for path in _setting_up(package, suite, given))
        excluded = {path for paths in suite.excluded.values() for path in paths}
        for path in sorted(given.keys() - {file.path for file in chosen}):
            if path in excluded or (NAMED_AS_TEST.search(path) and (owner / path).exists()):
                unrun.setdefault(_OUTSIDE, []).append(given[path])
                tests.append(given[path])
        for file in chosen:
            if cause := _why_unrun(suite, file):
                unrun.setdefault(cause, []).append(given[file.path])
        runnable = [file for file in chosen if not _why_unrun(suite, file)]
        try:
            command = await _command(package, suite, runnable)
        except Refusal as refusal:
            unrun.setdefault(refusal.message, []).extend(given[file.path] for file in runnable)
            continue
        if command and owner != project.root:
            folder = as_argument(os.path.relpath(owner, project.root))
            command = f"(cd {shlex.quote(folder)} && {command})"
        commands += [command] if command else []
    return Selection(sorted(tests), " && ".join(commands) or None, unrun, setup)


def _owner(project: Project, top: Path, folder: Path) -> Path:
    above = [each for each in (folder, *folder.parents) if each.is_relative_to(top)]
    packages = [each for each in above if (each / "package.json").is_file()]
    for package in packages:
        # A manifest that does not parse, as that of a fixture may not, has no script.
        with contextlib.suppress(Refusal):
            if has_test_script(project.within(package)):
                return package
    return packages[0] if packages else top


def _why_unrun(suite: Suite, file: TestFile) -> str | None:
    runner = suite.runner_of(file)
    if runner is None:
        return f"written for {file.framework or 'an unknown runner'}; use the project's own script"
    loads_jsx = any(call.runner is NODE and call.has_loader for call in suite.calls)
    if runner is NODE and file.path.endswith("x") and not loads_jsx:
        return "Node cannot run JSX"
    return None


async def _command(package: Project, suite: Suite, chosen: list[TestFile]) -> str | None:
    if not chosen:
        return None
    needs_node = any(suite.runner_of(file) is NODE for file in chosen)
    node = await node_version(package) if needs_node else ()
    named = [
        file if suite.runner_of(file) is NODE else replace(file, path=path)
        for path, file in _shortest(suite, chosen).items()
    ]
    plan = plan_files(replace(suite, files=named), Path(), node, whole=False)
    several = sum(call.runner is VITEST for call in plan.calls) > 1
    parts = [
        _for_a_shell(part, several=several) if isinstance(part, RunnerCall) else part
        for part in plan.parts
    ]
    command = shell_text("&&" if part == ";" else part for part in parts)
    return f"({command})" if any(isinstance(part, Command) for part in parts) else command


def _shortest(suite: Suite, chosen: list[TestFile]) -> dict[str, TestFile]:
    """Vitest takes every test whose path holds an argument."""
    others = [file.path.lower() for file in set(suite.files) - set(chosen)]
    others += (path.lower() for paths in suite.excluded.values() for path in paths)
    named: dict[str, TestFile] = {}
    for file in chosen:
        path = file.path
        if len(chosen) > _MOST_NAMED and suite.runner_of(file) is VITEST:
            folders = (f"{each}/" for each in reversed(PurePosixPath(path).parents[:-1]))
            path = next((f for f in folders if not any(f.lower() in it for it in others)), path)
        named[path] = file
    return named


def _for_a_shell(call: RunnerCall, *, several: bool) -> str:
    """A script has the packages' programs on its PATH, and may be meant to watch."""
    at = next(at for at, word in enumerate(call.head) if not is_assignment(word))
    program = call.head[at]
    launcher = () if program in _ON_THE_PATH or "/" in program else ("npx",)
    flags: list[str] = []
    if call.runner is VITEST and {"run", "--run"}.isdisjoint(call.arguments):
        flags.append("--run")
    if call.runner is VITEST and several:
        flags.append("--passWithNoTests")
    if call.runner is JEST and call.head[-1] == "test":
        flags.append("--watchAll=false")
    return " ".join((*call.head[:at], *launcher, *call.head[at:], *call.arguments, *flags))


def _setting_up(package: Project, suite: Suite, paths: Collection[str]) -> Iterator[str]:
    settings = [shell_text(map(str, suite.calls))]
    if suite.usual_runner is JEST:
        manifest, config = (package.read(f) or b"" for f in ("package.json", "jest.config.json"))
        settings += map(os.fsdecode, (manifest.partition(b'"jest":')[2], config))
    tests = {file.path for file in suite.files}
    for path in paths:
        is_named = any(f"/{path}" in each or f" {path}" in each for each in settings)
        is_conventional = posixpath.splitext(path)[0] == "src/setupTests"
        if path not in tests and (is_named or is_conventional):
            yield path
