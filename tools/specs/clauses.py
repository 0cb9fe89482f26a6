"""Reading clauses: one in full, a filtered list, or the table of contents."""

import re
from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta, field

from ...stores.base.refusal import Refusal
from ...stores.base.text import quoted
from ...stores.specs.model import Algorithm, Block, Clause, ExternalRef, Kind, Note
from ...stores.specs.snapshot import Snapshot
from ...stores.specs.sources.edition import Edition
from ..call import Call
from ..declaration import Answer, Arguments, about, tool
from .opening import CommitName, EditionName, SpecName, open_edition

ClauseName = Annotated[
    str, Meta(min_length=1), about("Id, old id, aoid, built-in name, section number or URL")
]

_PUBLIC_URL = re.compile(
    r"""(?:https?://)? (?: tc39\.(?:es|github\.io)/ecma(?P<spec>262|402)/ (?P<year>20\d\d)?
                         | (?P<host>262|402)\.ecma-international\.org/ (?P<ordinal>\d+)? )""",
    re.VERBOSE,
)
#: The year before each spec's first edition would have been, had there been one a year.
_YEAR_ZERO = {"262": 2009, "402": 2013}
_OF_INTL = re.compile(r"\bintl\b", re.IGNORECASE)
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


def clause_named(opened: Edition, name: str) -> Clause:
    try:
        return opened.snapshot.resolve(name)
    except Refusal as miss:
        if opened.spec == "402" or opened.is_proposal or not _OF_INTL.search(name):
            raise
        message = f"ECMA-262 has no clause {quoted(name)}. Intl is in ECMA-402: pass `spec: 402`."
        raise Refusal(miss.reason, message, **miss.details) from None


def full_clause(opened: Edition, name: str) -> FullClause:
    snapshot = opened.snapshot
    clause = clause_named(opened, name)
    content = snapshot.content(clause)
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


def named_by_url(name: str, spec: str, edition: str) -> tuple[str, str]:
    """A public URL says which spec it is in, and which edition unless another was asked for."""
    found = _PUBLIC_URL.match(name.strip())
    if found is None or not re.fullmatch(r"latest|main|es\d{4}", edition, re.IGNORECASE):
        return spec, edition
    spec = found["spec"] or found["host"]
    year = found["year"] or (found["ordinal"] and _YEAR_ZERO[spec] + int(found["ordinal"]))
    return spec, f"es{year}" if year and edition == "latest" else edition


class ClauseGet(Arguments, frozen=True):
    id: ClauseName
    spec: SpecName = "262"
    edition: EditionName = "latest"
    at: CommitName = None


@tool("Read a clause")
async def clause_get(call: Call, arguments: ClauseGet) -> FullClause:
    """One clause in full. `body` is its text in order, placing `algorithms` and `notes` by index.
    Subclauses are only named, in `children`. To find a clause, use spec_search."""
    spec, edition = arguments.spec, arguments.edition
    if arguments.at is None:
        spec, edition = named_by_url(arguments.id, spec, edition)
    return full_clause(await open_edition(call, spec, edition, arguments.at), arguments.id)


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
    snapshot = (await open_edition(call, arguments.spec, arguments.edition)).snapshot
    clauses: Sequence[Clause] = _section(snapshot, (arguments.section or "").strip())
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
    opened = await open_edition(call, arguments.spec, arguments.edition)
    snapshot = opened.snapshot
    top = snapshot.resolve(arguments.under) if arguments.under else None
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
