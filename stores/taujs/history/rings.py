"""Filing a server's episodes and log lines, at a cost that follows what changed in their rings.

Nothing reaches the history, and so an answer or an event, before it has been redacted here. A line
whose query keys are not known is filed with its fields withheld, and filed again from the ring
once they are.
"""

import zlib
from collections.abc import Collection, Sequence

import msgspec

from ..files.records import EPISODE_RING, LEVELS, LOG_RING, Episode, LogLine, Ring, instant
from ..files.substrate import Folder
from ..privacy.redaction import (
    ends_without_query,
    field_names,
    redact_episode,
    redact_line,
    withhold,
)
from ..privacy.scrub import query_keys
from ..queries.traffic import Filed, Traffic, services_column
from .database import History

_LineKey = tuple[str, str, str, int]
"""Lines have no id. These are the request, time and message, and a count among their like."""

_ABSENT_BOOTS_REMEMBERED = 4


class Arrivals(msgspec.Struct, frozen=True):
    """What the files hold now and did not at the last look."""

    episodes: list[tuple[Episode | None, Episode]] = []
    """Each after its earlier form, if it has been amended."""
    orphans: list[LogLine] = []
    """Lines whose request has no episode."""
    boots: set[str] = set()


class _Seen(msgspec.Struct):
    """A boot's rings at the last look."""

    episodes: dict[tuple[str, str], Episode] = {}
    lines: Collection[_LineKey] = ()
    filed: bool = False
    """Whether the history is known to hold them. It may forget a boot that has no files."""


