"""Where else on this machine a name is, when the edition that was asked lacks it."""

from collections.abc import Sequence

from msgspec import Struct

from ...vendor.edition_names import MAIN, newest
from ...vendor.repositories import Slot
from .edition import Edition, EditionSummary
from .library import Library
from .names import STANDARDS, is_proposal, slot_of


class Sighting(Struct, frozen=True, omit_defaults=True):
    """The arguments with which a clause can be read."""

    id: str
    spec: str
    edition: str


async def sightings(library: Library, asked: Edition, name: str) -> list[Sighting]:
    """In each standard's latest edition or else its draft, in the project, and in proposals.

    It reads summaries only, so it evicts nothing. The spec that was asked comes first.
    """
    slots: list[Slot] = []
    for spec in sorted(STANDARDS, key=lambda spec: spec != asked.spec):
        latest = newest(await library.editions(spec))
        slots += [slot_of(spec, edition) for edition in (latest, MAIN) if edition]
    slots += map(Slot, await library.proposal_editions())
    summaries = await library.summaries(slots, local=True)
    found: dict[str, Sighting] = {}
    for slot, summary in summaries.items():
        if not isinstance(summary, EditionSummary):
            continue
        is_asked = summary.edition == asked.edition and (
            summary.spec == asked.spec or not slot.edition
        )
        if not is_asked and (clause_id := summary.contents.find(name)):
            found.setdefault(slot.repository, Sighting(clause_id, summary.spec, summary.edition))
    return _most_telling(list(found.values()))


def _most_telling(found: Sequence[Sighting]) -> list[Sighting]:
    """Many proposals quote what a standard defines."""
    return [one for one in found if not is_proposal(one.edition)] or [*found]
