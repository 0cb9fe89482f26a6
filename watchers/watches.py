"""File events, as hints that something may have changed.

Events are lossy: a recreated directory goes silent, a full queue drops them without a word, and
one odd file name ends a watcher. So every watcher here is supervised, and tells its listeners to
look for themselves whenever it (re)starts or fails.
"""

import os
from collections.abc import Callable, Collection

import anyio
import structlog

from . import platforms
from .flight import Bell, sole

log = structlog.get_logger()

_QUIET_MS = 40
_LONGEST_BURST_MS = 200
_READY_MS = 1000
_RETRY_SECONDS = 5
_POLL_MS = 2000
_FURTHER = "further folders"

Listener = Callable[[set[str] | None], None]
"""Takes the paths that changed, or None where anything may have."""


class Watches:
    """All the watches of a process. Single directories share one watcher, and its two threads.

    It watches each directory apart, or on macOS the few roots that hold them all.
    """

    def __init__(self) -> None:
        self.failures: dict[str, str] = {}
        """Why each broken watcher is broken, by what it watches."""
        self._wanted: dict[Callable[[], None], frozenset[str]] = {}
        self._occupied: dict[Callable[[], None], frozenset[str]] = {}
        self._watched: frozenset[str] = frozenset()
        self._outdated = anyio.CancelScope()
        self._asked = Bell()

    @property
    def count(self) -> int:
        return len(self._watched)

    def want(
        self,
        hint: Callable[[], None],
        directories: Collection[str],
        occupied: Callable[[], Collection[str]] = tuple,
    ) -> None:
        """Call `hint` after events directly in `directories`, in place of those it last wanted.

        A directory that does not exist is awaited at its nearest ancestor that does. `occupied`
        gives those in which something was found, and not only looked for.
        """
        if not directories:
            self._wanted.pop(hint, None)
            self._occupied.pop(hint, None)
        elif platforms.RECURSIVE:
            self._wanted[hint] = platforms.real_paths(_nearest_existing(directories))
            self._occupied[hint] = platforms.real_paths({*occupied()}.intersection(directories))
        else:
            self._wanted[hint] = _nearest_existing(directories)
        if self._to_watch() != self._watched:
            self._outdated.cancel()
            self._asked.ring()

    async def run(self) -> None:
        while True:
            self._watched = self._to_watch()
            if not self._watched:
                await self._asked.wait()
                continue
            with anyio.CancelScope() as self._outdated:
                existing = set(_nearest_existing(self._watched))
                await self._watch(
                    "directories", existing, self._hint, recursive=platforms.RECURSIVE
                )

    async def tree(self, root: str, listener: Listener) -> None:
        """Tell `listener` of events anywhere under `root`, until cancelled."""
        try:
            while True:
                await self._watch(root, {root}, listener, recursive=True)
        finally:
            self.failures.pop(root, None)

    def _to_watch(self) -> frozenset[str]:
        wanted = frozenset[str]().union(*self._wanted.values())
        if not platforms.RECURSIVE:
            return wanted
        occupied = frozenset[str]().union(*self._occupied.values())
        # The folder above a root that has gone would be too much to watch.
        roots = list(filter(os.path.isdir, platforms.covering_roots(wanted, occupied)))
        self.failures.pop(_FURTHER, None)
        if len(roots) > (most := platforms.most_roots()):
            self.failures[_FURTHER] = f"there are {len(roots):,} roots, and room for {most}"
        return frozenset(roots[:most])

    def _hint(self, paths: set[str] | None) -> None:
        touched = None if paths is None else paths | set(map(os.path.dirname, paths))
        for hint, directories in list(self._wanted.items()):
            if touched is None or not touched.isdisjoint(directories):
                hint()

    async def _watch(
        self, name: str, roots: set[str], listener: Listener, *, recursive: bool
    ) -> None:
        """Run one watcher until it has to be replaced."""
        pause = 0.0
        try:
            async with anyio.create_task_group() as tasks:
                stop = anyio.Event()
                tasks.start_soon(_set_when_cancelled, stop)
                await self._listen(name, roots, listener, stop, recursive=recursive)
                tasks.cancel_scope.cancel()
        except* Exception as errors:  # A failure may come in one group with a cancellation.
            cause = sole(errors)
            listener(None)
            # A directory that vanished before its watch began is no fault of the watcher's.
            if isinstance(cause, FileNotFoundError):
                pause = _READY_MS / 1000
            else:
                if name not in self.failures:
                    log.warning("watching failed", watching=name, cause=repr(cause))
                self.failures[name] = str(cause) or type(cause).__name__
                pause = _RETRY_SECONDS
        await anyio.sleep(pause)

    async def _listen(
        self, name: str, roots: set[str], listener: Listener, stop: anyio.Event, *, recursive: bool
    ) -> None:
        import watchfiles  # Not needed for a first answer.

        ready = False
        async for changes in watchfiles.awatch(  # pyright: ignore[reportUnknownMemberType]
            *roots,
            watch_filter=None,
            recursive=recursive,
            step=_QUIET_MS,
            debounce=_LONGEST_BURST_MS,
            rust_timeout=_READY_MS,
            yield_on_timeout=True,
            stop_event=stop,
            force_polling=platforms.needs_polling(roots),
            poll_delay_ms=_POLL_MS,
        ):
            if not ready:
                # The first yield is the only sign that watching has begun.
                ready = True
                self.failures.pop(name, None)
                listener(None)
            elif changes:
                listener({path for _, path in changes})
            if any(change == watchfiles.Change.deleted and p in roots for change, p in changes):
                return


async def _set_when_cancelled(stop: anyio.Event) -> None:
    """The watcher's thread cannot be cancelled; it polls `stop`."""
    try:
        await anyio.sleep_forever()
    finally:
        stop.set()


def _nearest_existing(directories: Collection[str]) -> frozenset[str]:
    """Each directory, or its nearest ancestor that exists. None is looked at twice."""
    seen, pending, existing = set(directories), list(directories), list[str]()
    for directory in pending:  # It grows as the loop goes.
        if os.path.isdir(directory):
            existing.append(directory)
        elif (parent := os.path.dirname(directory)) not in seen:
            seen.add(parent)
            pending.append(parent)
    return frozenset(existing)
