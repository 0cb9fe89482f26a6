"""How the minutes lie in their index, and in their exported file."""

from collections.abc import Iterable
from pathlib import Path
from sqlite3 import Connection
from typing import Literal

import msgspec

from ..base.stamp import timestamp
from ..vendor.index import scan
from ..vendor.index.layout import Contents, Layout
from ..vendor.json_export import decode_export
from .minutes import parse_day
from .model import FOLDER, Day, Item, Minute, is_day
from .question import operators_in

decode_item = msgspec.json.Decoder(Item).decode


class Exported(msgspec.Struct, frozen=True):
    version: Literal[1]
    notes_sha: str | None
    generated_at: str
    days: tuple[Day, ...]


class NotesLayout(Layout[Day]):
    """Titles and outcomes have a small full-text table of their own, which is quick to ask."""

    subject = "notes"
    folder = FOLDER
    noun = "day"
    version = 1
    schema = """
    CREATE TABLE IF NOT EXISTS days (file INTEGER PRIMARY KEY, path TEXT, problem TEXT);
    CREATE TABLE IF NOT EXISTS items (
        id INTEGER PRIMARY KEY, file INTEGER, day TEXT, position TEXT, item BLOB
    );
    CREATE INDEX IF NOT EXISTS items_of_file ON items (file);
    CREATE INDEX IF NOT EXISTS items_of_day ON items (day);
    CREATE TABLE IF NOT EXISTS texts (id INTEGER PRIMARY KEY, text TEXT);
    CREATE VIRTUAL TABLE IF NOT EXISTS terms USING fts5 (text, tokenize = porter, content = '');
    CREATE VIRTUAL TABLE IF NOT EXISTS heads USING fts5 (
        title, outcome, repositories, tokenize = porter, content = '', columnsize = 0
    );
    """

    def holds(self, path: str) -> bool:
        return is_day(path)

    def parse(self, path: str, text: str) -> Day:
        return parse_day(path, text)

    def unreadable(self, path: str, problem: str) -> Day:
        return Day(path, problem=problem)

    def exported(self, data: bytes) -> Contents[Day]:
        found = decode_export(data, Exported, "notes-index.json")
        return Contents({day.path: day for day in found.days}, found.notes_sha, found.generated_at)

    def put(self, sql: Connection, rows: Iterable[tuple[int, Day]]) -> None:
        for file, day in rows:
            sql.execute("INSERT INTO days VALUES (?, ?, ?)", (file, day.path, day.problem))
            for minute in day.minutes:
                item = minute.item
                position = f"{item.date} {item.day} {item.line:08}"
                values = (file, item.day, position, msgspec.json.encode(item))
                row = sql.execute("INSERT INTO items VALUES (NULL, ?, ?, ?, ?)", values).lastrowid
                sql.execute("INSERT INTO texts VALUES (?, ?)", (row, minute.text))
                _write_terms(sql, None, row, minute)

    def take(self, sql: Connection, file: int) -> Day:
        query = "SELECT id, item, text FROM items JOIN texts USING (id) WHERE file = ? ORDER BY id"
        rows = sql.execute(query, (file,))
        minutes = {row: Minute(decode_item(item), text) for row, item, text in rows}
        for row, minute in minutes.items():
            _write_terms(sql, "delete", row, minute)
            sql.execute("DELETE FROM texts WHERE id = ?", (row,))
        sql.execute("DELETE FROM items WHERE file = ?", (file,))
        query = "SELECT path, problem FROM days WHERE file = ?"
        path, problem = sql.execute(query, (file,)).fetchone()
        sql.execute("DELETE FROM days WHERE file = ?", (file,))
        return Day(path, tuple(minutes.values()), problem)


LAYOUT = NotesLayout()


def repository_term(name: str) -> str:
    return f"r{name.lower().encode(errors='replace').hex()}0"


def _write_terms(sql: Connection, command: str | None, row: int | None, minute: Minute) -> None:
    """The full-text tables keep no text, so they must be told what they are to forget."""
    item = minute.item
    outcome = f"{item.conclusion or ''}\n{item.summary or ''}"
    title, outcome, text = (f"{t} {operators_in(t)}" for t in (item.title, outcome, minute.text))
    query = "INSERT INTO terms (terms, rowid, text) VALUES (?, ?, ?)"
    sql.execute(query, (command, row, f"{title}\n{text}"))
    repositories = " ".join(map(repository_term, item.repositories))
    query = "INSERT INTO heads (heads, rowid, title, outcome, repositories) VALUES (?, ?, ?, ?, ?)"
    sql.execute(query, (command, row, title, outcome, repositories))


def export(checkout: Path, revision: str | None) -> bytes:
    return msgspec.json.encode(Exported(1, revision, timestamp(), scan.entries(LAYOUT, checkout)))
