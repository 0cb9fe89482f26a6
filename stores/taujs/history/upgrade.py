"""Bringing a history of schema version 1 up to date, and its secrets out of it.

The records are redacted into a new file, which then takes the old one's place. Nothing is changed
in place, so no old byte stays in a free page, and a daemon of the old version that still has the
file open sees it replaced and leaves it alone. The new file is `upgrade.partial` until it is whole
and `upgrade.whole` until the old one has gone, so a process that is killed at any point leaves the
next one either the old file or the new.
"""

import contextlib
import heapq
import itertools
import os
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec
import structlog
from filelock import FileLock

from ..files.records import Episode, LogLine, decode_json
from ..privacy.intake import take_in
from ..privacy.redaction import Clues, redact_episode, redact_line
from ..privacy.scrub import scrub, scrub_document
from . import schema
from .archive import Archive
from .salvage import Row, salvage
from .schema import REDACTED_MARK, SCHEMA_VERSION, TABLES, Value

log = structlog.get_logger()

_PATIENCE_SECONDS = 60
_DEFINITIONS_WITHIN = 128 * 1024
_JOURNALS = ("-wal", "-shm")


def upgrade_all(home: Path) -> None:
    for archive in Archive.all(home):
        try:
            if any(archive.folder.glob("*.sqlite3*")):
                upgrade(archive)
        except (OSError, sqlite3.Error) as error:
            log.warning("history cannot be upgraded", path=str(archive.folder), cause=repr(error))


def upgrade(archive: Archive) -> None:
    """Upgrade the history and the damaged copies that were set aside, where they need it."""
    with FileLock(archive.folder / "upgrade.lock", timeout=_PATIENCE_SECONDS, mode=0o600):
        _finish(archive)
        try:
            _upgrade_database(archive)
        except (sqlite3.DatabaseError, msgspec.MsgspecError, zlib.error, UnicodeError) as error:
            code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
            if code not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
                raise
            log.warning("damaged history set aside", path=str(archive.set_aside()))
            archive.database.touch(mode=0o600)
        for damaged in _unredacted(archive):
            _write(archive, salvage(damaged))
            _replace(archive, damaged)
        if not (archive.folder / "upgraded").exists():
            (archive.folder / "upgraded").touch(mode=0o600)


def _upgrade_database(archive: Archive) -> None:
    if not archive.database.exists():
        return
    uri = f"{archive.database.as_uri()}?mode=rw"
    with contextlib.closing(sqlite3.connect(uri, uri=True, isolation_level=None)) as old:
        if not 0 < old.execute("PRAGMA user_version").fetchone()[0] < SCHEMA_VERSION:
            return
        old.execute("BEGIN IMMEDIATE")  # A daemon of the old version must add nothing meanwhile.
        _write(archive, {table: _rows(old, table) for table in TABLES})
        _replace(archive, archive.database)
    log.info("history upgraded", path=str(archive.database))


def _rows(db: sqlite3.Connection, table: str) -> Iterator[Row]:
    cursor = db.execute(f"SELECT * FROM {table} ORDER BY boot, name, at, seq")
    names = [column[0] for column in cursor.description]
    return (dict(zip(names, values, strict=True)) for values in cursor)


def _unredacted(archive: Archive) -> list[Path]:
    """The damaged copies that version 1 wrote. A copy may be down to its journal."""
    names = {path.name.partition(".")[0] for path in archive.folder.glob("damaged-*.sqlite3*")}
    copies = (archive.folder / f"{name}.sqlite3" for name in sorted(names))
    return [path for path in copies if _is_unredacted(path)]


def _is_unredacted(path: Path) -> bool:
    """Where the damage has taken its tables' definitions, the folder's past must tell."""
    start = _start_of(path) + _start_of(Path(f"{path}-wal"))
    if b"UNIQUE (boot, name, key)" in start:
        return REDACTED_MARK.encode() not in start
    return not path.with_name("upgraded").exists()


def _start_of(path: Path) -> bytes:
    with contextlib.suppress(FileNotFoundError), path.open("rb") as file:
        return file.read(_DEFINITIONS_WITHIN)
    return b""


def _write(archive: Archive, tables: Mapping[str, Iterable[Row]]) -> None:
    """Write `upgrade.partial` from each table's rows, which are sorted by boot and name."""
    partial = archive.folder / "upgrade.partial"
    partial.unlink(missing_ok=True)
    partial.touch(mode=0o600)
    try:
        with contextlib.closing(sqlite3.connect(partial, isolation_level=None)) as new:
            new.execute("PRAGMA journal_mode = OFF")
            schema.create_tables(new, "main")
            new.execute("BEGIN")
            for table, values in _redacted(tables):
                marks = ", ".join("?" * len(values))
                new.execute(f"INSERT OR IGNORE INTO {table} VALUES ({marks})", values)
            new.execute("COMMIT")
            new.execute("PRAGMA journal_mode = WAL")
    except BaseException:
        partial.unlink(missing_ok=True)
        raise


def _replace(archive: Archive, old: Path) -> None:
    os.rename(archive.folder / "upgrade.partial", archive.folder / f"upgrade.whole.{old.stem}")
    _finish(archive)


def _finish(archive: Archive) -> None:
    """Put a whole new file in its place. The old journal goes first, or it would be applied."""
    for whole in archive.folder.glob("upgrade.whole.*"):
        target = archive.folder / f"{whole.suffix[1:]}.sqlite3"
        for suffix in _JOURNALS:
            Path(f"{target}{suffix}").unlink(missing_ok=True)
        os.replace(whole, target)


def _redacted(tables: Mapping[str, Iterable[Row]]) -> Iterator[tuple[str, tuple[Value, ...]]]:
    """Each new row, with its table."""
    for table in ("boots", "gaps"):
        yield from ((table, tuple(row.values())) for row in tables[table])
    for row in tables["documents"]:
        data = zlib.decompress(row["body"])
        if row["name"] == "graph":
            data = scrub_document(data)
        else:
            data = msgspec.json.encode(scrub(decode_json(data, dict[str, Any])))
        yield "documents", tuple((row | {"body": zlib.compress(data, 1)}).values())
    records = heapq.merge(tables["episodes"], tables["logs"], key=_request_of)
    for _, rows in itertools.groupby(records, _request_of):
        yield from _redacted_request(list(rows))


def _request_of(row: Row) -> tuple[str, str]:
    return row["boot"], row["name"]


def _redacted_request(rows: list[Row]) -> Iterator[tuple[str, tuple[Value, ...]]]:
    episodes: list[tuple[Row, Episode]] = []
    lines: list[tuple[Row, LogLine]] = []
    secrets: set[str] = set()
    for row in rows:
        fields, struck = take_in(decode_json(row["body"], dict[str, Any]))
        secrets |= struck
        if "withheld" in row:
            lines.append((row, msgspec.convert(fields, LogLine)))
        else:
            episodes.append((row, msgspec.convert(fields, Episode)))
    logged = [line for _, line in lines]
    clues = Clues.gather((episode for _, episode in episodes), logged, secrets)
    for row, episode in episodes:
        identity = (row["seq"], episode.boot_id, *episode.key)
        yield "episodes", (*identity, *schema.episode_fields(redact_episode(episode, clues)))
    for (row, line), key in zip(lines, schema.keyed_lines(logged), strict=True):
        fit = redact_line(line, clues)
        values = schema.line_fields(fit, orphan=row["orphan"], withheld=row["withheld"])
        yield "logs", (row["seq"], *schema.line_identity(line.boot_id, key), *values)
