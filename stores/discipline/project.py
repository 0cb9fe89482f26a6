"""One client's handle on a project: all that a gate reads, runs and writes goes through it."""

import copy
import os
import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from pathlib import Path, PurePosixPath
from typing import TypeVar

from msgspec.structs import replace

from ...watchers.footprint import Reader, read_file
from ..base import children, toml
from ..base.files import inside, locked, write_atomically
from ..base.refusal import Refusal
from ..base.runtime import Runtime
from ..base.settings import Session
from ..base.stamp import Stamp
from ..base.text import clip, quoted
from ..base.workspace import manifest, packages
from ..typescript.store import Oracle
from .conform.scope import ConformScope, read_scope
from .conform.survey import ConformSurvey
from .extraction import Survey
from .formats import from_json, text_of
from .policy import CONFORM_POLICY, SPECMAP_POLICY
from .reports import ProgramOutput, abridged
from .specmap.survey import SpecmapSurvey
from .store import Discipline, LiveSurvey, files_stamp, stamp_of
from .tree import Tree

S = TypeVar("S", bound=Survey)

TIME_LIMIT_SECONDS = 600

# Holds the whole of each program's last output that was too long for an answer.
_LOGS = "target/logs"

# NODE_TEST_CONTEXT would make `node --test` take itself for a test file and run nothing.
_NOT_INHERITED = ("NODE_TEST_CONTEXT", "FORCE_COLOR")
_COLOUR = re.compile(rb"\x1b\[[0-9;]*m")


