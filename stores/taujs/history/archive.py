"""Where a project's history lies on disk: a folder under `GROUNDWIRE_HOME` that only its owner
can enter.

    history.sqlite3       the history
    damaged-<time>.*      earlier ones that SQLite could not read, kept until the user erases them
    project               the app's path; its mtime is when the history was last of use
    identity              what shows that a folder is this app's after it has been renamed
    upgrade.*             a lock, and the file that is to replace one from an earlier version
    upgraded              nothing that an earlier version wrote is left here
    paused                a client has turned history off, so no daemon takes it up again
    erased                its mtime is when the user last erased the history
"""

import contextlib
import hashlib
import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import msgspec

from ...base.files import write_atomically

KEPT_DAYS = 14
_DATABASE = "history.sqlite3"


class Archive(msgspec.Struct, frozen=True):
    folder: Path

    @classmethod
    def of(cls, home: Path, app: Path) -> "Archive":
        return cls(home / "history" / hashlib.sha256(os.fsencode(app)).hexdigest()[:16])

    @classmethod
    def all(cls, home: Path) -> Iterator["Archive"]:
        return (cls(path) for path in sorted(home.glob("history/*")) if path.is_dir())

    @property
    def database(self) -> Path:
        return self.folder / _DATABASE

    @property
    def app(self) -> Path | None:
        try:
            return Path(os.fsdecode((self.folder / "project").read_bytes()))
        except OSError:
            return None

    @property
    def identity(self) -> str:
        try:
            return (self.folder / "identity").read_text("utf-8", "replace")
        except OSError:
            return ""

    @property
    def is_stranded(self) -> bool:
        """Whether its app's folder is gone, or has left only a link behind."""
        app = self.app
        return app is not None and not (app.is_dir() and app == Path(os.path.realpath(app)))

    @property
    def paused(self) -> bool:
        return (self.folder / "paused").exists()

    @property
    def dormant(self) -> bool:
        return time.time() - _modified(self.folder / "project") > KEPT_DAYS * 86_400

    @property
    def erased_at(self) -> float:
        return _modified(self.folder / "erased")

    @property
    def damaged(self) -> list[Path]:
        return sorted(self.folder.glob("damaged-*.sqlite3"))

    @property
    def size(self) -> int:
        return sum(path.stat().st_size for path in self.folder.glob("*.sqlite3*"))

    def count_requests(self) -> int | None:
        """None where the database cannot be read."""
        return next(iter(self._column("SELECT count(*) FROM episodes")), None)

    def boots(self) -> list[str]:
        return self._column("SELECT boot FROM boots")

    def _column(self, query: str) -> list[Any]:
        try:
            uri = f"{self.database.as_uri()}?mode=rw"
            with contextlib.closing(sqlite3.connect(uri, uri=True)) as db:
                return [row[0] for row in db.execute(query)]
        except sqlite3.Error:
            return []

    def claim(self, app: Path) -> None:
        """Make the folder and an empty database, if need be, and note that `app` is recorded."""
        for folder in (self.folder.parent.parent, self.folder.parent, self.folder):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # SQLite gives its journal the database's permissions. The file is made without being
        # opened, as closing any descriptor of it would drop every lock that this process has on it.
        with contextlib.suppress(FileExistsError):
            self.database.touch(mode=0o600, exist_ok=False)
        (self.folder / "paused").unlink(missing_ok=True)
        if self.app != app:
            (self.folder / "project").touch(mode=0o600)
            write_atomically(self.folder / "project", os.fsencode(app))

    def identify(self, identity: str) -> None:
        if identity != self.identity:
            (self.folder / "identity").touch(mode=0o600)
            write_atomically(self.folder / "identity", identity.encode(), durable=False)

    def succeed(self, other: "Archive") -> None:
        """Take over what another has beside its records, which have been copied, and remove it."""
        if (erased := other.erased_at) > self.erased_at:
            self.mark_erased()
            os.utime(self.folder / "erased", (erased, erased))
        for path in other.folder.glob("damaged-*"):
            path.rename(self.folder / path.name)
        other._remove(lambda name: name != "erased")

    def note_use(self) -> None:
        with contextlib.suppress(OSError):  # Then nothing is being stored, which `History` reports.
            os.utime(self.folder / "project")

    def pause(self) -> None:
        with contextlib.suppress(OSError):  # Then no daemon can record here either.
            (self.folder / "paused").touch(mode=0o600)

    def expire(self) -> None:
        """Remove a dormant history, all of which is past its age. Damaged files stay."""
        kept = ("damaged-", "erased", "project", "upgraded") if self.damaged else ("erased",)
        self._remove(lambda name: not name.startswith(kept))

    def set_aside(self) -> Path:
        """Move a damaged database out of the way, with its journal, and say where to."""
        name = f"damaged-{time.strftime('%Y%m%dT%H%M%S')}-{os.urandom(2).hex()}.sqlite3"
        for suffix in ("-wal", "-shm", ""):
            with contextlib.suppress(FileNotFoundError):
                (self.folder / f"{_DATABASE}{suffix}").rename(self.folder / f"{name}{suffix}")
        return self.folder / name

    def erase(self) -> None:
        """Remove all that is stored. A process that has it open notices, and starts afresh."""
        self.mark_erased()
        self._remove(lambda name: name != "erased")

    def mark_erased(self) -> None:
        """The server's own files still hold its latest requests. The date keeps those out."""
        self.folder.mkdir(mode=0o700, exist_ok=True)
        (self.folder / "erased").touch(mode=0o600)

    def _remove(self, unwanted: Callable[[str], bool]) -> None:
        # The database goes last, so that no new one can be made beside the old journal.
        for path in sorted(self.folder.iterdir(), key=lambda path: path.name == _DATABASE):
            if unwanted(path.name):
                path.unlink(missing_ok=True)


def _modified(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except OSError:
        return 0
