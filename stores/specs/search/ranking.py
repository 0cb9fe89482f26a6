"""The order of hits: a name as typed, then text as typed, then the best match of words."""

import heapq
from collections.abc import Iterator
from typing import Literal, NamedTuple

from ..model import Clause
from ..snapshot import Snapshot
from .entry import FULL_WEIGHT, Entry, folded
from .index import SearchIndex
from .query import Query
from .snippets import Spot, best_spot, snippet

MatchedOn = Literal[
    "aoid-exact", "title-exact", "id-exact", "aoid", "title", "id", "text", "steps", "topic"
]

# A hit of a higher tier outranks any match of words.
_TIER = 1e7
_LITERAL, _MENDED_NAME, _NAME = 1, 2, 3
# The range of each tier's `score`.
_SCORES = {0: (1, 79), _LITERAL: (80, 89), _MENDED_NAME: (90, 90), _NAME: (100, 100)}
# The sum of weights that gets half of a range.
_MIDDLING = 8 * FULL_WEIGHT
# What it adds that a name holds the query, when the query is all of that name.
_WITHIN_NAME = 6 * FULL_WEIGHT
# So many of the best get a second look, which can add up to this share.
_SHORTLIST = 30
_WHOLE_SUBJECT = 0.25


class Match(NamedTuple):
    matched_on: MatchedOn
    #: From 1 to 100.
    score: int
    snippet: str


class Ranking:
    """Every clause of one document that matches a query."""

    def __init__(self, snapshot: Snapshot, index: SearchIndex, query: Query, steps: bool) -> None:
        """With `steps`, those whose steps have the query letter for letter come early."""
        self._snapshot, self._index, self._query = snapshot, index, query
        self._literal = folded(query.typed)
        self._sought = query.phrases or query.roots or (self._literal,)
        #: Several words that stand in a line as they were typed are what was meant.
        self._quoted = (self._literal,) if b" " in self._literal else ()
        self._sums = index.sums(query.terms)
        #: What some clauses have besides their sums, by slot.
        self._bonuses = bonuses = {slot: n * _WITHIN_NAME for slot, n in self._within_names()}
        if query.phrases:
            self._bonuses = bonuses = dict.fromkeys(self._with_phrases(), 1.0)
        tiers = {slot: _LITERAL for slot, _ in index.steps.having(self._literal)} if steps else {}
        names = {query.mended: _MENDED_NAME, query.text: _NAME, query.typed: _NAME}
        for name, tier in names.items():
            tiers.update((index.slots[clause.id], tier) for clause in snapshot.names.matches(name))
        for slot, tier in tiers.items():
            bonuses[slot] = bonuses.get(slot, 0) + tier * _TIER

    def __len__(self) -> int:
        if self._query.phrases:
            return len(self._bonuses)
        return len(self._sums.keys() | self._bonuses.keys())

    def best(self, count: int) -> list[tuple[float, Clause]]:
        """The strongest clauses. Equals stand in document order."""
        sums, bonuses, places = self._sums, self._bonuses, self._index.places
        slots = set(bonuses)
        if sums and not self._query.phrases:
            least = heapq.nlargest(max(count, _SHORTLIST), sums.values())[-1]
            slots.update(slot for slot, total in sums.items() if total >= least)
        found = sorted([(-sums.get(s, 0) - bonuses.get(s, 0), places[s], s) for s in slots])
        found[:_SHORTLIST] = sorted(
            [
                (n - self._for_subject(slot, -n), place, slot)
                for n, place, slot in found[:_SHORTLIST]
            ]
        )
        return [(-n, self._snapshot.clauses[place]) for n, place, _ in found[:count]]

    def explain(self, strength: float, clause: Clause) -> Match:
        entry, query = self._entry(self._index.slots[clause.id]), self._query
        tier, rest = divmod(strength, _TIER)
        low, high = _SCORES[int(tier)]
        score = low + int((high - low) * rest / (rest + _MIDDLING))
        matched_on: MatchedOn
        if tier == _LITERAL:
            matched_on, spot = "steps", best_spot(entry, (self._literal,), entry.steps_start)
        elif tier:
            matched_on, spot = _exactly(clause, query, tier), None
        else:
            spot = best_spot(entry, self._quoted) or best_spot(entry, self._sought)
            matched_on = self._loosely(clause, entry, spot)
        return Match(matched_on, score, snippet(self._snapshot, clause, entry, spot))

    def _loosely(self, clause: Clause, entry: Entry, spot: Spot | None) -> MatchedOn:
        """Where the query's most telling word is. `topic` is for the glossary and synonyms."""
        if self._sought[0] in entry.folded_title:
            return "aoid" if clause.aoid else "title"
        if self._sought[0] in clause.id.encode().lower():
            return "id"
        if spot is None:
            return "topic"
        return "text" if spot.begin < entry.steps_start else "steps"

    def _entry(self, slot: int) -> Entry:
        entry = self._index.entries[slot]
        assert entry is not None
        return entry

    def _for_subject(self, slot: int, strength: float) -> float:
        """A query that has all of a clause's name means it more than one that has half."""
        subject = self._entry(slot).subject
        said = len(self._query.terms.keys() & subject) / (len(subject) or 1)
        return strength % _TIER * _WHOLE_SUBJECT * said * said

    def _within_names(self) -> Iterator[tuple[int, float]]:
        """The clauses whose name or id holds a one-word query, with how much of both that is."""
        wanted = self._query.typed.encode(errors="replace").lower()
        if len(wanted) >= 3 and len(wanted.split()) == 1:
            for slot, length in self._index.names.having(wanted):
                yield slot, 2 * len(wanted) / length

    def _with_phrases(self) -> list[int]:
        found = [(slot, entry) for slot, entry in enumerate(self._index.entries) if entry]
        for phrase in self._query.phrases:
            found = [
                (slot, entry)
                for slot, entry in found
                if phrase in entry.text.lower() or phrase in entry.folded_title
            ]
        return [slot for slot, _ in found]


def _exactly(clause: Clause, query: Query, tier: float) -> MatchedOn:
    name = query.mended.lower()
    if clause.aoid and clause.aoid.lower() == name:
        return "aoid-exact" if tier == _NAME else "aoid"
    if name in (clause.id.lower(), clause.number.lower()) or name.startswith(("#", "sec-", "http")):
        return "id-exact" if tier == _NAME else "id"
    return "title-exact" if tier == _NAME else "title"
