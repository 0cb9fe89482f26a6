"""How a checkout of ecmarkup is exported, and parsed ahead of its first use."""

from collections.abc import Sequence

from ...base.refusal import Refusal
from ...base.runtime import Runtime
from ...base.settings import Session
from ...base.text import counted
from ...base.worker import Progress
from ...vendor.formats import Format
from ...vendor.manifest import Payload
from ...vendor.repositories import Slot
from ..snapshot import Snapshot
from .library import Library
from .names import spec_in


async def _export(runtime: Runtime, session: Session, slot: Slot, _: Progress) -> Payload:
    opened = await Library(runtime, session, fetch=False).open(spec_in(slot) or "262", slot.name)
    stamp = opened.stamp
    if stamp.reason:
        raise Refusal("bad_source", f"{slot.subject} does not parse: {stamp.reason}")
    commit = opened.head.id if opened.head else None
    data = opened.snapshot.encode()
    return Payload(data, "snapshot", commit=commit, dirty=stamp.dirty, as_of=stamp.as_of)


async def _parse(
    runtime: Runtime, session: Session, slots: Sequence[Slot], _: Progress
) -> dict[Slot, str]:
    notes: dict[Slot, str] = {}
    summaries = await Library(runtime, session, fetch=False).summaries(slots, local=False)
    for slot, summary in summaries.items():
        if isinstance(summary, Refusal):
            notes[slot] = f"does not parse: {summary}"
        elif summary:
            notes[slot] = counted(summary.clause_count, "clause")
    return notes


FORMAT = Format(export=_export, validate=Snapshot.decode, prepare=_parse)
