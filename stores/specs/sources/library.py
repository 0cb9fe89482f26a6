"""The way in: a spec and an edition as a caller names them, to a parsed edition with its stamp."""

import shlex
from collections.abc import Sequence
from pathlib import Path

import anyio
import msgspec
from msgspec.structs import replace

from ...base.refusal import Refusal
from ...base.runtime import Runtime
from ...base.settings import Session
from ...base.stamp import Stamp, timestamp
from ...base.text import quoted
from ...base.worker import Progress
from ..snapshot import Snapshot
from .checkout import Checkout
from .commits import Commits
from .document import ENTRIES
from .download import Validate
from .edition import Edition, Summary, identify
from .exports import Copy
from .names import (
    LATEST,
    LOCAL,
    MAIN,
    SPECS,
    Slot,
    Spec,
    edition_named,
    in_order,
    is_commit,
    is_proposal,
    names_commit,
    spec_named,
)
from .shelf import Shelf
from .supply import Supply
from .vendor import Project

# Summarizing an edition for the first time takes a worker, and a core.
_SUMMARIES_AT_ONCE = 2
_LOCAL = Slot(LOCAL)


class Origin(msgspec.Struct, frozen=True, kw_only=True):
    """Where test262 or the list of proposals is: a checkout's folder, or an exported file."""

    path: Path
    source: str
    upstream_checked_at: str | None = None
    held: str | None = None
    stale: str | None = None
    """Why it may be behind upstream or the mirror."""


def _quietly(doing: str, done: float | None, total: float | None) -> None:
    pass


