"""The one way to cut a list: a page of it, which knows how much was left out."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Generic, TypeVar, cast

import msgspec

T = TypeVar("T", covariant=True)
U = TypeVar("U")


class Page(Generic[T]):
    """Some items of a list. In JSON it is those items alone.

    An answer whose fields hold a page with `has_more` gets a cursor, and the call that follows the
    cursor is given the next page of each of its lists. A page within a list's item gets none.
    """

    __slots__ = ("has_more", "items", "start", "total")

    def __init__(self, items: Iterable[T], total: int, start: int, has_more: bool) -> None:
        self.items: Sequence[T] = tuple(items)
        self.total = total
        self.start = start
        """How many items the earlier pages held."""
        self.has_more = has_more

    @staticmethod
    def of(whole: Sequence[U], limit: int, number: int = 0) -> "Page[U]":
        """The pages count from 0. With a limit of 0 there is only the total, and no next page."""
        start, end = number * limit, (number + 1) * limit
        return Page(whole[start:end], len(whole), start, has_more=0 < end < len(whole))

    @staticmethod
    def within(whole: Sequence[U], most_bytes: int) -> "Page[U]":
        """As many of the first items as fit in so much JSON, and at least one."""
        used = 0
        for count, item in enumerate(whole):
            used += len(msgspec.json.encode(item))
            if used > most_bytes and count:
                return Page.of(whole, count)
        return Page.of(whole, len(whole))

    def holding(self, items: Iterable[U]) -> "Page[U]":
        """This stretch of the list with other items: a page of `range(total)`, filled in."""
        return Page(items, self.total, self.start, self.has_more)

    def map(self, convert: Callable[[T], U]) -> "Page[U]":
        return self.holding(map(convert, self.items))

    def as_json(self) -> object:
        """A subclass gives another shape, where a tool's JSON has one."""
        return self.items

    def __iter__(self) -> Iterator[T]:
        return iter(self.items)

    def __len__(self) -> int:
        return len(self.items)


def continues(answer: object) -> bool:
    """Whether a page among the fields of an answer, or of its parts, has a next one."""
    if isinstance(answer, Page):
        return cast(Page[object], answer).has_more
    if isinstance(answer, msgspec.Struct):
        return any(map(continues, msgspec.structs.astuple(answer)))
    return False
