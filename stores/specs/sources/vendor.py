"""The checkouts that a process follows: those of a vendor folder, and a project's own."""

from collections.abc import Collection, Mapping
from pathlib import Path

import msgspec
from msgspec.structs import replace

from ....watchers.footprint import Reader
from ....watchers.live import Published
from ...base.events import Event
from ...base.runtime import Runtime, SourceStatus, Store
from ...base.stamp import Stamp, timestamp
from .checkout import Checkout
from .ledger import Ledger, Placement, read_ledger
from .names import LOCAL, SPECS, Slot, Spec


class Inventory(msgspec.Struct, frozen=True):
    """What a vendor folder holds."""

    slots: frozenset[Slot]
    editions: Mapping[Spec, frozenset[str]]
    ledger: Ledger

    def placement(self, slot: Slot) -> Placement | None:
        return self.ledger.placements.get(slot.folder)

    def documents(self) -> list[Slot]:
        return sorted((slot for slot in self.slots if slot.is_document), key=lambda s: s.folder)

    def qualify(self, slot: Slot, stamp: Stamp) -> Stamp:
        """A checkout's stamp, with how it stands towards upstream if it follows upstream."""
        placement = self.placement(slot)
        if placement is None or not (slot.moves or placement.held):
            return stamp
        checked_at = timestamp(placement.checked_at)
        return replace(stamp, upstream_checked_at=checked_at, held=placement.held)


class Vendor(Store):
    def __init__(self, runtime: Runtime, folder: Path) -> None:
        self.folder = folder
        self._runtime = runtime
        self._checkouts: dict[Slot, Checkout] = {}
        self._inventory = runtime.live(self._load, observer=self._observe)

    @classmethod
    def of(cls, runtime: Runtime, folder: Path) -> "Vendor":
        return runtime.store((cls, folder), lambda: cls(runtime, folder))

    async def inventory(self) -> Inventory:
        published = await self._inventory.current()
        if published.problem:
            raise published.problem
        return published.value

    def checkout(self, slot: Slot, env: Mapping[str, str]) -> Checkout:
        if slot not in self._checkouts:
            folder = self.folder / slot.folder
            checkout = Checkout(self._runtime, folder, slot.subject, self.folder, env)
            self._checkouts[slot] = checkout
        return self._checkouts[slot]

    def status(self) -> list[SourceStatus]:
        rows: list[SourceStatus] = []
        published = self._inventory.published
        for slot in published.value.documents() if published else ():
            if published and (known := self._checkouts.get(slot)) and (row := known.status()):
                stamp = published.value.qualify(slot, row.stamp)
                held = stamp.held and f"Not updated: {stamp.held}. Undo that to follow upstream."
                rows.append(replace(row, stamp=stamp, problem=row.problem or held))
        return rows

    async def _load(self, reader: Reader, _: Inventory | None) -> Inventory:
        folders = (entry.name for entry in reader.listing(self.folder) if entry.kind == "directory")
        slots = frozenset(filter(None, map(Slot.in_folder, folders)))
        ledger = read_ledger(self.folder, reader.read)
        for name in ledger.placements:
            # The user may have put a clone of their own where ours was.
            if not (self.folder / name / ".git").is_file():
                ledger = ledger.placing(name, None)
        editions: dict[Spec, frozenset[str]] = {
            spec: frozenset(t.edition for t in slots if t.edition and t.spec == spec)
            for spec in SPECS
        }
        return Inventory(slots, editions, ledger)

    def _observe(self, before: Published[Inventory] | None, after: Published[Inventory]) -> None:
        if before is None:
            return
        old, new = before.value, after.value
        for slot in sorted(old.slots - new.slots, key=str):
            if checkout := self._checkouts.pop(slot, None):
                checkout.close()
            self._tell(slot, "checkout_removed", f"{slot.folder} left the vendor folder")
        for slot in sorted(new.slots, key=str):
            was, now = old.placement(slot), new.placement(slot)
            if slot not in old.slots:
                self._tell(slot, "checkout_added", f"{slot.folder} is in the vendor folder")
            elif now and now.held and now.held != (was and was.held):
                self._tell(slot, "update_held", f"upstream has moved on, but {now.held}")

    def _tell(self, slot: Slot, kind: str, summary: str) -> None:
        event = Event(subject=slot.subject, kind=kind, summary=summary)
        self._runtime.feed.publish(self.folder, event)


class Project(Store):
    """A project, which is the edition `local` for as long as it has an ecmarkup source."""

    def __init__(self, runtime: Runtime, root: Path, env: Mapping[str, str]) -> None:
        self.checkout = Checkout(runtime, root, LOCAL, root, env)

    @classmethod
    def of(cls, runtime: Runtime, root: Path, env: Mapping[str, str]) -> "Project":
        return runtime.store((cls, root), lambda: cls(runtime, root, env))

    def status(self) -> list[SourceStatus]:
        return [row] if (row := self.checkout.status()) else []

    def is_wanted(self, projects: Collection[Path]) -> bool:
        return self.checkout.folder in projects

    async def close(self) -> None:
        self.checkout.close()
