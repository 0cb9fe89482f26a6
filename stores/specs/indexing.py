"""The commonest shape of derived index: one value for each clause, drawn from its own text."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from .model import Clause
from .snapshot import Earlier, Snapshot

P = TypeVar("P")


def by_clause(
    snapshot: Snapshot, earlier: Earlier[dict[str, P]] | None, extract: Callable[[Clause], P | None]
) -> dict[str, P]:
    """`extract` of each clause, by id and in document order. Empty values are left out.

    Only the clauses that have changed since `earlier` are read again.
    """
    kept = earlier.value if earlier else {}
    unread = {*earlier.changes.added, *earlier.changes.modified} if earlier else snapshot.by_id
    values = (
        (clause.id, extract(clause) if clause.id in unread else kept.get(clause.id))
        for clause in snapshot.clauses
    )
    return {clause_id: value for clause_id, value in values if value}


def each(snapshot: Snapshot, index: dict[str, list[P]]) -> Iterator[tuple[Clause, P]]:
    """Every item of an index of lists, with its clause."""
    for clause_id, items in index.items():
        clause = snapshot.by_id[clause_id]
        for item in items:
            yield clause, item
