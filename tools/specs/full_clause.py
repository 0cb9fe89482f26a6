"""One clause as `clause_get` gives it, in both forms."""

import re
from collections.abc import Container, Sequence

from msgspec import field

from ...stores.specs.editions.built import UNSERVED
from ...stores.specs.editions.edition import Edition
from ...stores.specs.editions.names import LOCAL
from ...stores.specs.model import Algorithm, Block, Clause, Content, ExternalRef, Kind, Note
from ...stores.specs.snapshot import Snapshot
from ..declaration import Answer
from ..text.lines import Lines, Styled, line, place, under
from .text.content import ContentText, link_lines
from .text.names import address, aside, named
from .text.notation import bare

_MOST_FLAWS = 5


class ClauseMeta(Answer, frozen=True):
    id: str
    aoid: str | None
    title: str
    number: str
    kind: Kind


class Neighbour(Answer, frozen=True):
    id: str
    number: str
    title: str

    @classmethod
    def of(cls, clause: Clause) -> "Neighbour":
        return cls(clause.id, clause.number, clause.title)


class SourceLines(Answer, frozen=True):
    file: str
    line: int
    end_line: int


class ClausePart(Answer, frozen=True, kw_only=True):
    """Which part of the clause this is."""

    production: str | None = None
    steps: str | None = None
    last_step: str | None = None


class FullClause(Answer, frozen=True, kw_only=True):
    meta: ClauseMeta
    spec: str
    edition: str
    distance: int = 0
    """How many calls away it is from a clause that was asked for."""
    excerpt: ClausePart | None = None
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
    source: SourceLines
    url: str | None = None
    warnings: Sequence[str] = ()

    @property
    def content(self) -> Content:
        return Content(self.signature, tuple(self.body), tuple(self.algorithms), tuple(self.notes))


def full_clause(
    opened: Edition,
    clause: Clause,
    content: Content,
    *,
    excerpt: ClausePart | None = None,
    distance: int = 0,
) -> FullClause:
    snapshot = opened.snapshot
    parent = next(snapshot.ancestors(clause), None)
    return FullClause(
        meta=ClauseMeta(clause.id, clause.aoid, clause.title, clause.number, clause.kind),
        spec=opened.spec,
        edition=opened.edition,
        distance=distance,
        excerpt=excerpt,
        flags=clause.flags,
        signature=content.signature,
        body=content.body,
        algorithms=content.algorithms,
        notes=content.notes,
        crossrefs=content.crossrefs,
        external_refs=content.external_refs,
        oldids=clause.oldids,
        parent=Neighbour.of(parent) if parent else None,
        children=[Neighbour.of(child) for child in snapshot.children(clause)],
        source=SourceLines(clause.file, clause.line, clause.end_line),
        url=f"{opened.base_url}#{clause.id}" if opened.base_url else None,
        warnings=flaw_warnings(snapshot),
    )


def flaw_warnings(snapshot: Snapshot) -> tuple[str, ...]:
    flaws = snapshot.flaws[:_MOST_FLAWS]
    told = [f"{flaw}, so sections nest as ecmarkup nests them" for flaw in flaws]
    if unserved := snapshot.metadata.get(UNSERVED):
        told.append(f"Also built, and not served since they repeat these clauses: {unserved}")
    return tuple(told)


def clause_lines(clause: FullClause, asked: Container[str], elsewhere: str | None) -> Lines:
    """`elsewhere` names its document, where that is not the one that was asked about."""
    meta = clause.meta
    signature = " ".join(clause.signature.split()).replace(", )", " )").replace(", ]", " ]")
    is_id_plain = meta.id == f"sec-{meta.title.partition(' (')[0].lower()}"
    has_id = bool(meta.number) and not (clause.distance or is_id_plain or meta.id in asked)
    is_local = clause.edition == LOCAL
    yield line(
        address(meta),
        Styled(bare(signature), "heading"),
        aside(*clause.flags, _context(clause), elsewhere),
        Styled(f" #{meta.id}", "dim") if has_id else None,
        " " if is_local else None,
        place(clause.source.file, clause.source.line) if is_local else None,
    )
    yield from ContentText(clause.content, numbers_notes=not clause.excerpt).lines()
    if excerpt := clause.excerpt:
        yield line(Styled(f"Only {_extent(excerpt)}.", "dim"))
        return
    yield from link_lines(clause.external_refs)
    yield from under(line("Subclauses:"), (line(*named(child)) for child in clause.children))


def _context(clause: FullClause) -> str | None:
    """Many clauses are called `Evaluation` or `[[Get]]`, and only the parent says of what."""
    meta = clause.meta
    stands_alone = meta.aoid or meta.kind == "built-in function" or clause.children
    if clause.parent is None or stands_alone:
        return None
    return f"in {bare(clause.parent.title)}"


def _extent(excerpt: ClausePart) -> str:
    if not excerpt.steps:
        return "the matching productions"
    noun = "steps" if re.search("[-,\N{EN DASH}]", excerpt.steps) else "step"
    matching = " of the matching productions" if excerpt.production else ""
    last = f"; the algorithm ends with step {excerpt.last_step}" if excerpt.last_step else ""
    return f"{noun} {excerpt.steps}{matching}{last}"
