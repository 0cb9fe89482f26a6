"""Everything that looks wrong in an app: in what it declares, and in its requests."""

from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

from msgspec.structs import replace

from ...stores.base.page import Page
from ...stores.base.refusal import Refusal
from ...stores.taujs.files.graph import Graph, GraphWarning
from ...stores.taujs.files.records import Episode, ServiceCall
from ...stores.taujs.queries.episodeless import Episodeless, LoggedRequest
from ...stores.taujs.queries.results import LISTED, Result, Unavailable, with_total
from ...stores.taujs.queries.traffic import Filter
from ...stores.taujs.reading import Citation, Reading, Recording
from ...stores.taujs.view import Run
from ..call import Call
from ..declaration import tool
from ..text.lines import Line, Lines, Styled, extent, line
from . import phrases
from .answering import answer
from .common import AboutBoot, RowLimit, Success
from .request_rows import RequestRow, call_text, request_row, row_line

T = TypeVar("T")

_REQUESTS = 5
_WARNINGS = 10
_GAPS = 3
_BAD_GRAPH = ("not_found", "unreadable", "schema_skew", "nothing_emitted")


class Examine(AboutBoot, frozen=True, kw_only=True):
    limit: RowLimit | None = None

    def most(self, default: int) -> int:
        return default if self.limit is None else self.limit


class GraphWarnings(Result, frozen=True, kw_only=True):
    source: str
    error: Page[GraphWarning] | None = None
    warn: Page[GraphWarning] | None = None
    info: Page[GraphWarning] | None = None
    totals: dict[str, int]
    note: str | None = None


class RouteIds(Result, frozen=True, kw_only=True):
    source: str
    route_ids: Page[str]
    total: int
    contract: Citation | None = None
    note: str | None = None


class Findings(Result, Generic[T], frozen=True, kw_only=True):
    """Some requests, newest first; or why none could be looked for."""

    source: str
    items: Page[T] | None = None
    total: int | None = None
    truncated: bool | None = None
    unavailable: Unavailable | None = None
    note: str | None = None


Troubles = Findings[RequestRow[ServiceCall]]


class HealthReport(Success, frozen=True, kw_only=True):
    mode: str
    boot_id: str | None = None
    stale_reason: str | None = None
    graph_unavailable: Unavailable | None = None
    warnings: GraphWarnings | None = None
    fallthrough: dict[str, Any] | None = None
    defaulted_renders: RouteIds | None = None
    failed_episodes: Troubles
    degraded_episodes: Troubles | None = None
    aborted_episodes: Troubles | None = None
    slow_episodes: Troubles | None = None
    errors_without_episode: Findings[LoggedRequest] | None = None
    unfinished_requests: Findings[LoggedRequest] | None = None
    never_exercised: RouteIds | None = None
    malformed_records: dict[str, int] | None = None
    history: Recording | None = None


def _text(found: HealthReport, _: Examine) -> Lines:
    def episode(row: RequestRow[ServiceCall]) -> Line:
        return row_line(row, map(call_text, row.service_calls))

    kinds: dict[str, tuple[Findings[Any] | None, Callable[[Any], Line]]] = {
        "failed": (found.failed_episodes, episode),
        "failed with no episode": (found.errors_without_episode, phrases.logged_request),
        "degraded": (found.degraded_episodes, episode),
        "aborted": (found.aborted_episodes, episode),
        "slow": (found.slow_episodes, episode),
        "unfinished": (found.unfinished_requests, phrases.logged_request),
    }
    for kind, (findings, show) in kinds.items():
        if findings and findings.items is not None and findings.items.start < findings.items.total:
            yield line(Styled(f"{kind}: {extent(findings.items, 'request')}", "heading"))
            yield from map(show, findings.items)
        if findings:
            yield from phrases.notes(findings.note, findings.unavailable)
    if clean := [kind for kind, (findings, _) in kinds.items() if findings and findings.total == 0]:
        yield line(Styled(f"none: {', '.join(clean)}", "good"))
    yield from _graph_lines(found)
    yield from phrases.caveats(found.history, found.malformed_records)


def _graph_lines(found: HealthReport) -> Lines:
    yield from phrases.notes(found.graph_unavailable)
    if warnings := found.warnings:
        counts = ", ".join(f"{count:,} {name}" for name, count in warnings.totals.items())
        yield line(f"graph warnings: {counts or 'none'}")
        for each in (*(warnings.error or ()), *(warnings.warn or ()), *(warnings.info or ())):
            if each.code != "render.defaulted":  # Those routes follow.
                yield phrases.graph_warning(each, with_route=True)
    if found.fallthrough and not found.fallthrough.get("reachable"):
        yield line("no URL falls through: a wildcard route takes them")
    kinds = {
        "render.defaulted to ssr": found.defaulted_renders,
        "never exercised": found.never_exercised,
    }
    for kind, routes in kinds.items():
        if routes and routes.route_ids.start < routes.total:
            listed = phrases.route_list(routes.route_ids)
            yield line(
                f"{kind}: {extent(routes.route_ids, 'route')}", f" of {listed}" if listed else ""
            )
            yield from phrases.notes(routes.note)


