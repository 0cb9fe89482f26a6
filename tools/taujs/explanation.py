"""One route in full: what it declares, the methods behind its loaders, and its traffic."""

import math
from collections.abc import Sequence

from msgspec import UNSET, UnsetType
from msgspec.structs import replace

from ...stores.taujs.files.graph import (
    Data,
    Graph,
    GraphWarning,
    Hydrate,
    Method,
    Middleware,
    Route,
)
from ...stores.taujs.files.records import Episode, ServiceCall
from ...stores.taujs.queries.traffic import Counts, Filter
from ...stores.taujs.view import Run
from ..call import Call
from ..declaration import tool
from .inquiry import Inquiry
from .routes import NO_REGISTRY, warnings_of
from .selection import AboutRoute, Inference, host_path, select_path, select_routes
from .shapes import LISTED, Bounded, Citation, Part, Recording, Success, Unavailable, bounded
from .visit import answer

_SAMPLED = 1000
_RECENT_FAILURES = 3


class Schema(Method, frozen=True, kw_only=True):
    used_by_total: int


class Loader(Data, frozen=True, kw_only=True):
    source: str | UnsetType = UNSET
    schema: Schema | str | UnsetType = UNSET


class DeferredLoader(Part, frozen=True, kw_only=True):
    key: str
    data: Loader


class HeadLoader(Part, frozen=True, kw_only=True):
    data: Loader


class Rendering(Part, frozen=True, kw_only=True):
    strategy: str
    defaulted: bool
    contract: Citation | None = None
    render_module_contract_ref: str | None = None


class Latency(Part, frozen=True, kw_only=True):
    """One method's calls on one route, in milliseconds. Percentiles are by nearest rank."""

    service: str
    method: str
    calls: int
    failed: int
    p50: float
    p95: float
    p99: float
    max: float


class RecentFailure(Part, frozen=True, kw_only=True):
    request_id: str
    at: str
    message: str | None


class RouteTraffic(Part, frozen=True, kw_only=True):
    source: str
    boot_id: str
    counts: Counts
    recent_failures: tuple[RecentFailure, ...] = ()
    service_latency: Bounded[Latency] | None = None
    note: str | None = None


class Explanation(Part, frozen=True, kw_only=True):
    id: str
    path: str
    app_id: str
    render: Rendering
    hydrate: Hydrate
    specificity: int | float
    middleware: Middleware
    data: Loader
    deferred: tuple[DeferredLoader, ...] = ()
    head: HeadLoader | None = None
    warnings: list[GraphWarning]
    traffic: RouteTraffic | None = None


class HostEpisode(Part, frozen=True, kw_only=True):
    request_id: str
    method: str | None
    outcome: str
    status: int | None
    service_calls: list[ServiceCall]
    service_calls_total: int | None = None


class HostRoute(Part, frozen=True, kw_only=True):
    """A route that the app registered on Fastify itself, known only from its traffic."""

    source: str
    path: str
    methods: list[str]
    episodes: list[HostEpisode]
    traffic: RouteTraffic


class Explanations(Success, frozen=True, kw_only=True):
    inferred: Inference | None = None
    explanations: list[Explanation]
    host_observed: HostRoute | None = None
    traffic_unavailable: Unavailable | None = None
    history: Recording | None = None


@tool("Explain a τjs route", repeatable=False)
async def taujs_explain_route(call: Call, arguments: AboutRoute) -> Explanations:
    """A route's loaders and schemas, with its observed requests, failures and service latency.
    `path` may be a concrete URL."""
    return await answer(call, _explain, arguments)


def _explain(inquiry: Inquiry, arguments: AboutRoute) -> Explanations:
    graph = inquiry.declared(arguments.boot).graph
    found = inquiry.run_or_why_not(arguments.boot)
    run = found if isinstance(found, Run) else None
    host, inferred = _host_route(graph, run, arguments) if run else (None, None)
    if run:
        inquiry.cite_history(run)
    routes: list[Route] = []
    if host is None:
        routes, inferred = select_routes(graph, arguments)
    return Explanations(
        staleness=inquiry.staleness,
        inferred=inferred,
        explanations=[_explanation(inquiry, graph, route, run) for route in routes],
        host_observed=host,
        traffic_unavailable=None if isinstance(found, Run) else found,
        history=inquiry.recording(run) if run else None,
    )


