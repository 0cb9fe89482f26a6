"""The tools that set a project up, record its state, explain it and measure it."""

from collections.abc import Awaitable
from typing import Annotated

from msgspec import Meta

from ...stores.base.files import inside
from ...stores.discipline import adoption, bench, codemod
from ...stores.discipline import health as healths
from ...stores.discipline.conform import gate as conform
from ...stores.discipline.conform.ratchet import DEFAULT_BASELINE
from ...stores.discipline.project import Project
from ...stores.discipline.reports import GateReport
from ...stores.discipline.specmap import gate as specmap
from ...stores.discipline.specmap.trace import Trace, TraceText
from ..call import Call
from ..declaration import Red, about, tool
from .projects import OfProject, answer
from .text.reports import report_lines
from .text.specmap import trace_lines


class Init(OfProject, frozen=True, kw_only=True):
    namespace: Annotated[str | None, about("Of spec:// URIs")] = None
    force: Annotated[bool, about("Reset the policies")] = False


@tool("Set up the gates", text=report_lines, writes=True, destructive=True)
async def init(call: Call, arguments: Init) -> GateReport | Red[GateReport]:
    """Write the policies of the AI-Native TypeScript discipline. Its gates then appear."""
    return await answer(
        call,
        arguments.project or ".",
        lambda project: adoption.init(
            project, namespace=arguments.namespace, force=arguments.force
        ),
    )


class Adopt(OfProject, frozen=True, kw_only=True):
    moves_only: bool = False


@tool("Accept old debts", text=report_lines, writes=True, destructive=True)
async def adopt(call: Call, arguments: Adopt) -> GateReport | Red[GateReport]:
    """After init, accept the existing code's findings, so that only new ones fail."""
    return await answer(
        call,
        arguments.project,
        lambda project: adoption.adopt(project, moves_only=arguments.moves_only),
    )


class ConformFreeze(OfProject, frozen=True, kw_only=True):
    baseline: str = DEFAULT_BASELINE


@tool("Accept findings", text=report_lines, writes=True, destructive=True)
async def conform_freeze(call: Call, arguments: ConformFreeze) -> GateReport | Red[GateReport]:
    """Replace the baseline with the present findings, so that only later ones fail."""
    return await answer(
        call,
        arguments.project,
        lambda project: conform.conform_freeze(project, baseline=arguments.baseline),
    )


@tool("Write the specmap", text=report_lines, writes=True, destructive=True)
async def specmap_write(call: Call, arguments: OfProject) -> GateReport | Red[GateReport]:
    """Rebuild specmap.json after editing the spec or tagged code, and list what changed."""
    return await answer(call, arguments.project, specmap.specmap_write)


class TraceExplain(OfProject, frozen=True, kw_only=True):
    target: Annotated[str, Meta(min_length=1, description="A spec:// URI, or a symbol's ending")]
    json: bool = False
    prose: bool = False


@tool("Trace code and spec", text=trace_lines)
async def trace_explain(
    call: Call, arguments: TraceExplain
) -> Trace | TraceText | Red[Trace | TraceText]:
    """Show what code cites a passage of the project's spec, or what a symbol cites."""
    outline = "text" if call.session.form == "json" else "brief"
    form = "prose" if arguments.prose else "json" if arguments.json else outline
    return await answer(
        call, arguments.project, lambda project: specmap.trace(project, arguments.target, form)
    )


class HealthArguments(OfProject, frozen=True, kw_only=True):
    out: str = healths.DEFAULT_HEALTH_REPORT


@tool("Report health", text=report_lines, writes=True)
async def health(call: Call, arguments: HealthArguments) -> GateReport | Red[GateReport]:
    """Write a report of long files, type escapes, doc examples and orphans."""
    return await answer(
        call, arguments.project, lambda project: healths.health(project, out=arguments.out)
    )


class AddCell(OfProject, frozen=True, kw_only=True):
    cell: Annotated[str, about("Lower-case name")]
    spec_uri: Annotated[str, about("spec://<package>/<doc>#<anchor> that it implements")]


@tool("Add a cell", text=report_lines, writes=True)
async def codemod_add_cell(call: Call, arguments: AddCell) -> GateReport | Red[GateReport]:
    """Make a cell with a seam and a test, gate and index it, and run the test."""
    return await answer(
        call,
        arguments.project,
        lambda project: codemod.add_cell(project, cell=arguments.cell, spec_uri=arguments.spec_uri),
    )


class Bench(OfProject, frozen=True, kw_only=True):
    corpus: Annotated[str, about("Folder with cases/*.json")]
    report: Annotated[str, about("File to write")]


@tool("Measure the oracle", text=report_lines, writes=True)
async def tcg_bench(call: Call, arguments: Bench) -> GateReport | Red[GateReport]:
    """Time a new oracle on a corpus and compare its error codes with the expected ones. Slow."""

    def measure(project: Project) -> Awaitable[GateReport]:
        corpus, report = (
            inside(project.root, path) for path in (arguments.corpus, arguments.report)
        )
        return bench.bench(project, corpus=corpus, report=report)

    return await answer(call, arguments.project, measure)
