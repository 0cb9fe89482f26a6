"""From text to words, and from words to the stems under which they are indexed."""

import functools
import itertools
import re

#: Words that say nothing about what is wanted.
FILLER = frozenset(
    """a about also an are be been being but can could did does doing done e ecmascript explain g
    happen happens how i ie into it its javascript js me mean means my s should so spec
    specification specified t than that the their them there these they those use used using versus
    vs was we were what when where whether which who why will work works would you your""".split()  # noqa: SIM905
)
#: Filler in prose, but keywords and method names too. They count in names and in code.
AMBIGUOUS = frozenset(
    """all and any as at by do else for from has have if in is let no not of on or then this to
    with""".split()  # noqa: SIM905
)
#: Operators as the words that their clauses and the glossary use.
OPERATORS = {
    "===": "strict equality",
    "!==": "strict equality",
    "==": "loose equality",
    "!=": "loose equality",
    "??=": "logical assignment",
    "||=": "logical assignment",
    "&&=": "logical assignment",
    "??": "nullish coalescing",
    "?.": "optional chaining",
    "?:": "conditional operator",
    "=>": "arrow function",
    "...": "spread rest",
    "**": "exponentiation",
    "++": "increment",
    "--": "decrement",
    ">>>": "unsigned right shift",
    ">>": "signed right shift",
    "<<": "left shift",
    "&&": "logical and",
    "||": "logical or",
    "<=": "less than relational",
    ">=": "less than relational",
    "<": "less than relational",
    ">": "less than relational",
    "+": "addition plus",
    "-": "subtraction minus",
    "*": "multiplication",
    "/": "division",
    "%": "remainder",
    "!": "logical not",
    "~": "bitwise not",
    "&": "bitwise and",
    "|": "bitwise or",
    "^": "bitwise xor",
    "#!": "hashbang",
    "-0": "negative zero",
    "yield*": "yield star",
    "function*": "generator function",
}

_WORD = re.compile(r"[^\W_]+")
_PART = re.compile(r"NaN|RegExp|BigInt|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_VOWEL = re.compile("[aeiouy]")
# Each row is tried in turn. Of its endings, the first that leaves a stem is replaced.
_ENDINGS = (
    (("ies", "y"), ("sses", "ss"), ("ss", "ss"), ("us", "us"), ("is", "is"), ("s", "")),
    (("ied", "y"), ("eed", "eed"), ("ed", ""), ("ing", ""), ("ply", "ply"), ("ly", "")),
    (("bility", "ble"), ("ality", "al"), ("ization", "ize"), ("isation", "ize"), ("ise", "ize")),
    (("ation", "ate"), ("ction", "ct"), ("rtion", "rt"), ("etion", "ete"), ("ution", "ute")),
    (("e", ""),),
)


def words(text: str) -> list[str]:
    return _WORD.findall(text)


@functools.lru_cache(maxsize=1 << 14)
def parts(word: str) -> tuple[str, ...]:
    """`to`, `uint` and `8` for `ToUint8`, in lower case."""
    found = _PART.findall(word) if word.isascii() else [word]
    return tuple(part.lower() for part in found)


@functools.lru_cache(maxsize=1 << 14)
def stem(word: str) -> str:
    """What the forms of a lower-case word share: `stabl` for `stable` and `stability`."""
    for row in _ENDINGS:
        for ending, replacement in row:
            if word.endswith(ending):
                shorter = word.removesuffix(ending) + replacement
                if len(shorter) >= 3 and _VOWEL.search(shorter):
                    word = shorter
                    break
    return word[:-1] if len(word) > 3 and word[-1] == word[-2] else word


def root(stem: str) -> str:
    """How a stem's words begin. Its last letter is one that they may not share: `stabl`."""
    return stem[:-1] if len(stem) > 4 else stem


def stems(text: str) -> list[str]:
    """The stems of a name or a phrase, in order, with its compound words taken apart."""
    return [stem(part) for word in words(text) for part in parts(word) if part not in FILLER]


def pairs(phrase: list[str]) -> list[str]:
    """Each two neighbouring stems as one term, so that `for in` is more than `for` and `in`."""
    return [f"{first} {second}" for first, second in itertools.pairwise(phrase)]
