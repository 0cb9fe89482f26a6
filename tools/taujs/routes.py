"""The graph as declared: its summary, its routes, and one route's row."""

from collections import Counter
from typing import Any

import msgspec

from ...stores.base.refusal import Refusal
from ...stores.base.text import nearest, quoted
from ...stores.taujs.files.graph import AppEntry, Data, Graph, GraphWarning, Route, Service
from ...stores.taujs.view import Run
from ..call import Call
from ..declaration import tool
from .inquiry import Inquiry
from .selection import AboutRoute, Inference, select_routes
from .shapes import LISTED, AboutBoot, Bounded, Part, RowLimit, Success, bounded
from .visit import answer

_SUMMARISED = 50
_SCOPE = "Routes in τjs's config and services in its registry. The app may have others."
NO_REGISTRY = "Unknown: this graph was made without the service registry, as a build's is."


class ServiceSummary(Part, frozen=True, kw_only=True):
    name: str
    method_count: int
    with_declared_edges: int
    methods: list[str]


class Overview(Success, frozen=True, kw_only=True):
    mode: str
    boot_id: str | None = None
    other_live_boots: tuple[str, ...] = ()
    scope: str
    taujs_server: str
    source: str
    emitted_at: str
    episodes_available: bool
    episodes_note: str | None = None
    apps: list[AppEntry]
    app_count: int
    route_count: int
    services: list[ServiceSummary] | str
    service_count: int | None = None
    route_data: dict[str, int]
    graph_warning_counts: dict[str, int]
    fallthrough: dict[str, Any]


@tool("τjs overview", repeatable=False)
async def taujs_overview(call: Call, arguments: AboutBoot) -> Overview:
    """Start here: apps, routes, services, warnings, and whether a dev server is live."""
    return await answer(call, _overview, arguments)


def _overview(inquiry: Inquiry, arguments: AboutBoot) -> Overview:
    declared = inquiry.declared(arguments.boot)
    graph, document = declared.graph, declared.graph.document
    run = inquiry.run_or_why_not(arguments.boot)
    found = run if isinstance(run, Run) else None
    kinds = Counter(route.data.kind for route in document.routes)
    services = document.services
    return Overview(
        staleness=inquiry.staleness,
        mode=declared.mode,
        boot_id=found.id if found else declared.boot if declared.mode == "active" else None,
        other_live_boots=inquiry.other_live_boots(found) if found else (),
        scope=_SCOPE,
        taujs_server=document.taujs.server,
        source=document.source,
        emitted_at=document.emitted_at,
        episodes_available=found is not None,
        episodes_note=None if isinstance(run, Run) else run.note,
        apps=list(document.apps[:_SUMMARISED]),
        app_count=len(document.apps),
        route_count=len(document.routes),
        services=NO_REGISTRY if services is None else list(map(_summary, services[:_SUMMARISED])),
        service_count=None if services is None else len(services),
        route_data={"service": 0, "dynamic": 0, "none": 0, **kinds},
        graph_warning_counts={name: len(of) for name, of in graph.warnings_by_severity.items()},
        fallthrough=document.fallthrough,
    )


def _summary(service: Service) -> ServiceSummary:
    return ServiceSummary(
        name=service.name,
        method_count=len(service.methods),
        with_declared_edges=sum(bool(method.used_by) for method in service.methods),
        methods=[method.name for method in service.methods[:LISTED]],
    )


class ListRoutes(AboutBoot, frozen=True, kw_only=True):
    app_id: str | None = None
    limit: RowLimit = LISTED


class RouteSummary(Part, frozen=True, kw_only=True):
    id: str
    path: str
    app_id: str
    render: str
    render_defaulted: bool
    hydrate: bool
    data: Data
    auth_declared: bool


class RouteList(Success, frozen=True, kw_only=True):
    routes: Bounded[RouteSummary]


@tool("List τjs routes")
async def taujs_list_routes(call: Call, arguments: ListRoutes) -> RouteList:
    """Declared routes, with rendering, data source and auth."""
    return await answer(call, _list_routes, arguments)


def _list_routes(inquiry: Inquiry, arguments: ListRoutes) -> RouteList:
    graph = inquiry.declared(arguments.boot).graph
    app = arguments.app_id
    routes = graph.by_app.get(app) if app else graph.document.routes
    if routes is None:
        known = list(graph.by_app)
        raise Refusal(
            "unknown_app",
            f"The graph has no app {quoted(app or '')}.",
            suggestions=nearest(app or "", known) or known[:LISTED],
            knownAppIds=bounded(known),
        )
    rows = [
        RouteSummary(
            id=route.id,
            path=route.path,
            app_id=route.app_id,
            render=route.render.strategy,
            render_defaulted=route.render.defaulted,
            hydrate=route.hydrate.enabled,
            data=route.data,
            auth_declared=bool(route.middleware.auth.get("declared")),
        )
        for route in inquiry.call.window(routes, arguments.limit)
    ]
    return RouteList(staleness=inquiry.staleness, routes=bounded(rows, len(routes)))


class WarnedRoute(Route, frozen=True, kw_only=True):
    warnings: list[GraphWarning]


class Routes(Success, frozen=True, kw_only=True):
    inferred: Inference | None = None
    routes: list[WarnedRoute]


@tool("Get a τjs route", repeatable=False)
async def taujs_get_route(call: Call, arguments: AboutRoute) -> Routes:
    """One route's declared row and warnings. `path` may be a concrete URL."""
    return await answer(call, _get_route, arguments)


def _get_route(inquiry: Inquiry, arguments: AboutRoute) -> Routes:
    graph = inquiry.declared(arguments.boot).graph
    routes, inferred = select_routes(graph, arguments)
    rows = [
        WarnedRoute(**msgspec.structs.asdict(route), warnings=warnings_of(graph, route))
        for route in routes
    ]
    return Routes(staleness=inquiry.staleness, inferred=inferred, routes=rows)


def warnings_of(graph: Graph, route: Route) -> list[GraphWarning]:
    return graph.warnings_by_route.get(route.id, [])
