"""Making an app's strings fit to keep and to show: no secrets, query values or controls, and no
great length.
"""

import functools
import re
from collections.abc import Iterator
from typing import Any, cast

from ...base.text import clip
from .by_name import find_named
from .by_shape import find_shaped
from .spans import REDACTED, strike

MAX_STRING = 500
MAX_KEY = 100
MAX_DEPTH = 32

# A key follows `?`, `&` or `#`, or opens a bare `a=1&b=2`. Nothing before it has to look like a
# URL, because the server may have cut that part off. `(?=` and `(?<=` belong to route patterns.
_KEY = r"(?:[?&#]|(?<!\S)(?=[^\s=&?#]+=[^\s&]*&))([^\s=&?#]*)=(?<!\(\?=)(?<!\(\?<=)"
_PAIR_IN_PROSE = re.compile(rf"({_KEY})[^\s&]+")
_PAIR_IN_URL = re.compile(rf"({_KEY})[^&]+")
_WHOLE_URL = re.compile(r"(?:/|\w+://)[^\s?]*\?.*")
_ENCODED_QUERY = re.compile(r"(%(?:25)*3F)(?=[^\s&]{0,100}%(?:25)*3D)[^\s&]+", re.IGNORECASE)
# Vite adds a query to a module's name, in front of the line and column.
_FRAME = re.compile(r"( +at .*)(:\d+:\d+\)?)")
_COULD_HOLD_A_TOKEN = re.compile(rb"[A-Z0-9_](?:[\w-]{11}|(?<=[\w-]{12}))|://")


def without_secrets(text: str) -> str:
    """The text without the secrets that a name or a shape gives away."""
    return strike(text, [*find_shaped(text), *find_named(text)])


def scrub_text(text: str, most: int = MAX_STRING) -> str:
    return (_scrub_text if len(text) > most else _scrub_short_text)(text, most)


def _scrub_text(text: str, most: int) -> str:
    return tidy(without_secrets(text), most)


# Most of an answer's strings were in the last one.
_scrub_short_text = functools.lru_cache(maxsize=4096)(_scrub_text)


def tidy(text: str, most: int) -> str:
    """The text without query values and controls, and cut to length."""
    if "%" in text:
        text = _ENCODED_QUERY.sub(rf"\1{REDACTED}", text)
    if "=" in text:
        text = "\n".join(map(_without_query_values, text.split("\n")))
    return text if len(text) <= most and text.isprintable() else clip(text, most)


def _without_query_values(line: str) -> str:
    if _WHOLE_URL.fullmatch(line):  # It may have been decoded, so a value may hold spaces.
        return _PAIR_IN_URL.sub(rf"\1{REDACTED}", line)
    text, position = frame.groups() if (frame := _FRAME.fullmatch(line)) else (line, "")
    return _PAIR_IN_PROSE.sub(rf"\1{REDACTED}", text) + position


def scrub(value: Any, depth: int = MAX_DEPTH) -> Any:
    """A JSON value with every string and key scrubbed."""
    if type(value) is str:
        return scrub_text(value)
    if not isinstance(value, dict | list | tuple):
        return value
    if depth == 0:
        return "[depth]"
    if isinstance(value, dict):
        fields = cast(dict[str, Any], value).items()
        return {scrub_text(key, MAX_KEY): scrub(item, depth - 1) for key, item in fields}
    return [scrub(item, depth - 1) for item in cast(list[Any], value)]


def scrub_document(data: bytes) -> bytes:
    """JSON without the secrets whose shape shows, and otherwise byte for byte as it was."""
    pieces = data.split(b'"')
    struck: dict[bytes, bytes] = {}
    for piece in filter(_COULD_HOLD_A_TOKEN.search, set(pieces)):
        text = piece.decode("latin-1")
        if "\\" not in text and (spans := list(find_shaped(text))):
            struck[piece] = strike(text, spans).encode("latin-1")
    return b'"'.join(struck.get(piece, piece) for piece in pieces) if struck else data


def strings(value: Any) -> Iterator[str]:
    """The strings in a JSON value, keys apart."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from strings(list(cast(dict[str, Any], value).values()))
    elif isinstance(value, list):
        for item in cast(list[Any], value):
            yield from strings(item)


def query_keys(value: Any) -> set[str]:
    """The query keys of the URLs in a JSON value."""
    texts = (text for text in strings(value) if "=" in text)
    return {key for text in texts for _, key in _PAIR_IN_PROSE.findall(text)}
