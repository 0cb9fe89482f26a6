"""What comes of a call, before and after it is given a form, and the cursors between its parts."""

import hashlib
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import msgspec

from ..stores.base.refusal import Refusal
from ..stores.base.stamp import Stamp
from .text.lines import Line

_QUESTION_LENGTH = 4
_REVISION_LENGTH = 10
_CURSOR = re.compile(r"(\d{1,9})\.(\d{1,9})\.(\w{4})\.(\w{10})", re.ASCII)


class Failure(msgspec.Struct, frozen=True):
    reason: str
    message: str
    details: Mapping[str, Any] = {}


class Worktree(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Where an answer was read, in a repository that has several worktrees."""

    root: str
    others: Sequence[str]
    """The first few."""
    others_total: int
    hint: str | None = None
    """For a caller who has not asked for another than the host's own."""


class Reply(msgspec.Struct, frozen=True, kw_only=True):
    """A success has an answer, a refusal has a failure, and a red verdict has both."""

    answer: msgspec.Struct | None = None
    failure: Failure | None = None
    stamps: Sequence[Stamp] = ()
    worktree: Worktree | None = None
    lines: Callable[[], Iterable[Line]] = tuple
    """Gives the answer's text."""


class Cursor(msgspec.Struct, frozen=True):
    """A place in a long answer. Lists are cut into pages by `limit`, and those into parts by size.

    It holds no state of the process, so any copy of the server can follow it: the handler runs
    again, and the seals show whether that was the same question on the same sources.
    """

    page: int
    part: int
    question: str
    revision: str

    def __str__(self) -> str:
        return f"{self.page}.{self.part}.{self.question}.{self.revision}"

    @classmethod
    def parse(cls, text: object) -> "Cursor":
        found = _CURSOR.fullmatch(str(text).strip())
        if not found:
            raise Refusal("invalid_cursor", "`cursor` takes the `next_cursor` of an earlier page.")
        return cls(int(found[1]), int(found[2]), found[3], found[4])


class Paging(msgspec.Struct, frozen=True, kw_only=True):
    """What a form must know to cut a reply into parts."""

    first: Cursor
    """Of the reply's first part."""
    later_stamps: Sequence[Stamp]
    """For the parts after the first."""
    has_more: bool = False
    """Whether its lists have a next page."""
    whole: bool = False
    """Whether the caller asked for a number of items."""
    once: bool = False
    """Whether the reply cannot be worked out again."""

    def after(self, part: int, parts: int) -> Cursor | None:
        if part + 1 < parts:
            return msgspec.structs.replace(self.first, part=part + 1)
        if self.has_more:
            return msgspec.structs.replace(self.first, page=self.first.page + 1)
        return None


class Outcome(msgspec.Struct, frozen=True):
    """What a client is sent."""

    text: str
    failed: bool
    data: Mapping[str, Any] | None = None
    """In the JSON form, what `text` encodes."""


def question_seal(question: object) -> str:
    return _seal(question)[:_QUESTION_LENGTH]


def revision_seal(versions: object) -> str:
    return _seal(versions)[:_REVISION_LENGTH]


def _seal(value: object) -> str:
    return hashlib.blake2s(repr(value).encode(errors="replace")).hexdigest()
