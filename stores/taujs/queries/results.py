"""What the results of queries are made of."""

from collections.abc import Sequence
from typing import TypeVar

from ...base.page import Page
from ..files.records import Record

T = TypeVar("T", covariant=True)
U = TypeVar("U")

LISTED = 20
"""How much of a list is shown where the caller has no say."""


class Result(Record, frozen=True, kw_only=True, omit_defaults=True):
    """A part of an answer, under names like those that τjs uses."""


class Unavailable(Result, frozen=True, kw_only=True):
    """Stands where a finding would, so that what was not checked never looks clean."""

    source: str
    reason: str
    note: str


class PageWithTotal(Page[T]):
    """A page in the JSON shape that @taujs/mcp gives its lists."""

    __slots__ = ()

    def as_json(self) -> object:
        return {"items": self.items, "total": self.total, "truncated": len(self) < self.total}


def with_total(page: Page[U]) -> PageWithTotal[U]:
    return PageWithTotal(page.items, page.total, page.start, page.has_more)


def first_few(whole: Sequence[U], most: int = LISTED) -> PageWithTotal[U]:
    """A page with no cursor. Whatever shows it must name the call that gives the rest."""
    return PageWithTotal(whole[:most], len(whole), 0, has_more=False)
