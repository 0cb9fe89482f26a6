"""Test results, from the TAP of `node --test` and the JSON of Vitest."""

import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from ...base.text import clip
from ..documents import from_json

#: A suite that fails only because one of its tests does is `failed-inside`.
Status = Literal["passed", "failed", "failed-inside", "skipped"]

_POINT = re.compile(r"( *)(not )?ok \d+(?: - (.*?))?(?: # (.*))?")
_SUBTEST = re.compile(r"( *)# Subtest: (.*)")
_ESCAPE = re.compile(r"\\([\\#])")
_VITEST_STATUS: dict[str, Status] = {"passed": "passed", "failed": "failed"}


class Result(Struct, frozen=True, omit_defaults=True):
    name: str
    status: Status
    #: The suites around it, outermost first.
    suites: tuple[str, ...] = ()
    #: TAP gives this for failures only.
    file: str | None = None
    error: str | None = None

    @property
    def full_name(self) -> str:
        return " > ".join((*self.suites, self.name))

    def spellings(self) -> set[str]:
        """What a baseline may call it. Existing baselines keep TAP's escapes."""
        return {self.name, re.sub(r"[\\#]", r"\\\g<0>", self.name), self.full_name}


def parse_tap(text: str, root: str) -> Iterator[Result]:
    lines = text.split("\n")
    enclosing: list[tuple[int, str]] = []
    at = 0
    while at < len(lines):
        line, at = lines[at], at + 1
        if subtest := _SUBTEST.fullmatch(line):
            enclosing = [each for each in enclosing if each[0] < len(subtest[1])]
            enclosing.append((len(subtest[1]), _ESCAPE.sub(r"\1", subtest[2])))
        elif point := _POINT.fullmatch(line):
            indent, failed, name, directive = point.groups("")
            details, at = _details(lines, at, f"{indent}  ")
            status: Status = "passed"
            if directive.upper().startswith(("SKIP", "TODO")):
                status = "skipped"
            elif failed:
                inside = details.get("failureType") == "subtestsFailed"
                status = "failed-inside" if inside else "failed"
            file = re.sub(r":\d+:\d+\Z", "", details.get("location", ""))
            yield Result(
                _ESCAPE.sub(r"\1", name).strip().removeprefix(f"{root}/"),
                status,
                tuple(suite for depth, suite in enclosing if depth < len(indent)),
                file.removeprefix(f"{root}/") or None,
                clip(details.get("error", ""), 400) or None,
            )


def _details(lines: list[str], start: int, indent: str) -> tuple[dict[str, str], int]:
    """The top-level scalars of the block at `start`, and the line after it.

    Node writes JavaScript string literals here, which a YAML parser rejects.
    """
    if lines[start : start + 1] != [f"{indent}---"]:
        return {}, start
    values: dict[str, list[str]] = {}
    value: list[str] = []
    at = start + 1
    while at < len(lines) and lines[at] != f"{indent}...":
        line, at = lines[at].removeprefix(indent), at + 1
        if line[:1].strip():
            key, _, first = line.partition(": ")
            value = values[key] = [] if first == "|-" else [first[1:-1]]
        else:
            value.append(line[2:])
    return {key: "\n".join(value).strip() for key, value in values.items()}, at + 1


class _Case(Struct, frozen=True, rename="camel"):
    title: str
    status: str
    ancestor_titles: tuple[str, ...] = ()
    failure_messages: tuple[str, ...] | None = None


class _File(Struct, frozen=True, rename="camel"):
    name: str
    status: str
    assertion_results: tuple[_Case, ...]
    message: str = ""


class _VitestReport(Struct, frozen=True, rename="camel"):
    test_results: tuple[_File, ...]


def parse_vitest(data: bytes, root: str) -> Iterator[Result]:
    for file in from_json("Vitest's report", data, _VitestReport).test_results:
        path = file.name.removeprefix(f"{root}/")
        for case in file.assertion_results:
            status = _VITEST_STATUS.get(case.status, "skipped")
            error = "".join((case.failure_messages or ())[:1]).partition("\n    at ")[0]
            yield Result(case.title, status, case.ancestor_titles, path, clip(error, 400) or None)
        explained = any(case.status == "failed" for case in file.assertion_results)
        if file.status == "failed" and (file.message or not explained):
            yield Result(path, "failed", (), path, clip(file.message, 400) or None)
