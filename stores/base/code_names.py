"""The many ways in which people write an API or a piece of syntax, each reduced to one key."""

import re

_NAME = r"(?:@@)?[A-Za-z_$][\w$]*"
_PATH = re.compile(rf"{_NAME}(?:\.{_NAME})*")
_WELL_KNOWN = re.compile(r"\s*\.?\[\s*%?(?:Symbol\.|@@)(\w+)%?\s*\]")
_CALL = re.compile(r"(?<!\bimport)\s*\([^()]*\)$")
_TOKEN = re.compile(r"[^\W_]+|\S")
_JOINT = re.compile(r"(?<=[\w)])(?:\.\.\.|…|[-_./])(?=\w)")
_OPERAND = re.compile(r"(?<![\w\\])[abxy](?!\w)")
# Words that say what kind of thing a feature is, and not which.
_KINDS = ("operator", "syntax", "statement", "declaration", "expression", "keyword", "literal")
_FILLERS = frozenset(("a", "an", "the", "proposal", *_KINDS))
_SYNONYMS = {"regex": "regexp", "capture": "capturing", "asynchronous": "async"}


def api_key(name: str) -> str | None:
    """`Array.at`, for `Array#at` or `Array.prototype.at(index)`. None if it is no API's name."""
    name = _CALL.sub("", name.replace("`", "").strip()).removeprefix("new ")
    name = _WELL_KNOWN.sub(r".@@\1", name).replace("%", "")
    name = re.sub(r"(?<=\w)(?:#|::)(?=\w)|\.prototype\.", ".", name)
    name = re.sub(r"^(?:globalThis|window|self)?\.", "", name)
    return name if _PATH.fullmatch(name) else None


def words_of(phrase: str) -> list[str]:
    """Its words and signs, in lower case and the singular: `x ??= y` is `?`, `?` and `=`."""
    text = _JOINT.sub(" ", _OPERAND.sub(" ", phrase.replace("`", "")).lower())
    text = text.replace("...", " ").strip() or text
    words = [_singular(word) for word in _TOKEN.findall(text)]
    return [_SYNONYMS.get(word, word) for word in words if word not in _FILLERS]


def phrase_key(phrase: str) -> str:
    """The same for `for await...of` and `for-await-of`, or `optional chaining operator`."""
    return " ".join(words_of(phrase))


def _singular(word: str) -> str:
    if word.endswith("ies"):
        return word[:-3] + "y"
    if word.endswith("sses"):
        return word[:-2]
    return re.sub(r"(?<=\w\w[^si])s$", "", word)
