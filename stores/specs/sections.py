"""A document's clauses as a filtered list, or as a tree."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct

from .model import Clause, Kind
from .snapshot import Snapshot

_SECTION_NUMBER = re.compile(r"(?:\d+|[A-Za-z])(?:\.\d+)*\.?")


class OutlineNode(Struct, frozen=True, omit_defaults=True):
    id: str
    number: str
    title: str
    kind: Kind
    children: list["OutlineNode"]
    hidden: int = 0
    """How many clauses lie within it, below the depth that was asked for."""

    def walk(self) -> Iterator["OutlineNode"]:
        yield self
        for child in self.children:
            yield from child.walk()


def select(
    snapshot: Snapshot, section: str, kind: Kind | None, has_algorithm: bool | None
) -> Sequence[Clause]:
    clauses = _section(snapshot, section)
    if kind:
        clauses = [clause for clause in clauses if clause.kind == kind]
    if has_algorithm is not None:
        clauses = [clause for clause in clauses if bool(clause.algorithm_count) is has_algorithm]
    return clauses


def _section(snapshot: Snapshot, name: str) -> Sequence[Clause]:
    if not name:
        return snapshot.clauses
    if _SECTION_NUMBER.fullmatch(name) and snapshot.find(name) is None:
        # A proposal may have a 7.1.4 and no 7.1.
        prefix = name.upper().removesuffix(".") + "."
        return [clause for clause in snapshot.clauses if clause.number.startswith(prefix)]
    top = snapshot.resolve(name)
    return snapshot.clauses[top.index : top.end]


def members_section(snapshot: Snapshot, clause: Clause) -> Clause:
    """`Promise.prototype` is a clause with no subclauses. Its methods have a section of their own.

    Any other clause stands for itself.
    """
    if clause.end == clause.index + 1 and clause.name.endswith(".prototype"):
        for other in snapshot.clauses:
            if other.name.startswith(f"{clause.name}."):
                return next(snapshot.ancestors(other), clause)
    return clause


def outline(snapshot: Snapshot, top: Clause | None, depth: int | None) -> list[OutlineNode]:
    """The subclauses of `top`, or the chapters, each with so many levels in all."""
    first = top.depth + 1 if top else 0
    last = first + depth - 1 if depth else None
    roots: list[OutlineNode] = []
    levels = [roots]
    for clause in snapshot.descendants(top) if top else snapshot.clauses:
        if last is None or clause.depth <= last:
            hidden = clause.end - clause.index - 1 if clause.depth == last else 0
            node = OutlineNode(clause.id, clause.number, clause.title, clause.kind, [], hidden)
            levels[clause.depth - first].append(node)
            levels[clause.depth - first + 1 :] = [node.children]
    return roots
