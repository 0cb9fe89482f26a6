"""Everything that looks wrong in an app: in what it declares, and in its requests."""

from collections.abc import Sequence
from typing import Any, Generic, TypeVar

from msgspec import UNSET, UnsetType
from msgspec.structs import replace

from ...stores.base.refusal import Refusal
from ...stores.taujs.files.graph import Graph, GraphWarning
from ...stores.taujs.files.records import Failure, Hydration, Observations, ServiceCall, Unreadable
from ...stores.taujs.queries.traffic import DEGRADED, FAILED, Filter, is_in_gap
from ...stores.taujs.view import Run
from ..call import Call
from ..declaration import tool
from .inquiry import Inquiry, malformed
from .shapes import LISTED, AboutBoot, Citation, Part, Recording, Success, Unavailable
from .visit import answer

T = TypeVar("T")

_SHOWN = 5
_WARNINGS = 10
_SEVERITIES = ("error", "warn", "info")
_BAD_GRAPH = ("not_found", "unreadable", "schema_skew", "nothing_emitted")


class Warnings(Part, frozen=True, kw_only=True):
    source: str
    error: tuple[GraphWarning, ...] = ()
    warn: tuple[GraphWarning, ...] = ()
    info: tuple[GraphWarning, ...] = ()
    totals: dict[str, int]


class RouteIds(Part, frozen=True, kw_only=True):
    source: str
    route_ids: list[str]
    total: int
    contract: Citation | None = None
    note: str | None = None


class Findings(Part, Generic[T], frozen=True, kw_only=True):
    """The latest few, newest first; or why none could be looked for."""

    source: str
    items: list[T] | None = None
    total: int | None = None
    truncated: bool | None = None
    unavailable: Unavailable | None = None
    note: str | None = None


class Trouble(Part, frozen=True, kw_only=True):
    request_id: str
    kind: str | UnsetType = UNSET
    method: str | UnsetType | None = UNSET
    route: str | None
    pathname: str
    error: Failure | None = None
    degraded: tuple[str, ...] = ()
    client: Hydration | None = None
    service_calls: list[ServiceCall]
    """Those that failed."""
    service_calls_total: int | None = None


class LoggedError(Part, frozen=True, kw_only=True):
    request_id: str
    at: str
    msg: str
    route: str | None = None
    url: str | None = None
    http_status: str | None = None


class Report(Success, frozen=True, kw_only=True):
    mode: str
    boot_id: str | None = None
    stale_reason: str | None = None
    graph_unavailable: Unavailable | None = None
    warnings: Warnings | None = None
    fallthrough: dict[str, Any] | None = None
    defaulted_renders: RouteIds | None = None
    failed_episodes: Findings[Trouble]
    degraded_episodes: Findings[Trouble] | None = None
    errors_without_episode: Findings[LoggedError] | None = None
    never_exercised: RouteIds | None = None
    malformed_records: dict[str, int] | None = None
    history: Recording | None = None


@tool("τjs health report", repeatable=False)
async def taujs_doctor(call: Call, arguments: AboutBoot) -> Report:
    """Graph warnings, failed and degraded requests, errors that left no episode, and routes never
    exercised. Then `taujs_diagnose`."""
    return await answer(call, _report, arguments)


def _report(inquiry: Inquiry, arguments: AboutBoot) -> Report:
    try:
        declared = inquiry.declared(arguments.boot)
    except Refusal as refusal:
        run = inquiry.run_or_why_not(arguments.boot)
        if refusal.reason not in _BAD_GRAPH or not isinstance(run, Run):
            raise
        why = Unavailable(source="declared", reason=refusal.reason, note=refusal.message)
        report = _on_requests(inquiry, "active" if run.live else "stale", run, None)
        return replace(report, graph_unavailable=why)
    graph = declared.graph
    report = _on_requests(inquiry, declared.mode, inquiry.run_or_why_not(arguments.boot), graph)
    by_severity = graph.warnings_by_severity
    shown = {name: tuple(by_severity.get(name, ())[:_WARNINGS]) for name in _SEVERITIES}
    totals = {severity: len(warnings) for severity, warnings in by_severity.items()}
    defaulted = [route.id for route in graph.document.routes if route.render.defaulted]
    return replace(
        report,
        warnings=Warnings(source="declared", **shown, totals=totals),
        fallthrough=graph.document.fallthrough,
        defaulted_renders=RouteIds(
            source="declared",
            route_ids=defaulted[:LISTED],
            total=len(defaulted),
            contract=inquiry.citation("server:render-strategies", graph),
        ),
    )


