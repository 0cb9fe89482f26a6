"""The one place where a call becomes an answer: arguments in, bounded JSON out, never a raise."""

import json
from collections.abc import Mapping
from typing import Any

import msgspec
import structlog

from ..stores.base.limits import MAX_ANSWER_BYTES
from ..stores.base.refusal import Refusal
from ..stores.base.text import clip
from ..watchers.flight import sole
from .arguments import read_arguments
from .call import Call
from .declaration import Tool
from .paging import Cursor, first_page, paginate, seal, size

log = structlog.get_logger()

# A caller who says how many items to give gets that many, however long the answer.
_LIMITS = ("limit", "max")
_CURSOR_BYTES = 64


class Outcome(msgspec.Struct, frozen=True):
    """One compact JSON object."""

    json: bytes
    failed: bool


async def invoke(tool: Tool, call: Call, given: Mapping[str, Any] | None) -> Outcome:
    try:
        return await _answer(tool, call, dict(given or {}))
    except Exception as error:
        return failure(call, as_refusal(error, tool.name))


def as_refusal(error: Exception, doing: str) -> Refusal:
    error = sole(error)
    if isinstance(error, Refusal):
        return error
    if isinstance(error, OSError):
        place = f"{error.filename}: " if error.filename else ""
        return Refusal("file_error", clip(f"{place}{error.strerror or error}.", 500))
    log.error("call failed", doing=doing, exc_info=error)
    return Refusal(
        "internal_error",
        f"groundwire failed in {doing}: {clip(repr(error), 300)}. "
        "That is a bug, and `groundwire logs` has its traceback.",
    )


def failure(call: Call, refusal: Refusal) -> Outcome:
    head = {"ok": False, "reason": refusal.reason, "message": clip(refusal.message, 1200)}
    data = _encode({**head, **refusal.details, **head})
    ending = _ending(call)
    if len(data) + size(ending) > MAX_ANSWER_BYTES:
        data = _encode({**head, **_truncated(data, ending), **head})
    return Outcome(_joined(data, ending), failed=True)


def stamped(call: Call, answer: msgspec.Struct) -> bytes:
    """A whole answer with its freshness, however long."""
    return _joined(_encode(answer), _ending(call))


async def _answer(tool: Tool, call: Call, given: dict[str, Any]) -> Outcome:
    text = given.pop("cursor", None) if tool.paged else None
    cursor = Cursor.parse(text) if text else None
    arguments = read_arguments(tool.name, tool.arguments, given)
    if cursor:
        if cursor.question != seal(arguments, 6):
            raise Refusal("invalid_cursor", "Pass `cursor` with the arguments of the first page.")
        call.skip = cursor.skip

    data = _encode(await tool.handler(call, arguments))

    if cursor and cursor.revision != seal(call.versions, 10):
        raise _expired()
    ending = _ending(call)
    following = None if call.step is None else (call.skip + call.step, 0)
    too_long = len(data) + size(ending) + _CURSOR_BYTES > MAX_ANSWER_BYTES
    if too_long and all(given.get(name) is None for name in _LIMITS):
        if tool.paged:
            pages, part = _pages(data, ending), cursor.part if cursor else 0
            if part >= len(pages):
                raise _expired()
            data = _encode(pages[part])
            if part + 1 < len(pages):
                following = (call.skip, part + 1)
        else:
            data = _encode(_truncated(data, ending))
    if following and tool.paged:
        ending["next_cursor"] = str(Cursor(*following, seal(arguments, 6), seal(call.versions, 10)))
    return Outcome(_joined(data, ending), failed=False)


def _expired() -> Refusal:
    message = "The source has changed since the last page. Ask again without `cursor`."
    return Refusal("cursor_expired", message)


def _ending(call: Call) -> dict[str, Any]:
    return {"freshness": call.stamps} if call.stamps else {}


def _pages(data: bytes, ending: dict[str, Any]) -> list[dict[str, Any]]:
    return paginate(msgspec.json.decode(data), _room(ending))


def _truncated(data: bytes, ending: dict[str, Any]) -> dict[str, Any]:
    return {**first_page(msgspec.json.decode(data), _room(ending)), "truncated": True}


def _room(ending: dict[str, Any]) -> int:
    return MAX_ANSWER_BYTES - min(size(ending), MAX_ANSWER_BYTES // 2) - 2 * _CURSOR_BYTES


def _joined(data: bytes, ending: dict[str, Any]) -> bytes:
    """Two JSON objects as one, without decoding the first."""
    if not ending:
        return data
    return _encode(ending) if data == b"{}" else b"%b,%b" % (data[:-1], _encode(ending)[1:])


def _encode(value: object) -> bytes:
    try:
        return msgspec.json.encode(value)
    except UnicodeEncodeError:
        # File names that are not UTF-8 reach Python as lone surrogates.
        text = json.dumps(msgspec.to_builtins(value), ensure_ascii=False, separators=(",", ":"))
        return text.encode(errors="replace")
