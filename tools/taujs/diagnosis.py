"""From a failed request to the place in the code, with all that a fix needs, in one answer."""

import time
from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from ...stores.base.refusal import Refusal
from ...stores.taujs.files.graph import Graph
from ...stores.taujs.files.records import ONE_WRITE, Episode, LogLine, ServiceCall, Unreadable
from ...stores.taujs.privacy.scrub import scrubbed
from ...stores.taujs.queries.failure_site import Place, Project
from ...stores.taujs.queries.stacks import SERVICE_FAILURE, stacks_of
from ...stores.taujs.queries.traffic import Filed, Filter, Traffic
from ...stores.taujs.view import Run
from ..call import Call
from ..declaration import tool
from .doctor import episodeless, logged_error
from .episodes import (
    AboutRequest,
    Clash,
    FullEpisode,
    clash,
    in_full,
    not_found,
    wait_for_request,
    why_withheld,
)
from .inquiry import Inquiry, malformed
from .selection import Inference, declared_by, route_filter
from .services import Edge, edges_to, why_unobserved
from .shapes import AboutBoot, Bounded, Part, Recording, Success, Unavailable, bounded
from .visit import Visit

_LINES = 10
_EDGES = 10
_SEARCHED = 200


class Diagnose(AboutBoot, frozen=True, kw_only=True):
    request_id: str | None = None
    route: str | None = None


class OtherRoutes(Part, frozen=True, kw_only=True):
    """The other routes on the failing service, those on the same method first."""

    declared: Bounded[Edge] | None
    """Null where the graph cannot be read."""
    observed: Bounded[Edge] | None = None
    host_observed: Bounded[Edge] | None = None
    observed_unavailable: Unavailable | None = None


class LaterSuccess(Part, frozen=True, kw_only=True):
    boot_id: str
    request_id: str
    at: str
    pathname: str


class Since(Part, frozen=True, kw_only=True):
    """The route's requests after this one, in its boot and in later ones."""

    requests: int
    failed: int
    last_success: LaterSuccess | None = None
    same_pathname_succeeded: bool


class Diagnosis(Success, frozen=True, kw_only=True):
    boot_id: str
    request_id: str | None = None
    inferred: Inference | None = None
    place: Place | None = None
    failing_call: ServiceCall | None = None
    degraded: tuple[str, ...] = ()
    episode: FullEpisode | None
    logs: tuple[LogLine, ...] = ()
    logs_total: int | None = None
    other_routes: OtherRoutes | None = None
    succeeded_since: bool | None = None
    since: Since | None = None
    duplicate_request_id: Clash | None = None
    malformed_records: dict[str, int] | None = None
    history: Recording
    note: str | None = None


class _Case(msgspec.Struct, frozen=True):
    """The request under diagnosis. One that failed before τjs matched it has only log lines."""

    request: str
    filed: Filed | None


@tool("Diagnose a τjs failure")
async def taujs_diagnose(call: Call, arguments: Diagnose) -> Diagnosis:
    """Why a request failed (by default the latest): service call, logs, file and line, other
    routes on that service, and whether it has worked since."""
    visit = await Visit.begin(call, arguments)
    if arguments.request_id:
        await wait_for_request(
            visit, AboutRequest(request_id=arguments.request_id, boot=arguments.boot)
        )
    elif not call.page_number and await visit.peek(_is_live, arguments):
        # The failure that the caller has just seen may not be in the files yet.
        earlier, written = visit.view.substrate, time.time() + ONE_WRITE
        await visit.wait_until(lambda view: written if view.substrate == earlier else 0)
    await visit.wait_until(lambda view: view.logs_expected)
    return await visit.once(lambda inquiry, given: scrubbed(_diagnose(inquiry, given)), arguments)


def _is_live(inquiry: Inquiry, arguments: Diagnose) -> bool:
    return inquiry.run(arguments.boot).live


