"""Where a project says that it runs: `engines` in its package.json, and its browserslist."""

import functools
import os
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path

import msgspec

from ...watchers.footprint import Footprint, Reader
from ...watchers.live import Live
from ..base.children import run
from ..base.node import find_node
from ..base.refusal import Refusal
from ..base.repository import lies_in
from ..base.runtime import Runtime, Store
from ..base.settings import Session
from ..base.text import clip, decode, quoted
from ..base.workspace import packages, workspace_top
from .targets import Targets, of_browserslist, of_names, of_range
from .versions import spans_of

_SCRIPT = Path(__file__).with_name("browserslist.mjs")
_SECONDS = 30
_CONFIGS = (".browserslistrc", "browserslist")
# pnpm keeps the packages that a project did not name itself in the second.
_HOMES = ("node_modules/browserslist", "node_modules/.pnpm/node_modules/browserslist")
_HOW = 'such as "node 18" or "safari 15.4, chrome >= 100"'


class _Manifest(msgspec.Struct, frozen=True):
    engines: dict[str, object] | list[object] | str | None = None
    browserslist: object = None


class _Reply(msgspec.Struct, frozen=True):
    read: list[str]
    browsers: list[str] = []
    error: str | None = None


class _Own(msgspec.Struct, frozen=True):
    """What one folder declares."""

    engines: Targets
    browsers: Targets


class _Members(msgspec.Struct, frozen=True):
    top: Path
    declare: bool
    """Whether the root, a folder above it or a package in it declares a target."""


