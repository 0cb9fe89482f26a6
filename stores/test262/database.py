"""The index on disk: its schema, and the one way to change it.

Row ids rise with paths. FTS5 gives matches in row order, so hits come sorted and a folder is a
range of ids, at no cost. The ids are spaced out, so that a new test fits between its neighbours.
"""

import contextlib
import hashlib
import itertools
import sqlite3
from collections.abc import Collection, Generator, Iterable
from pathlib import Path

import msgspec

from ..base.stamp import timestamp
from .model import Changes, Entry, State
from .terms import COLUMNS, terms_of

# Part of the file's name. Raise it when the schema, `Entry` or the terms change.
VERSION = 4

# It is a cache: a power cut may lose the last update, which the next scan makes again.
_PRAGMAS = "PRAGMA synchronous = NORMAL; PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 0;"
_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS tests (
    id INTEGER PRIMARY KEY, path TEXT NOT NULL UNIQUE, entry BLOB, digest BLOB, signature TEXT
);
CREATE VIRTUAL TABLE IF NOT EXISTS terms USING fts5 (
    {", ".join(COLUMNS)}, tokenize = 'ascii', content = '', columnsize = 0
);
CREATE VIRTUAL TABLE IF NOT EXISTS vocabulary USING fts5vocab (terms, row);
CREATE TABLE IF NOT EXISTS state (state BLOB);
"""
_WRITE_TERMS = f"INSERT INTO terms (terms, rowid, {', '.join(COLUMNS)}) VALUES (?, ?, ?, ?, ?, ?)"

_SPACING = 1 << 20
_LOCK_WAIT_SECONDS = 300

decode_entry = msgspec.json.Decoder(Entry).decode


class Reading(msgspec.Struct, frozen=True):
    """A test, a digest of its file, and what that file's `stat` was when it was read."""

    entry: Entry
    digest: bytes
    signature: str


def state_of(connection: sqlite3.Connection) -> State | None:
    """None before the first build is complete."""
    row = connection.execute("SELECT state FROM state").fetchone()
    return msgspec.json.decode(row[0], type=State) if row else None


def within(prefix: str) -> tuple[str, str]:
    """The bounds, for BETWEEN, of the strings that start with `prefix`."""
    return prefix, prefix + "\U0010ffff"


def is_damage(error: Exception) -> bool:
    """Whether the remedy is to build the index again, rather than to free a disk or a lock."""
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    damaged = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
    return code in damaged or isinstance(error, msgspec.DecodeError)


def remove(file: Path) -> None:
    for suffix in ("", "-wal", "-shm"):
        file.with_name(file.name + suffix).unlink(missing_ok=True)


@contextlib.contextmanager
def writing(file: Path) -> Generator["Writer"]:
    """One transaction. Readers see none of it until it ends, and other writers wait."""
    file.parent.mkdir(parents=True, exist_ok=True)
    connection = sqlite3.connect(file, timeout=_LOCK_WAIT_SECONDS, isolation_level=None)
    with contextlib.closing(connection):
        connection.executescript(f"{_PRAGMAS} BEGIN IMMEDIATE; {_SCHEMA}")
        yield Writer(connection)
        connection.execute("COMMIT")


