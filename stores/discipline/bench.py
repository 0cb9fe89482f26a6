"""Measuring a newly started oracle on a corpus of edits with known error codes."""

import time
from pathlib import Path

from msgspec import Struct

from ...watchers.footprint import read_file
from ..base.files import inside, write_atomically
from ..base.refusal import Refusal
from ..base.runtime import open_runtime
from ..base.text import counted, decode
from ..typescript.store import Oracle
from .formats import from_json, pretty_json
from .project import Project, check_replaceable
from .reports import GateReport


class BenchCase(Struct, frozen=True):
    name: str
    file: str
    content_file: str | None = None
    expect_codes: tuple[int, ...] = ()


class CaseResult(Struct, frozen=True):
    name: str
    agree: bool
    expected: list[int]
    got: list[int]
    ms: float


class Measurements(Struct, frozen=True):
    ts_version: str
    cases: list[CaseResult]
    agreement_pct: float
    cold_init_ms: float
    validate_p50_ms: float
    validate_p95_ms: float


class BenchReport(GateReport, frozen=True, kw_only=True):
    report: str
    bench: Measurements


async def bench(project: Project, *, corpus: Path, report: Path) -> BenchReport:
    check_replaceable(report, "agreement_pct")
    cases = [_read_case(project, corpus, path) for path in sorted(corpus.glob("cases/*.json"))]
    if not cases:
        raise Refusal("no_cases", f"There is no case at {corpus}/cases/*.json.")
    results: list[CaseResult] = []
    # A runtime of its own has a compiler of its own, which is cold and ends with it.
    async with open_runtime(project.session.settings, watching=False) as runtime:
        began = time.perf_counter()
        oracle = Oracle.of(runtime, project.session)
        await oracle.queries.summary()
        if (project.root / (first := cases[0][0].file)).is_file():
            await oracle.queries.validate(first)
        cold = _ms_since(began)
        for case, overlays in cases:
            project.progress(f"bench: {case.name}")
            began = time.perf_counter()
            diagnostics = (await oracle.queries.validate(case.file, overlays)).diagnostics
            got = sorted({each.code for each in diagnostics if each.category == "error"})
            expected = sorted(set(case.expect_codes))
            results.append(CaseResult(case.name, got == expected, expected, got, _ms_since(began)))
        version = await oracle.queries.version()

    times = sorted(result.ms for result in results)
    agreed = sum(result.agree for result in results)
    median, tail = (times[int((len(times) - 1) * share + 0.5)] for share in (0.5, 0.95))
    measured = Measurements(version, results, 100 * agreed / len(results), cold, median, tail)
    async with project.lock():
        write_atomically(report, pretty_json(measured))
    message = f"{agreed} of {counted(len(results), 'case')} agree on TypeScript {version}."
    return BenchReport(ok=True, message=message, report=str(report), bench=measured)


def _read_case(project: Project, corpus: Path, path: Path) -> tuple[BenchCase, dict[str, str]]:
    case = from_json(path.name, read_file(inside(corpus, str(path))), BenchCase)
    if case.content_file is None:
        return case, {}
    return case, {project.relative(case.file): decode(read_file(inside(corpus, case.content_file)))}


def _ms_since(began: float) -> float:
    return round((time.perf_counter() - began) * 1000, 3)
