"""One call's visit to an app: waiting on it, and remembering what was worked out.

A view of an app never changes, so an answer is worked out once for each view, in the app's thread,
and a repeated question costs the check for freshness and a lookup.
"""

import time
from collections.abc import Callable, Hashable
from typing import Any, Self, TypeVar, cast

import anyio
import msgspec

from ...stores.base.refusal import Refusal
from ...stores.base.stamp import Stamp
from ...stores.taujs.app import App
from ...stores.taujs.files.records import ONE_WRITE
from ...stores.taujs.privacy.scrub import scrub, scrubbed
from ...stores.taujs.view import View
from ..call import Call
from .inquiry import Inquiry
from .members import choose
from .shapes import AboutApp

A = TypeVar("A", bound=AboutApp)
S = TypeVar("S", bound=msgspec.Struct)
T = TypeVar("T")

_GLANCE_SECONDS = 0.05


class _Worked(msgspec.Struct, frozen=True):
    """What a piece of work gave, and what it did to its call."""

    outcome: object
    stamps: list[Stamp]
    more: bool
    versions: list[Hashable]


class Visit:
    __slots__ = ("_app", "_call", "_subject", "view")

    def __init__(self, call: Call, subject: str, app: App, view: View) -> None:
        self.view = view
        self._call = call
        self._subject = subject
        self._app = app

    @classmethod
    async def begin(cls, call: Call, arguments: AboutApp) -> Self:
        member = await choose(call, arguments.project)
        app = member.open(call)
        visit = cls(call, member.subject, app, await app.look())
        await visit.wait_until(lambda view: view.graph_expected)
        return visit

    async def answer(self, build: Callable[[Inquiry, A], S], arguments: A) -> S:
        """`build`'s answer, scrubbed."""
        key = (build, arguments, self._call.page_number, self._call.session.root)
        return self._replay(await self._work(key, lambda i: scrubbed(build(i, arguments))))

    async def once(self, build: Callable[[Inquiry, A], S], arguments: A) -> S:
        """For work that reads other files, and so cannot be remembered. It scrubs its answer."""
        return self._replay(await self._work(None, lambda i: build(i, arguments)))

    async def peek(self, probe: Callable[[Inquiry, A], T], arguments: A) -> T | None:
        """Find something out with no trace in the answer. A refusal is None."""
        outcome = (await self._work((probe, arguments), lambda i: probe(i, arguments))).outcome
        return None if isinstance(outcome, Refusal) else cast(T, outcome)

    async def wait(self, deadline: float) -> bool:
        """Move on to the app's next view. False if there is none by `deadline`."""
        while (left := deadline - anyio.current_time()) > 0:
            with anyio.move_on_after(min(left, _GLANCE_SECONDS)):
                await self._app.changed.wait()
            earlier, self.view = self.view, await self._app.look()
            if self.view is not earlier:
                return True
        return False

    async def wait_until(self, expected: Callable[[View], float]) -> None:
        """Wait for a write that is under way, until the time that the view gives for it."""
        latest = anyio.current_time() + ONE_WRITE
        while (left := expected(self.view) - time.time()) > 0:
            if not await self.wait(min(latest, anyio.current_time() + left)):
                break

    async def _work(self, key: Hashable, work: Callable[[Inquiry], object]) -> _Worked:
        if known := self.view.answers.get(key):
            return cast(_Worked, known)

        def run(view: View) -> tuple[View, _Worked]:
            call = Call(self._call.runtime, self._call.session, self._call.page_number)
            try:
                outcome = work(Inquiry(call, view, self._subject))
            except Refusal as refusal:
                details = scrub(msgspec.to_builtins(refusal.details))
                outcome = Refusal(refusal.reason, scrub(refusal.message), **details)
            return view, _Worked(outcome, call.stamps, call.more, call.versions)

        self.view, worked = await self._app.read(run)
        if key is not None:
            self.view.answers.keep(key, worked)
        return worked

    def _replay(self, worked: _Worked) -> Any:
        self._call.stamps += worked.stamps
        self._call.versions += worked.versions
        self._call.more = worked.more
        if isinstance(worked.outcome, Refusal):
            raise worked.outcome.with_traceback(None)
        return worked.outcome


async def answer(call: Call, build: Callable[[Inquiry, A], S], arguments: A) -> S:
    return await (await Visit.begin(call, arguments)).answer(build, arguments)
