"""A reply as one JSON object, or as several where it is too long.

Every part has the answer's shape. Small fields are repeated, and the long lists and strings run on
from part to part. Where a cut falls inside an item, the item reappears in the next part with
`continued: true`; where it falls inside a string, the string ends in a mark.
"""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, cast

import msgspec

from ..stores.base.limits import MAX_ANSWER_BYTES
from ..stores.base.page import Page
from ..stores.base.stamp import Stamp
from ..stores.base.text import CONTINUES
from .reply import Cursor, Outcome, Paging, Reply

Json = dict[str, Any]

_SPARE_BYTES = 64
_SMALL_SHARE = 24
_LEAST_ROOM = 400
_MOST_NESTED = 16


def render(reply: Reply, paging: Paging) -> list[Outcome]:
    failed = reply.failure is not None
    verdict, answer = _verdict(reply), _answer(reply)
    ending = _ending(reply, reply.stamps, paging.after(0, 1))
    whole = _outcome(verdict | answer | verdict | ending, failed)
    if paging.whole or len(whole.text.encode()) <= MAX_ANSWER_BYTES:
        return [whole]
    frame = size(_encodable(verdict | _ending(reply, paging.later_stamps, paging.first)))
    room = MAX_ANSWER_BYTES - min(frame, MAX_ANSWER_BYTES // 2) - _SPARE_BYTES
    # The whole reply's data can be encoded, which the answer itself may not be.
    data = whole.data or {}
    parts = paginate({name: data[name] for name in answer if name not in verdict}, room)
    if failed or paging.once:
        parts[0]["truncated"] = True
    endings = [
        _ending(reply, paging.later_stamps if at else reply.stamps, paging.after(at, len(parts)))
        for at in range(len(parts))
    ]
    return [
        _outcome(verdict | part | end, failed) for part, end in zip(parts, endings, strict=True)
    ]


def document(reply: Reply) -> str:
    """The whole reply, however long."""
    ending = _ending(reply, reply.stamps, None)
    return _outcome(_verdict(reply) | _answer(reply) | ending, False).text


def as_data(value: object) -> Any:
    """A typed answer as plain lists and dicts."""
    return msgspec.to_builtins(value, str_keys=True, enc_hook=_page_as_json)


def _outcome(data: Json, failed: bool) -> Outcome:
    try:
        return Outcome(msgspec.json.encode(data).decode(), failed, data)
    except UnicodeEncodeError:
        return _outcome(_encodable(data), failed)


def _verdict(reply: Reply) -> Json:
    if reply.failure is None:
        return {}
    return {"ok": False, "reason": reply.failure.reason, "message": reply.failure.message}


def _answer(reply: Reply) -> Json:
    return as_data(reply.answer or (reply.failure.details if reply.failure else {}))


def _ending(reply: Reply, stamps: Sequence[Stamp], cursor: Cursor | None) -> Json:
    ending: Json = {"freshness": as_data(stamps)} if stamps else {}
    if reply.worktree:
        ending["worktree"] = as_data(reply.worktree)
    if cursor:
        ending["next_cursor"] = str(cursor)
    return ending


def _page_as_json(value: object) -> object:
    if isinstance(value, Page):
        return value.as_json()
    raise TypeError(f"{type(value).__name__} has no JSON form")


def _encodable(value: Any) -> Any:
    """File names that are not UTF-8 reach Python as lone surrogates."""
    if isinstance(value, dict):
        pairs = cast(Json, value).items()
        return {_encodable(name): _encodable(each) for name, each in pairs}
    if isinstance(value, list | tuple):
        return [_encodable(each) for each in cast(list[Any], value)]
    return value.encode(errors="replace").decode() if isinstance(value, str) else value


def size(value: object) -> int:
    return len(msgspec.json.encode(value))


def paginate(answer: Json, room: int) -> list[Json]:
    """The answer in parts of at most `room` bytes, each saying where it stands."""
    totals = _totals(answer, room)
    room -= size(totals) + 64
    parts = list(_split_object(answer, room, room))
    return [
        {**part, "page": {"number": number, "of": len(parts), "totals": totals}}
        for number, part in enumerate(parts, 1)
    ]


def _totals(answer: Json, room: int) -> dict[str, int]:
    """The length of each list that may be cut. One in a nested object is named by its path."""
    totals: dict[str, int] = {}
    for name, value in answer.items():
        if size(value) <= room // _SMALL_SHARE:
            continue
        if isinstance(value, dict):
            inner = _totals(cast(Json, value), room).items()
            totals |= {f"{name}.{path}": total for path, total in islice(inner, _MOST_NESTED)}
        elif isinstance(value, list | tuple):
            totals[name] = len(cast(list[Any], value))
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
        head, *tail = _split_object(cast(Json, value), first, rest - mark)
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


def _split_object(fields: Json, room: int, rest: int) -> Iterator[Json]:
    sizes = {name: size(name) + size(value) + 2 for name, value in fields.items()}
    repeated = {name: fields[name] for name in fields if sizes[name] <= rest // _SMALL_SHARE}
    if size(repeated) > min(room, rest // 2):
        repeated = {}  # A mapping with many small entries, not a record.
    # A page that has no part of a long list still has the list, empty.
    lists: Json = {n: [] for n, v in fields.items() if isinstance(v, list | tuple)}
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
