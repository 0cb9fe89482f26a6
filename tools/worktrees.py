"""Which worktree a call reads. An agent moves into one, and its server stays on the checkout.

A call reads the host's own project, unless `root` or an absolute path names another worktree of the
same repository. A handler knows nothing of this: it finds that project in its session.
"""

import os
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, cast

from msgspec.structs import replace

from ..stores.base.refusal import Refusal
from ..stores.base.repository import projects_holding, worktrees
from ..stores.base.runtime import Runtime, Store
from ..stores.base.text import nearest, quoted
from ..stores.specs.editions.names import LOCAL
from ..watchers.footprint import Footprint, Reader
from .arguments import read_arguments
from .call import Call
from .declaration import Arguments, Tool
from .following import follow
from .reply import Worktree

ROOT = "root"
_PATH_ARGUMENTS = ("file", "files", "project")
_MOST_NAMED = 5
_LONGEST_PATH = 4096


class _Rooted(Arguments, frozen=True):
    root: str = ""


class _Repository(Store):
    """The worktrees of one project's repository, kept while git's records stay as they are."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._trees: dict[Path, Path] = {}
        self._footprint: Footprint | None = None

    def trees(self) -> Mapping[Path, Path]:
        if self._footprint is None or not self._footprint.holds():
            reader = Reader()
            self._trees, self._footprint = worktrees(reader, self._root), reader.footprint
        return self._trees

    def is_wanted(self, projects: Collection[Path]) -> bool:
        return self._root in projects


async def enter_worktree(tool: Tool, call: Call, given: dict[str, Any]) -> Path | None:
    """Take `root` out of the arguments. If they name another worktree, move the call and say where.

    A tool of the specs takes it too, unlisted, since the edition `local` is the project.
    """
    if call.session.public or not (tool.takes_root or ROOT in given):
        return None
    named = read_arguments(tool.name, _Rooted, {ROOT: given.pop(ROOT, None)}).root
    own = call.session.project() if named else call.session.root
    if own is None:
        return None
    trees = trees_of(call.runtime, own)
    project = _named(own, trees, named) if named else next(_implied(trees, given), own)
    if project != own:
        await _move(call, project)
    if tool.takes_root or project != own:
        call.worktree = _describe(own, trees, project)
    return None if project == own else project


def worktree_read(call: Call) -> Worktree | None:
    """What an answer says of its worktree, if it read the project."""
    if call.worktree is None and (own := call.session.root) and _cites_local(call):
        return _describe(own, trees_of(call.runtime, own), own)
    return call.worktree


def _cites_local(call: Call) -> bool:
    return any(stamp.subject == LOCAL for stamp in call.stamps)


def trees_of(runtime: Runtime, root: Path) -> Mapping[Path, Path]:
    return runtime.store((_Repository, root), lambda: _Repository(root)).trees()


def _named(own: Path, trees: Mapping[Path, Path], named: str) -> Path:
    """A folder further down is refused: the caller's other paths would be meant from there."""
    place = _real(own, named)
    for top, project in (trees or {own: own}).items():
        if place in (top, project):
            return project
    choices = [str(project) for project in trees.values()] or [str(own)]
    holding = [str(project) for project in projects_holding(trees, place)]
    raise Refusal(
        "invalid_root",
        f"`root` takes a git worktree of this project's repository, and {quoted(named)} is none. "
        f"Leave it out to read {own}.",
        suggestions=holding[:1] or nearest(named, choices, 3) or choices[:3],
    )


def _implied(trees: Mapping[Path, Path], given: Mapping[str, Any]) -> Iterator[Path]:
    """Agents give absolute paths, and a worktree often lies inside the main checkout."""
    for name in _PATH_ARGUMENTS if len(trees) > 1 else ():
        value = given.get(name)
        for path in cast(list[Any], value)[:1] if isinstance(value, list) else [value]:
            if isinstance(path, str) and os.path.isabs(path):
                yield from projects_holding(trees, _real(Path("/"), path))


def _real(start: Path, given: str) -> Path | None:
    try:
        return Path(os.path.realpath(start / given)) if len(given) < _LONGEST_PATH else None
    except ValueError:
        return None


async def _move(call: Call, project: Path) -> None:
    if not os.path.isdir(project) or os.path.realpath(project) != str(project):
        raise Refusal("invalid_root", f"That worktree has no folder {project} for the project.")
    runtime = call.runtime
    call.session = replace(call.session, root=project, root_link=None)
    is_followed = project in runtime.attended
    runtime.attend(project)
    if not is_followed:
        runtime.feed.lapse(project)  # No earlier clock tells what happened there.
        await follow(Call(runtime, call.session))


def _describe(own: Path, trees: Mapping[Path, Path], project: Path) -> Worktree | None:
    if len(trees) < 2:
        return None
    others = [str(each) for each in trees.values() if each != project]
    return Worktree(
        root=str(project),
        others=others[:_MOST_NAMED],
        others_total=len(others),
        hint="To ask about another, pass it as `root`." if project == own else None,
    )
