"""Finding one request by its id, which may be shortened, repeated or unknown."""

import re
from collections.abc import Sequence
from typing import Literal

from ...base.page import Page
from ...base.refusal import Refusal
from ...base.text import nearest, quoted
from ..files.records import EPISODE_RING, Episode, LogLine, seconds
from ..files.ring import Ring
from ..privacy.redaction import WITHHELD
from ..privacy.scrub import strings
from ..reading import Reading
from ..view import RingName, Run
from .results import LISTED, PageWithTotal, Result, first_few, with_total
from .traffic import Filter

_SHORTENED = re.compile(r"[0-9a-f]{8}")
_DISCONNECTED = re.compile(r"Client disconnected|AbortSignal triggered|.* send aborted")

Membership = Literal["in_episode_ring", "not_in_episode_ring", "unknown"]


class Namesake(Result, frozen=True, kw_only=True):
    at: str
    method: str | None = None
    pathname: str
    outcome: str


class Namesakes(Result, frozen=True, kw_only=True):
    """The other requests that have the same id."""

    note: str
    others: PageWithTotal[Namesake]


def full_id(run: Run, asked: str) -> str:
    """The UUID that begins with these 8 characters, as the text form shows it; else `asked`."""
    if not _SHORTENED.fullmatch(asked):
        return asked
    found = run.traffic.ids_beginning(asked, LISTED)
    longer = [name for name in found if name.startswith(f"{asked}-")]
    if asked in found or not longer:
        return asked
    if len(longer) > 1:
        message = f"Several request ids begin with {quoted(asked)}. Give one of them whole."
        raise Refusal("ambiguous_request_id", message, suggestions=longer)
    return longer[0]


def namesakes(run: Run, episode: Episode, note: str, page: int | None = None) -> Namesakes | None:
    """With no `page`, only the first few, and no cursor."""
    total = run.traffic.count(Filter(request=episode.request_id)) - 1
    if total < 1:
        return None
    part = Page.of(range(total), LISTED, page or 0)
    found = run.traffic.named(episode.request_id, len(part), part.start, but=episode.at)
    rows = [
        Namesake(at=e.at, method=e.method or None, pathname=e.url.pathname, outcome=e.outcome)
        for e in (filed.episode for filed in found)
    ]
    if page is None:
        part = first_few(range(total))
    return Namesakes(note=note, others=with_total(part.holding(rows)))


def aborted_after_ms(episode: Episode, lines: Sequence[LogLine]) -> int | None:
    """How long a client waited before it gave up. Only the log has the time of that."""
    if episode.outcome == "aborted":
        for line in lines:
            if _DISCONNECTED.match(line.msg):
                return max(0, round((seconds(line.at) - seconds(episode.at)) * 1000))
    return None


def membership(reading: Reading, run: Run, episode: Episode | None) -> Membership:
    """Whether the server's own file still holds a request."""
    if episode and any(held.key == episode.key for held in run.ring):
        return "in_episode_ring"
    if episode:
        reading.cite_history(run)
    ring = run.folder.episodes if run.folder else None
    whole = ring is None or (isinstance(ring, Ring) and not ring.malformed)
    return "not_in_episode_ring" if whole else "unknown"


def not_found(reading: Reading, run: Run, request: str, *searched: RingName) -> Refusal:
    details = {
        "bootId": run.id,
        "requestId": request,
        "membership": membership(reading, run, None),
        "suggestions": nearest(request, run.traffic.request_ids(EPISODE_RING)),
        "history": reading.recording(run),
    }
    missing = f"Boot {run.id} has no episode {quoted(request)}."
    if run.traffic.lines(request):
        message = f"{missing} It has log lines: ask `taujs_diagnose` or `taujs_get_episode_logs`."
    elif other := _boot_with(reading, request):
        message = f'{missing} Another boot has one: pass boot: "{other}".'
    else:
        message = f"{missing} Assets, unmatched paths and requests still under way leave none."
    if bad := run.malformed(*searched):
        message = f"{message} Some lines of the server's files are unreadable, and it may be one."
        return Refusal("substrate_incomplete", message, malformedRecords=bad, **details)
    return Refusal("episode_not_found", message, **details)


def _boot_with(reading: Reading, request: str) -> str | None:
    runs = (reading.view.run(boot.boot_id) for boot in reading.view.boots())
    return next((run.id for run in runs if run.traffic.named(full_id(run, request), 1)), None)


def why_withheld(lines: Sequence[LogLine]) -> str | None:
    if WITHHELD not in strings([line.meta for line in lines]):
        return None
    return f"A field is {WITHHELD} until an episode says that it is not one of the query's values."
