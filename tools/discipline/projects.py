"""Between a call and a gate: the project going in, the stamp and the verdict coming out."""

from collections.abc import Awaitable, Callable
from typing import Annotated, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from ...stores.discipline.events import SUBJECT
from ...stores.discipline.project import Project
from ...stores.discipline.reports import Report
from ...stores.discipline.store import Discipline, scope_of, stamp_of
from ...stores.typescript.language import require_typescript
from ..call import Call
from ..declaration import Arguments, Coverage, Red, about

R = TypeVar("R", bound=Struct)


class OfProject(Arguments, frozen=True, kw_only=True):
    project: Annotated[str | None, about("A workspace package")] = None
    language: str | None = None

    def __post_init__(self) -> None:
        require_typescript(self.language)


async def answer(
    call: Call, named: str | None, gate: Callable[[Project], Awaitable[R]]
) -> R | Red[R]:
    project = Project(call.runtime, call.session, progress=call.progress).chosen(named)
    report = await gate(project)
    if project.root != project.workspace and isinstance(report, Report):
        place = f"Paths are relative to {project.root.relative_to(project.workspace)}."
        report = replace(report, notices=(place, *report.notices))
    call.cite(project.stamp, str(project.versions))
    if isinstance(report, Report) and report.reason:
        return Red(report.reason, report.message, report)
    return report


async def follow(call: Call) -> Coverage:
    """Only the surveys that a call has started are followed: they run the project's compiler."""
    root = call.session.project()
    stores = [each for each in call.runtime.stores.values() if isinstance(each, Discipline)]
    stores = [store for store in stores if store.root.is_relative_to(root)]
    lives = [live for store in stores for live in store.surveys.values()]
    started = [live for live in lives if live.published]
    for live in started:
        published = await live.current()
        call.cite(stamp_of(published).despite(published.problem), published.version)
    hint = {SUBJECT: "Call conform_check and specmap_check once each."}
    scopes = [scope_of(folder) for folder in {root, *(store.root for store in stores)}]
    return Coverage(scopes=scopes, not_covered={} if lives and started == lives else hint)
