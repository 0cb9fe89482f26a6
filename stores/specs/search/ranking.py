"""The order of hits: a name as typed, then text as typed, then the best match of words."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from ..model import Clause
from ..snapshot import Snapshot
from .entry import FULL_WEIGHT, Entry, folded
from .index import SearchIndex
from .query import Query
from .snippets import snippet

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
        self._literal = folded(query.typed) if steps else b""
        self._strengths = strengths = self._by_words()
        for slot, share in self._within_names():
            strengths[slot] = strengths.get(slot, 0) + share * _WITHIN_NAME
        if query.phrases:
            self._strengths = strengths = {s: strengths.get(s, 1) for s in self._with_phrases()}
        tiers = dict.fromkeys(self._with_literal_step(), _LITERAL)
        names = {query.mended: _MENDED_NAME, query.text: _NAME, query.typed: _NAME}
        for name, tier in names.items():
            tiers.update((index.slots[clause.id], tier) for clause in snapshot.names.matches(name))
        for slot, tier in tiers.items():
            strengths[slot] = strengths.get(slot, 0) + tier * _TIER

    def __len__(self) -> int:
        return len(self._strengths)

    def best(self, count: int) -> list[tuple[float, Clause]]:
        """The strongest clauses. Equals stand in document order."""
        strengths, places = self._strengths, self._index.places
        least = min(sorted(strengths.values())[-max(count, _SHORTLIST) :], default=0)
        found = sorted([(-n, places[slot], slot) for slot, n in strengths.items() if n >= least])
        found[:_SHORTLIST] = sorted(
            [(n - self._for_subject(slot), place, slot) for n, place, slot in found[:_SHORTLIST]]
        )
        return [(-n, self._snapshot.clauses[place]) for n, place, _ in found[:count]]

    def explain(self, strength: float, clause: Clause) -> Match:
        entry, query = self._entry(self._index.slots[clause.id]), self._query
        tier, rest = divmod(strength, _TIER)
        low, high = _SCORES[int(tier)]
        score = low + int((high - low) * rest / (rest + _MIDDLING))
        if tier == _LITERAL:
            shown, _ = snippet(entry, (self._literal,), entry.steps_start)
            return Match("steps", score, shown)
        shown, at = snippet(entry, () if tier else query.phrases or query.roots)
        matched_on = _exactly(clause, query, tier) if tier else _loosely(clause, query, entry, at)
        return Match(matched_on, score, shown)

    def _entry(self, slot: int) -> Entry:
        entry = self._index.entries[slot]
        assert entry is not None
        return entry

    def _for_subject(self, slot: int) -> float:
        """A query that has all of a clause's name means it more than one that has half."""
        subject = self._entry(slot).subject
        said = len(self._query.terms.keys() & subject) / (len(subject) or 1)
        return self._strengths[slot] % _TIER * _WHOLE_SUBJECT * said * said

    def _by_words(self) -> dict[int, float]:
        strengths: dict[int, float] = {}
        for term, importance in self._query.terms.items():
            row = iter(self._index.postings.get(term, ()))
            for slot, weight in zip(row, row, strict=True):
                strengths[slot] = strengths.get(slot, 0) + weight * importance
        return strengths

    def _within_names(self) -> Iterator[tuple[int, float]]:
        """The clauses whose name or id holds a one-word query, with how much of it that is."""
        wanted, names = self._query.typed.lower(), self._index.names
        if len(wanted) < 3 or len(wanted.split()) > 1:
            return
        place = start = 0
        while (at := names.find(wanted, start)) >= 0:
            place += names.count("\n", start, at)
            start = names.index("\n", at)
            line = start - names.rfind("\n", 0, at)
            yield self._index.slots[self._snapshot.clauses[place].id], 2 * len(wanted) / line

    def _with_phrases(self) -> list[int]:
        found = [(slot, entry) for slot, entry in enumerate(self._index.entries) if entry]
        for phrase in self._query.phrases:
            found = [
                (slot, entry)
                for slot, entry in found
                if phrase in entry.folded or phrase in entry.folded_title
            ]
        return [slot for slot, _ in found]

    def _with_literal_step(self) -> Sequence[int]:
        return [
            slot
            for slot, entry in enumerate(self._index.entries if self._literal else ())
            if entry and entry.folded.find(self._literal, entry.steps_start) >= 0
        ]


def _exactly(clause: Clause, query: Query, tier: float) -> MatchedOn:
    name = query.mended.lower()
    if clause.aoid and clause.aoid.lower() == name:
        return "aoid-exact" if tier == _NAME else "aoid"
    if name in (clause.id.lower(), clause.number.lower()) or name.startswith(("#", "sec-", "http")):
        return "id-exact" if tier == _NAME else "id"
    return "title-exact" if tier == _NAME else "title"


def _loosely(clause: Clause, query: Query, entry: Entry, at: int | None) -> MatchedOn:
    """Where the query's most telling word is. `topic` is for the glossary and synonyms."""
    wanted = (query.phrases or query.roots or [folded(query.text)])[0]
    if wanted in entry.folded_title:
        return "aoid" if clause.aoid else "title"
    if wanted.decode() in clause.id.lower():
        return "id"
    if at is None:
        return "topic"
    return "text" if at < entry.steps_start else "steps"
