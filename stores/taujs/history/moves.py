"""Following an app whose folder has been renamed or moved.

A history is filed under its app's path. One whose folder is gone belongs to the app that has the
files of one of its boots, or that has the same package name in the very same directory.
"""

import contextlib
import sqlite3
from pathlib import Path

import structlog

from ....watchers.footprint import Reader
from ...base.workspace import manifest
from ..files.substrate import SubstrateReader
from .archive import Archive
from .schema import SCHEMA_VERSION, TABLES
from .upgrade import upgrade

log = structlog.get_logger()


def predecessors(home: Path, app: Path) -> list[Archive]:
    """The histories that were recorded while the app had another path."""
    stranded = [old for old in Archive.all(home) if old.is_stranded and old.app != app]
    if not stranded:
        return []
    identity = _identity(app)
    folders = SubstrateReader(app).read(Reader())[0].folders
    boots = {boot for folder in folders for boot in (folder.boot_id, *folder.boot_ids)}
    return [
        old
        for old in stranded
        if (identity and old.identity == identity) or not boots.isdisjoint(old.boots())
    ]


def absorb_predecessors(db: sqlite3.Connection, archive: Archive, app: Path) -> None:
    """Move their records into `archive`, whose file is `saved` in `db`.

    Each is removed only once it has been copied, and copying twice adds nothing.
    """
    archive.identify(_identity(app))
    for old in predecessors(archive.folder.parent.parent, app):
        try:
            upgrade(old)
            if not old.database.exists() or _copy(db, old):
                archive.succeed(old)
        except (OSError, sqlite3.Error) as error:
            log.warning("history left at its old path", path=str(old.folder), cause=repr(error))


def _copy(db: sqlite3.Connection, old: Archive) -> bool:
    db.execute("ATTACH ? AS old", [f"{old.database.as_uri()}?mode=rw"])
    try:
        if db.execute("PRAGMA old.user_version").fetchone()[0] != SCHEMA_VERSION:
            return False
        with db:
            db.execute("BEGIN IMMEDIATE")
            for name in TABLES:
                db.execute(f"INSERT OR IGNORE INTO saved.{name} SELECT * FROM old.{name}")
        db.execute("PRAGMA saved.wal_checkpoint")  # To the disk, before the other copy goes.
        return True
    finally:
        db.execute("DETACH old")


def _identity(app: Path) -> str:
    """Empty for an app with no name, since a deleted directory's inode is soon used again."""
    name = manifest(Reader(), app).name
    with contextlib.suppress(OSError):
        if isinstance(name, str):
            found = app.stat()
            return f"{found.st_dev} {found.st_ino} {name}"
    return ""