class Writer:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._sql = connection

    def signatures(self, path: str) -> dict[str, str]:
        """Those of the test at `path`, or of every test under it."""
        query = "SELECT path, signature FROM tests WHERE path = ? OR path BETWEEN ? AND ?"
        return dict(self._sql.execute(query, (path, *within(path + "/"))))

    def state(self) -> State | None:
        return state_of(self._sql)

    def apply(self, readings: Iterable[Reading], removed: Collection[str]) -> Changes:
        added: list[Reading] = []
        modified: list[tuple[int, Reading]] = []
        readings = sorted(readings, key=lambda reading: reading.entry.path)
        if not self._sql.execute("SELECT 1 FROM tests").fetchone():
            self._fill(readings)
            return Changes(added=tuple(reading.entry.path for reading in readings))
        for reading in readings:
            query = "SELECT id, digest FROM tests WHERE path = ?"
            match self._sql.execute(query, (reading.entry.path,)).fetchone():
                case (row_id, reading.digest):
                    query = "UPDATE tests SET signature = ? WHERE id = ?"
                    self._sql.execute(query, (reading.signature, row_id))
                case (row_id, _):
                    modified.append((row_id, reading))
                case _:
                    added.append(reading)
        changes = Changes(
            added=tuple(reading.entry.path for reading in added),
            modified=tuple(reading.entry.path for _, reading in modified),
            removed=tuple(sorted(removed)),
        )
        for path in (*changes.removed, *changes.modified):
            self._delete(path)
        self._insert(modified)
        if (ids := self._place(changes.added)) is None:
            self._renumber(added)
        else:
            self._insert(zip(ids, added, strict=True))
        return changes

    def seal(self, changes: Changes, commit: str | None, as_of: str | None = None) -> State:
        """Record what the index now describes."""
        state = self.state()
        if state is None:  # A build leaves many segments, and each search would look in them all.
            self._sql.execute("INSERT INTO terms (terms) VALUES ('optimize')")
        if state is None or changes:
            rows = self._sql.execute("SELECT path, digest FROM tests ORDER BY id").fetchall()
            generation = hashlib.sha256(msgspec.msgpack.encode(rows)).hexdigest()[:16]
            state = State(generation, len(rows), commit, timestamp())
        state = msgspec.structs.replace(state, commit=commit, as_of=as_of or state.as_of)
        query = "REPLACE INTO state (rowid, state) VALUES (1, ?)"
        self._sql.execute(query, (msgspec.json.encode(state),))
        return state

    def _delete(self, path: str) -> None:
        query = "SELECT id, entry FROM tests WHERE path = ?"
        row_id, entry = self._sql.execute(query, (path,)).fetchone()
        self._sql.execute("DELETE FROM tests WHERE id = ?", (row_id,))
        # The terms table keeps no text, so it must be told what it is to forget.
        self._sql.execute(_WRITE_TERMS, ("delete", row_id, *terms_of(decode_entry(entry))))

    def _insert(self, rows: Iterable[tuple[int, Reading]]) -> None:
        rows, encode = list(rows), msgspec.json.encode
        tests = ((at, r.entry.path, encode(r.entry), r.digest, r.signature) for at, r in rows)
        self._sql.executemany("INSERT INTO tests VALUES (?, ?, ?, ?, ?)", tests)
        self._sql.executemany(_WRITE_TERMS, ((None, at, *terms_of(r.entry)) for at, r in rows))

    def _fill(self, readings: Iterable[Reading]) -> None:
        """Into an empty index, in order of path."""
        self._insert(zip(itertools.count(_SPACING, _SPACING), readings))

    def _place(self, paths: Iterable[str]) -> list[int] | None:
        """Ids for new paths, spread between their neighbours', or None if some do not fit."""
        ids: list[int] = []
        for (below, above), group in itertools.groupby(paths, self._neighbours):
            slots = len(list(group)) + 1
            step = _SPACING if above is None else (above - below) // slots
            if step == 0:
                return None
            ids += range(below + step, below + step * slots, step)
        return ids

    def _neighbours(self, path: str) -> tuple[int, int | None]:
        return self._sql.execute(
            """SELECT ifnull((SELECT id FROM tests WHERE path < ?1 ORDER BY path DESC LIMIT 1), 0),
                      (SELECT id FROM tests WHERE path > ?1 ORDER BY path LIMIT 1)""",
            (path,),
        ).fetchone()

    def _renumber(self, more: Iterable[Reading]) -> None:
        rows = self._sql.execute("SELECT entry, digest, signature FROM tests")
        readings = [*(Reading(decode_entry(entry), *rest) for entry, *rest in rows), *more]
        readings.sort(key=lambda reading: reading.entry.path)
        self._sql.execute("DELETE FROM tests")
        self._sql.execute("INSERT INTO terms (terms) VALUES ('delete-all')")
        self._fill(readings)
