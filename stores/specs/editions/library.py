"""The way in: a spec and an edition as a caller names them, to a parsed edition with its stamp."""

import shlex
from collections.abc import Sequence
from pathlib import Path

import anyio
from msgspec.structs import replace

from ...base.refusal import Refusal
from ...base.runtime import Runtime, Store
from ...base.settings import Session
from ...base.source import Source
from ...base.stamp import timestamp
from ...base.text import quoted
from ...base.worker import Progress
from ...vendor.edition_names import LATEST, MAIN, in_order
from ...vendor.locator import Locator, quietly
from ...vendor.mirror import ExportedFile
from ...vendor.repositories import Slot
from ..snapshot import Snapshot
from .checkout import Checkout
from .commits import Commits
from .edition import Contents, Edition, EditionSummary, identify
from .edition_cache import EditionCache
from .entry import ENTRIES
from .names import (
    LOCAL,
    SPECS,
    STANDARDS,
    Spec,
    documents,
    edition_named,
    is_commit,
    is_proposal,
    names_commit,
    repository_of,
    slot_of,
    spec_in,
    spec_named,
    spelling_of,
)
from .sources import ProjectDocument, VendorDocuments

# Summarizing an edition for the first time takes a worker, and a core.
_SUMMARIES_AT_ONCE = 2
_LOCAL = Slot(LOCAL)


class _ExportedContents(Store):
    """The contents of each exported snapshot that has been listed, by its digest."""

    def __init__(self) -> None:
        self.known: dict[str, Contents] = {}


