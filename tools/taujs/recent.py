"""A boot's latest requests, filtered, and waiting for the next one that matches."""

from typing import Annotated, Literal

import msgspec
from msgspec.structs import replace

from ...stores.taujs.files.records import Episode
from ...stores.taujs.queries.edges import require_registered, service_and_method
from ...stores.taujs.queries.episodeless import Episodeless
from ...stores.taujs.queries.results import LISTED, PageWithTotal, with_total
from ...stores.taujs.queries.selection import Inference, route_filter
from ...stores.taujs.queries.traffic import Filter
from ...stores.taujs.reading import Reading, Recording
from ...stores.taujs.view import Run, View
from ...stores.taujs.waiting import wait_for_match
from ..call import Call
from ..declaration import tool
from ..text.lines import Lines, extent, line
from . import phrases
from .answering import ChosenApp
from .common import AboutBoot, Success
from .request_rows import RequestRow, request_row, row_line


class Recent(AboutBoot, frozen=True, kw_only=True):
    limit: Annotated[int, msgspec.Meta(ge=0)] = 5
    outcome: Literal["complete", "failed", "aborted"] | None = None
    mode: Literal["ssr", "streaming", "fallthrough"] | None = None
    route: str | None = None
    service: str | None = None
    status: Annotated[int, msgspec.Meta(ge=100, le=599)] | None = None
    degraded: bool | None = None
    slow: bool | None = None
    wait_ms: Annotated[int, msgspec.Meta(ge=0, le=600_000)] = msgspec.field(
        default=0, name="wait_ms"
    )


class RecentEpisodes(Success, frozen=True, kw_only=True):
    boot_id: str
    other_live_boots: tuple[str, ...] = ()
    inferred: Inference | None = None
    new_matches: int | None = None
    """How many arrived during `wait_ms`. With 0, the wait ran out."""
    episodes: PageWithTotal[RequestRow[str]]
    malformed_records: dict[str, int] | None = None
    history: Recording
    note: str | None = None


def _text(found: RecentEpisodes, arguments: Recent) -> Lines:
    waited = "" if found.new_matches is None else f", {found.new_matches:,} new during the wait"
    order = ", newest first" if len(found.episodes) > 1 else ""
    yield line(extent(found.episodes, "request"), waited, order)
    for row in found.episodes:
        calls = (call.replace(" ok ", " ") for call in row.service_calls)
        yield row_line(row, calls, with_mode=not arguments.mode)
    yield from phrases.inference(found.inferred)
    yield from phrases.other_boots(found.other_live_boots)
    yield from phrases.notes(found.note)
    yield from phrases.caveats(found.history, found.malformed_records)


@tool("Recent τjs requests", text=_text)
async def taujs_get_recent_episodes(call: Call, arguments: Recent) -> RecentEpisodes:
    """Requests, newest first. `degraded`: a deferred loader or hydration failed. `wait_ms` awaits
    the next match."""
    chosen, arrived = await ChosenApp.of(call, arguments), None
    if arguments.wait_ms and not call.page_number:
        call.progress("waiting for a matching request")
        arrived = await wait_for_match(
            chosen.app,
            arguments.boot,
            lambda view, run: _filter(view, run, arguments)[0],
            arguments.wait_ms / 1000,
        )
    return replace(await chosen.remembered(_recent, arguments), new_matches=arrived)


def _filter(view: View, run: Run, arguments: Recent) -> tuple[Filter, Inference | None]:
    graph, service = view.graph_of(run), arguments.service or None
    route, inferred = route_filter(graph, run, arguments.route)
    if graph and service and not run.traffic.newest(Filter(service=service), 1):
        require_registered(graph, *service_and_method(graph, service))
    names = ("outcome", "mode", "status", "degraded", "slow")
    return replace(route, service=service, **{n: getattr(arguments, n) for n in names}), inferred


def _recent(call: Call, reading: Reading, arguments: Recent) -> RecentEpisodes:
    run = reading.run(arguments.boot)
    wanted, inferred = _filter(reading.view, run, arguments)
    page = run.traffic.page(wanted, arguments.limit, call.page_number)
    reading.cite_history(run)
    episodeless = Episodeless(reading.view, run, reading.view.graph_of(run))
    return RecentEpisodes(
        staleness=reading.staleness,
        boot_id=run.id,
        other_live_boots=reading.other_live_boots(run),
        inferred=inferred,
        episodes=with_total(page.map(lambda episode: _row(run, episode))),
        malformed_records=run.malformed("episodes"),
        history=reading.recording(run),
        note=episodeless.missed_by(wanted),
    )


def _row(run: Run, episode: Episode) -> RequestRow[str]:
    calls = episode.service_calls
    if len(calls) > LISTED:  # Those that failed must be among the ones that are shown.
        calls = sorted(calls, key=lambda call: call.ok)
    told = [f"{call.name} {'ok' if call.ok else 'FAILED'} {call.ms}ms" for call in calls]
    return request_row(run, episode, told, LISTED)
