"""The three test runners: how a command calls each, and the flags that make it report to us."""

import posixpath
import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise, takewhile
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from ...base.scripts import Command, is_assignment, unquoted
from .results import Reported, parse_jest, parse_node, parse_vitest

RunnerName = Literal["node:test", "Vitest", "Jest"]

_REPORTER = Path(__file__).with_name("reporter.mjs").as_uri()


class Runner(Struct, frozen=True, kw_only=True):
    name: RunnerName
    #: The command where a project has none.
    words: tuple[str, ...]
    #: Flags that write a report to `{report}`, and leave an empty run for us to judge.
    reporting: tuple[str, ...]
    parse: Callable[[bytes, str], Reported]
    #: Words that would watch, stop at the first failure or divert the report.
    unwanted: str
    #: Those of them that take the next word as their value.
    valued: str
    #: The options after which a word is a value, and not a choice of tests.
    takes_value: str
    #: Flags for a run of a few files, which could not meet a threshold of coverage.
    partial: tuple[str, ...] = ()


NODE = Runner(
    name="node:test",
    words=("node", "--test"),
    reporting=(
        *("--test-reporter=spec", "--test-reporter-destination=stdout"),
        *("--test-reporter={reporter}", "--test-reporter-destination={report}"),
    ),
    parse=parse_node,
    unwanted=r"--watch|--test-reporter.*",
    valued=r"--test-reporter(-destination)?",
    takes_value=r"-[rC]|--(import|require|(experimental-)?loader|conditions|env-file.*|tsconfig"
    r"|disable-warning|(experimental-)?test-(.*-pattern|timeout|concurrency|isolation|shard"
    r"|coverage-.*|global-setup))",
)
_SWITCHES = (
    "run|ci|verbose|silent|coverage|globals|dom|typecheck|runInBand|passWithNoTests|forceExit"
    "|detectOpenHandles|logHeapUsage|colors?|no-.*"
)
VITEST = Runner(
    name="Vitest",
    words=("vitest", "run"),
    reporting=(
        *("--watch=false", "--passWithNoTests"),
        *("--reporter=default", "--reporter=json", "--outputFile.json={report}"),
    ),
    parse=parse_vitest,
    unwanted=r"watch|dev|-w|--(watch|ui|passWithNoTests|bail|reporter|outputFile)([=.].*)?",
    valued=r"--(bail|reporter|outputFile[^=]*)",
    takes_value=rf"(?!--({_SWITCHES})$)-[^=]*",
    partial=("--coverage.enabled=false",),
)
JEST = Runner(
    name="Jest",
    words=("jest",),
    reporting=("--watchAll=false", "--passWithNoTests", "--json", "--outputFile={report}"),
    parse=parse_jest,
    unwanted=r"-b|--(watch|watchAll|passWithNoTests|bail|json|outputFile|colors)(=.*)?",
    valued=r"--outputFile",
    takes_value=rf"(?!(-i|--({_SWITCHES}))$)-[^=]*",
    partial=("--coverage=false", "--runTestsByPath"),
)
RUNNERS = {runner.name: runner for runner in (NODE, VITEST, JEST)}

_PROGRAMS = {"vitest": VITEST, "vitest.mjs": VITEST, "jest": JEST, "jest.js": JEST}
_WITH_JEST_INSIDE = ("react-scripts", "craco", "react-app-rewired")
# Programs that run the command which follows their own options.
_LAUNCHERS = frozenset(
    """npx npm pnpm pnpx yarn bunx node tsx cross-env env dotenv dotenvx env-cmd c8 nyc time
    timeout xvfb-run""".split()  # noqa: SIM905
)
_RUNS_NO_TEST = ("--clearCache", "--listTests", "--showConfig", "--version", "list", "bench")
_COVERAGE = re.compile(r"--(coverage|collectCoverage|(experimental-)?test-coverage).*")


class RunnerCall(Struct, frozen=True):
    runner: Runner
    #: The words up to the runner's own name, and those after it.
    head: tuple[str, ...]
    arguments: tuple[str, ...] = ()

    def __str__(self) -> str:
        return " ".join((*self.head, *self.arguments))

    @property
    def has_loader(self) -> bool:
        """Whether Node is given something that may compile the tests."""
        return bool(re.search(r"\btsx\b|--(import|require|(experimental-)?loader)| -r ", str(self)))

    def reporting_to(self, report: Path) -> str:
        flags = [
            shlex.quote(flag.format(report=report, reporter=_REPORTER))
            for flag in self.runner.reporting
        ]
        words = list(self._wanted())
        # Node takes whatever follows a file for another file, and Vitest wants `run` first.
        at = 0 if self.runner is NODE else len(list(takewhile(lambda word: word != "--", words)))
        return " ".join((*self.head, *words[:at], *flags, *words[at:]))

    def of_files(self, files: Sequence[str]) -> "RunnerCall":
        """The same call, with these files in place of its own choice of tests."""
        kept: list[str] = []
        for before, word in pairwise(["", *self._wanted()]):
            is_value = self._is_value(before, word)
            is_setting = is_value or word == "run" or (word.startswith("-") and word != "--")
            if is_setting and not _COVERAGE.match(before if is_value else word):
                kept.append(word)
        chosen = (shlex.quote(file) for file in files)
        return replace(self, arguments=(*kept, *self.runner.partial, *chosen))

    def _wanted(self) -> Iterator[str]:
        for before, word in pairwise(["", *self.arguments]):
            is_count = before in ("--bail", "-b") and word.isdecimal()
            if is_count or re.fullmatch(self.runner.valued, before):
                continue
            if self._is_value(before, word) or not re.fullmatch(self.runner.unwanted, word):
                yield word

    def _is_value(self, before: str, word: str) -> bool:
        return not word.startswith("-") and bool(re.fullmatch(self.runner.takes_value, before))


def default_call(runner: Runner) -> RunnerCall:
    at = 2 if runner is NODE else 1
    return RunnerCall(runner, runner.words[:at], runner.words[at:])


def call_in(command: Command) -> RunnerCall | None:
    words = command.words
    names = [posixpath.basename(unquoted(word)) for word in words]
    first = next((at for at, word in enumerate(words) if not is_assignment(word)), None)
    if first is None:
        return None
    for at in range(first, len(words) if names[first] in _LAUNCHERS else first + 1):
        runner, end = _PROGRAMS.get(names[at]), at + 1
        if names[at] in _WITH_JEST_INSIDE and words[end : end + 1] == ("test",):
            runner, end = JEST, end + 1
        elif names[at] in ("node", "tsx") and "--test" in words[end:]:
            runner, end = NODE, words.index("--test", end) + 1
        if runner:
            arguments = words[end:]
            is_idle = bool(arguments) and arguments[0] in _RUNS_NO_TEST and runner is not NODE
            return None if is_idle else RunnerCall(runner, words[:end], arguments)
    return None


def as_glob(path: str) -> str:
    """Runners take each path as a glob, and silently skip `[id].test.ts` for matching nothing."""
    # Braces are expanded before classes are read, so no class can hold one.
    return re.sub(r"[{}\\]", "?", re.sub(r"[][*?()]", r"[\g<0>]", path))
