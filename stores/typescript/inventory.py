"""All the code that a workspace holds, from which each answer subtracts what it read.

The compiler's process is sent the files that it could read, and accounts for those itself. What it
never could is accounted for here.
"""

import contextlib
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

import anyio.to_thread
from msgspec import Struct

from ...watchers.footprint import Reader
from ...watchers.live import Published
from ..base.project_files import ProjectFiles, read_project_files
from ..base.runtime import Runtime
from .foreign import CHECKABLE, ForeignCode, has_no_extension, is_foreign, parser_for
from .gaps import Gap, gathered

_READABLE = re.compile(
    r"\.([cm]?[jt]sx?|vue|svelte|astro)$|(^|/)(package|[jt]sconfig[^/]*)\.json$", re.DOTALL
)
# A name that is not UTF-8 reaches Python with lone surrogates.
_UNSPELLABLE = re.compile(r"[\\\ud800-\udfff]")
# A larger file with no extension is a binary or data, and no script that somebody wrote.
_COMMAND_BYTES = 2**20


class Sources(Struct, frozen=True):
    """Paths are relative to the top of the workspace."""

    every: tuple[str, ...]
    readable: tuple[str, ...]
    """Scripts, components, configs and manifests."""
    foreign: tuple[str, ...]
    """Files of other formats that can hold code."""
    unspellable: tuple[str, ...]
    unreadable_folders: tuple[str, ...]
    ignored: frozenset[str]
    without_git: bool


class _ForeignFiles:
    """The code in some files that no compiler reads, as it is now."""

    def __init__(self, runtime: Runtime, top: Path) -> None:
        self._top = top
        self._files: Sequence[str] = ()
        self._live = runtime.live(self._load, watchable=None)

    async def current(self, files: Sequence[str]) -> dict[str, ForeignCode]:
        if self._files != files:
            self._files = files
            self._live.invalidate()
        return (await self._live.current()).value if files else {}

    async def _load(self, reader: Reader, _: object) -> dict[str, ForeignCode]:
        files = self._files
        return await anyio.to_thread.run_sync(lambda: {it: self._read(reader, it) for it in files})

    def _read(self, reader: Reader, file: str) -> ForeignCode:
        with contextlib.suppress(OSError):
            if not has_no_extension(file) or (self._top / file).stat().st_size <= _COMMAND_BYTES:
                return reader.derive(self._top / file, parser_for(file))
        return ForeignCode(unreadable=not has_no_extension(file))


class Inventory:
    def __init__(
        self, runtime: Runtime, top: Path, env: Mapping[str, str], on_change: Callable[[], None]
    ) -> None:
        self._top = top
        self._env = env
        self._on_change = on_change
        self._sources = runtime.live(self._list, observer=self._observe, watchable=self._is_own)
        self._foreign = _ForeignFiles(runtime, top)
        # A check needs to look into these few only, and each file costs every call a `stat`.
        self._commands = _ForeignFiles(runtime, top)

    async def current(self) -> Sources:
        published = await self._sources.current()
        if published.problem:
            raise published.problem.with_traceback(None)
        return published.value

    def use(self, env: Mapping[str, str]) -> None:
        """A host that has git must not be served a listing that was made without it."""
        listed = self._sources.published
        if listed and listed.value.without_git and env.get("PATH") != self._env.get("PATH"):
            self._sources.invalidate()
        self._env = env

    def close(self) -> None:
        self._sources.close()

    async def unchecked(self, root: Path, folder: Path) -> list[Gap]:
        """What lies in a folder and is beyond any check, as the latest request found it."""
        foreign = self.latest().foreign
        formats = (
            Gap("file", f"the compiler cannot read {suffix}", [name], 1)
            for name in self._shown(root, foreign, folder)
            if (suffix := os.path.splitext(name)[1]) in CHECKABLE
        )
        read = await self._commands.current(tuple(filter(has_no_extension, foreign)))
        scripts = self._shown(root, [file for file, code in read.items() if code.words], folder)
        cause = "the compiler cannot read a script with no extension"
        commands = (Gap("file", cause, [name], 1) for name in scripts)
        return gathered([*formats, *commands, *self._unreachable(root, folder)])

    async def unsearched(
        self, root: Path, uses: Callable[[ForeignCode], bool], folder: Path | None = None
    ) -> list[Gap]:
        """What is beyond any search and may hold a use, as `uses` judges of foreign code."""
        folder = folder or self._top
        foreign = await self._foreign.current(self.latest().foreign)
        cause = "it is named in code of a format that the compiler cannot read; look there by text"
        named = self._shown(root, [file for file, code in foreign.items() if uses(code)], folder)
        mentions = (Gap("file", cause, [name], 1) for name in named)
        return gathered([*mentions, *self._unreachable(root, folder)])

    def latest(self) -> Sources:
        assert self._sources.published
        return self._sources.published.value

    def _unreachable(self, root: Path, folder: Path) -> Iterator[Gap]:
        sources = self.latest()
        for name in self._shown(root, sources.unspellable, folder):
            cause = "TypeScript cannot read a path with a backslash or bytes that are not UTF-8"
            yield Gap("file", f"{cause}; rename it", [name], 1)
        for name in self._shown(root, sources.unreadable_folders, folder):
            yield Gap("folder", "listing it is not permitted; allow it, or ignore it", [name], 1)
        if root != self._top:
            below = root.relative_to(self._top)
            if not sources.ignored.isdisjoint(map(str, (below, *below.parents))):
                cause = "the workspace's .gitignore hides all that no tsconfig lists here"
                yield Gap("folder", cause, [str(root)], 1)

    def _shown(self, root: Path, files: Sequence[str], folder: Path) -> Iterator[str]:
        for file in files:
            if (path := f"{self._top}/{file}").startswith(f"{folder}/"):
                yield path.removeprefix(f"{root}/")

    async def _list(self, reader: Reader, _: Sources | None) -> Sources:
        return _sort_out(await read_project_files(reader, self._top, self._env))

    def _observe(self, before: Published[Sources] | None, after: Published[Sources]) -> None:
        if before and before.value.readable != after.value.readable:
            self._on_change()

    def _is_own(self, folder: str) -> bool:
        return f"{folder}/".startswith(f"{self._top}/") and "/.git/" not in f"{folder}/"


def _sort_out(listed: ProjectFiles) -> Sources:
    readable = [file for file in listed.files if _READABLE.search(file)]
    return Sources(
        every=listed.files,
        readable=tuple(file for file in readable if not _UNSPELLABLE.search(file)),
        foreign=tuple(filter(is_foreign, listed.files)),
        unspellable=tuple(filter(_UNSPELLABLE.search, readable)),
        unreadable_folders=listed.unreadable,
        ignored=frozenset(listed.ignored),
        without_git=listed.without_git,
    )
