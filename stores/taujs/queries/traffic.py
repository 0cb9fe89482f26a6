"""Questions about the requests of one boot, whether they are still in its files or not."""

from collections.abc import Sequence
from typing import Any

import msgspec

from ..files.records import LEVELS, Episode, Level, LogLine, Record
from ..history.database import History, Value
from ..history.schema import Gap


class Filter(msgspec.Struct, frozen=True, kw_only=True):
    """Episodes must meet every field that is set."""

    outcome: str | None = None
    mode: str | None = None
    route: str | None = None
    app: str | None = None
    status: int | None = None
    degraded: bool | None = None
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


_CONDITIONS = {
    "service": "instr(services, char(10) || ? || char(10))",
    "request": "name = ?",
    "started_after": "at > ?",
}
_SPELLED = {("outcome", "failed"): "outcome = 'failed'", ("degraded", True): "degraded"}

_NAMESAKES = 21

EVERY = Filter()
FAILED = Filter(outcome="failed")
DEGRADED = Filter(degraded=True)


class Filed(msgspec.Struct, frozen=True):
    episode: Episode
    position: int
    """When it was first filed, in nanoseconds. It rises in the order of finishing."""
    stored: bool
    """Whether it is on disk."""


class Counts(Record, frozen=True, kw_only=True):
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
            f"SELECT {columns} FROM main.episodes WHERE {clause} UNION ALL SELECT {columns}"
            f" FROM saved.episodes WHERE {clause} AND seq NOT IN (SELECT seq FROM main.episodes)"
        )
        return self._history.rows(query, *[self._boot, *values] * 2)

    def newest(self, wanted: Filter, limit: int, skip: int = 0) -> list[Filed]:
        clause, values = wanted.clause()
        return self._filed(f"{clause} ORDER BY seq DESC LIMIT ? OFFSET ?", *values, limit, skip)

    def named(self, request: str) -> list[Filed]:
        """The latest episodes that share a request id, newest first."""
        return self._filed("boot = ? AND name = ? ORDER BY key DESC LIMIT ?", request, _NAMESAKES)

    def _filed(self, clause: str, *values: Value) -> list[Filed]:
        query = f"SELECT body, seq, stored FROM episodes WHERE {clause}"
        return [
            Filed(self._history.decode(body, Episode), seq, bool(stored))
            for body, seq, stored in self._history.rows(query, self._boot, *values)
        ]

    def counts(self, wanted: Filter) -> Counts:
        outcomes = [f"total(outcome = '{name}')" for name in ("complete", "failed", "aborted")]
        halves = self._summarised(", ".join(["count(*)", *outcomes, "total(degraded)"]), wanted)
        sums = (int(sum(column)) for column in zip(*halves, strict=True))
        return Counts(**dict(zip(Counts.__struct_fields__, sums, strict=True)))

    def unsaved(self) -> int:
        return self._history.value("SELECT count(*) FROM main.episodes WHERE boot = ?", self._boot)

    def routes(self) -> set[tuple[str | None, str]]:
        """The app and path of each route that has an episode."""
        found = self._summarised("DISTINCT route, app", EVERY)
        return {(app, route) for route, app in found if route is not None}

    def request_ids(self, most: int) -> list[str]:
        query = "SELECT name, seq FROM episodes WHERE boot = ? ORDER BY seq DESC LIMIT ?"
        return list({name: None for name, _ in self._history.rows(query, self._boot, most)})

    def lines(self, request: str, least: Level = "info") -> list[LogLine]:
        """The log lines of every request with this id, oldest first."""
        # The plus keeps SQLite from walking the whole boot in order of time.
        query = "SELECT body FROM logs WHERE boot = ? AND name = ? AND level >= ? ORDER BY +at, seq"
        return self._history.bodies(LogLine, query, self._boot, request, LEVELS.index(least))

    def orphan_errors(self) -> Sequence[tuple[str, str]]:
        """Requests that logged an error and have no episode, newest first: id and time."""
        query = "SELECT name, min(at) AS began FROM logs WHERE boot = ? AND orphan AND level = ?"
        order = "GROUP BY +name ORDER BY began DESC"
        return self._history.rows(f"{query} {order}", self._boot, LEVELS.index("error"))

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
