"""Long work on a snapshot, such as building an index, without keeping other hosts waiting."""

import time
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, TypeVar

import anyio.lowlevel

from ...stores.base.runtime import Store
from ...stores.base.worker import Worker
from ...stores.specs.snapshot import Build, OverBudget, Snapshot
from ...watchers.flight import Flight
from ..call import Call

T = TypeVar("T")

#: An index is brought up to date on the event loop if no more clauses than this are new to it.
INLINE_CLAUSES = 40
_SLICE_SECONDS = 0.002


class _Builds(Store):
    """The builds under way in a worker, so that concurrent calls share them."""

    def __init__(self) -> None:
        self.flights: dict[tuple[Snapshot, Build[Any]], Flight[Any]] = {}


async def derived(call: Call, snapshot: Snapshot, build: Build[T]) -> T:
    """As `snapshot.derived`, with all but a small build done in a worker."""
    if snapshot.has(build):
        return snapshot.derived(build)
    earlier = snapshot.earlier(build)
    unread = earlier.changes.added + earlier.changes.modified if earlier else snapshot.clauses
    if len(unread) <= INLINE_CLAUSES:
        with suppress(OverBudget):
            snapshot.keep(build, build(snapshot, earlier))
            return snapshot.derived(build)

    flights = call.runtime.store(_Builds, _Builds).flights
    worker = Worker(call.session.settings.home)

    async def work() -> T:
        try:
            snapshot.keep(build, await worker.run(build, snapshot, None))
        finally:
            del flights[snapshot, build]
        return snapshot.derived(build)

    if (snapshot, build) not in flights:
        flights[snapshot, build] = call.runtime.flight(work)
    call.progress("indexing the specification")
    return await flights[snapshot, build].wait()


async def paced(items: Iterable[T]) -> list[T]:
    """Collect items that take work to make, letting other calls run in between."""
    collected: list[T] = []
    pause_at = time.perf_counter() + _SLICE_SECONDS
    for item in items:
        collected.append(item)
        if time.perf_counter() > pause_at:
            await anyio.lowlevel.checkpoint()
            pause_at = time.perf_counter() + _SLICE_SECONDS
    return collected
