"""What a load read from the disk, and whether the disk still looks that way.

A load does all its reading through a `Reader`, which leaves one mark per path. The marks are a
`Footprint`, and checking one costs a `stat` per mark.

A signature is always taken before the content that it vouches for, so a write that races with a
read shows as a change. Timestamps are coarser than writes: two writes in one tick can leave the
same signature. A mark made that soon after a write is *racy*, and is checked by content until the
tick is safely over, as git does for its index.
"""

import errno
import hashlib
import os
import stat
import time
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeVar

MAX_FILE_BYTES = 64 * 1024 * 1024

# Kernels stamp files from a clock that ticks every few milliseconds. File systems that keep whole
# seconds (HFS+, FAT, some network mounts) tick every one or two.
_FINE_TICK_NS = 100_000_000
_COARSE_TICK_NS = 2_100_000_000
_lead_ns = 0

T = TypeVar("T")
StrPath = str | os.PathLike[str]
Kind = Literal["file", "directory", "other"]
Signature = tuple[int, int, int, int, int]
"""Mode, inode, size, mtime and ctime. No program can set ctime, so it betrays a restored mtime."""


class Entry(NamedTuple):
    """A name in a directory. `kind` follows a symlink, and `link` says that it did."""

    name: str
    kind: Kind
    link: bool


def signature(path: StrPath) -> Signature | None:
    try:
        found = os.stat(path)
    except (OSError, ValueError):
        return None
    return (found.st_mode, found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns)


def _is_absent(path: str) -> bool:
    """As `signature(path) is None`, without the cost of an exception."""
    return "\0" in path or not os.access(path, os.F_OK)


def is_racy(seen: Signature | None, at_ns: int) -> bool:
    """Whether a write after `at_ns` could leave the signature `seen` as it is."""
    if seen is None:
        return False
    ctime = seen[4]
    tick = _FINE_TICK_NS if ctime % 1_000_000_000 else _COARSE_TICK_NS
    return at_ns - _by_our_clock(ctime) < tick


def _by_our_clock(ctime: int) -> int:
    """The latest time at which a file can have been written.

    A ctime lies ahead after our clock is set back, or where a file server's runs fast. Taken as it
    is, it would stay racy until then. The greatest lead yet seen is at most the true one.
    """
    global _lead_ns
    ahead = ctime - time.time_ns()
    if ahead <= 0:
        return ctime
    _lead_ns = max(_lead_ns, ahead)
    return ctime - _lead_ns


def _signature_above(path: str) -> Signature | None:
    """The signature of the nearest directory above a missing path, which its removal changed."""
    path = os.path.realpath(path)
    while (seen := signature(path := os.path.dirname(path))) is None:
        pass
    return seen


def read_file(path: StrPath) -> bytes:
    """A regular file's bytes. A pipe, a device or an oversized file is an `OSError`, at once."""
    with open(path, "rb", buffering=0, opener=_without_blocking) as file:
        found = os.fstat(file.fileno())
        if not stat.S_ISREG(found.st_mode):
            raise OSError(errno.EINVAL, "not a regular file", os.fspath(path))
        if found.st_size > MAX_FILE_BYTES:
            raise OSError(errno.EFBIG, "over the limit of 64 MB for a source file", os.fspath(path))
        return file.readall()


def _without_blocking(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NONBLOCK)


def _digest(data: bytes) -> bytes:
    return hashlib.sha1(data, usedforsecurity=False).digest()


def _digest_of(path: str) -> bytes | None:
    try:
        return _digest(read_file(path))
    except OSError:
        return None


def _kind(seen: Signature | None) -> Kind | None:
    if seen is None:
        return None
    return "file" if stat.S_ISREG(seen[0]) else "directory" if stat.S_ISDIR(seen[0]) else "other"


def _entries(path: str) -> tuple[Entry, ...]:
    try:
        with os.scandir(path) as found:
            return tuple(
                sorted(Entry(item.name, _entry_kind(item), item.is_symlink()) for item in found)
            )
    except (FileNotFoundError, NotADirectoryError):
        return ()


def _entry_kind(item: os.DirEntry[str]) -> Kind:
    try:
        return "file" if item.is_file() else "directory" if item.is_dir() else "other"
    except OSError:  # A loop of symlinks.
        return "other"


class _Content:
    """The load depends on a file's bytes, or on there being no such file."""

    __slots__ = ("derived", "racy_digest", "seen")

    def __init__(self, seen: Signature | None, racy_digest: bytes | None = None) -> None:
        self.seen = seen
        self.racy_digest = racy_digest
        self.derived: dict[object, Any] = {}

    def holds(self, path: str) -> bool:
        if self.seen is None:
            return _is_absent(path)
        if signature(path) != self.seen:
            return False
        if self.racy_digest is not None:
            settled = not is_racy(self.seen, time.time_ns())
            if _digest_of(path) != self.racy_digest:
                return False
            if settled:
                self.racy_digest = None
        return True


class _Listing:
    """The load depends on the names in a directory. A file that came and went is no change."""

    __slots__ = ("entries", "racy", "seen")

    def __init__(self, path: str) -> None:
        now = time.time_ns()
        self.seen = signature(path)
        self.racy = is_racy(self.seen, now)
        self.entries: tuple[Entry, ...] | None = None

    def holds(self, path: str) -> bool:
        if not self.racy and signature(path) == self.seen:
            return True
        again = _Listing(path)
        try:
            again.entries = _entries(path)
        except OSError:
            again.entries = None
        if again.entries != self.entries:
            return False
        self.seen, self.racy = again.seen, again.racy
        return True


