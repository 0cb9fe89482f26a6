"""Questions about the requests of one boot, whether they are still in its files or not."""

from collections.abc import Sequence
from typing import Any

import msgspec

from ...base.page import Page
from ..files.records import LEVELS, Episode, Level, LogLine, Record
from ..history.database import History, Value
from ..history.schema import Gap


class Filter(msgspec.Struct, frozen=True, kw_only=True):
    """Episodes must meet every field that is set."""

    outcome: str | None = None
    mode: str | None = None
    route: str | None = None
    app: str | None = None
    hosted: bool | None = None
    """Whether the route is one of the app's own Fastify routes."""
    method: str | None = None
    status: int | None = None
    """The episode's, or else the one that was logged for its failure."""
    degraded: bool | None = None
    slow: bool | None = None
    service: str | None = None
    """A service's name, or `service.method`."""
    request: str | None = None
    started_after: str | None = None

    def clause(self) -> tuple[str, list[Value]]:
        given = {k: v for k, v in msgspec.structs.asdict(self).items() if v is not None}
        # SQLite uses a partial index only for a condition that is spelled as the index spells it.
        spelled = [_SPELLED[item] for item in given.items() if item in _SPELLED]
        bound = {name: value for name, value in given.items() if (name, value) not in _SPELLED}
        conditions = [*spelled, *(_CONDITIONS.get(name, f"{name} = ?") for name in bound)]
        return " AND ".join(["boot = ?", *conditions]), list(bound.values())


# An older server gives a failed episode no status, but logs one. Ids repeat, so a line is the
# episode's only if no other request with its id began in between.
_STATUS_LINES = """
    SELECT status, at, seq FROM {}.logs WHERE boot = e.boot AND name = e.name AND status
"""
_STATUS = f"""
    CASE WHEN status IS NULL AND outcome = 'failed' THEN (
        SELECT status
        FROM ({_STATUS_LINES.format("main")} UNION ALL {_STATUS_LINES.format("saved")}) AS line
        WHERE NOT EXISTS (
            SELECT 1 FROM episodes AS other WHERE other.boot = e.boot AND other.name = e.name
            AND other.key > e.at AND other.key <= line.at
        ) AND (line.at >= e.at OR NOT EXISTS (
            SELECT 1 FROM episodes AS other WHERE other.boot = e.boot AND other.name = e.name
            AND other.key < e.at
        ))
        ORDER BY at DESC, seq DESC LIMIT 1
    ) ELSE status END
"""
_CONDITIONS = {
    "status": f"{_STATUS} = ?",
    "service": "instr(services, char(10) || ? || char(10))",
    "hosted": "(app IS NULL) = ?",
    "request": "name = ?",
    "started_after": "at > ?",
}
_SPELLED = {
    ("outcome", "failed"): "outcome = 'failed'",
    ("outcome", "aborted"): "outcome = 'aborted'",
    ("degraded", True): "degraded",
    ("slow", True): "slow",
}

_NAMESAKES = 21

EVERY = Filter()


class Filed(msgspec.Struct, frozen=True):
    episode: Episode
    position: int
    """When it was first filed, in nanoseconds. It rises in the order of finishing."""
    stored: bool
    """Whether it is on disk."""


class RequestCounts(Record, frozen=True, kw_only=True):
    requests: int
    complete: int
    failed: int
    aborted: int
    degraded: int


