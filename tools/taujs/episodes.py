"""One request, by its id: its episode in full, and its log lines."""

from msgspec import UNSET, UnsetType
from msgspec.structs import asdict

from ...stores.base.page import Page
from ...stores.taujs.files.records import Episode, Level, LogLine, spelled_ms
from ...stores.taujs.queries import requests
from ...stores.taujs.queries.requests import Membership, Namesakes
from ...stores.taujs.queries.results import Result
from ...stores.taujs.queries.traffic import is_in_gap
from ...stores.taujs.reading import Reading, Recording
from ...stores.taujs.view import Run
from ...stores.taujs.waiting import wait_for_request, wait_for_write
from ..call import Call
from ..declaration import tool
from ..text.lines import Line, Lines, extent, line, warning
from .answering import ChosenApp
from .common import AboutRequest, Success
from .log_text import log_lines
from .phrases import caveats, clock, notes, quote, rest, short_id, words
from .request_rows import call_text, verdict

_LINES = 50
_IDENTITY = "server:request-identity#ruling-2-the-episode-key-is-the-textual-request-id"
_HYDRATION = "server:client-hydration-observation#what-client-null-means"


class Concurrency(Result, frozen=True, kw_only=True):
    total_calls: int
    peak_concurrent: int


class FullEpisode(Episode, frozen=True, kw_only=True):
    logged_status: int | UnsetType = UNSET
    """Where the episode of a failure has no status."""
    slow_ms: float | UnsetType = UNSET
    aborted_after_ms: int | UnsetType = UNSET
    service_concurrency: Concurrency | UnsetType = UNSET
    service_concurrency_note: str | UnsetType = UNSET
    request_id_contract_ref: str | UnsetType = UNSET
    client_contract_ref: str | UnsetType = UNSET


def in_full(reading: Reading, run: Run, episode: Episode) -> FullEpisode:
    peak, calls = episode.peak_concurrency, len(episode.service_calls)
    lines = run.traffic.own_lines(episode) if episode.outcome == "aborted" else ()
    waited = requests.aborted_after_ms(episode, lines)
    overlap = f"Of its {calls} service calls, at most {peak} were under way at once."
    return FullEpisode(
        **asdict(episode),
        logged_status=run.traffic.logged_status(episode) or UNSET,
        slow_ms=episode.duration_ms if episode.is_slow else UNSET,
        aborted_after_ms=UNSET if waited is None else waited,
        service_concurrency=Concurrency(total_calls=calls, peak_concurrent=peak) if peak else UNSET,
        service_concurrency_note=overlap if peak else UNSET,
        request_id_contract_ref=reading.reference(_IDENTITY) or UNSET,
        client_contract_ref=reading.reference(_HYDRATION) or UNSET,
    )


def episode_heading(episode: FullEpisode) -> Line:
    url, waited = episode.url, episode.aborted_after_ms
    path = url.pathname + (f"?{'&'.join(url.query_keys)}" if url.query_keys else "")
    route = f"({episode.route})" if episode.route and episode.route != url.pathname else None
    asked = words(clock(episode.at), episode.method, path, route, episode.mode)
    told = verdict(
        episode,
        episode.logged_status or None,
        episode.degradations,
        episode.slow_ms or None,
        None if waited is UNSET else waited,
    )
    return line("request ", short_id(episode.request_id), f" {asked} ", told)


def timing_lines(episode: FullEpisode) -> Lines:
    if marks := [f"{name} {ms:.12g}" for name, ms in episode.marks.items()]:
        yield line(f"timeline in ms: {', '.join(marks)}")
    calls = [
        words(call_text(call), None if call.start_ms is UNSET else f"from {call.start_ms}")
        for call in episode.service_calls
    ]
    if calls:
        peak = episode.service_concurrency.peak_concurrent if episode.service_concurrency else 1
        yield line(f"calls{f' (at most {peak} at once)' if peak > 1 else ''}: {', '.join(calls)}")
    for loader in episode.deferred_data or ():
        took = None if loader.ms is None else spelled_ms(loader.ms)
        yield line(words(f"deferred {loader.key}:", loader.outcome, took))


def namesake_lines(found: Namesakes | None) -> Lines:
    if found:
        more = rest(found.others, "taujs_get_episode")
        others = (words(clock(o.at), o.method, o.pathname, o.outcome) for o in found.others)
        yield warning(f"{found.note} The others: {', '.join(others)}{more}")


