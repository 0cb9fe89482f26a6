"""The tools that explain or measure a project, and give no verdict."""

from collections.abc import Awaitable
from typing import Annotated

from msgspec import Meta

from ...stores.base.files import inside
from ...stores.discipline import bench
from ...stores.discipline import health as healths
from ...stores.discipline.project import Project
from ...stores.discipline.reports import GateReport
from ...stores.discipline.specmap import gate as specmap
from ...stores.discipline.specmap.trace import Trace, TraceText
from ..call import Call
from ..declaration import Red, about, tool
from .projects import OfProject, answer
from .text.reports import report_lines
from .text.specmap import trace_lines


class TraceExplain(OfProject, frozen=True, kw_only=True):
    target: Annotated[str, Meta(min_length=1, description="A URI, an anchor or a symbol")]
    json: bool = False
    prose: bool = False


@tool("Trace code and spec", text=trace_lines)
async def trace_explain(
    call: Call, arguments: TraceExplain
) -> Trace | TraceText | Red[Trace | TraceText]:
    """Read a passage of the project's spec and what cites it, or what a symbol cites."""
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
