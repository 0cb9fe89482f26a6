"""Who refers to a clause, and what it refers to."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Annotated, Literal, get_args

from msgspec import Meta

from ...stores.base.refusal import Refusal
from ...stores.specs.crossrefs import Crossing, Document, Edges, build_graph, incoming, outgoing
from ...stores.specs.editions.edition import Edition
from ...stores.specs.index_builds import derived, paced
from ...stores.specs.links import LinkKind, Site
from ...stores.specs.model import Clause, ExternalRef
from ..call import Call
from ..declaration import Answer, Arguments, about, tool
from .editions import ClauseName, EditionName, SpecName, open_clause, open_companion

_STRENGTH = {kind: at for at, kind in enumerate(get_args(LinkKind))}


class Crossrefs(Arguments, frozen=True):
    id: ClauseName
    spec: SpecName = "262"
    edition: EditionName = "latest"
    direction: Literal["in", "out", "both"] = "both"
    include_cross_spec: Annotated[bool | None, about("Also 262↔402; on for proposals")] = None
    limit: Annotated[int, Meta(ge=1, le=500)] = 100


class Place(Answer, frozen=True):
    """Where in the referring clause a link stands. Prose has no step."""

    kind: LinkKind
    step: str | None = None
    algorithm: int | None = None


class Edge(Answer, frozen=True):
    id: str
    aoid: str | None
    title: str
    number: str
    spec: str
    kind: LinkKind
    """The strongest among its sites."""
    sites: list[Place]


class References(Answer, frozen=True):
    id: str
    outgoing_total: int | None = None
    outgoing: list[Edge] | None = None
    incoming_total: int | None = None
    incoming: list[Edge] | None = None
    external: Sequence[ExternalRef] = ()
    cross_edition: str | None = None
    """The edition of the other spec that was read."""
    warnings: Sequence[str] = ()


_Labelled = list[tuple[str, Clause, list[Site]]]


@tool("Cross-references")
async def spec_crossrefs(call: Call, arguments: Crossrefs) -> References:
    """What a clause calls or cites (`outgoing`) and who calls or cites it (`incoming`), with the
    kind and step of each link."""
    opened, clause = await open_clause(call, arguments.id, arguments.spec, arguments.edition)
    home = await _document(call, opened)
    wants_out, wants_in = arguments.direction != "in", arguments.direction != "out"
    label = opened.edition if opened.is_proposal else opened.spec
    leaving = _labelled(label, outgoing(home, clause)) if wants_out else []
    arriving = _labelled(label, incoming(home, clause)) if wants_in else []

    others, warnings = [], ()
    if arguments.include_cross_spec or (
        arguments.include_cross_spec is None and opened.is_proposal
    ):
        try:
            others = await _other_specs(call, opened)
        except Refusal as refusal:
            if arguments.include_cross_spec:
                raise
            warnings = (f"Links into ECMA-262 are left out. {refusal.message}",)
    for across in others:
        other = await _document(call, across)
        if wants_out:
            leaving += _labelled(across.spec, Crossing(home, other).outgoing(clause))
        if wants_in and not opened.is_proposal:
            found = await paced(_arrivals(Crossing(other, home), clause))
            arriving += _labelled(across.spec, [edge for edges in found for edge in edges])

    def page(edges: _Labelled) -> list[Edge]:
        return [_edge(*edge) for edge in call.window(edges, arguments.limit)]

    return References(
        id=clause.id,
        outgoing_total=len(leaving) if wants_out else None,
        outgoing=page(leaving) if wants_out else None,
        incoming_total=len(arriving) if wants_in else None,
        incoming=page(arriving) if wants_in else None,
        external=opened.snapshot.marked(clause).external_refs if wants_out else (),
        cross_edition=others[0].edition if others else None,
        warnings=warnings,
    )


async def _document(call: Call, opened: Edition) -> Document:
    graph = await derived(call.runtime, opened.snapshot, build_graph, call.progress)
    return Document(opened.snapshot, graph, None if opened.is_proposal else opened.spec)


async def _other_specs(call: Call, opened: Edition) -> list[Edition]:
    """A proposal stands on ECMA-262, and may call into ECMA-402 whichever it says it extends."""
    spec = "402" if opened.spec == "262" and not opened.is_proposal else "262"
    others = [await open_companion(call, opened, spec, fetch=True)]
    if opened.is_proposal:
        with contextlib.suppress(Refusal):  # `freshness` shows which specs were read.
            others.append(await open_companion(call, opened, "402", fetch=opened.spec == "402"))
    return others


def _arrivals(crossing: Crossing, target: Clause) -> Iterator[Edges]:
    for source in crossing.candidates(target):
        yield [(source, sites) for found, sites in crossing.outgoing(source) if found is target]


def _labelled(spec: str, edges: Edges) -> _Labelled:
    return [(spec, clause, sites) for clause, sites in edges]


def _edge(spec: str, clause: Clause, sites: list[Site]) -> Edge:
    strongest = sites[0]
    if len(sites) > 1:
        sites = list(dict.fromkeys(sites))
        strongest = min(sites, key=lambda site: _STRENGTH[site[0]])
    # The index of the algorithm says nothing where it is the first.
    places = [Place(how, step, algorithm or None) for how, step, algorithm in sites]
    return Edge(clause.id, clause.aoid, clause.title, clause.number, spec, strongest[0], places)
