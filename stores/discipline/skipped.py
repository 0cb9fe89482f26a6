"""What lies under some roots and is not the project's own source.

A path is skipped because the project ignores it, its compiler writes it, or it is an installed
package. Its name alone never decides.
"""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence

import anyio.to_thread
from msgspec import Struct

from ..base.project_files import ProjectFiles, list_project_files, read_project_files
from .policy import is_under
from .tree import INSTALLED_PACKAGES, Tree, is_source, joined
from .tsconfig import output_folders

_IGNORED = "ignored by git's rules"
_OUTPUT = "the compiler's output"
_INSTALLED = "installed packages"


class Skipped(Struct, frozen=True):
    #: By the outermost path.
    causes: Mapping[str, str] = {}
    #: git could not say what it tracks against the rules, though it may for another host.
    without_git: bool = False

    def __contains__(self, path: str) -> bool:
        return path in self.causes


async def read_skipped(tree: Tree, roots: Sequence[str]) -> Skipped:
    """A root is read whatever it is, since a policy names it."""
    listed = await anyio.to_thread.run_sync(list_project_files, tree.reader, tree.root, (), roots)
    if any(_ignored_sources(tree, listed, roots)):
        # Only then is it worth a run of git.
        listed = await read_project_files(tree.reader, tree.root, tree.env, roots)
    return await anyio.to_thread.run_sync(skipped_among, tree, listed, roots)


def skipped_among(tree: Tree, listed: ProjectFiles, roots: Sequence[str]) -> Skipped:
    outputs = (each for each in output_folders(tree, listed.files) if tree.is_folder(each))
    causes = {
        **dict.fromkeys(filter(tree.is_folder, [INSTALLED_PACKAGES]), _INSTALLED),
        **{
            path: _IGNORED
            for ignored in _ignored_sources(tree, listed, roots)
            for path in _untracked(tree, ignored, listed.files)
        },
        **dict.fromkeys(outputs, _OUTPUT),
    }
    inside = {path: cause for path, cause in sorted(causes.items()) if _is_inside(path, roots)}
    return Skipped(inside, listed.without_git)


def _is_inside(path: str, roots: Sequence[str]) -> bool:
    holds_root = any(root == path or is_under(root, path) for root in roots)
    return not holds_root and any(is_under(path, root) for root in roots)


def _ignored_sources(tree: Tree, listed: ProjectFiles, roots: Sequence[str]) -> Iterator[str]:
    inside = (path for path in listed.ignored if _is_inside(path, roots))
    return (path for path in inside if is_source(path) or tree.is_folder(path))


def _untracked(tree: Tree, path: str, files: Sequence[str]) -> Iterator[str]:
    """An ignored path, or where git tracks files in it, its other parts."""
    if _first_from(files, path) == path:
        return
    if not _first_from(files, f"{path}/").startswith(f"{path}/"):
        yield path
        return
    for entry in tree.reader.listing(tree.absolute(path)):
        yield from _untracked(tree, joined(path, entry.name), files)


def _first_from(files: Sequence[str], path: str) -> str:
    at = bisect_left(files, path)
    return files[at] if at < len(files) else ""
