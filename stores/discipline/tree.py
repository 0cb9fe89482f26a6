"""A project's files, read through a `Reader` and named relative to the root."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TypeVar

from ...watchers.footprint import Reader
from ..base.files import inside
from ..base.project_files import NEVER_OURS
from ..base.refusal import Refusal
from ..base.text import quoted
from .policy import (
    CONFORM_POLICY,
    SPECMAP_POLICY,
    ConformPolicy,
    SpecmapPolicy,
    parse_conform_policy,
    parse_specmap_policy,
)

T = TypeVar("T")

TYPESCRIPT_SUFFIXES = (".ts", ".tsx", ".mts", ".cts")
INSTALLED_PACKAGES = "vibedeps"

_NOT_UTF8 = re.compile("[\udc80-\udcff]")


def is_source(path: str) -> bool:
    return path.endswith(TYPESCRIPT_SUFFIXES) and not path.endswith(".d.ts")


def joined(folder: str, name: str) -> str:
    return name if folder == "." else f"{folder}/{name}"


class Tree:
    def __init__(
        self, root: Path, reader: Reader | None = None, env: Mapping[str, str] | None = None
    ) -> None:
        self.root = root
        self.reader = reader or Reader()
        #: For running git.
        self.env = env or {}
        self.notices: list[str] = []
        self._prefix = f"{root}/"

    def absolute(self, path: str) -> str:
        return str(self.root) if path == "." else self._prefix + path

    def exists(self, path: str) -> bool:
        return self.reader.kind(self.absolute(path)) is not None

    def is_folder(self, path: str) -> bool:
        return self.reader.kind(self.absolute(path)) == "directory"

    def parsed(self, path: str, parse: Callable[[bytes], T]) -> T | None:
        """None where the file does not exist."""
        if self.exists(path):
            inside(self.root, path)
            return self.reader.derive(self.absolute(path), parse)
        return None

    def conform_policy(self) -> ConformPolicy:
        policy = self.parsed(CONFORM_POLICY, parse_conform_policy)
        if policy is None:
            self.notices.append(f"There is no {CONFORM_POLICY}, so the defaults apply.")
        return policy or ConformPolicy()

    def specmap_policy(self) -> SpecmapPolicy | None:
        return self.parsed(SPECMAP_POLICY, parse_specmap_policy)

    def subfolders(self, folder: str) -> list[str]:
        entries = self.reader.listing(self.absolute(folder))
        return [name for name, kind, _ in entries if kind == "directory"]

    def files(
        self,
        folders: Iterable[str],
        wanted: Callable[[str], bool],
        enters: Callable[[str], bool] = lambda _: True,
    ) -> list[str]:
        """The wanted files at any depth, sorted. No link leads the walk out of the root."""
        found: set[str] = set()
        pending = list(folders)
        walked = [inside(self.root, folder) for folder in pending]
        while pending:
            folder = pending.pop()
            for name, kind, link in self.reader.listing(self.absolute(folder)):
                path = joined(folder, name)
                if name in NEVER_OURS or not (
                    enters(path) if kind == "directory" else wanted(path)
                ):
                    continue
                if link and not self._follows(path, walked):
                    self.notices.append(f"{path} is a symbolic link that was not followed.")
                elif kind == "directory":
                    pending.append(path)
                else:
                    found.add(path)
        if misnamed := next(filter(_NOT_UTF8.search, found), None):
            raise Refusal("bad_file_name", f"The name {quoted(misnamed)} is not UTF-8. Rename it.")
        return sorted(found)

    def _follows(self, link: str, walked: list[Path]) -> bool:
        """A link to a folder is followed only to files that the walk would not meet otherwise."""
        target = Path(os.path.realpath(self.absolute(link)))
        if not target.is_relative_to(self.root):
            return False
        if target.is_dir():
            if any(target.is_relative_to(each) or each.is_relative_to(target) for each in walked):
                return False
            walked.append(target)
        return True
