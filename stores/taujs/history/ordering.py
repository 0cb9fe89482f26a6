"""Numbering rows so that a boot's episodes stand in the server's order, whoever files them.

A row's `seq` is about the time when it was first filed, in nanoseconds. That alone is not enough:
two daemons may file parts of one write, each by its own clock. So the first number to be saved
stays, and a new row is numbered between its neighbours in the server's file, first as it is put in
memory and again inside the transaction that saves it.
"""

import itertools
import sqlite3
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import msgspec

from ..files.records import Episode
from .schema import TABLES

if TYPE_CHECKING:
    from .database import History

SPACING = 1000
"""The least room that is left after a row, for others that turn out to belong there."""


def arrange(fixed: Sequence[int | None], wanted: Sequence[int]) -> list[int]:
    """Rising numbers: the fixed ones where there are any, and else as near the wanted as fits."""
    numbers = [number or wish for number, wish in zip(fixed, wanted, strict=True)]
    for at in range(1, len(numbers)):
        if fixed[at] is None and numbers[at] <= numbers[at - 1]:
            numbers[at] = numbers[at - 1] + SPACING
    for at in reversed(range(len(numbers) - 1)):
        if fixed[at] is None:
            numbers[at] = min(numbers[at], numbers[at + 1] - 1)
    return numbers


def place(history: "History", boot: str, ring: Sequence[Episode]) -> dict[tuple[str, str], int]:
    """A number for each episode that has not been filed, in a stretch of a ring."""
    keys = list({episode.key: None for episode in ring})
    fixed = _numbers(history, boot, keys)
    if _mend(history, list(filter(None, fixed))):
        fixed = _numbers(history, boot, keys)
    numbers = arrange(fixed, [history.next_seq("episodes")] * len(keys))
    return {key: seq for key, seq, old in zip(keys, numbers, fixed, strict=True) if old is None}


def _numbers(history: "History", boot: str, keys: Sequence[tuple[str, str]]) -> list[int | None]:
    """In one statement, so that another daemon's write is seen whole or not at all."""
    same = "boot = ?1 AND name = json_extract(ring.value, '$[0]')"
    same += " AND episodes.key = json_extract(ring.value, '$[1]')"
    halves = (f"(SELECT seq FROM {half}.episodes WHERE {same})" for half in ("main", "saved"))
    query = f"SELECT coalesce({', '.join(halves)}) FROM json_each(?2) AS ring ORDER BY ring.key"
    return [seq for (seq,) in history.rows(query, boot, msgspec.json.encode(keys).decode())]


def _mend(history: "History", numbers: Sequence[int]) -> bool:
    """Put in order the saved episodes that are not, as schema version 1 could leave them."""
    moves = [(old, new) for old, new in zip(numbers, sorted(numbers), strict=True) if old != new]
    if not moves or history.state != "recording":
        return False
    with history.writing():
        for half in ("main", "saved"):
            for old, new in moves:
                history.change(f"UPDATE {half}.episodes SET seq = ? WHERE seq = ?", -new, old)
            history.change(f"UPDATE {half}.episodes SET seq = -seq WHERE seq < 0")
    return True


def save_rows(db: sqlite3.Connection, table: str, rows: str, limits: Mapping[str, str]) -> None:
    """Copy rows from memory to the file, which the caller has locked. `rows` is a FROM clause."""
    same = " AND ".join(f"saved_row.{name} = {table}.{name}" for name in ("boot", "name", "key"))
    saved = f"SELECT seq FROM saved.{table} AS saved_row WHERE {same}"
    found = db.execute(f"SELECT boot, seq, ({saved}) {rows} ORDER BY boot, seq", limits).fetchall()
    columns = ", ".join(("boot", "name", "key", "at", "body", *TABLES[table].columns))
    copy = f"REPLACE INTO saved.{table} SELECT ?, {columns} FROM main.{table} WHERE seq = ?"
    taken = f"SELECT 1 FROM saved.{table} WHERE seq = ?"
    for _, of_boot in itertools.groupby(found, lambda row: row[0]):
        _, own, fixed = zip(*of_boot, strict=True)
        for provisional, old, seq in zip(own, fixed, arrange(fixed, own), strict=True):
            while old is None and db.execute(taken, [seq]).fetchone():
                seq += 1
            db.execute(copy, [seq, provisional])
