"""Where a git checkout stands: its commit, and the files that differ from it."""

import os
import time
from collections.abc import Mapping
from pathlib import Path

import msgspec

from ...watchers.footprint import Reader
from .git import try_git
from .refusal import Refusal


class Worktree(msgspec.Struct, frozen=True):
    commit: str | None
    """None for a plain folder, for a repository with no commit, and where git fails."""
    modified: frozenset[str]
    """Changed, deleted and untracked files, relative to the checkout."""
    as_of_ns: int
    """A file written after this may be missing from `modified`."""

    @property
    def revision(self) -> str | None:
        return self.commit and self.commit[:12]

    @property
    def dirty(self) -> bool | None:
        return bool(self.modified) if self.commit else None


def depend_on_head(reader: Reader, checkout: Path) -> bool:
    """Make a load depend on git's HEAD and index. False where `checkout` is no repository's top."""
    folder = checkout / ".git"
    if reader.kind(folder) is None:
        return False
    if pointer := _pointer(reader, folder, "gitdir:"):  # A linked worktree or a submodule.
        folder = checkout / pointer
    common = folder / (_pointer(reader, folder / "commondir") or ".")
    if branch := _pointer(reader, folder / "HEAD", "ref:"):
        reader.note(common / branch)
    for path in ("HEAD", "index", "reftable/tables.list"):
        reader.note(folder / path)
    for path in ("packed-refs", "reftable/tables.list"):
        reader.note(common / path)
    return True


def _pointer(reader: Reader, path: Path, prefix: str = "") -> str | None:
    text = os.fsdecode(reader.read(path)) if reader.kind(path) == "file" else ""
    return text.removeprefix(prefix).strip() if text.startswith(prefix) else None


async def read_worktree(reader: Reader, checkout: Path, env: Mapping[str, str]) -> Worktree:
    began = time.time_ns()
    unknown = Worktree(None, frozenset(), began)
    if not depend_on_head(reader, checkout):
        return unknown
    options = ("--porcelain=v2", "--branch", "--no-renames", "--untracked-files=all", "-z")
    try:
        # Naming the folder keeps git from climbing to an outer repository if this one is broken.
        status = await try_git("--git-dir=.git", "status", *options, cwd=checkout, env=env)
    except Refusal:  # The files can be served with no git installed.
        return unknown
    records = os.fsdecode(status.stdout).split("\0") if status.ok else []
    heads = (r.removeprefix("# branch.oid ") for r in records if r.startswith("# branch.oid "))
    return Worktree(
        next((head for head in heads if head != "(initial)"), None),
        frozenset(r.split(" ", _FIELDS[r[0]])[-1] for r in records if r[:1] in _FIELDS),
        began,
    )


# How many fields come before the path in each kind of record that `git status` prints.
_FIELDS = {"1": 8, "u": 10, "?": 1}