def _diagnose(inquiry: Inquiry, arguments: Diagnose) -> Diagnosis:
    run = inquiry.run(arguments.boot)
    inquiry.cite_history(run)
    route, inferred = route_filter(inquiry, run, arguments.route)
    request = arguments.request_id
    case = _named(inquiry, run, request, route) if request else _latest_trouble(run, route)
    outline = Diagnosis(
        staleness=inquiry.staleness,
        boot_id=run.id,
        inferred=inferred,
        episode=None,
        malformed_records=malformed(run, "episodes", "logs"),
        history=inquiry.recording(run),
    )
    if case is None:
        count = run.traffic.count(route)
        healthy = f"None of {count} recorded requests failed or was degraded."
        return replace(
            outline, note=_unread_logs(run) or (healthy if count else "Not exercised yet.")
        )

    episode = case.filed and case.filed.episode
    namesakes = [filed for filed in run.traffic.named(case.request) if filed != case.filed]
    lines = _own_lines(run.traffic.lines(case.request, "warn"), episode, namesakes)
    failing = episode and _failing_call(episode, lines)
    graph = declared_by(inquiry, run)
    since = _since(inquiry, run, episode, lines)
    notes = (_note(run, case, route), _unread_logs(run), why_withheld(lines))
    return replace(
        outline,
        request_id=case.request,
        place=_place(inquiry, run, graph, episode, failing, lines),
        failing_call=failing,
        degraded=episode.degradations if episode else (),
        episode=episode and in_full(inquiry, episode),
        logs=tuple(lines[:_LINES]),
        logs_total=len(lines),
        other_routes=episode and failing and _other_routes(inquiry, run, graph, episode, failing),
        succeeded_since=since and since.last_success is not None,
        since=since,
        duplicate_request_id=clash(run, namesakes, "Other requests have this id."),
        note=" ".join(filter(None, notes)) or None,
    )


def _named(inquiry: Inquiry, run: Run, request: str, route: Filter) -> _Case:
    found = run.traffic.named(request)
    if not found and not run.traffic.lines(request):
        raise not_found(inquiry, run, request, "episodes", "logs")
    on_route = [filed for filed in found if route.route in (None, filed.episode.route)]
    if found and not on_route:
        message = f"That request was for {found[0].episode.route}. Give `requestId` or `route`."
        raise Refusal("conflicting_selectors", message)
    # A retry may repeat the id, and it is the failure that needs explaining.
    troubled = [filed for filed in on_route if filed.episode.error or filed.episode.degradations]
    return _Case(request, next(iter(troubled or on_route), None))


def _latest_trouble(run: Run, route: Filter) -> _Case | None:
    """The latest failure, with or without an episode; failing that, the latest degraded request;
    failing that, an error from a request that never ended, as when it took the server down."""
    failed = run.traffic.newest(replace(route, outcome="failed"), 1)
    unended: _Case | None = None
    for request in episodeless(run)[0][:_SEARCHED]:
        error = logged_error(run, request)
        if failed and error.at < failed[0].episode.at:
            break
        if route.route in (None, error.route):
            if error.http_status:
                return _Case(request, None)
            unended = unended or _Case(request, None)
    found = failed or run.traffic.newest(replace(route, degraded=True), 1)
    return _Case(found[0].episode.request_id, found[0]) if found else unended


def _unread_logs(run: Run) -> str | None:
    logs = run.folder and run.folder.logs
    if isinstance(logs, Unreadable):
        return f"Stacks, and errors that left no episode, may be missing: {logs.message}"
    return None


def _note(run: Run, case: _Case, route: Filter) -> str | None:
    if case.filed is None:
        return "It has log lines and no episode, as when an auth hook throws or it never ended."
    episode = case.filed.episode
    if episode.outcome == "complete" and not episode.degradations:
        return "This request did not fail."
    later = run.traffic.newest(replace(route, degraded=True, started_after=episode.at), 1)
    return f"A later request was degraded: {later[0].episode.request_id}." if later else None


