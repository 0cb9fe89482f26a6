"""Where slots, intrinsics and enums are defined."""

from collections.abc import Sequence
from typing import Annotated, Literal

from msgspec import Meta

from ...stores.base.text import nearest
from ...stores.specs import intrinsics, symbols
from ...stores.specs.editions.edition import Edition
from ...stores.specs.index_builds import derived, paced
from ...stores.specs.snapshot import Abroad
from ...stores.specs.symbols import Evidence, NotationKind, index_symbols
from ..call import Call
from ..declaration import Answer, Arguments, about, tool
from .editions import EditionName, SpecName, labels_abroad, open_edition

#: A slot such as `[[Value]]` has a dozen definitions, and quoting each means decoding its clause.
_QUOTED_DEFINITIONS = 3


class SymbolResolve(Arguments, frozen=True):
    notation: Annotated[str, Meta(min_length=2)]
    spec: SpecName = "262"
    edition: EditionName = "latest"
    limit: Annotated[int, Meta(ge=1, le=50)] = 10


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
    hits: list[SymbolHit]
    suggestions: Sequence[str] = ()


@tool("Resolve notation")
async def spec_symbol_resolve(call: Call, arguments: SymbolResolve) -> Resolution:
    """Where `[[Slot]]`, `%Intrinsic%`, `@@symbol`, `~enum~` or a term is defined (hits with
    `defined_by`), then the clauses that use it most."""
    snapshot = (await open_edition(call, arguments.spec, arguments.edition)).snapshot
    index = await derived(call.runtime, snapshot, index_symbols, call.progress)
    notation = arguments.notation.strip() or arguments.notation
    counts = await paced(symbols.count_mentions(snapshot, index, notation))
    ranked = symbols.rank(snapshot, index, notation, counts)
    hits = [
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
        for at, hit in enumerate(call.window(ranked, arguments.limit))
    ]
    suggestions = () if ranked else nearest(notation, index.users)
    return Resolution(notation, *symbols.classify(notation), len(ranked), hits, suggestions)


class WellKnownIntrinsics(Arguments, frozen=True):
    spec: SpecName = "262"
    edition: EditionName = "latest"
    filter: Annotated[str, about("Part of the name")] = ""
    limit: Annotated[int, Meta(ge=1, le=500)] = 100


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
    hits: list[IntrinsicHit]


_HINTS = {
    "table": "For one that the table leaves out, such as %Array.prototype%: spec_symbol_resolve.",
    "heuristic": "This document has no table of intrinsics, so these are all that it mentions.",
}


@tool("Well-known intrinsics")
async def spec_well_known_intrinsics(call: Call, arguments: WellKnownIntrinsics) -> Intrinsics:
    """The table of `%Intrinsic%` objects, each with the clause that defines it."""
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
    wanted = arguments.filter.strip(" %").casefold()
    respelt = symbols.path(arguments.filter.strip()).casefold() if "." in wanted else ""
    matching = [
        intrinsic
        for intrinsic in listed or intrinsics.mentioned(index)
        if wanted in intrinsic.name.casefold()
        or (respelt and respelt in symbols.path(intrinsic.name).casefold())
    ]
    hits: list[IntrinsicHit] = []
    for intrinsic in call.window(matching, arguments.limit):
        defining = None
        if found := intrinsics.defining_clause(snapshot, index, intrinsic):
            clause, evidence = found
            defining = DefiningClause(clause.id, clause.title, clause.number, evidence)
        hits.append(
            IntrinsicHit(
                name=intrinsic.name,
                global_name=intrinsic.global_name,
                association=intrinsic.association,
                mention_count=intrinsic.mention_count,
                defining_clause=defining,
            )
        )
    return Intrinsics(opened.spec, source, _HINTS[source], len(matching), hits)
