"""From a troubled request to the place in the code, with all that a fix needs, in one answer."""

import re
from typing import Any, cast

from msgspec.structs import replace

from ...stores.base.text import counted
from ...stores.taujs.files.records import Episode, LogLine, ServiceCall
from ...stores.taujs.queries import diagnosis, requests
from ...stores.taujs.queries.blame import thrown
from ...stores.taujs.queries.diagnosis import Since, UnblamedCall
from ...stores.taujs.queries.edges import OtherRoutes, other_routes
from ...stores.taujs.queries.episodeless import Episodeless, LoggedRequest
from ...stores.taujs.queries.failure_site import FailureSite, SiteFinder
from ...stores.taujs.queries.requests import Namesakes
from ...stores.taujs.queries.selection import Inference, route_filter
from ...stores.taujs.queries.stacks import SERVICE_FAILURE
from ...stores.taujs.reading import Reading, Recording
from ...stores.taujs.waiting import wait_for_next_write, wait_for_request, wait_for_write
from ..call import Call
from ..declaration import tool
from ..text.lines import Line, Lines, Styled, line, nested, place
from . import phrases
from .answering import ChosenApp
from .common import AboutBoot, Success
from .episodes import FullEpisode, episode_heading, in_full, namesake_lines, timing_lines
from .log_text import log_fields, log_lines
from .phrases import quote, words
from .request_rows import call_text
from .services import edge_lines

_LINES = 10
# τjs's own reports of a failure, and those of their fields that the text gives elsewhere.
_REPORT = re.compile(
    r"Service method failed|\w+ render error:|Stream aborted with|Render error obs"
)
_TOLD = {
    *("error", "stack", "args", "ms", "url", "route", "method", "httpStatus", "kind"),
    *("component", "clientRoot", "recoverable", "phase"),
}


class Diagnose(AboutBoot, frozen=True, kw_only=True):
    request_id: str | None = None
    route: str | None = None


class Diagnosis(Success, frozen=True, kw_only=True):
    boot_id: str
    request_id: str | None = None
    inferred: Inference | None = None
    place: FailureSite | None = None
    failing_call: ServiceCall | None = None
    call_error: str | None = None
    slow_call: ServiceCall | None = None
    pending_loader: str | None = None
    unblamed_calls: tuple[UnblamedCall, ...] = ()
    degraded: tuple[str, ...] = ()
    episode: FullEpisode | None
    logged: LoggedRequest | None = None
    """Stands for the episode of a request that has none."""
    logs: tuple[LogLine, ...] = ()
    logs_total: int | None = None
    """`taujs_get_episode_logs` has them all."""
    other_routes: OtherRoutes | None = None
    succeeded_since: bool | None = None
    since: Since | None = None
    duplicate_request_id: Namesakes | None = None
    malformed_records: dict[str, int] | None = None
    history: Recording
    note: str | None = None


def _text(found: Diagnosis, _: Diagnose) -> Lines:
    episode = found.episode
    if episode:
        yield episode_heading(episode)
    elif found.logged:
        yield line("request ", *phrases.logged_request(found.logged).parts)
    if call := found.failing_call or found.slow_call:
        error = f" {quote(found.call_error)}" if found.call_error else None
        yield line("in ", Styled(call_text(call), "name"), error)
    if found.pending_loader:
        yield line("was waiting for ", Styled(found.pending_loader, "name"))
    if found.place:
        yield from _site_lines(found.place)
    for call in found.unblamed_calls:
        told = words(call.name, quote(call.message) if call.message else None)
        yield line(f"also failed, but not shown to be the cause: {told}")
        yield from nested(_site_lines(call.place) if call.place and call.place.file else ())
    if episode and not found.failing_call and not episode.error:
        yield from timing_lines(episode)
    elif episode and len(episode.failed_calls) > bool(found.failing_call) + len(
        found.unblamed_calls
    ):
        yield line(f"{len(episode.failed_calls):,} calls failed in all: taujs_get_episode")
    yield from _log_lines(found)
    if found.other_routes and (call := found.failing_call or found.slow_call):
        yield from _other_route_lines(found.other_routes, call)
    if found.since:
        yield _since_line(found.since)
    yield from namesake_lines(found.duplicate_request_id)
    yield from phrases.inference(found.inferred)
    yield from phrases.notes(found.note)
    yield from phrases.caveats(found.history, found.malformed_records)


def _site_lines(site: FailureSite) -> Lines:
    if site.file and site.line:
        yield line("at ", place(site.file, site.line), f": {site.code}" if site.code else None)
        yield from phrases.notes(site.note)
    elif site.file and site.basis == "cut_stack":
        within = f" in {site.function}" if site.function else None
        yield line("at ", place(site.file), within, " (τjs cut the stack before the line)")
    elif site.file:
        what = "route declared" if site.basis == "route" else "service defined"
        yield line(f"{what} at ", place(site.file, site.defined_at), " (no stack gives the line)")
    elif site.note or site.candidates:
        candidates = f"It may be in {', '.join(site.candidates)}" if site.candidates else None
        yield line(words("no place:", site.note, candidates))