def _own_lines(
    lines: list[LogLine], episode: Episode | None, namesakes: Sequence[Filed]
) -> list[LogLine]:
    """Where requests share an id, the lines from this one's start until the next one's."""
    if episode is None or not namesakes:
        return lines
    end = min((f.episode.at for f in namesakes if f.episode.at > episode.at), default=None)
    return [line for line in lines if episode.at <= line.at and (end is None or line.at < end)]


def _failing_call(episode: Episode, lines: Sequence[LogLine]) -> ServiceCall | None:
    """Of several failed calls, the one whose error the request failed with; else the last.

    The line that τjs logs for a failed call does not name it, but the lines are in its order.
    """
    failed = episode.failed_calls
    messages = [line.field("error", "message") for line in lines if line.msg == SERVICE_FAILURE]
    if episode.error and len(messages) == len(failed):
        for call, message in zip(failed, messages, strict=True):
            if message and episode.error.message.startswith(message):
                return call
    return failed[-1] if failed else None


def _place(
    inquiry: Inquiry,
    run: Run,
    graph: Graph | None,
    episode: Episode | None,
    failing: ServiceCall | None,
    lines: Sequence[LogLine],
) -> Place:
    message = episode.error.message if episode and episode.error else None
    if message is None and failing:
        errors = [line.field("error", "message") for line in lines if line.msg == SERVICE_FAILURE]
        message = errors[-1] if errors else None
    service = graph.services.get(failing.service) if graph and failing else None
    project = Project(inquiry.call.session.project(), inquiry.view.app, run.boot)
    at = episode.at if episode else lines[0].at if lines else run.boot.started_at
    return project.locate(stacks_of(lines, message), service and service.location, at)


def _other_routes(
    inquiry: Inquiry, run: Run, graph: Graph | None, episode: Episode, failing: ServiceCall
) -> OtherRoutes:
    observations = inquiry.view.observations(run.id)
    edges = edges_to(graph, observations, failing.service, None)

    def others(source: str) -> Bounded[Edge]:
        found = [e for e in edges[source] if (e.app_id, e.path) != (episode.app_id, episode.route)]
        found.sort(key=lambda edge: edge.method != failing.method)
        return bounded(found[:_EDGES], len(found))

    unobserved = why_unobserved(observations)
    return OtherRoutes(
        declared=graph and others("declared"),
        observed=None if unobserved else others("observed"),
        host_observed=others("hostObserved") if edges["hostObserved"] else None,
        observed_unavailable=unobserved,
    )


def _since(
    inquiry: Inquiry, run: Run, episode: Episode | None, lines: Sequence[LogLine]
) -> Since | None:
    if episode:
        route, app, at, pathname = episode.route, episode.app_id, episode.at, episode.url.pathname
    elif line := next((line for line in lines if line.field("route")), None):
        route, app, at = line.field("route"), None, line.at
        pathname = (line.field("url") or "").partition("?")[0]
    else:
        return None
    if route is None:
        return None
    later = Filter(route=route, app=app, started_after=at)
    boots = [boot.boot_id for boot in inquiry.view.boots() if boot.started_at > run.boot.started_at]
    traffics = [Traffic(inquiry.view.history, boot) for boot in (*boots, run.id)]
    counts = [traffic.counts(later) for traffic in traffics]
    sound = replace(later, outcome="complete", degraded=False)
    successes = [
        filed.episode for traffic in traffics for filed in traffic.newest(sound, _SEARCHED)
    ]
    last = next(iter(successes), None)
    return Since(
        requests=sum(count.requests for count in counts),
        failed=sum(count.failed + count.degraded for count in counts),
        last_success=last
        and LaterSuccess(
            boot_id=last.boot_id, request_id=last.request_id, at=last.at, pathname=last.url.pathname
        ),
        same_pathname_succeeded=any(success.url.pathname == pathname for success in successes),
    )
