"""A name that an edition lacks: saying where it is instead."""

import contextlib
import re
from collections.abc import Sequence

from ...stores.base.refusal import Refusal
from ...stores.base.text import quoted
from ...stores.proposals.store import open_proposals
from ...stores.specs.editions.edition import Edition
from ...stores.specs.editions.elsewhere import Sighting, sightings
from ...stores.specs.editions.library import Library
from ...stores.specs.editions.names import (
    LOCAL,
    is_proposal,
    slot_of,
)
from ...stores.vendor.edition_names import MAIN, is_yearly
from ..call import Call

_ABOUT_INTL = re.compile(r"\bintl\b", re.IGNORECASE)
_NAME = re.compile(r"(?:new |[gs]et )?\S*[A-Za-z]{2}\S*")
_MOST_TOLD = 3


async def explained(call: Call, opened: Edition, name: str, miss: Refusal) -> Refusal:
    """A miss, with where the name is instead."""
    if miss.reason != "no_such_clause":
        return miss
    found = await find_elsewhere(call, opened, name)
    details = miss.details
    if found:
        remedy, details = whereabouts(found), details | {"suggestions": [], "elsewhere": found}
    elif opened.is_proposal:
        remedy = "A proposal has only what it adds or changes: for the rest, omit `edition`."
    elif opened.spec == "262" and _ABOUT_INTL.search(name):
        remedy = "Intl is in ECMA-402: pass `spec: 402`."
    elif proposed := await _proposed(call, opened, name):
        remedy = proposed
    else:
        return miss
    return Refusal(miss.reason, f"No clause is called {quoted(name)} here. {remedy}", **details)


async def find_elsewhere(call: Call, opened: Edition, name: str) -> list[Sighting]:
    """The draft is fetched for this if need be, but not for what looks like a typo."""
    sources = Library(call.runtime, call.session, call.progress)
    found = await sightings(sources, opened, name)
    if found or not is_yearly(opened.edition) or not _NAME.fullmatch(name.strip()):
        return found
    draft = slot_of(opened.spec, MAIN)
    if await sources.locator.at_hand(draft) or opened.snapshot.names.has_near_miss(name):
        return found
    with contextlib.suppress(Refusal):
        await sources.locator.find(draft)
        return await sightings(sources, opened, name)
    return found


def whereabouts(found: Sequence[Sighting]) -> str:
    def told(one: Sighting) -> str:
        is_named = one.edition == LOCAL or is_proposal(one.edition) or one.spec == "262"
        spec = "" if is_named else f"`spec: {one.spec}` and "
        return f"#{one.id} with {spec}`edition: {one.edition}`"

    more = f", and in {len(found) - _MOST_TOLD} more" if found[_MOST_TOLD:] else ""
    return f"It is {', or '.join(map(told, found[:_MOST_TOLD]))}{more}."


async def _proposed(call: Call, opened: Edition, name: str) -> str | None:
    """A proposal that is called what the name is, or its object, if the list is on this machine."""
    head = name.strip().removeprefix("new ").partition(".")[0]
    names = [name] if opened.snapshot.names.matches(head) else [name, head]
    with contextlib.suppress(Refusal, OSError):
        loaded, _ = await open_proposals(Library(call.runtime, call.session, fetch=False).locator)
        for each in names:
            with contextlib.suppress(Refusal):
                row = loaded.catalog.find(each)
                return f"See proposal_get {quoted(row.slug)}: {row.name} (stage {row.stage})."
    return None