def _log_lines(found: Diagnosis) -> Lines:
    """τjs's many reports of the one failure become a line of what they add."""
    error = found.episode.error if found.episode else None
    message = error.message if error else found.logged.msg if found.logged else None
    added: dict[str, Any] = {}
    others: list[LogLine] = []
    caught = {call.message for call in found.unblamed_calls} - {None}
    for entry in found.logs:
        if entry.msg == SERVICE_FAILURE and thrown(entry) in caught:
            continue
        is_about_it = any(entry.mentions(told) for told in (message, found.call_error) if told)
        if not (entry.msg == message or (is_about_it and _REPORT.match(entry.msg))):
            others.append(entry)
        elif isinstance(meta := entry.meta, dict):
            given = cast(dict[str, Any], meta).items()
            added = {name: value for name, value in given if name not in _TOLD and value} | added
    if added:
        yield line(f"logged with it: {log_fields(added)}")
    if others:
        yield line("log")
        yield from log_lines(others, with_stacks=not (found.place and found.place.line))
    if (more := (found.logs_total or 0) - len(found.logs)) > 0:
        yield line(f"+{counted(more, 'more log line')}: taujs_get_episode_logs")


def _other_route_lines(others: OtherRoutes, call: ServiceCall) -> Lines:
    """Those on the same method, which a fix will touch, and a count of the rest."""
    pages = [page for page in (others.declared, others.observed, others.host_observed) if page]
    same = [edge for page in pages for edge in page if edge.method == call.method]
    if same:
        yield line("other routes on this method")
        yield from edge_lines(same)
    if more := sum(page.total for page in pages) - len(same):
        yield line(f"{counted(more, 'other use')} of this service: taujs_who_calls_service")
    yield from phrases.notes(others.observed_unavailable)


def _since_line(since: Since) -> Line:
    if not since.requests:
        return line("since then: no request to this route")
    counts = {"failed": since.failed, "aborted": since.aborted}
    troubles = (f"{count:,} {name}" for name, count in counts.items() if count)
    told = words(f"since then: {counted(since.requests, 'request')}", *troubles, between=", ")
    if (last := since.last_success) is None:
        return line(told, "; none has worked")
    if since.same_pathname_succeeded:
        return line(told, "; ", Styled("this URL has worked", "good"))
    return line(told, f"; {last.pathname} has worked, and this URL is not known to have")


@tool("Diagnose a τjs request", text=_text)
async def taujs_diagnose(call: Call, arguments: Diagnose) -> Diagnosis:
    """Why a request (by default the latest to fail) failed, hung or was slow: call, file, line."""
    chosen = await ChosenApp.of(call, arguments)
    if arguments.request_id:
        await wait_for_request(chosen.app, arguments.boot, arguments.request_id)
    else:
        await wait_for_next_write(chosen.app, arguments.boot)
    await wait_for_write(chosen.app, lambda view: view.logs_expected)
    return await chosen.answer(_diagnose, arguments)


def _diagnose(call: Call, reading: Reading, arguments: Diagnose) -> Diagnosis:
    view, run = reading.view, reading.run(arguments.boot)
    reading.cite_history(run)
    graph = view.graph_of(run)
    route, inferred = route_filter(graph, run, arguments.route)
    episodeless = Episodeless(view, run, graph)
    request, notes = diagnosis.choose(reading, run, episodeless, route, arguments.request_id)
    outline = Diagnosis(
        staleness=reading.staleness,
        boot_id=run.id,
        inferred=inferred,
        episode=None,
        malformed_records=run.malformed("episodes", "logs"),
        history=reading.recording(run),
    )
    if request is None:
        return replace(outline, note=" ".join(notes))

    lines = diagnosis.telling_lines(run, request)
    sites = SiteFinder(call.session.project(), view.app, run.boot, graph)
    cause = diagnosis.find_cause(request, lines, graph, sites)
    since = diagnosis.since(view, run, request, lines)
    found = replace(
        outline,
        request_id=request.request_id,
        place=cause.place,
        logs=tuple(lines[:_LINES]),
        logs_total=len(lines),
        succeeded_since=since.last_success is not None if since else None,
        since=since,
        note=words(*notes, requests.why_withheld(lines)) or None,
    )
    if not isinstance(request, Episode):
        return replace(found, logged=request)
    service = cause.failing_call or cause.slow_call
    return replace(
        found,
        failing_call=cause.failing_call,
        call_error=cause.call_error,
        slow_call=cause.slow_call,
        pending_loader=cause.pending_loader,
        unblamed_calls=cause.unblamed,
        degraded=request.degradations,
        episode=in_full(reading, run, request),
        other_routes=other_routes(graph, view.observations(run.id), request, service)
        if service
        else None,
        duplicate_request_id=requests.namesakes(run, request, "Other requests have this id."),
    )
