"""One request, by its id: its episode in full, and its log lines."""

import math
import time
from collections.abc import Sequence
from typing import Literal

import anyio
from msgspec import UNSET, UnsetType
from msgspec.structs import asdict

from ...stores.base.refusal import Refusal
from ...stores.base.text import nearest, quoted
from ...stores.taujs.files.records import (
    EPISODE_RING,
    ONE_WRITE,
    Episode,
    Level,
    LogLine,
    Ring,
    seconds,
)
from ...stores.taujs.privacy.redaction import WITHHELD
from ...stores.taujs.privacy.scrub import strings
from ...stores.taujs.queries.traffic import Filed, Filter, is_in_gap
from ...stores.taujs.view import Run
from ..call import Call
from ..declaration import tool
from .inquiry import Inquiry, RingName, malformed
from .shapes import AboutBoot, Bounded, Part, Recording, RequestId, Success, bounded
from .visit import Visit

_LINES = 50
# Seconds. A request with no episode whose last line is older is not about to get one.
_LONGEST_SILENCE = 30

Membership = Literal["in_episode_ring", "not_in_episode_ring", "unknown"]


class AboutRequest(AboutBoot, frozen=True, kw_only=True):
    request_id: RequestId


class Concurrency(Part, frozen=True, kw_only=True):
    total_calls: int
    peak_concurrent: int


class FullEpisode(Episode, frozen=True, kw_only=True):
    service_concurrency: Concurrency | UnsetType = UNSET
    request_id_contract_ref: str | UnsetType = UNSET
    client_contract_ref: str | UnsetType = UNSET


class Namesake(Part, frozen=True, kw_only=True):
    at: str
    pathname: str
    outcome: str


class Clash(Part, frozen=True, kw_only=True):
    note: str
    others: Bounded[Namesake]


class OneEpisode(Success, frozen=True, kw_only=True):
    boot_id: str
    membership: Membership
    stored: bool
    """Whether the history has it on disk."""
    episode: FullEpisode
    degraded: tuple[str, ...] = ()
    duplicate_request_id: Clash | None = None
    malformed_records: dict[str, int] | None = None


@tool("Get a τjs request")
async def taujs_get_episode(call: Call, arguments: AboutRequest) -> OneEpisode:
    """One request: timeline, service calls, hydration, error. A null `client` is unknown."""
    visit = await Visit.begin(call, arguments)
    await wait_for_request(visit, arguments)
    return await visit.answer(_episode, arguments)


async def wait_for_request(visit: Visit, arguments: AboutRequest) -> None:
    """Give a request that has only just finished the time to reach the files."""
    deadline = anyio.current_time() + ONE_WRITE
    while time.time() < (await visit.peek(_expected_until, arguments) or 0):
        if not await visit.wait(deadline):
            break


def _expected_until(inquiry: Inquiry, arguments: AboutRequest) -> float:
    """Until when a request's episode is worth waiting for, in seconds since the epoch."""
    run = inquiry.run(arguments.boot)
    if not run.live or run.traffic.named(arguments.request_id):
        return 0
    lines = run.traffic.lines(arguments.request_id)
    return seconds(lines[-1].at) + _LONGEST_SILENCE if lines else math.inf


def _episode(inquiry: Inquiry, arguments: AboutRequest) -> OneEpisode:
    run = inquiry.run(arguments.boot)
    found = run.traffic.named(arguments.request_id)
    if not found:
        raise not_found(inquiry, run, arguments.request_id, "episodes")
    return OneEpisode(
        staleness=inquiry.staleness,
        boot_id=run.id,
        membership=_membership(inquiry, run, found),
        stored=found[0].stored,
        episode=in_full(inquiry, found[0].episode),
        degraded=found[0].episode.degradations,
        duplicate_request_id=clash(run, found[1:], "This is the newest request with this id."),
        malformed_records=malformed(run, "episodes"),
    )


def in_full(inquiry: Inquiry, episode: Episode) -> FullEpisode:
    peak, calls = episode.peak_concurrency, len(episode.service_calls)
    identity = "server:request-identity#ruling-2-the-episode-key-is-the-textual-request-id"
    client = "server:client-hydration-observation#what-client-null-means"
    return FullEpisode(
        **asdict(episode),
        service_concurrency=Concurrency(total_calls=calls, peak_concurrent=peak) if peak else UNSET,
        request_id_contract_ref=inquiry.reference(identity) or UNSET,
        client_contract_ref=(None if episode.client else inquiry.reference(client)) or UNSET,
    )


