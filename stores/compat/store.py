"""browser-compat-data as callers see it: checked against the disk on every call."""

import functools
import hashlib
from collections.abc import Mapping, Sequence

import anyio.to_thread
import msgspec
from msgspec.structs import replace

from ...watchers.footprint import Reader
from ...watchers.live import Published
from ..base.events import Event, files_changed
from ..base.git_live import GitLive
from ..base.runtime import Runtime, SourceStatus
from ..base.source import NotCovered
from ..base.stamp import Stamp, timestamp
from ..base.text import clip, counted
from ..base.worker import Progress, Worker
from ..base.worktree import read_worktree
from ..vendor.formats import Format, as_json
from ..vendor.location import Location
from ..vendor.locator import Locator
from ..vendor.provenance import Provenance
from ..vendor.repositories import Slot
from ..vendor.source import VendoredSource
from . import files
from .files import FOLDERS, SUBJECT, Part
from .lookup import Features
from .mirroring import Browsers
from .model import Contents, Feature
from .support import Support

SLOT = Slot(SUBJECT)
FORMAT = Format(export=as_json(files.export), validate=files.validate)

_MOST_LISTED = 20
_MOST_TOLD = 3


class Loaded(msgspec.Struct, frozen=True, kw_only=True):
    """One part of the data."""

    features: Features
    browsers: Browsers
    version: str
    """A digest of what was read."""
    provenance: Provenance
    files: Mapping[str, Contents] = {}
    """So that a save or a pull parses only what it changed."""


class Data(msgspec.Struct, frozen=True):
    """The data as one call read it."""

    language: Features
    web: Features
    """Empty unless it was asked for."""
    browsers: Browsers
    stamp: Stamp
    version: str

    def part_of(self, feature: Feature) -> Features:
        return self.web if feature.is_web else self.language

    def name_of(self, feature: Feature) -> str:
        return self.part_of(feature).name_of(feature)

    def support(self, feature: Feature) -> Support:
        return Support(feature, self.browsers)


async def open_data(locator: Locator, *, web: bool) -> Data:
    location = await locator.find(SLOT)
    return await CompatData.of(locator.runtime, location).current(location, web=web)


