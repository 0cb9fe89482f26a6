"""Reading names and values as words: what a name announces, and whether a value is gibberish."""

import functools
import re

from . import rules
from .rules import Secrecy

_LONGEST_NAME = 100
_LONGEST_ENDING = 3
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_PIECE = re.compile(r"[A-Za-z0-9]+")
# `user`, `userId`, `toJSON`, `HTTPError`, `sha256`, `v2`, `404` and `15ms`.
_READABLE = re.compile(
    r"(?:(?:[a-z]{1,16}+|[A-Z]{1,5}(?=[A-Z][a-z]{2}))?(?:[A-Z][a-z]{1,15}+)*+[A-Z]{0,4}|[A-Z]{1,16})"
    r"(?:\d{1,2}|256|512)?|\d+[A-Za-z]{0,3}"
)
_SYLLABLES = re.compile(r"[A-Z]?[a-z]{3,}")
_CONSONANTS = re.compile(r"[b-df-hj-np-tv-xz]{6}|[B-DF-HJ-NP-TV-XZ]{7}")
_HEX = re.compile(r"(?:0x)?[0-9A-Fa-f-]+")
_TEMPLATE = re.compile(r"\$\{.*|\{\{.*|<[\w -]*>|%[sdoj]|\$\d\d?|\$[A-Z_]+|x{3,}|X{3,}")
_UPPER, _LOWER = re.compile("[A-Z]"), re.compile("[a-z]")


def words_of(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def secrecy_of(name: str) -> Secrecy | None:
    """What a field, a header or a variable of this name holds."""
    return _secrecy_of(name[-_LONGEST_NAME:])


@functools.lru_cache(maxsize=4096)
def _secrecy_of(name: str) -> Secrecy | None:
    words = words_of(name)
    stem = list(words)
    while stem and (stem[-1] in rules.QUALIFIERS or stem[-1].isdigit()):
        stem.pop()
    if secrecy := _by_ending(stem) or _by_ending(words):
        return secrecy
    # The secret word may come first, as in `SECRET_FOR_STAGING`.
    inner = {_by_ending(words[:end]) for end in range(1, len(words))}
    return Secrecy.POSSIBLE if inner & {Secrecy.PASSWORD, Secrecy.TOKEN} else None


def _by_ending(words: list[str]) -> Secrecy | None:
    for count in range(_LONGEST_ENDING, 0, -1):
        if secrecy := rules.NAME_ENDINGS.get("".join(words[-count:])):
            return secrecy
    glued = (ending for ending in rules.GLUED_ENDINGS if words and words[-1].endswith(ending))
    return rules.NAME_ENDINGS.get(next(glued, ""))


def is_placeholder(value: str) -> bool:
    """Whether it stands where a secret would, and is none: `undefined`, `***`, `${token}`."""
    word = value.strip("[]().!… ").lower()
    if word in rules.PLACEHOLDERS or word.startswith(("redacted]", "object object")):
        return True
    return not any(map(str.isalnum, value)) or bool(_TEMPLATE.fullmatch(value))


def is_word(value: str) -> bool:
    """Whether it could be the next word of a sentence."""
    return bool(re.fullmatch(r"[A-Z]?[a-z]{1,14}(?:-[a-z]{1,14})?[.:]?", value))


def is_readable(value: str) -> bool:
    """Whether it is made of words and numbers, as `user:42:profile` and `ERR_HTTP2_ERROR` are."""
    pieces = _PIECE.findall(value)
    return all(map(_READABLE.fullmatch, pieces)) and not _CONSONANTS.search(value)


def is_opaque(value: str, shortest: int = 8) -> bool:
    """Whether it is one long piece of gibberish, as tokens are. So are many ids and hashes."""
    return len(value) >= shortest and " " not in value and not is_readable(value)


def is_random(value: str) -> bool:
    """Whether it looks like many random bytes in base 62 or 64. Hashes are mostly in base 16."""
    size = len(value)
    if size < rules.SHORTEST_RANDOM or _HEX.fullmatch(value):
        return False
    if min(len(_UPPER.findall(value)), len(_LOWER.findall(value))) < size / 7:
        return False
    return sum(map(len, _SYLLABLES.findall(value))) < size * 0.55 and not is_readable(value)