class Traffic:
    def __init__(self, history: History, boot: str) -> None:
        self._history = history
        self._boot = boot

    def count(self, wanted: Filter = EVERY) -> int:
        return sum(count for (count,) in self._summarised("count(*)", wanted))

    def _summarised(self, columns: str, wanted: Filter) -> list[Any]:
        """A summary of the unsaved episodes and one of the saved.

        Through the view, SQLite would read every row whole where an index is enough.
        """
        clause, values = wanted.clause()
        query = (
            f"SELECT {columns} FROM main.episodes AS e WHERE {clause} UNION ALL SELECT {columns}"
            f" FROM saved.episodes AS e WHERE {clause}"
            " AND seq NOT IN (SELECT seq FROM main.episodes)"
        )
        return self._history.rows(query, *[self._boot, *values] * 2)

    def newest(self, wanted: Filter, limit: int, skip: int = 0) -> list[Filed]:
        clause, values = wanted.clause()
        return self._filed(f"{clause} ORDER BY seq DESC LIMIT ? OFFSET ?", *values, limit, skip)

    def page(self, wanted: Filter, limit: int, number: int) -> Page[Episode]:
        """Newest first."""
        page = Page.of(range(self.count(wanted)), limit, number)
        found = self.newest(wanted, len(page), page.start) if page else ()
        return page.holding(filed.episode for filed in found)

    def named(
        self, request: str, most: int = _NAMESAKES, skip: int = 0, *, but: str = ""
    ) -> list[Filed]:
        """The episodes that share a request id, newest first, `but` one that began then."""
        clause = "boot = ? AND name = ? AND key != ? ORDER BY key DESC LIMIT ? OFFSET ?"
        return self._filed(clause, request, but, most, skip)

    def count_without_status(self, wanted: Filter) -> int:
        """How many of these failed with no status, in their episodes or their logs."""
        failed = msgspec.structs.replace(wanted, status=None, outcome="failed")
        return int(sum(count for (count,) in self._summarised(f"total({_STATUS} IS NULL)", failed)))

    def logged_status(self, episode: Episode) -> int | None:
        """The status of a failed request whose episode has none."""
        if episode.status is not None or episode.outcome != "failed":
            return None
        query = f"SELECT {_STATUS} FROM episodes AS e WHERE boot = ? AND name = ? AND key = ?"
        return self._history.value(query, self._boot, *episode.key)

    def _filed(self, clause: str, *values: Value) -> list[Filed]:
        query = f"SELECT body, seq, stored FROM episodes AS e WHERE {clause}"
        return [
            Filed(self._history.decode(body, Episode), seq, bool(stored))
            for body, seq, stored in self._history.rows(query, self._boot, *values)
        ]

    def counts(self, wanted: Filter) -> RequestCounts:
        outcomes = [f"total(outcome = '{name}')" for name in ("complete", "failed", "aborted")]
        halves = self._summarised(", ".join(["count(*)", *outcomes, "total(degraded)"]), wanted)
        sums = (int(sum(column)) for column in zip(*halves, strict=True))
        return RequestCounts(**dict(zip(RequestCounts.__struct_fields__, sums, strict=True)))

    def unsaved(self) -> int:
        return self._history.value("SELECT count(*) FROM main.episodes WHERE boot = ?", self._boot)

    def routes(self) -> set[tuple[str | None, str]]:
        """The app and path of each route that has an episode."""
        found = self._summarised("DISTINCT route, app", EVERY)
        return {(app, route) for route, app in found if route is not None}

    def request_ids(self, most: int) -> list[str]:
        query = "SELECT name, seq FROM episodes WHERE boot = ? ORDER BY seq DESC LIMIT ?"
        return list({name: None for name, _ in self._history.rows(query, self._boot, most)})

    def ids_beginning(self, start: str, most: int) -> list[str]:
        """Of requests with an episode or a log line."""
        names = "SELECT name FROM {} WHERE boot = ?1 AND name >= ?2 AND name < ?2 || '~'"
        query = f"{names.format('episodes')} UNION {names.format('logs')} LIMIT ?3"
        return [name for (name,) in self._history.rows(query, self._boot, start, most)]

    def lines(self, request: str, least: Level = "info") -> list[LogLine]:
        """The log lines of every request with this id, oldest first."""
        # The plus keeps SQLite from walking the whole boot in order of time.
        query = "SELECT body FROM logs WHERE boot = ? AND name = ? AND level >= ? ORDER BY +at, seq"
        return self._history.bodies(LogLine, query, self._boot, request, LEVELS.index(least))

    def own_lines(self, episode: Episode) -> list[LogLine]:
        """Where requests share an id, the lines from this one's start until the next one's."""
        query = "SELECT key FROM episodes WHERE boot = ? AND name = ? AND key {} LIMIT 1"
        earlier, later = (
            self._history.value(query.format(side), self._boot, *episode.key)
            for side in ("< ?", "> ? ORDER BY key")
        )
        start, end = episode.at if earlier else "", later or "9"
        return [line for line in self.lines(episode.request_id) if start <= line.at < end]

    def orphans(self) -> Sequence[tuple[str, str, int]]:
        """Requests with lines and no episode, newest first: id, first time and gravest level."""
        query = "SELECT name, min(at) AS began, max(level) FROM logs WHERE boot = ? AND orphan"
        levels = "level IN (0, 1, 2)"  # Or SQLite would not use the index of orphans.
        order = "GROUP BY +name ORDER BY began DESC"
        return self._history.rows(f"{query} AND {levels} {order}", self._boot)

    def gaps(self) -> list[Gap]:
        """Latest first."""
        history = self._history
        query = "SELECT body FROM gaps WHERE boot = ? ORDER BY at DESC"
        gaps = history.bodies(Gap, query, self._boot)
        erased = "SELECT 1 FROM boots WHERE boot = ? AND at < ?"
        if history.enabled and history.value(erased, self._boot, history.erased):
            gaps.append(Gap(of="episodes", before=history.erased, cause="erased"))
        return gaps


def is_in_gap(at: str, of: str, gaps: Sequence[Gap]) -> bool:
    """Whether `episodes` or `logs` from this time may have gone unrecorded."""
    return any(
        (gap.after or "") <= at and (gap.before is None or at < gap.before)
        for gap in gaps
        if gap.of == of and gap.cause != "erased"
    )
