"""Answers that take a millisecond to work out, and that agents ask for again."""

from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from ...stores.base.memo import Memo
from ..call import Call
from ..declaration import Arguments

T = TypeVar("T")

_REMEMBERED = 64


async def recalled(call: Call, arguments: Arguments, answer: Callable[[], Awaitable[T]]) -> T:
    """`answer()`, unless it was lately given for the same arguments and revisions.

    Every source that it reads must be open, and so checked and cited, before this is called.
    """
    recent = call.runtime.store((Memo, recalled), lambda: Memo[tuple[Any, int | None]](_REMEMBERED))
    key = (arguments, call.skip, *call.versions, *(stamp.subject for stamp in call.stamps))
    result, call.step = recent.get(key) or recent.keep(key, (await answer(), call.step))
    return result
