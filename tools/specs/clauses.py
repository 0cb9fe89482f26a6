"""Reading clauses: one in full, a filtered list, or the table of contents."""

import re
from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta, field

from ...stores.specs.editions.names import named_by_url
from ...stores.specs.model import Algorithm, Block, Clause, ExternalRef, Kind, Note
from ...stores.specs.snapshot import Snapshot
from ..call import Call
from ..declaration import Answer, Arguments, about, tool
from .editions import (
    ClauseName,
    CommitName,
    EditionName,
    SpecName,
    labels_abroad,
    open_clause,
    open_edition,
)

_SECTION_NUMBER = re.compile(r"(?:\d+|[A-Za-z])(?:\.\d+)*\.?")


class Names(Answer, frozen=True):
    id: str
    aoid: str | None
    title: str
    number: str
    kind: Kind


class Neighbour(Answer, frozen=True):
    id: str
    number: str
    title: str


class Source(Answer, frozen=True):
    file: str
    line: int
    end_line: int


class FullClause(Answer, frozen=True, kw_only=True):
    meta: Names
    spec: str
    edition: str
    flags: Sequence[str] = ()
    signature: str = field(name="signatureRaw")
    body: Sequence[Block]
    algorithms: Sequence[Algorithm]
    notes: Sequence[Note]
    crossrefs: Sequence[str]
    external_refs: Sequence[ExternalRef] = ()
    oldids: Sequence[str] = ()
    parent: Neighbour | None = None
    children: Sequence[Neighbour]
    source: Source
    url: str | None = None
    warnings: Sequence[str] = ()


class ClauseGet(Arguments, frozen=True):
    id: ClauseName
    spec: SpecName = "262"
    edition: EditionName = "latest"
    at: CommitName = None


@tool("Read a clause")
async def clause_get(call: Call, arguments: ClauseGet) -> FullClause:
    """One clause in full. `body` is its text in order, placing `algorithms` and `notes` by index.
    Subclauses are only named, in `children`. To find a clause, use spec_search."""
    opened, clause = await open_clause(
        call, arguments.id, arguments.spec, arguments.edition, arguments.at
    )
    snapshot = opened.snapshot
    content = snapshot.content(clause, abroad=await labels_abroad(call, opened, clause))
    parent = next(snapshot.ancestors(clause), None)
    return FullClause(
        meta=Names(clause.id, clause.aoid, clause.title, clause.number, clause.kind),
        spec=opened.spec,
        edition=opened.edition,
        flags=clause.flags,
        signature=content.signature,
        body=content.body,
        algorithms=content.algorithms,
        notes=content.notes,
        crossrefs=content.crossrefs,
        external_refs=content.external_refs,
        oldids=clause.oldids,
        parent=_neighbour(parent) if parent else None,
        children=[_neighbour(child) for child in snapshot.children(clause)],
        source=Source(clause.file, clause.line, clause.end_line),
        url=f"{opened.base_url}#{clause.id}" if opened.base_url else None,
        warnings=_warnings(snapshot),
    )


def _neighbour(clause: Clause) -> Neighbour:
    return Neighbour(clause.id, clause.number, clause.title)


def _warnings(snapshot: Snapshot) -> tuple[str, ...]:
    return tuple(f"{flaw}, so sections nest as ecmarkup nests them" for flaw in snapshot.flaws[:5])


class ClauseList(Arguments, frozen=True):
    spec: SpecName = "262"
    edition: EditionName = "latest"
    kind: Kind | None = None
    section: Annotated[str | None, about("A number such as 7.1, or a clause")] = None
    has_algorithm: bool | None = None
    limit: Annotated[int, Meta(ge=1, le=2500)] = 200


class Listed(Names, frozen=True):
    algorithms: int


class Listing(Answer, frozen=True):
    total: int
    hits: list[Listed]


@tool("List clauses")
async def clause_list(call: Call, arguments: ClauseList) -> Listing:
    """Clauses in document order, filtered by kind, section or having an algorithm."""
    section = (arguments.section or "").strip()
    opened = await open_edition(call, *named_by_url(section, arguments.spec, arguments.edition))
    clauses: Sequence[Clause] = _section(opened.snapshot, section)
    if arguments.kind:
        clauses = [clause for clause in clauses if clause.kind == arguments.kind]
    if (wanted := arguments.has_algorithm) is not None:
        clauses = [clause for clause in clauses if bool(clause.algorithm_count) is wanted]
    hits = [
        Listed(c.id, c.aoid, c.title, c.number, c.kind, c.algorithm_count)
        for c in call.window(clauses, arguments.limit)
    ]
    return Listing(len(clauses), hits)


def _section(snapshot: Snapshot, name: str) -> Sequence[Clause]:
    if not name:
        return snapshot.clauses
    if _SECTION_NUMBER.fullmatch(name) and snapshot.find(name) is None:
        # A proposal may have a 7.1.4 and no 7.1.
        prefix = name.upper().removesuffix(".") + "."
        return [clause for clause in snapshot.clauses if clause.number.startswith(prefix)]
    top = snapshot.resolve(name)
    return snapshot.clauses[top.index : top.end]


class ClauseOutline(Arguments, frozen=True):
    spec: SpecName = "262"
    edition: EditionName = "latest"
    depth: Annotated[int, Meta(ge=1, le=10)] | None = None
    under: Annotated[str | None, about("Only within this clause")] = None


class Node(Answer, frozen=True):
    id: str
    number: str
    title: str
    kind: Kind
    children: list["Node"]
    hidden: int = 0
    """How many clauses lie within it, below the depth that was asked for."""


class Outline(Answer, frozen=True):
    spec: str
    node_count: int
    roots: list[Node]
    warnings: Sequence[str] = ()


@tool("Table of contents")
async def clause_outline(call: Call, arguments: ClauseOutline) -> Outline:
    """The tree of sections. The whole is long: start with `depth` 1, then go `under` a chapter."""
    if arguments.under:
        opened, top = await open_clause(call, arguments.under, arguments.spec, arguments.edition)
    else:
        opened, top = await open_edition(call, arguments.spec, arguments.edition), None
    snapshot = opened.snapshot
    first = top.depth + 1 if top else 0
    last = first + arguments.depth - 1 if arguments.depth else None
    roots: list[Node] = []
    levels, count = [roots], 0
    for clause in snapshot.descendants(top) if top else snapshot.clauses:
        if last is None or clause.depth <= last:
            hidden = clause.end - clause.index - 1 if clause.depth == last else 0
            node = Node(clause.id, clause.number, clause.title, clause.kind, [], hidden)
            levels[clause.depth - first].append(node)
            levels[clause.depth - first + 1 :] = [node.children]
            count += 1
    return Outline(opened.spec, count, roots, _warnings(snapshot))
