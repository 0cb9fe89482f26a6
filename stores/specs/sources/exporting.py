"""Turning a vendor folder into an export."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from ....watchers.footprint import Reader
from ...base.refusal import Refusal
from ...base.runtime import Runtime
from ...base.settings import Session
from ...base.stamp import timestamp
from ...base.worker import Progress, Worker
from ...base.worktree import read_worktree
from .library import Library
from .manifest import Export, Item
from .names import LATEST, Slot, edition_named, newest
from .vendor import Inventory, Vendor

Indexer = Callable[[Path, str | None], bytes]
"""Makes the index of a checkout that holds no ecmarkup, given its commit. It runs in the worker."""


async def export_vendor(
    runtime: Runtime,
    session: Session,
    folder: Path,
    editions: Sequence[str],
    indexers: Mapping[str, Indexer],
    *,
    progress: Progress,
    tell: Callable[[Slot, Item], None],
) -> None:
    """A source that cannot be read stops the export, and an earlier one in `folder` stays whole."""
    vendor = Vendor.of(runtime, session.settings.vendor)
    slots = _chosen(await vendor.inventory(), [edition_named(name) for name in editions])
    if not slots:
        message = f"{vendor.folder} has nothing to export. Run `groundwire fetch` first."
        raise Refusal("not_fetched", message)
    library, export = Library(runtime, session, fetch=False), Export(folder)
    for slot in slots:
        progress(slot.subject, None, None)
        if slot.is_document:
            opened = await library.open(slot.spec or "262", slot.name)
            if opened.stamp.reason:
                raise Refusal("bad_source", f"{slot.subject} does not parse: {opened.stamp.reason}")
            data, commit = opened.snapshot.encode(), opened.head and opened.head.id
            dirty, as_of = opened.stamp.dirty, opened.stamp.as_of
        else:
            checkout = vendor.folder / slot.folder
            tree = await read_worktree(Reader(), checkout, session.env)
            worker = Worker(session.settings.home, progress)
            data = await worker.run(indexers[slot.repository], checkout, tree.commit)
            commit, dirty, as_of = tree.commit, tree.dirty, timestamp()
        tell(slot, export.add(slot, data, commit=commit, dirty=dirty, as_of=as_of))
    export.finish()


def _chosen(inventory: Inventory, editions: Sequence[str]) -> list[Slot]:
    def names(slot: Slot) -> set[str]:
        is_latest = slot.spec and slot.edition == newest(inventory.editions[slot.spec])
        return {slot.name, LATEST} if is_latest else {slot.name}

    documents = inventory.documents()
    for edition in editions:
        if not any(edition in names(slot) for slot in documents):
            message = (
                f"No checkout is of the edition {edition}. Run `groundwire fetch` for it first."
            )
            raise Refusal("not_fetched", message)
    chosen = [slot for slot in documents if not editions or not names(slot).isdisjoint(editions)]
    return chosen + sorted(inventory.slots.difference(documents))
