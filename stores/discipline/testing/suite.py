"""The test files that a project has, wherever they lie, and the command that is to run them."""

import os
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import PurePosixPath

import anyio.to_thread
from msgspec import Struct

from ...base.project_files import ProjectFiles, read_project_files
from ...base.refusal import Refusal
from ...base.scripts import Command, Script, ScriptedPackage, expanded, lifecycle, shell_text
from ...base.text import clip
from ...base.workspace import manifest, packages
from ..formats import from_json
from ..globs import compile_glob
from ..project import Project
from ..skipped import skipped_among
from ..tree import Tree, joined
from .policy import TESTS_POLICY, TestsPolicy, parse_tests_policy
from .runners import JEST, NODE, VITEST, Runner, RunnerCall, call_in

_CODE = re.compile(r"(?<!\.d)\.[cm]?[jt]sx?\Z")
NAMED_AS_TEST = re.compile(r"\.(?:test|spec)\.[cm]?[jt]sx?\Z")
# Where runners look by default. Helpers lie there too.
_PLACED_AS_TEST = re.compile(r"(?:\A|/)(?:__tests__|tests?|specs?)[/.-]|[_-](?:test|spec)\.\w+\Z")
_IMPORT = re.compile(
    rb"""(?:from|import|require)\s*\(?\s*["']"""
    rb"""(node:test|vitest|@jest/globals|@playwright/test|bun:test|mocha|ava|tape?|uvu)["']"""
)
_RELATIVE_IMPORT = re.compile(
    rb"""^(?!import type)(?:import|\}|const|require|await)[^"'\n/]*["'](\.\.?/[^"'\n]+)["']""",
    re.MULTILINE,
)
_CALL = rb"""(?:test|it|describe|suite)(?:\.\w+)*(?:\(\s*["'`]|\.each\b)"""
_ANY_TEST = re.compile(rb"(?<![\w.$])" + _CALL)
_TOP_LEVEL_TEST = re.compile(rb"(?:^|; ?|\A\xef\xbb\xbf)(?:await |void )?" + _CALL, re.MULTILINE)
_EXPORT = re.compile(rb"\bexports?\b")
_RUNNER_OF_IMPORT = {"node:test": NODE, "vitest": VITEST, "@jest/globals": JEST}
_GATE = re.compile(r"(?:\A|[ /])(?:groundwire ts|typescript-ai-native)\b.* (?:floor|test-gate)\b")
# What `npm init` writes.
_PLACEHOLDER = "no test specified"


class TestFile(Struct, frozen=True):
    path: str
    #: The test framework that it imports, if any.
    framework: str | None
    #: The project's files that it imports, without their extensions.
    imports: frozenset[str]


class Suite(Struct, frozen=True, kw_only=True):
    files: list[TestFile]
    #: The test files that the policy excludes, by its glob and reason.
    excluded: dict[str, list[str]]
    unreadable: list[str]
    #: Empty where neither the policy nor package.json has a command.
    script: Script
    is_from_policy: bool
    #: The runner of a file that imports none. None where the project's command hides it.
    usual_runner: Runner | None

    @property
    def calls(self) -> list[RunnerCall]:
        return calls_in(self.script)

    def runner_of(self, file: TestFile) -> Runner | None:
        return _RUNNER_OF_IMPORT.get(file.framework) if file.framework else self.usual_runner


class FoundTests(Struct, frozen=True, omit_defaults=True):
    #: How many test files each runner has in each top-level folder.
    files: dict[str, dict[str, int]]
    command: str | None = None
    excluded: int = 0


class _Scripts(Struct, frozen=True):
    scripts: dict[str, object] = {}


def calls_in(script: Script) -> list[RunnerCall]:
    return [call for part in script if isinstance(part, Command) and (call := call_in(part))]


def summarise(suite: Suite) -> FoundTests:
    files: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for file in suite.files:
        runner = suite.runner_of(file)
        top, is_folder, _ = file.path.partition("/")
        files[runner.name if runner else file.framework or "unknown runner"][top + is_folder] += 1
    command = clip(shell_text(suite.script), 300) or None
    return FoundTests(dict(files), command, sum(map(len, suite.excluded.values())))


async def find_suite(project: Project, folder: str = ".") -> Suite:
    tree = project.tree()
    listed = await read_project_files(tree.reader, tree.root, tree.env, [folder])
    return await anyio.to_thread.run_sync(_read_suite, project, tree, listed, folder)


