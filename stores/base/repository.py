"""The worktrees of a project's repository, read from git's own files as gitrepository-layout(5)
describes them. It runs on every call, and so starts no git."""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from ...watchers.footprint import Reader
from .worktree import GitFolders, git_folders

_BARE = re.compile(r"^\s*bare\s*=\s*true\s*$", re.MULTILINE | re.IGNORECASE)
_WORKTREE = re.compile(r'^\s*worktree\s*=\s*"?(.+?)"?\s*$', re.MULTILINE | re.IGNORECASE)


def worktrees(reader: Reader, root: Path) -> dict[Path, Path]:
    """The top of each worktree, with the project's folder in it, which need not exist.

    The project's own comes first. There are none where it lies in no repository.
    """
    for top in (root, *root.parents):
        if folders := git_folders(reader, top):
            tops = [top, *_main(reader, folders), *_linked(reader, _real(folders.common))]
            return {each: each / root.relative_to(top) for each in tops}
    return {}


def counterpart(root: Path, path: Path) -> Path | None:
    """The project's folder in the worktree that holds `path`, if its repository has one."""
    return next(projects_holding(worktrees(Reader(), root), _real(path)), None)


def projects_holding(trees: Mapping[Path, Path], place: Path | None) -> Iterator[Path]:
    """The project in each worktree that holds a real path, innermost first."""
    folders = (place, *place.parents) if place else ()
    return (trees[folder] for folder in folders if folder in trees)


def lies_in(folder: Path, projects: Collection[Path]) -> bool:
    """Whether a folder is one of these projects or a part of one.

    A worktree that an agent made inside a project is no part of it, and nor is what was deleted.
    """
    for each in (folder, *folder.parents):
        if each in projects:
            return True
        folders = git_folders(Reader(), each)
        if not os.path.isdir(each) or (folders and folders.own != folders.common):
            break
    return False


def _main(reader: Reader, folders: GitFolders) -> list[Path]:
    """The main worktree, as seen from a linked one. A submodule's is named in its config."""
    common = _real(folders.common)
    if _real(folders.own) == common:
        return []
    config = _text(reader, common / "config") + _text(reader, common / "config.worktree")
    named = _WORKTREE.search(config)
    top = _real(common / named[1]) if named else common.parent
    return [top] if not _BARE.search(config) and _is_kept_in(reader, top, common) else []


def _linked(reader: Reader, common: Path) -> list[Path]:
    """One that was deleted or moved by hand stays on git's list, and no longer points back."""
    try:
        records = [common / "worktrees" / e.name for e in reader.listing(common / "worktrees")]
    except OSError:
        return []
    tops = {r: _real((r / _text(reader, r / "gitdir").strip()).parent) for r in records}
    return [top for record, top in tops.items() if _is_kept_in(reader, top, record)]


def _is_kept_in(reader: Reader, top: Path, own: Path) -> bool:
    folders = git_folders(reader, top)
    return folders is not None and _real(folders.own) == own


def _text(reader: Reader, path: Path) -> str:
    try:
        return os.fsdecode(reader.read(path)).replace("\0", "")
    except OSError:
        return ""


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))
