"""Writing several files, and moving one path, all or not at all.

This is a program: `python transaction.py JOURNALS` takes a transaction on stdin, as JSON. It runs
in a session of its own, so it finishes though the daemon that started it is killed. Should it be
killed too, or the power fail, its journal remains, and the next run undoes what that records
before anything else. Empty input asks for only that. It imports nothing of ours, to start quickly.
"""

import contextlib
import fcntl
import json
import os
import signal
import stat
import sys
from collections.abc import Iterable
from typing import NamedTuple

JOURNAL = "journal.json"
#: The exit status where a path was not as the transaction expected. It is printed.
CHANGED = 3


class Write(NamedTuple):
    """The bytes are held as Latin-1, in which each is one character."""

    path: str
    before: str
    after: str


class Transaction(NamedTuple):
    """Paths are absolute and real. The move comes last."""

    writes: list[Write]
    move: tuple[str, str] | None
    new_folders: list[str]
    """Those that the move needs, outermost first."""


class Changed(Exception):
    """The argument is a path that is no longer as expected."""


def main(journals: str) -> int:
    for name in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(name, signal.SIG_IGN)
    given = sys.stdin.buffer.read()
    os.makedirs(journals, mode=0o700, exist_ok=True)
    fcntl.flock(os.open(journals, os.O_RDONLY), fcntl.LOCK_EX)
    journal = os.path.join(journals, JOURNAL)
    try:
        _recover(journal)
        if given:
            _commit(journal, given)
    except Changed as changed:
        print(changed)
        return CHANGED
    except OSError as error:
        print(f"{error.filename or 'writing'}: {error.strerror}")
        return 1
    return 0


def _commit(journal: str, given: bytes) -> None:
    transaction = _parsed(given)
    writes, move, new_folders = transaction
    _verify(transaction)
    try:
        _stage(journal, given)
        os.replace(_staged(journal), journal)
        _sync([journal])
        for write in writes:
            _stage(write.path, write.after.encode("latin-1"))
        _verify(transaction)
        for write in writes:
            os.replace(_staged(write.path), write.path)
        _sync(write.path for write in writes)
        for folder in new_folders:
            os.mkdir(folder)
        if move:
            os.rename(*move)
            _sync([*move, *new_folders])
    except (OSError, Changed):
        _recover(journal)
        raise
    os.unlink(journal)
    _sync([journal])


def _verify(transaction: Transaction) -> None:
    for path, before, _ in transaction.writes:
        if os.path.realpath(path) != path or _read(path) != before:
            raise Changed(path)
    if transaction.move:
        source, destination = transaction.move
        if os.path.realpath(source) != source or not os.path.exists(source):
            raise Changed(source)
        is_taken = os.path.lexists(destination) and not os.path.samefile(source, destination)
        if is_taken or os.path.realpath(destination) != destination:
            raise Changed(destination)


def _recover(journal: str) -> None:
    """Undo what a journal records. A file that somebody has written since is theirs, and stays."""
    if (recorded := _read(journal)) is None:
        return
    writes, move, new_folders = _parsed(recorded.encode("latin-1"))
    if move and _is_listed(move[1]) and not _is_listed(move[0]):
        os.rename(move[1], move[0])
    for folder in reversed(new_folders):
        with contextlib.suppress(OSError):
            os.rmdir(folder)
    for path, _, _ in writes:
        with contextlib.suppress(OSError):
            os.unlink(_staged(path))
    written = [write for write in writes if _read(write.path) == write.after]
    for path, before, _ in written:
        _stage(path, before.encode("latin-1"))
        os.replace(_staged(path), path)
    _sync(write.path for write in written)
    os.unlink(journal)


def _parsed(data: bytes) -> Transaction:
    writes, move, new_folders = json.loads(data)
    return Transaction([Write(*write) for write in writes], move, new_folders)


def _staged(path: str) -> str:
    folder, name = os.path.split(path)
    return os.path.join(folder, f".{os.fsdecode(os.fsencode(name)[:200])}.groundwire.tmp")


def _stage(path: str, data: bytes) -> None:
    """Put a file's next content beside it, with its mode and, where that is allowed, its owner."""
    with contextlib.suppress(FileNotFoundError):
        os.unlink(_staged(path))
    with open(os.open(_staged(path), os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
        file.write(data)
        file.flush()
        with contextlib.suppress(FileNotFoundError):
            old = os.stat(path)
            with contextlib.suppress(PermissionError):
                os.fchown(file.fileno(), old.st_uid, old.st_gid)
            os.fchmod(file.fileno(), stat.S_IMODE(old.st_mode))
        os.fsync(file.fileno())


def _read(path: str) -> str | None:
    try:
        with open(path, encoding="latin-1", newline="") as file:
            return file.read()
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None


def _is_listed(path: str) -> bool:
    """In these very letters, even where the disk ignores case."""
    folder, name = os.path.split(path)
    return os.path.isdir(folder) and name in os.listdir(folder)


def _sync(paths: Iterable[str]) -> None:
    """Make these names last through a power cut."""
    for folder in set(map(os.path.dirname, paths)):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
