"""Reading what is left of a damaged history of schema version 1, so that it can be redacted.

SQLite gives what it still can. Episodes and log lines are also looked for in the bytes themselves,
where each is a JSON object, since one bad page can hide all the others from SQLite.
"""

import contextlib
import json
import re
import sqlite3
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from ..files.records import Episode, LogLine
from .schema import TABLES

Row = dict[str, Any]

_RECORD = re.compile(rb'\{"requestId":"')
_LONGEST_RECORD = 4096
"""A longer one is spread over several pages."""
_KINDS: dict[str, type[Episode] | type[LogLine]] = {"episodes": Episode, "logs": LogLine}


def salvage(path: Path) -> dict[str, list[Row]]:
    """Each table's sound rows, sorted by boot and name."""
    carved = list(_carved(path))  # First, since SQLite may fold the journal into the file.
    tables = {
        table: [row for row in _queried(path, table) if _is_sound(table, row)] for table in TABLES
    }
    for table, kind in _KINDS.items():
        rows = tables[table]
        known = {_identity(msgspec.json.decode(row["body"], type=kind)) for row in rows}
        last = max((row["seq"] for row in rows), default=0)
        found = {_identity(record): record for record in carved if isinstance(record, kind)}
        lost = sorted((found[key] for key in found.keys() - known), key=lambda record: record.at)
        rows += (_row(record, seq) for seq, record in enumerate(lost, last + 1))
        rows.sort(key=lambda row: (row["boot"], row["name"], row["at"], row["seq"]))
    return tables


def _identity(record: Episode | LogLine) -> tuple[str, ...]:
    """The journal holds earlier forms of a record too."""
    message = record.msg if isinstance(record, LogLine) else ""
    return (record.boot_id, record.request_id, record.at, message)


def _row(record: Episode | LogLine, seq: int) -> Row:
    row = {"seq": seq, "boot": record.boot_id, "name": record.request_id, "at": record.at}
    flags = {"orphan": False, "withheld": False} if isinstance(record, LogLine) else {}
    return row | {"body": msgspec.json.encode(record)} | flags


def _queried(path: Path, table: str) -> Iterator[Row]:
    with (
        contextlib.suppress(sqlite3.Error, UnicodeError),
        contextlib.closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as db,
    ):
        db.row_factory = sqlite3.Row
        yield from map(dict, db.execute(f"SELECT * FROM {table}"))


def _is_sound(table: str, row: Row) -> bool:
    try:
        body = zlib.decompress(row["body"]) if table == "documents" else row["body"]
        msgspec.json.decode(body, type=_KINDS.get(table, Row))
    except (KeyError, TypeError, ValueError, msgspec.MsgspecError, zlib.error):
        return False
    if table not in _KINDS and len(row) != 6 + len(TABLES[table].columns):
        return False
    has_flags = table != "logs" or {"orphan", "withheld"} <= row.keys()
    return has_flags and all(isinstance(row.get(name), str) for name in ("boot", "name", "at"))


def _carved(path: Path) -> Iterator[Episode | LogLine]:
    decoder = json.JSONDecoder()
    for file in filter(Path.exists, (path, Path(f"{path}-wal"))):
        data = file.read_bytes()
        for found in _RECORD.finditer(data):
            text = data[found.start() : found.start() + _LONGEST_RECORD].decode(errors="replace")
            with contextlib.suppress(ValueError, RecursionError, msgspec.MsgspecError):
                fields, _ = decoder.raw_decode(text)
                yield msgspec.convert(fields, LogLine if "level" in fields else Episode)
