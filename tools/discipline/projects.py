"""Between a call and a gate: the project going in, the stamp and the verdict coming out."""

from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from ...stores.base.source import Source
from ...stores.discipline.project import Project
from ...stores.discipline.reports import GateReport
from ...stores.typescript.language import require_typescript
from ..call import Call
from ..declaration import Arguments, Red

R = TypeVar("R", bound=Struct)


class OfProject(Arguments, frozen=True, kw_only=True):
    project: str | None = None
    language: str | None = None

    def __post_init__(self) -> None:
        require_typescript(self.language)


async def answer(
    call: Call, named: str | None, gate: Callable[[Project], Awaitable[R]]
) -> R | Red[R]:
    project = Project(call.runtime, call.session, progress=call.progress).chosen(named)
    report = await gate(project)
    if project.root != project.workspace and isinstance(report, GateReport):
        place = f"Paths are relative to {project.root.relative_to(project.workspace)}."
        report = replace(report, notices=(place, *report.notices))
    call.cite(project.stamp, str(project.versions))
    if isinstance(report, GateReport) and report.reason:
        return Red(report.reason, report.message, report)
    return report


async def sources(call: Call) -> Sequence[Source]:
    return Project(call.runtime, call.session).followed()
