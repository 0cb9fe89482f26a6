"""Finding values that are probably secret, to judge by their randomness or their place in a URL."""

import re
from collections.abc import Iterator

from . import rules
from .by_name import is_secret_value
from .rules import Secrecy
from .spans import Span
from .words import is_opaque, is_random, is_readable, secrecy_of, words_of

_RUN = re.compile(rf"[A-Za-z0-9+/_-]{{{rules.SHORTEST_RANDOM},}}+=*+")
_OWNER = re.compile(r"""([\w-]{1,40})\\?["']?(?: ?[:=] ?| )(?:W/)?\\?["']?$""")
_ROOT = re.compile(r".?/|\.[a-z]+/|:\d+/")
_LABEL = re.compile(r"(?:[a-z]{2,12}[_-])*+")
_DIGEST = re.compile(r"(?:sha\d{1,3}|md5)-|Qm[A-Za-z0-9]{44}$")
_EXTENSION = re.compile(r"\.[a-z][a-z0-9]{0,4}\b")
_URL = re.compile(r"""(?<![^\s"'`(=,\[<>])([\w.:@-]{0,128}+/[^\s"'`?#)]*+)(\?[^\s"'`#)]*+)?""")
_SEGMENT = re.compile(r"[^/]+")
_QUERY_PART = re.compile(r"[?&]([^&=]*+)(?:=([^&]*+))?")
_PARAMETER = re.compile(r":(\w+)")
_SENDABLE = re.compile(r"[\w%][\w.~%+/:@!$*-]*")
_PLAIN = re.compile(r"[a-z]{0,8}|\d{1,5}")
_SEGMENTS_AFTER = 2


def find_suspects(text: str, *, public: bool) -> Iterator[Span]:
    """A `public` text is the value of a field such as an id, which may well be random."""
    if not public:
        yield from _find_random(text)
    for url in _URL.finditer(text) if "/" in text else ():
        if not text.endswith(("  at ", "("), 0, url.start()):  # A cut frame has no extension.
            yield from _find_in_path(text, *url.span(1))
        if url[2]:
            yield from _find_in_query(text, *url.span(2))


def _find_random(text: str) -> Iterator[Span]:
    for run in _RUN.finditer(text):
        pieces = list(_SEGMENT.finditer(text, *run.span()))
        words = sum(len(p[0]) > 2 and p[0].islower() and is_readable(p[0]) for p in pieces)
        # A path begins with a slash, or goes on from a host's last label or from its port.
        is_rooted = bool(_ROOT.match(text, max(0, run.start() - 1)))
        for piece in pieces if words >= (1 if is_rooted else 2) else [run]:
            label = _LABEL.match(piece[0])
            if not is_random(piece[0][label.end() if label else 0 :]) or _DIGEST.match(piece[0]):
                continue
            owner = _OWNER.search(text[max(0, piece.start() - 48) : piece.start()])
            is_public = owner and secrecy_of(owner[1]) is Secrecy.PUBLIC
            if not is_public and not _EXTENSION.match(text, piece.end()):
                yield piece.span()


def _find_in_path(text: str, start: int, end: int) -> Iterator[Span]:
    if re.search(r"\.[a-z]{1,5}(?::\d+){0,2}$", text[max(start, end - 32) : end]):
        return  # A file.
    due = 0
    for segment in _SEGMENT.finditer(text, start, end):
        value = segment[0].rstrip(".,;:")
        if due > 0 and (is_link_token(value) or re.fullmatch("[a-z]{13,}", value)):
            yield segment.start(), segment.start() + len(value)
        due = _SEGMENTS_AFTER if _announces_token(value) else due - 1


def _announces_token(segment: str) -> bool:
    return not re.search("[.:]", segment) and not rules.SECRET_PATHS.isdisjoint(words_of(segment))


def is_link_token(value: str) -> bool:
    """Whether a part of a URL is more than the words and small numbers that links are made of."""
    if value.startswith((":", "[", "{", "$", "<")):
        return False
    shouted = re.search(r"[A-Z]{5}|\d{6}", value)
    return len(value) >= 5 and (bool(shouted) or not is_readable(value))


def _find_in_query(text: str, start: int, end: int) -> Iterator[Span]:
    for part in _QUERY_PART.finditer(text, start, end):
        key, value = part[1], (part[2] or "").rstrip(".,;:")
        if value.strip("="):
            if is_secret_parameter(key, value) or _is_unnamed_token(key, value):
                yield part.start(2), part.start(2) + len(value)
            continue
        key = key.rstrip(".,;:")
        # `?name=` has an empty value, unless that is the padding of base 64.
        is_value = is_opaque(key, 16) if part[2] == "" else not _is_flag(key)
        if is_value and _SENDABLE.fullmatch(key):
            yield part.start(1), part.start(1) + len(key)


def _is_flag(key: str) -> bool:
    """Whether a query key that has no value is a short word, and so not a value itself."""
    if len(key) < 5 or key in rules.NAME_ENDINGS:
        return True
    is_short_word = re.fullmatch("[a-z][A-Za-z_-]{0,9}", key) and is_readable(key)
    return bool(is_short_word) and not rules.UNLISTED_QUERY_KEYS.search(key)


def is_secret_parameter(name: str, value: str) -> bool:
    """Whether the value of a query key or of a route's parameter is secret."""
    secrecy = secrecy_of(name)
    if secrecy is Secrecy.POSSIBLE or name.lower() in rules.SECRET_IN_URLS:
        return is_link_token(value)
    return is_secret_value(value, secrecy)


def _is_unnamed_token(key: str, value: str) -> bool:
    is_token = re.fullmatch(r"[A-Za-z0-9]{16,}", value) and is_opaque(value)
    return bool(is_token) and secrecy_of(key) is not Secrecy.PUBLIC


def find_parameters(route: str, pathname: str) -> list[str]:
    """The segments of a path that its route shows to be secret, as `/join/:token` does."""
    declared, given = route.strip("/").split("/"), pathname.strip("/").split("/")
    if "*" not in route:
        given = given[-len(declared) :]  # The app may be mounted under a prefix.
    pairs = list(zip(declared, given, strict=False))
    if any(pattern != value and not re.search("[:*]", pattern) for pattern, value in pairs):
        return []
    return [
        value
        for before, (pattern, value) in zip(["", *declared], pairs, strict=False)
        if any(is_secret_parameter(name, value) for name in _PARAMETER.findall(pattern))
        or (":" in pattern and _announces_token(before) and not _PLAIN.fullmatch(value))
    ]


def may_carry_secret(route: str) -> bool:
    return ":" in route and bool(find_parameters(route, _PARAMETER.sub("0a1b2c3d", route)))
