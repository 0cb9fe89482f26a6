"""Which files and cells a conform policy covers."""

import posixpath
from collections.abc import Iterator
from pathlib import PurePosixPath

from msgspec.structs import replace

from ...base.project_files import NEVER_OURS
from ...base.refusal import Refusal
from ..policy import CONFORM_POLICY, ConformPolicy, folder_of
from ..skipped import Skipped, read_skipped
from ..sources import Sources, find_sources, no_sources
from ..tree import Tree, is_source, joined


class ConformScope:
    """The one answer to whether a file is checked, for the gate's walk and for a single file."""

    def __init__(self, tree: Tree, policy: ConformPolicy, skipped: Skipped | None = None) -> None:
        self.tree = tree
        self.policy = policy
        self.typescript = typescript = policy.typescript
        # A cell that the policy lists is checked, even where a rule such as `build/` ignores it.
        listed = {joined(typescript.cells_dir or ".", name) for name in typescript.listed}
        skipped = skipped or Skipped()
        causes = {path: cause for path, cause in skipped.causes.items() if path not in listed}
        self.skipped = replace(skipped, causes=causes)

    def roots(self) -> list[str]:
        """The roots that exist, with each `dir/*` expanded."""
        return list(dict.fromkeys(self._expanded()))

    def no_sources(self) -> Refusal:
        return Refusal("no_sources", self.fault_of(list(self.typescript.roots)) or _NO_ROOTS)

    def fault_of(self, empty_roots: list[str]) -> str | None:
        return no_sources(self.tree, empty_roots, "roots", CONFORM_POLICY)

    def sources(self) -> Sources:
        roots = self.typescript.roots
        return find_sources(self.tree, roots, self.roots(), self.skipped, self._excludes)

    def covers(self, path: str) -> bool:
        if not is_source(path) or path in self.skipped or self._excludes(path):
            return False
        folders = [str(parent) for parent in PurePosixPath(path).parents]
        return any(
            all(map(self._enters, folders[:depth]))
            for depth, folder in enumerate(folders)
            if self._is_root(folder)
        )

    def cell_names(self) -> list[str]:
        """A hidden folder need not be listed as a cell, though its files are checked."""
        if (folder := self.typescript.cells_dir) is None:
            return []
        names = (name for name in self.tree.subfolders(folder) if not name.startswith("."))
        return [name for name in names if self._enters(joined(folder, name))]

    def _expanded(self) -> Iterator[str]:
        for root in self.typescript.roots:
            folder = folder_of(root)
            if folder != root:
                members = (joined(folder, name) for name in self.tree.subfolders(folder))
                yield from filter(self._is_ours, members)
            elif self.tree.is_folder(root):
                yield root

    def _is_root(self, folder: str) -> bool:
        roots, parent = self.typescript.roots, posixpath.dirname(folder) or "."
        return folder in roots or (joined(parent, "*") in roots and self._is_ours(folder))

    def _is_ours(self, folder: str) -> bool:
        return posixpath.basename(folder) not in NEVER_OURS and folder not in self.skipped

    def _enters(self, folder: str) -> bool:
        return self._is_ours(folder) and not self._excludes(f"{folder}/")

    def _excludes(self, path: str) -> bool:
        """By the policy. A folder ends in a slash."""
        name = path[:-1].rpartition("/")[2] if path.endswith("/") else None
        return name in self.typescript.skip_dirs or self.typescript.excludes(path)


_NO_ROOTS = f"`roots` in {CONFORM_POLICY} is empty. Name the folders that hold the sources."


async def read_scope(tree: Tree) -> ConformScope:
    policy = tree.conform_policy()
    folders = [folder_of(root) for root in policy.typescript.roots]
    return ConformScope(tree, policy, await read_skipped(tree, folders))
