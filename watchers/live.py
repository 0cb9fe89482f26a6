"""A snapshot that is never silently stale: the one freshness mechanism.

`Live.current()` sees every write that finished before it was called. It checks the footprint of
the last load and, on a change, waits for a reload that all callers share. A load that fails leaves
the last good value published, with the failure beside it.
"""

import time
from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar

import anyio
import msgspec
from anyio.abc import TaskGroup

from .flight import Flight, sole
from .footprint import Footprint, Reader
from .watches import Watches

T = TypeVar("T")

# Lost events are made up for on a timer: its least period, and the most of a core that it may use.
# Each source has its own, and a daemon with dozens must still idle below one percent.
_PATROL = (2.0, 0.0002)
_UNWATCHED_PATROL = (0.4, 0.001)


class Published(msgspec.Struct, Generic[T], frozen=True):
    """The last good value of a source."""

    value: T
    version: int
    """Counts the good loads."""
    modified: float
    """When the newest file behind `value` was written, in seconds since the epoch."""
    seconds: float
    """How long the load took."""
    problem: Exception | None = None
    """Why `value` is stale: the error of a later load."""


Load = Callable[[Reader, T | None], Awaitable[T]]
"""Builds a value, reading only through the reader. It is given the last good value to reuse."""

Observer = Callable[[Published[T] | None, Published[T]], None]
"""Told what was published before and after each load, before any caller sees the new value."""


class Live(Generic[T]):
    def __init__(
        self,
        tasks: TaskGroup,
        load: Load[T],
        *,
        lasting: Callable[[Exception], bool],
        observer: Observer[T] | None = None,
    ) -> None:
        """`lasting` is asked of each failure whether it stands until the files change."""
        self.published: Published[T] | None = None
        """The outcome of the last load, unchecked. Answers use `current()`."""
        self.problem: Exception | None = None
        self._tasks = tasks
        self._load = load
        self._lasting = lasting
        self._observer = observer
        self._last_good: Footprint | None = None
        self._last_try: Footprint | None = None
        self._watched: Footprint | None = None
        self._due = True
        self._flight: Flight[None] | None = None
        self._hinted = anyio.Event()
        self._following = anyio.CancelScope()

    async def current(self) -> Published[T]:
        """The source as it is now. Raises the load's error where there never was a good value."""
        # A load under way may have read a file before the write that this call must see.
        joined = self._flight
        if joined is not None:
            await joined.wait()
        if self._flight is None and (self._due or self._changed()):
            self._flight = Flight(self._tasks, self._reload)
        if self._flight is not None:
            await self._flight.wait()
        if self.published is None:
            assert self.problem is not None
            raise self.problem.with_traceback(None)
        return self.published

    def invalidate(self) -> None:
        """Load again at the next call, for a cause that no file shows."""
        self._due = True

    def extended(self) -> None:
        """The last load's reader has read more since, and that is to be watched too."""
        self._watched = None
        self._hint()

    def close(self) -> None:
        """Stop following the source. `current()` still works."""
        self._following.cancel()

    async def follow(self, watches: Watches, watchable: Callable[[str], bool]) -> None:
        """Reload in the background after file events, from the first load until `close()`."""
        patrol, _ = _PATROL
        with self._following:
            try:
                while True:
                    with anyio.move_on_after(patrol):
                        await self._hinted.wait()
                    self._hinted = anyio.Event()
                    if self._flight is not None or self._last_try is None:
                        continue
                    began = time.thread_time()
                    if self._changed():
                        self._flight = Flight(self._tasks, self._reload)
                        continue
                    least, share = _UNWATCHED_PATROL if watches.failures else _PATROL
                    patrol = max(least, (time.thread_time() - began) / share)
                    if self._watched is not self._last_try:
                        self._watched = self._last_try
                        directories = list(filter(watchable, self._watched.directories()))
                        watches.want(self._hint, directories, self._watched.occupied)
            finally:
                watches.want(self._hint, ())

    def _hint(self) -> None:
        self._hinted.set()

    def _changed(self) -> bool:
        return self._last_try is None or not self._last_try.holds()

    async def _reload(self) -> None:
        before = self.published
        reader = Reader(self._last_good)
        self._due = False
        began = time.perf_counter()
        try:
            value = await self._load(reader, before.value if before else None)
        except Exception as error:
            self.problem = sole(error)
            self._due |= not self._lasting(self.problem)
            self.published = before and msgspec.structs.replace(before, problem=self.problem)
        else:
            self.problem = None
            self._last_good = reader.footprint
            version = before.version + 1 if before else 1
            seconds = time.perf_counter() - began
            self.published = Published(value, version, reader.footprint.modified(), seconds)
        self._last_try = reader.footprint
        self._flight = None
        self._tasks.start_soon(self._hint_later)
        if self._observer and self.published:
            self._observer(before, self.published)

    async def _hint_later(self) -> None:
        """Look again for writes made during the load, once its callers have their answers."""
        await anyio.sleep(0.02)
        self._hint()