def clash(run: Run, others: list[Filed], note: str) -> Clash | None:
    episodes = [filed.episode for filed in others]
    if not episodes:
        return None
    rows = [Namesake(at=e.at, pathname=e.url.pathname, outcome=e.outcome) for e in episodes]
    total = run.traffic.count(Filter(request=episodes[0].request_id)) - 1
    return Clash(note=note, others=bounded(rows, total))


def _membership(inquiry: Inquiry, run: Run, found: list[Filed]) -> Membership:
    """Whether the server's own file still holds a request."""
    ring = run.folder and run.folder.episodes
    if found and any(episode.key == found[0].episode.key for episode in run.ring):
        return "in_episode_ring"
    if found:
        inquiry.cite_history(run)
    whole = ring is None or (isinstance(ring, Ring) and not ring.malformed)
    return "not_in_episode_ring" if whole else "unknown"


def not_found(inquiry: Inquiry, run: Run, request: str, *searched: RingName) -> Refusal:
    details = {
        "bootId": run.id,
        "membership": _membership(inquiry, run, []),
        "suggestions": nearest(request, run.traffic.request_ids(EPISODE_RING)),
        "history": inquiry.recording(run),
    }
    missing = f"Boot {run.id} has no episode {quoted(request)}."
    if run.traffic.lines(request):
        message = f"{missing} It has log lines: ask `taujs_diagnose` or `taujs_get_episode_logs`."
    elif other := inquiry.view.boot_with_request(request):
        message = f'{missing} Another boot has one: pass boot: "{other}".'
    else:
        message = f"{missing} Assets, unmatched paths and requests still under way leave none."
    if bad := malformed(run, *searched):
        message = f"{message} Some lines of the server's files are unreadable, and it may be one."
        return Refusal("substrate_incomplete", message, malformedRecords=bad, **details)
    return Refusal("episode_not_found", message, **details)


class AboutLogs(AboutRequest, frozen=True, kw_only=True):
    min_level: Level = "warn"


class EpisodeLogs(Success, frozen=True, kw_only=True):
    boot_id: str
    request_id: str
    min_level: Level
    membership: Membership
    logs: list[LogLine]
    logs_total: int
    duplicate_request_id: Clash | None = None
    malformed_records: dict[str, int] | None = None
    history: Recording | None = None
    note: str | None = None


@tool("Logs of a τjs request")
async def taujs_get_episode_logs(call: Call, arguments: AboutLogs) -> EpisodeLogs:
    """One request's log lines, with query values removed."""
    visit = await Visit.begin(call, arguments)
    await wait_for_request(visit, arguments)
    await visit.wait_until(lambda view: view.logs_expected)
    return await visit.answer(_logs, arguments)


def why_withheld(lines: Sequence[LogLine]) -> str | None:
    if WITHHELD not in strings([line.meta for line in lines]):
        return None
    return f"A field is {WITHHELD} until an episode says that it is not one of the query's values."


def _logs(inquiry: Inquiry, arguments: AboutLogs) -> EpisodeLogs:
    run = inquiry.run(arguments.boot, "logs")
    request = arguments.request_id
    found, lines = run.traffic.named(request), run.traffic.lines(request, arguments.min_level)
    if not (found or lines or run.traffic.lines(request)):
        raise not_found(inquiry, run, request, "episodes", "logs")
    began = found[-1].episode.at if found else lines[0].at if lines else ""
    silent = f"No line at {arguments.min_level} or above. Only τjs's request logger is captured."
    return EpisodeLogs(
        staleness=inquiry.staleness,
        boot_id=run.id,
        request_id=request,
        min_level=arguments.min_level,
        membership=_membership(inquiry, run, found),
        logs=list(inquiry.call.window(lines, _LINES)),
        logs_total=len(lines),
        duplicate_request_id=clash(run, found[1:], "These are the lines of all with this id."),
        malformed_records=malformed(run, "episodes", "logs"),
        history=inquiry.recording(run) if is_in_gap(began, "logs", run.traffic.gaps()) else None,
        note=why_withheld(lines) if lines else silent,
    )
