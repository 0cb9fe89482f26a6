"""Striking out the values that a request has shown to be secret, wherever else they stand."""

import json
import re
from collections.abc import Collection, Iterator
from typing import Any, cast
from urllib.parse import quote, quote_plus, unquote, unquote_plus

from ...base.text import CUT, neutral
from .spans import REDACTED, Span, strike
from .words import is_placeholder, is_word

_SHORTEST = 4
"""A shorter value, such as a card's three digits, would match too much that is harmless."""
_DISTINCT = 8
"""From this length a value counts inside a longer word, and where only its beginning is left."""
_HEAD = 16
"""Values are looked up by this much of them, so that their number does not add to the cost."""
_MARKS = re.compile(rf"{re.escape(REDACTED)}|\[withheld\]|{re.escape(CUT)}")
_FRAME = re.compile(r"\n +at .*")
_REST = re.compile(r"[\w+=~%-]*+")


class KnownSecrets:
    def __init__(self, secrets: Collection[str]) -> None:
        spellings = {spelling for secret in secrets for spelling in _spellings(secret)}
        usable = sorted(s for s in spellings if len(s) >= _SHORTEST and not is_placeholder(s))
        self._by_head = {spelling[:_HEAD]: spelling for spelling in usable}
        self._openings = {head[:_SHORTEST] for head in self._by_head}
        self._cut = {head[:n] for head in self._by_head for n in range(_DISTINCT, len(head))}

    def strike(self, value: Any) -> Any:
        """A JSON value without them. A key that is one short word is taken for a name."""
        if not self._by_head:
            return value
        if isinstance(value, str):
            return strike(value, self._find(value))
        if isinstance(value, list | tuple):
            return [self.strike(item) for item in cast(list[Any], value)]
        if isinstance(value, dict):
            return {
                name if name.isalpha() and len(name) < _HEAD else self.strike(name): self.strike(
                    item
                )
                for name, item in cast(dict[str, Any], value).items()
            }
        return value

    def _find(self, text: str) -> Iterator[Span]:
        text = _MARKS.sub(lambda mark: "\0" * len(mark[0]), text.removesuffix(CUT))
        frames = _FRAME.sub(lambda frame: "\0" * len(frame[0]), text)
        done = 0
        for start in range(len(text) - _SHORTEST + 1):
            is_candidate = start >= done and text[start : start + _SHORTEST] in self._openings
            if is_candidate and (end := self._end(text, start)):
                done = end
                # With `root` or `postgres` for a password, a stack must still name its files.
                if frames[start] != "\0" or not is_word(text[start:end]):
                    yield start, end

    def _end(self, text: str, start: int) -> int | None:
        ahead = text[start : start + _HEAD]
        if len(ahead) == _HEAD and (secret := self._by_head.get(ahead)):
            # What we know of it may itself have been cut, or be another with the same head.
            end = start + _HEAD
            while end < len(text) and text[end] == secret[end - start : end - start + 1]:
                end += 1
            rest = _REST.match(text, end)
            return rest.end() if rest else end
        if ahead in self._cut:
            return len(text)
        for size in range(len(ahead), _SHORTEST - 1, -1):
            end = start + size
            is_apart = not (text[start - 1 : start].isalnum() or text[end : end + 1].isalnum())
            if ahead[:size] in self._by_head and (is_apart or size >= _DISTINCT):
                return end
        return None


def _spellings(secret: str) -> set[str]:
    """As it was seen, and as a URL, JSON or a decoder would have it."""
    if secret.isalnum() and secret.isascii():
        return {secret}
    plain = {secret, unquote(secret), unquote_plus(secret)}
    encoded = {
        spelling
        for text in plain
        for spelling in (quote(text, safe=""), quote_plus(text), json.dumps(text)[1:-1])
    }
    return {*map(neutral, plain), *encoded}
