"""A boot's latest requests, filtered, and waiting for the next one that matches."""

from typing import Annotated, Literal

import anyio
import msgspec
from msgspec import UNSET, UnsetType
from msgspec.structs import replace

from ...stores.taujs.files.records import DeferredOutcome, Episode, Failure, Hydration
from ...stores.taujs.queries.traffic import Filter
from ...stores.taujs.view import Run
from ..call import Call
from ..declaration import tool
from .inquiry import Inquiry, malformed
from .selection import Inference, declared_by, route_filter
from .services import require_registered, service_and_method
from .shapes import LISTED, AboutBoot, Bounded, Part, Recording, Success, bounded
from .visit import Visit


class Recent(AboutBoot, frozen=True, kw_only=True):
    limit: Annotated[int, msgspec.Meta(ge=1)] = 5
    outcome: Literal["complete", "failed", "aborted"] | None = None
    mode: Literal["ssr", "streaming", "fallthrough"] | None = None
    route: str | None = None
    service: str | None = None
    status: Annotated[int, msgspec.Meta(ge=100, le=599)] | None = None
    degraded: bool | None = None
    wait_ms: Annotated[int, msgspec.Meta(ge=0, le=600_000)] = msgspec.field(
        default=0, name="wait_ms"
    )


class EpisodeSummary(Part, frozen=True, kw_only=True):
    request_id: str
    at: str
    kind: str | UnsetType = UNSET
    method: str | UnsetType | None = UNSET
    mode: str | None
    outcome: str
    status: int | None
    route: str | None
    app_id: str | None
    pathname: str
    service_calls: list[str]
    service_calls_total: int | None = None
    error: Failure | None = None
    degraded: tuple[str, ...] = ()
    deferred_data: tuple[DeferredOutcome, ...] = ()
    client: Hydration | None = None


class RecentEpisodes(Success, frozen=True, kw_only=True):
    boot_id: str
    other_live_boots: tuple[str, ...] = ()
    inferred: Inference | None = None
    new_matches: int | None = None
    """How many arrived during `wait_ms`. With 0, the wait ran out."""
    episodes: Bounded[EpisodeSummary]
    malformed_records: dict[str, int] | None = None
    history: Recording
    note: str | None = None


class _Mark(msgspec.Struct, frozen=True):
    """How far the matching episodes have got."""

    boot: str
    total: int
    position: int

    def since(self, earlier: "_Mark") -> int:
        """How many have come to match. With history off, a new one may push an old one out."""
        if self.boot != earlier.boot:
            return self.total
        return max(self.total - earlier.total, int(self.position > earlier.position))


@tool("Recent τjs requests")
async def taujs_get_recent_episodes(call: Call, arguments: Recent) -> RecentEpisodes:
    """Requests, newest first. `degraded`: a deferred loader or hydration failed under HTTP 200.
    `wait_ms` waits for the next match."""
    visit = await Visit.begin(call, arguments)
    start = (
        await visit.peek(_mark, arguments) if arguments.wait_ms and not call.page_number else None
    )
    if start is None:
        return await visit.answer(_recent, arguments)
    call.progress("waiting for a matching request")
    deadline = anyio.current_time() + arguments.wait_ms / 1000
    arrived = 0
    while not arrived and await visit.wait(deadline):
        # While the server restarts there is no mark, and the wait goes on into the next boot.
        if now := await visit.peek(_mark, arguments):
            arrived = now.since(start)
    return replace(await visit.answer(_recent, arguments), new_matches=arrived)


def _mark(inquiry: Inquiry, arguments: Recent) -> _Mark:
    run = inquiry.run(arguments.boot)
    wanted, _ = _filter(inquiry, run, arguments)
    position = max((filed.position for filed in run.traffic.newest(wanted, 1)), default=0)
    return _Mark(run.id, run.traffic.count(wanted), position)


def _filter(inquiry: Inquiry, run: Run, arguments: Recent) -> tuple[Filter, Inference | None]:
    wanted, inferred = route_filter(inquiry, run, arguments.route)
    if arguments.service:
        _require_service(inquiry, run, arguments.service)
    others = {name: getattr(arguments, name) for name in ("outcome", "mode", "status", "degraded")}
    return replace(wanted, service=arguments.service or None, **others), inferred


def _require_service(inquiry: Inquiry, run: Run, asked: str) -> None:
    """Refuse a `service` or `service.method` that is neither registered nor ever called."""
    graph = declared_by(inquiry, run)
    if graph is None or run.traffic.newest(Filter(service=asked), 1):
        return
    require_registered(graph, *service_and_method(graph, asked))


def _recent(inquiry: Inquiry, arguments: Recent) -> RecentEpisodes:
    run = inquiry.run(arguments.boot)
    wanted, inferred = _filter(inquiry, run, arguments)
    total = run.traffic.count(wanted)
    page = inquiry.call.window(range(total), arguments.limit)
    found = run.traffic.newest(wanted, len(page), inquiry.call.page_number * arguments.limit)
    inquiry.cite_history(run)
    return RecentEpisodes(
        staleness=inquiry.staleness,
        boot_id=run.id,
        other_live_boots=inquiry.other_live_boots(run),
        inferred=inferred,
        episodes=bounded([_summary(filed.episode) for filed in found], total),
        malformed_records=malformed(run, "episodes"),
        history=inquiry.recording(run),
        note=_status_caveat(run, wanted),
    )


def _status_caveat(run: Run, wanted: Filter) -> str | None:
    if wanted.status is not None and wanted.status >= 400:
        failed = run.traffic.newest(replace(wanted, status=None, outcome="failed"), 1)
        if failed and failed[0].episode.status is None:
            return 'This server records no status for failed requests. Ask for outcome: "failed".'
    return None


def _summary(episode: Episode) -> EpisodeSummary:
    calls = episode.service_calls
    # Where there are too many to show, those that failed must be among the ones that are.
    shown = calls if len(calls) <= LISTED else sorted(calls, key=lambda call: call.ok)[:LISTED]
    degraded = episode.degradations
    return EpisodeSummary(
        request_id=episode.request_id,
        at=episode.at,
        kind=episode.kind,
        method=episode.method,
        mode=episode.mode,
        outcome=episode.outcome,
        status=episode.status,
        route=episode.route,
        app_id=episode.app_id,
        pathname=episode.url.pathname,
        service_calls=[f"{c.name} {'ok' if c.ok else 'FAILED'} {c.ms}ms" for c in shown],
        service_calls_total=len(calls) if len(shown) < len(calls) else None,
        error=episode.error,
        degraded=degraded,
        deferred_data=(episode.deferred_data or ()) if degraded else (),
        client=episode.client if degraded else None,
    )