class CompatData(VendoredSource):
    def __init__(self, runtime: Runtime, location: Location) -> None:
        super().__init__(runtime, location)
        self._parts = {
            part: GitLive(
                runtime,
                location.folder,
                functools.partial(self._load, part),
                git_failed=lambda loaded: loaded.provenance.git_failed,
                observer=self._observe,
            )
            for part in FOLDERS
        }
        self._unparsed = {
            part: runtime.live(
                functools.partial(self._note_files, part),
                observer=functools.partial(self._observe_files, part),
            )
            for part in FOLDERS
        }

    @classmethod
    async def at_hand(cls, locator: Locator) -> "CompatData | None":
        """None where the data is not on this machine."""
        location = await locator.at_hand(SLOT)
        return cls.of(locator.runtime, location) if location else None

    async def current(self, location: Location, *, web: bool) -> Data:
        env = location.session.env
        read = [await self._parts[part].current(env) for part in FOLDERS if web or part != "web"]
        language = read[0].value
        return Data(
            language.features,
            read[-1].value.features if web else Features(()),
            language.browsers,
            location.qualify(_stamp(read)),
            ":".join(each.value.version for each in read),
        )

    async def catch_up(self, progress: Progress) -> NotCovered:
        """A part that nobody asked for is not parsed."""
        for part, parsed in self._parts.items():
            if parsed.live.published:
                await parsed.current(self.location.session.env)
            elif not self.location.exported:
                await self._unparsed[part].current()
        return {}

    def status(self) -> Sequence[SourceStatus]:
        read = [each.live.published for each in self._parts.values() if each.live.published]
        if not read:
            return ()
        stamp = _stamp(read)
        row = SourceStatus(
            stamp=self.location.qualify(stamp),
            place=str(self.location.path),
            detail=counted(sum(len(each.value.features.by_id) for each in read), "feature"),
            reload_ms=round(sum(each.seconds for each in read) * 1000, 1),
            problem=stamp.reason,
        )
        return (row,)

    def _moved(self) -> None:
        for parsed in self._parts.values():
            parsed.live.invalidate()

    async def _load(
        self, part: Part, reader: Reader, previous: Loaded | None, env: Mapping[str, str]
    ) -> Loaded:
        if self.location.exported:
            exported = await anyio.to_thread.run_sync(files.load, reader.read(self.location.path))
            contents = exported.parts.get(part, Contents())
            return _loaded(contents, Provenance(exported.commit, exported.generated_at))
        folder, changed = self.location.folder, reader.changed
        files.require_folders(reader, folder)
        listed = files.list_files(reader, folder, part)
        as_of = timestamp(reader.footprint.modified())
        earlier = previous.files.items() if previous else ()
        parsed = {file: it for file, it in earlier if f"{folder}/{file}" not in changed}
        if due := [file for file in listed if file not in parsed]:
            worker = Worker(self.location.session.settings.home)
            parsed |= await worker.run(files.parse_files, folder, due)
        parsed = {file: parsed[file] for file in listed}
        provenance = Provenance.of(await read_worktree(reader, folder, env), as_of)
        return replace(_loaded(files.joined(list(parsed.values())), provenance), files=parsed)

    def _observe(self, before: Published[Loaded] | None, after: Published[Loaded]) -> None:
        if before is None:
            return
        if str(after.problem) != str(before.problem):
            summary = clip(str(after.problem or "the data parses again"), 300)
            kind = "parse_failed" if after.problem else "parse_recovered"
            trouble = after.problem is not None
            self.publish(Event(subject=SUBJECT, kind=kind, summary=summary, trouble=trouble))
        if before.value.version != after.value.version:
            self.publish(_changes(before.value, after.value, after.seconds))

    async def _note_files(self, part: Part, reader: Reader, before: "_Noted | None") -> "_Noted":
        folder, changed = self.location.folder, reader.changed
        listed = frozenset(files.list_files(reader, folder, part))
        edited = {file for file in listed if f"{folder}/{file}" in changed}
        return _Noted(listed, edited | (listed ^ before.files) if before else set())

    def _observe_files(
        self, part: Part, _: "Published[_Noted] | None", after: "Published[_Noted]"
    ) -> None:
        if self._parts[part].live.published:
            self._unparsed[part].close()
        elif after.value.changed:
            self.publish(files_changed(SUBJECT, after.value.changed))


class _Noted(msgspec.Struct, frozen=True):
    files: frozenset[str]
    changed: set[str]
    """Since the look before."""


def _loaded(contents: Contents, provenance: Provenance) -> Loaded:
    return Loaded(
        features=Features(contents.features),
        browsers=Browsers(contents.browsers),
        version=hashlib.sha256(msgspec.json.encode(contents)).hexdigest(),
        provenance=provenance,
    )


def _stamp(parts: Sequence[Published[Loaded]]) -> Stamp:
    read = [each.value.provenance for each in parts]
    newest = max(read, key=lambda each: each.asked_git_ns)
    stamp = replace(newest, as_of=max(each.as_of for each in read)).stamp(SUBJECT)
    return stamp.despite(next((each.problem for each in parts if each.problem), None))


def _changes(old: Loaded, new: Loaded, seconds: float) -> Event:
    before, after = old.features.by_id, new.features.by_id
    ids = [clip(key, 100) for key in before | after if before.get(key) != after.get(key)]
    ids += [
        f"browsers.{clip(name, 100)}"
        for name in {**old.browsers.by_id, **new.browsers.by_id}
        if old.browsers.by_id.get(name) != new.browsers.by_id.get(name)
    ]
    more = f" and {len(ids) - _MOST_TOLD:,} more" if len(ids) > _MOST_TOLD else ""
    return Event(
        subject=SUBJECT,
        kind="support_changed",
        summary=f"{', '.join(ids[:_MOST_TOLD]) or 'the order of features'}{more} changed",
        reload_ms=round(seconds * 1000, 1),
        details={"features": ids[:_MOST_LISTED], "features_total": len(ids)},
    )
