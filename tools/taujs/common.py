"""The arguments and fields that the taujs tools have in common."""

from typing import Annotated

import msgspec

from ...stores.taujs.queries.results import Result
from ..declaration import Arguments

RowLimit = Annotated[int, msgspec.Meta(ge=0, le=200)]


class AboutApp(Arguments, frozen=True, kw_only=True, rename="camel"):
    project: str | None = None


class AboutBoot(AboutApp, frozen=True, kw_only=True):
    boot: str | None = None


class AboutRoute(AboutBoot, frozen=True, kw_only=True):
    route_id: str | None = None
    path: str | None = None


class AboutRequest(AboutBoot, frozen=True, kw_only=True):
    request_id: Annotated[str, msgspec.Meta(min_length=1)]


class Success(Result, frozen=True, kw_only=True):
    # A factory, because a plain default would be left out.
    ok: bool = msgspec.field(default_factory=lambda: True)
    staleness: str | None = None
    """What the answer rests on, where that is not a live boot's files."""


class Prescrubbed(Result, frozen=True, kw_only=True):
    """A part of an answer that goes out as it is, since its strings are fit to show already."""