class OneEpisode(Success, frozen=True, kw_only=True):
    boot_id: str
    membership: Membership
    stored: bool
    """Whether the history has it on disk."""
    episode: FullEpisode
    degraded: tuple[str, ...] = ()
    duplicate_request_id: Namesakes | None = None
    malformed_records: dict[str, int] | None = None


def _episode_text(found: OneEpisode, _: AboutRequest) -> Lines:
    episode, client = found.episode, found.episode.client
    yield episode_heading(episode)
    yield from timing_lines(episode)
    if client and not found.degraded:
        took = None if client.hydration_ms is None else f"in {spelled_ms(client.hydration_ms)}"
        told = "hydrated" if client.hydrated else "not hydrated"
        yield line(words(told, took, quote(client.error) if client.error else None))
    elif client is None and episode.outcome == "complete" and episode.app_id:
        yield line("hydration: no report")
    yield from namesake_lines(found.duplicate_request_id)
    yield from caveats(None, found.malformed_records)


@tool("Get a τjs request", text=_episode_text)
async def taujs_get_episode(call: Call, arguments: AboutRequest) -> OneEpisode:
    """One request's timeline, service calls, hydration and error."""
    chosen = await ChosenApp.of(call, arguments)
    await wait_for_request(chosen.app, arguments.boot, arguments.request_id)
    return await chosen.remembered(_episode, arguments)


def _episode(call: Call, reading: Reading, arguments: AboutRequest) -> OneEpisode:
    run = reading.run(arguments.boot)
    request = requests.full_id(run, arguments.request_id)
    found = run.traffic.named(request, 1)
    if not found:
        raise requests.not_found(reading, run, request, "episodes")
    episode, newest = found[0].episode, "This is the newest request with this id."
    return OneEpisode(
        staleness=reading.staleness,
        boot_id=run.id,
        membership=requests.membership(reading, run, episode),
        stored=found[0].stored,
        episode=in_full(reading, run, episode),
        degraded=episode.degradations,
        duplicate_request_id=requests.namesakes(run, episode, newest, call.page_number),
        malformed_records=run.malformed("episodes"),
    )


class AboutLogs(AboutRequest, frozen=True, kw_only=True):
    min_level: Level = "warn"


class EpisodeLogs(Success, frozen=True, kw_only=True):
    boot_id: str
    request_id: str
    min_level: Level
    membership: Membership
    logs: Page[LogLine]
    logs_total: int
    duplicate_request_id: Namesakes | None = None
    malformed_records: dict[str, int] | None = None
    history: Recording | None = None
    note: str | None = None


def _logs_text(found: EpisodeLogs, _: AboutLogs) -> Lines:
    if found.logs:
        yield line(extent(found.logs, "line"), f" at {found.min_level} or above")
        yield from log_lines(found.logs)
    yield from namesake_lines(found.duplicate_request_id)
    yield from notes(found.note)
    yield from caveats(found.history, found.malformed_records)


@tool("Logs of a τjs request", text=_logs_text)
async def taujs_get_episode_logs(call: Call, arguments: AboutLogs) -> EpisodeLogs:
    """One request's log lines, by default from warn up."""
    chosen = await ChosenApp.of(call, arguments)
    await wait_for_request(chosen.app, arguments.boot, arguments.request_id)
    await wait_for_write(chosen.app, lambda view: view.logs_expected)
    return await chosen.remembered(_logs, arguments)


def _logs(call: Call, reading: Reading, arguments: AboutLogs) -> EpisodeLogs:
    run, least = reading.run(arguments.boot, "logs"), arguments.min_level
    request = requests.full_id(run, arguments.request_id)
    episodes = [filed.episode for filed in run.traffic.named(request)]
    lines = run.traffic.lines(request, least)
    every = lines or run.traffic.lines(request)
    if not (episodes or every):
        raise requests.not_found(reading, run, request, "episodes", "logs")
    newest, began = next(iter(episodes), None), episodes[-1].at if episodes else every[0].at
    why = 'Try minLevel: "info".' if every else "Only τjs's request logger is captured."
    shared = "These are the lines of all requests with this id."
    return EpisodeLogs(
        staleness=reading.staleness,
        boot_id=run.id,
        request_id=request,
        min_level=least,
        membership=requests.membership(reading, run, newest),
        logs=call.page(lines, _LINES),
        logs_total=len(lines),
        duplicate_request_id=requests.namesakes(run, newest, shared) if newest else None,
        malformed_records=run.malformed("episodes", "logs"),
        history=reading.recording(run) if is_in_gap(began, "logs", run.traffic.gaps()) else None,
        note=requests.why_withheld(lines) if lines else f"No line at {least} or above. {why}",
    )
