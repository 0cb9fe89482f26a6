"""The edition that a clause first appeared in, as far as the editions on this machine can tell."""

import re

import msgspec

from ...base.refusal import Refusal
from ...vendor.edition_names import MAIN, is_yearly
from ...vendor.repositories import Slot
from ..editions.edition import Contents, Edition, name_of
from ..editions.library import Library
from ..editions.names import SPECS, slot_of
from ..model import Clause


class Presence(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """At most one is set, and neither for a clause that is in no edition of its spec."""

    first_edition: str | None = None
    """The edition before this one was read, and lacks the clause."""
    present_since_at_least: str | None = None


async def first_edition(library: Library, edition: Edition, clause: Clause) -> Presence:
    """Reads summaries only, so it never fetches and never evicts."""
    if edition.is_proposal or edition.spec not in SPECS:
        return Presence()
    line = [name for name in await library.editions(edition.spec) if is_yearly(name)] + [MAIN]
    # A fork or a commit is at no known place in the line, so all of the line is searched.
    earliest = edition.edition if edition.edition in line else None
    older = line[: line.index(earliest)] if earliest else line
    ids = {clause.id, *clause.oldids}
    for name in reversed(older):
        contents = await _contents(library, slot_of(edition.spec, name))
        if contents is None:
            continue
        if found := ids.intersection(contents.names) or _namesakes(contents, edition, clause):
            earliest, ids = name, ids | found
        elif earliest:
            if await _follows(library, slot_of(edition.spec, earliest), name, line):
                return Presence(first_edition=earliest)
            break
    return Presence(present_since_at_least=earliest)


async def _contents(library: Library, slot: Slot) -> Contents | None:
    try:
        summary = await library.summary(slot)
    except Refusal:  # An edition that does not parse has not been read, and proves nothing.
        return None
    return summary.contents if summary and summary.stamp.state != "stale" else None


def _namesakes(contents: Contents, edition: Edition, clause: Clause) -> set[str]:
    """Before 2018 a clause's id changed without a trace, and only its name stayed."""
    name, snapshot = name_of(clause), edition.snapshot
    found = {
        old for old, called in contents.names.items() if called == name and not snapshot.holder(old)
    }
    is_unique = found and sum(name_of(other) == name for other in snapshot.clauses) == 1
    return found if name and is_unique else set()


async def _follows(library: Library, later: Slot, earlier: str, line: list[str]) -> bool:
    """Whether no edition lies between two. Only a draft's title says which year it is for."""
    if later.edition != MAIN:
        return _year(later.name) == _year(earlier) + 1
    draft = await _contents(library, later)
    return earlier == line[-2] and draft is not None and _year(draft.title) <= _year(earlier) + 1


def _year(text: str) -> int:
    found = re.search(r"20[0-9]{2}", text)
    return int(found[0]) if found else 0
