"""Scrubbing what an app wrote about a request, and noting which values were secret.

This goes further than `scrub`, which also serves for what an app declares and for our own answers.
Here a field's name counts, and so do a value's randomness and its place in a URL.
"""

import functools
import itertools
from typing import Any, cast
from urllib.parse import unquote

from . import rules
from .by_name import find_cookies, find_named, is_secret_value
from .by_shape import find_shaped
from .rules import Secrecy
from .scrub import MAX_DEPTH, MAX_KEY, MAX_STRING, scrub, tidy
from .spans import REDACTED, strike
from .suspects import find_parameters, find_suspects, is_link_token
from .words import is_word, secrecy_of

_FREE_TEXT = ("msg", "meta", "url", "error", "client")
"""The fields of an episode or a log line that a visitor or the app's own code can fill."""
_CERTAIN = (Secrecy.PASSWORD, Secrecy.PHRASE, Secrecy.COOKIES, Secrecy.TOKEN)


def take_in(record: dict[str, Any]) -> tuple[dict[str, Any], frozenset[str]]:
    """An episode or a log line without its secrets, and what they were."""
    intake = _Intake()
    url, meta = _fields(record.get("url")), _fields(record.get("meta"))
    intake.note_parameters(record.get("route"), url.get("pathname"))
    intake.note_parameters(meta.get("route"), meta.get("url"))
    if isinstance(keys := url.get("queryKeys"), list):
        keys = [intake.query_key(key) for key in cast(list[Any], keys)]
        record = record | {"url": url | {"queryKeys": keys}}
    clean = {
        name: intake.value(value, None, MAX_DEPTH - 1) if name in _FREE_TEXT else scrub(value)
        for name, value in record.items()
    }
    return clean, frozenset(intake.secrets)


def _fields(value: Any) -> dict[str, Any]:
    return cast(dict[str, Any], value) if isinstance(value, dict) else {}


class _Intake:
    def __init__(self) -> None:
        self.secrets: set[str] = set()

    def note_parameters(self, route: object, url: object) -> None:
        if isinstance(route, str) and isinstance(url, str) and ":" in route:
            self.secrets.update(find_parameters(route, url.partition("?")[0]))

    def query_key(self, key: object) -> object:
        """A token that was sent with no name, as in `/confirm?…`, is listed as a key."""
        if isinstance(key, str) and is_link_token(key) and secrecy_of(key) is None:
            self.secrets.add(key)
        return key

    def value(self, value: Any, secrecy: Secrecy | None, depth: int) -> Any:
        """`secrecy` is what the value's name announces."""
        if isinstance(value, dict | list) and depth == 0:
            return "[depth]"
        if isinstance(value, dict):
            return self._object(cast(dict[str, Any], value), secrecy, depth - 1)
        if isinstance(value, list):
            return self._array(cast(list[Any], value), secrecy, depth - 1)
        if secrecy and isinstance(value, str | int) and is_secret_value(str(value), secrecy):
            self._note_field(str(value), secrecy)
            return REDACTED
        if isinstance(value, str):
            return self._text(value, MAX_STRING, public=secrecy is Secrecy.PUBLIC)
        return value

    def _object(self, fields: dict[str, Any], outer: Secrecy | None, depth: int) -> dict[str, Any]:
        labels = (fields[name] for name in rules.LABEL_FIELDS if name in fields)
        labelled = next(filter(None, map(_announced, labels)), None)
        # A session or a token may be an object with much else in it. A card or a password is not.
        inherited = outer if outer in _CERTAIN and outer is not Secrecy.TOKEN else None
        clean: dict[str, Any] = {}
        for name, item in fields.items():
            secrecy = secrecy_of(name)
            if name in rules.VALUE_FIELDS:
                secrecy = labelled or outer
            elif secrecy not in _CERTAIN and inherited:
                secrecy = Secrecy.TOKEN
            elif secrecy is None and outer in _CERTAIN:
                secrecy = Secrecy.POSSIBLE
            clean[self._text(name, MAX_KEY, public=False)] = self.value(item, secrecy, depth)
        return clean

    def _array(self, items: list[Any], outer: Secrecy | None, depth: int) -> list[Any]:
        """Headers and a logger's arguments come as names and values in turn."""
        names = [None, *map(_announced, items)]
        return [
            self.value(item, (name if at % 2 else None) or outer, depth)
            for at, (name, item) in enumerate(zip(names, items, strict=False))
        ]

    def _note_field(self, value: str, secrecy: Secrecy) -> None:
        self.secrets.update(_examine(value, MAX_STRING, False)[1])
        if secrecy is Secrecy.COOKIES:
            cookies = (value[start:end] for start, end in find_cookies(value))
            self.secrets.update(itertools.filterfalse(is_word, cookies))
        if secrecy is Secrecy.PASSWORD or not is_word(value):
            self.secrets.add(value)

    def _text(self, text: str, most: int, *, public: bool) -> str:
        clean, secrets = (_examine if len(text) > most else _examine_short)(text, most, public)
        self.secrets.update(secrets)
        return clean


def _announced(label: object) -> Secrecy | None:
    """What a string announces, if it is the name of the value beside it."""
    if isinstance(label, list) and label:  # A validator's path to a field.
        label = cast(list[Any], label)[-1]
    if not isinstance(label, str) or len(label) > MAX_KEY or "/" in label or "=" in label:
        return None
    is_name = " " not in label or label.rstrip().endswith(":")
    return secrecy if is_name and (secrecy := secrecy_of(label)) in _CERTAIN else None


def _examine(text: str, most: int, public: bool) -> tuple[str, tuple[str, ...]]:
    """A string as it may be kept, and its secrets."""
    spans = [*find_shaped(text), *find_named(text), *find_suspects(text, public=public)]
    secrets = [text[start:end] for start, end in spans]
    if "cookie" in text.lower():  # `theme=dark` is no reason to lose that word elsewhere.
        secrets = list(itertools.filterfalse(is_word, secrets))
    if "%" in text and (decoded := unquote(text)) != text:
        secrets += (decoded[a:b] for a, b in (*find_shaped(decoded), *find_named(decoded)))
    return tidy(strike(text, spans), most), tuple(secrets)


# Names, messages and stacks repeat from one request to the next.
_examine_short = functools.lru_cache(maxsize=4096)(_examine)
