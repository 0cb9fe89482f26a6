"""Filing a server's episodes and log lines, at a cost that follows what changed in their rings.

Nothing reaches the history, and so an answer or an event, before it has been redacted here. A line
whose query keys are not known is filed with its fields withheld, and filed again from the ring
once they are. When a request shows a value to be secret, what was filed of it is redacted again.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import msgspec
from cachetools import LRUCache
from msgspec.structs import replace

from ..files.graph import Graph
from ..files.records import EPISODE_RING, LOG_RING, Episode, LogLine, Unreadable, instant
from ..files.ring import Ring
from ..files.substrate import Folder
from ..privacy.redaction import (
    Clues,
    ends_without_query,
    redact_episode,
    redact_line,
    url_of,
    withhold,
)
from ..privacy.spans import REDACTED
from ..privacy.suspects import find_parameters, may_carry_secret
from ..queries.traffic import Filed, Traffic
from . import ordering
from .database import History
from .schema import LineKey, episode_fields, keyed_lines, line_fields, line_identity

_ABSENT_BOOTS_REMEMBERED = 4
# These bound the cost of a client that sends one request id for ever.
_MOST_SECRETS_REMEMBERED = 1000
_MOST_LINES_REVISED = 5000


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
    lines: Collection[LineKey] = ()
    filed: bool = False
    """Whether the history is known to hold them. It may forget a boot that has no files."""


class _Request(msgspec.Struct):
    """What the rings hold of a request id that has something to be filed."""

    episodes: list[Episode] = []
    lines: dict[LineKey, LogLine] = {}
    secrets: set[str] = set()


class RingRecorder:
    def __init__(self, history: History) -> None:
        self._history = history
        self._seen: dict[str, _Seen] = {}
        self._filed: list[object] = []
        self._secrets = LRUCache[tuple[str, str], frozenset[str]](LOG_RING)
        """By boot and request, for a request that outlasts its first lines in the ring."""
        self._graph: Graph | None = None
        self._secret_routes: list[str] = []

    def start_afresh(self) -> None:
        """File everything at the next look, since the history has been reopened."""
        self._filed = []
        for seen in self._seen.values():
            seen.filed = False

    def file(self, folders: Sequence[Folder]) -> Arrivals:
        arrivals = Arrivals()
        for folder in folders:
            if folder.episodes not in self._filed or folder.logs not in self._filed:
                for boot in folder.boot_ids:
                    self._file_boot(boot, folder, arrivals)
        self._filed = [ring for folder in folders for ring in (folder.episodes, folder.logs)]
        present = {boot for folder in folders for boot in folder.boot_ids}
        for boot, seen in self._seen.items():
            seen.filed = boot in present
        absent = [boot for boot in self._seen if boot not in present]
        for boot in absent[:-_ABSENT_BOOTS_REMEMBERED]:
            del self._seen[boot]
        return arrivals

    def _file_boot(self, boot: str, folder: Folder, arrivals: Arrivals) -> None:
        seen = self._seen.setdefault(boot, _Seen())
        episodes = folder.episodes.boots.get(boot, []) if isinstance(folder.episodes, Ring) else []
        lines = folder.logs.boots.get(boot, []) if isinstance(folder.logs, Ring) else []
        keyed = keyed_lines(lines)
        self._note_gaps(boot, folder, episodes, keyed)
        changed = [e for e in episodes if not seen.filed or seen.episodes.get(e.key) != e]
        due = {episode.request_id for episode in changed}
        due.update(key[0] for key in keyed if not seen.filed or key not in seen.lines)
        requests = {name: _Request() for name in due}
        for episode in episodes:
            if episode.request_id in due:
                requests[episode.request_id].episodes.append(episode)
        for key, line in keyed.items():
            if line.request_id in due:
                requests[line.request_id].lines[key] = line
        logged = {line.request_id: None for line in lines if line.request_id in due}
        informed = {name for name in due if self._learn(boot, name, requests[name], folder)}
        clues = {name: _clues(request) for name, request in requests.items()}

        places: dict[tuple[str, str], int] = {}
        if changed:  # As a rule only the end of a ring is new, and one neighbour is enough.
            stretch = episodes[max(0, episodes.index(changed[0]) - 1) :]
            places = ordering.place(self._history, boot, stretch)
        for episode in changed:
            filed = self._file_episode(episode, clues[episode.request_id], places.get(episode.key))
            if (earlier := seen.episodes.get(episode.key)) != episode:
                arrivals.episodes.append((earlier, filed))
                arrivals.boots.add(boot)
        for episode in changed:
            self._revise_lines(boot, episode.request_id, episode.at, clues[episode.request_id])
        for name in informed:
            self._revise(boot, name, requests[name], clues[name])
        for name in logged:
            self._file_lines(boot, name, requests[name], clues[name], arrivals)
        seen.episodes = {episode.key: episode for episode in episodes} or seen.episodes
        seen.lines = keyed.keys() or seen.lines

    def _note_gaps(
        self,
        boot: str,
        folder: Folder,
        episodes: Sequence[Episode],
        lines: Mapping[LineKey, LogLine],
    ) -> None:
        """A full ring whose oldest record is new to us has turned over unseen."""
        if episodes and self._is_full(boot, folder.episodes, EPISODE_RING):
            self._note_gap("episodes", (boot, *episodes[0].key), episodes[0].at)
        if lines and self._is_full(boot, folder.logs, LOG_RING):
            key, line = next(iter(lines.items()))
            self._note_gap("logs", line_identity(boot, key), line.at)

    def _is_full(self, boot: str, ring: Ring[Any] | Unreadable, size: int) -> bool:
        if isinstance(ring, Unreadable) or ring in self._filed:
            return False
        return len(ring.boots[boot]) + ring.malformed >= size

    def _note_gap(self, table: str, oldest: tuple[str, str, str], at: str) -> None:
        if not self._history.get(table, oldest, "seq"):
            self._history.put_unseen(oldest[0], table, before=at)

    def _learn(self, boot: str, name: str, request: _Request, folder: Folder) -> bool:
        """Collect a request's secrets, and say whether any is new."""
        for ring in (folder.episodes, folder.logs):
            if isinstance(ring, Ring):
                request.secrets.update(ring.secrets.get((boot, name), ()))
        if not request.episodes:  # Which would have named its route.
            for url in set(filter(None, map(url_of, request.lines.values()))):
                for route in self._routes_with_secrets(folder):
                    request.secrets.update(find_parameters(route, url.partition("?")[0]))
        known = self._secrets.get((boot, name), frozenset[str]())
        is_new = not request.secrets <= known
        if len(known) < _MOST_SECRETS_REMEMBERED:
            request.secrets |= known
        if is_new:
            self._secrets[boot, name] = frozenset(request.secrets)
        return is_new

    def _routes_with_secrets(self, folder: Folder) -> list[str]:
        if isinstance(folder.graph, Graph) and folder.graph is not self._graph:
            paths = (route.path for route in folder.graph.document.routes)
            self._graph, self._secret_routes = folder.graph, list(filter(may_carry_secret, paths))
        return self._secret_routes

    def _file_episode(self, episode: Episode, clues: Clues, seq: int | None) -> Episode:
        identity = (episode.boot_id, *episode.key)
        body = self._history.get("episodes", identity, "body")
        if body and REDACTED.encode() in body:
            # The lines that showed what was secret in it may have left the ring.
            filed = self._history.decode(body, Episode)
            client = filed.client if filed.client and filed.client.error else episode.client
            episode = replace(
                episode, url=filed.url, error=filed.error or episode.error, client=client
            )
        episode = redact_episode(episode, clues)
        self._history.put("episodes", identity, *episode_fields(episode), seq=seq)
        return episode

    def _file_lines(
        self, boot: str, name: str, request: _Request, clues: Clues, arrivals: Arrivals
    ) -> None:
        """File those of a request's lines that are new, or that need be withheld no longer."""
        episodes = Traffic(self._history, boot).named(name)
        if len(episodes) > len(request.episodes):  # Some have left the ring.
            clues = _clues(request, [filed.episode for filed in episodes])
        endings = (line.at for line in request.lines.values() if ends_without_query(line))
        known_until = max([*endings, *map(_finished_by, episodes)], default="")
        for key, line in request.lines.items():
            withheld = line.at > known_until
            identity = line_identity(boot, key)
            was_withheld = self._history.get("logs", identity, "withheld")
            is_new = key not in self._seen[boot].lines
            is_due = was_withheld is None or (was_withheld and not withheld)
            if not (is_new or is_due):
                continue
            fit = redact_line(withhold(line) if withheld else line, clues)
            if is_due:
                fields = line_fields(fit, orphan=not episodes, withheld=withheld)
                self._history.put("logs", identity, *fields)
            if is_new:
                arrivals.boots.add(boot)
                if not episodes:
                    arrivals.orphans.append(fit)

    def _revise(self, boot: str, name: str, request: _Request, clues: Clues) -> None:
        """Strike secrets that have just become known out of what was filed without them."""
        history = self._history
        began = min(record.at for record in (*request.episodes, *request.lines.values()))
        query = "SELECT body FROM episodes WHERE boot = ? AND name = ? AND key >= ?"
        for filed in history.bodies(Episode, query, boot, name, self._start(boot, name, began)):
            if (episode := redact_episode(filed, clues)) != filed:
                history.put("episodes", (boot, *episode.key), *episode_fields(episode))
                history.purge()
        self._revise_lines(boot, name, began, clues, adopt=False)

    def _revise_lines(
        self, boot: str, name: str, began: str, clues: Clues, *, adopt: bool = True
    ) -> None:
        """Redact a request's filed lines again, since they may have left the ring.

        With `adopt`, its episode has come, and they are orphans no longer.
        """
        history = self._history
        mine = "boot = ? AND name = ? AND key >= ? AND (orphan OR ?)"
        query = (
            f"SELECT key, body, orphan, withheld FROM logs WHERE {mine} ORDER BY key DESC LIMIT ?"
        )
        wanted = (boot, name, self._start(boot, name, began), bool(clues.names) or not adopt)
        most = -1 if adopt else _MOST_LINES_REVISED
        for key, body, orphan, withheld in history.rows(query, *wanted, most):
            filed = history.decode(body, LogLine)
            line = redact_line(filed, clues)
            if line != filed:
                history.purge()
            if line != filed or (orphan and adopt):
                fields = line_fields(line, orphan=orphan and not adopt, withheld=withheld)
                history.put("logs", (boot, name, key), *fields)

    def _start(self, boot: str, name: str, began: str) -> str:
        """Records from before the last request with this id began are not this one's."""
        query = "SELECT key FROM episodes WHERE boot = ? AND name = ? AND key < ?"
        return self._history.value(f"{query} ORDER BY key DESC LIMIT 1", boot, name, began) or ""


def _clues(request: _Request, earlier: Sequence[Episode] = ()) -> Clues:
    return Clues.gather([*request.episodes, *earlier], [*request.lines.values()], request.secrets)


def _finished_by(filed: Filed) -> str:
    """Ids repeat, so a line from after this may be another request's, with other query keys.

    An episode has no end mark, but it had ended when we first filed it. One that began later than
    that was dated by another clock, which says nothing about its lines.
    """
    first_filed = instant(filed.position / 1e9)
    return first_filed if filed.episode.at <= first_filed else "9"
