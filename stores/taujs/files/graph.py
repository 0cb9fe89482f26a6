"""graph.json: the routes and services that an app declares, in versions 1 to 3, with indexes.

A graph is held as it was written, but for secrets, because comparison needs whole values. Whatever
shows a part of one scrubs that part.
"""

import re
import zlib
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, Literal

from msgspec import UNSET, UnsetType

from ...base.grouping import grouped
from .records import Instant, Record, Unreadable, decode_json, parse_versioned

NEWEST_GRAPH = 3
HEAD_SINCE = (0, 29)
NO_REGISTRY = "Unknown: this graph was made without the service registry, as a build's is."

Via = Literal["serviceData", "deferred", "head"]


class Data(Record, frozen=True, kw_only=True):
    """Where a loader gets its data: nowhere, from a closure, or from a service method."""

    kind: str
    service: str | UnsetType = UNSET
    method: str | UnsetType = UNSET


class Deferred(Record, frozen=True, kw_only=True):
    key: str
    data: Data


class Head(Record, frozen=True, kw_only=True):
    data: Data


class Render(Record, frozen=True, kw_only=True):
    strategy: str
    defaulted: bool


class Hydrate(Record, frozen=True, kw_only=True):
    enabled: bool
    defaulted: bool


class Middleware(Record, frozen=True, kw_only=True):
    auth: dict[str, Any]
    csp: dict[str, Any]


class Route(Record, frozen=True, kw_only=True):
    id: str
    app_id: str
    path: str
    render: Render
    hydrate: Hydrate
    specificity: int | float = 0
    middleware: Middleware
    data: Data
    deferred: tuple[Deferred, ...] | UnsetType = UNSET
    head: Head | UnsetType = UNSET

    def loaders(self) -> Iterator[tuple[Via, Data]]:
        yield "serviceData", self.data
        for entry in self.deferred or ():
            yield "deferred", entry.data
        if self.head:
            yield "head", self.head.data


class Use(Record, frozen=True, kw_only=True):
    route_id: str
    app_id: str
    path: str


class Method(Record, frozen=True, kw_only=True):
    name: str
    params: dict[str, Any]
    result: dict[str, Any]
    used_by: tuple[Use, ...] = ()


class Location(Record, frozen=True, kw_only=True):
    status: str
    path: str | UnsetType = UNSET


class Service(Record, frozen=True, kw_only=True):
    name: str
    definition_location: Location | None = None
    methods: tuple[Method, ...]

    @property
    def location(self) -> Location | None:
        """Where it is defined, unless the path could lead out of the project."""
        found = self.definition_location
        if found and found.status == "known":
            path = found.path or ""
            if re.search(r"\\|^[A-Za-z]:", path) or {"", ".", ".."} & set(path.split("/")):
                return None
            return found
        return found and Location(status="unknown")

    def method(self, name: str) -> Method | None:
        return next((method for method in self.methods if method.name == name), None)


class GraphWarning(Record, frozen=True, kw_only=True):
    code: str
    severity: str
    source: str | UnsetType = UNSET
    route_id: str | UnsetType = UNSET
    message: str | UnsetType = UNSET


class AppEntry(Record, frozen=True, kw_only=True):
    app_id: str
    entry_point: str
    route_count: int | UnsetType = UNSET


class Emitter(Record, frozen=True, kw_only=True):
    server: str


class Header(Record, frozen=True, kw_only=True):
    schema_version: int
    taujs: Emitter
    source: Literal["boot", "build"]
    emitted_at: Instant
    boot_id: str | None = None

    def is_at_least(self, version: tuple[int, int]) -> bool:
        """Whether it came from this release of @taujs/server before schema 2, or a later one."""
        found = re.match(r"(\d{1,9})\.(\d{1,9})", self.taujs.server)
        return self.schema_version > 1 or not found or (int(found[1]), int(found[2])) >= version


class Document(Header, frozen=True, kw_only=True):
    apps: tuple[AppEntry, ...]
    routes: tuple[Route, ...]
    services: tuple[Service, ...] | None = None
    """None in a build's graph, which is made without the registry."""
    fallthrough: dict[str, Any]
    warnings: tuple[GraphWarning, ...] = ()


class DeclaredEdge(Record, frozen=True):
    service: str
    method: str
    via: Via
    route: Route


class Graph:
    """A parsed graph and the bytes that it came from. Each index is built when first needed."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.document = decode_json(data, Document)
        self.checksum = zlib.crc32(data)

    @cached_property
    def by_id(self) -> dict[str, list[Route]]:
        """Lists, because a path that is declared twice gives two routes one id."""
        return grouped(self.document.routes, lambda route: route.id)

    @cached_property
    def by_path(self) -> dict[str, list[Route]]:
        return grouped(self.document.routes, lambda route: route.path)

    @cached_property
    def by_app(self) -> dict[str, list[Route]]:
        without_routes: dict[str, list[Route]] = {app.app_id: [] for app in self.document.apps}
        return without_routes | grouped(self.document.routes, lambda route: route.app_id)

    def warnings_of(self, route: Route) -> list[GraphWarning]:
        return self._warnings_by_route.get(route.id, [])

    @cached_property
    def unrecorded_head(self) -> str | None:
        """A warning, if this graph's server leaves out the routes' `head` loaders."""
        document = self.document
        if document.is_at_least(HEAD_SINCE) or any(route.head for route in document.routes):
            return None
        return f"τjs {document.taujs.server} leaves `head` loaders out of its graph."

    @cached_property
    def _warnings_by_route(self) -> dict[str, list[GraphWarning]]:
        return grouped(self.document.warnings, lambda warning: warning.route_id or "")

    @cached_property
    def warnings_by_severity(self) -> dict[str, list[GraphWarning]]:
        return grouped(self.document.warnings, lambda warning: warning.severity)

    @cached_property
    def services(self) -> dict[str, Service]:
        return {service.name: service for service in self.document.services or ()}

    @cached_property
    def edges_by_service(self) -> dict[str, list[DeclaredEdge]]:
        edges = (edge for route in self.document.routes for edge in _declared_edges(route))
        return grouped(edges, lambda edge: edge.service)


def parse_graph(data: bytes) -> Graph | Unreadable:
    return parse_versioned(data, "graph.json", NEWEST_GRAPH, Graph)


def _declared_edges(route: Route) -> Iterable[DeclaredEdge]:
    """One edge for each method, by the first of the route's loaders that calls it."""
    edges: dict[tuple[str, str], DeclaredEdge] = {}
    for via, data in route.loaders():
        if data.service and data.method:
            edge = DeclaredEdge(data.service, data.method, via, route)
            edges.setdefault((data.service, data.method), edge)
    return edges.values()
