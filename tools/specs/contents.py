"""`clause_list` and `clause_outline`: which clauses there are."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta

from ...stores.base.page import Page
from ...stores.base.text import counted
from ...stores.specs.model import Kind
from ...stores.specs.sections import OutlineNode, members_section, outline, select
from ..call import Call
from ..declaration import Answer, Arguments, about, tool
from ..text.lines import Lines, Styled, extent, line, nested
from .editions import open_clause, open_edition, open_for
from .full_clause import ClauseMeta, flaw_warnings
from .text.names import identified, named, warnings


class ClauseList(Arguments, frozen=True):
    spec: str = "262"
    edition: str = "latest"
    kind: Kind | None = None
    section: Annotated[str | None, about("Number or name")] = None
    has_algorithm: bool | None = None
    limit: Annotated[int, Meta(ge=0, le=2500)] = 200


class ListedClause(ClauseMeta, frozen=True):
    algorithms: int


class ListedClauses(Answer, frozen=True):
    total: int
    hits: Page[ListedClause]


def list_text(answer: ListedClauses, _: ClauseList) -> Lines:
    yield line(extent(answer.hits, "clause"))
    yield from (line(*identified(clause)) for clause in answer.hits)


@tool("List clauses", text=list_text)
async def clause_list(call: Call, arguments: ClauseList) -> ListedClauses:
    """List clauses in document order."""
    section = (arguments.section or "").strip()
    opened = await open_for(call, section, arguments.spec, arguments.edition)
    clauses = select(opened.snapshot, section, arguments.kind, arguments.has_algorithm)
    hits = call.page(clauses, arguments.limit).map(
        lambda c: ListedClause(c.id, c.aoid, c.title, c.number, c.kind, c.algorithm_count)
    )
    return ListedClauses(len(clauses), hits)


class ClauseOutline(Arguments, frozen=True):
    spec: str = "262"
    edition: str = "latest"
    depth: Annotated[int, Meta(ge=1, le=10)] | None = None
    under: str | None = None


class TableOfContents(Answer, frozen=True):
    spec: str
    node_count: int
    roots: Sequence[OutlineNode]
    warnings: Sequence[str] = ()


def outline_text(answer: TableOfContents, _: ClauseOutline) -> Lines:
    yield from warnings(answer.warnings)
    hidden = sum(node.hidden for root in answer.roots for node in root.walk())
    below = f", and {hidden:,} below them (+n)" if hidden else ""
    yield line(counted(answer.node_count, "clause"), below)
    yield from _nodes(answer.roots)


def _nodes(nodes: Sequence[OutlineNode]) -> Lines:
    for node in nodes:
        yield line(*named(node), Styled(f" +{node.hidden}", "dim") if node.hidden else None)
        yield from nested(_nodes(node.children))


@tool("Table of contents", text=outline_text, text_defaults={"depth": 1})
async def clause_outline(call: Call, arguments: ClauseOutline) -> TableOfContents:
    """The tree of sections, `depth` levels `under` a clause."""
    if arguments.under:
        opened, top = await open_clause(call, arguments.under, arguments.spec, arguments.edition)
        top = members_section(opened.snapshot, top)
    else:
        opened, top = await open_edition(call, arguments.spec, arguments.edition), None
    roots = outline(opened.snapshot, top, arguments.depth)
    count = sum(1 for root in roots for _ in root.walk())
    return TableOfContents(opened.spec, count, roots, flaw_warnings(opened.snapshot))
