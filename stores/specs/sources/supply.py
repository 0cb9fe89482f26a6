"""Deciding where a source comes from, and fetching it where that is allowed.

The order is its checkout, the mirror, upstream, the bundle. Every fetch that a call causes is
begun here.
"""

import math
from collections.abc import Hashable

import anyio
import msgspec

from ...base.refusal import Refusal
from ...base.runtime import Runtime
from ...base.settings import Session
from ...base.stamp import Stamp
from ...base.worker import Progress
from . import errands
from .download import Validate
from .errands import REFRESH_SECONDS, RETRY_SECONDS, Errand, Errands, Work, is_older
from .exports import Bundle, Copy, Exports, Mirror
from .ledger import Listing, listing_key
from .names import (
    LATEST,
    MAIN,
    Slot,
    Spec,
    in_order,
    is_proposal,
    is_yearly,
    newest,
    without_credentials,
)
from .upstream import Upstream, no_such_edition
from .vendor import Inventory, Vendor


class Standing(msgspec.Struct, frozen=True):
    """A source that has a checkout, and how that stands towards upstream."""

    inventory: Inventory
    slot: Slot
    problem: Refusal | None = None

    def qualify(self, stamp: Stamp) -> Stamp:
        stamp = self.inventory.qualify(self.slot, stamp)
        return stamp if stamp.reason else stamp.despite(self.problem)


