"""Cells, their seams, and where an import leads."""

import posixpath
from collections import Counter
from collections.abc import Mapping

from msgspec import Struct

from ..formats import malformed
from ..policy import CONFORM_POLICY, TypeScriptPolicy, is_under

_MOST_IN_MESSAGE = 10


class Alias(Struct, frozen=True):
    """A mapping of bare specifiers into the project. Each side holds one `*` at most."""

    pattern: str
    target: str

    def apply(self, specifier: str) -> str | None:
        head, star, tail = self.pattern.partition("*")
        if not star:
            return self.target if specifier == head else None
        rest = specifier[len(head) :]
        if specifier.startswith(head) and rest.endswith(tail):
            return self.target.replace("*", rest.removesuffix(tail), 1)
        return None


class Cells(Struct, frozen=True):
    folder: str
    seam: str
    #: Every subdirectory of the folder, with the aliases in force there, the strongest first.
    #: The aliases of the folder itself are under "".
    aliases: Mapping[str, tuple[Alias, ...]]

    @property
    def names(self) -> list[str]:
        return [name for name in self.aliases if name]

    def __contains__(self, name: str) -> bool:
        return name != "" and name in self.aliases

    def path_of(self, cell: str) -> str:
        return posixpath.normpath(f"{self.folder}/{cell}")

    def seam_file(self, cell: str) -> str:
        return f"{self.path_of(cell)}/{self.seam}.ts"

    def cell_of(self, path: str) -> str | None:
        name, inside = self._split(path)
        return name if inside else None

    def is_seam(self, path: str) -> bool:
        name, inside = self._split(path)
        # A directory is imported through its index.
        return bool(name) and (inside or "index").partition(".")[0] == self.seam

    def breached_by(self, importer: str, specifier: str) -> str | None:
        """The other cell whose inside this import reaches, if there is one."""
        home, _ = self._split(importer)
        if not home or (target := self._resolve(importer, home, specifier)) is None:
            return None
        cell, inside = self._split(target)
        if not cell or cell == home or self.is_seam(target):
            return None
        return cell if inside or cell in self else None

    def _resolve(self, importer: str, home: str, specifier: str) -> str | None:
        if specifier.split("/")[0] in (".", ".."):
            return posixpath.normpath(posixpath.join(posixpath.dirname(importer), specifier))
        aliases = self.aliases.get(home, self.aliases[""])
        mapped = [(a.pattern, target) for a in aliases if (target := a.apply(specifier))]
        # Only the strongest pattern counts, with all its fallbacks. `*` maps package names too.
        strongest = next((pattern for pattern, _ in mapped if pattern != "*"), "*")
        targets = (posixpath.normpath(target) for pattern, target in mapped if pattern == strongest)
        return next((each for each in targets if self._split(each)[0] in self), None)

    def _split(self, path: str) -> tuple[str, str]:
        if not is_under(path, self.folder) or path.startswith("../"):
            return "", ""
        name, _, inside = path.removeprefix(f"{self.folder}/").partition("/")
        return name, inside


def check_roster(policy: TypeScriptPolicy, cells: list[str], folders: list[str]) -> None:
    """Refuse unless each cell is listed once, and each listed name is one of the folders."""
    listed = Counter(policy.listed)
    place = policy.cells_dir or "`cells_dir`, which is not set"
    faults = [
        *(f"cell `{name}` is neither gated nor exempt" for name in cells if name not in listed),
        *(f"`{name}` is listed more than once" for name, times in listed.items() if times > 1),
        *(f"`{name}` is not a directory in {place}" for name in sorted(listed.keys() - folders)),
        *(
            f"exempt `{each.unit}` has no reason"
            for each in policy.exempt
            if not each.reason.strip()
        ),
    ]
    if faults:
        named, others = "; ".join(faults[:_MOST_IN_MESSAGE]), faults[_MOST_IN_MESSAGE:]
        if others:
            raise malformed(CONFORM_POLICY, f"{named}; and {len(others):,} more", others=others)
        raise malformed(CONFORM_POLICY, named)
