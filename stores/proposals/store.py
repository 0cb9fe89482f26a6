"""The proposals as callers see them: checked against the disk on every call."""

import hashlib
from collections.abc import Mapping, Sequence

import msgspec

from ...watchers.footprint import Reader
from ...watchers.live import Published
from ..base.events import files_changed
from ..base.git_live import GitLive
from ..base.runtime import Runtime, SourceStatus
from ..base.source import NotCovered
from ..base.stamp import Stamp, timestamp
from ..base.worker import Progress, Worker
from ..base.worktree import read_worktree
from ..vendor.formats import Format, as_json
from ..vendor.location import Location
from ..vendor.locator import Locator
from ..vendor.provenance import Provenance
from ..vendor.repositories import Slot
from ..vendor.source import VendoredSource
from . import events, export
from .lookup import Catalog
from .model import PAGES, Proposal, ProposalsFile

SLOT = Slot(events.SUBJECT)
FORMAT = Format(export=as_json(export.export), validate=export.load)


class Loaded(msgspec.Struct, frozen=True, kw_only=True):
    catalog: Catalog
    version: str
    """A digest of what was read, and so the same in every copy of a team server."""
    size: int
    provenance: Provenance
    pages: Mapping[ProposalsFile, tuple[bytes, tuple[Proposal, ...]]] = {}
    """Each page's text and rows, so that a save parses one page."""


async def open_proposals(locator: Locator) -> tuple[Loaded, Stamp]:
    location = await locator.find(SLOT)
    return await Proposals.of(locator.runtime, location).current(location)


class Proposals(VendoredSource):
    def __init__(self, runtime: Runtime, location: Location) -> None:
        super().__init__(runtime, location)
        self._pages = GitLive(
            runtime,
            location.folder,
            self._load,
            git_failed=lambda loaded: loaded.provenance.git_failed,
            observer=self._observe,
        )
        self._files = runtime.live(self._note_files, observer=self._observe_files)

    @classmethod
    async def at_hand(cls, locator: Locator) -> "Proposals | None":
        """None where the list is not on this machine."""
        location = await locator.at_hand(SLOT)
        return cls.of(locator.runtime, location) if location else None

    async def current(self, location: Location) -> tuple[Loaded, Stamp]:
        published = await self._pages.current(location.session.env)
        return published.value, location.qualify(_stamp(published))

    async def catch_up(self, progress: Progress) -> NotCovered:
        """Pages that nobody asked for are not parsed."""
        if self._pages.live.published:
            await self.current(self.location)
        elif not self.location.exported:
            await self._files.current()
        return {}

    def status(self) -> Sequence[SourceStatus]:
        published = self._pages.live.published
        if published is None:
            return ()
        row = SourceStatus(
            stamp=self.location.qualify(_stamp(published)),
            place=str(self.location.path),
            detail=f"{len(published.value.catalog.proposals):,} proposals",
            reload_ms=round(published.seconds * 1000, 1),
            problem=published.problem and str(published.problem),
        )
        return (row,)

    def _moved(self) -> None:
        self._pages.live.invalidate()

    def _load_export(self, reader: Reader) -> Loaded:
        data = reader.read(self.location.path)
        exported = export.load(data)
        return Loaded(
            catalog=Catalog(exported.proposals),
            version=hashlib.sha256(data).hexdigest(),
            size=len(data),
            provenance=Provenance(exported.proposals_sha, exported.generated_at),
        )

    async def _load(
        self, reader: Reader, previous: Loaded | None, env: Mapping[str, str]
    ) -> Loaded:
        if self.location.exported:
            return self._load_export(reader)
        texts = export.read_pages(reader, self.location.folder)
        as_of = timestamp(reader.footprint.modified())
        earlier = previous.pages.items() if previous else ()
        rows = {page: rows for page, (text, rows) in earlier if texts.get(page) == text}
        if changed := {page: text for page, text in texts.items() if page not in rows}:
            rows |= await Worker(self.location.session.settings.home).run(
                export.parse_pages, changed
            )
        worktree = await read_worktree(reader, self.location.folder, env)
        return Loaded(
            catalog=Catalog([proposal for page in texts for proposal in rows[page]]),
            version=hashlib.sha256(b"\0".join(texts.values())).hexdigest(),
            size=sum(map(len, texts.values())),
            provenance=Provenance.of(worktree, as_of),
            pages={page: (text, rows[page]) for page, text in texts.items()},
        )

    def _observe(self, before: Published[Loaded] | None, after: Published[Loaded]) -> None:
        if before is None:
            return
        if str(after.problem) != str(before.problem):
            self.publish(events.of_problem(after.problem))
        old, new = before.value.catalog.proposals, after.value.catalog.proposals
        self.publish(events.of_rows(old, new, round(after.seconds * 1000, 1)))

    async def _note_files(self, reader: Reader, _: list[str] | None) -> list[str]:
        """The pages that changed since this last looked."""
        for page in PAGES:
            reader.note(self.location.folder / page.path)
        return [
            page.path for page in PAGES if str(self.location.folder / page.path) in reader.changed
        ]

    def _observe_files(self, _: Published[list[str]] | None, after: Published[list[str]]) -> None:
        if self._pages.live.published:
            self._files.close()
        elif after.value:
            self.publish(files_changed(events.SUBJECT, after.value))


def _stamp(published: Published[Loaded]) -> Stamp:
    return published.value.provenance.stamp(events.SUBJECT).despite(published.problem)
