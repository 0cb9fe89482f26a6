"""Which routes reach a service: by their config, and as seen in traffic."""

from collections.abc import Sequence

import msgspec

from ...base.refusal import Refusal
from ...base.text import nearest, quoted
from ..files.graph import Graph
from ..files.records import Episode, Observations, ServiceCall, Unreadable
from .results import LISTED, PageWithTotal, Result, Unavailable, first_few

_OTHER_ROUTES = 10


class Edge(Result, frozen=True, kw_only=True):
    source: str
    """`declared`, `observed` or `hostObserved`."""
    service: str
    method: str
    declared_via: str | None = None
    route_id: str
    app_id: str | None = None
    path: str
    method_call_count: int | None = None
    """Of the method, from every route, over the whole boot."""
    route_call_count: int | None = None
    last_observed_at: str | None = None
    """Of the method, from any route."""


class Edges(msgspec.Struct, frozen=True):
    declared: list[Edge]
    observed: list[Edge]
    host_observed: list[Edge]

    @property
    def all(self) -> list[Edge]:
        return [*self.declared, *self.observed, *self.host_observed]


class OtherRoutes(Result, frozen=True, kw_only=True):
    """The other routes on a request's service, those on the same method first."""

    declared: PageWithTotal[Edge] | None
    """Null where the graph cannot be read."""
    observed: PageWithTotal[Edge] | None = None
    host_observed: PageWithTotal[Edge] | None = None
    observed_unavailable: Unavailable | None = None


def edges_to(
    graph: Graph | None, observations: Observations | Unreadable, service: str, method: str | None
) -> Edges:
    """The edges to a service, or to one of its methods."""
    declared = [
        Edge(
            source="declared",
            service=service,
            method=edge.method,
            declared_via=edge.via,
            route_id=edge.route.id,
            app_id=edge.route.app_id,
            path=edge.route.path,
        )
        for edge in (graph.edges_by_service.get(service, ()) if graph else ())
        if method in (None, edge.method)
    ]
    seen = [
        Edge(
            source="hostObserved" if route.app_id is None else "observed",
            service=service,
            method=edge.method,
            route_id=route.route_id,
            app_id=route.app_id,
            path=route.path,
            method_call_count=edge.count,
            route_call_count=route.count,
            last_observed_at=edge.last_observed_at,
        )
        for edge in (observations.edges if isinstance(observations, Observations) else ())
        if edge.service == service and method in (None, edge.method)
        for route in edge.routes
    ]
    hosted = [edge for edge in seen if edge.app_id is None]
    return Edges(declared, [edge for edge in seen if edge.app_id is not None], hosted)


def other_routes(
    graph: Graph | None,
    observations: Observations | Unreadable,
    episode: Episode,
    call: ServiceCall,
) -> OtherRoutes:
    owner = f"host:{episode.verb} " if episode.app_id is None else f"{episode.app_id}:"

    def others(edges: list[Edge]) -> PageWithTotal[Edge]:
        found = [edge for edge in edges if edge.route_id != f"{owner}{episode.route}"]
        return first_few(sorted(found, key=lambda edge: edge.method != call.method), _OTHER_ROUTES)

    edges, unobserved = (
        edges_to(graph, observations, call.service, None),
        why_unobserved(observations),
    )
    return OtherRoutes(
        declared=others(edges.declared) if graph else None,
        observed=None if unobserved else others(edges.observed),
        host_observed=others(edges.host_observed) if edges.host_observed else None,
        observed_unavailable=unobserved,
    )


def why_unobserved(observations: Observations | Unreadable) -> Unavailable | None:
    if isinstance(observations, Observations):
        return None
    note = f"Observed edges are unknown. {observations.message}"
    return Unavailable(source="observed", reason=observations.reason, note=note)


def service_and_method(
    graph: Graph, asked: str, method: str | None = None
) -> tuple[str, str | None]:
    """Answers spell a call `orders.get`, so callers do too."""
    service, dot, rest = asked.rpartition(".")
    if method or not dot or asked in graph.services or asked in graph.edges_by_service:
        return asked, method
    return service, rest


def require_registered(
    graph: Graph, name: str, method: str | None, edges: Sequence[Edge] = ()
) -> None:
    """Refuse a name that the registry lacks, showing the edges that point at it all the same."""
    service = graph.services.get(name)
    if graph.document.services is None or (service and (not method or service.method(method))):
        return
    details: dict[str, object] = {}
    if edges:
        details["danglingEdges"], details["danglingEdgesTotal"] = edges[:LISTED], len(edges)
        details["danglingNote"] = "Routes refer to this name, though the registry lacks it."
    if service is None:
        known = list(graph.services)
        raise Refusal(
            "unknown_service",
            f"The registry has no service {quoted(name)}. `taujs_overview` lists them all.",
            suggestions=nearest(name, known) or known[:LISTED],
            knownServices=first_few(known),
            **details,
        )
    if service.location:
        details["definitionLocation"] = service.location
    known = [found.name for found in service.methods]
    raise Refusal(
        "unknown_method",
        f"The service {quoted(name)} has no method {quoted(method or '')}. "
        "`taujs_overview` lists them all.",
        suggestions=nearest(method or "", known) or known[:LISTED],
        knownMethods=first_few(known),
        **details,
    )
