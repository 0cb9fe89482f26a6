"""How test262 lies in its index, and in its exported file."""

from collections.abc import Iterable
from pathlib import Path
from sqlite3 import Connection
from typing import Literal

import msgspec

from ..base.stamp import timestamp
from ..vendor.index import scan
from ..vendor.index.layout import Contents, Layout
from ..vendor.json_export import decode_export
from .model import TESTS_FOLDER, Entry, is_test, parse_entry
from .terms import COLUMNS, terms_of

_WRITE_TERMS = f"INSERT INTO terms (terms, rowid, {', '.join(COLUMNS)}) VALUES (?, ?, ?, ?, ?, ?)"

_decode_entry = msgspec.json.Decoder(Entry).decode


class Exported(msgspec.Struct, frozen=True):
    version: Literal[2]
    test262_sha: str | None
    generated_at: str
    tests: tuple[Entry, ...]


class SuiteLayout(Layout[Entry]):
    subject = "test262"
    folder = TESTS_FOLDER
    noun = "test"
    version = 5
    schema = f"""
    CREATE TABLE IF NOT EXISTS tests (id INTEGER PRIMARY KEY, entry BLOB);
    CREATE VIRTUAL TABLE IF NOT EXISTS terms USING fts5 (
        {", ".join(COLUMNS)}, tokenize = 'ascii', content = '', columnsize = 0
    );
    CREATE VIRTUAL TABLE IF NOT EXISTS vocabulary USING fts5vocab (terms, row);
    """

    def holds(self, path: str) -> bool:
        return is_test(path)

    def parse(self, path: str, text: str) -> Entry:
        return parse_entry(path, text)

    def unreadable(self, path: str, problem: str) -> Entry:
        return Entry(path, problem=problem)

    def exported(self, data: bytes) -> Contents[Entry]:
        found = decode_export(data, Exported, "test262-index.json")
        return Contents({e.path: e for e in found.tests}, found.test262_sha, found.generated_at)

    def put(self, sql: Connection, rows: Iterable[tuple[int, Entry]]) -> None:
        rows, encode = list(rows), msgspec.json.encode
        sql.executemany("INSERT INTO tests VALUES (?, ?)", ((at, encode(e)) for at, e in rows))
        sql.executemany(_WRITE_TERMS, ((None, at, *terms_of(entry)) for at, entry in rows))

    def take(self, sql: Connection, file: int) -> Entry:
        entry = entry_at(sql, file)
        sql.execute("DELETE FROM tests WHERE id = ?", (file,))
        # The terms table keeps no text, so it must be told what it is to forget.
        sql.execute(_WRITE_TERMS, ("delete", file, *terms_of(entry)))
        return entry


LAYOUT = SuiteLayout()


def entry_at(sql: Connection, file: int) -> Entry:
    return _decode_entry(sql.execute("SELECT entry FROM tests WHERE id = ?", (file,)).fetchone()[0])


def export(checkout: Path, revision: str | None) -> bytes:
    return msgspec.json.encode(Exported(2, revision, timestamp(), scan.entries(LAYOUT, checkout)))
