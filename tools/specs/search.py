"""`spec_search` and `spec_global_search`."""

import re
from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from ...stores.base.refusal import Refusal
from ...stores.specs.editions.edition import Edition
from ...stores.specs.editions.names import SPECS
from ...stores.specs.index_builds import derived
from ...stores.specs.model import Kind
from ...stores.specs.search.index import SearchIndex, build_search_index
from ...stores.specs.search.query import Query, read_query
from ...stores.specs.search.ranking import MatchedOn, Ranking
from ..call import Call
from ..declaration import Answer, Arguments, about, tool
from .editions import EditionName, SpecName, open_edition

_MEMBER = re.compile(r"[A-Z]\w*(?:\.\w+)+")


class Search(Arguments, frozen=True):
    query: Annotated[str, about('A name, words, a question, or "an exact phrase"')]
    edition: EditionName = "latest"
    search_steps: Annotated[bool, about("Put steps that have the query verbatim first")] = False
    limit: Annotated[int, Meta(ge=1, le=500)] = 20


class SearchOne(Search, frozen=True):
    spec: SpecName = "262"


class Hit(Answer, frozen=True, gc=False):
    id: str
    aoid: str | None
    title: str
    number: str
    kind: Kind
    matched_on: MatchedOn
    score: int
    snippet: str
    spec: str | None = None


class Unsearched(Answer, frozen=True):
    spec: str
    reason: str
    message: str


class Hits(Answer, frozen=True):
    total: int
    hits: list[Hit]
    #: The query with its typos mended, which is what was searched for.
    read_as: str | None = None
    not_searched: tuple[Unsearched, ...] = ()
    hint: str | None = None


@tool("Search a specification")
async def spec_search(call: Call, arguments: SearchOne) -> Hits:
    """Find clauses by name, words or plain question, best first. Typos are forgiven. Read a hit
    with clause_get."""
    _refuse_blank(arguments.query)
    edition = await open_edition(call, arguments.spec, arguments.edition)
    return await _search(call, [edition], arguments)


@tool("Search both specifications")
async def spec_global_search(call: Call, arguments: Search) -> Hits:
    """As spec_search, over ECMA-262 and ECMA-402 (Intl) together. Each hit names its `spec`."""
    _refuse_blank(arguments.query)
    opened: dict[str, Edition] = {}
    refused: dict[str, Refusal] = {}
    for spec in SPECS:
        try:
            edition = await open_edition(call, spec, arguments.edition)
        except Refusal as refusal:
            refused[spec] = refusal
        else:
            # A project or a proposal is the same document whichever spec is asked for.
            opened.setdefault(edition.snapshot.digest, edition)
    if not opened:
        raise refused[SPECS[0]]
    missing = tuple(
        Unsearched(spec=s, reason=r.reason, message=r.message) for s, r in refused.items()
    )
    return replace(await _search(call, list(opened.values()), arguments), not_searched=missing)


def _refuse_blank(query: str) -> None:
    if not query.strip():
        raise Refusal("invalid_argument", "`query` is blank. Give a name, words or a question.")


async def _search(call: Call, editions: Sequence[Edition], arguments: Search) -> Hits:
    async def answer() -> Hits:
        indexes = [
            await derived(call.runtime, e.snapshot, build_search_index, call.progress)
            for e in editions
        ]
        hits = _rank(editions, indexes, arguments, call.page_number * arguments.limit)
        call.window(range(hits.total), arguments.limit)
        return hits

    return await call.remember(arguments, answer)


def _rank(
    editions: Sequence[Edition], indexes: Sequence[SearchIndex], arguments: Search, skip: int
) -> Hits:
    query = read_query(arguments.query, indexes)
    rankings = [
        Ranking(edition.snapshot, index, query, arguments.search_steps)
        for edition, index in zip(editions, indexes, strict=True)
    ]
    end = skip + arguments.limit
    best = [
        (strength, clause, ranking, None if isinstance(arguments, SearchOne) else edition.spec)
        for edition, ranking in zip(editions, rankings, strict=True)
        for strength, clause in ranking.best(end)
    ]
    best.sort(key=lambda row: -row[0])
    hits: list[Hit] = []
    for strength, clause, ranking, spec in best[skip:end]:
        matched_on, score, snippet = ranking.explain(strength, clause)
        hits.append(
            Hit(
                id=clause.id,
                aoid=clause.aoid,
                title=clause.title,
                number=clause.number,
                kind=clause.kind,
                matched_on=matched_on,
                score=score,
                snippet=snippet,
                spec=spec,
            )
        )
    return Hits(
        total=sum(map(len, rankings)),
        hits=hits,
        read_as=query.mended if query.mended != query.text else None,
        hint=_hint(editions, query, found=bool(best)),
    )


def _hint(editions: Sequence[Edition], query: Query, *, found: bool) -> str | None:
    """Clauses that merely resemble `Array.fromAsync` must not pass for it."""
    elsewhere = "It may be in the other spec, in the edition `main`, or in a proposal."
    if not found:
        return f"Nothing here has these words. {elsewhere}"
    names = (query.typed, query.mended)
    if _MEMBER.fullmatch(query.typed) and not any(
        edition.snapshot.names.matches(name) for edition in editions for name in names
    ):
        return f"No clause here has that name. {elsewhere}"
    return None
