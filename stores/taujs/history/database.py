"""One app's history: the SQLite tables that every question about its traffic is asked of.

Each table exists twice. A row is first put in `main`, which is in memory and cannot fail, and
`save` moves it to `saved`, the file. Queries read a view of both. So a full disk, a history that
is turned off and a request from before an erasure are one case: rows that stay in `main`.

A row counts as `stored` only once its transaction has committed. One thread at a time may use a
`History`; any number of processes may share its file.
"""

import contextlib
import math
import os
import sqlite3
import time
import zlib
from collections.abc import Generator
from pathlib import Path
from typing import Any, Literal, TypeVar

import msgspec
import structlog

from ..files.records import UPGRADE, instant
from . import ordering, schema
from .archive import Archive
from .moves import absorb_predecessors
from .schema import SCHEMA_VERSION, TABLES, Gap
from .schema import Value as Value
from .upgrade import upgrade

log = structlog.get_logger()

_SAME = "boot = ? AND name = ? AND key = ?"
_RETRY_SECONDS = 5
_CHECKED_WHOLE_BYTES = 16 * 1024 * 1024

T = TypeVar("T")
State = Literal["recording", "off", "failing"]


class Lost(Exception):
    """The file could not be read. Ask again after `History.reopen`."""


class _Damage(Lost):
    """The file cannot be trusted, and is to be set aside."""


class _Newer(Exception):
    """The file is a later groundwire's, and must be left as it is."""


