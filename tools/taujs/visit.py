"""One call's visit to an app: choosing it, waiting on it, and remembering what was worked out.

A view of an app never changes, so an answer is worked out once for each view, in the app's thread,
and a repeated question costs the check for freshness and a lookup.
"""

import time
from collections.abc import Callable, Collection, Hashable
from pathlib import Path
from typing import Any, Self, TypeVar, cast

import anyio
import msgspec

from ...stores.base.refusal import Refusal
from ...stores.base.runtime import Runtime, Store
from ...stores.base.stamp import Stamp
from ...stores.base.text import nearest, quoted
from ...stores.base.workspace import manifest
from ...stores.taujs.app import App
from ...stores.taujs.apps import find_apps, has_emitted
from ...stores.taujs.records import ONE_WRITE
from ...stores.taujs.scrub import scrub, scrubbed
from ...stores.taujs.view import SUBJECT, View
from ...watchers.footprint import Reader
from ..call import Call
from ..declaration import Coverage
from .inquiry import Inquiry
from .shapes import AboutApp

A = TypeVar("A", bound=AboutApp)
S = TypeVar("S", bound=msgspec.Struct)
T = TypeVar("T")

_GLANCE_SECONDS = 0.05


class Member(msgspec.Struct, frozen=True):
    """A τjs app of the project."""

    folder: Path
    name: str
    """Its path in the project."""
    aliases: tuple[str, ...]
    emitted: bool

    @property
    def subject(self) -> str:
        return SUBJECT if self.name == "." else f"{SUBJECT}/{self.name}"

    def open(self, call: Call) -> App:
        settings = call.session.settings
        app = App.of(call.runtime, settings.home, self.folder)
        app.serve(subject=self.subject, recording=settings.history)
        return app


class Members(Store):
    """The τjs apps of one project, kept fresh like any other source."""

    def __init__(self, runtime: Runtime, root: Path) -> None:
        self._root = root
        self._live = runtime.live(self._load, watchable=None)

    @classmethod
    async def of(cls, call: Call) -> list[Member]:
        root = call.session.project()
        members = call.runtime.store((cls, root), lambda: cls(call.runtime, root))
        return (await members._live.current()).value

    def is_wanted(self, projects: Collection[Path]) -> bool:
        return self._root in projects

    async def _load(self, reader: Reader, _: list[Member] | None) -> list[Member]:
        return [self._member(reader, app) for app in find_apps(reader, self._root) or [self._root]]

    def _member(self, reader: Reader, app: Path) -> Member:
        name = app.relative_to(self._root).as_posix() if app.is_relative_to(self._root) else "."
        aliases = (app.name, str(app), str(manifest(reader, app).name or name))
        return Member(app, name, aliases, has_emitted(reader, app))


async def choose(call: Call, asked: str | None) -> Member:
    """The app that was named; else the only one, or the only one that has ever run."""
    members = await Members.of(call)
    if asked is None:
        found = members if len(members) == 1 else [member for member in members if member.emitted]
    else:
        name = Path(asked).as_posix()
        found = [m for m in members if name == m.name] or [m for m in members if name in m.aliases]
    if len(found) == 1:
        return found[0]
    names = [member.name for member in members]
    if asked is None or found:
        message = "The project has several τjs apps. Name one with `project`."
        raise Refusal("project_required", message, suggestions=names)
    message = f"The project has no τjs app {quoted(asked)}."
    raise Refusal("unknown_project", message, suggestions=nearest(asked, names) or names)


class _Worked(msgspec.Struct, frozen=True):
    """What a piece of work gave, and what it did to its call."""

    outcome: object
    stamps: list[Stamp]
    step: int | None
    versions: list[object]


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
        key = (build, arguments, self._call.skip, self._call.session.root)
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
            call = Call(self._call.runtime, self._call.session)
            call.skip = self._call.skip
            try:
                outcome = work(Inquiry(call, view, self._subject))
            except Refusal as refusal:
                details = scrub(msgspec.to_builtins(refusal.details))
                outcome = Refusal(refusal.reason, scrub(refusal.message), **details)
            return view, _Worked(outcome, call.stamps, call.step, call.versions)

        self.view, worked = await self._app.read(run)
        if key is not None:
            self.view.answers.keep(key, worked)
        return worked

    def _replay(self, worked: _Worked) -> Any:
        self._call.stamps += worked.stamps
        self._call.versions += worked.versions
        self._call.step = worked.step
        if isinstance(worked.outcome, Refusal):
            raise worked.outcome.with_traceback(None)
        return worked.outcome


async def answer(call: Call, build: Callable[[Inquiry, A], S], arguments: A) -> S:
    return await (await Visit.begin(call, arguments)).answer(build, arguments)


async def follow(call: Call) -> Coverage:
    """Start recording each of the project's apps, and bring their events up to date."""
    scopes: list[str] = []
    for member in await Members.of(call):
        app = member.open(call)
        view = await app.look()
        for status in app.status():
            call.cite(status.stamp, view.version)
        scopes.append(str(member.folder))
    return Coverage(scopes=scopes)
