"""Waiting for what a dev server has done but not yet written. It writes twice a second."""

import math
import time
from collections.abc import Callable
from typing import TypeVar

import anyio
import msgspec

from ..base.refusal import Refusal
from .app import App
from .files.records import ONE_WRITE, seconds
from .queries.requests import full_id
from .queries.traffic import Filter
from .reading import Reading
from .view import Run, View

T = TypeVar("T")

_GLANCE_SECONDS = 0.05
# Seconds. A request with no episode whose last line is older is not about to get one.
_LONGEST_SILENCE = 30


async def wait_for_write(app: App, expected: Callable[[View], float]) -> None:
    """Wait for a write that is under way, until the time that the latest view gives for it."""
    latest = anyio.current_time() + ONE_WRITE
    while (left := expected(view := app.view) - time.time()) > 0:
        if not await _changed(app, view, min(latest, anyio.current_time() + left)):
            break


async def wait_for_next_write(app: App, boot: str | None) -> None:
    """The failure that a caller has just seen may not be in the files yet."""
    earlier, written = app.view.substrate, time.time() + ONE_WRITE
    if await _probe(app, boot, lambda _, run: run.live):
        await wait_for_write(app, lambda view: written if view.substrate == earlier else 0)


async def wait_for_request(app: App, boot: str | None, asked: str) -> None:
    """Give a request that has only just finished the time to reach the files."""

    def expected_until(_: View, run: Run) -> float:
        request = full_id(run, asked)
        if not run.live or run.traffic.named(request, 1):
            return 0
        lines = run.traffic.lines(request)
        return seconds(lines[-1].at) + _LONGEST_SILENCE if lines else math.inf

    deadline = anyio.current_time() + ONE_WRITE
    while True:
        view = app.view
        is_expected = time.time() < (await _probe(app, boot, expected_until) or 0)
        if not (is_expected and await _changed(app, view, deadline)):
            return


class _Matches(msgspec.Struct, frozen=True):
    """How far the episodes that match a filter have got."""

    boot: str
    total: int
    position: int

    def since(self, earlier: "_Matches") -> int:
        """How many have come to match. With history off, a new one may push an old one out."""
        if self.boot != earlier.boot:
            return self.total
        return max(self.total - earlier.total, int(self.position > earlier.position))


async def wait_for_match(
    app: App, boot: str | None, wanted: Callable[[View, Run], Filter], patience: float
) -> int | None:
    """How many matching requests arrived in time. None where there is no boot to wait on."""

    def matches(view: View, run: Run) -> _Matches:
        chosen = wanted(view, run)
        position = max((filed.position for filed in run.traffic.newest(chosen, 1)), default=0)
        return _Matches(run.id, run.traffic.count(chosen), position)

    deadline, view = anyio.current_time() + patience, app.view
    start = await _probe(app, boot, matches)
    if start is None:
        return None
    while await _changed(app, view, deadline):
        view = app.view
        # While the server restarts there is no boot, and the wait goes on into the next one.
        if (now := await _probe(app, boot, matches)) and (arrived := now.since(start)):
            return arrived
    return 0


async def _probe(app: App, boot: str | None, find: Callable[[View, Run], T]) -> T | None:
    """A refusal is None here. The answer that follows the wait will give it."""
    try:
        return await app.read(lambda view: find(view, Reading(view).run(boot)))
    except Refusal:
        return None


async def _changed(app: App, view: View, deadline: float) -> bool:
    """Wait for a later view than this one. False if there is none by `deadline`."""
    while (left := deadline - anyio.current_time()) > 0:
        if app.view is view:
            with anyio.move_on_after(min(left, _GLANCE_SECONDS)):
                await app.changed.wait()
        if await app.look() is not view:
            return True
    return False
