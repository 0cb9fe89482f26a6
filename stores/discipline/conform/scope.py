"""Which files and cells a conform policy covers."""

import posixpath
from collections.abc import Iterator
from pathlib import PurePosixPath

from ...base.refusal import Refusal
from ..policy import CONFORM_POLICY, ConformPolicy, TypeScriptPolicy, folder_of
from ..tree import GENERATED, Tree, is_source, joined, unless_named

_is_member = unless_named({"node_modules"})


class ConformScope:
    """The one answer to whether a file is checked, for the gate's walk and for a single file."""

    def __init__(self, tree: Tree, policy: ConformPolicy) -> None:
        self.tree = tree
        self.policy = policy
        self.typescript = typescript = policy.typescript
        self._is_ordinary = unless_named(GENERATED.union(typescript.skip_dirs))
        self._listed_cells = {
            joined(typescript.cells_dir or ".", name)
            for name in typescript.listed
            if name not in typescript.skip_dirs
        }

    def roots(self) -> list[str]:
        """The roots that exist, with each `dir/*` expanded."""
        return list(dict.fromkeys(_expand(self.tree, self.typescript)))

    def no_sources(self) -> Refusal:
        roots = ", ".join(self.typescript.roots)
        message = f"None of the roots ({roots}) exists. Set `roots` in {CONFORM_POLICY}."
        return Refusal("no_sources", message)

    def files(self) -> list[str]:
        return self.tree.files(self.roots(), self._wants, self._enters)

    def covers(self, path: str) -> bool:
        folders = [str(parent) for parent in PurePosixPath(path).parents]
        return self._wants(path) and any(
            all(map(self._enters, folders[:depth]))
            for depth, folder in enumerate(folders)
            if self._is_root(folder)
        )

    def cell_names(self) -> list[str]:
        if (folder := self.typescript.cells_dir) is None:
            return []
        paths = {name: joined(folder, name) for name in self.tree.subfolders(folder)}
        return [
            name
            for name, path in paths.items()
            if self._enters(path) and not self.typescript.excludes(f"{path}/")
        ]

    def _is_root(self, folder: str) -> bool:
        roots, parent = self.typescript.roots, posixpath.dirname(folder) or "."
        return folder in roots or (joined(parent, "*") in roots and _is_member(folder))

    def _wants(self, path: str) -> bool:
        return is_source(path) and not self.typescript.excludes(path)

    def _enters(self, folder: str) -> bool:
        # A cell named `build` is still a cell.
        return self._is_ordinary(folder) or folder in self._listed_cells


def _expand(tree: Tree, policy: TypeScriptPolicy) -> Iterator[str]:
    for root in policy.roots:
        folder = folder_of(root)
        if not tree.is_folder(folder):
            tree.notices.append(f"The root {folder} is not a directory.")
        elif folder == root:
            yield root
        else:
            names = filter(_is_member, tree.subfolders(folder))
            yield from (joined(folder, name) for name in names)
