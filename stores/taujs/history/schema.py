"""The tables of a history. Change `SCHEMA_VERSION` with them, or with a type kept in `body`,
and teach `upgrade` the step."""

import functools
import re
import sqlite3
import zlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

import msgspec

from ..files.records import EPISODE_RING, LEVELS, LOG_RING, Episode, LogLine, Record

SCHEMA_VERSION = 2
REDACTED_MARK = "/* without secrets */"
"""In the definition of each table from version 2 on, where it shows even in a damaged file."""
_OPENING = 100

Value = str | int | bytes | None
Cause = Literal["not_seen", "retention", "not_saved", "history_off", "erased"]


class Boot(Record, frozen=True, kw_only=True, omit_defaults=True):
    """One run of a dev server. Where its marker was never seen, its start is an upper bound."""

    boot_id: str
    pid: int | None = None
    host: str | None = None
    port: int | None = None
    started_at: str
    origin: str | None = None
    """Where the project was at the time."""


class Gap(Record, frozen=True, kw_only=True, omit_defaults=True):
    """A stretch of a boot from which episodes or logs may be missing."""

    of: str
    after: str | None = None
    """Absent where the gap runs from the start of the boot."""
    before: str | None = None
    """Absent where it runs to the end."""
    cause: Cause


class Table(msgspec.Struct, frozen=True):
    """Every table begins with `seq` (see `ordering`), `boot`, `name`, `key`, `at` and `body`.

    `boot`, `name` and `key` identify a row. The further columns repeat parts of `body`.
    """

    columns: Sequence[str] = ()
    indexes: Sequence[str] = ()
    savable: str = "at >= :erased OR boot IN (SELECT boot FROM saved.episodes)"
    """Which rows may go to disk now."""
    ring: int = 0
    """How many of them a server keeps."""
    order: str = "seq"


# In the order of saving.
TABLES: Mapping[str, Table] = {
    # `name` is the request id, and `key` the request's start.
    "episodes": Table(
        columns=(
            "route",
            "app",
            "mode",
            "outcome",
            "status",
            "degraded",
            "services",
            "method",
            "slow",
        ),
        indexes=(
            "(boot)",
            "(boot, route, app, outcome, degraded, method, slow)",
            "(boot) WHERE outcome = 'failed'",
            "(boot) WHERE degraded",
            "(boot) WHERE slow",
            "(boot) WHERE outcome = 'aborted'",
        ),
        savable="at > :erased",
        ring=EPISODE_RING,
    ),
    # `name` is the request id. An orphan is a line whose request has no episode, or none yet.
    # A withheld line was filed without its fields, since its query keys were not known.
    "logs": Table(
        columns=("level", "orphan", "withheld", "status"),
        indexes=("(boot, at)", "(boot, level, at) WHERE orphan"),
        savable="at > :erased",
        ring=LOG_RING,
        order="at",
    ),
    # `at` is the boot's start, and `seen` the hour in which it last gave us something.
    # An unfinished boot was live at our last look.
    "boots": Table(columns=("seen", "unfinished")),
    # `name` is `graph` or `observations`, and `body` is compressed.
    "documents": Table(),
    "gaps": Table(),
}


def episode_fields(episode: Episode) -> tuple[Value, ...]:
    """An episode's row, from `at` on."""
    names = {name: None for call in episode.service_calls for name in (call.service, call.name)}
    return (
        *(episode.at, msgspec.json.encode(episode)),
        *(episode.route, episode.app_id, episode.mode, episode.outcome, episode.status),
        *(bool(episode.degradations), "\n".join(["", *names, ""]), episode.verb, episode.is_slow),
    )


def line_fields(line: LogLine, *, orphan: bool, withheld: bool) -> tuple[Value, ...]:
    """A log line's row, from `at` on."""
    body = msgspec.json.encode(line)
    return (line.at, body, LEVELS.index(line.level), orphan, withheld, line.http_status)


LineKey = tuple[str, str, int, int]
"""Lines have no id. These are the request, the time, a digest, and a count among their like."""


def keyed_lines(lines: Iterable[LogLine]) -> dict[LineKey, LogLine]:
    turns: dict[tuple[str, str, int], int] = {}
    keyed: dict[LineKey, LogLine] = {}
    for line in lines:
        request, at, digest = like = (line.request_id, line.at, _digest(line.msg))
        turn = turns[like] = turns.get(like, 0) + 1
        keyed[request, at, digest, turn] = line
    return keyed


def line_identity(boot: str, key: LineKey) -> tuple[str, str, str]:
    """A line's `boot`, `name` and `key`. The last begins with the time, so keys sort by it."""
    request, at, digest, turn = key
    return boot, request, f"{at} {digest:x} {turn}"


@functools.lru_cache(maxsize=2 * LOG_RING)
def _digest(message: str) -> int:
    """One byte, from the words before any value. So it tells nothing of a secret, and a line
    keeps its key when the rules for redacting change."""
    opening = re.split(r"[=:?%\[]", message[:_OPENING], maxsplit=1)[0]
    return zlib.crc32(opening.encode()) & 0xFF


# NORMAL in WAL mode loses nothing when a process is killed, and never corrupts when power fails.
FILE_SETTINGS = """
    PRAGMA saved.journal_mode = WAL;
    PRAGMA saved.synchronous = NORMAL;
    PRAGMA saved.secure_delete = ON;
    PRAGMA saved.journal_size_limit = 4194304;
"""


def connect() -> sqlite3.Connection:
    """The tables in memory, an empty stand-in for the file, and a view of each pair."""
    db = sqlite3.connect(
        ":memory:", timeout=1, isolation_level=None, check_same_thread=False, uri=True
    )
    db.execute("PRAGMA temp_store = MEMORY")
    create_tables(db, "main")
    attach_nothing(db)
    for name in TABLES:
        db.execute(
            f"CREATE TEMP VIEW {name} AS SELECT *, 0 AS stored FROM main.{name} UNION ALL"
            f" SELECT *, 1 FROM saved.{name} WHERE seq NOT IN (SELECT seq FROM main.{name})"
        )
    return db


def attach(db: sqlite3.Connection, uri: str) -> None:
    """Make a database `saved`, in place of the one that was."""
    if any(name == "saved" for _, name, _ in db.execute("PRAGMA database_list").fetchall()):
        db.execute("DETACH saved")
    db.execute("ATTACH ? AS saved", [uri])


def attach_nothing(db: sqlite3.Connection) -> None:
    attach(db, ":memory:")
    create_tables(db, "saved")


def create_tables(db: sqlite3.Connection, schema: str) -> None:
    with db:
        db.execute("BEGIN IMMEDIATE")
        for name, table in TABLES.items():
            columns = ", ".join(("boot", "name", "key", "at", "body", *table.columns))
            db.execute(
                f"CREATE TABLE IF NOT EXISTS {schema}.{name}"
                f" (seq INTEGER PRIMARY KEY, {columns}, UNIQUE (boot, name, key) {REDACTED_MARK})"
            )
            for number, index in enumerate(table.indexes):
                db.execute(f"CREATE INDEX IF NOT EXISTS {schema}.{name}_{number} ON {name} {index}")
        db.execute(f"PRAGMA {schema}.user_version = {SCHEMA_VERSION}")
