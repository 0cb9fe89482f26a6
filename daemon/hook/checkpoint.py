"""A project's files as they were at one moment, for a check that an edit has overtaken."""

import os
from collections.abc import Mapping
from pathlib import Path

import anyio.to_thread
import msgspec

from ...stores.base.git import git, try_git
from ...stores.base.project_files import list_project_files
from ...stores.base.refusal import Refusal
from ...stores.base.text import decode
from ...stores.base.worktree import read_worktree
from ...watchers.footprint import Reader, read_file, signature

_MOST_BYTES = 32_000_000
_MOST_CHANGED = 200


class Checkpoint(msgspec.Struct, frozen=True):
    """A commit, and the files that differed from it. With no commit, that is every file.

    A file that is absent counts as empty.
    """

    top: Path
    env: Mapping[str, str]
    commit: str | None
    dirty: Mapping[str, bytes]

    @classmethod
    async def take(
        cls, root: Path, env: Mapping[str, str], *, pristine: bool = False
    ) -> "Checkpoint | None":
        """The files as they are, or as they were checked out. None where they are too large."""
        top = top_of(root) or root
        commit, names = await _survey(top, env)
        dirty = await anyio.to_thread.run_sync(_read, top, set[str]() if pristine else names)
        return None if dirty is None else cls(top, env, commit, dirty)

    async def changed(self) -> dict[Path, str] | None:
        """The earlier text of each file that has changed since. None where they are too many."""
        try:
            return await self._changed()
        except Refusal:
            return None

    async def _changed(self) -> dict[Path, str] | None:
        commit, names = await _survey(self.top, self.env)
        names |= self.dirty.keys()
        if commit != self.commit:
            if not (commit and self.commit):
                return None
            options = ("-r", "-z", "--name-only", self.commit, commit)
            listed = await git("diff-tree", *options, cwd=self.top, env=self.env)
            names |= set(filter(None, os.fsdecode(listed).split("\0")))
        if len(names - self.dirty.keys()) > _MOST_CHANGED:
            return None
        now = await anyio.to_thread.run_sync(_read, self.top, names)
        if now is None:
            return None
        then = {name: await self._earlier(name) for name in names}
        return {self.top / name: decode(then[name]) for name in names if then[name] != now[name]}

    async def _earlier(self, name: str) -> bytes:
        if name in self.dirty or self.commit is None:
            return self.dirty.get(name, b"")
        blob = f"{self.commit}:{name}"
        return (await try_git("cat-file", "blob", blob, cwd=self.top, env=self.env)).stdout


def top_of(folder: Path) -> Path | None:
    return next((each for each in (folder, *folder.parents) if signature(each / ".git")), None)


async def _survey(top: Path, env: Mapping[str, str]) -> tuple[str | None, set[str]]:
    state = await read_worktree(Reader(), top, env)
    if state.commit:
        return state.commit, set(state.modified)
    return None, set((await anyio.to_thread.run_sync(list_project_files, Reader(), top)).files)


def _read(top: Path, names: set[str]) -> dict[str, bytes] | None:
    contents: dict[str, bytes] = {}
    room = _MOST_BYTES
    for name in names:
        try:
            # git lists a repository or a worktree inside this one with a final slash.
            is_foreign = name.endswith("/") or (top / name).is_symlink()
            contents[name] = b"" if is_foreign else read_file(top / name)
        except FileNotFoundError:
            contents[name] = b""
        except OSError:
            return None
        room -= len(contents[name])
        if room < 0:
            return None
    return contents
