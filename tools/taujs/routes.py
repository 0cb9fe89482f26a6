"""Routes as they are declared: the list, and one route's row."""

import itertools

import msgspec

from ...stores.base.refusal import Refusal
from ...stores.base.text import nearest, quoted
from ...stores.taujs.files.graph import Data, GraphWarning, Hydrate, Middleware, Render, Route
from ...stores.taujs.queries.results import LISTED, PageWithTotal, Result, first_few, with_total
from ...stores.taujs.queries.selection import Inference, select_routes
from ...stores.taujs.reading import Reading
from ..call import Call
from ..declaration import tool
from ..text.lines import Line, Lines, Styled, extent, fields, line
from .answering import answer
from .common import AboutBoot, AboutRoute, RowLimit, Success
from .phrases import graph_warning, inference, loader_name, notes, words


class ListRoutes(AboutBoot, frozen=True, kw_only=True):
    app_id: str | None = None
    limit: RowLimit = LISTED


class RouteSummary(Result, frozen=True, kw_only=True):
    id: str
    path: str
    app_id: str
    render: str
    render_defaulted: bool
    hydrate: bool
    data: Data
    auth_declared: bool


class RouteList(Success, frozen=True, kw_only=True):
    routes: PageWithTotal[RouteSummary]


def _list_text(found: RouteList, _: ListRoutes) -> Lines:
    yield line(extent(found.routes, "route"))
    for app, routes in itertools.groupby(found.routes, lambda route: route.app_id):
        yield line("app ", Styled(app, "heading"))
        for route in routes:
            told = words(
                route.render + (" (default)" if route.render_defaulted else ""),
                None if route.data.kind == "none" else loader_name(route.data),
                None if route.hydrate else "no-hydrate",
                "auth" if route.auth_declared else None,
            )
            yield line(Styled(route.path, "name"), f" {told}", depth=1)


@tool("List τjs routes", text=_list_text, text_defaults={"limit": 100})
async def taujs_list_routes(call: Call, arguments: ListRoutes) -> RouteList:
    """Declared routes, with rendering, data source and auth."""
    return await answer(call, _list_routes, arguments)


def _list_routes(call: Call, reading: Reading, arguments: ListRoutes) -> RouteList:
    graph = reading.declared(arguments.boot).graph
    app = arguments.app_id or ""
    routes = graph.by_app.get(app) if app else graph.document.routes
    if routes is None:
        known = list(graph.by_app)
        raise Refusal(
            "unknown_app",
            f"The graph has no app {quoted(app)}. `taujs_overview` lists them all.",
            suggestions=nearest(app, known) or known[:LISTED],
            knownAppIds=first_few(known),
        )
    page = call.page(routes, arguments.limit).map(_summary)
    return RouteList(staleness=reading.staleness, routes=with_total(page))


def _summary(route: Route) -> RouteSummary:
    return RouteSummary(
        id=route.id,
        path=route.path,
        app_id=route.app_id,
        render=route.render.strategy,
        render_defaulted=route.render.defaulted,
        hydrate=route.hydrate.enabled,
        data=route.data,
        auth_declared=bool(route.middleware.auth.get("declared")),
    )


class WarnedRoute(Route, frozen=True, kw_only=True):
    warnings: list[GraphWarning]


class Routes(Success, frozen=True, kw_only=True):
    inferred: Inference | None = None
    routes: list[WarnedRoute]
    declared_note: str | None = None


def route_heading(name: str, render: Render, hydrate: Hydrate, middleware: Middleware) -> Line:
    csp = {key: value for key, value in middleware.csp.items() if key != "declared" and value}
    told = words(
        render.strategy + (" (default)" if render.defaulted else ""),
        "hydrates" if hydrate.enabled else "no-hydrate",
        "auth" if middleware.auth.get("declared") else "no auth",
        f"csp {fields(csp)}" if middleware.csp.get("declared") else None,
        between=", ",
    )
    return line("route ", Styled(name, "heading"), f" {told}")


def _route_text(found: Routes, _: AboutRoute) -> Lines:
    for route in found.routes:
        yield route_heading(route.id, route.render, route.hydrate, route.middleware)
        yield line(f"data: {loader_name(route.data)}", depth=1)
        for entry in route.deferred or ():
            yield line(f"deferred {entry.key}: {loader_name(entry.data)}", depth=1)
        if route.head:
            yield line(f"head: {loader_name(route.head.data)}", depth=1)
        yield from map(graph_warning, route.warnings)
    yield from inference(found.inferred)
    yield from notes(found.declared_note)


@tool("Get a τjs route", text=_route_text, repeatable=False)
async def taujs_get_route(call: Call, arguments: AboutRoute) -> Routes:
    """One route as declared. `path` may be a URL."""
    return await answer(call, _get_route, arguments)


def _get_route(_: Call, reading: Reading, arguments: AboutRoute) -> Routes:
    graph = reading.declared(arguments.boot).graph
    routes, inferred = select_routes(graph, arguments.route_id, arguments.path)
    rows = [
        WarnedRoute(**msgspec.structs.asdict(route), warnings=graph.warnings_of(route))
        for route in routes
    ]
    return Routes(
        staleness=reading.staleness,
        inferred=inferred,
        routes=rows,
        declared_note=graph.unrecorded_head,
    )
