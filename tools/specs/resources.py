"""Clauses as `tc39://` resources."""

import re
from urllib.parse import quote, unquote

from msgspec import Struct

from ...stores.base.limits import MAX_QUERY_CHARACTERS
from ...stores.base.refusal import Refusal
from ...stores.base.text import quoted
from ...stores.specs.editions.names import title_of
from ..call import Call
from ..declaration import Resource, Resources
from .clauses import ClauseGet, clause_get
from .editions import summaries

TEMPLATE = "tc39://{spec}/{edition}/{id}"

_URI = re.compile(r"tc39://([^/]+)/([^/]+)/(.+)")


def clause_uri(spec: str, edition: str, name: str) -> str:
    return TEMPLATE.format(spec=spec, edition=quote(edition, safe=""), id=quote(name, safe=""))


async def _listing(call: Call) -> list[Resource]:
    """The chapters of each edition that is on this machine."""
    return [
        Resource(
            clause_uri(summary.spec, summary.edition, chapter.id),
            f"{chapter.number} {chapter.title}".strip(),
            f"{title_of(summary.spec)} {summary.edition}",
        )
        for summary in await summaries(call)
        for chapter in summary.chapters
    ]


async def _read(call: Call, uri: str) -> Struct:
    found = _URI.fullmatch(uri) if len(uri) <= MAX_QUERY_CHARACTERS else None
    if found is None:
        message = f"{quoted(uri)} is not like {TEMPLATE}, as tc39://262/latest/ToNumber is."
        raise Refusal("no_such_resource", message)
    spec, edition, name = found.groups()
    return await clause_get.handler(call, ClauseGet(_unescaped(name), spec, unquote(edition)))


def _unescaped(name: str) -> str:
    """Many ids have a `%` of their own, as `sec-%bigint%` has, and not every host escapes it."""
    return name if re.search("%(?![0-9A-Fa-f]{2})", name) else unquote(name)


RESOURCES = Resources(
    templates=[Resource(TEMPLATE, "tc39-clause", "One clause, as clause_get gives it")],
    listing=_listing,
    read=_read,
)
