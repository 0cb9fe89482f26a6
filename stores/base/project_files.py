"""Every file of a project, at any depth, by the project's own ignore rules, in or out of git.

This is the whole from which an answer subtracts what it read. A path is left out only because a
.gitignore or the repository's `info/exclude` ignores it and git does not track it, or because it
lies in installed packages, a version control system's own folder or another worktree. A user's
global ignore file is no rule of the project. Links to folders are not followed.
"""

import contextlib
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import anyio.to_thread
from msgspec import Struct
from msgspec.structs import replace

from ...watchers.footprint import Reader
from .git import try_git
from .gitignore import IgnoreRule, parse_gitignore, verdict_of
from .refusal import Refusal
from .worktree import git_folders

NEVER_OURS = frozenset({"node_modules", ".git", ".hg", ".jj", ".sl", ".svn"})


class ProjectFiles(Struct, frozen=True):
    """Paths are relative to the root, with slashes, and sorted."""

    files: tuple[str, ...]
    unreadable: tuple[str, ...]
    """Folders that could not be listed. An answer that rests on `files` must name them."""
    without_git: bool = False
    """git could not be run, so what it tracks against the rules is missing. Another host may have
    git, so keep this listing for this host alone."""
    ignored: tuple[str, ...] = ()
    """The outermost paths that were left out: by a rule, or as another worktree. git may track
    some files in them all the same."""


class _IgnoreFile(Struct, frozen=True):
    folder: str
    """Absolute, and ending in a slash."""
    rules: Sequence[IgnoreRule]


_Ignores = tuple[_IgnoreFile, ...]
"""Those that hold in some folder, nearest first."""


async def read_project_files(
    reader: Reader, root: Path, env: Mapping[str, str], within: Sequence[str] = (".",)
) -> ProjectFiles:
    try:
        tracked = await _tracked_though_ignored(reader, root, env)
    except Refusal:
        tracked = None
    found = await anyio.to_thread.run_sync(list_project_files, reader, root, tracked or (), within)
    return replace(found, without_git=tracked is None)


async def _tracked_though_ignored(reader: Reader, root: Path, env: Mapping[str, str]) -> list[str]:
    """What `git add --force` added."""
    checkout = _checkout_of(reader, root)
    if checkout is None or (folders := git_folders(reader, checkout)) is None:
        return []
    reader.note(folders.own / "index")
    options = ("-z", "--cached", "--ignored", "--exclude-standard")
    listed = await try_git("ls-files", *options, cwd=root, env=env)
    return os.fsdecode(listed.stdout).split("\0")[:-1]


def list_project_files(
    reader: Reader, root: Path, tracked: Iterable[str] = (), within: Sequence[str] = (".",)
) -> ProjectFiles:
    """It blocks. Its footprint is one mark for each folder and each ignore file.

    It lists only the folders `within`, what is below them, and the way down to them.
    """
    top = os.path.join(root, "")
    wanted = tuple(top if each == "." else f"{top}{each}/" for each in within)
    files = {
        path
        for path in tracked
        if NEVER_OURS.isdisjoint(path.split("/")) and reader.kind(top + path) == "file"
    }
    unreadable: list[str] = []
    ignored: list[str] = []
    pending = [(top, _ignores_above(reader, root))]
    while pending:
        folder, ignores = pending.pop()
        if not (folder.startswith(wanted) or any(each.startswith(folder) for each in wanted)):
            continue
        try:
            entries = reader.listing(folder[:-1])
        except OSError:
            unreadable.append(folder[len(top) : -1] or ".")
            continue
        names = {entry.name for entry in entries}
        if ".git" in names and (git := git_folders(reader, Path(folder))):
            if git.own != git.common and folder != top:
                ignored.append(folder[len(top) : -1])
                continue
            ignores = _read_ignores(reader, folder, git.common / "info/exclude")
        if ".gitignore" in names:
            ignores = _read_ignores(reader, folder, f"{folder}.gitignore") + ignores
        for name, kind, link in entries:
            is_folder = kind == "directory" and not link
            if name in NEVER_OURS:
                continue
            if _is_ignored(ignores, folder + name, is_folder=is_folder):
                ignored.append(folder[len(top) :] + name)
            elif is_folder:
                pending.append((f"{folder}{name}/", ignores))
            elif kind == "file":
                files.add(folder[len(top) :] + name)
    return ProjectFiles(
        tuple(sorted(files)), tuple(sorted(unreadable)), ignored=tuple(sorted(ignored))
    )


def _checkout_of(reader: Reader, root: Path) -> Path | None:
    return next((each for each in (root, *root.parents) if reader.kind(each / ".git")), None)


def _ignores_above(reader: Reader, root: Path) -> _Ignores:
    """Those of the repository around the root. One that ignores the root itself has no say."""
    checkout = _checkout_of(reader, root)
    if checkout is None or (git := git_folders(reader, checkout)) is None:
        return ()
    folder = os.path.join(checkout, "")
    ignores = _read_ignores(reader, folder, git.common / "info/exclude")
    for name in root.relative_to(checkout).parts:
        ignores = _read_ignores(reader, folder, f"{folder}.gitignore") + ignores
        if _is_ignored(ignores, folder + name, is_folder=True):
            return ()
        folder += f"{name}/"
    return ignores


def _read_ignores(reader: Reader, folder: str, file: str | Path) -> _Ignores:
    with contextlib.suppress(OSError):
        if rules := reader.derive(file, parse_gitignore):
            return (_IgnoreFile(folder, rules),)
    return ()


def _is_ignored(ignores: _Ignores, path: str, *, is_folder: bool) -> bool:
    for ignore in ignores:
        verdict = verdict_of(ignore.rules, path[len(ignore.folder) :], is_folder=is_folder)
        if verdict is not None:
            return verdict
    return False
