"""test262 as one call sees it."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import msgspec

from ...watchers.footprint import read_file, signature
from ..base.refusal import Refusal
from ..base.runtime import Runtime
from ..base.stamp import Stamp, timestamp
from ..base.text import decode, encoding_problem
from ..base.worker import Progress
from ..vendor.formats import Format, as_json
from ..vendor.index.layout import State
from ..vendor.index.source import IndexedSource
from ..vendor.location import Location
from ..vendor.locator import Locator
from ..vendor.repositories import Slot
from . import paths
from .index import Index
from .layout import LAYOUT, export

T = TypeVar("T")

SLOT = Slot(LAYOUT.subject)


class SuiteSource(IndexedSource[Index]):
    layout = LAYOUT

    def _open(self, file: Path) -> Index:
        return Index(file)


class SuiteFile(msgspec.Struct, frozen=True):
    path: str
    source: str
    commit: str | None


class Suite:
    def __init__(self, runtime: Runtime, location: Location) -> None:
        self.source = SuiteSource.of(runtime, location)
        self._location = location
        self._env = location.session.env

    @classmethod
    async def open(cls, locator: Locator) -> "Suite":
        return cls(locator.runtime, await locator.find(SLOT))

    @classmethod
    async def at_hand(cls, locator: Locator) -> "Suite | None":
        """None where test262 is not on this machine."""
        location = await locator.at_hand(SLOT)
        return cls(locator.runtime, location) if location else None

    async def query(self, ask: Callable[[Index], T], progress: Progress) -> tuple[T, Stamp]:
        """Ask the index, once it is up to date."""
        answer, stamp = await self.source.query(ask, self._env, progress)
        return answer, self._location.qualify(stamp)

    async def built(self) -> tuple[State, int] | None:
        """The index as it was last written, and its size in bytes."""
        return await self.source.built(self._env)

    def checkout(self) -> Path:
        if self._location.exported:
            raise Refusal(
                "no_checkout",
                "Only test262's index is here, not its files. Run `groundwire fetch test262`, "
                "or follow the `url` that test262_search gives.",
            )
        return Path(os.path.realpath(self._location.folder))

    async def read(self, given: str) -> tuple[SuiteFile, Stamp]:
        """One file, as it is on the disk now. This needs no index."""
        file, path = paths.find_file(self.checkout(), given)
        data, seen = read_file(file), signature(file)
        if problem := encoding_problem(data):
            raise Refusal("bad_source", f"{path} cannot be read, since {problem}.")
        tree = await self.source.worktree(self._env, seen)
        stamp = Stamp(
            subject=LAYOUT.subject,
            source="checkout",
            state="live",
            revision=tree.revision,
            dirty=tree.dirty,
            as_of=timestamp(seen and seen[3] / 1e9),
        )
        return SuiteFile(path, decode(data), tree.commit), self._location.qualify(stamp)

    def url_of(self, commit: str | None, path: str) -> str | None:
        """A file that differs from its commit has no address."""
        return paths.url_of(commit, path) if commit and not self.source.is_modified(path) else None


FORMAT = Format(export=as_json(export), validate=LAYOUT.exported, prepare=SuiteSource.prepare)
