"""The routes that reach a service."""

from collections.abc import Sequence
from typing import Annotated

import msgspec

from ...stores.base.page import Page
from ...stores.taujs.files.graph import NO_REGISTRY, Location
from ...stores.taujs.files.records import Observations
from ...stores.taujs.queries.edges import (
    Edge,
    edges_to,
    require_registered,
    service_and_method,
    why_unobserved,
)
from ...stores.taujs.queries.results import PageWithTotal, Unavailable, first_few
from ...stores.taujs.reading import Reading
from ..call import Call
from ..declaration import tool
from ..text.lines import Lines, Styled, line, place
from .answering import answer
from .common import AboutBoot, RowLimit, Success
from .phrases import notes, rest, route_list, words


class WhoCalls(AboutBoot, frozen=True, kw_only=True):
    service: Annotated[str, msgspec.Meta(min_length=1)]
    method: str | None = None
    limit: RowLimit = 40


class Callers(Success, frozen=True, kw_only=True):
    edges: Page[Edge]
    edge_counts: dict[str, int]
    """How many there are of each source, on all pages."""
    host_observed: Page[Edge]
    definition_location: Location | None = None
    observed_as_of: str | None = None
    observed_staleness: str | None = None
    observed_unavailable: Unavailable | None = None
    services_seen_on_route_edges: PageWithTotal[str] | None = None
    declared_note: str | None = None
    note: str | None = None


def edge_lines(edges: Sequence[Edge]) -> Lines:
    """A line for each method, on which a route comes once, with all that is known of it."""
    is_one_app = len({edge.app_id for edge in edges} - {None}) == 1
    methods: dict[str, dict[str, list[str]]] = {}
    for edge in edges:
        if edge.declared_via:
            how = (
                "declared"
                if edge.declared_via == "serviceData"
                else f"declared {edge.declared_via}"
            )
        else:
            how = words("observed", edge.route_call_count and f"{edge.route_call_count:,}x")
        routes = methods.setdefault(f"{edge.service}.{edge.method}", {})
        name = edge.path if is_one_app and edge.app_id else edge.route_id
        routes.setdefault(name, []).append(how)
    for method, routes in methods.items():
        alike: dict[str, list[str]] = {}
        for route, hows in routes.items():
            alike.setdefault(", ".join(hows), []).append(route)
        told = " | ".join(f"{route_list(ids)} ({how})" for how, ids in alike.items())
        yield line(Styled(method, "name"), f" ← {told}", depth=1)


def _text(found: Callers, _: WhoCalls) -> Lines:
    counts = (f"{count:,} {source}" for source, count in found.edge_counts.items() if count)
    yield line(f"edges: {', '.join(counts) or 'none'}")
    yield from edge_lines([*found.edges, *found.host_observed])
    if found.definition_location and found.definition_location.path:
        yield line("defined in ", place(found.definition_location.path))
    if seen := found.services_seen_on_route_edges:
        yield line(f"routes declare: {', '.join(seen)}{rest(seen, 'taujs_list_routes')}")
    yield from notes(
        found.note, found.declared_note, found.observed_staleness, found.observed_unavailable
    )


@tool("Who calls a τjs service", text=_text, text_defaults={"limit": 200})
async def taujs_who_calls_service(call: Call, arguments: WhoCalls) -> Callers:
    """Routes that reach a service, as declared in config or observed in traffic."""
    return await answer(call, _who_calls, arguments)


def _who_calls(call: Call, reading: Reading, arguments: WhoCalls) -> Callers:
    declared = reading.declared(arguments.boot)
    graph, observations = declared.graph, reading.observations(arguments.boot, declared)
    name, method = service_and_method(graph, arguments.service, arguments.method or None)
    edges = edges_to(graph, observations, name, method)
    require_registered(graph, name, method, edges.all)

    seen = observations if isinstance(observations, Observations) else None
    counts = {
        "declared": len(edges.declared),
        "observed": len(edges.observed),
        "hostObserved": len(edges.host_observed),
    }
    note = past = known = None
    if graph.document.services is None and not edges.all:
        note = f"No route declares it. Does it exist? {NO_REGISTRY}"
        known = first_few(list(graph.edges_by_service))
    elif seen and not (edges.observed or edges.host_observed):
        note = "No route has been seen to call it: that means not exercised yet, not unused."
    if seen and seen.boot_id not in reading.view.live:
        past = f"Observed by boot {seen.boot_id}, which is not live, as of {seen.updated_at}."
    service = graph.services.get(name)
    return Callers(
        staleness=reading.staleness,
        edges=call.page([*edges.declared, *edges.observed], arguments.limit),
        edge_counts={source: count for source, count in counts.items() if count or seen},
        host_observed=call.page(edges.host_observed, arguments.limit),
        definition_location=service.location if service else None,
        observed_as_of=seen.updated_at if seen else None,
        observed_staleness=past,
        observed_unavailable=why_unobserved(observations),
        services_seen_on_route_edges=known,
        declared_note=graph.unrecorded_head,
        note=note,
    )