class _Presence:
    """The load depends only on what kind of thing is there, if anything."""

    __slots__ = ("kind",)

    def __init__(self, kind: Kind | None) -> None:
        self.kind: Kind | None = kind

    def holds(self, path: str) -> bool:
        return _is_absent(path) if self.kind is None else _kind(signature(path)) == self.kind


# No file has this signature, so a mark that carries it counts as changed.
_DOUBTED: Signature = (0, 0, 0, 0, 0)


class Footprint:
    """The marks of one load. It can be pickled, so that a worker can send its own back."""

    def __init__(self) -> None:
        self.contents: dict[str, _Content] = {}
        self.listings: dict[str, _Listing] = {}
        self.presences: dict[str, _Presence] = {}

    def changes(self) -> Iterator[str]:
        """The paths that no longer look as they did."""
        for marks in (self.contents, self.listings, self.presences):
            for path, mark in marks.items():
                if not mark.holds(path):
                    yield path

    def holds(self) -> bool:
        return next(self.changes(), None) is None

    def directories(self) -> set[str]:
        """The directories in which a change would show as a file event."""
        return {*map(os.path.dirname, (*self.contents, *self.presences)), *self.listings}

    def occupied(self) -> set[str]:
        """Those of its directories in which something was found, and not only looked for."""
        read = (path for path, mark in self.contents.items() if mark.seen)
        found = (path for path, mark in self.presences.items() if mark.kind)
        listed = (path for path, mark in self.listings.items() if mark.seen)
        return {*map(os.path.dirname, (*read, *found)), *listed}

    def modified(self) -> float:
        """When the newest of the files was written, in seconds since the epoch, or else now."""
        times = [mark.seen[3] for mark in self.contents.values() if mark.seen]
        return max(times, default=0) / 1e9 or time.time()


class Reader:
    """Reads the disk for one load, and records what it saw. Paths must be absolute.

    The first sight of a path is the one kept, so a path that changes between two reads of one
    load counts as changed. `previous` is the footprint of the last load that succeeded.
    """

    def __init__(self, previous: Footprint | None = None) -> None:
        self.footprint = Footprint()
        self._previous = previous or Footprint()

    @cached_property
    def changed(self) -> frozenset[str]:
        """The paths that changed since the last good load."""
        return frozenset(self._previous.changes())

    def read(self, path: StrPath) -> bytes:
        """A file's bytes. Failing to read it is recorded too, so its arrival is a change."""
        path = os.fspath(path)
        now = time.time_ns()
        mark = _Content(signature(path))
        self.footprint.contents.setdefault(path, mark)
        data = read_file(path)
        if is_racy(mark.seen, now):
            mark.racy_digest = _digest(data)
        return data

    def derive(self, path: StrPath, parse: Callable[[bytes], T]) -> T:
        """`parse(read(path))`, or the last load's result where the file has not changed.

        Results are filed under `parse`, so it must be the same function from load to load.
        """
        path = os.fspath(path)
        contents = self.footprint.contents
        if path not in contents and (old := self._previous.contents.get(path)) and old.holds(path):
            contents[path] = old
        if path not in contents or parse not in contents[path].derived:
            result = parse(self.read(path))
            contents[path].derived[parse] = result
        return contents[path].derived[parse]

    def note(self, path: StrPath) -> Signature | None:
        """Depend on a file that something else is about to read."""
        path = os.fspath(path)
        now = time.time_ns()
        seen = signature(path)
        mark = _Content(seen, _digest_of(path) if is_racy(seen, now) else None)
        return self.footprint.contents.setdefault(path, mark).seen

    def kind(self, path: StrPath) -> Kind | None:
        """What is at a path, following symlinks; None where nothing is."""
        path = os.fspath(path)
        return self.footprint.presences.setdefault(path, _Presence(_kind(signature(path)))).kind

    def listing(self, path: StrPath) -> tuple[Entry, ...]:
        """A directory's entries, sorted by name; none where it does not exist."""
        path = os.fspath(path)
        mark = _Listing(path)
        self.footprint.listings.setdefault(path, mark)
        mark.entries = _entries(path)
        return mark.entries

    def adopt(
        self,
        since_ns: int,
        *,
        read: Iterable[str] = (),
        listed: Iterable[str] = (),
        found: Iterable[tuple[str, Kind | None]] = (),
    ) -> None:
        """Depend on what another process read, listed and found, at some time after `since_ns`.

        A path written around or after that time may differ from what the process saw, and counts
        as changed at the next check.
        """
        for path in read:
            seen = signature(path)
            doubted = is_racy(seen or _signature_above(path), since_ns)
            self.footprint.contents.setdefault(path, _Content(_DOUBTED if doubted else seen))
        for path in listed:
            if path not in self.footprint.listings:
                self.listing(path)
                if is_racy(self.footprint.listings[path].seen, since_ns):
                    self.footprint.listings[path].seen = _DOUBTED
                    self.footprint.listings[path].entries = None
        for path, kind in found:
            self.footprint.presences.setdefault(path, _Presence(kind))

    def include(self, other: Footprint, *, without: frozenset[str] = frozenset()) -> None:
        """Depend on what another reader read: a worker's, say."""
        pairs: list[tuple[dict[str, Any], dict[str, Any]]] = [
            (self.footprint.contents, other.contents),
            (self.footprint.listings, other.listings),
            (self.footprint.presences, other.presences),
        ]
        for ours, theirs in pairs:
            for path, mark in theirs.items():
                if path not in without:
                    ours.setdefault(path, mark)

    def carry(self) -> None:
        """Go on depending on all that the last good load read, but for what is in `changed`."""
        self.include(self._previous, without=self.changed)