def _read_suite(project: Project, tree: Tree, listed: ProjectFiles, folder: str) -> Suite:
    policy = tree.parsed(TESTS_POLICY, parse_tests_policy) or TestsPolicy()
    files: list[TestFile] = []
    unreadable = list(listed.unreadable)
    for path in _own_code(tree, listed, folder):
        try:
            files += filter(None, [_as_test_file(path, tree.reader.read(tree.absolute(path)))])
        except (OSError, Refusal):
            unreadable += [path] if NAMED_AS_TEST.search(path) else []
    excluded: dict[str, list[str]] = {}
    for entry in policy.excluded:
        matches = compile_glob(entry.files.removeprefix("./"))
        excluded[f"{entry.files} ({entry.reason})"] = [f.path for f in files if matches(f.path)]
        files = [file for file in files if not matches(file.path)]
        unreadable = [path for path in unreadable if not (matches(path) or matches(f"{path}/"))]
    script = _script(tree, policy)
    return Suite(
        files=files,
        excluded=excluded,
        unreadable=unreadable,
        script=script,
        is_from_policy=policy.command is not None,
        usual_runner=_usual_runner(project, tree, script, files),
    )


def _own_code(tree: Tree, listed: ProjectFiles, folder: str) -> list[str]:
    if folder == ".":
        paths: Sequence[str] = listed.files
    else:
        # A cell is read even where a rule ignores it, as it is by conform.
        paths = tree.files([folder], lambda _: True)
    skipped = skipped_among(tree, listed, [folder])
    return [
        path
        for path in paths
        if _CODE.search(path)
        and path not in skipped
        and not any(str(parent) in skipped for parent in PurePosixPath(path).parents)
    ]


def _as_test_file(path: str, source: bytes) -> TestFile | None:
    imported = [name.decode() for name in _IMPORT.findall(source)]
    imported += ["Deno.test"] if b"\nDeno.test(" in source else []
    # A file for another runner may still borrow from node:test.
    framework = min(imported, key=lambda name: name == "node:test", default=None)
    may_be_test = framework or _PLACED_AS_TEST.search(path)
    if not (NAMED_AS_TEST.search(path) or (may_be_test and _declares_tests(source))):
        return None
    specifiers = (os.fsdecode(each) for each in _RELATIVE_IMPORT.findall(source))
    targets = (posixpath.normpath(f"{path}/../{each}") for each in specifiers)
    return TestFile(path, framework, frozenset(map(without_extension, targets)))


def _declares_tests(source: bytes) -> bool:
    """A helper declares tests only inside what it exports."""
    if _TOP_LEVEL_TEST.search(source):
        return True
    return bool(_ANY_TEST.search(source)) and not _EXPORT.search(source)


def without_extension(path: str) -> str:
    return _CODE.sub("", path)


def _script(tree: Tree, policy: TestsPolicy) -> Script:
    folders = (each.relative_to(tree.root) for each in packages(tree.reader, tree.root)[1:])
    members = [ScriptedPackage(tree.absolute(str(f)), _scripts_in(tree, str(f))) for f in folders]
    package = ScriptedPackage(tree.absolute("."), _scripts_in(tree, "."), members)
    script = expanded(policy.command, package) if policy.command else lifecycle("test", package)
    if not any(map(_is_a_gate, script)):
        return script
    # A script that calls the gates leaves the tests to them, unless it also calls a runner.
    others = [Command(("true",)) if _is_a_gate(part) else part for part in script]
    return others if calls_in(others) else []


def has_test_script(project: Project) -> bool:
    return "test" in _scripts_in(project.tree(), ".")


def _is_a_gate(part: Command | str) -> bool:
    return isinstance(part, Command) and _GATE.search(str(part)) is not None


def _scripts_in(tree: Tree, folder: str) -> dict[str, str]:
    name = joined(folder, "package.json")
    scripts = (
        tree.parsed(name, lambda data: from_json(name, data, _Scripts)) or _Scripts()
    ).scripts
    return {
        name: text
        for name, text in scripts.items()
        if isinstance(text, str) and text.strip() and _PLACEHOLDER not in text
    }


def _usual_runner(
    project: Project, tree: Tree, script: Script, files: list[TestFile]
) -> Runner | None:
    """Only Vitest and Jest give a file `test` as a global."""
    called = [call.runner for call in calls_in(script)]
    if called:
        return next((runner for runner in called if runner is not NODE), NODE)
    names = [entry.name for entry in tree.reader.listing(tree.root)]
    manifests = [manifest(tree.reader, folder) for folder in (tree.root, project.workspace)]
    imported = {_RUNNER_OF_IMPORT.get(file.framework or "") for file in files}
    for runner in (VITEST, JEST):
        program = runner.words[0]
        has_config = any(name.startswith(f"{program}.config.") for name in names)
        if has_config or runner in imported or any(m.depends_on(program) for m in manifests):
            return runner
    return None if script else NODE