class RingRecorder:
    def __init__(self, history: History) -> None:
        self._history = history
        self._seen: dict[str, _Seen] = {}
        self._filed: list[object] = []

    def start_afresh(self) -> None:
        """File everything at the next look, since the history has been reopened."""
        self._filed = []
        for seen in self._seen.values():
            seen.filed = False

    def file(self, folders: Sequence[Folder]) -> Arrivals:
        arrivals = Arrivals()
        for folder in folders:
            episodes, logs = folder.episodes, folder.logs
            if isinstance(episodes, Ring) and episodes not in self._filed:
                for boot in episodes.boots:
                    self._file_episodes(boot, episodes, arrivals)
            if isinstance(logs, Ring) and (arrivals.episodes or logs not in self._filed):
                for boot in logs.boots:
                    self._file_logs(boot, logs, arrivals)
        self._filed = [ring for folder in folders for ring in (folder.episodes, folder.logs)]
        present = {boot for folder in folders for boot in folder.boot_ids}
        for boot, seen in self._seen.items():
            seen.filed = boot in present
        absent = [boot for boot in self._seen if boot not in present]
        for boot in absent[:-_ABSENT_BOOTS_REMEMBERED]:
            del self._seen[boot]
        return arrivals

    def _file_episodes(self, boot: str, ring: Ring[Episode], arrivals: Arrivals) -> None:
        seen, episodes = self._seen.setdefault(boot, _Seen()), ring.boots[boot]
        first = episodes[0]
        full = len(episodes) + ring.malformed >= EPISODE_RING
        if full and not self._history.get("episodes", (boot, *first.key), "seq"):
            self._history.put_unseen(boot, "episodes", before=first.at)
        for episode in episodes:
            earlier = seen.episodes.get(episode.key)
            if earlier == episode and seen.filed:
                continue
            redacted = redact_episode(episode)
            self._file_episode(redacted)
            if earlier != episode:
                arrivals.episodes.append((earlier, redacted))
                arrivals.boots.add(boot)
        seen.episodes = {episode.key: episode for episode in episodes}

    def _file_episode(self, episode: Episode) -> None:
        boot, request = episode.boot_id, episode.request_id
        self._history.put(
            "episodes",
            (boot, request, episode.at),
            *(episode.at, msgspec.json.encode(episode)),
            *(episode.route, episode.app_id, episode.mode, episode.outcome, episode.status),
            *(bool(episode.degradations), services_column(episode)),
        )
        # Its lines may have come first, and have left the ring since. Those from before the last
        # request with this id began are not its own.
        mine = "boot = ? AND name = ? AND key"
        earlier = f"SELECT key FROM episodes WHERE {mine} < ? ORDER BY key DESC LIMIT 1"
        start = self._history.value(earlier, boot, request, episode.at) or ""
        affected = f"SELECT key, body, withheld FROM logs WHERE {mine} >= ? AND (orphan OR ?)"
        names = field_names(episode.url.query_keys)
        for key, body, withheld in self._history.rows(affected, boot, request, start, bool(names)):
            line = redact_line(self._history.decode(body, LogLine), names)
            self._file_line(key, line, orphan=False, withheld=withheld)

    def _file_logs(self, boot: str, ring: Ring[LogLine], arrivals: Arrivals) -> None:
        seen, lines = self._seen.setdefault(boot, _Seen()), ring.boots[boot]
        keyed = _keyed(lines)
        first = next(iter(keyed))
        full = len(lines) + ring.malformed >= LOG_RING
        if full and not self._history.get("logs", (boot, first[0], _spelled(first)), "seq"):
            self._history.put_unseen(boot, "logs", before=lines[0].at)
        due = {key[0] for key in keyed if not seen.filed or key not in seen.lines}
        due |= {episode.request_id for earlier, episode in arrivals.episodes if earlier is None}
        requests: dict[str, dict[_LineKey, LogLine]] = {}
        for key, line in keyed.items():
            if line.request_id in due:
                requests.setdefault(line.request_id, {})[key] = line
        for request, own in requests.items():
            self._file_request(boot, request, own, arrivals)
        seen.lines = keyed.keys()

    def _file_request(
        self, boot: str, request: str, lines: dict[_LineKey, LogLine], arrivals: Arrivals
    ) -> None:
        """File those of a request's lines that are new, or that need be withheld no longer."""
        episodes = Traffic(self._history, boot).named(request)
        keys = query_keys([[line.msg, line.meta] for line in lines.values()])
        keys.update(key for filed in episodes for key in filed.episode.url.query_keys)
        names = field_names(keys)
        endings = (line.at for line in lines.values() if ends_without_query(line))
        known_until = max([*endings, *map(_finished_by, episodes)], default="")
        for key, line in lines.items():
            withheld = line.at > known_until
            was_withheld = self._history.get("logs", (boot, request, _spelled(key)), "withheld")
            is_new = key not in self._seen[boot].lines
            is_due = was_withheld is None or (was_withheld and not withheld)
            if not (is_new or is_due):
                continue
            fit = redact_line(withhold(line) if withheld else line, names)
            if is_due:
                self._file_line(_spelled(key), fit, orphan=not episodes, withheld=withheld)
            if is_new:
                arrivals.boots.add(boot)
                if not episodes:
                    arrivals.orphans.append(fit)

    def _file_line(self, key: str, line: LogLine, *, orphan: bool, withheld: bool) -> None:
        fields = (line.at, msgspec.json.encode(line), LEVELS.index(line.level), orphan, withheld)
        self._history.put("logs", (line.boot_id, line.request_id, key), *fields)


def _finished_by(filed: Filed) -> str:
    """Ids repeat, so a line from after this may be another request's, with other query keys.

    An episode has no end mark, but it had ended when we first filed it. One that began later than
    that was dated by another clock, which says nothing about its lines.
    """
    first_filed = instant(filed.position / 1e9)
    return first_filed if filed.episode.at <= first_filed else "9"


def _keyed(lines: list[LogLine]) -> dict[_LineKey, LogLine]:
    turns: dict[tuple[str, str, str], int] = {}
    keyed: dict[_LineKey, LogLine] = {}
    for line in lines:
        like = (line.request_id, line.at, line.msg)
        turn = turns[like] = turns.get(like, 0) + 1
        keyed[line.request_id, line.at, line.msg, turn] = line
    return keyed


def _spelled(key: _LineKey) -> str:
    """A line's key in the history. It begins with the time, so keys sort by it."""
    _, at, message, turn = key
    return f"{at} {zlib.crc32(message.encode()):x} {turn}"
