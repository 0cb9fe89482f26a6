"""Test results, from `reporter.mjs` under `node --test`, and from Vitest's JSON."""

import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from ...base.text import clip
from ..formats import from_json

#: A suite that fails only because one of its tests does is `failed-inside`.
Status = Literal["passed", "failed", "failed-inside", "skipped"]

_CONTROLS = str.maketrans({"\b": r"\b", "\f": r"\f", "\t": r"\t", "\n": r"\n", "\r": r"\r"})
_VITEST_STATUS: dict[str, Status] = {"passed": "passed", "failed": "failed"}


class TestResult(Struct, frozen=True, omit_defaults=True):
    name: str
    status: Status
    #: The suites around it, outermost first.
    suites: tuple[str, ...] = ()
    file: str | None = None
    error: str | None = None

    @property
    def full_name(self) -> str:
        return " > ".join((*self.suites, self.name))

    def spellings(self) -> set[str]:
        """What a baseline may call it. Existing baselines keep TAP's escapes."""
        escaped = re.sub(r"[\\#]", r"\\\g<0>", self.name.translate(_CONTROLS))
        return {self.name, escaped.strip(), self.full_name}


def parse_node(data: bytes, root: str) -> Iterator[TestResult]:
    for line in data.splitlines():
        result = from_json("Node's report", line, TestResult)
        yield replace(
            result,
            name=result.name.removeprefix(f"{root}/"),
            file=result.file and result.file.removeprefix(f"{root}/"),
            error=result.error and clip(result.error.strip(), 400),
        )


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


def parse_vitest(data: bytes, root: str) -> Iterator[TestResult]:
    for file in from_json("Vitest's report", data, _VitestReport).test_results:
        path = file.name.removeprefix(f"{root}/")
        for case in file.assertion_results:
            status = _VITEST_STATUS.get(case.status, "skipped")
            error = "".join((case.failure_messages or ())[:1]).partition("\n    at ")[0]
            yield TestResult(
                case.title, status, case.ancestor_titles, path, clip(error, 400) or None
            )
        explained = any(case.status == "failed" for case in file.assertion_results)
        if file.status == "failed" and (file.message or not explained):
            yield TestResult(path, "failed", (), path, clip(file.message, 400) or None)