class History:
    def __init__(self, archive: Archive, app: Path, *, enabled: bool) -> None:
        self.archive = archive
        self.enabled = enabled
        """If not, the file is never opened."""
        self.problem: str | None = None
        """Why rows are not being saved, with the remedy."""
        self.set_aside: Path | None = None
        """The latest damaged file, whose records are missing from this one."""
        self.erased = ""
        """Nothing from before this instant is saved."""
        self.revision = 0
        """Rises with every change to what a query could return."""
        self.retry_at = math.inf
        """When unsaved rows should be tried again."""
        self._app = app
        self._path = os.fspath(archive.database)
        self._inode: int | None = None
        self._writable = False
        self._loss: Lost | None = None
        self._must_purge = False
        self._db = schema.connect()

    @property
    def state(self) -> State:
        return "off" if not self.enabled else "failing" if self.problem else "recording"

    def is_lost(self) -> bool:
        """Whether the file has been erased, replaced or found unreadable since it was opened."""
        return bool(self._loss or (self._inode and self._inode != _inode(self._path)))

    def reopen(self) -> None:
        """Start again from what is on disk, forgetting the unsaved rows."""
        # Before closing, which would fold the journal into the damaged file.
        damaged = isinstance(self._loss, _Damage) and self._writable
        if damaged and self._inode == _inode(self._path):
            self._move_aside()
        self._db.close()
        self._db = schema.connect()
        self._inode, self._writable, self._loss = None, False, None
        self.problem, self.set_aside, self.retry_at = None, None, math.inf
        self.revision += 1
        if self.enabled and self._has_place():
            self._attach()

    def close(self) -> None:
        self._db.close()

    def rows(self, query: str, *parameters: Value) -> list[Any]:
        try:
            with self._watching_for_damage():
                return self._db.execute(query, parameters).fetchall()
        except sqlite3.OperationalError as error:
            # The first is a fault in the query, and `writing` deals with a failed transaction.
            if error.sqlite_errorcode == sqlite3.SQLITE_ERROR or self._db.in_transaction:
                raise
            self._loss = Lost(str(error))
            raise self._loss from error

    def value(self, query: str, *parameters: Value) -> Any:
        """The first column of the first row, or None."""
        return next((row[0] for row in self.rows(query, *parameters)), None)

    def decode(self, body: bytes, kind: type[T]) -> T:
        with self._watching_for_damage():
            return msgspec.json.decode(body, type=kind)

    def bodies(self, kind: type[T], query: str, *parameters: Value) -> list[T]:
        """The first column of each row, decoded."""
        return [self.decode(row[0], kind) for row in self.rows(query, *parameters)]

    def document(self, boot: str, name: str) -> bytes | None:
        body = self.value("SELECT body FROM documents WHERE boot = ? AND name = ?", boot, name)
        with self._watching_for_damage():
            return body and zlib.decompress(body)

    def get(self, table: str, identity: tuple[str, str, str], column: str) -> Any:
        """A column of the row with this identity, or None."""
        return self.value(f"SELECT {column} FROM {table} WHERE {_SAME}", *identity)

    def put(
        self, table: str, identity: tuple[str, str, str], *fields: Value, seq: int | None = None
    ) -> None:
        """Add a row, last or at `seq`, or amend the one with its identity, which keeps its place.

        `fields` are `at`, `body` and the table's own columns.
        """
        columns = ", ".join(("seq", "at", "body", *TABLES[table].columns))
        known = self.rows(f"SELECT {columns} FROM {table} WHERE {_SAME}", *identity)
        if known and known[0][1:] == fields and seq is None:
            return
        if known:
            seq = known[0][0]
        elif seq is None:
            seq = self.next_seq(table)
        else:
            while self.value(f"SELECT 1 FROM {table} WHERE seq = ?", seq):
                seq += 1
        row = (seq, *identity, *fields)
        self.change(f"REPLACE INTO main.{table} VALUES ({', '.join('?' * len(row))})", *row)

    def next_seq(self, table: str) -> int:
        """The time, unless the clock has been set back."""
        halves = (
            f"coalesce((SELECT max(seq) FROM {half}.{table}), 0)" for half in ("main", "saved")
        )
        last: int = self.value(f"SELECT max({', '.join(halves)})")
        return max(last + ordering.SPACING, time.time_ns())

    def purge(self) -> None:
        """Have the next `save` empty the journal, which holds the earlier forms of amended rows."""
        self._must_purge = True

    def put_document(self, boot: str, name: str, at: str, data: bytes) -> None:
        self.put("documents", (boot, name, ""), at, zlib.compress(data, 1))

    def put_gap(self, boot: str, gap: Gap) -> None:
        """A gap replaces an earlier one with the same beginning, since it has grown from it."""
        at = gap.before or gap.after or ""
        self.put("gaps", (boot, gap.of, gap.after or ""), at, msgspec.json.encode(gap))

    def put_unseen(self, boot: str, table: str, *, before: str | None) -> None:
        """Note that records after the latest one of a table went unseen."""
        order = TABLES[table].order
        latest = f"SELECT at, {order} FROM {table} WHERE boot = ? ORDER BY 2 DESC LIMIT 1"
        after = self.value(latest, boot)
        self.put_gap(boot, Gap(of=table, after=after, before=before, cause="not_seen"))

    def change(self, statement: str, *parameters: Value) -> int:
        """Run a statement, and say how many rows it touched."""
        count = self._db.execute(statement, parameters).rowcount
        self.revision += count
        return count

    @contextlib.contextmanager
    def writing(self) -> Generator[None]:
        """One transaction on the file. If it fails, `problem` says why and nothing is raised."""
        try:
            with self._watching_for_damage(), self._db:
                self._db.execute("BEGIN IMMEDIATE")
                yield
        except sqlite3.OperationalError as error:
            self._fail(error)
        else:
            self._report(None)

    def save(self) -> None:
        """Move to the file the rows that may be kept."""
        if not self.enabled or (self.problem and time.time() < self.retry_at):
            return
        if not self._writable and self._has_place():
            self._attach()
        if not self._writable:
            return
        limits = {"erased": self.erased}
        savable = {name: f"FROM main.{name} WHERE {t.savable}" for name, t in TABLES.items()}
        with self._watching_for_damage():
            due = [self._db.execute(f"SELECT 1 {r}", limits).fetchone() for r in savable.values()]
        if any(due) or self.problem:
            with self.writing():
                for name, rows in savable.items():
                    ordering.save_rows(self._db, name, rows, limits)
            if self.problem:
                return
            # Not in that transaction: SQLite commits its databases one by one, memory first.
            for rows in savable.values():
                self.revision += self._db.execute(f"DELETE {rows}", limits).rowcount
        self.retry_at = math.inf
        if self._must_purge:
            self._empty_journal()

    def _empty_journal(self) -> None:
        with contextlib.suppress(sqlite3.OperationalError), self._watching_for_damage():
            busy = self._db.execute("PRAGMA saved.wal_checkpoint(TRUNCATE)").fetchone()[0]
            self._must_purge = bool(busy)
        if self._must_purge:
            self.retry_at = time.time() + _RETRY_SECONDS

    def used_bytes(self) -> int:
        names = ("page_count", "freelist_count", "page_size")
        pages, free, size = (self.value(f"PRAGMA saved.{name}") for name in names)
        return (pages - free) * size

    def _has_place(self) -> bool:
        """No history is begun for a folder that is gone: it may have moved, and its own with it."""
        return os.path.isdir(self._app) or os.path.exists(self._path)

    def _attach(self) -> None:
        try:
            try:
                self._open_for_writing()
            except _Damage:
                self._move_aside()
                self._open_for_writing()
        except (OSError, sqlite3.Error, Lost, _Newer) as error:
            self._fail(error)
            try:
                # On a full or read-only disk, what was saved earlier can still be read.
                self._open("immutable=1")
                self._check()
            except (sqlite3.Error, Lost, _Newer):
                schema.attach_nothing(self._db)
                self._inode = None
        self._loss = None
        # Only now: an erasure dates itself before it removes the file that we may have opened.
        self.erased = instant(erased) if (erased := self.archive.erased_at) else ""
        self.set_aside = max(self.archive.damaged, default=None)
        self.revision += 1

    def _open_for_writing(self) -> None:
        self.archive.claim(self._app)
        upgrade(self.archive)
        version = self._open("mode=rw")
        with self._watching_for_damage(or_strangeness=True):
            self._db.executescript(schema.FILE_SETTINGS)
            if version == 0:
                schema.create_tables(self._db, "saved")
        self._check()
        absorb_predecessors(self._db, self.archive, self._app)
        self._writable = True

    def _open(self, how: str) -> int:
        self._inode = _inode(self._path)
        with self._watching_for_damage():
            schema.attach(self._db, f"{self.archive.database.as_uri()}?{how}")
        version: int = self.value("PRAGMA saved.user_version")
        if version > SCHEMA_VERSION:
            raise _Newer(f"it has schema version {version}")
        if 0 < version < SCHEMA_VERSION:
            raise Lost("it has not been upgraded")
        return version

    def _check(self) -> None:
        with self._watching_for_damage(or_strangeness=True):
            for name in TABLES:
                self.rows(f"SELECT * FROM {name} LIMIT 0")
        # A larger file would delay the first answer. Its damage shows when it is read.
        small = self.used_bytes() < _CHECKED_WHOLE_BYTES
        if small and (verdict := self.value("PRAGMA saved.quick_check(1)")) != "ok":
            raise _Damage(verdict)

    @contextlib.contextmanager
    def _watching_for_damage(self, *, or_strangeness: bool = False) -> Generator[None]:
        """Raise `_Damage` for an unsound file, and if asked for one whose tables are not ours."""
        signs = {sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB}
        try:
            yield
        except (sqlite3.DatabaseError, msgspec.DecodeError, zlib.error, UnicodeError) as error:
            # An error with no code is not SQLite's: a value that it returned cannot be decoded.
            code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
            if code not in signs and not (or_strangeness and code == sqlite3.SQLITE_ERROR):
                raise
            self._loss = _Damage(str(error))
            raise self._loss from error

    def _move_aside(self) -> None:
        try:
            log.warning("damaged history set aside", path=str(self.archive.set_aside()))
        except OSError as error:
            log.warning("damaged history cannot be set aside", cause=repr(error))

    def _fail(self, error: Exception) -> None:
        cause = error.strerror if isinstance(error, OSError) else error
        remedy = UPGRADE if isinstance(error, _Newer) else "Check the disk's space and permissions."
        self._report(f"{self._path} cannot be written ({cause}). {remedy}")
        self.retry_at = time.time() + _RETRY_SECONDS

    def _report(self, problem: str | None) -> None:
        if problem != self.problem:
            log.warning("history cannot be saved" if problem else "history saved", cause=problem)
            self.problem = problem
            self.revision += 1


def _inode(path: str) -> int | None:
    try:
        return os.stat(path).st_ino
    except OSError:
        return None
