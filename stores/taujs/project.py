"""The τjs apps of a project, and which of them a call means."""

from collections.abc import Collection
from pathlib import Path

import msgspec

from ...watchers.footprint import Reader
from ..base.refusal import Refusal
from ..base.runtime import Runtime, Store
from ..base.settings import Session
from ..base.text import nearest, quoted
from ..base.workspace import manifest
from .apps import find_apps, has_emitted
from .view import SUBJECT


class ProjectApp(msgspec.Struct, frozen=True):
    folder: Path
    name: str
    """Its path in the project."""
    aliases: tuple[str, ...]
    emitted: bool

    @property
    def subject(self) -> str:
        return SUBJECT if self.name == "." else f"{SUBJECT}/{self.name}"


class ProjectApps(Store):
    """The list of one project's apps, kept fresh."""

    def __init__(self, runtime: Runtime, root: Path) -> None:
        self._root = root
        self._live = runtime.live(self._load, watchable=None)

    @classmethod
    def of(cls, runtime: Runtime, session: Session) -> "ProjectApps":
        root = session.project()
        return runtime.store((cls, root), lambda: cls(runtime, root))

    async def current(self) -> list[ProjectApp]:
        return (await self._live.current()).value

    async def choose(self, asked: str | None) -> ProjectApp:
        """The app that was named; else the only one, or the only one that has ever run."""
        apps = await self.current()
        if asked is None:
            found = apps if len(apps) == 1 else [app for app in apps if app.emitted]
        else:
            name = Path(asked).as_posix()
            found = [a for a in apps if name == a.name] or [a for a in apps if name in a.aliases]
        if len(found) == 1:
            return found[0]
        names = [app.name for app in apps]
        if asked is None or found:
            message = "The project has several τjs apps. Name one with `project`."
            raise Refusal("project_required", message, suggestions=names)
        message = f"The project has no τjs app {quoted(asked)}."
        raise Refusal("unknown_project", message, suggestions=nearest(asked, names) or names)

    def is_wanted(self, projects: Collection[Path]) -> bool:
        return self._root in projects

    async def _load(self, reader: Reader, _: list[ProjectApp] | None) -> list[ProjectApp]:
        return [self._app(reader, app) for app in find_apps(reader, self._root) or [self._root]]

    def _app(self, reader: Reader, app: Path) -> ProjectApp:
        name = app.relative_to(self._root).as_posix() if app.is_relative_to(self._root) else "."
        aliases = (app.name, str(app), str(manifest(reader, app).name or name))
        return ProjectApp(app, name, aliases, has_emitted(reader, app))