@tool("τjs health report", text=_text)
async def taujs_doctor(call: Call, arguments: Examine) -> HealthReport:
    """Failed, degraded, hung and slow requests, graph warnings and unexercised routes."""
    return await answer(call, _report, arguments)


def _report(call: Call, reading: Reading, arguments: Examine) -> HealthReport:
    try:
        declared = reading.declared(arguments.boot)
    except Refusal as refusal:
        run = reading.run_or_why_not(arguments.boot)
        if refusal.reason not in _BAD_GRAPH or not isinstance(run, Run):
            raise
        why = Unavailable(source="declared", reason=refusal.reason, note=refusal.message)
        return replace(_on_requests(call, reading, arguments, run, None), graph_unavailable=why)
    graph, run = declared.graph, reading.run_or_why_not(arguments.boot)
    by_severity = graph.warnings_by_severity
    shown = {n: call.page(of, arguments.most(_WARNINGS)) for n, of in by_severity.items()}
    defaulted = [route.id for route in graph.document.routes if route.render.defaulted]
    return replace(
        _on_requests(call, reading, arguments, run, graph),
        mode=declared.mode,
        warnings=GraphWarnings(
            source="declared",
            error=shown.get("error"),
            warn=shown.get("warn"),
            info=shown.get("info"),
            totals={severity: page.total for severity, page in shown.items()},
            note=None if shown else "The graph has none, which says nothing of the app's code.",
        ),
        fallthrough=graph.document.fallthrough,
        defaulted_renders=RouteIds(
            source="declared",
            route_ids=call.page(defaulted, arguments.most(LISTED)),
            total=len(defaulted),
            contract=reading.citation("server:render-strategies", graph),
        ),
    )


def _on_requests(
    call: Call, reading: Reading, arguments: Examine, run: Run | Unavailable, graph: Graph | None
) -> HealthReport:
    stale_reason = None if reading.view.live else reading.view.standing
    if isinstance(run, Unavailable):
        return HealthReport(
            staleness=reading.staleness,
            mode="stale",
            stale_reason=stale_reason,
            failed_episodes=Findings(source="observed", unavailable=run),
        )
    reading.cite_history(run)
    most, episodeless = arguments.most(_REQUESTS), Episodeless(reading.view, run, graph)

    def troubles(wanted: Filter) -> Troubles:
        page = run.traffic.page(wanted, most, call.page_number)
        return _findings(page.map(lambda e: request_row(run, e, _telling_calls(e), _REQUESTS)))

    def logged(requests: Sequence[str]) -> Findings[LoggedRequest]:
        return _findings(call.page(requests, most).map(episodeless.describe))

    errors, unfinished = logged(episodeless.errors), logged(episodeless.unfinished)
    if logs := run.unreadable("logs"):
        why = Unavailable(source="runtime", reason="substrate_unreadable", note=logs.message)
        errors, unfinished = Findings[LoggedRequest](source="observed", unavailable=why), None
    elif count := episodeless.errors_in_gaps:
        note = f"{count} more logged an error in a gap, where an episode may have been missed."
        errors = replace(errors, note=note)
    history, idle = reading.recording(run), episodeless.unexercised()
    if history.gaps:
        history = replace(
            history, gaps=with_total(call.page(run.traffic.gaps(), arguments.most(_GAPS)))
        )
    never_exercised = RouteIds(
        source="observed",
        route_ids=call.page(idle, arguments.most(LISTED)),
        total=len(idle),
        note=" ".join(episodeless.doubts() if idle else ()) or None,
    )
    return HealthReport(
        staleness=reading.staleness,
        mode="active" if run.live else "stale",
        boot_id=run.id,
        stale_reason=stale_reason,
        failed_episodes=troubles(Filter(outcome="failed")),
        degraded_episodes=troubles(Filter(degraded=True)),
        aborted_episodes=troubles(Filter(outcome="aborted")),
        slow_episodes=troubles(Filter(slow=True)),
        errors_without_episode=errors,
        unfinished_requests=unfinished,
        never_exercised=never_exercised if graph else None,
        malformed_records=run.malformed("episodes", "logs"),
        history=history,
    )


def _findings(page: Page[T]) -> Findings[T]:
    return Findings(
        source="observed", items=page, total=page.total, truncated=len(page) < page.total
    )


def _telling_calls(episode: Episode) -> list[ServiceCall]:
    """Those that failed; or for a request that was only slow, all of them, the longest first."""
    if episode.is_slow and not episode.degradations:
        return sorted(episode.service_calls, key=lambda call: -call.ms)
    return episode.failed_calls
