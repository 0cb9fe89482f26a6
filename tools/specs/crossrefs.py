"""`spec_crossrefs`: who refers to a clause, and what it refers to."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Annotated, Literal, get_args

from msgspec import Meta, Struct

from ...stores.base.page import Page
from ...stores.base.refusal import Refusal
from ...stores.specs.crossrefs import Crossing, Edges, incoming, outgoing
from ...stores.specs.editions.edition import Edition
from ...stores.specs.index_builds import paced
from ...stores.specs.links import LinkKind, Site
from ...stores.specs.model import Clause, ExternalRef
from ..call import Call
from ..declaration import Answer, Arguments, about, tool
from ..text.lines import Lines, Styled, extent, line, under
from .editions import ClauseName, open_clause, open_companion, open_foundations, with_links
from .text.content import link_lines
from .text.names import aside, identified, warnings

_STRENGTH = {kind: at for at, kind in enumerate(get_args(LinkKind))}
_GROUPS: dict[LinkKind, str] = {
    "call": "calls",
    "sdo": "syntax-directed calls",
    "xref": "references",
    "mention": "mentions",
    "term": "terms",
}


class Crossrefs(Arguments, frozen=True):
    id: ClauseName
    spec: str = "262"
    edition: str = "latest"
    direction: Literal["in", "out", "both"] = "both"
    include_cross_spec: Annotated[bool | None, about("Also 262↔402")] = None
    limit: Annotated[int, Meta(ge=0, le=500)] = 100


class LinkSite(Answer, frozen=True):
    """Where in the referring clause a link stands. Prose has no step."""

    kind: LinkKind
    step: str | None = None
    algorithm: int | None = None


class LinkedClause(Answer, frozen=True):
    id: str
    aoid: str | None
    title: str
    number: str
    spec: str
    kind: LinkKind
    """The strongest among its sites."""
    sites: list[LinkSite]


class ClauseLinks(Answer, frozen=True):
    id: str
    outgoing_total: int | None = None
    outgoing: Page[LinkedClause] | None = None
    incoming_total: int | None = None
    incoming: Page[LinkedClause] | None = None
    calls: Mapping[str, int] | None = None
    """For each list that is cut, how many of all its clauses are linked by a call."""
    external: Sequence[ExternalRef] = ()
    cross_edition: str | None = None
    """The edition of the other spec that was read."""
    warnings: Sequence[str] = ()


class _Link(Struct, frozen=True, gc=False):
    spec: str
    clause: Clause
    sites: list[Site]


def crossrefs_text(answer: ClauseLinks, _: Crossrefs) -> Lines:
    yield from warnings(answer.warnings)
    for way, name, page in (
        ("Out of", "outgoing", answer.outgoing),
        ("Into", "incoming", answer.incoming),
    ):
        if page is None:
            continue
        steps = ", with the steps that link" if page else ""
        heading = Styled(f"{way} #{answer.id}: {extent(page, 'clause')}", "heading")
        calls = answer.calls and answer.calls.get(name)
        yield line(heading, aside(f"{calls:,} by calls" if calls else None), steps)
        specs = dict.fromkeys(edge.spec for edge in page)
        for spec, (kind, label) in itertools.product(specs, _GROUPS.items()):
            head = line(label, aside(spec if answer.cross_edition else None), ":")
            edges = (edge for edge in page if (edge.spec, edge.kind) == (spec, kind))
            yield from under(head, (line(*identified(edge), _sites(edge)) for edge in edges))
    yield from link_lines(answer.external)


def _sites(edge: LinkedClause) -> str | None:
    """Steps are told under their algorithm, where the clause has several."""
    steps: dict[int, dict[str, None]] = {}
    for site in edge.sites:
        if site.step:
            other_kind = "" if site.kind == edge.kind else f" ({site.kind})"
            steps.setdefault(site.algorithm or 0, {})[site.step + other_kind] = None
    told = [
        f"{f'algorithm {at + 1}: ' if any(steps) else ''}{', '.join(labels)}"
        for at, labels in sorted(steps.items())
    ]
    if told and any(site.step is None and site.kind == edge.kind for site in edge.sites):
        told.append("prose")
    return f": {'; '.join(told)}" if told else None


@tool("Cross-references", text=crossrefs_text)
async def spec_crossrefs(call: Call, arguments: Crossrefs) -> ClauseLinks:
    """What a clause calls or cites (out) and who calls or cites it (in), by step."""
    opened, clause = await open_clause(call, arguments.id, arguments.spec, arguments.edition)
    home = await with_links(call, opened)
    wants_out, wants_in = arguments.direction != "in", arguments.direction != "out"
    label = opened.edition if opened.is_proposal else opened.spec
    leaving = _labelled(label, outgoing(home, clause)) if wants_out else []
    arriving = _labelled(label, incoming(home, clause)) if wants_in else []

    others, unread = [], ()
    if arguments.include_cross_spec or (
        arguments.include_cross_spec is None and opened.is_proposal
    ):
        try:
            others = await _other_specs(call, opened)
        except Refusal as refusal:
            if arguments.include_cross_spec:
                raise
            unread = (f"Links into ECMA-262 are left out. {refusal.message}",)
    for across in others:
        other = await with_links(call, across)
        if wants_out:
            leaving += _labelled(across.spec, Crossing(home, other).outgoing(clause))
        if wants_in and not opened.is_proposal:
            found = await paced(Crossing(other, home).incoming(clause))
            arriving += _labelled(across.spec, [edge for edges in found for edge in edges])

    limit = arguments.limit
    lists = {"outgoing": leaving, "incoming": arriving}
    calls = {name: _calls(links) for name, links in lists.items() if len(links) > limit}
    return ClauseLinks(
        id=clause.id,
        outgoing_total=len(leaving) if wants_out else None,
        outgoing=call.page(leaving, limit).map(_linked) if wants_out else None,
        incoming_total=len(arriving) if wants_in else None,
        incoming=call.page(arriving, limit).map(_linked) if wants_in else None,
        calls=calls or None,
        external=opened.snapshot.marked(clause).external_refs if wants_out and limit else (),
        cross_edition=others[0].edition if others else None,
        warnings=unread,
    )


async def _other_specs(call: Call, opened: Edition) -> list[Edition]:
    foundations = await open_foundations(call, opened)
    return foundations or [await open_companion(call, opened, "402", fetch=True)]


def _labelled(spec: str, edges: Edges) -> list[_Link]:
    return [_Link(spec, clause, sites) for clause, sites in edges]


def _calls(links: Sequence[_Link]) -> int:
    return sum(any(how in ("call", "sdo") for how, _, _ in link.sites) for link in links)


def _linked(link: _Link) -> LinkedClause:
    # The index of the algorithm says nothing where it is the first.
    sites = [LinkSite(how, step, at or None) for how, step, at in dict.fromkeys(link.sites)]
    strongest = min(sites, key=lambda site: _STRENGTH[site.kind]).kind
    clause = link.clause
    return LinkedClause(
        clause.id, clause.aoid, clause.title, clause.number, link.spec, strongest, sites
    )
