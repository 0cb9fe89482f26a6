"""From a call to an app, and from a reading of the app to a scrubbed and stamped answer."""

import operator
from collections.abc import Callable, Sequence
from typing import Any, Self, TypeVar, cast

import msgspec

from ...stores.base.page import Page
from ...stores.base.refusal import Refusal
from ...stores.base.source import Source
from ...stores.taujs.app import App
from ...stores.taujs.files.records import Episode, LogLine
from ...stores.taujs.privacy.scrub import scrub, scrub_text
from ...stores.taujs.project import ProjectApps
from ...stores.taujs.reading import Reading
from ...stores.taujs.view import View
from ...stores.taujs.waiting import wait_for_write
from ..call import Call
from .common import AboutApp, Prescrubbed

A = TypeVar("A", bound=AboutApp)
T = TypeVar("T")

Build = Callable[[Call, Reading, A], T]
"""Makes an answer, in the app's thread."""


async def sources(call: Call) -> Sequence[Source]:
    """Each of the project's apps, which is recorded from now on."""
    found = await ProjectApps.of(call.runtime, call.session).current()
    return [App.open(call.runtime, call.session, app.folder).known_as(app.subject) for app in found]


class ChosenApp(msgspec.Struct, frozen=True):
    """The app that a call is about, checked against the disk."""

    call: Call
    app: App
    subject: str

    @classmethod
    async def of(cls, call: Call, arguments: AboutApp) -> Self:
        chosen = await ProjectApps.of(call.runtime, call.session).choose(arguments.project)
        app = App.open(call.runtime, call.session, chosen.folder)
        await app.look()
        await wait_for_write(app, lambda view: view.graph_expected)
        return cls(call, app, chosen.subject)

    async def remembered(self, build: Build[A, T], arguments: A) -> T:
        """For an answer that rests on the view alone."""
        key = (build, arguments, self.subject, self.app.view.version)
        return await self.call.remember(key, lambda: self.answer(build, arguments))

    async def answer(self, build: Build[A, T], arguments: A) -> T:
        def run(view: View) -> tuple[Reading, T | Refusal]:
            reading = Reading(view, self.subject)
            try:
                return reading, scrubbed(build(self.call, reading, arguments))
            except Refusal as refusal:
                details = {name: scrubbed(value) for name, value in refusal.details.items()}
                return reading, Refusal(refusal.reason, scrub_text(refusal.message), **details)

        reading, outcome = await self.app.read(run)
        for stamp, version in reading.cited:
            self.call.cite(stamp, version)
        if isinstance(outcome, Refusal):
            raise outcome
        return outcome


async def answer(call: Call, build: Build[A, T], arguments: A) -> T:
    return await (await ChosenApp.of(call, arguments)).remembered(build, arguments)


def scrubbed(value: T) -> T:
    """Graphs and arguments reach an answer as they were written. Requests were scrubbed already."""
    return cast(T, _scrubbed(value))


def _scrubbed(value: Any) -> Any:
    if isinstance(value, str | dict):
        return scrub(value)
    if isinstance(value, list | tuple):
        items = cast(Sequence[Any], value)
        return cast(Any, type(items))(map(_scrubbed, items))
    if isinstance(value, Page):
        page = cast(Page[Any], value)
        return type(page)(map(_scrubbed, page), page.total, page.start, page.has_more)
    if isinstance(value, msgspec.Struct) and not isinstance(value, Episode | LogLine | Prescrubbed):
        before = msgspec.structs.astuple(value)
        after = tuple(map(_scrubbed, before))
        if not all(map(operator.is_, before, after)):
            return type(value)(**dict(zip(value.__struct_fields__, after, strict=True)))
    return value
