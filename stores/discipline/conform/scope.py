"""What a conform policy covers: its files, its cells, and the linter reports that it names."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePosixPath

from msgspec import Struct

from ...base.refusal import Refusal
from ..policy import CONFORM_POLICY, ConformPolicy, TypeScriptPolicy, folder_of
from ..tree import GENERATED, Tree, is_source, joined, unless_named
from ..tsconfig import aliases_declared_in
from .cells import Alias, Cells
from .rules import Suppression
from .sarif import REPORT, parse_suppressions

_is_member = unless_named({"node_modules"})


class Scope:
    """The one answer to whether a file is checked, for the gate's walk and for a single file."""

    def __init__(self, tree: Tree, policy: ConformPolicy) -> None:
        self.tree = tree
        self.policy = policy
        self.typescript = typescript = policy.typescript
        self._is_ordinary = unless_named(GENERATED.union(typescript.skip_dirs))
        listed = (*typescript.gated, *(each.unit for each in typescript.exempt))
        self._listed_cells = {
            joined(typescript.cells_dir or ".", name)
            for name in listed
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

    def cells(self) -> Cells | None:
        if (folder := self.typescript.cells_dir) is None:
            return None
        above = (folder, *map(str, PurePosixPath(folder).parents))
        shared = tuple(alias for each in above for alias in aliases_declared_in(self.tree, each))
        aliases: dict[str, tuple[Alias, ...]] = {"": shared}
        for name in self.tree.subfolders(folder):
            aliases[name] = self._own_aliases(joined(folder, name)) + shared
        return Cells(folder, self.typescript.seam, aliases)

    def suppressions(self) -> dict[str, tuple[Suppression, ...]]:
        by_file: defaultdict[str, list[Suppression]] = defaultdict(list)
        for report in self._reports():
            try:
                found = self.tree.parsed(report, _SarifReader(report, str(self.tree.root)))
                if found is None:
                    self.tree.notices.append(f"The SARIF report {report} does not exist.")
            except (Refusal, OSError) as error:
                self.tree.notices.append(f"A SARIF report was skipped. {error}")
                continue
            for file, suppression in found or ():
                by_file[file].append(suppression)
        return {
            file: tuple(sorted(each, key=lambda s: (s.line, s.rule, s.tool)))
            for file, each in by_file.items()
        }

    def _own_aliases(self, cell: str) -> tuple[Alias, ...]:
        names = {entry.name for entry in self.tree.reader.listing(self.tree.absolute(cell))}
        is_package = not names.isdisjoint(("tsconfig.json", "package.json"))
        return aliases_declared_in(self.tree, cell) if is_package else ()

    def _reports(self) -> list[str]:
        found: list[str] = []
        for entry in self.policy.sarif_reports:
            if self.tree.is_folder(entry):
                found += self.tree.files(
                    [entry],
                    lambda path: path.lower().endswith((".sarif", ".json")),
                    unless_named({"target", "node_modules"}),
                )
            else:
                found.append(entry)
        # Reading our own report would make each run report the last one's acknowledgements.
        return [report for report in dict.fromkeys(found) if report != REPORT]

    def _is_root(self, folder: str) -> bool:
        roots, parent = self.typescript.roots, posixpath.dirname(folder) or "."
        return folder in roots or (joined(parent, "*") in roots and _is_member(folder))

    def _wants(self, path: str) -> bool:
        return is_source(path) and not self.typescript.excludes(path)

    def _enters(self, folder: str) -> bool:
        # A cell named `build` is still a cell.
        return self._is_ordinary(folder) or folder in self._listed_cells


class _SarifReader(Struct, frozen=True):
    name: str
    root: str

    def __call__(self, data: bytes) -> list[tuple[str, Suppression]]:
        return parse_suppressions(self.name, data, self.root)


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
