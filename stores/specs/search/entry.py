"""One clause as the index holds it: its terms, each with a weight, and its text for snippets.

The weights are BM25F's: a term's counts in several fields are added, then saturated.
"""

import functools
import re
import sys
from collections import Counter, defaultdict

from msgspec import Struct

from ..ecmarkup.header import name_in, plain
from ..model import Clause, Content
from ..passages import Passage, passages
from ..snapshot import Snapshot
from .vocabulary import vocabulary
from .words import AMBIGUOUS, FILLER, pairs, parts, stem, stems, words

FULL_WEIGHT = 250
#: Stands for the number that a reference shows, which depends on the rest of the document.
UNKNOWN_LABEL = "…"

# What one occurrence of a term counts for in each field.
_NAME = 8.0
_GLOSS = 4.5
_SUBJECT = 3.0
_PARENT = 1.2
_ID = 1.0
_PROSE = 0.8
_STEPS = 0.35
# On top of `_PROSE`, for the first passage.
_LEAD = 0.5
# The lengths in words at which a field's occurrences count as above. Longer ones dilute them.
_USUAL_NAME = 3
_USUAL_TEXT = 100
# A term has this share of its full weight for occurring at all, which favours clauses that have
# every word of a query. It has half of the rest at the count of `_SATURATION`.
_PRESENCE = 0.3
_SATURATION = 4

# What is left of a clause's weights where it is seldom the answer.
_SIGNPOST = 0.5
_SECONDARY = 0.85
_SLIGHT_CHARACTERS = 300

_CODE = re.compile("`([^`]+)`")
_BOILERPLATE = re.compile(
    r"(?:It|This \w+) performs the following steps(?: when called)?:"
    r"|This property has the attributes \{[^}]*\}\."
)
_ONLY_BOILERPLATE = re.compile(rf"(?:\s*(?:{_BOILERPLATE.pattern}))+\s*")
# These titles are shared by many clauses, each of which is about its parent.
_GENERIC_NAMES = frozenset({"Evaluation", "Early Errors"})
# Nobody who asks for `Array.prototype.sort` or "Map Objects" needs to say these.
_UNSAID = AMBIGUOUS | {stem("prototype"), stem("objects")}


class Entry(Struct, frozen=True, gc=False):
    #: See `basis`.
    basis: tuple[object, ...]
    terms: tuple[str, ...]
    #: Of each term, up to `FULL_WEIGHT`.
    weights: bytes
    #: The stems that name what it is about.
    subject: tuple[str, ...]
    #: Its words in lower case, against which typos are mended.
    spellings: tuple[str, ...]
    #: UTF-8 without notation, a passage to a line: the prose, then the steps with their labels.
    text: bytes
    steps_start: int
    #: Whether its steps are numbered as those that they replace, which `text` cannot know.
    is_relabelled: bool
    folded_title: bytes


def basis(snapshot: Snapshot, clause: Clause) -> tuple[object, ...]:
    """All that a clause's entry depends on."""
    parent = clause if clause.parent is None else snapshot.clauses[clause.parent]
    own = clause.digest, clause.title, clause.aoid, clause.oldids, clause.kind, clause.flags
    return *own, parent.id, parent.title, parent.aoid, parent.oldids


def folded(text: str) -> bytes:
    """Text as `Entry.text` would have it, in lower case."""
    return plain(text).encode(errors="replace").lower()


def searched_passages(content: Content) -> list[Passage]:
    """One for each line of `Entry.text`, whatever labels the content has."""
    told = (p for p in passages(content) if p.kind != "signature" and _says_something(p.text))
    return sorted(told, key=lambda passage: passage.step is not None)


def _says_something(text: str) -> bool:
    return bool(text.strip()) and not _ONLY_BOILERPLATE.fullmatch(text)


def line_of(passage: Passage) -> str:
    line = plain(_BOILERPLATE.sub("", passage.text))
    return f"{passage.step}. {line}" if passage.step else line


