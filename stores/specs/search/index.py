"""The inverted index of one snapshot, and how it follows a save."""

import bisect
import itertools
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from ..ecmarkup.header import name_in
from ..snapshot import Earlier, Snapshot
from .entry import Entry, basis, make_entry


class Concordance:
    """Some text of each clause, run together so that one scan finds a string in any of them."""

    def __init__(self, texts: Iterable[tuple[int, bytes]]) -> None:
        rows = list(texts)
        self._slots = [slot for slot, _ in rows]
        self._starts = [0, *itertools.accumulate([len(text) + 1 for _, text in rows])]
        self._text = b"\n".join([text for _, text in rows])

    def having(self, wanted: bytes) -> Iterator[tuple[int, int]]:
        """The slot of each text that has a string of one line, with that text's length."""
        starts, at = self._starts, 0
        while wanted and (at := self._text.find(wanted, at)) >= 0:
            following = bisect.bisect_right(starts, at)
            at = starts[following]
            yield self._slots[following - 1], at - starts[following - 1]


class SearchIndex:
    """A clause keeps its slot from one snapshot to the next, wherever it moves in the document."""

    def __init__(
        self,
        snapshot: Snapshot,
        slots: dict[str, int],
        entries: list[Entry | None],
        postings: dict[str, "array[int]"],
        spellings: Counter[str],
    ) -> None:
        #: By clause id, in document order.
        self.slots = slots
        #: By slot. A removed clause leaves a gap until another takes it.
        self.entries = entries
        #: By term: a slot, then the term's weight there, and so on.
        self.postings = postings
        #: How many clauses have each word.
        self.spellings = spellings
        #: By slot, the clause's place in `snapshot.clauses`.
        self.places = array("I", bytes(4 * len(entries)))
        for place, slot in enumerate(slots.values()):
            self.places[slot] = place
        self.names = Concordance(
            (slots[c.id], f"{c.aoid or name_in(c.title)}\t{c.id}".encode().lower())
            for c in snapshot.clauses
        )

    def frequency(self, term: str) -> int:
        """How many clauses have the term."""
        return len(self.postings.get(term, ())) // 2

    def sums(self, terms: Mapping[str, float]) -> dict[int, float]:
        """By slot, the sum of each term's weight there times that term's importance."""
        sums: dict[int, float] = {}
        for term, importance in terms.items():
            row = self.postings.get(term, ())
            for slot, weight in zip(row[::2], row[1::2], strict=True):
                sums[slot] = sums.get(slot, 0) + weight * importance
        return sums

    @cached_property
    def steps(self) -> Concordance:
        entries = enumerate(self.entries)
        return Concordance((slot, e.text[e.steps_start :].lower()) for slot, e in entries if e)

    @cached_property
    def words_by_initial(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for word in self.spellings:
            found.setdefault(word[0], []).append(word)
        return found


def build_search_index(snapshot: Snapshot, earlier: Earlier[SearchIndex] | None) -> SearchIndex:
    old = earlier.value if earlier else None
    old_slots, old_entries = (old.slots, old.entries) if old else ({}, [])
    slots = {name: old_slots.get(name, -1) for name in snapshot.by_id}
    vacant = sorted(set(range(len(old_entries))).difference(slots.values()), reverse=True)
    entries: list[Entry | None] = [None] * max(len(old_entries), len(slots))
    vacant[:0] = reversed(range(len(old_entries), len(entries)))

    for clause in snapshot.clauses:
        if slots[clause.id] < 0:
            slots[clause.id], entry = vacant.pop(), None
        else:
            entry = old_entries[slots[clause.id]]
        if entry is None or entry.basis != basis(snapshot, clause):
            entry = make_entry(snapshot, clause)
        entries[slots[clause.id]] = entry

    gone, come = _missing(old_entries, entries), _missing(entries, old_entries)
    spellings = Counter(old.spellings if old else ())
    spellings.update(word for entry in come.values() for word in entry.spellings)
    for word in (word for entry in gone.values() for word in entry.spellings):
        spellings[word] -= 1
        if not spellings[word]:
            del spellings[word]
    postings = _reposted(old.postings if old else {}, gone, come)
    return SearchIndex(snapshot, slots, entries, postings, spellings)


def _missing(these: Sequence[Entry | None], those: Sequence[Entry | None]) -> dict[int, Entry]:
    """The entries of `these` that `those` lacks, by slot."""
    return {
        slot: entry
        for slot, entry in enumerate(these)
        if entry and (slot >= len(those) or those[slot] is not entry)
    }


def _reposted(
    old: dict[str, "array[int]"], gone: dict[int, Entry], come: dict[int, Entry]
) -> dict[str, "array[int]"]:
    """New postings, which share with the old every row that stays as it was."""
    touched = {term for entry in (*gone.values(), *come.values()) for term in entry.terms}
    rows = defaultdict(lambda: array("I"), {term: old[term][:] for term in touched & old.keys()})
    for slot, entry in gone.items():
        for term in entry.terms:
            at = 2 * rows[term][::2].index(slot)
            del rows[term][at : at + 2]
    for slot, entry in come.items():
        for term, weight in zip(entry.terms, entry.weights, strict=True):
            rows[term].extend((slot, weight))
    postings = {**old, **rows}
    for term in touched:
        if not rows[term]:
            del postings[term]
    return postings
