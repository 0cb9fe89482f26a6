"""Which request to explain, what it failed by or waited for, and how its route has fared since."""

from collections.abc import Iterable, Iterator, Sequence

import msgspec
from msgspec.structs import replace

from ...base.refusal import Refusal
from ...base.text import CUT
from ..files.graph import Data, Graph, Route
from ..files.records import SLOW_MS, Episode, LogLine, ServiceCall
from ..privacy.scrub import REDACTED
from ..reading import Reading
from ..view import Run, View
from .blame import FailedCall, blame, caused, failed_calls
from .episodeless import Episodeless, LoggedRequest
from .failure_site import FailureSite, SiteFinder
from .requests import aborted_after_ms, full_id, not_found
from .results import LISTED, Result
from .stacks import SERVICE_FAILURE, stacks_of
from .traffic import Filter, Traffic

_SEARCHED = 200
_MOST_UNBLAMED = 5
_GRAVE = ("failed", "hung")

Request = Episode | LoggedRequest


class UnblamedCall(ServiceCall, frozen=True, kw_only=True, omit_defaults=True):
    """A call that failed, with no evidence that the request did because of it."""

    message: str | None = None
    place: FailureSite | None = None


class Cause(msgspec.Struct, frozen=True, kw_only=True):
    place: FailureSite
    failing_call: ServiceCall | None = None
    call_error: str | None = None
    """What the failing call threw, where that is not the request's own error."""
    slow_call: ServiceCall | None = None
    """The call in which a slow request spent most of its time."""
    pending_loader: str | None = None
    """The loader that had not returned when the request was aborted."""
    unblamed: tuple[UnblamedCall, ...] = ()


class LaterSuccess(Result, frozen=True, kw_only=True):
    boot_id: str
    request_id: str
    at: str
    pathname: str


class Since(Result, frozen=True, kw_only=True):
    """The later requests with the same route and method, in this boot and in later ones."""

    requests: int
    failed: int
    aborted: int = 0
    last_success: LaterSuccess | None = None
    same_pathname_succeeded: bool


def choose(
    reading: Reading, run: Run, episodeless: Episodeless, route: Filter, asked: str | None
) -> tuple[Request | None, list[str]]:
    """The request that was asked for, else the latest in grave trouble, else in any; and notes."""
    latest = {} if asked else dict(_latest_troubles(run, episodeless, route))
    grave = [latest[how] for how in _GRAVE if how in latest]
    if not run.live and "logged an error" in latest:  # That may be how the server went down.
        grave.append(latest["logged an error"])
    request = max(grave, key=lambda each: each.at, default=next(iter(latest.values()), None))
    if asked:
        request = _named(reading, run, episodeless, asked, route)
    notes: list[str] = []
    if logs := run.unreadable("logs"):
        notes.append(f"Stacks, and errors that left no episode, may be missing: {logs.message}")
    if request is None:
        count = run.traffic.count(route)
        healthy = f"None of {count} recorded requests failed or was degraded."
        return None, notes or [healthy if count else episodeless.why_no_episode(route)]
    if isinstance(request, LoggedRequest):
        why = "it failed before τjs took it up" if request.http_status else "it has not ended"
        notes.append(f"It has log lines and no episode, as when {why}.")
    elif not _is_troubled(request):
        notes.append("This request did not fail.")
    later = [f"{each.request_id} {how}" for how, each in latest.items() if each.at > request.at]
    if later:
        notes.append(f"Later, {', '.join(later)}.")
    return request, notes


def telling_lines(run: Run, request: Request) -> list[LogLine]:
    """Its warnings and errors; or all the lines of a request that left nothing else."""
    if isinstance(request, Episode):
        return [line for line in run.traffic.own_lines(request) if line.level != "info"]
    return run.traffic.lines(request.request_id, "warn") or run.traffic.lines(request.request_id)


def _is_troubled(episode: Episode) -> bool:
    return episode.outcome != "complete" or bool(episode.degradations) or episode.is_slow


def _named(
    reading: Reading, run: Run, episodeless: Episodeless, asked: str, route: Filter
) -> Request:
    request = full_id(run, asked)
    found = [filed.episode for filed in run.traffic.named(request)]
    if not found and not run.traffic.lines(request):
        raise not_found(reading, run, request, "episodes", "logs")
    if not found:
        return episodeless.describe(request)
    fitting = [
        e for e in found if route.route in (None, e.route) and route.method in (None, e.verb)
    ]
    if not fitting:
        actual = f"{found[0].verb} {found[0].route}"
        message = f"That request was for {actual}. Give `requestId` or `route`."
        raise Refusal("conflicting_selectors", message)
    # A retry may repeat the id, and it is the failure that needs explaining.
    return min(fitting, key=lambda episode: (episode.error is None, not _is_troubled(episode)))


def _latest_troubles(
    run: Run, episodeless: Episodeless, route: Filter
) -> Iterator[tuple[str, Request]]:
    """The latest request with each kind of trouble, the gravest kind first."""

    def newest(most: int = 1, **wanted: object) -> list[Episode]:
        return [filed.episode for filed in run.traffic.newest(replace(route, **wanted), most)]

    def had_hung(episode: Episode) -> bool:
        return (aborted_after_ms(episode, run.traffic.own_lines(episode)) or 0) >= SLOW_MS

    logged = episodeless.among(route)
    erring, unfinished = set(episodeless.errors), set(episodeless.unfinished)
    errors = [request for request in logged if request.request_id in erring]
    failures = [*newest(outcome="failed"), *(error for error in errors if error.http_status)]
    aborted = newest(LISTED, outcome="aborted")
    kinds: dict[str, Iterable[Request]] = {
        "failed": sorted(failures, key=lambda request: request.at)[::-1],
        "hung": filter(had_hung, aborted),
        "was degraded": newest(degraded=True),
        "logged an error": [error for error in errors if not error.http_status],
        "was slow": newest(slow=True),
        "was aborted": (episode for episode in aborted if not had_hung(episode)),
        "has not ended": [each for each in logged if each.request_id in unfinished],
    }
    for trouble, requests in kinds.items():
        if request := next(iter(requests), None):
            yield trouble, request


