"""How a test becomes FTS5 terms, and a question an FTS5 expression.

Words are cut here and not by SQLite, so that both sides cut alike and no text of a caller's is
read as query syntax. Exact values, such as a feature, are terms too: a whole search, filters
included, is then one pass over one index.
"""

import functools
import re
from collections.abc import Iterable
from typing import Literal

from .model import BUILT_IN_FOLDERS, Entry

Kind = Literal["esid", "feature", "flag", "folder", "include", "negative", "unreadable"]

COLUMNS = ("path", "prose", "humps", "tags")

# An operator is a word as well, so that `??=` can be searched for.
_WORD = re.compile(r"[^\W_]+")
_OPERATOR = re.compile(r"(?<![^\s`'\"(])[-+*/%&|^~<>=!?.:#@]+(?![^\s`'\"),])")
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|(?<=[A-Za-z])(?=[0-9])")
_MAX_HUMPED_LENGTH = 80
_REMEMBERED = 4096

# As a prefix, a shorter word would match most of the suite, slowly.
_MIN_PREFIX_LENGTH = 3

# SQLite's `ascii` tokenizer keeps this character, and no word holds it.
_MARK = "\N{SECTION SIGN}"


def _coded(kind: str, value: str) -> str:
    """Hex keeps punctuation in one term, and a prefix of the value is a prefix of its term."""
    return f"{_MARK}{kind}{_MARK}{value.lower().encode(errors='replace').hex()}"


@functools.lru_cache(_REMEMBERED)
def tag(kind: Kind, value: str = "") -> str:
    return _coded(kind, value)


def value_of(term: str) -> str:
    return bytes.fromhex(term.rpartition(_MARK)[2]).decode()


def terms_of(entry: Entry) -> tuple[str, str, str, str]:
    """The text of each of `COLUMNS` for one test."""
    folder, _, file = entry.path.rpartition("/")
    fields = (entry.description, entry.esid, entry.es5id, entry.es6id, *entry.features)
    words, humps = zip(*map(_cut, (folder, file, *filter(None, fields))), strict=True)
    operators = (_coded("op", found) for found in _OPERATOR.findall(entry.description or ""))
    return (
        " ".join(words[:2]),
        # The mark keeps a phrase from running on from one field into the next.
        f" {_MARK} ".join(words[2:]),
        " ".join(humps),
        " ".join((*_tags(entry), *operators)),
    )


@functools.lru_cache(_REMEMBERED)
def _cut(text: str) -> tuple[str, str]:
    """Its words, and their humps. Neighbouring tests share a folder, an esid and features."""
    words = _WORD.findall(text)
    return " ".join(words).lower(), " ".join(map(_humps, words)).lower()


@functools.lru_cache(_REMEMBERED)
def _humps(word: str) -> str:
    """`IsDetachedBuffer` is also found as `DetachedBuffer` and as `Buffer`."""
    return " ".join(word[hump.start() :] for hump in _HUMP.finditer(word[:_MAX_HUMPED_LENGTH]))


def _tags(entry: Entry) -> Iterable[str]:
    folder = entry.path.rpartition("/")[0] + "/"
    if folder.startswith(BUILT_IN_FOLDERS):
        yield tag("folder", folder)
    if entry.esid:
        yield tag("esid", entry.esid.removeprefix("#"))
    yield from (tag("feature", feature) for feature in entry.features)
    yield from (tag("flag", flag) for flag in entry.flags)
    yield from (tag("include", name) for name in entry.includes)
    yield tag("negative", "true" if entry.negative else "false")
    if entry.negative:
        yield from (tag("negative", v) for v in (entry.negative.phase, entry.negative.type) if v)
    if entry.problem:
        yield tag("unreadable")


def phrases(query: str, *, prefixes: bool) -> list[str]:
    """One expression for each stretch between spaces: `for-await-of` is three words in a row."""
    found: dict[str, None] = {}
    for stretch in query.split():
        if words := [word.lower() for word in _WORD.findall(stretch)]:
            open_ended = prefixes and len(words[-1]) >= _MIN_PREFIX_LENGTH
            found[f'"{" ".join(words)}"' + "*" * open_ended] = None
        else:
            found[_coded("op", stretch.strip("`'\"(),"))] = None
    return list(found)


def word_count(query: str) -> int:
    return sum(len(_WORD.findall(stretch)) or 1 for stretch in query.split())


def all_of(expressions: Iterable[str]) -> str:
    return f"({' AND '.join(expressions)})"


def any_of(expressions: Iterable[str]) -> str:
    return f"({' OR '.join(expressions)})"
