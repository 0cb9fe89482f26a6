"""Which routes reach a service: by their config, and as seen in traffic."""

from collections.abc import Sequence
from typing import Annotated

import msgspec

from ...stores.base.refusal import Refusal
from ...stores.base.text import nearest, quoted
from ...stores.taujs.files.graph import Graph, Location
from ...stores.taujs.files.records import Observations, Unreadable
from ..call import Call
from ..declaration import tool
from .inquiry import Inquiry
from .routes import NO_REGISTRY
from .shapes import LISTED, AboutBoot, Bounded, Part, Success, Unavailable, bounded
from .visit import answer

_EDGES = 40


class WhoCalls(AboutBoot, frozen=True, kw_only=True):
    service: Annotated[str, msgspec.Meta(min_length=1)]
    method: str | None = None


class Edge(Part, frozen=True, kw_only=True):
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


class Callers(Success, frozen=True, kw_only=True):
    edges: list[Edge]
    edge_counts: dict[str, int]
    """How many there are of each source, on all pages."""
    host_observed: list[Edge]
    definition_location: Location | None = None
    observed_as_of: str | None = None
    observed_staleness: str | None = None
    observed_unavailable: Unavailable | None = None
    services_seen_on_route_edges: Bounded[str] | None = None
    note: str | None = None


@tool("Who calls a τjs service")
async def taujs_who_calls_service(call: Call, arguments: WhoCalls) -> Callers:
    """Routes that reach a service, each `declared` in config, or `observed` or `hostObserved` in
    traffic."""
    return await answer(call, _who_calls, arguments)


def _who_calls(inquiry: Inquiry, arguments: WhoCalls) -> Callers:
    graph = inquiry.declared(arguments.boot).graph
    observations = inquiry.observations(arguments.boot)
    name, method = service_and_method(graph, arguments.service, arguments.method or None)
    by_source = edges_to(graph, observations, name, method)
    edges = [*by_source["declared"], *by_source["observed"]]
    require_registered(graph, name, method, [*edges, *by_source["hostObserved"]])

    seen = observations if isinstance(observations, Observations) else None
    past = seen and seen.boot_id not in inquiry.view.live
    unregistered = graph.document.services is None and not any(by_source.values())
    service = graph.services.get(name)
    return Callers(
        staleness=inquiry.staleness,
        edges=list(inquiry.call.window(edges, _EDGES)),
        edge_counts={source: len(found) for source, found in by_source.items() if found or seen},
        host_observed=list(inquiry.call.window(by_source["hostObserved"], _EDGES)),
        definition_location=service and service.location,
        observed_as_of=seen and seen.updated_at,
        observed_staleness=(
            f"Observed by boot {seen.boot_id}, which is not live, as of {seen.updated_at}."
            if seen and past
            else None
        ),
        observed_unavailable=why_unobserved(observations),
        services_seen_on_route_edges=bounded(list(graph.edges_by_service))
        if unregistered
        else None,
        note=_note(by_source, observed=seen is not None, unregistered=unregistered),
    )


def _note(by_source: dict[str, list[Edge]], *, observed: bool, unregistered: bool) -> str | None:
    if unregistered:
        return f"No route declares it. Does it exist? {NO_REGISTRY}"
    if observed and not (by_source["observed"] or by_source["hostObserved"]):
        return "No route has been seen to call it: that means not exercised yet, not unused."
    return None


def why_unobserved(observations: Observations | Unreadable) -> Unavailable | None:
    if isinstance(observations, Observations):
        return None
    note = f"Observed edges are unknown. {observations.message}"
    return Unavailable(source="observed", reason=observations.reason, note=note)


def edges_to(
    graph: Graph | None, observations: Observations | Unreadable, service: str, method: str | None
) -> dict[str, list[Edge]]:
    """The edges to a service, or to one of its methods, by their source."""
    edges: dict[str, list[Edge]] = {"declared": [], "observed": [], "hostObserved": []}
    for edge in graph.edges_by_service.get(service, ()) if graph else ():
        if method in (None, edge.method):
            edges["declared"].append(
                Edge(
                    source="declared",
                    service=service,
                    method=edge.method,
                    declared_via=edge.via,
                    route_id=edge.route.id,
                    app_id=edge.route.app_id,
                    path=edge.route.path,
                )
            )
    for seen in observations.edges if isinstance(observations, Observations) else ():
        if seen.service == service and method in (None, seen.method):
            for route in seen.routes:
                source = "hostObserved" if route.app_id is None else "observed"
                edges[source].append(
                    Edge(
                        source=source,
                        service=service,
                        method=seen.method,
                        route_id=route.route_id,
                        app_id=route.app_id,
                        path=route.path,
                        method_call_count=seen.count,
                        route_call_count=route.count,
                        last_observed_at=seen.last_observed_at,
                    )
                )
    return edges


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
    if graph.document.services is None:
        return
    dangling = {"danglingEdges": edges[:LISTED], "danglingEdgesTotal": len(edges)} if edges else {}
    service = graph.services.get(name)
    if service is None:
        known = list(graph.services)
        raise Refusal(
            "unknown_service",
            f"The registry has no service {quoted(name)}.",
            suggestions=nearest(name, known) or known[:LISTED],
            knownServices=bounded(known),
            **dangling,
        )
    if method is not None and service.method(method) is None:
        known = [found.name for found in service.methods]
        raise Refusal(
            "unknown_method",
            f"The service {quoted(name)} has no method {quoted(method)}.",
            suggestions=nearest(method, known) or known[:LISTED],
            knownMethods=bounded(known),
            **dangling,
        )
