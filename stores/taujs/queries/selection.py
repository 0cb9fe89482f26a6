"""Which routes a caller means: by id, by declared path, or by a concrete URL."""

import re
from collections.abc import Collection

import msgspec

from ...base.refusal import Refusal
from ...base.text import nearest, quoted
from ..files.graph import Graph, Route
from ..view import Run
from .matching import match, pathname
from .results import Result, first_few
from .traffic import Filter

# The id of a host route is `host:POST /path`, and answers spell a request `POST /path`.
_WITH_METHOD = re.compile(r"(?:host:)?([A-Za-z]+) +(\S.*)")


class Inference(Result, frozen=True, kw_only=True):
    """How a concrete URL was matched. This is groundwire's inference, and not the server's word."""

    pathname: str
    path: str
    params: dict[str, str]
    note: str


class PathMatch(msgspec.Struct, frozen=True):
    paths: list[str]
    inferred: Inference | None = None


def select_path(asked: str, paths: Collection[str]) -> PathMatch:
    """The declared path itself; else those that `asked` could reach as a URL."""
    if asked in paths:
        return PathMatch([asked])
    url = pathname(asked)
    # A pattern that is not declared is a mistake, though `/a/:ids` would match `/a/:id`.
    matches = [] if "/:" in url or url.endswith("*") else match(asked, paths)
    if not matches:
        return PathMatch([])
    note = "Inferred by groundwire from Fastify's default rules, with no mount prefix."
    if matches[0].unchecked:
        note += " Regular expressions in parameters were not tested."
    best = matches[0]
    inferred = Inference(pathname=url, path=best.path, params=best.params, note=note)
    return PathMatch([found.path for found in matches], inferred)


def select_routes(
    graph: Graph, route_id: str | None, path: str | None
) -> tuple[list[Route], Inference | None]:
    if route_id and not path and route_id.startswith("/"):  # The text form lists routes by path.
        route_id, path = None, route_id
    if not route_id and not path:
        message = "Give `routeId`, or `path`: a URL, or a path that `taujs_list_routes` lists."
        raise Refusal("selector_required", message, knownRouteIds=first_few(list(graph.by_id)))
    by_id = graph.by_id.get(route_id or "", [])
    selection = select_path(path, graph.by_path) if path else PathMatch([])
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


def select_host_path(graph: Graph, run: Run, *selectors: str | None) -> PathMatch:
    """The route of the app's own Fastify that is meant, where no declared route fits better."""
    given = {split_method(selector) for selector in selectors if selector}
    if len({path for _, path in given}) != 1:
        return PathMatch([])
    method, asked = max(given, key=lambda pair: bool(pair[0]))
    pages = graph.by_path if method in (None, "GET", "HEAD") else {}
    if asked in pages or asked in graph.by_id:
        return PathMatch([])
    hosted = {path for app, path in run.traffic.routes() if app is None} - pages.keys()
    found = select_path(asked, [*pages, *sorted(hosted)] if hosted else ())
    return found if found.paths and found.paths[0] in hosted else PathMatch([])


def route_filter(
    graph: Graph | None, run: Run, asked: str | None
) -> tuple[Filter, Inference | None]:
    """The requests of a route given by id, path or URL, be it declared or only observed."""
    if not asked:
        return Filter(), None
    if graph and asked in graph.by_id:
        route = graph.by_id[asked][0]
        return Filter(route=route.path, app=route.app_id), None
    method, path = split_method(asked)
    paths = {*(graph.by_path if graph else ()), *(path for _, path in run.traffic.routes())}
    selection = select_path(path, sorted(paths))
    if not selection.paths:
        raise _not_found(asked, graph, paths)
    return Filter(route=selection.paths[0], method=method), selection.inferred


def split_method(selector: str) -> tuple[str | None, str]:
    found = _WITH_METHOD.fullmatch(selector)
    return (found[1].upper(), found[2]) if found else (None, selector)


def _not_found(asked: str, graph: Graph | None, names: Collection[str]) -> Refusal:
    return Refusal(
        "route_not_found",
        f"No τjs route matches {quoted(asked)}. It may be one of the app's own Fastify routes, "
        "or fall through to the client. `taujs_list_routes` lists those that are declared.",
        suggestions=nearest(asked, names),
        knownRouteIds=first_few(list(graph.by_id) if graph else []),
    )
