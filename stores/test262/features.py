"""Which of test262's `features` stands for a feature of the language, and how many tests it has."""

from collections.abc import Sequence

import msgspec
from cachetools import LRUCache

from ..base.code_names import words_of
from .index import Found, Index, Search

_SAMPLE = 40
_NEARLY_ALL = 0.9

_spelt = LRUCache[str, dict[frozenset[str], str]](4)


class Tests(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    feature: str | None = None
    feature_count: int | None = None
    clause_count: int | None = None


def tests_of(index: Index, names: Sequence[str], esids: Sequence[str]) -> Tests:
    """`esids` are those of its own clause, if it has one. `names` are its own and its proposal's.

    The feature is one with such a name, or else the rarest that the clause's tests all have.
    """
    of_clause = Search(esids=tuple(esids))
    clause_count = index.count(esids) if esids else None
    sample = index.search(of_clause, 0, _SAMPLE).entries if clause_count else ()
    seen = {feature.lower() for entry in sample for feature in entry.features}
    known = _by_words(index)
    named = (known[key] for name in names if (key := _words(name)) and key in known)
    features = list(named)[:1] or [
        name
        for name in sorted(seen)
        if _having(index, of_clause, name).total >= _NEARLY_ALL * (clause_count or 0)
    ]
    found = {name: _having(index, Search(), name) for name in features}
    if not found:
        return Tests(clause_count=clause_count)
    rarest = min(found, key=lambda name: found[name].total)
    written = (it for it in found[rarest].entries[0].features if it.lower() == rarest)
    return Tests(
        feature=next(written, rarest), feature_count=found[rarest].total, clause_count=clause_count
    )


def _having(index: Index, search: Search, feature: str) -> Found:
    return index.search(msgspec.structs.replace(search, tags=(("feature", feature),)), 0, 1)


def _by_words(index: Index) -> dict[frozenset[str], str]:
    state = index.state()
    generation = state.generation if state else ""
    if generation not in _spelt:
        _spelt[generation] = {_words(name): name for name in index.values("feature")}
    return _spelt[generation]


def _words(name: str) -> frozenset[str]:
    """In any order: `class-fields-private` is for private class fields."""
    return frozenset(words_of(name))
