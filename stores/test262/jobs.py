"""The worker's jobs: bringing an index up to date with a checkout or with an exported file."""

import sqlite3
from collections.abc import Callable, Collection
from pathlib import Path

import msgspec

from ...watchers.footprint import read_file
from ..base.refusal import Refusal
from ..base.worker import report
from . import database, scan
from .database import Reading, Writer
from .export import load
from .model import TESTS_FOLDER, Changes, State


class Update(msgspec.Struct, frozen=True):
    before: State | None
    """How the job found the index, which another process may have changed since our last."""
    after: State
    changes: Changes


def survey(file: Path, checkout: Path) -> list[str]:
    """The tests whose files may differ from the index. Nothing is read or changed."""
    present = scan.signatures(checkout, TESTS_FOLDER)
    try:
        with database.writing(file) as writer:
            known = writer.signatures(TESTS_FOLDER)
    except sqlite3.Error:
        return [TESTS_FOLDER]  # The update that follows rebuilds the index, or says what is wrong.
    return [*_unvouched(present, known), *known.keys() - present.keys()]


def index_checkout(
    file: Path, checkout: Path, paths: Collection[str], commit: str | None
) -> Update:
    """Read again the tests at or under `paths` whose `stat` has changed."""

    def update(writer: Writer) -> Update:
        before = writer.state()
        known: dict[str, str] = {}
        present: dict[str, str] = {}
        report("scanning test262")
        for path in paths if before and TESTS_FOLDER not in paths else [TESTS_FOLDER]:
            known |= writer.signatures(path)
            present |= scan.signatures(checkout, path)
        readings = scan.read_tests(checkout, _unvouched(present, known).items())
        changes = writer.apply(readings, known.keys() - present.keys())
        return Update(before, writer.seal(changes, commit), changes)

    return _transact(file, update)


def index_export(file: Path, export: Path) -> Update:
    exported = load(read_file(export))
    tests = {entry.path: entry for entry in exported.tests}

    def update(writer: Writer) -> Update:
        before = writer.state()
        report("indexing test262")
        readings = (Reading(e, scan.digest(msgspec.json.encode(e)), "") for e in tests.values())
        changes = writer.apply(readings, writer.signatures(TESTS_FOLDER).keys() - tests.keys())
        after = writer.seal(changes, exported.test262_sha, exported.generated_at)
        return Update(before, after, changes)

    return _transact(file, update)


def _unvouched(present: dict[str, str], known: dict[str, str]) -> dict[str, str]:
    return {path: seen for path, seen in present.items() if not seen or known.get(path) != seen}


def _transact(file: Path, update: Callable[[Writer], Update], *, rebuilt: bool = False) -> Update:
    try:
        with database.writing(file) as writer:
            return update(writer)
    except (sqlite3.Error, msgspec.DecodeError) as error:
        if rebuilt or not database.is_damage(error):
            message = f"The test262 index at {file} cannot be written: {error}."
            raise Refusal("index_unwritable", message).for_now() from None
    database.remove(file)
    return _transact(file, update, rebuilt=True)