def _on_requests(
    inquiry: Inquiry, mode: str, run: Run | Unavailable, graph: Graph | None
) -> Report:
    stale_reason = None if inquiry.view.live else inquiry.view.standing
    if isinstance(run, Unavailable):
        return Report(
            staleness=inquiry.staleness,
            mode=mode,
            stale_reason=stale_reason,
            failed_episodes=Findings(source="observed", unavailable=run),
        )
    inquiry.cite_history(run)
    return Report(
        staleness=inquiry.staleness,
        mode=mode,
        boot_id=run.id,
        stale_reason=stale_reason,
        failed_episodes=_troubles(run, FAILED),
        degraded_episodes=_troubles(run, DEGRADED),
        errors_without_episode=_logged_errors(run),
        never_exercised=graph and _never_exercised(inquiry, run, graph),
        malformed_records=malformed(run, "episodes", "logs"),
        history=inquiry.recording(run),
    )


def _findings(items: list[T], total: int, note: str | None = None) -> Findings[T]:
    truncated = len(items) < total
    return Findings(source="observed", items=items, total=total, truncated=truncated, note=note)


def _troubles(run: Run, wanted: Filter) -> Findings[Trouble]:
    rows = [
        Trouble(
            request_id=episode.request_id,
            kind=episode.kind,
            method=episode.method,
            route=episode.route,
            pathname=episode.url.pathname,
            error=episode.error,
            degraded=episode.degradations,
            client=episode.client if episode.degradations else None,
            service_calls=failed[:_SHOWN],
            service_calls_total=len(failed) if len(failed) > _SHOWN else None,
        )
        for episode in (filed.episode for filed in run.traffic.newest(wanted, _SHOWN))
        for failed in [episode.failed_calls]
    ]
    return _findings(rows, run.traffic.count(wanted))


def _logged_errors(run: Run) -> Findings[LoggedError]:
    logs = run.folder and run.folder.logs
    if isinstance(logs, Unreadable):
        why = Unavailable(source="runtime", reason="substrate_unreadable", note=logs.message)
        return Findings(source="observed", unavailable=why)
    requests, uncertain = episodeless(run)
    note = f"{uncertain} more fall in a gap, where their episodes may have been missed."
    rows = [logged_error(run, request) for request in requests[:_SHOWN]]
    return _findings(rows, len(requests), note if uncertain else None)


def episodeless(run: Run) -> tuple[Sequence[str], int]:
    """The requests that logged an error and left no episode, newest first; and how many more
    have none only perhaps because we missed it."""
    gaps, errors = run.traffic.gaps(), run.traffic.orphan_errors()
    certain = [request for request, at in errors if not is_in_gap(at, "episodes", gaps)]
    return certain, len(errors) - len(certain)


def logged_error(run: Run, request: str) -> LoggedError:
    line = run.traffic.lines(request, "error")[-1]
    return LoggedError(
        request_id=request,
        at=line.at,
        msg=line.msg,
        route=line.field("route"),
        url=line.field("url"),
        http_status=line.field("httpStatus"),
    )


def _never_exercised(inquiry: Inquiry, run: Run, graph: Graph) -> RouteIds:
    served = run.traffic.routes()
    # Observations cover the whole boot, gaps included, and a request can fail with no episode.
    observations = inquiry.view.observations(run.id)
    for edge in observations.edges if isinstance(observations, Observations) else ():
        served |= {(route.app_id, route.path) for route in edge.routes}
    refused = {logged_error(run, request).route for request, _ in run.traffic.orphan_errors()[:200]}
    idle = [
        route.id
        for route in graph.document.routes
        if (route.app_id, route.path) not in served and route.path not in refused
    ]
    missed = any(gap.of == "episodes" for gap in run.traffic.gaps())
    return RouteIds(
        source="observed",
        route_ids=idle[:LISTED],
        total=len(idle),
        note="Some may have been exercised in a gap of the history." if idle and missed else None,
    )