class Supply:
    """One call's access to the sources. All its waiting on the network shares one time limit."""

    def __init__(
        self, runtime: Runtime, session: Session, progress: Progress, *, fetch: bool
    ) -> None:
        self.vendor = Vendor.of(runtime, session.settings.vendor)
        self._runtime = runtime
        self._session = session
        self._settings = session.settings
        self._progress = progress
        self._fetch = fetch and not session.settings.offline
        self._deadline: float | None = None
        self._mirror_problem: Refusal | None = None
        self._inventory: Inventory | None = None

    async def inventory(self) -> Inventory:
        """The vendor folder as this call found it, or as its last fetch left it."""
        self._inventory = self._inventory or await self.vendor.inventory()
        return self._inventory

    async def find(self, slot: Slot, validate: Validate) -> Standing | Copy:
        """Where a source is, once it is on this machine. `validate` judges a mirror's file."""
        inventory = await self.inventory()
        if slot in inventory.slots:
            return Standing(inventory, slot, self._refresh(inventory, slot))
        if copy := await self._from_mirror(slot, validate):
            return copy
        bundled = Bundle.of(self._runtime).copy(slot)
        try:
            await self._from_upstream(slot, bundled and errands.PATIENCE_SECONDS)
        except Refusal as refusal:
            if bundled is None:
                raise self._with_remedy(refusal, inventory, slot) from None
            has_failed = refusal.reason == "fetch_failed" and slot.moves
            return bundled.despite(refusal if has_failed else None)
        return Standing(await self.inventory(), slot)

    async def latest(self, spec: Spec) -> str:
        """The newest yearly edition that is known of, here or upstream."""
        inventory = await self.inventory()
        slot, problem = Slot.of(spec, LATEST), None
        latest = newest(self.editions(inventory, spec))
        if self._fetch and (self._settings.mirror or not self._is_listed(inventory, spec)):
            problem = await self._discover(spec, errands.GRACE_SECONDS if latest else None)
            inventory = await self.inventory()
            latest = newest(self.editions(inventory, spec))
        if latest:
            return latest
        if self._listing(inventory, spec):
            raise no_such_edition(slot, self.editions(inventory, spec))
        raise self._with_remedy(problem or self._not_fetched(slot), inventory, slot)

    def editions(self, inventory: Inventory, spec: Spec) -> list[str]:
        """Those that are known of, whether or not they are on this machine."""
        listing = self._listing(inventory, spec)
        known = [*inventory.editions[spec], *(listing.editions if listing else ())]
        for exports in self.exports():
            known += exports.manifest.editions(spec) if exports.manifest else ()
        return known

    def exports(self) -> list[Exports]:
        mirror = self._mirror()
        return [mirror, Bundle.of(self._runtime)] if mirror else [Bundle.of(self._runtime)]

    async def _discover(self, spec: Spec, grace: float | None) -> Refusal | None:
        """Ask the mirror, or else upstream, what editions there are, if that is due."""
        mirror = await self._revalidated_mirror(grace)
        inventory = await self.inventory()
        is_mirrored = mirror and mirror.manifest and newest(mirror.manifest.editions(spec))
        if is_mirrored or self._is_listed(inventory, spec):
            return None
        errand = self._list_editions(spec)
        return None if self._listing(inventory, spec) else await self._outcome(errand, grace)

    def _is_listed(self, inventory: Inventory, spec: Spec) -> bool:
        listing = self._listing(inventory, spec)
        return listing is not None and not is_older(REFRESH_SECONDS, listing.checked_at)

    def _refresh(self, inventory: Inventory, slot: Slot) -> Refusal | None:
        """Begin a refresh that is due, without waiting for it, and say why the last one failed."""
        placement = inventory.placement(slot)
        if not (placement and slot.moves and self._fetch):
            return None
        if not is_older(REFRESH_SECONDS, placement.checked_at):
            return None
        failure = self._fetch_checkout(slot).failure_since(placement.checked_at)
        return failure and Refusal(failure.reason, f"The last refresh failed. {failure}")

    async def _from_upstream(self, slot: Slot, shared: float | None) -> None:
        if slot.spec and not await self._may_exist(slot.spec, slot.name, shared):
            raise no_such_edition(slot, self.editions(await self.inventory(), slot.spec))
        # A caller of the team server must not choose what repository it fetches.
        if not self._fetch or (self._session.public and is_proposal(slot.repository)):
            raise self._not_fetched(slot)
        await self._wait(self._fetch_checkout(slot), shared)

    async def _may_exist(self, spec: Spec, edition: str, shared: float | None) -> bool:
        """A year that upstream did not have may be a new one, so upstream is asked again."""
        if not is_yearly(edition):
            return edition == MAIN
        listing = self._listing(await self.inventory(), spec)
        if not self._fetch or (listing and edition in listing.editions):
            return True
        if listing is None or is_older(RETRY_SECONDS, listing.checked_at):
            await self._wait(self._list_editions(spec), shared)
            listing = self._listing(await self.inventory(), spec)
        return listing is not None and edition in listing.editions

    async def _from_mirror(self, slot: Slot, validate: Validate) -> Copy | None:
        mirror = self._mirror()
        if mirror is None:
            return None
        bundled = Bundle.of(self._runtime).copy(slot)
        patience = bundled and errands.PATIENCE_SECONDS
        shared = errands.GRACE_SECONDS if mirror.copy(slot) else patience
        await self._revalidated_mirror(shared)
        if self._fetch and (item := mirror.lacks(slot)):
            env = self._session.env
            errand = self._errand(
                (mirror.url, item.sha256, slot),
                slot.subject,
                mirror.url,
                lambda progress: mirror.download(slot, item, validate, env, progress),
            )
            self._mirror_problem = await self._outcome(errand, shared)
        if copy := mirror.copy(slot):
            return copy.despite(self._mirror_problem)
        if self._mirror_problem is None or self._mirror_problem.reason != "fetching":
            return None
        # Upstream is for when the mirror has failed, not for when it is slow.
        if bundled is None:
            raise self._mirror_problem
        return bundled

    async def _revalidated_mirror(self, shared: float | None) -> Mirror | None:
        mirror = self._mirror()
        if mirror and self._fetch and is_older(REFRESH_SECONDS, mirror.checked_at):
            env = self._session.env
            errand = self._errand(
                (mirror.url,), "mirror", mirror.url, lambda tell: mirror.revalidate(env, tell)
            )
            self._mirror_problem = await self._outcome(errand, shared)
        return mirror

    def _mirror(self) -> Mirror | None:
        return Mirror.of(self._runtime, self._settings.mirror) if self._settings.mirror else None

    def _listing(self, inventory: Inventory, spec: Spec) -> Listing | None:
        return inventory.ledger.listings.get(listing_key(self._settings.upstream, f"ecma{spec}"))

    def _list_editions(self, spec: Spec) -> Errand:
        return self._errand(
            (self._settings.vendor, self._settings.upstream, spec),
            f"the editions of ECMA-{spec}",
            self._settings.upstream,
            lambda progress: Upstream(self._session, f"ecma{spec}", progress).editions(),
        )

    def _fetch_checkout(self, slot: Slot) -> Errand:
        return self._errand(
            (self._settings.vendor, self._settings.upstream, slot),
            slot.subject,
            self._settings.upstream,
            lambda progress: Upstream(self._session, slot.repository, progress).fetch([slot]),
        )

    def _errand(self, key: Hashable, subject: str, url: str, work: Work) -> Errand:
        return Errands.of(self._runtime).start(key, subject, without_credentials(url), work)

    async def _wait(self, errand: Errand, shared: float | None = None) -> None:
        """A call that has something to fall back on gives the errand only so long from its start.

        Otherwise a network that swallows packets would hold up every call for as long as it could.
        """
        now = anyio.current_time()
        self._deadline = self._deadline or now + errands.PATIENCE_SECONDS
        sooner = math.inf if shared is None else now + errand.left_of(shared)
        try:
            await errand.wait(min(self._deadline, sooner), self._progress)
        finally:
            self._inventory = None

    async def _outcome(self, errand: Errand, shared: float | None = None) -> Refusal | None:
        try:
            await self._wait(errand, shared)
        except Refusal as refusal:
            return refusal
        return None

    def _not_fetched(self, slot: Slot) -> Refusal:
        missing = f"{slot.subject} is not on this machine"
        if self._session.public:
            return Refusal("not_fetched", f"{missing}. Its operator can run `{slot.command}`.")
        if not self._settings.offline:
            return Refusal("not_fetched", f"{missing}. Run `{slot.command}`.")
        folder = self._settings.vendor / slot.folder.replace("-latest", "-<edition>")
        message = (
            f"{missing}, and GROUNDWIRE_OFFLINE forbids fetching it. "
            f"Run `{slot.command}` without that setting, or put a checkout at {folder}."
        )
        return Refusal("not_fetched", message)

    def _with_remedy(self, refusal: Refusal, inventory: Inventory, slot: Slot) -> Refusal:
        if refusal.reason not in ("fetch_failed", "not_fetched"):
            return refusal
        parts = [refusal.message.rstrip(".") + "."]
        if refusal.reason == "fetch_failed":
            parts.append(
                f"Check the network and GROUNDWIRE_UPSTREAM, then run `{slot.command}`. "
                f"A call tries again after {RETRY_SECONDS // 60} minutes."
            )
        if self._mirror_problem:
            parts.append(f"The mirror failed too: {self._mirror_problem}")
        at_hand = in_order(inventory.editions[slot.spec]) if slot.spec else []
        if at_hand:
            parts.append(f"Editions that are here: {', '.join(at_hand)}.")
        return Refusal(refusal.reason, " ".join(parts)).for_now()
