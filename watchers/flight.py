"""Work that many callers share, and that outlives any one of them."""

from collections.abc import Awaitable, Callable, Hashable
from typing import Any, Generic, TypeVar

import anyio
from anyio.abc import TaskGroup

T = TypeVar("T")


class Flight(Generic[T]):
    """Runs `work` once, as a child of `tasks`. Everyone who waits gets its result or its error.

    Cancelling a waiter leaves the work running. Whoever starts a flight must look at its outcome.
    """

    _result: T

    def __init__(self, tasks: TaskGroup, work: Callable[[], Awaitable[T]]) -> None:
        self.error: Exception | None = None
        self._landed = anyio.Event()
        tasks.start_soon(self._fly, work)

    @property
    def done(self) -> bool:
        return self._landed.is_set()

    async def wait(self) -> T:
        await self._landed.wait()
        if self.error is not None:
            raise self.error
        return self._result

    async def _fly(self, work: Callable[[], Awaitable[T]]) -> None:
        try:
            self._result = await work()
        except Exception as error:
            self.error = sole(error)
        self._landed.set()


class Flights:
    """Flights by key, so that all who ask for one thing meanwhile share the work. None is kept."""

    def __init__(self, tasks: TaskGroup) -> None:
        self._tasks = tasks
        self._under_way: dict[Hashable, Flight[Any]] = {}

    async def share(self, key: Hashable, work: Callable[[], Awaitable[T]]) -> T:
        async def fly() -> T:
            try:
                return await work()
            finally:
                del self._under_way[key]

        if key not in self._under_way:
            self._under_way[key] = Flight(self._tasks, fly)
        return await self._under_way[key].wait()


def sole(error: Exception) -> Exception:
    """The error itself, where task groups have wrapped it on its way up."""
    while isinstance(error, ExceptionGroup) and len(error.exceptions) == 1:  # pyright: ignore
        error = error.exceptions[0]  # pyright: ignore
    return error  # pyright: ignore


class Bell:
    """Wakes whoever is waiting when it rings. Check the condition, then wait, with no await
    between the two, and no ring is missed."""

    def __init__(self) -> None:
        self._rung = anyio.Event()

    def ring(self) -> None:
        self._rung.set()
        self._rung = anyio.Event()

    async def wait(self) -> None:
        await self._rung.wait()