class Library:
    """One call's view of the sources. With `fetch=False` it keeps to what is on this machine."""

    def __init__(
        self,
        runtime: Runtime,
        session: Session,
        progress: Progress = quietly,
        *,
        fetch: bool = True,
    ) -> None:
        self.locator = Locator(runtime, session, progress, fetch=fetch)
        self._runtime = runtime
        self._session = session
        self._vendor = self.locator.vendor

    async def open(self, spec: str, edition: str, at: str | None = None) -> Edition:
        """`edition` may be a commit. `at` is one, of that edition's repository."""
        edition = edition_named(edition)
        if at is None and edition in (LATEST, LOCAL) and (own := await self._own_standard(spec)):
            return own
        asked = spec_named(spec)
        if at is not None:
            return await self._open_commit(asked, edition, at.strip())
        if names_commit(edition):
            return await self._open_commit(asked, None, edition)
        if edition == LOCAL:
            return await self._open_checkout(await self._local(), None, asked, LOCAL)
        if edition == LATEST:
            edition = await self.locator.latest(repository_of(asked)) if asked in SPECS else MAIN
        slot = slot_of(asked, edition)
        found = await self.locator.find(slot)
        if found.exported:
            opened = await self._open_exported(found.exported, spec_in(slot), asked, edition)
        else:
            opened = await self._open_checkout(self._checkout(slot), spec_in(slot), asked, edition)
        return replace(opened, stamp=found.qualify(opened.stamp))

    async def editions(self, spec: Spec) -> list[str]:
        """A spec's editions that are known of, oldest first, on this machine or not."""
        return in_order(self.locator.editions(await self.locator.inventory(), repository_of(spec)))

    async def proposal_editions(self) -> list[str]:
        """The proposals whose text is in the vendor folder, or exported."""
        names = [slot.folder for slot in (await self.locator.inventory()).slots]
        for exports in self.locator.exports():
            names += exports.manifest.items if exports.manifest else ()
        return sorted(set(filter(is_proposal, names)))

    async def lacks_text(self, proposal: str) -> bool:
        """Whether a proposal is checked out, and has no ecmarkup source. This parses nothing."""
        if Slot(proposal) not in (await self.locator.inventory()).slots:
            return False
        return not (await self._checkout(Slot(proposal)).current(self._session.env)).paths

    async def slots(self) -> list[Slot]:
        """Every edition and proposal that is known of."""
        editions = [slot_of(spec, name) for spec in STANDARDS for name in await self.editions(spec)]
        return editions + [Slot(name) for name in await self.proposal_editions()]

    async def summary(self, slot: Slot) -> EditionSummary | None:
        """None where the edition is not on this machine. This never fetches and never evicts."""
        if slot == _LOCAL:
            return await self._summarize(await self._local(), slot)
        inventory = await self.locator.inventory()
        if slot in inventory.slots:
            summary = await self._summarize(self._checkout(slot), slot)
            record = inventory.record(slot)
            return replace(
                summary,
                stamp=inventory.qualify(slot, summary.stamp),
                fetched_at=record and timestamp(record.fetched_at),
            )
        for exports in self.locator.exports():
            if copy := exports.copy(slot):
                contents = await self._contents(copy)
                return EditionSummary(
                    spec=spec_in(slot) or contents.spec,
                    edition=slot.name,
                    stamp=copy.stamp,
                    commit=copy.item.commit,
                    bytes_on_disk=copy.item.size,
                    fetched_at=exports.manifest and exports.manifest.generated_at,
                    contents=contents,
                )
        return None

    async def summaries(
        self, slots: Sequence[Slot], *, local: bool
    ) -> dict[Slot, EditionSummary | Refusal | None]:
        """A refusal stands for an edition that is here and cannot be read."""
        if local and await self._project_document():
            slots = [*slots, _LOCAL]
        found: dict[Slot, EditionSummary | Refusal | None] = dict.fromkeys(slots)
        pending = iter(slots)

        async def work() -> None:
            for slot in pending:
                try:
                    found[slot] = await self.summary(slot)
                except Refusal as refusal:
                    found[slot] = refusal

        async with anyio.create_task_group() as tasks:
            for _ in range(_SUMMARIES_AT_ONCE):
                tasks.start_soon(work)
        return found

    async def deepening(self, folder: Path) -> str:
        """The command that gives a shallow checkout its history."""
        slot = Slot.in_folder(folder.name) if folder.parent == self._vendor.folder else None
        if slot and (await self.locator.inventory()).record(slot):
            return f"{slot.command} --history"
        return shlex.join(["git", "-C", str(folder), "fetch", "--unshallow"])

    def sources(self) -> list[Source]:
        """The vendor folder, its documents, and the project's own."""
        vendored: list[Source] = [self._vendor, VendorDocuments.of(self._runtime, self._session)]
        project = self._project()
        return [*vendored, project] if project else vendored

    def _checkout(self, slot: Slot) -> Checkout:
        return VendorDocuments.of(self._runtime, self._session).checkout(slot)

    def _project(self) -> ProjectDocument | None:
        root = None if self._session.public else self._session.root
        return ProjectDocument.of(self._runtime, root, self._session.env) if root else None

    async def _project_document(self) -> Checkout | None:
        project = self._project()
        if project is None:
            return None
        state = await project.checkout.current(self._session.env)
        return project.checkout if state.paths or state.snapshot else None

    async def _own_standard(self, spec: str) -> Edition | None:
        """The project, if it is the standard of that name. ECMAScript's own have their editions."""
        name = spelling_of(spec)
        if name in SPECS or not (checkout := await self._project_document()):
            return None
        opened = await self._open_checkout(checkout, None, SPECS[0], LOCAL)
        return opened if opened.spec == name else None

    async def _local(self) -> Checkout:
        if checkout := await self._project_document():
            return checkout
        if self._session.public:
            raise Refusal("no_local_edition", "This server has no project, and so no `local`.")
        message = (
            f"The edition `local` is the project itself, and {self._session.project()} has no "
            f"ecmarkup source ({', '.join(ENTRIES)}). Name a fork or a proposal with `--root`."
        )
        raise Refusal("no_local_edition", message)

    async def _open_checkout(
        self, checkout: Checkout, spec: Spec | None, asked: Spec, edition: str
    ) -> Edition:
        snapshot, state = await checkout.open(self._session.env)
        spec, proposes = (spec, False) if spec else identify(snapshot, asked)
        return Edition(
            spec=spec,
            edition=edition,
            snapshot=snapshot,
            stamp=state.stamp,
            is_proposal=proposes or is_proposal(edition),
            folder=checkout.folder,
            head=state.head,
            git_problem=state.git_problem,
        )

    async def _open_exported(
        self, copy: ExportedFile, spec: Spec | None, asked: Spec, name: str
    ) -> Edition:
        async def load() -> Edition:
            snapshot = Snapshot.decode(await copy.read())
            return Edition(
                spec=spec or identify(snapshot, asked)[0],
                edition=name,
                snapshot=snapshot,
                stamp=copy.stamp,
                is_proposal=spec is None,
            )

        opened = await EditionCache.of(self._runtime).pinned((copy.path, name, asked), load, env={})
        return replace(opened, stamp=copy.stamp)

    async def _contents(self, copy: ExportedFile) -> Contents:
        known = self._runtime.store((_ExportedContents,), _ExportedContents).known
        if copy.item.sha256 not in known:
            known[copy.item.sha256] = Contents.of(Snapshot.decode(await copy.read()))
        return known[copy.item.sha256]

    async def _open_commit(self, spec: Spec, edition: str | None, name: str) -> Edition:
        if not is_commit(name):
            message = f"{quoted(name)} is no commit. Give 4 to 40 hex digits, or HEAD, or HEAD~2."
            raise Refusal("invalid_argument", message)
        places = await self._repositories(spec, edition, name)
        commits, env = Commits.of(self._runtime), self._session.env
        if found := await commits.find(name, list(places), env):
            return await commits.open(*found, places[found[0]], spec, env)
        for slot in await self.slots():
            for exports in self.locator.exports():
                if (
                    spec_in(slot) in (spec, None)
                    and (copy := exports.copy(slot))
                    and copy.is_of(name)
                ):
                    return await self._open_exported(copy, spec_in(slot), spec, slot.name)
        remedy = f"groundwire fetch {edition if edition and is_proposal(edition) else spec}"
        message = (
            f"No checkout on this machine has the commit {quoted(name)}. Checkouts come without "
            f"their past: `{remedy} --history` gets it."
        )
        raise Refusal("no_such_commit", message)

    async def _repositories(
        self, spec: Spec, edition: str | None, name: str
    ) -> dict[Path, Spec | None]:
        """The checkouts to look for a commit in, each with its spec where its name gives that."""
        if edition == LOCAL:
            return {(await self._local()).folder: None}
        named = None if edition in (None, LATEST) or names_commit(edition or "") else edition
        first, project = slot_of(spec, named or MAIN), await self._project_document()
        if project and not named and name.startswith("HEAD"):
            return {project.folder: None}
        # Digits mean one commit wherever it is found. HEAD means another in each checkout.
        is_anywhere = not name.startswith("HEAD") and spec_in(first) is not None
        here = (await self.locator.inventory()).editions(repository_of(spec))
        has_others = is_anywhere and (project or here)
        if named or not has_others:
            await self.locator.find(first)
        others = documents((await self.locator.inventory()).slots) if is_anywhere else ()
        places: dict[Path, Spec | None] = {
            self._vendor.folder / slot.folder: spec_in(slot)
            for slot in (first, *others)
            if spec_in(slot) in (spec, None)
            and (self._vendor.folder / slot.folder / ".git").exists()
        }
        return places | {project.folder: None} if project and is_anywhere else places

    async def _summarize(self, checkout: Checkout, slot: Slot) -> EditionSummary:
        outline = await checkout.outline(self._session.env)
        return EditionSummary(
            spec=spec_in(slot) or outline.contents.spec,
            edition=slot.name,
            stamp=outline.stamp,
            commit=outline.commit,
            bytes_on_disk=outline.bytes_on_disk,
            contents=outline.contents,
        )
