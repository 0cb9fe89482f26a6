"""The tools that change a project's policies, baselines, index and cells."""

from typing import Annotated

from ...stores.discipline import adoption, codemod
from ...stores.discipline.conform import gate as conform
from ...stores.discipline.conform.ratchet import DEFAULT_BASELINE
from ...stores.discipline.reports import GateReport
from ...stores.discipline.specmap import gate as specmap
from ..call import Call
from ..declaration import Red, about, tool
from .projects import OfProject, answer
from .text.reports import report_lines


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
