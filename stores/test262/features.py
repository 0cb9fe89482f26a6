"""Which of test262's `features` stands for a feature of the language, and how many tests it has."""

from collections import Counter
from collections.abc import Sequence

import msgspec
from cachetools import LRUCache

from ..base.code_names import words_of
from .index import Index, Search

_SAMPLE = 40
_COMMON = 0.6

_spelt = LRUCache[str, dict[frozenset[str], str]](4)


class Tests(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    feature: str | None = None
    feature_count: int | None = None
    clause_count: int | None = None


def tests_of(index: Index, names: Sequence[str], esids: Sequence[str]) -> Tests:
    """`esids` are those of its own clause, if it has one. `names` are its own and its proposal's.

    The feature is the rarest that most of the clause's tests have, or else one with such a name.
    """
    clause_count = index.count(esids) if esids else None
    sample = index.search(Search(esids=tuple(esids)), 0, _SAMPLE).entries if clause_count else ()
    tally = Counter(feature for entry in sample for feature in entry.features)
    features = [name for name, count in tally.items() if count >= _COMMON * len(sample)]
    if not features:
        known = _by_words(index)
        features = [known[key] for name in names if (key := _words(name)) in known][:1]
    found = {name: index.search(Search(tags=(("feature", name),)), 0, 1) for name in features}
    if not found:
        return Tests(clause_count=clause_count)
    rarest = min(found, key=lambda name: found[name].total)
    written = (it for it in found[rarest].entries[0].features if it.lower() == rarest.lower())
    return Tests(
        feature=next(written, rarest), feature_count=found[rarest].total, clause_count=clause_count
    )


def _by_words(index: Index) -> dict[frozenset[str], str]:
    state = index.state()
    generation = state.generation if state else ""
    if generation not in _spelt:
        _spelt[generation] = {_words(name): name for name in index.values("feature")}
    return _spelt[generation]


def _words(name: str) -> frozenset[str]:
    """In any order: `class-fields-private` is for private class fields."""
    return frozenset(words_of(name))
