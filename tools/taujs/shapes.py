"""What the taujs tools' arguments and answers have in common."""

from collections.abc import Sequence
from typing import Annotated, Generic, TypeVar

import msgspec

from ...stores.taujs.history.schema import Gap
from ..declaration import Answer, Arguments, about

T = TypeVar("T")

LISTED = 20
"""How much of a list is shown where the caller has no say."""

RowLimit = Annotated[int, msgspec.Meta(ge=1, le=200)]
RequestId = Annotated[str, msgspec.Meta(min_length=1)]


class AboutApp(Arguments, frozen=True, kw_only=True, rename="camel"):
    project: str | None = None


class AboutBoot(AboutApp, frozen=True, kw_only=True):
    boot: Annotated[str | None, about('Id or "previous"')] = None


class Part(Answer, frozen=True, kw_only=True, rename="camel"):
    """A part of an answer, under the names that τjs uses."""


class Success(Part, frozen=True, kw_only=True):
    # A factory, because a plain default would be left out.
    ok: bool = msgspec.field(default_factory=lambda: True)
    staleness: str | None = None
    """What the answer rests on, where that is not a live boot's files."""


class Bounded(Part, Generic[T], frozen=True, kw_only=True):
    items: list[T]
    total: int
    truncated: bool


def bounded(items: Sequence[T], total: int | None = None) -> Bounded[T]:
    """The start of a list; or, given its `total`, the part of it that has been chosen."""
    if total is None:
        items, total = items[:LISTED], len(items)
    return Bounded(items=list(items), total=total, truncated=len(items) < total)


class Unavailable(Part, frozen=True, kw_only=True):
    """Stands where a finding would, so that what was not checked never looks clean."""

    source: str
    reason: str
    note: str


class Citation(Part, frozen=True, kw_only=True):
    contract_id: str
    owner: str
    owner_version: str


class Recording(Part, frozen=True, kw_only=True):
    """How far the history of a boot can be relied on."""

    state: str
    """`recording`, `off` or `failing`."""
    unsaved: int = 0
    """Episodes that are held in memory only."""
    gaps: Bounded[Gap] | None = None
    problem: str | None = None
