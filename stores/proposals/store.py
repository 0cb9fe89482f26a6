"""The proposals as callers see them: checked against the disk on every call."""

import hashlib
from collections.abc import Mapping, Sequence

import msgspec

from ...watchers.footprint import Reader
from ...watchers.live import Published
from ..base.events import files_changed
from ..base.placed import Place, PlacedStore
from ..base.runtime import Runtime, SourceStatus
from ..base.settings import Session
from ..base.stamp import Stamp, timestamp
from ..base.worker import Worker
from ..base.worktree import read_worktree
from . import events as news
from . import snapshot
from .lookup import Catalog
from .model import PAGES, Page, Proposal


class Loaded(msgspec.Struct, frozen=True, kw_only=True):
    catalog: Catalog
    version: str
    """A digest of what was read, and so the same in every copy of a team server."""
    size: int
    commit: str | None
    dirty: bool | None = None
    as_of: str
    pages: Mapping[Page, tuple[bytes, tuple[Proposal, ...]]] = {}
    """Each page's text and rows, so that a save parses one page."""


class Proposals(PlacedStore):
    subject = news.SUBJECT

    def __init__(self, runtime: Runtime, session: Session, place: Place) -> None:
        super().__init__(runtime, session, place)
        load = self._load_checkout if self.is_checkout else self._load_export
        self._live = runtime.live(load, observer=self._observe)
        self._files = runtime.live(self._note_files, observer=self._observe_files)

    async def current(self) -> tuple[Loaded, Stamp]:
        published = await self._live.current()
        return published.value, self._stamp(published)

    async def follow(self) -> Stamp | None:
        """Make sure that changes reach the feed. Pages that nobody asked for are not parsed."""
        if self._live.published:
            return (await self.current())[1]
        if self.is_checkout:
            await self._files.current()
        return None

    def status(self) -> Sequence[SourceStatus]:
        published = self._live.published
        if published is None:
            return ()
        row = SourceStatus(
            stamp=self._stamp(published),
            place=str(self.place.path),
            detail=f"{len(published.value.catalog.proposals):,} proposals",
            reload_ms=round(published.seconds * 1000, 1),
            problem=published.problem and str(published.problem),
        )
        return (row,)

    def _stamp(self, published: Published[Loaded]) -> Stamp:
        loaded = published.value
        stamp = self._stamp_of("live", loaded.commit, loaded.dirty, loaded.as_of)
        return stamp.despite(published.problem)

    def _moved(self) -> None:
        self._live.invalidate()

    async def _load_export(self, reader: Reader, _: Loaded | None) -> Loaded:
        data = reader.read(self.place.path)
        exported = snapshot.load(data)
        return Loaded(
            catalog=Catalog(exported.proposals),
            version=hashlib.sha256(data).hexdigest(),
            size=len(data),
            commit=exported.proposals_sha,
            as_of=exported.generated_at,
        )

    async def _load_checkout(self, reader: Reader, previous: Loaded | None) -> Loaded:
        texts = snapshot.read_pages(reader, self.folder)
        as_of = timestamp(reader.footprint.modified())
        earlier = previous.pages.items() if previous else ()
        rows = {page: rows for page, (text, rows) in earlier if texts.get(page) == text}
        if changed := {page: text for page, text in texts.items() if page not in rows}:
            rows |= await Worker(self._home).run(snapshot.parse_pages, changed)
        worktree = await read_worktree(reader, self.folder, self._env)
        return Loaded(
            catalog=Catalog([proposal for page in texts for proposal in rows[page]]),
            version=hashlib.sha256(b"\0".join(texts.values())).hexdigest(),
            size=sum(map(len, texts.values())),
            commit=worktree.commit,
            dirty=worktree.dirty,
            as_of=as_of,
            pages={page: (text, rows[page]) for page, text in texts.items()},
        )

    def _observe(self, before: Published[Loaded] | None, after: Published[Loaded]) -> None:
        if before is None:
            return
        if str(after.problem) != str(before.problem):
            self._publish(news.of_problem(after.problem))
        old, new = before.value.catalog.proposals, after.value.catalog.proposals
        self._publish(news.of_rows(old, new, round(after.seconds * 1000, 1)))

    async def _note_files(self, reader: Reader, _: list[str] | None) -> list[str]:
        """The pages that changed since this last looked."""
        for page in PAGES:
            reader.note(self.folder / page.path)
        return [page.path for page in PAGES if str(self.folder / page.path) in reader.changed]

    def _observe_files(self, _: Published[list[str]] | None, after: Published[list[str]]) -> None:
        if self._live.published:
            self._files.close()
        elif after.value:
            self._publish(files_changed(self.subject, after.value))