def make_entry(snapshot: Snapshot, clause: Clause) -> Entry:
    prose: list[str] = []
    steps: list[str] = []
    code: set[str] = set()
    content = snapshot.content(clause, label=lambda target: UNKNOWN_LABEL)
    for passage in searched_passages(content):
        code.update(_CODE.findall(passage.text))
        (steps if passage.step else prose).append(f"{line_of(passage)}\n")

    tally = _Tally()
    subject = tally.add_names(clause, next(snapshot.ancestors(clause), None))
    tally.add_text("".join(prose[:1]), _LEAD)
    tally.add_text("".join(prose) + clause.title, _PROSE)
    tally.add_text(" ".join(step.partition(" ")[2] for step in steps), _STEPS)
    for keyword in code & AMBIGUOUS:
        tally.counts[stem(keyword)] += _PROSE

    standing = FULL_WEIGHT * _standing(clause, prose, steps)
    least, span = standing * _PRESENCE, standing * (1 - _PRESENCE)
    return Entry(
        basis=basis(snapshot, clause),
        terms=tuple(map(sys.intern, tally.counts)),
        weights=bytes([int(least + span * n / (n + _SATURATION)) for n in tally.counts.values()]),
        subject=tuple(map(sys.intern, set(stems(subject)) - _UNSAID)),
        spellings=tuple(map(sys.intern, tally.spellings)),
        text="".join(prose + steps).encode(),
        steps_start=len("".join(prose).encode()),
        is_relabelled=any(algorithm.replaces_step for algorithm in content.algorithms),
        folded_title=folded(clause.title),
    )


def _standing(clause: Clause, prose: list[str], steps: list[str]) -> float:
    if not steps and len(prose) == 1 and prose[0].startswith("See "):
        return _SIGNPOST
    slight = not steps and sum(map(len, prose)) < _SLIGHT_CHARACTERS
    # An operation over the whole grammar, such as `Contains`, mentions everything.
    sprawling = clause.kind == "sdo" and clause.aoid and not vocabulary().gloss(clause)
    return _SECONDARY if slight or sprawling or "informative" in clause.flags else 1


class _Tally:
    def __init__(self) -> None:
        self.counts: defaultdict[str, float] = defaultdict(float)
        self.spellings: dict[str, None] = {}

    def add_names(self, clause: Clause, parent: Clause | None) -> str:
        """Gives the name of what the clause is about."""
        name = name_in(clause.title)
        length = len(set(stems(name)) - {stem("prototype")})
        self._add_phrases([name], _NAME * 2 * _USUAL_NAME / (_USUAL_NAME + length))
        self._add_phrases(vocabulary().gloss(clause), _GLOSS)
        self._add_phrases([one.removeprefix("sec-") for one in (clause.id, *clause.oldids)], _ID)
        if parent and name in _GENERIC_NAMES:
            self._add_phrases([parent.title, *vocabulary().gloss(parent)], _SUBJECT)
            return parent.title
        if parent:
            self._add_phrases([name_in(parent.title)], _PARENT)
        return name

    def _add_phrases(self, phrases: list[str], weight: float) -> None:
        """A term counts once, however many of the phrases have it."""
        terms: dict[str, None] = {}
        for phrase in phrases:
            found = stems(phrase)
            terms.update(dict.fromkeys([*found, *pairs(found), *_senses(found)]))
            for word in words(phrase):
                spellings, its_terms = _analysed(word)
                self.spellings.update(spellings)
                terms.update(dict.fromkeys(its_terms))
        for term in terms:
            self.counts[term] += weight

    def add_text(self, text: str, weight: float) -> None:
        found = words(text)
        weight *= 2 * _USUAL_TEXT / (_USUAL_TEXT + len(found))
        for word, count in Counter(found).items():
            spellings, terms = _analysed(word)
            self.spellings.update(spellings)
            for term in terms:
                self.counts[term] += weight * count


@functools.lru_cache(maxsize=1 << 14)
def _analysed(word: str) -> tuple[dict[str, None], tuple[str, ...]]:
    """A word and its parts in lower case, and the terms that they are indexed under."""
    spellings = dict.fromkeys((word.lower(), *parts(word)))
    terms = [stem(each) for each in spellings if each not in FILLER and each not in AMBIGUOUS]
    return spellings, tuple(dict.fromkeys([*terms, *_senses(terms)]))


def _senses(terms: list[str]) -> list[str]:
    return [sense for term in terms for sense in vocabulary().senses.get(term, ())]
