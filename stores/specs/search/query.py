"""Reading what was typed: its terms, its typos, and the phrases that must occur as they are."""

import itertools
import math
import re
from collections.abc import Sequence

from msgspec import Struct

from .entry import folded
from .index import SearchIndex
from .vocabulary import vocabulary
from .words import AMBIGUOUS, FILLER, OPERATORS, pairs, parts, root, stem, stems, words

# What each kind of term counts for, beside a word as it was typed.
_SYNONYM = 0.55
_PAIR = 0.45
_AMBIGUOUS = 0.3
_PART = 0.6
# What the commonest term still counts for: `string` is everywhere, yet it tells much.
_COMMON = 2

_MOST_WORDS = 32
_MOST_ROOTS = 10
_QUOTED = re.compile(r'["“]([^"“”]+)["”]')
_WELL_KNOWN_SYMBOL = re.compile(r"(?:@@|%Symbol\.)(\w+)%?")
_OPERATOR = re.compile(r"[=!]==?|\?\?=?|(?<=\w)\?\.(?=\w)|=>|\.\.\.(?=\w)|yield\*|function\*")


class Query(Struct, frozen=True):
    typed: str
    #: With one spelling for `@@iterator`, `%Symbol.iterator%` and `Symbol.iterator`.
    text: str
    #: `text` with its typos mended.
    mended: str
    #: Each term that some clause has, with its importance. The most important comes first.
    terms: dict[str, float]
    #: What a snippet should show: the beginnings of the words, in the same order.
    roots: tuple[bytes, ...]
    #: What stood in quotes, as `folded` gives it.
    phrases: tuple[bytes, ...]


def read_query(text: str, indexes: Sequence[SearchIndex]) -> Query:
    """Indexes that are searched together are read as one, so that their scores compare."""
    typed = text.strip()
    text = _WELL_KNOWN_SYMBOL.sub(r"Symbol.\1", typed)
    phrases = tuple(phrase for found in _QUOTED.finditer(typed) if (phrase := folded(found[1])))
    mended = text
    for word in () if phrases else dict.fromkeys(words(text)[:_MOST_WORDS]):
        if meant := _meant(word.lower(), indexes):
            mended = re.sub(rf"(?<![^\W_]){word}(?![^\W_])", meant, mended)

    clauses = sum(len(index.slots) for index in indexes)
    terms: dict[str, float] = {}
    for term, weight in _weighed(words(_spelt_out(mended))[:_MOST_WORDS]).items():
        if found := sum(index.frequency(term) for index in indexes):
            terms[term] = weight * (_COMMON + math.log(clauses / found))
    terms = dict(sorted(terms.items(), key=lambda item: -item[1]))
    roots = [root(term).encode() for term in terms if term.isalnum() and term not in AMBIGUOUS]
    return Query(typed, text, mended, terms, tuple(roots[:_MOST_ROOTS]), phrases)


def _spelt_out(text: str) -> str:
    """With words for its operators, whether they stand alone or, unmistakably, within code."""
    spaced = _OPERATOR.sub(r" \g<0> ", text).split()
    return " ".join(OPERATORS.get(token.strip("`'"), token) for token in spaced)


def _weighed(typed: list[str]) -> dict[str, float]:
    weights = dict.fromkeys(pairs(stems(" ".join(typed))), _PAIR)
    # `look behind` and `hash bang` are one word to the specification.
    for first, second in itertools.pairwise(typed):
        weights[stem((first + second).lower())] = _PAIR
    for word in typed:
        for spelling, weight in {**dict.fromkeys(parts(word), _PART), word.lower(): 1.0}.items():
            if spelling in FILLER:
                continue
            term = stem(spelling)
            if spelling in AMBIGUOUS:
                weight *= _AMBIGUOUS
            if senses := vocabulary().senses.get(term):
                weights.update(dict.fromkeys(senses, weight * _SYNONYM / math.sqrt(len(senses))))
                weight *= 1 - _SYNONYM / 2
            weights[term] = max(weight, weights.get(term, 0))
    return weights


def _meant(word: str, indexes: Sequence[SearchIndex]) -> str | None:
    """The word that a typo was meant to be. None for a known word, or one that is like none."""
    if len(word) < 4 or word.isdigit() or word in FILLER or stem(word) in vocabulary().senses:
        return None
    if any(word in index.spellings or index.frequency(stem(word)) for index in indexes):
        return None
    # Imported here because only a typo should wait for it.
    from rapidfuzz import distance, process

    near = [
        (edits, -index.spellings[found], found)
        for index in indexes
        for found, edits, _ in process.extract(
            word,
            index.words_by_initial.get(word[0], ()),
            scorer=distance.OSA.distance,
            score_cutoff=1 if len(word) < 9 else 2,
            limit=None,
        )
    ]
    return min(near)[2] if near else None