class Project:
    def __init__(
        self,
        runtime: Runtime,
        session: Session,
        *,
        progress: Callable[[str], None] = lambda _: None,
        output_limit: int = 3000,
    ) -> None:
        self.runtime = runtime
        self.session = session
        self.root = session.project()
        #: The client's root. The project may be one of its packages.
        self.workspace = self.root
        self.progress = progress
        #: Of the sources read so far.
        self.stamp: Stamp = files_stamp()
        self.versions: list[int] = []
        self._output_limit = output_limit

    @property
    def oracle(self) -> Oracle:
        return Oracle.of(self.runtime, self.session)

    @property
    def store(self) -> Discipline:
        oracle = self.oracle
        key = (Discipline, self.root, oracle)
        store = self.runtime.store(key, lambda: Discipline(self.runtime, self.root, oracle))
        store.env = self.session.env
        return store

    def within(self, folder: Path) -> "Project":
        """The project at a folder inside this one."""
        package = copy.copy(self)
        package.root, package.session = folder, replace(self.session, root=folder)
        return package

    def chosen(self, named: str | None) -> "Project":
        """The named folder; else the root, unless only one of its packages has a policy."""
        if named is not None:
            if not (folder := inside(self.root, named)).is_dir():
                raise Refusal("no_such_project", f"{quoted(named)} is not a folder.")
            return self.within(folder)
        if has_adopted(self.root):
            return self
        adopters = list(filter(has_adopted, packages(Reader(), self.root)))
        if len(adopters) > 1:
            names = [str(folder.relative_to(self.root)) for folder in adopters]
            message = "Several packages have adopted the discipline. Name one as `project`."
            raise Refusal("ambiguous_project", message, suggestions=names)
        return self.within(adopters[0]) if adopters else self

    def followed(self) -> list[Discipline]:
        """The stores of the packages that have a policy, and of any folder that a call named."""
        stores = [each for each in self.runtime.stores.values() if isinstance(each, Discipline)]
        named = (each.root for each in stores if each.root.is_relative_to(self.root))
        folders = {*filter(has_adopted, packages(Reader(), self.root)), *named} or {self.root}
        return [self.within(folder).store for folder in sorted(folders)]

    def governing(self, file: str) -> "tuple[Project, str] | None":
        """The nearest project at or above a file that has a policy, and the file's path in it."""
        path = PurePosixPath(file)
        for folder in path.parents:
            if has_adopted(self.root / folder):
                return self.within(inside(self.root, str(folder))), str(path.relative_to(folder))
        return None

    def tree(self) -> Tree:
        """The files as they are now, for reading that is too cheap to keep."""
        return Tree(self.root, env=self.session.env)

    async def scope(self) -> ConformScope:
        return await read_scope(self.tree())

    async def conform(self) -> ConformSurvey:
        return await self._current(self.store.conform)

    async def specmap(self) -> SpecmapSurvey:
        return await self._current(self.store.specmap)

    def relative(self, path: str) -> str:
        return inside(self.root, path).relative_to(self.root).as_posix()

    def read(self, path: str) -> bytes | None:
        try:
            return read_file(inside(self.root, path))
        except FileNotFoundError:
            return None

    def lock(self) -> AbstractAsyncContextManager[None]:
        """Hold this from reading what a write depends on until the write is done."""
        return locked(self.root)

    def write(self, path: str, data: bytes, *, durable: bool = True) -> None:
        """A file that already has these bytes is left alone, so that no watcher wakes."""
        if self.read(path) != data:
            write_atomically(inside(self.root, path), data, durable=durable)

    def edit(self, policy: str, edit: Callable[[toml.Table], None]) -> None:
        self.write(policy, toml.edited(text_of(self.read(policy) or b""), edit).encode())

    def find_program(self, name: str) -> str | None:
        """The project's own, or the one that its workspace hoists. Never one from PATH."""
        for folder in (self.root, *self.root.parents):
            if (path := folder / "node_modules/.bin" / name).exists() and (
                folder.is_relative_to(self.workspace) or self.root in packages(Reader(), folder)
            ):
                return str(path)
        return None

    def program(self, name: str, package: str | None = None) -> str:
        if path := self.find_program(name):
            return path
        recipe = f"npm install --save-dev {package or name}"
        raise Refusal("program_missing", f"The project has no `{name}`. Run `{recipe}`.")

    def script_environment(self) -> dict[str, str]:
        """What npm adds for a package's `test` script. `npx` may not install what is missing."""
        bins = (str(folder / "node_modules/.bin") for folder in (self.root, *self.root.parents))
        package = manifest(Reader(), self.root)
        return {
            "PATH": os.pathsep.join((*bins, self.session.env.get("PATH", os.defpath))),
            "npm_lifecycle_event": "test",
            "npm_package_name": str(package.name or ""),
            "npm_package_version": str(package.version or ""),
            "npm_config_yes": "false",
        }

    async def run(self, argv: Sequence[str], seconds: float) -> ProgramOutput:
        return self.output_of(argv, await self.run_unabridged(argv, seconds))

    async def run_unabridged(
        self, argv: Sequence[str], seconds: float, added: Mapping[str, str] = {}
    ) -> children.Finished:
        inherited = self.session.env.items()
        env = {name: value for name, value in inherited if name not in _NOT_INHERITED}
        env |= added
        done = await children.run(argv, cwd=self.root, env=env, timeout=seconds, keep=1 << 24)
        # Setting NO_COLOR instead would fail the tests of any code that reads it.
        return replace(
            done, stdout=_COLOUR.sub(b"", done.stdout), stderr=_COLOUR.sub(b"", done.stderr)
        )

    def output_of(self, argv: Sequence[str], finished: children.Finished) -> ProgramOutput:
        program = Path(argv[0]).name
        return self.abridge(shlex.join([program, *argv[1:]]), finished, program)

    def abridge(
        self, command: str, finished: children.Finished, name: str | None, *, keep: bool = False
    ) -> ProgramOutput:
        """An output that is cut, or that the caller asks to keep, goes whole to the named log."""
        log = None
        if name and (keep or max(len(finished.stdout), len(finished.stderr)) > self._output_limit):
            log = f"{_LOGS}/{name}.log"
            self.write(log, finished.stdout + finished.stderr, durable=False)
        return abridged(clip(command, 300), finished, self._output_limit, log)

    async def _current(self, survey: LiveSurvey[S]) -> S:
        self.progress("reading the sources")
        published = await survey.current()
        self.stamp = stamp_of(published)
        self.versions.append(published.version)
        return published.value


def has_adopted(folder: Path) -> bool:
    return any(os.path.exists(f"{folder}/{name}") for name in (CONFORM_POLICY, SPECMAP_POLICY))


def check_replaceable(path: Path, key: str) -> None:
    """Refuse to write a report over a file that is not an earlier one, which has this key."""
    data = read_file(path) if path.exists() else b""
    try:
        replaceable = not data.strip() or key in from_json(path.name, data, dict[str, object])
    except Refusal:
        replaceable = False
    if not replaceable:
        message = f"{path} exists and is not such a report. Name another file, or delete it."
        raise Refusal("would_overwrite", message)
