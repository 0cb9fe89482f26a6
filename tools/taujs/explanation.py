"""One route in full: what it declares, the methods behind its loaders, and its traffic."""

from msgspec import UNSET, UnsetType
from msgspec.structs import asdict, replace

from ...stores.base.text import counted
from ...stores.taujs.files.graph import (
    NO_REGISTRY,
    Data,
    Graph,
    GraphWarning,
    Hydrate,
    Method,
    Middleware,
    Render,
    Route,
)
from ...stores.taujs.files.records import ServiceCall, spelled_ms
from ...stores.taujs.queries.episodeless import Episodeless
from ...stores.taujs.queries.results import LISTED, Result, Unavailable
from ...stores.taujs.queries.selection import Inference, select_host_path, select_routes
from ...stores.taujs.queries.statistics import SAMPLED, RouteTraffic, route_traffic
from ...stores.taujs.queries.traffic import Filter
from ...stores.taujs.reading import Citation, Reading, Recording
from ...stores.taujs.view import Run
from ..call import Call
from ..declaration import tool
from ..text.lines import Line, Lines, Styled, line
from . import phrases
from .answering import answer
from .common import AboutRoute, Success
from .phrases import clock, quote, short_id, words
from .request_rows import RequestRow, call_text, request_row, row_line
from .routes import route_heading

_STREAMING_RULES = "server:render-module#streaming-callback-and-terminal-rules"
_CLOSURE = (
    "τjs cannot see into a closure. Its service calls show once the route has been requested."
)


class Schema(Method, frozen=True, kw_only=True):
    used_by_total: int
    """`taujs_who_calls_service` has them all."""


class Loader(Data, frozen=True, kw_only=True):
    source: str | UnsetType = UNSET
    schema: Schema | str | UnsetType = UNSET


class DeferredLoader(Result, frozen=True, kw_only=True):
    key: str
    data: Loader


class HeadLoader(Result, frozen=True, kw_only=True):
    data: Loader


class Rendering(Render, frozen=True, kw_only=True, omit_defaults=True):
    note: str | None = None
    contract: Citation | None = None
    render_module_contract_ref: str | None = None


class Explanation(Result, frozen=True, kw_only=True):
    id: str
    path: str
    app_id: str
    render: Rendering
    hydrate: Hydrate
    specificity: int | float
    middleware: Middleware
    data: Loader
    data_note: str | None = None
    deferred: tuple[DeferredLoader, ...] = ()
    head: HeadLoader | None = None
    warnings: list[GraphWarning]
    traffic: RouteTraffic | None = None


class HostRoute(Result, frozen=True, kw_only=True):
    """A route that the app registered on Fastify itself, known only from its traffic."""

    source: str
    path: str
    note: str
    methods: list[str]
    episodes: list[RequestRow[ServiceCall]]
    traffic: RouteTraffic


class Explanations(Success, frozen=True, kw_only=True):
    inferred: Inference | None = None
    explanations: list[Explanation]
    host_observed: HostRoute | None = None
    traffic_unavailable: Unavailable | None = None
    history: Recording | None = None
    declared_note: str | None = None


def _text(found: Explanations, _: AboutRoute) -> Lines:
    for route in found.explanations:
        yield route_heading(route.id, route.render, route.hydrate, route.middleware)
        yield _loader_line("data", route.data)
        yield from (_loader_line(f"deferred {entry.key}", entry.data) for entry in route.deferred)
        if route.head:
            yield _loader_line("head", route.head.data)
        yield from map(phrases.graph_warning, route.warnings)
        if route.traffic:
            yield from _traffic_lines(route.traffic)
    if host := found.host_observed:
        name = Styled(words(", ".join(host.methods), host.path), "heading")
        yield line("the app's own Fastify route ", name, ", as seen in traffic")
        yield from _traffic_lines(host.traffic)
        is_cut = len(host.episodes) < host.traffic.counts.requests
        yield line("latest (taujs_get_recent_episodes has all)" if is_cut else "requests")
        yield from (row_line(row, map(call_text, row.service_calls)) for row in host.episodes)
    yield from phrases.inference(found.inferred)
    yield from phrases.notes(found.declared_note, found.traffic_unavailable)
    yield from phrases.caveats(found.history)


def _loader_line(role: str, loader: Loader) -> Line:
    schema, told = loader.schema, ""
    if isinstance(schema, Schema):
        sides = {"params": schema.params, "result": schema.result}
        checked = [f"{name} ({of.get('kind')})" for name, of in sides.items() if of.get("declared")]
        told = f", validates {' and '.join(checked) or 'nothing'}"
        if schema.used_by_total > 1:
            told += f", declared by {schema.used_by_total:,} routes (taujs_who_calls_service)"
    elif schema:
        told = ", schema unknown" if schema == NO_REGISTRY else ", which the registry lacks"
    return line(f"{role}: {phrases.loader_name(loader)}{told}", depth=1)


