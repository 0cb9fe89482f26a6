"""Where slots, intrinsics and enums are defined."""

import itertools
from collections.abc import Sequence
from typing import Annotated, Literal

from msgspec import Meta

from ...stores.base.page import Page
from ...stores.base.text import counted, nearest
from ...stores.specs import intrinsics, symbols
from ...stores.specs.editions.edition import Edition
from ...stores.specs.index_builds import derived, paced
from ...stores.specs.snapshot import Abroad
from ...stores.specs.symbols import Evidence, NotationKind, index_symbols
from ..call import Call
from ..declaration import Answer, Arguments, tool
from ..text.lines import Lines, Styled, extent, line, nested
from .editions import labels_abroad, open_edition
from .text.content import prose
from .text.names import aside, identified
from .text.notation import bare, styled

#: A slot such as `[[Value]]` has a dozen definitions, and quoting each means decoding its clause.
_QUOTED_DEFINITIONS = 3


class SymbolResolve(Arguments, frozen=True):
    notation: Annotated[str, Meta(min_length=2)]
    spec: str = "262"
    edition: str = "latest"
    limit: Annotated[int, Meta(ge=0, le=50)] = 10


class SymbolHit(Answer, frozen=True):
    id: str
    aoid: str | None
    title: str
    number: str
    score: int
    match_count: int
    defined_by: Evidence | None = None
    definition: str | None = None


class Resolution(Answer, frozen=True):
    notation: str
    kind: NotationKind
    name: str
    total: int
    hits: Page[SymbolHit]
    suggestions: Sequence[str] = ()


def resolution_text(answer: Resolution, _: SymbolResolve) -> Lines:
    yield line(extent(answer.hits, "clause"))
    if answer.suggestions:
        yield line("Did you mean: ", Styled(", ".join(answer.suggestions), "name"))
    for is_definition, hits in itertools.groupby(answer.hits, lambda hit: bool(hit.defined_by)):
        yield line(Styled("Defined in:" if is_definition else "Used in (times):", "heading"))
        for hit in hits:
            times = None if is_definition else str(hit.match_count)
            yield line(*identified(hit), aside(times), depth=1)
            yield from nested(nested(prose(hit.definition or "")))


@tool("Resolve notation", text=resolution_text)
async def spec_symbol_resolve(call: Call, arguments: SymbolResolve) -> Resolution:
    """Where a [[Slot]], %Intrinsic%, @@symbol, ~enum~ or term is defined and used."""
    snapshot = (await open_edition(call, arguments.spec, arguments.edition)).snapshot
    index = await derived(call.runtime, snapshot, index_symbols, call.progress)
    notation = arguments.notation.strip() or arguments.notation
    counts = await paced(symbols.count_mentions(snapshot, index, notation))
    ranked = symbols.rank(snapshot, index, notation, counts)
    page = call.page(ranked, arguments.limit)
    hits = page.holding(
        SymbolHit(
            hit.clause.id,
            hit.clause.aoid,
            hit.clause.title,
            hit.clause.number,
            hit.score,
            hit.mentions,
            hit.evidence,
            symbols.definition_text(snapshot, hit, notation) if at < _QUOTED_DEFINITIONS else None,
        )
        for at, hit in enumerate(page)
    )
    suggestions = () if ranked else nearest(notation, index.users)
    return Resolution(notation, *symbols.classify(notation), len(ranked), hits, suggestions)


class WellKnownIntrinsics(Arguments, frozen=True):
    spec: str = "262"
    edition: str = "latest"
    filter: str = ""
    limit: Annotated[int, Meta(ge=0, le=500)] = 100


class DefiningClause(Answer, frozen=True):
    id: str
    title: str
    number: str
    matched_on: Evidence


class IntrinsicHit(Answer, frozen=True, kw_only=True):
    name: str
    global_name: str | None = None
    association: str | None = None
    mention_count: int | None = None
    defining_clause: DefiningClause | None


class Intrinsics(Answer, frozen=True):
    spec: str
    source: Literal["table", "heuristic"]
    hint: str
    total: int
    hits: Page[IntrinsicHit]


_HINTS = {
    "table": "For one that the table leaves out, such as %Array.prototype%: spec_symbol_resolve.",
    "heuristic": "This document has no table of intrinsics, so these are all that it mentions.",
}


def intrinsics_text(answer: Intrinsics, _: WellKnownIntrinsics) -> Lines:
    yield line(extent(answer.hits, "intrinsic"))
    for hit in answer.hits:
        association, home = hit.association or "", hit.defining_clause
        is_told = home is None or f"({home.number})" in association
        yield line(
            Styled(f"%{hit.name}%", "name"),
            aside(
                hit.global_name and f"global {bare(hit.global_name).strip('`')}",
                counted(hit.mention_count, "mention") if hit.mention_count else None,
            ),
            ": " if association else None,
            *styled(association),
            aside(f"defined in {home.number or '#' + home.id}" if home and not is_told else None),
        )
    if answer.source == "heuristic" or not answer.total:
        yield line(Styled(answer.hint, "dim"))


@tool("Well-known intrinsics", text=intrinsics_text)
async def spec_well_known_intrinsics(call: Call, arguments: WellKnownIntrinsics) -> Intrinsics:
    """The %Intrinsic% objects and their clauses."""
    opened = await open_edition(call, arguments.spec, arguments.edition)
    abroad = await labels_abroad(call, opened, *intrinsics.holders(opened.snapshot))
    return await call.remember(arguments, lambda: _intrinsics(call, opened, abroad, arguments))


async def _intrinsics(
    call: Call, opened: Edition, abroad: Abroad | None, arguments: WellKnownIntrinsics
) -> Intrinsics:
    snapshot = opened.snapshot
    index = await derived(call.runtime, snapshot, index_symbols, call.progress)
    listed = intrinsics.listed(snapshot, abroad)
    source = "table" if listed else "heuristic"
    matching = intrinsics.matching(listed or intrinsics.mentioned(index), arguments.filter)

    def hit(intrinsic: intrinsics.Intrinsic) -> IntrinsicHit:
        defining = None
        if found := intrinsics.defining_clause(snapshot, index, intrinsic):
            clause, evidence = found
            defining = DefiningClause(clause.id, clause.title, clause.number, evidence)
        return IntrinsicHit(
            name=intrinsic.name,
            global_name=intrinsic.global_name,
            association=intrinsic.association,
            mention_count=intrinsic.mention_count,
            defining_clause=defining,
        )

    hits = call.page(matching, arguments.limit).map(hit)
    return Intrinsics(opened.spec, source, _HINTS[source], hits.total, hits)
