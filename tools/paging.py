"""Cutting a long answer into pages, and the cursors that lead from one to the next.

Cursors hold no state in the process, so any copy of the server can follow one: the handler runs
again, and the cursor's seal shows whether it ran on the same revision of the same sources.

Every page has the answer's shape. Small fields are repeated, and the long lists and strings run on
from page to page. Where a cut falls inside an item, the item reappears on the next page with
`continued: true`; where it falls inside a string, the string ends in a mark.
"""

import hashlib
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple, cast

import msgspec

from ..stores.base.refusal import Refusal

CONTINUES = "…[continues]"
_SMALL_SHARE = 24
_LEAST_ROOM = 400
_MOST_NESTED = 16


class Cursor(NamedTuple):
    skip: int
    """Items of the handler's windows that earlier pages covered."""
    part: int
    """Which page of this window's answer."""
    question: str
    revision: str

    def __str__(self) -> str:
        return ".".join(map(str, self))

    @classmethod
    def parse(cls, text: object) -> "Cursor":
        found = re.fullmatch(r"(\d{1,9})\.(\d{1,9})\.(\w{6})\.(\w{10})", str(text), re.ASCII)
        if not found:
            raise Refusal("invalid_cursor", "`cursor` takes the `next_cursor` of an earlier page.")
        return cls(int(found[1]), int(found[2]), found[3], found[4])


def seal(value: object, length: int) -> str:
    return hashlib.blake2s(repr(value).encode(errors="replace")).hexdigest()[:length]


def size(value: object) -> int:
    return len(msgspec.json.encode(value))


def paginate(answer: dict[str, Any], room: int) -> list[dict[str, Any]]:
    """The answer as pages of at most `room` bytes, each saying where it stands."""
    totals = _totals(answer, answer, room)
    room -= size(totals) + 64
    pages = list(_split_object(answer, room, room))
    return [
        {**page, "page": {"number": number, "of": len(pages), "totals": totals}}
        for number, page in enumerate(pages, 1)
    ]


def first_page(answer: dict[str, Any], room: int) -> dict[str, Any]:
    """The beginning of an answer that has no cursor, at a cost that does not grow with the rest."""
    opening = _opening(answer, room)
    totals = _totals(answer, opening, room)
    room -= size(totals) + 64
    return {**next(_split_object(opening, room, room)), "page": {"number": 1, "totals": totals}}


def _opening(value: Any, room: int) -> Any:
    """`value`, with each list ending at the first item that no page could reach."""
    if isinstance(value, dict):
        return {name: _opening(each, room) for name, each in cast(dict[str, Any], value).items()}
    if not isinstance(value, list | tuple):
        return value
    items: list[Any] = []
    left = room
    for item in cast(list[Any], value):
        items.append(_opening(item, room))
        if (left := left - size(items[-1]) - 1) < 0:
            break
    return items


def _totals(whole: dict[str, Any], opening: dict[str, Any], room: int) -> dict[str, int]:
    """The length of each list that may be cut. One in a nested object is named by its path."""
    totals: dict[str, int] = {}
    for name, value in opening.items():
        if size(value) <= room // _SMALL_SHARE:
            continue
        if isinstance(value, dict):
            inner = _totals(whole[name], cast(dict[str, Any], value), room).items()
            totals |= {f"{name}.{path}": total for path, total in islice(inner, _MOST_NESTED)}
        elif isinstance(value, list | tuple):
            totals[name] = len(whole[name])
    return totals


def _split(value: Any, first: int, rest: int) -> list[Any]:
    """Pieces of `value`: the first of at most `first` bytes, the others of at most `rest`."""
    first, rest = max(first, _LEAST_ROOM // 2), max(rest, _LEAST_ROOM // 2)
    if size(value) <= first:
        return [value]
    if isinstance(value, str):
        return list(_split_string(value, first, rest))
    if isinstance(value, dict):
        mark = len(',"continued":true')
        head, *tail = _split_object(cast(dict[str, Any], value), first, rest - mark)
        return [head, *({**piece, "continued": True} for piece in tail)]
    return list(_split_list(value, first, rest))


def _split_string(text: str, room: int, rest: int) -> Iterator[str]:
    at = 0
    while at < len(text):
        count = room
        while (over := size(text[at : at + count] + CONTINUES) - room) > 0:
            count -= max(1, count * over // (room + over))
        yield text[at : at + count] + (CONTINUES if at + count < len(text) else "")
        at, room = at + count, rest


def _split_list(items: list[Any], room: int, rest: int) -> Iterator[list[Any]]:
    page: list[Any] = []
    left = room - 2
    for item in items:
        needed = size(item) + 1
        # An item is kept whole unless no page could hold it.
        if needed > left and (needed <= rest - 2 or (page and left < _LEAST_ROOM)):
            yield page
            page, left = [], rest - 2
        *full, last = _split(item, left - 1, rest - 3) if needed > left else [item]
        for piece in full:
            yield [*page, piece]
            page, left = [], rest - 2
        page.append(last)
        left -= size(last) + 1 if full else needed
    yield page


def _split_object(fields: dict[str, Any], room: int, rest: int) -> Iterator[dict[str, Any]]:
    sizes = {name: size(name) + size(value) + 2 for name, value in fields.items()}
    repeated = {name: fields[name] for name in fields if sizes[name] <= rest // _SMALL_SHARE}
    if size(repeated) > min(room, rest // 2):
        repeated = {}  # A mapping with many small entries, not a record.
    # A page that has no part of a long list still has the list, empty.
    lists: dict[str, Any] = {n: [] for n, v in fields.items() if isinstance(v, list | tuple)}
    blank = {**lists, **repeated} if repeated else {}
    page, left, rest = dict(blank), room - size(blank), rest - size(blank)
    filled = False
    for name, value in fields.items():
        if name in repeated:
            continue
        if sizes[name] > left and filled and (left < _LEAST_ROOM or not blank):
            yield page
            page, left = dict(blank), rest
        label = size(name) + 2
        *full, last = _split(value, left - label, rest - label)
        for piece in full:
            yield {**page, name: piece}
            page, left = dict(blank), rest
        page[name] = last
        left -= size(last) + label
        filled = True
    yield page
