"""Which routes a caller means: by id, by declared path, or by a concrete URL."""

from collections.abc import Collection

import msgspec

from ...stores.base.refusal import Refusal
from ...stores.base.text import nearest, quoted
from ...stores.taujs.files.graph import Graph, Route
from ...stores.taujs.queries.matching import match, pathname
from ...stores.taujs.queries.traffic import Filter
from ...stores.taujs.view import Run
from .inquiry import Inquiry
from .shapes import AboutBoot, Part, bounded


class AboutRoute(AboutBoot, frozen=True, kw_only=True):
    route_id: str | None = None
    path: str | None = None


class Inference(Part, frozen=True, kw_only=True):
    """How a concrete URL was matched. This is groundwire's inference, and not the server's word."""

    pathname: str
    path: str
    params: dict[str, str]
    note: str


class Selection(msgspec.Struct, frozen=True):
    paths: list[str]
    inferred: Inference | None = None


def select_path(asked: str, paths: Collection[str]) -> Selection:
    """The declared path itself; else those that `asked` could reach as a URL."""
    if asked in paths:
        return Selection([asked])
    url = pathname(asked)
    # A pattern that is not declared is a mistake, though `/a/:ids` would match `/a/:id`.
    matches = [] if "/:" in url or url.endswith("*") else match(asked, paths)
    if not matches:
        return Selection([])
    note = "Inferred by groundwire from Fastify's default rules, with no mount prefix."
    if matches[0].unchecked:
        note += " Regular expressions in parameters were not tested."
    best = matches[0]
    inferred = Inference(pathname=url, path=best.path, params=best.params, note=note)
    return Selection([found.path for found in matches], inferred)


def select_routes(graph: Graph, arguments: AboutRoute) -> tuple[list[Route], Inference | None]:
    route_id, path = arguments.route_id, arguments.path
    if not route_id and not path:
        message = "Give `routeId`, or `path`: a declared path or a concrete URL."
        raise Refusal("selector_required", message, knownRouteIds=bounded(list(graph.by_id)))
    by_id = graph.by_id.get(route_id or "", [])
    selection = select_path(path, graph.by_path) if path else Selection([])
    by_path = [route for found in selection.paths for route in graph.by_path[found]]
    if route_id and path and (by_id or by_path):
        if agreed := [route for route in by_id if route in by_path]:
            return agreed, selection.inferred
        raise Refusal(
            "conflicting_selectors",
            "`routeId` and `path` name different routes. Give one of them.",
            routeIdMatches=[route.id for route in by_id],
            pathMatches=[route.id for route in by_path],
        )
    if by_id or by_path:
        return by_id or by_path, selection.inferred
    raise _not_found(route_id or path or "", graph, graph.by_id if route_id else graph.by_path)


def route_filter(inquiry: Inquiry, run: Run, asked: str | None) -> tuple[Filter, Inference | None]:
    """The episodes of a route given by id, path or URL, be it declared or only observed."""
    if not asked:
        return Filter(), None
    graph = declared_by(inquiry, run)
    if graph and asked in graph.by_id:
        route = graph.by_id[asked][0]
        return Filter(route=route.path, app=route.app_id), None
    paths = {*(graph.by_path if graph else ()), *(path for _, path in run.traffic.routes())}
    selection = select_path(host_path(asked), sorted(paths))
    if not selection.paths:
        raise _not_found(asked, graph, paths)
    return Filter(route=selection.paths[0]), selection.inferred


def declared_by(inquiry: Inquiry, run: Run) -> Graph | None:
    """A boot's graph, for an answer about its requests that can do without."""
    try:
        return inquiry.view.declared(run.id).graph
    except Refusal:
        return None


def host_path(route_id: str) -> str:
    """The path in the id of a host route, `host:<VERB> <path>`. Any other string is unchanged."""
    return route_id.partition(" ")[2] if route_id.startswith("host:") else route_id


def _not_found(asked: str, graph: Graph | None, names: Collection[str]) -> Refusal:
    return Refusal(
        "route_not_found",
        f"No τjs route matches {quoted(asked)}. It may be one of the app's own Fastify routes, "
        "or fall through to the client. `taujs_list_routes` lists those that are declared.",
        suggestions=nearest(asked, names),
        knownRouteIds=bounded(list(graph.by_id) if graph else []),
    )