def _traffic_lines(traffic: RouteTraffic) -> Lines:
    counts = {**asdict(traffic.counts), "slow": traffic.slow}
    if requests := counts.pop("requests"):
        outcomes = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
        yield line(f"{counted(requests, 'request')}: {outcomes}")
    for failure in traffic.recent_failures:
        told = words(clock(failure.at), failure.method, "failed", quote(failure.message or ""))
        yield line(short_id(failure.request_id), f" {told}", depth=1)
    if (more := traffic.counts.failed - len(traffic.recent_failures)) > 0:
        yield line(f"+{more:,} more failed: taujs_get_recent_episodes", depth=1)
    for row in traffic.service_latency or ():
        times = {"p50": row.p50, "p95": row.p95, "p99": row.p99, "max": row.max}
        distinct = {spelled_ms(ms): name for name, ms in times.items()}
        spread = (
            [f"{name} {ms}" for ms, name in distinct.items()] if len(distinct) > 1 else distinct
        )
        failed = f"{row.failed:,} failed" if row.failed else None
        told = words(counted(row.calls, "call"), failed, *spread, between=", ")
        yield line(f"{row.service}.{row.method}: {told}", depth=1)
    if logged := traffic.without_episode:
        yield line(f"with log lines and no episode{phrases.rest(logged, 'taujs_doctor')}")
        yield from map(phrases.logged_request, logged)
    if requests or not logged:
        yield from phrases.notes(traffic.note)


@tool("Explain a τjs route", text=_text, repeatable=False)
async def taujs_explain_route(call: Call, arguments: AboutRoute) -> Explanations:
    """A route's loaders, outcomes and service latency. `path` may be a URL."""
    return await answer(call, _explain, arguments)


def _explain(_: Call, reading: Reading, arguments: AboutRoute) -> Explanations:
    graph = reading.declared(arguments.boot).graph
    run = reading.run_or_why_not(arguments.boot)
    selectors = (arguments.route_id, arguments.path)
    if isinstance(run, Unavailable):
        routes, inferred = select_routes(graph, *selectors)
        return Explanations(
            staleness=reading.staleness,
            inferred=inferred,
            explanations=[_explanation(reading, graph, route, None) for route in routes],
            traffic_unavailable=run,
            declared_note=graph.unrecorded_head,
        )
    reading.cite_history(run)
    episodeless, host = (
        Episodeless(reading.view, run, graph),
        select_host_path(graph, run, *selectors),
    )
    routes, inferred = ([], host.inferred) if host.paths else select_routes(graph, *selectors)
    traffics = [route_traffic(run, episodeless, Filter(route=r.path, app=r.app_id)) for r in routes]
    return Explanations(
        staleness=reading.staleness,
        inferred=inferred,
        explanations=[
            _explanation(reading, graph, *pair) for pair in zip(routes, traffics, strict=True)
        ],
        host_observed=_host_route(run, episodeless, host.paths[0]) if host.paths else None,
        history=reading.recording(run),
        declared_note=graph.unrecorded_head,
    )


def _explanation(
    reading: Reading, graph: Graph, route: Route, traffic: RouteTraffic | None
) -> Explanation:
    streams = route.render.strategy == "streaming"
    return Explanation(
        id=route.id,
        path=route.path,
        app_id=route.app_id,
        render=Rendering(
            **asdict(route.render),
            note="The route declares none, so it gets ssr." if route.render.defaulted else None,
            contract=reading.citation("server:render-strategies", graph),
            render_module_contract_ref=reading.reference(_STREAMING_RULES) if streams else None,
        ),
        hydrate=route.hydrate,
        specificity=route.specificity,
        middleware=route.middleware,
        data=_loader(graph, route.data),
        data_note=_CLOSURE if route.data.kind == "dynamic" else None,
        deferred=tuple(
            DeferredLoader(key=entry.key, data=_loader(graph, entry.data))
            for entry in route.deferred or ()
        ),
        head=HeadLoader(data=_loader(graph, route.head.data)) if route.head else None,
        warnings=graph.warnings_of(route),
        traffic=traffic,
    )


def _loader(graph: Graph, data: Data) -> Loader:
    if not (data.service and data.method):
        return Loader(kind=data.kind)
    service = graph.services.get(data.service)
    if method := service.method(data.method) if service else None:
        shown = asdict(replace(method, used_by=method.used_by[:LISTED]))
        schema = Schema(**shown, used_by_total=len(method.used_by))
    elif graph.document.services is None:
        schema = NO_REGISTRY
    else:
        schema = "The registry has no such method."
    return Loader(**asdict(data), source="declared", schema=schema)


def _host_route(run: Run, episodeless: Episodeless, path: str) -> HostRoute:
    route = Filter(route=path, hosted=True)
    episodes = [filed.episode for filed in run.traffic.newest(route, SAMPLED)]
    return HostRoute(
        source="hostObserved",
        path=path,
        note="τjs does not declare this route. It only saw these requests call its services.",
        methods=sorted({episode.method for episode in episodes if episode.method}),
        episodes=[request_row(run, e, e.service_calls, LISTED) for e in episodes[:LISTED]],
        traffic=route_traffic(run, episodeless, route),
    )