class Library:
    """One call's view of the sources. With `fetch=False` it keeps to what is on this machine."""

    def __init__(
        self,
        runtime: Runtime,
        session: Session,
        progress: Progress = _quietly,
        *,
        fetch: bool = True,
    ) -> None:
        self.supply = Supply(runtime, session, progress, fetch=fetch)
        self._runtime = runtime
        self._session = session
        self._vendor = self.supply.vendor

    async def open(self, spec: str, edition: str, at: str | None = None) -> Edition:
        """`edition` may be a commit. `at` is one, of that edition's repository."""
        asked, edition = spec_named(spec), edition_named(edition)
        if at is not None:
            return await self._open_commit(asked, edition, at.strip())
        if names_commit(edition):
            return await self._open_commit(asked, None, edition)
        if edition == LOCAL:
            return await self._open_checkout(await self._local(), None, asked, LOCAL)
        if edition == LATEST:
            edition = await self.supply.latest(asked)
        slot = Slot.of(asked, edition)
        found = await self.supply.find(slot, Snapshot.decode)
        if isinstance(found, Copy):
            return await self._open_copy(found, slot.spec, asked, edition)
        opened = await self._open_checkout(self._checkout(slot), slot.spec, asked, edition)
        stamp = found.qualify(opened.stamp)
        return opened if stamp is opened.stamp else replace(opened, stamp=stamp)

    async def locate(self, name: str, validate: Validate) -> Origin:
        """`test262` or `proposals`. `validate` judges a file from the mirror before it is kept."""
        slot = Slot(name)
        found = await self.supply.find(slot, validate)
        if isinstance(found, Copy):
            path, stamp = found.path, found.stamp
        else:
            path = self._vendor.folder / slot.folder
            stamp = found.qualify(Stamp(subject=name, source="checkout", state="live", as_of=""))
        return Origin(
            path=path,
            source=stamp.source,
            upstream_checked_at=stamp.upstream_checked_at,
            held=stamp.held,
            stale=stamp.reason,
        )

    async def editions(self, spec: Spec) -> list[str]:
        """A spec's editions that are known of, oldest first, on this machine or not."""
        return in_order(self.supply.editions(await self.supply.inventory(), spec))

    async def proposal_editions(self) -> list[str]:
        """The proposals whose text is in the vendor folder, or exported."""
        names = [slot.folder for slot in (await self.supply.inventory()).slots]
        for exports in self.supply.exports():
            names += exports.manifest.items if exports.manifest else ()
        return sorted(set(filter(is_proposal, names)))

    async def slots(self) -> list[Slot]:
        """Every edition and proposal that is known of."""
        editions = [Slot.of(spec, name) for spec in SPECS for name in await self.editions(spec)]
        return editions + [Slot(name) for name in await self.proposal_editions()]

    async def summary(self, slot: Slot) -> Summary | None:
        """None where the edition is not on this machine. This never fetches and never evicts."""
        if slot == _LOCAL:
            return await self._summarize(await self._local(), slot)
        inventory = await self.supply.inventory()
        if slot in inventory.slots:
            summary = await self._summarize(self._checkout(slot), slot)
            placement = inventory.placement(slot)
            return replace(
                summary,
                stamp=inventory.qualify(slot, summary.stamp),
                fetched_at=placement and timestamp(placement.fetched_at),
            )
        for exports in self.supply.exports():
            if copy := exports.copy(slot):
                contents = await exports.contents(copy)
                return Summary(
                    spec=slot.spec or contents.spec,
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
    ) -> dict[Slot, Summary | Refusal | None]:
        """A refusal stands for an edition that is here and cannot be read."""
        if local and await self._project_document():
            slots = [*slots, _LOCAL]
        found: dict[Slot, Summary | Refusal | None] = dict.fromkeys(slots)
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
        if slot and (await self.supply.inventory()).placement(slot):
            return f"{slot.command} --history"
        return shlex.join(["git", "-C", str(folder), "fetch", "--unshallow"])

    async def follow(self) -> list[tuple[Stamp, str]]:
        """Check every checkout, so that the feed has its events. Gives the loaded ones' stamps."""
        inventory = await self.supply.inventory()
        stamps: list[tuple[Stamp, str]] = []
        checkouts = {slot: self._checkout(slot) for slot in inventory.documents()}
        if project := self._project():
            checkouts[_LOCAL] = project
        for slot, checkout in checkouts.items():
            state = await checkout.current()
            if state.snapshot:
                stamps.append((inventory.qualify(slot, state.stamp), state.snapshot.digest))
        return stamps

    def _checkout(self, slot: Slot) -> Checkout:
        return self._vendor.checkout(slot, self._session.env)

    def _project(self) -> Checkout | None:
        root = None if self._session.public else self._session.root
        return root and Project.of(self._runtime, root, self._session.env).checkout

    async def _project_document(self) -> Checkout | None:
        checkout = self._project()
        state = checkout and await checkout.current()
        return checkout if state and (state.paths or state.snapshot) else None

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
        snapshot, state = await checkout.open()
        spec, proposes = (spec, False) if spec else identify(snapshot, asked)
        return Edition(
            spec=spec,
            edition=edition,
            snapshot=snapshot,
            stamp=state.stamp,
            is_proposal=proposes or is_proposal(edition),
            folder=checkout.folder,
            head=state.head,
        )

    async def _open_copy(self, copy: Copy, spec: Spec | None, asked: Spec, name: str) -> Edition:
        async def load() -> Edition:
            snapshot = await copy.snapshot()
            return Edition(
                spec=spec or identify(snapshot, asked)[0],
                edition=name,
                snapshot=snapshot,
                stamp=copy.stamp,
                is_proposal=spec is None,
            )

        opened = await Shelf.of(self._runtime).pinned((copy.path, name, asked), load)
        return replace(opened, stamp=copy.stamp)

    async def _open_commit(self, spec: Spec, edition: str | None, name: str) -> Edition:
        if not is_commit(name):
            message = f"{quoted(name)} is no commit. Give 4 to 40 hex digits, or HEAD, or HEAD~2."
            raise Refusal("invalid_argument", message)
        places = await self._repositories(spec, edition, name)
        commits, env = Commits.of(self._runtime), self._session.env
        if found := await commits.find(name, list(places), env):
            return await commits.open(*found, places[found[0]], spec, env)
        for slot in await self.slots():
            for exports in self.supply.exports():
                if slot.spec in (spec, None) and (copy := exports.copy(slot)) and copy.is_of(name):
                    return await self._open_copy(copy, slot.spec, spec, slot.name)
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
        first, project = Slot.of(spec, named or MAIN), await self._project_document()
        if project and not named and name.startswith("HEAD"):
            return {project.folder: None}
        # Digits mean one commit wherever it is found. HEAD means another in each checkout.
        is_anywhere = not name.startswith("HEAD") and first.spec is not None
        has_others = is_anywhere and (project or (await self.supply.inventory()).editions[spec])
        if named or not has_others:
            await self.supply.find(first, Snapshot.decode)
        others = (await self.supply.inventory()).documents() if is_anywhere else ()
        places: dict[Path, Spec | None] = {
            self._vendor.folder / slot.folder: slot.spec
            for slot in (first, *others)
            if slot.spec in (spec, None) and (self._vendor.folder / slot.folder / ".git").exists()
        }
        return places | {project.folder: None} if project and is_anywhere else places

    async def _summarize(self, checkout: Checkout, slot: Slot) -> Summary:
        outline = await checkout.outline()
        return Summary(
            spec=slot.spec or outline.contents.spec,
            edition=slot.name,
            stamp=outline.stamp,
            commit=outline.commit,
            bytes_on_disk=outline.bytes_on_disk,
            contents=outline.contents,
        )
