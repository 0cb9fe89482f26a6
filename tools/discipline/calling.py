"""Between a call and a gate: the project going in, the stamp and the verdict coming out."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from msgspec import Struct

from ...stores.discipline.changes import SUBJECT
from ...stores.discipline.project import Project
from ...stores.discipline.reports import Report
from ...stores.discipline.store import Discipline, scope_of, stamp_of
from ..call import Call
from ..declaration import Coverage, red

R = TypeVar("R", bound=Struct)


async def answer(call: Call, gate: Callable[[Project], Awaitable[R]]) -> R:
    project = Project(call.runtime, call.session, progress=call.progress)
    report = await gate(project)
    call.cite(project.stamp, str(project.versions))
    if isinstance(report, Report) and report.reason:
        raise red(report.reason, report.message, report)
    return report


async def follow(call: Call) -> Coverage:
    """Only the surveys that a call has started are followed: they run the project's compiler."""
    root = call.session.project()
    stores = [each for each in call.runtime.stores.values() if isinstance(each, Discipline)]
    lives = [live for store in stores if store.root == root for live in store.surveys.values()]
    started = [live for live in lives if live.published]
    for live in started:
        published = await live.current()
        call.cite(stamp_of(published).despite(published.problem), published.version)
    hint = {SUBJECT: "Call conform_check and specmap_check once each."}
    return Coverage(scopes=[scope_of(root)], not_covered=hint if len(started) < 2 else {})
