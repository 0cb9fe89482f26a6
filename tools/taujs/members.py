"""The τjs apps of a project: which one a call means, and following them all."""

from collections.abc import Collection
from pathlib import Path

import msgspec

from ...stores.base.refusal import Refusal
from ...stores.base.runtime import Runtime, Store
from ...stores.base.text import nearest, quoted
from ...stores.base.workspace import manifest
from ...stores.taujs.app import App
from ...stores.taujs.apps import find_apps, has_emitted
from ...stores.taujs.view import SUBJECT
from ...watchers.footprint import Reader
from ..call import Call
from ..declaration import Coverage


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
        return App.open(call.runtime, call.session, self.folder, self.subject)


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


async def follow(call: Call) -> Coverage:
    """Start recording each of the project's apps, and bring their events up to date."""
    scopes: list[str] = []
    for member in await Members.of(call):
        app = member.open(call)
        view = await app.look()
        for status in app.status():
            call.cite(status.stamp, view.version)
        scopes.append(app.scope)
    return Coverage(scopes=scopes)