def find_cause(
    request: Request, lines: Sequence[LogLine], graph: Graph | None, sites: SiteFinder
) -> Cause:
    if isinstance(request, LoggedRequest):
        message = request.msg if request.http_status else None
        tied = [
            line
            for line in lines
            if line.msg != SERVICE_FAILURE or message is None or caused(line, message)
        ]
        return Cause(place=sites.by_stack(stacks_of(tied, message), request.at))

    episode, route = request, _declared_route(graph, request)
    failed = failed_calls(episode, lines)
    blamed = blame(episode, route, failed, lines)
    others = [line for line in lines if line.msg != SERVICE_FAILURE]

    def site_of(call: FailedCall) -> FailureSite:
        stacks = stacks_of([call.line, *others] if call.line else others, call.message or "")
        return sites.by_stack(stacks, episode.at, call.call)

    unblamed = tuple(
        UnblamedCall(**msgspec.structs.asdict(f.call), message=f.message, place=site_of(f))
        for f in [f for f in failed if f is not blamed][:_MOST_UNBLAMED]
        if blamed is None or f.message is None or f.message != blamed.message
    )
    if blamed:
        is_new = episode.error is None or episode.error.message != blamed.message
        error = blamed.message if is_new else None
        return Cause(
            place=site_of(blamed), failing_call=blamed.call, call_error=error, unblamed=unblamed
        )
    if episode.outcome == "aborted" or (episode.is_slow and not episode.degradations):
        return replace(_cause_of_delay(episode, route, sites), unblamed=unblamed)
    # The error of a host route is only its status.
    message = episode.error.message if episode.error and episode.error.kind != "http" else None
    place = sites.by_stack(stacks_of(others, message), episode.at)
    in_loader = any(line.field("origin") == "attr.data" for line in lines)
    if place.file is None and route and in_loader:
        place = sites.by_route(route.path) or place
    return Cause(place=place, unblamed=unblamed)


def _cause_of_delay(episode: Episode, route: Route | None, sites: SiteFinder) -> Cause:
    nowhere = FailureSite(precision="none")
    longest = max(episode.service_calls, key=lambda call: call.ms, default=None)
    if episode.is_slow and longest and longest.ms * 2 >= episode.duration_ms:
        return Cause(place=sites.by_method(longest.service, longest.method), slow_call=longest)
    pending = None if episode.is_slow or route is None else _pending_loader(episode, route)
    if route is None or pending is None:
        return Cause(place=nowhere)
    if pending.service and pending.method:
        place = sites.by_method(pending.service, pending.method)
        return Cause(place=place, pending_loader=f"{pending.service}.{pending.method}")
    return Cause(place=sites.by_route(route.path) or nowhere, pending_loader="closure")


def _pending_loader(episode: Episode, route: Route) -> Data | None:
    """τjs awaits a streaming route's head and then its data, and any other's data first."""
    waiting = [route.data] if route.data.kind != "none" and "dataEnd" not in episode.marks else []
    returned = {(call.service, call.method) for call in episode.service_calls}
    head = route.head.data if route.head else None
    if head and head.service and (head.service, head.method) not in returned:
        waiting.insert(0 if episode.mode == "streaming" else 1, head)
    return next(iter(waiting), None)


def _declared_route(graph: Graph | None, episode: Episode) -> Route | None:
    routes = graph.by_path.get(episode.route or "", ()) if graph else ()
    return next((route for route in routes if route.app_id == episode.app_id), None)


def since(view: View, run: Run, request: Request, lines: Sequence[LogLine]) -> Since | None:
    if request.route is None:
        return None
    later = Filter(route=request.route, method=request.verb, started_after=request.at)
    if isinstance(request, Episode):
        pathname, was_slow = request.url.pathname, request.is_slow
        logged = [line.field("method") for line in lines if line.is_ending and not request.method]
        method = next((name for name in logged if name and name != "HEAD"), request.verb)
        later = replace(later, app=request.app_id, method=method)
    else:
        pathname, was_slow = (request.url or "").partition("?")[0], False
    boots = [boot.boot_id for boot in view.boots() if boot.started_at > run.boot.started_at]
    traffics = [Traffic(view.history, boot) for boot in (*boots, run.id)]
    counts = [traffic.counts(later) for traffic in traffics]
    sound = replace(later, outcome="complete", degraded=False, slow=False if was_slow else None)
    successes = [
        LaterSuccess(boot_id=e.boot_id, request_id=e.request_id, at=e.at, pathname=e.url.pathname)
        for traffic in traffics
        for e in (filed.episode for filed in traffic.newest(sound, _SEARCHED))
    ]
    # Two paths that differed only in what was taken out of them look the same.
    is_whole = REDACTED not in pathname and not pathname.endswith(CUT)
    return Since(
        requests=sum(count.requests for count in counts),
        failed=sum(count.failed + count.degraded for count in counts),
        aborted=sum(count.aborted for count in counts),
        last_success=next(iter(successes), None),
        same_pathname_succeeded=is_whole and any(each.pathname == pathname for each in successes),
    )
