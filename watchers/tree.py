"""Hearing of every write under a tree that is too large to check on each call.

`Watches` gives hints, which may be late or lost. A `TreeWatch` can also be asked to `sync`: to pass
on every write that has finished, or else to say why it cannot.
"""

import contextlib
import errno
import os
import sys
from abc import ABC, abstractmethod
from typing import Any

import anyio
import structlog

from .watches import Listener, Watches

log = structlog.get_logger()

_QUIET_SECONDS = 0.04
_PATROL_SECONDS = 2
_RETRY_SECONDS = 5
_COOKIE_SECONDS = 0.25
_COOKIES = 12


class TreeWatch(ABC):
    """The listener is told None when watching begins, and whenever events were lost."""

    def __init__(self, watches: Watches, root: str, listener: Listener) -> None:
        self._watches = watches
        self._root = root
        self._listener = listener

    @property
    def failure(self) -> str | None:
        return self._watches.failures.get(self._root)

    @abstractmethod
    async def run(self) -> None:
        """Tell the listener of events soon after they happen, until cancelled."""

    @abstractmethod
    async def sync(self) -> str | None:
        """Tell the listener of every write that finished before this call, or give the obstacle."""


def watch_tree(watches: Watches, root: str, listener: Listener) -> TreeWatch:
    return (InotifyWatch if sys.platform == "linux" else CookieWatch)(watches, root, listener)


class CookieWatch(TreeWatch):
    """Watchman's way. Events come in order, so once a new file's has come, all earlier have."""

    def __init__(self, watches: Watches, root: str, listener: Listener) -> None:
        super().__init__(watches, root, listener)
        self._prefix = os.path.join(root, ".groundwire-cookie-")
        self._awaited: dict[str, anyio.Event] = {}

    async def run(self) -> None:
        await self._watches.tree(self._root, self._hear)

    async def sync(self) -> str | None:
        for _ in range(_COOKIES):  # One that is made before watching has begun is never heard of.
            if self.failure:
                return self.failure
            cookie = self._prefix + os.urandom(8).hex()
            heard = self._awaited[cookie] = anyio.Event()
            try:
                os.close(os.open(cookie, os.O_CREAT | os.O_EXCL, 0o600))
                os.unlink(cookie)
                with anyio.move_on_after(_COOKIE_SECONDS):
                    await heard.wait()
                    return None
            except OSError as error:
                return f"no file can be made in {self._root}: {error.strerror}"
            finally:
                del self._awaited[cookie]
        return f"no file event came in {_COOKIES * _COOKIE_SECONDS:g} s"

    def _hear(self, paths: set[str] | None) -> None:
        self._listener(paths and {path for path in paths if not path.startswith(self._prefix)})
        for cookie in self._awaited.keys() & (paths or ()):
            self._awaited[cookie].set()


class InotifyWatch(TreeWatch):
    """Linux queues an event before the write returns, so emptying the queue needs no cookie.

    watchfiles cannot do this: it holds events back in batches, and hides a queue's overflow.
    """

    def __init__(self, watches: Watches, root: str, listener: Listener) -> None:
        super().__init__(watches, root, listener)
        self._inotify: Any = None
        self._directories: dict[int, str] = {}
        self._root_watch: int | None = None
        self._turn = anyio.Lock(fast_acquire=True)
        self._retry_at = 0.0

    async def run(self) -> None:
        try:
            while True:
                await self.sync()
                with anyio.move_on_after(_PATROL_SECONDS):  # The root itself may be replaced.
                    await self._wait_for_events()
                await anyio.sleep(_QUIET_SECONDS)
        finally:
            self._close()
            self._watches.failures.pop(self._root, None)

    async def sync(self) -> str | None:
        async with self._turn:
            if anyio.current_time() < self._retry_at:
                return self.failure
            try:
                with anyio.CancelScope(shield=True):  # Events that were read must be told.
                    await self._drain()
            except OSError as error:
                self._fail(error)
            return self.failure

    async def _wait_for_events(self) -> None:
        if self._inotify is None:
            await anyio.sleep_forever()
        else:
            with contextlib.suppress(anyio.ClosedResourceError):
                await anyio.wait_readable(self._inotify.fileno())

    async def _drain(self) -> None:
        inotify = _library()
        self._inotify = self._inotify or inotify.INotify()
        events = self._inotify.read(timeout=0)
        # A directory that is watched already gives the same number again.
        root_watch = self._add(self._root)
        has_overflowed = any(event.mask & inotify.flags.Q_OVERFLOW for event in events)
        if has_overflowed or self.failure or root_watch != self._root_watch:
            self._root_watch = root_watch
            await anyio.to_thread.run_sync(self._add_trees, [self._root])
            self._watches.failures.pop(self._root, None)
            self._listener(None)
            return
        paths: set[str] = set()
        arrived: list[str] = []
        for event in events:
            if event.mask & inotify.flags.IGNORED:
                self._directories.pop(event.wd, None)
            elif event.name and event.wd in self._directories:
                paths.add(path := os.path.join(self._directories[event.wd], event.name))
                if event.mask & inotify.flags.ISDIR:
                    arrived.append(path)
        if arrived:
            await anyio.to_thread.run_sync(self._add_trees, arrived)
        if paths:
            self._listener(paths)

    def _add_trees(self, directories: list[str]) -> None:
        """Each is watched before it is listed, so that nothing made in between is missed."""
        while directories:
            directory = directories.pop()
            if self._add(directory) is not None:
                _, names, _ = next(os.walk(directory), (directory, list[str](), None))
                directories += (os.path.join(directory, name) for name in names)

    def _add(self, directory: str) -> int | None:
        flags = _library().flags
        wanted = flags.MODIFY | flags.ATTRIB | flags.CREATE | flags.DELETE
        # Without MASK_ADD, watching a directory again would replace its watch's mask.
        wanted |= flags.MOVED_FROM | flags.MOVED_TO | flags.ONLYDIR | flags.MASK_ADD
        if directory != self._root:
            wanted |= flags.DONT_FOLLOW
        try:
            number = self._inotify.add_watch(directory, wanted)
        except (FileNotFoundError, NotADirectoryError):
            return None
        self._directories[number] = directory
        return number

    def _fail(self, error: OSError) -> None:
        cause = "OS file watch limit reached" if error.errno == errno.ENOSPC else str(error)
        if not self.failure:
            log.warning("watching failed", watching=self._root, cause=cause)
        self._watches.failures[self._root] = cause
        self._retry_at = anyio.current_time() + _RETRY_SECONDS
        self._close()

    def _close(self) -> None:
        if self._inotify:
            anyio.notify_closing(self._inotify.fileno())
            self._inotify.close()
        self._inotify, self._root_watch, self._directories = None, None, {}


def _library() -> Any:
    import inotify_simple  # pyright: ignore  # It has no types, and only Linux has it.

    return inotify_simple
