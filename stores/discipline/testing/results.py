"""Test results, from `reporter.mjs` under `node --test`, and from the JSON of Vitest and Jest."""

import re
from collections.abc import Callable
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from ...base.text import clip
from ..formats import from_json

#: A suite is no test: it has `passed-inside`, or `failed-inside` where only its tests fail.
#: `started` is said of a file, whether or not it has tests.
Status = Literal["passed", "passed-inside", "failed", "failed-inside", "skipped", "started"]

_CONTROLS = str.maketrans({"\b": r"\b", "\f": r"\f", "\t": r"\t", "\n": r"\n", "\r": r"\r"})
_STATUSES: dict[str, Status] = {"passed": "passed", "failed": "failed"}
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_LONGEST_ERROR = 400


class TestResult(Struct, frozen=True, omit_defaults=True):
    name: str
    status: Status
    #: The suites around it, outermost first.
    suites: tuple[str, ...] = ()
    file: str | None = None
    error: str | None = None
    #: Where it failed, or else where it is declared.
    line: int | None = None

    @property
    def full_name(self) -> str:
        return " > ".join((*self.suites, self.name))

    def spellings(self) -> set[str]:
        """What a baseline may call it. Existing baselines keep TAP's escapes."""
        escaped = re.sub(r"[\\#]", r"\\\g<0>", self.name.translate(_CONTROLS))
        return {self.name, escaped.strip(), self.full_name}


class Reported(Struct, frozen=True):
    results: list[TestResult]
    #: Each file that the runner took up.
    files: set[str]


def parse_node(data: bytes, root: str) -> Reported:
    results = [
        replace(
            result,
            name=result.name.removeprefix(f"{root}/"),
            file=result.file and result.file.removeprefix(f"{root}/"),
            error=result.error and clip(result.error.strip(), _LONGEST_ERROR),
        )
        for result in (from_json("Node's report", row, TestResult) for row in data.splitlines())
    ]
    files = {result.file for result in results if result.file}
    return Reported([result for result in results if result.status != "started"], files)


class _Assertion(Struct, frozen=True, rename="camel"):
    title: str
    status: str
    ancestor_titles: tuple[str, ...] = ()
    failure_messages: tuple[str, ...] | None = None


class _File(Struct, frozen=True, rename="camel"):
    name: str
    status: str
    assertion_results: tuple[_Assertion, ...]
    message: str = ""


class _JsonReport(Struct, frozen=True, rename="camel"):
    test_results: tuple[_File, ...]


def parse_vitest(data: bytes, root: str) -> Reported:
    return _parse_json("Vitest's report", data, root, lambda message: message)


def parse_jest(data: bytes, root: str) -> Reported:
    # Jest's message for a file repeats the failures of its tests, before any of its own.
    return _parse_json(
        "Jest's report", data, root, lambda text: text.partition("● Test suite failed to run")[2]
    )


def _parse_json(name: str, data: bytes, root: str, own_error: Callable[[str], str]) -> Reported:
    reported = Reported([], set())
    for file in from_json(name, data, _JsonReport).test_results:
        path = file.name.removeprefix(f"{root}/")
        reported.files.add(path)
        for each in file.assertion_results:
            status, suites = _STATUSES.get(each.status, "skipped"), each.ancestor_titles
            trace = "".join((each.failure_messages or ())[:1])
            result = TestResult(each.title, status, suites, path, _error(trace), _line(trace, path))
            reported.results.append(result)
        explained = any(each.status == "failed" for each in file.assertion_results)
        trace = own_error(_COLOUR.sub("", file.message))
        if file.status == "failed" and (trace or not explained):
            result = TestResult(path, "failed", (), path, _error(trace), _line(trace, path))
            reported.results.append(result)
    return reported


def _error(trace: str) -> str | None:
    message = re.split(r"\n +at ", _COLOUR.sub("", trace), maxsplit=1)[0]
    return clip(message.strip(), _LONGEST_ERROR) or None


def _line(trace: str, path: str) -> int | None:
    frame = re.search(rf"{re.escape(path)}:(\d{{1,9}}):\d", trace) if trace else None
    return int(frame[1]) if frame else None
