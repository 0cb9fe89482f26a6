"""The parent of every store and background task in a process."""

from collections.abc import AsyncGenerator, Awaitable, Callable, Collection, Hashable, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TypeVar, cast

import anyio
import msgspec
import structlog
from anyio.abc import TaskGroup

from ...watchers.flight import Flight, Flights, sole
from ...watchers.live import Live, Load, Observer
from ...watchers.watches import Watches
from .events import Feed
from .refusal import Refusal
from .settings import Session, Settings
from .stamp import Stamp

log = structlog.get_logger()

T = TypeVar("T")
S = TypeVar("S", bound="Store")


class SourceStatus(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One row of `groundwire status`."""

    stamp: Stamp
    place: str
    """The folder or URL."""
    detail: str = ""
    """A few words: how many clauses, routes or files."""
    reload_ms: float | None = None
    pid: int | None = None
    """The compiler that serves it."""
    problem: str | None = None
    """What is wrong, with its remedy."""


class Store:
    """Something that all the clients of a process share."""

    def status(self) -> Sequence[SourceStatus]:
        """What is known already. This loads nothing."""
        return ()

    def keeps_daemon(self) -> bool:
        """Whether work would be lost if an idle daemon exited now."""
        return False

    def is_wanted(self, projects: Collection[Path]) -> bool:
        """Whether to keep it, now that only these projects have hosts."""
        return True

    async def close(self) -> None:
        """End its background work, since it is no longer wanted."""


class Runtime:
    def __init__(self, tasks: TaskGroup, settings: Settings, *, watching: bool) -> None:
        self.settings = settings
        """The process's own, for the LRU's size. All else comes from the caller's session."""
        self.watching = watching
        """False in a command that answers once and exits."""
        self.watches = Watches()
        self.feed = Feed()
        self.flights = Flights(tasks)
        self.stores: dict[Hashable, Store] = {}
        self.sessions: list[Session] = []
        """The hosts that are attached now, and the projects of `serve --root`."""
        self.attended: dict[Path, float] = {}
        """When each project that is being kept last had a host, or was asked about."""
        self._tasks = tasks

    def store(self, key: Hashable, make: Callable[[], S]) -> S:
        """The store filed under `key`, made on first use. Begin the key with the store's class."""
        if key not in self.stores:
            self.stores[key] = make()
        return cast(S, self.stores[key])

    def attend(self, project: Path) -> None:
        """Keep a project's stores as if a host had been attached to it until now."""
        self.attended[project] = anyio.current_time()

    def release(self, projects: Collection[Path]) -> None:
        """Close the stores that none of these projects wants. A later call makes them anew."""
        for key, store in list(self.stores.items()):
            if not store.is_wanted(projects):
                del self.stores[key]
                self.start(store.close)

    def live(
        self,
        load: Load[T],
        *,
        observer: Observer[T] | None = None,
        watchable: Callable[[str], bool] | None = lambda _: True,
    ) -> Live[T]:
        """A source that is checked on every call, and loaded first by `current()`.

        After that it reloads in the background until closed, watching those of its directories
        that `watchable` accepts. With `watchable=None` it reloads only when asked.
        """
        live = Live(self._tasks, load, lasting=_is_lasting, observer=observer)
        if self.watching and watchable:
            self.start(lambda: live.follow(self.watches, watchable))
        return live

    def flight(self, work: Callable[[], Awaitable[T]]) -> Flight[T]:
        """Start work that callers share and that survives their cancellation: a fetch, say."""
        return Flight(self._tasks, work)

    def start(self, work: Callable[[], Awaitable[object]]) -> None:
        """Run a background task. If it fails, that is logged and the other tasks go on."""
        self._tasks.start_soon(_logging_failure, work)


@asynccontextmanager
async def open_runtime(settings: Settings, *, watching: bool = True) -> AsyncGenerator[Runtime]:
    """Leaving the block cancels every background task, and so ends every child process."""
    try:
        async with anyio.create_task_group() as tasks:
            runtime = Runtime(tasks, settings, watching=watching)
            runtime.start(runtime.watches.run)
            yield runtime
            tasks.cancel_scope.cancel()
    except ExceptionGroup as group:
        raise sole(group) from None


def _is_lasting(error: Exception) -> bool:
    if isinstance(error, Refusal):
        return not error.passing
    if not isinstance(error, OSError):
        log.error("load failed", exc_info=error)
    return False


async def _logging_failure(work: Callable[[], Awaitable[object]]) -> None:
    try:
        await work()
    except Exception:
        log.exception("background task failed")
