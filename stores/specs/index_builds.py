"""Long work on a snapshot, such as building an index, without keeping other hosts waiting."""

import time
from collections.abc import Iterable
from contextlib import suppress
from typing import TypeVar

import anyio.lowlevel

from ..base.runtime import Runtime
from ..base.worker import Progress, Worker
from .snapshot import Build, OverBudget, Snapshot

T = TypeVar("T")

#: An index is brought up to date on the event loop if no more clauses than this are new to it.
INLINE_CLAUSES = 40
_SLICE_SECONDS = 0.002


async def derived(runtime: Runtime, snapshot: Snapshot, build: Build[T], progress: Progress) -> T:
    """As `snapshot.derived`, with all but a small build done in a worker."""
    if snapshot.has(build):
        return snapshot.derived(build)
    earlier = snapshot.earlier(build)
    unread = earlier.changes.added + earlier.changes.modified if earlier else snapshot.clauses
    if len(unread) <= INLINE_CLAUSES:
        with suppress(OverBudget):
            snapshot.keep(build, build(snapshot, earlier))
            return snapshot.derived(build)

    async def work() -> T:
        snapshot.keep(build, await Worker(runtime.settings.home).run(build, snapshot, None))
        return snapshot.derived(build)

    progress("indexing the specification", None, None)
    return await runtime.flights.share((snapshot, build), work)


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
