"""The line of a clause that shows best why it matched."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct

from ..model import Clause
from ..snapshot import Snapshot
from .entry import UNKNOWN_LABEL, Entry, line_of, searched_passages

_LENGTH = 120
_LEAD_IN = 40


class Spot(Struct, frozen=True, gc=False):
    """A line of an entry's text."""

    begin: int
    #: The most telling of the wanted texts that it has.
    found: bytes


def best_spot(entry: Entry, wanted: Sequence[bytes], start: int = 0) -> Spot | None:
    """The line at or after `start` with the most of `wanted`, of which the earlier count more.

    Of equals it is the one in which they stand closest, as they do in a sentence that is quoted.
    """
    text = entry.text.lower()
    places: defaultdict[int, dict[int, int]] = defaultdict(dict)
    for rank, root in enumerate(wanted):
        at = text.find(root, start) if root else -1
        while at >= 0:
            places[text.rfind(b"\n", 0, at) + 1][rank] = at
            at = text.find(root, text.index(b"\n", at) + 1)

    def merit(begin: int) -> tuple[int, int, int]:
        found = places[begin]
        worth = sum(2 * len(wanted) - rank for rank in found)
        return worth, min(found.values()) - max(found.values()), -begin

    begin = max(places, key=merit, default=None)
    return None if begin is None else Spot(begin, wanted[min(places[begin])])


def snippet(snapshot: Snapshot, clause: Clause, entry: Entry, spot: Spot | None) -> str:
    """The spot's line, or else the clause's first. A step keeps its label, however it is cut."""
    begin = spot.begin if spot else 0
    text = entry.text[begin : entry.text.find(b"\n", begin)]
    if entry.is_relabelled or UNKNOWN_LABEL.encode() in text:
        # An entry outlives renumbering, so the numbers are filled in here.
        passage = searched_passages(snapshot.content(clause))[entry.text.count(b"\n", 0, begin)]
        text = line_of(passage).encode()
    focus = max(0, text.lower().find(spot.found)) if spot else 0
    label = text.partition(b" ")[0] + b" " if begin >= entry.steps_start else b""
    start, end, before, after = 0, len(text), "", ""
    if end > _LENGTH:
        # Cuts fall on spaces, which are never part of another character.
        earliest = min(focus - _LEAD_IN, end - _LENGTH)
        if earliest > len(label) and (space := text.find(b" ", earliest, focus)) > 0:
            start, before = space + 1, f"{label.decode()}…"
        if end - start > _LENGTH:
            end, after = max(text.rfind(b" ", start, start + _LENGTH), start + _LENGTH // 2), "…"
    return f"{before}{text[start:end].decode(errors='ignore')}{after}"
