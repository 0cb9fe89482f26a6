"""How a question becomes terms of the index, and which passage of an item answers it."""

import re
from collections import defaultdict
from collections.abc import Mapping

import msgspec

from ..base.refusal import Refusal

MAX_TERMS = 40

_WORD = re.compile(r"[^\W_]+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_SIGNS = r"[-+*/%&|^~<>=!?.:#@]"
_OPERATOR = re.compile(rf"{_SIGNS}{{1,4}}")
_WRITTEN_OPERATOR = re.compile(rf"`({_SIGNS}{{1,4}})`| ({_SIGNS}{{2,4}})(?= )")
_STRETCH = re.compile(r'"([^"]+)"|(\S+)')
_POSSESSIVE = re.compile(r"(?<=\w)(?:n?['\u2019](?:s|t|re|ve|d|ll))\b")
_ENDING = re.compile(r"(?<=\w{4})(?:ation|ing|ion|ie[sd]|e[sd]|al|[esy])$")
_SENTENCE_END = re.compile(r"[.?!] |\n")
_SPEAKER = re.compile(r"[A-Z]{2,4}: ")

# What any question to the minutes might say, whatever it is about.
_ASKING = frozenset(
    """a about an and any are as at be been being but by ca can committee could did do does ever
    for from get got had happen happened has have how i if in instead into is it its no not of on
    or rather reason said say should so tc39 than that the their there they this to us was we were
    what when where whether which who why will with wo would you""".split()  # noqa: SIM905
)

_PASSAGE_LENGTH = 420
_LEAD = 140
_MOST_PLACES = 40


class Term(msgspec.Struct, frozen=True):
    typed: str
    expression: str
    """For FTS5. It is made only of letters and digits in quotes, so nothing typed is syntax."""
    spellings: tuple[str, ...]
    """What to look for in a text that is in lower case."""

    def is_in(self, lowered: str) -> bool:
        return any(spelling in lowered for spelling in self.spellings)


def terms_of(query: str) -> list[Term]:
    """Words in quotation marks are a phrase. So are `for-await` and `Object.groupBy`."""
    stretches = [quoted or bare for quoted, bare in _STRETCH.findall(_POSSESSIVE.sub("", query))]
    if (count := max(len(stretches), len(_WORD.findall(query)))) > MAX_TERMS:
        message = f"The query has {count:,} words. The limit is {MAX_TERMS}."
        raise Refusal("argument_too_long", message)
    telling = [each for each in stretches if each.strip("?,.!").lower() not in (*_ASKING, "")]
    terms = filter(None, map(_term, telling or stretches))
    return list({term.expression: term for term in reversed(list(terms))}.values())[::-1]


def _term(stretch: str) -> Term | None:
    words = _WORD.findall(stretch)
    if not words:
        signs = _OPERATOR.search(stretch)
        return signs and Term(signs[0], _coded(signs[0]), (signs[0],))
    typed = stretch.strip("`'\"?,.!()")
    forms = [words]
    # A transcript has `groupBy` for `Object.groupBy`, and may have it as two words.
    if "." in typed and (_HUMP.search(words[-1]) or "prototype" in words[:-1]):
        forms += [words[-1:], [word for word in words if word != "prototype"]]
    if len(humps := _HUMP.split(words[-1])) > 1 and _ASKING.isdisjoint(map(str.lower, humps)):
        forms.append(humps)
    phrases = dict.fromkeys(" ".join(form).lower() for form in forms)
    spellings = dict.fromkeys(_ENDING.sub("", each) for each in (typed.lower(), *phrases))
    return Term(typed, "({})".format(" OR ".join(f'"{each}"' for each in phrases)), (*spellings,))


def every_word(name: str) -> str | None:
    """An expression for the texts that have all the words of a name."""
    words = _WORD.findall(name.lower())
    telling = [word for word in words if word not in ("a", "and", "for", "in", "of", "the")]
    return "({})".format(" AND ".join(f'"{word}"' for word in telling)) if telling else None


def operators_in(text: str) -> str:
    """Terms for the operators that a text has, since SQLite keeps only words."""
    return " ".join(_coded(code or bare) for code, bare in _WRITTEN_OPERATOR.findall(text))


def _coded(operator: str) -> str:
    return f"op{operator.encode().hex()}0"


class Passage(msgspec.Struct, frozen=True):
    weight: float
    """That of the terms that it has."""
    text: str


def best_passage(text: str, weights: Mapping[Term, float]) -> Passage | None:
    """The few sentences of one paragraph in which the weightiest terms come together."""
    lowered = text.lower()
    if len(lowered) != len(text):  # A few letters grow when lowered.
        lowered = text.encode("ascii", "replace").decode().lower()
    paragraphs: dict[int, list[tuple[int, Term]]] = defaultdict(list)
    for term in weights:
        for at in _places(lowered, term):
            start = lowered.rfind("\n", 0, at) + 1
            if not lowered.startswith(("#", "- [", "* [", "[", "presenter"), start):
                paragraphs[start].append((at, term))
    best = None
    for start, places in sorted(paragraphs.items()):
        places.sort(key=lambda place: place[0])
        for index, (at, _) in enumerate(places):
            reach = at + _PASSAGE_LENGTH - _LEAD
            near = [term for other, term in places[index : index + 8] if other < reach]
            weight = sum(weights[term] for term in dict.fromkeys(near))
            if best is None or (weight, len(near)) > best[0]:
                best = (weight, len(near)), start, at
    return best and Passage(best[0][0], _around(text, best[1], best[2]))


def _places(lowered: str, term: Term) -> set[int]:
    places: set[int] = set()
    for spelling in term.spellings:
        at = lowered.find(spelling)
        while at >= 0 and len(places) < _MOST_PLACES:
            if not (spelling[0].isalnum() and lowered[at - 1 : at].isalnum()):
                places.add(at)
            at = lowered.find(spelling, at + len(spelling))
    return places


def _around(text: str, start: int, at: int) -> str:
    """From the start of a sentence shortly before `at`, with the name of whoever is speaking."""
    paragraph, at = text[start:].partition("\n")[0], at - start
    begin = 0
    if at > _LEAD and len(paragraph) > _PASSAGE_LENGTH:
        sentence = _SENTENCE_END.search(paragraph, at - _LEAD, at)
        begin = sentence.end() if sentence else paragraph.rfind(" ", 0, at - _LEAD // 2) + 1
    shown = paragraph[begin:]
    if len(shown) > _PASSAGE_LENGTH:
        shown = shown[:_PASSAGE_LENGTH].rsplit(" ", 1)[0] + " …"
    speaker = _SPEAKER.match(paragraph)
    return f"{speaker[0] if speaker else ''}… {shown}" if begin else shown
