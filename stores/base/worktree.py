"""Where a git checkout stands: its commit, and the files that differ from it."""

import os
import re
import time
from collections.abc import Mapping
from pathlib import Path

import msgspec

from ...watchers.footprint import Reader
from .git import REVISION_LENGTH, git
from .refusal import Refusal

# What the file HEAD says in a repository that keeps its refs in tables.
_REFTABLE_HEAD = "refs/heads/.invalid"
# What file managers and editors leave: anything hidden, Windows' two files, backups and autosaves.
_LITTER = re.compile(r"(?:^|/)(?:\.|(?:thumbs\.db|desktop\.ini|icon\r|#[^/]*#)$)|~$", re.IGNORECASE)


def is_litter(untracked: str) -> bool:
    """Whether an untracked file is nobody's work, so that its checkout is clean all the same."""
    return _LITTER.search(untracked) is not None


class Worktree(msgspec.Struct, frozen=True):
    commit: str | None
    """None for a plain folder, for a repository with no commit, and where git fails."""
    modified: frozenset[str]
    """Changed, deleted and untracked files, relative to the checkout."""
    as_of_ns: int
    """A file written after this may be missing from `modified`."""
    git_failed: bool = False

    @property
    def revision(self) -> str | None:
        return self.commit and self.commit[:REVISION_LENGTH]

    @property
    def dirty(self) -> bool | None:
        return bool(self.modified) if self.commit else None


class GitFolders(msgspec.Struct, frozen=True):
    own: Path
    """Holds the checkout's HEAD and index."""
    common: Path
    """Holds what all worktrees share. It is another folder only in a linked worktree."""


def git_folders(reader: Reader, checkout: Path) -> GitFolders | None:
    """None where `checkout` is no repository's top."""
    folder = checkout / ".git"
    kind = reader.kind(folder)
    if kind == "file":  # A linked worktree or a submodule.
        folder = checkout / _pointer(reader, folder, "gitdir:")
        return GitFolders(folder, folder / _pointer(reader, folder / "commondir"))
    return GitFolders(folder, folder) if kind else None


def depend_on_head(reader: Reader, checkout: Path, *, index: bool = True) -> bool:
    """Make a load depend on git's HEAD and index. False where `checkout` is no repository's top.

    Each path costs every later call a `stat`, so only those that can move this HEAD are noted.
    """
    folders = git_folders(reader, checkout)
    if folders is None:
        return False
    folder, common = folders.own, folders.common
    branch = _pointer(reader, folder / "HEAD", "ref:")
    if branch == _REFTABLE_HEAD:
        reader.note(folder / "reftable/tables.list")
        reader.note(common / "reftable/tables.list")
    elif branch and reader.note(common / branch) is None:
        reader.note(common / "packed-refs")
    if index:
        reader.note(folder / "index")
    return True


def _pointer(reader: Reader, path: Path, prefix: str = "") -> str:
    try:
        text = os.fsdecode(reader.read(path))
    except OSError:
        return ""
    return text.removeprefix(prefix).strip() if text.startswith(prefix) else ""


async def read_worktree(reader: Reader, checkout: Path, env: Mapping[str, str]) -> Worktree:
    began = time.time_ns()
    if not depend_on_head(reader, checkout):
        return Worktree(None, frozenset(), began)
    options = ("--porcelain=v2", "--branch", "--no-renames", "--untracked-files=all", "-z")
    try:
        # Naming the folder keeps git from climbing to an outer repository if this one is broken.
        status = await git("--git-dir=.git", "status", *options, cwd=checkout, env=env)
    except Refusal:  # The files can be served with no git installed.
        return Worktree(None, frozenset(), began, git_failed=True)
    records = os.fsdecode(status).split("\0")
    records = [r for r in records if not (r.startswith("? ") and is_litter(r[2:]))]
    heads = (r.removeprefix("# branch.oid ") for r in records if r.startswith("# branch.oid "))
    return Worktree(
        next((head for head in heads if head != "(initial)"), None),
        frozenset(r.split(" ", _FIELDS[r[0]])[-1] for r in records if r[:1] in _FIELDS),
        began,
    )


# How many fields come before the path in each kind of record that `git status` prints.
_FIELDS = {"1": 8, "u": 10, "?": 1}
