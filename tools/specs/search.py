"""`spec_search` and `spec_global_search`."""

import re
from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from ...stores.base.page import Page
from ...stores.base.refusal import Refusal
from ...stores.specs.editions.edition import Edition
from ...stores.specs.editions.names import SPECS
from ...stores.specs.index_builds import derived
from ...stores.specs.model import Kind
from ...stores.specs.search.index import SearchIndex, build_search_index
from ...stores.specs.search.query import Query, read_query
from ...stores.specs.search.ranking import MatchedOn, Ranking
from ...stores.specs.search.words import AMBIGUOUS, root, stems
from ..call import Call
from ..declaration import Answer, Arguments, about, tool
from ..text.lines import Lines, Part, Styled, extent, line, warning
from .editions import open_edition
from .misses import find_elsewhere, whereabouts
from .text.names import aside, identified, warnings

_BEST_FEW = {"limit": 5}
_ELSEWHERE = "It may be in the other spec, in the edition `main`, or in a proposal."
_MEMBER = re.compile(r"[A-Z]\w*(?:\.\w+)+")


class GlobalSearch(Arguments, frozen=True):
    query: Annotated[str, about('Name, words, question or "exact phrase"')]
    edition: str = "latest"
    search_steps: Annotated[bool, about("Verbatim in steps first")] = False
    limit: Annotated[int, Meta(ge=0, le=500)] = 20


class SpecSearch(GlobalSearch, frozen=True):
    spec: str = "262"


class ClauseHit(Answer, frozen=True, gc=False):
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


class ClauseHits(Answer, frozen=True):
    total: int
    hits: Page[ClauseHit]
    #: The query with its typos mended, which is what was searched for.
    read_as: str | None = None
    not_searched: tuple[Unsearched, ...] = ()
    hint: str | None = None


def hits_text(answer: ClauseHits, arguments: GlobalSearch) -> Lines:
    yield from warnings(f"ECMA-{m.spec} was not searched. {m.message}" for m in answer.not_searched)
    read_as = f", reading the query as: {answer.read_as}" if answer.read_as else None
    yield line(extent(answer.hits, "clause"), read_as)
    if answer.hint:
        yield warning(answer.hint)
    wanted = _beginnings(answer.read_as or arguments.query)
    for hit in answer.hits:
        yield line(*identified(hit), aside("spec 402" if hit.spec == "402" else None))
        if hit.snippet:
            yield line(*_highlighted(hit.snippet, wanted), depth=1)


def one_spec_text(answer: ClauseHits, arguments: SpecSearch) -> Lines:
    return hits_text(answer, arguments)


def _beginnings(query: str) -> re.Pattern[str] | None:
    roots = [re.escape(root(stem)) for stem in stems(query) if stem not in AMBIGUOUS]
    return re.compile(f"((?i:{'|'.join(roots)})[a-z]*)") if roots else None


def _highlighted(snippet: str, wanted: re.Pattern[str] | None) -> list[Part]:
    pieces = wanted.split(snippet) if wanted else [snippet]
    return [Styled(piece, "match") if at % 2 else piece for at, piece in enumerate(pieces)]


@tool("Search a specification", text=one_spec_text, text_defaults=_BEST_FEW)
async def spec_search(call: Call, arguments: SpecSearch) -> ClauseHits:
    """Find clauses, best first."""
    _refuse_blank(arguments.query)
    edition = await open_edition(call, arguments.spec, arguments.edition)
    return await _search(call, [edition], arguments)


@tool("Search both specifications", text=hits_text, text_defaults=_BEST_FEW)
async def spec_global_search(call: Call, arguments: GlobalSearch) -> ClauseHits:
    """spec_search over 262 and 402 together."""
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


async def _search(call: Call, editions: Sequence[Edition], arguments: GlobalSearch) -> ClauseHits:
    async def answer() -> ClauseHits:
        indexes = [
            await derived(call.runtime, e.snapshot, build_search_index, call.progress)
            for e in editions
        ]
        return _rank(call, editions, indexes, arguments)

    hits = await call.remember(arguments, answer)
    # Not remembered, since it rests on other editions than those searched.
    if hits.hint and (found := await find_elsewhere(call, editions[0], arguments.query)):
        return replace(hits, hint=hits.hint.replace(_ELSEWHERE, whereabouts(found)))
    return hits


def _rank(
    call: Call, editions: Sequence[Edition], indexes: Sequence[SearchIndex], arguments: GlobalSearch
) -> ClauseHits:
    query = read_query(arguments.query, indexes)
    rankings = [
        Ranking(edition.snapshot, index, query, arguments.search_steps)
        for edition, index in zip(editions, indexes, strict=True)
    ]
    page = call.page(range(sum(map(len, rankings))), arguments.limit)
    end = page.start + len(page)
    best = [
        (strength, clause, ranking, None if isinstance(arguments, SpecSearch) else edition.spec)
        for edition, ranking in zip(editions, rankings, strict=True)
        for strength, clause in ranking.best(end)
    ]
    best.sort(key=lambda row: -row[0])
    hits: list[ClauseHit] = []
    for strength, clause, ranking, spec in best[page.start : end]:
        matched_on, score, snippet = ranking.explain(strength, clause)
        hits.append(
            ClauseHit(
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
    return ClauseHits(
        total=page.total,
        hits=page.holding(hits),
        read_as=query.mended if query.mended != query.text else None,
        hint=_hint(editions, query, found=bool(page.total)),
    )


def _hint(editions: Sequence[Edition], query: Query, *, found: bool) -> str | None:
    """Clauses that merely resemble `Array.fromAsync` must not pass for it."""
    if not found:
        return f"Nothing here has these words. {_ELSEWHERE}"
    names = (query.typed, query.mended)
    if _MEMBER.fullmatch(query.typed) and not any(
        edition.snapshot.names.matches(name) for edition in editions for name in names
    ):
        return f"No clause here has that name. {_ELSEWHERE}"
    return None
