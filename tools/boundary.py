"""The one place where a call becomes an answer: arguments in, a bounded page out, never a raise.

The answer stays typed, as a `Reply`, until it is rendered in the form that the client chose.
"""

import functools
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from ..stores.base.page import continues
from ..stores.base.refusal import Refusal
from ..stores.base.settings import Form
from ..stores.base.stamp import timestamp
from ..stores.base.text import clip
from . import json_form
from .arguments import read_arguments
from .call import Call
from .declaration import Arguments, Red, Tool
from .failures import as_refusal
from .memory import Memory
from .reply import Cursor, Failure, Outcome, Paging, Reply, question_seal, revision_seal
from .text import form as text_form
from .worktrees import enter_worktree, worktree_read

# In JSON, a caller who says how many items to give gets that many, however long the answer.
_LIMITS = ("limit", "max")

_FORMS: dict[Form, Callable[[Reply, Paging], Sequence[Outcome]]] = {
    "json": json_form.render,
    "text": text_form.render,
    "lines": text_form.render_for_terminal,
}


async def invoke(tool: Tool, call: Call, given: Mapping[str, Any] | None) -> Outcome:
    try:
        return await _answer(tool, call, dict(given or {}))
    except Exception as error:
        return refuse(call, as_refusal(error, tool.name))


async def run(tool: Tool, call: Call, arguments: Arguments) -> Reply:
    """The tool's typed reply. A refusal is raised."""
    answer = await tool.handler(call, arguments)
    failure = None
    if isinstance(answer, Red):
        red: Red[Any] = answer  # pyright: ignore[reportUnknownVariableType]
        failure, answer = Failure(red.reason, clip(red.message, 1200)), red.answer
    lines = functools.partial(tool.text, answer, arguments)
    return Reply(
        answer=answer,
        failure=failure,
        stamps=call.stamps,
        worktree=worktree_read(call),
        lines=lines,
    )


def refuse(call: Call, refusal: Refusal) -> Outcome:
    failure = Failure(refusal.reason, clip(refusal.message, 1200), refusal.details)
    reply = Reply(failure=failure, stamps=call.stamps, worktree=worktree_read(call))
    return _once(call, reply, question_seal(None))


async def _answer(tool: Tool, call: Call, given: dict[str, Any]) -> Outcome:
    form = call.session.form
    text = given.pop("cursor", None)
    cursor = Cursor.parse(text) if text else None
    if cursor and (kept := Memory.of(call.runtime).unfinished.get(cursor.revision)):
        return _part(kept, cursor)
    if cursor and not tool.repeatable:
        raise Refusal("cursor_expired", "That answer is no longer kept. Ask without `cursor`.")

    moved_to = await enter_worktree(tool, call, given)
    whole = any(given.get(name) is not None for name in _LIMITS)
    if form != "json":
        given = {**tool.text_defaults, **{n: v for n, v in given.items() if v is not None}}
    arguments = read_arguments(tool.name, tool.arguments, given)
    question = question_seal((form, arguments, moved_to))
    if cursor:
        if cursor.question != question:
            raise Refusal("invalid_cursor", "Pass `cursor` with the arguments of the first page.")
        call.page_number = cursor.page

    reply = await run(tool, call, arguments)

    if not tool.repeatable:
        return _once(call, reply, question)
    first = Cursor(call.page_number, 0, question, revision_seal(call.versions))
    if cursor and cursor.revision != first.revision:
        raise _expired()
    has_more = continues(reply.answer)
    paging = Paging(first=first, has_more=has_more, later_stamps=reply.stamps, whole=whole)
    return _part(_FORMS[form](reply, paging), cursor or first)


def _once(call: Call, reply: Reply, question: str) -> Outcome:
    """The first part of a reply that cannot be worked out again. The others are kept."""
    since = f"This page continues the answer given at {timestamp()}."
    paging = Paging(
        first=Cursor(0, 0, question, revision_seal(os.urandom(16))),
        later_stamps=[replace(s, state="stale", reason=s.reason or since) for s in reply.stamps],
        once=True,
    )
    parts = _FORMS[call.session.form](reply, paging)
    if len(parts) > 1:
        Memory.of(call.runtime).unfinished[paging.first.revision] = parts
    return parts[0]


def _part(parts: Sequence[Outcome], cursor: Cursor) -> Outcome:
    if cursor.part >= len(parts):
        raise _expired()
    return parts[cursor.part]


def _expired() -> Refusal:
    message = "The source has changed since the last page. Ask again without `cursor`."
    return Refusal("cursor_expired", message)
