"""Filing what a substrate holds in the history, at a cost that follows what changed in it."""

import time
import zlib
from collections.abc import Collection, Iterator, Sequence

import msgspec
from msgspec import UNSET

from .history import History
from .records import (
    EPISODE_RING,
    LEVELS,
    LOG_RING,
    Episode,
    LogLine,
    Marker,
    Observations,
    Ring,
    instant,
)
from .schema import TABLES, Boot, Gap
from .scrub import query_keys, redact_fields, scrub_text
from .substrate import Folder
from .traffic import Traffic, services_column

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


class Recorder:
    def __init__(self, history: History) -> None:
        self._history = history
        self._seen: dict[str, _Seen] = {}
        self._filed: list[object] = []
        self._afresh = True

    def start_afresh(self) -> None:
        """File everything at the next look, since the history has been reopened."""
        self._filed, self._afresh = [], True
        for seen in self._seen.values():
            seen.filed = False

    def file_lines(self, folders: Sequence[Folder]) -> Arrivals:
        arrivals = Arrivals()
        for folder in folders:
            if isinstance(folder.episodes, Ring) and folder.episodes not in self._filed:
                for boot, episodes in folder.episodes.boots.items():
                    self._file_episodes(boot, episodes, arrivals)
            if isinstance(folder.logs, Ring) and folder.logs not in self._filed:
                for boot, lines in folder.logs.boots.items():
                    self._file_logs(boot, lines, arrivals)
        present = {boot for folder in folders for boot in folder.boot_ids}
        for boot, seen in self._seen.items():
            seen.filed = boot in present
        absent = [boot for boot in self._seen if boot not in present]
        for boot in absent[:-_ABSENT_BOOTS_REMEMBERED]:
            del self._seen[boot]
        return arrivals

    def file_boots(
        self, folders: Sequence[Folder], live: Collection[str], wrote: Collection[str]
    ) -> set[str]:
        """File each boot with its documents, and give the ids of those that are present."""
        present = {boot.boot_id: boot for folder in folders for boot in _boots_in(folder)}
        for boot in present.values():
            self._file_boot(boot, unfinished=boot.boot_id in live, active=boot.boot_id in wrote)
        for folder in folders:
            self._file_documents(folder)
        for boot in self._history.bodies(Boot, "SELECT body FROM boots WHERE unfinished"):
            if boot.boot_id not in present and boot.boot_id not in live:
                self._file_boot(boot, unfinished=False, active=False)
                if self._afresh:  # It ended, and its files went, while nobody watched.
                    self._file_gap(boot.boot_id, "episodes", before=None)
        self._filed = [
            part for f in folders for part in (f.episodes, f.logs, f.graph, f.observations)
        ]
        self._afresh = False
        return {*present, *live}

    def _file_episodes(self, boot: str, episodes: list[Episode], arrivals: Arrivals) -> None:
        seen = self._seen.setdefault(boot, _Seen())
        first = episodes[0]
        if len(episodes) >= EPISODE_RING and not self._has("episodes", boot, *first.key):
            self._file_gap(boot, "episodes", before=first.at)
        for episode in episodes:
            earlier = seen.episodes.get(episode.key)
            if earlier != episode:
                arrivals.episodes.append((earlier, episode))
                arrivals.boots.add(boot)
            if earlier != episode or not seen.filed:
                self._file_episode(episode)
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
        # Its lines may have come first, before anything said which fields to strike out. Those
        # from before the last request with this id began are not its own.
        mine = "boot = ? AND name = ? AND key"
        earlier = f"SELECT key FROM episodes WHERE {mine} < ? ORDER BY key DESC LIMIT 1"
        start = self._history.value(earlier, boot, request, episode.at) or ""
        affected = f"SELECT key, body FROM logs WHERE {mine} >= ? AND (orphan OR ?)"
        keys = set(episode.url.query_keys)
        for key, body in self._history.rows(affected, boot, request, start, bool(keys)):
            self._file_line(key, self._history.decode(body, LogLine), keys, orphan=False)

    def _file_logs(self, boot: str, lines: list[LogLine], arrivals: Arrivals) -> None:
        seen = self._seen.setdefault(boot, _Seen())
        traffic = Traffic(self._history, boot)
        keyed = _keyed(lines)
        first = next(iter(keyed))
        if len(lines) >= LOG_RING and not self._has("logs", boot, first[0], _spelled(first)):
            self._file_gap(boot, "logs", before=lines[0].at)
        due = [key for key in keyed if not seen.filed or key not in seen.lines]
        hidden = {request: set[str]() for request, *_ in due}
        for line in lines:
            if line.request_id in hidden:
                hidden[line.request_id] |= query_keys([line.msg, line.meta])
        episodes = {request: traffic.named(request) for request in hidden}
        for request, found in episodes.items():
            hidden[request].update(key for filed in found for key in filed.episode.url.query_keys)
        for key in due:
            line = keyed[key]
            orphan = not episodes[line.request_id]
            # A filed line may have been redacted by an episode that the ring has since dropped.
            if seen.filed or not self._has("logs", boot, line.request_id, _spelled(key)):
                self._file_line(_spelled(key), line, hidden[line.request_id], orphan=orphan)
            if key not in seen.lines:
                arrivals.boots.add(boot)
                if orphan:
                    arrivals.orphans.append(line)
        seen.lines = keyed.keys()

    def _has(self, table: str, *identity: str) -> bool:
        query = f"SELECT 1 FROM {table} WHERE boot = ? AND name = ? AND key = ?"
        return bool(self._history.value(query, *identity))

    def _file_line(self, key: str, line: LogLine, hidden: set[str], *, orphan: bool) -> None:
        if hidden and line.meta is not UNSET:
            line = msgspec.structs.replace(line, meta=redact_fields(line.meta, hidden))
        fields = (line.at, msgspec.json.encode(line), LEVELS.index(line.level), orphan)
        self._history.put("logs", (line.boot_id, line.request_id, key), *fields)

    def _file_gap(self, boot: str, table: str, *, before: str | None) -> None:
        order = TABLES[table].order
        latest = f"SELECT at, {order} FROM {table} WHERE boot = ? ORDER BY 2 DESC LIMIT 1"
        after = self._history.value(latest, boot)
        self._history.put_gap(boot, Gap(of=table, after=after, before=before, cause="not_seen"))

    def _file_boot(self, boot: Boot, *, unfinished: bool, active: bool) -> None:
        seen = instant(time.time() // 3600 * 3600)
        for body, last in self._history.rows(
            "SELECT body, seen FROM boots WHERE boot = ?", boot.boot_id
        ):
            known = self._history.decode(body, Boot)
            if boot.pid is None and (known.pid or known.started_at < boot.started_at):
                boot = known
            seen = seen if active and not self._afresh else last
        fields = (boot.started_at, msgspec.json.encode(boot), seen, unfinished)
        self._history.put("boots", (boot.boot_id, "", ""), *fields)

    def _file_documents(self, folder: Folder) -> None:
        observations = folder.observations
        if isinstance(observations, Observations) and not self._was_filed(observations):
            data = msgspec.json.encode(observations)
            self._history.put_document(
                observations.boot_id, "observations", observations.updated_at, data
            )
        boot, graph = folder.boot_id, folder.own_graph
        if boot is None or graph is None or graph.document.source != "boot":
            return
        at = graph.document.emitted_at
        graphs = "SELECT boot, at FROM documents WHERE name = 'graph' AND (boot = ? OR at = ?)"
        filed = dict(self._history.rows(graphs, boot, at))
        if boot not in filed:
            # With no marker to date it by, a graph that another boot has is that boot's.
            wanted = isinstance(folder.marker, Marker) or folder.name is not None or not filed
        elif filed[boot] == at:
            wanted = not self._was_filed(graph)
        else:
            # A boot writes one graph. A later one is its successor's, unless the first was
            # its predecessor's.
            wanted = isinstance(folder.marker, Marker) and filed[boot] < folder.marker.started_at
        if wanted:
            self._history.put_document(boot, "graph", at, graph.data)

    def _was_filed(self, part: object) -> bool:
        return any(part is filed for filed in self._filed)


def _boots_in(folder: Folder) -> Iterator[Boot]:
    """The boots that have left something in a folder. A marker's account of one comes last."""
    times: dict[str, list[str]] = {}
    for ring in (folder.episodes, folder.logs):
        for boot, records in ring.boots.items() if isinstance(ring, Ring) else ():
            times.setdefault(boot, []).append(records[0].at)
    if isinstance(folder.observations, Observations):
        times.setdefault(folder.observations.boot_id, []).append(folder.observations.updated_at)
    if folder.name and (graph := folder.own_graph):
        times.setdefault(folder.name, []).append(graph.document.emitted_at)
    for boot, known in times.items():
        yield Boot(boot_id=boot, started_at=min(known))
    if isinstance(folder.marker, Marker):
        yield _boot_of(folder.marker)


def _boot_of(marker: Marker) -> Boot:
    return Boot(
        boot_id=marker.boot_id,
        pid=marker.pid,
        host=marker.host and scrub_text(marker.host, 100),
        port=marker.port,
        started_at=marker.started_at,
        origin=marker.origin,
    )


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