def _explanation(inquiry: Inquiry, graph: Graph, route: Route, run: Run | None) -> Explanation:
    return Explanation(
        id=route.id,
        path=route.path,
        app_id=route.app_id,
        render=Rendering(
            strategy=route.render.strategy,
            defaulted=route.render.defaulted,
            contract=inquiry.citation("server:render-strategies", graph),
            render_module_contract_ref=inquiry.reference("server:render-module#render-module-seam"),
        ),
        hydrate=route.hydrate,
        specificity=route.specificity,
        middleware=route.middleware,
        data=_loader(graph, route.data),
        deferred=tuple(
            DeferredLoader(key=entry.key, data=_loader(graph, entry.data))
            for entry in route.deferred or ()
        ),
        head=HeadLoader(data=_loader(graph, route.head.data)) if route.head else None,
        warnings=warnings_of(graph, route),
        traffic=run and _traffic(run, Filter(route=route.path, app=route.app_id), "observed"),
    )


def _loader(graph: Graph, data: Data) -> Loader:
    if not (data.service and data.method):
        return Loader(kind=data.kind)
    service = graph.services.get(data.service)
    if method := service and service.method(data.method):
        schema = Schema(
            name=method.name,
            params=method.params,
            result=method.result,
            used_by=method.used_by[:LISTED],
            used_by_total=len(method.used_by),
        )
    elif graph.document.services is None:
        schema = NO_REGISTRY
    else:
        schema = "The registry has no such method."
    return Loader(
        kind=data.kind, service=data.service, method=data.method, source="declared", schema=schema
    )


def _traffic(run: Run, route: Filter, source: str) -> RouteTraffic:
    counts = run.traffic.counts(route)
    if not counts.requests:
        return RouteTraffic(source=source, boot_id=run.id, counts=counts, note="Not exercised yet.")
    failed = run.traffic.newest(replace(route, outcome="failed"), _RECENT_FAILURES)
    sample = [filed.episode for filed in run.traffic.newest(route, _SAMPLED)]
    return RouteTraffic(
        source=source,
        boot_id=run.id,
        counts=counts,
        recent_failures=tuple(
            RecentFailure(request_id=e.request_id, at=e.at, message=e.error and e.error.message)
            for e in (filed.episode for filed in failed)
        ),
        service_latency=bounded(_latencies(sample)),
        note=f"Latency is of the last {_SAMPLED} requests." if counts.requests > _SAMPLED else None,
    )


def _latencies(episodes: Sequence[Episode]) -> list[Latency]:
    """Slowest first."""
    by_method: dict[tuple[str, str], list[ServiceCall]] = {}
    for episode in episodes:
        for call in episode.service_calls:
            by_method.setdefault((call.service, call.method), []).append(call)
    rows: list[Latency] = []
    for (service, method), calls in by_method.items():
        times = sorted(call.ms for call in calls)
        p50, p95, p99 = (times[math.ceil(len(times) * p / 100) - 1] for p in (50, 95, 99))
        failed = sum(not call.ok for call in calls)
        rows.append(
            Latency(
                service=service,
                method=method,
                calls=len(calls),
                failed=failed,
                p50=p50,
                p95=p95,
                p99=p99,
                max=times[-1],
            )
        )
    return sorted(rows, key=lambda row: (-row.p95, row.service, row.method))


def _host_route(
    graph: Graph, run: Run, arguments: AboutRoute
) -> tuple[HostRoute | None, Inference | None]:
    """The host route that is meant, where no declared route fits better."""
    given = {host_path(selector) for selector in (arguments.route_id, arguments.path) if selector}
    if len(given) != 1 or (asked := given.pop()) in graph.by_path or asked in graph.by_id:
        return None, None
    hosted = {path for app, path in run.traffic.routes() if app is None} - graph.by_path.keys()
    selection = select_path(asked, [*graph.by_path, *sorted(hosted)] if hosted else ())
    if not selection.paths or (path := selection.paths[0]) not in hosted:
        return None, None
    episodes = [filed.episode for filed in run.traffic.newest(Filter(route=path), _SAMPLED)]
    route = HostRoute(
        source="hostObserved",
        path=path,
        methods=sorted({episode.method for episode in episodes if episode.method}),
        episodes=list(map(_host_episode, episodes[:LISTED])),
        traffic=_traffic(run, Filter(route=path), "hostObserved"),
    )
    return route, selection.inferred


def _host_episode(episode: Episode) -> HostEpisode:
    calls = episode.service_calls
    return HostEpisode(
        request_id=episode.request_id,
        method=episode.method or None,
        outcome=episode.outcome,
        status=episode.status,
        service_calls=list(calls[:LISTED]),
        service_calls_total=len(calls) if len(calls) > LISTED else None,
    )
