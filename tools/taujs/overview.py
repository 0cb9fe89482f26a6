"""An app at a glance."""

from collections import Counter
from typing import Any

from ...stores.base.page import Page
from ...stores.base.text import counted
from ...stores.taujs.files.graph import NO_REGISTRY, AppEntry, Service
from ...stores.taujs.queries.results import Result
from ...stores.taujs.reading import Reading
from ...stores.taujs.view import Run
from ..call import Call
from ..declaration import tool
from ..text.lines import Lines, Styled, extent, line, warning
from .answering import answer
from .common import AboutBoot, Success
from .phrases import other_boots, words

_SUMMARISED = 50
_SCOPE = "Routes in τjs's config and services in its registry. The app may have others."
_KINDS = {"service": "from a service", "dynamic": "from a closure", "none": "with none"}


class ServiceSummary(Result, frozen=True, kw_only=True):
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
    apps: Page[AppEntry]
    app_count: int
    route_count: int
    services: Page[ServiceSummary] | str
    service_count: int | None = None
    route_data: dict[str, int]
    route_data_note: str | None = None
    graph_warning_counts: dict[str, int]
    fallthrough: dict[str, Any]
    declared_note: str | None = None


def _text(found: Overview, _: AboutBoot) -> Lines:
    kinds = (f"{n} {_KINDS.get(kind, kind)}" for kind, n in found.route_data.items() if n)
    routes = words(
        counted(found.route_count, "route"), words(*kinds, between=", "), between="; data: "
    )
    yield line(f"τjs {found.taujs_server} declares {routes}")
    apps = (
        words(app.app_id, app.entry_point and f"in {app.entry_point}", f"({app.route_count or 0})")
        for app in found.apps
    )
    yield line(f"{extent(found.apps, 'app')}: {', '.join(apps)}")
    if isinstance(found.services, str):
        yield warning("services: unknown, since a build's graph has no registry")
    else:
        yield line(extent(found.services, "service"))
        for service in found.services:
            idle = service.method_count - service.with_declared_edges
            undeclared = f" ({idle} with no declared edge)" if idle else None
            methods = f": {', '.join(service.methods)}"
            yield line(Styled(service.name, "name"), methods, undeclared, depth=1)
    if counts := [f"{n} {name}" for name, n in found.graph_warning_counts.items()]:
        yield warning(f"graph warnings: {', '.join(counts)} (taujs_doctor)")
    if found.fallthrough.get("reachable"):
        yield line(f"other URLs fall through to {found.fallthrough.get('appId')}")
    else:
        yield line("no URL falls through: a wildcard route takes them")
    yield line(
        "not listed: the app's own Fastify routes",
        ", `head` loaders" if found.declared_note else None,
    )
    if found.episodes_note:
        yield warning(f"no requests: {found.episodes_note}")
    yield from other_boots(found.other_live_boots)


@tool("τjs overview", text=_text)
async def taujs_overview(call: Call, arguments: AboutBoot) -> Overview:
    """Apps, routes, services, and whether a dev server is live."""
    return await answer(call, _overview, arguments)


def _overview(call: Call, reading: Reading, arguments: AboutBoot) -> Overview:
    declared = reading.declared(arguments.boot)
    graph, document = declared.graph, declared.graph.document
    found = reading.run_or_why_not(arguments.boot)
    run = found if isinstance(found, Run) else None
    kinds = Counter(route.data.kind for route in document.routes)
    closures = (
        f"{kinds['dynamic']} of {len(document.routes)} routes get their data from a closure, "
        "whose service calls are known only once they have been observed."
    )
    services = document.services
    return Overview(
        staleness=reading.staleness,
        mode=declared.mode,
        boot_id=run.id if run else declared.boot if declared.mode == "active" else None,
        other_live_boots=reading.other_live_boots(run) if run else (),
        scope=_SCOPE,
        taujs_server=document.taujs.server,
        source=document.source,
        emitted_at=document.emitted_at,
        episodes_available=run is not None,
        episodes_note=None if isinstance(found, Run) else found.note,
        apps=call.page(document.apps, _SUMMARISED),
        app_count=len(document.apps),
        route_count=len(document.routes),
        services=NO_REGISTRY
        if services is None
        else call.page(services, _SUMMARISED).map(_summary),
        service_count=None if services is None else len(services),
        route_data={"service": 0, "dynamic": 0, "none": 0, **kinds},
        route_data_note=closures if kinds["dynamic"] else None,
        graph_warning_counts={name: len(of) for name, of in graph.warnings_by_severity.items()},
        fallthrough=document.fallthrough,
        declared_note=graph.unrecorded_head,
    )


def _summary(service: Service) -> ServiceSummary:
    return ServiceSummary(
        name=service.name,
        method_count=len(service.methods),
        with_declared_edges=sum(bool(method.used_by) for method in service.methods),
        methods=[method.name for method in service.methods],
    )