class DeclaredTargets(Store):
    """A folder has the nearest `engines`, and the nearest browserslist, within its workspace."""

    def __init__(self, runtime: Runtime, root: Path) -> None:
        self.on_change: Callable[[], None] = lambda: None
        self.changes = 0
        self._runtime = runtime
        self._root = root
        self._env: Mapping[str, str] = {}
        self._folders: dict[Path, Live[_Own]] = {}
        self._members = runtime.live(self._survey, watchable=None)
        self._asked: tuple[Sequence[str], Footprint, Targets] | None = None

    @classmethod
    def of(cls, runtime: Runtime, session: Session) -> "DeclaredTargets":
        root, env = session.project(), session.env
        steering = {it for it in env.items() if it[0].startswith(("BROWSERSLIST", "NODE_ENV"))}
        store = runtime.store((cls, root, frozenset(steering)), lambda: cls(runtime, root))
        store._env = env
        return store

    async def exist(self) -> bool:
        """Whether there are any. This runs nothing."""
        return (await self._members.current()).value.declare

    async def at(self, folder: Path) -> Targets:
        return (await self.at_each([folder]))[folder]

    async def at_each(self, folders: Collection[Path]) -> dict[Path, Targets]:
        top = (await self._members.current()).value.top
        chains = {folder: _up_to(top, folder) for folder in folders}
        own = {it: await self._own(it) for it in {it for chain in chains.values() for it in chain}}

        def nearest(chain: Sequence[Path]) -> Targets:
            engines = (own[it].engines for it in chain if own[it].engines.is_declared)
            browsers = (own[it].browsers for it in chain if own[it].browsers.is_declared)
            return next(engines, Targets()) + next(browsers, Targets())

        return {folder: nearest(chain) for folder, chain in chains.items()}

    async def given(self, texts: Sequence[str]) -> Targets:
        """A caller's: runtimes with their versions, or else a query for browserslist."""
        if named := of_names(texts):
            return named
        if self._asked is None or self._asked[0] != texts or not self._asked[1].holds():
            reader = Reader()
            found = await self._ask_browserslist(reader, self._root, texts)
            self._asked = texts, reader.footprint, found
        found = self._asked[2]
        if not found.runtimes:
            raise unknown_targets(texts, " ".join(found.problems))
        return found

    def is_wanted(self, projects: Collection[Path]) -> bool:
        return lies_in(self._root, projects)

    async def close(self) -> None:
        for live in self._folders.values():
            live.close()

    async def _survey(self, reader: Reader, _: _Members | None) -> _Members:
        top = workspace_top(reader, self._root)
        folders = [*_up_to(top, self._root), *packages(reader, self._root)[1:]]
        declare = any(
            self._engines(reader, it).is_declared or self._config(reader, it) for it in folders
        )
        return _Members(top, declare)

    async def _own(self, folder: Path) -> _Own:
        if folder not in self._folders:
            self._folders[folder] = self._runtime.live(
                functools.partial(self._load, folder),
                observer=lambda before, _: self._stir() if before else None,
                watchable=lambda it: it == str(folder),
            )
        published = await self._folders[folder].current()
        if published.problem:
            raise published.problem.with_traceback(None)
        return published.value

    def _stir(self) -> None:
        self.changes += 1
        self.on_change()

    async def _load(self, folder: Path, reader: Reader, _: _Own | None) -> _Own:
        browsers = Targets()
        if config := self._config(reader, folder):
            found = await self._ask_browserslist(reader, folder, ())
            browsers = msgspec.structs.replace(found, origins=(config,))
        return _Own(self._engines(reader, folder), browsers)

    def _engines(self, reader: Reader, folder: Path) -> Targets:
        file = self._shown(folder / "package.json")
        manifest = _manifest(reader, folder)
        if manifest is None:
            return Targets(problems=(f"{file} does not parse, so its targets are not known.",))
        found = Targets()
        for name in ("node", "deno", "bun") if isinstance(manifest.engines, dict) else ():
            assert isinstance(manifest.engines, dict)
            versions = str(manifest.engines.get(name, "*"))
            if target := of_range(name, versions):
                found += Targets((target,), (file,))
            elif not spans_of(versions):
                problem = f"engines.{name} in {file}, {quoted(versions)}, names no version."
                found += Targets(problems=(problem,))
        return found

    def _config(self, reader: Reader, folder: Path) -> str | None:
        """What gives this folder a browserslist of its own."""
        if folder == self._root:
            for variable in ("BROWSERSLIST", "BROWSERSLIST_CONFIG"):
                if self._env.get(variable):
                    return f"${variable}"
        files = [name for name in _CONFIGS if reader.note(folder / name)]
        files = [name for name in files if reader.kind(folder / name) == "file"]
        if (manifest := _manifest(reader, folder)) and manifest.browserslist:
            files.append("package.json")
        return self._shown(folder / files[0]) if files else None

    async def _ask_browserslist(
        self, reader: Reader, folder: Path, queries: Sequence[str]
    ) -> Targets:
        homes = (above / home for above in (folder, *folder.parents) for home in _HOMES)
        home = next((it for it in homes if reader.note(it / "package.json")), None)
        if home is None:
            problem = "The browserslist package is not installed, so its browsers are not known."
            return Targets(problems=(problem,))
        for above in _up_to(self._root, folder):
            reader.note(above / "browserslist-stats.json")
        for variable in ("BROWSERSLIST_CONFIG", "BROWSERSLIST_STATS"):
            if file := self._env.get(variable):
                reader.note(folder / file)
        env = {**self._env, "BROWSERSLIST_IGNORE_OLD_DATA": "1"}
        argv = [find_node(env), _SCRIPT, home, *(query.replace("\0", "") for query in queries)]
        finished = await run(argv, cwd=folder, env=env, timeout=_SECONDS)
        try:
            reply = msgspec.json.decode(finished.stdout.rpartition(b"\n")[2], type=_Reply)
        except msgspec.DecodeError:
            cause = "it ran out of time" if finished.timed_out else decode(finished.stderr)[-300:]
            message = f"The project's browserslist gave no answer: {clip(cause.strip(), 300)}"
            raise Refusal("browserslist_failed", message).for_now() from None
        for file in reply.read:
            reader.note(file)
        if reply.error is not None:
            reader.listing(folder / "node_modules")  # It may be a shared config that is missing.
            return Targets(problems=(f"browserslist failed: {clip(reply.error, 300)}",))
        return of_browserslist(reply.browsers)

    def _shown(self, path: Path) -> str:
        return os.path.relpath(path, self._root)


def unknown_targets(texts: Sequence[str], cause: str = "") -> Refusal:
    message = (
        f"{quoted(', '.join(texts))} is no list of runtimes with their oldest versions, {_HOW}. "
        + (cause and f"Nor does it work as a browserslist query. {cause}")
    )
    return Refusal("invalid_argument", message.strip())


def no_targets(problems: Sequence[str]) -> Refusal:
    cause = " ".join(problems) or "The project declares no `engines.node` and no browserslist."
    return Refusal("no_targets", f"{cause} Nothing was checked. Pass `targets`, {_HOW}.")


def _up_to(top: Path, folder: Path) -> list[Path]:
    return [folder, *(above for above in folder.parents if above.is_relative_to(top))]


def _manifest(reader: Reader, folder: Path) -> _Manifest | None:
    """None where it is broken."""
    try:
        return msgspec.json.decode(decode(reader.read(folder / "package.json")), type=_Manifest)
    except (FileNotFoundError, NotADirectoryError):
        return _Manifest()
    except (OSError, msgspec.DecodeError, RecursionError):
        return None
