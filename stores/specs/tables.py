"""A document's numbered tables."""

from collections.abc import Iterator

from msgspec import Struct

from ..base.refusal import Refusal
from ..base.text import nearest, quoted
from .ecmarkup.marks import write_out
from .indexing import by_clause, each
from .model import Clause, Content, Table
from .passages import every_block
from .snapshot import Abroad, Earlier, Snapshot


class TableHead(Struct, frozen=True):
    id: str
    caption: str
    columns: tuple[str, ...]
    row_count: int
    #: Which of its clause's tables it is, from 1.
    count: int


TableIndex = dict[str, list[TableHead]]


def tables_of(content: Content) -> Iterator[tuple[int, Table]]:
    """The `<emu-table>`s of a clause, each with its count there. A bare `<table>` has no label."""
    tables = (block for block in every_block(content) if isinstance(block, Table))
    return enumerate((table for table in tables if table.label), 1)


def index_tables(snapshot: Snapshot, earlier: Earlier[TableIndex] | None) -> TableIndex:
    holders = {clause.id for clause, _ in snapshot.targets.of_kind("table")}

    def heads(clause: Clause) -> list[TableHead]:
        if clause.id not in holders:
            return []
        return [
            TableHead(table.id or "", table.caption, table.columns, len(table.rows), count)
            for count, table in tables_of(snapshot.marked(clause))
        ]

    return by_clause(snapshot, earlier, heads)


def tables_matching(
    snapshot: Snapshot, index: TableIndex, part: str
) -> list[tuple[Clause, TableHead]]:
    """By a part of the id or the caption, in the order of their ids."""
    wanted = part.strip().casefold()
    matching = [
        (clause, head)
        for clause, head in each(snapshot, index)
        if wanted in head.id.casefold() or wanted in write_out(head.caption).casefold()
    ]
    return sorted(matching, key=lambda found: found[1].id)


def read_table(snapshot: Snapshot, clause: Clause, count: int, abroad: Abroad | None) -> Table:
    return dict(tables_of(snapshot.content(clause, abroad=abroad)))[count]


def find_table(snapshot: Snapshot, name: str) -> tuple[Clause, int]:
    """By id, old id, URL, label or caption: its clause, and which of that clause's tables it is."""
    wanted = name.strip().rpartition("#")[2]
    target = snapshot.targets.get(wanted) or snapshot.targets.get(wanted.lower())
    if target and target.anchor:
        for count, table in tables_of(snapshot.marked(target.clause)):
            if table.id == target.anchor.id:
                return target.clause, count
    label = f"Table {wanted.lower().removeprefix('table').strip()}"
    if clause := snapshot.targets.holder_of_label(label):
        for count, table in tables_of(snapshot.content(clause)):
            if table.label == label:
                return clause, count
    anchors = list(snapshot.targets.of_kind("table"))
    for clause in dict.fromkeys(clause for clause, _ in anchors):
        for count, table in tables_of(snapshot.marked(clause)):
            if wanted and write_out(table.caption).casefold() == wanted.casefold():
                return clause, count
    ids = [anchor.id for _, anchor in anchors if anchor.id]
    raise Refusal(
        "no_such_table",
        f"No table is called {quoted(name)} here. Leave out `id` to list them.",
        suggestions=nearest(wanted, ids),
    )
