"""Versions of runtimes, and the ranges of them that npm's `engines` can name."""

import functools
import re
from typing import NamedTuple

Version = tuple[int, int, int]

_PARTIAL = r"v?([\dxX*]{1,9}(?:\.[\dxX*]{1,9}){0,2})(?:[-+][\w.+-]+)?"
_COMPARATOR = re.compile(rf"\s*(<=|>=|<|>|~>?|\^|=)?\s*{_PARTIAL}(?=\s|$)")
_HYPHENATED = re.compile(rf"{_PARTIAL}\s+-\s+{_PARTIAL}")
ZERO: Version = (0, 0, 0)
ENDLESS: Version = (10**9, 0, 0)


class Span(NamedTuple):
    start: Version
    end: Version
    """The first version past it."""


@functools.lru_cache(maxsize=2048)
def version_of(text: str) -> Version:
    """`≤18`, `16.6` and `15.2-15.3` by their first numbers. With none, it is still to come."""
    found = re.search(r"(\d{1,9})(?:\.(\d{1,9}))?(?:\.(\d{1,9}))?", text)
    return (int(found[1]), int(found[2] or 0), int(found[3] or 0)) if found else ENDLESS


def shown(version: Version) -> str:
    return short(".".join(map(str, version)))


def short(version: str) -> str:
    """`20` for `20.0.0`."""
    return re.sub(r"(?<=\d)(\.0)+$", "", version)


def spans_of(semver_range: str) -> list[Span] | None:
    """The versions that satisfy a range, in order. None for what is no range."""
    spans: list[Span] = []
    for alternative in map(str.strip, semver_range.split("||")):
        if ends := _HYPHENATED.fullmatch(alternative):
            alternative = f">={ends[1]} <={ends[2]}"
        if _COMPARATOR.sub("", alternative):
            return None
        bounds = [_span(*found) for found in _COMPARATOR.findall(alternative)]
        start = max((bound.start for bound in bounds), default=ZERO)
        spans.append(Span(start, min((bound.end for bound in bounds), default=ENDLESS)))
    return sorted(span for span in spans if span.start < span.end)


def _span(operator: str, partial: str) -> Span:
    given: list[int] = []
    for number in partial.split("."):
        if not number.isdecimal():
            break
        given.append(int(number))
    start, end = _padded(given), _after(given)
    match operator:
        case ">=":
            return Span(start, ENDLESS)
        case ">":
            return Span(end, ENDLESS)
        case "<":
            return Span(ZERO, start)
        case "<=":
            return Span(ZERO, end)
        case "~" | "~>":
            return Span(start, _after(given[:2]))
        case "^":
            kept = next((at + 1 for at, number in enumerate(given) if number), len(given))
            return Span(start, _after(given[:kept]))
        case _:
            return Span(start, end)


def _padded(numbers: list[int]) -> Version:
    major, minor, patch, *_ = *numbers, 0, 0, 0
    return major, minor, patch


def _after(numbers: list[int]) -> Version:
    """The first version that does not begin with these numbers."""
    return _padded([*numbers[:-1], numbers[-1] + 1]) if numbers else ENDLESS
