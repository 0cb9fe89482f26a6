"""The numbered tables: a list of them, or one in full."""

from collections.abc import Sequence
from typing import Annotated, Literal

from msgspec import Meta

from ...stores.base.page import Page
from ...stores.base.text import counted
from ...stores.specs.index_builds import derived
from ...stores.specs.model import Clause, Table
from ...stores.specs.snapshot import Snapshot
from ...stores.specs.tables import TableHead, find_table, index_tables, read_table, tables_matching
from ..call import Call
from ..declaration import Answer, Arguments, about, tool
from ..text.lines import Lines, Styled, extent, line
from .editions import labels_abroad, open_edition
from .text.content import table_lines
from .text.names import aside
from .text.notation import styled


class TableQuery(Arguments, frozen=True):
    id: Annotated[str | None, about("Id or `Table 5`")] = None
    filter: str = ""
    spec: str = "262"
    edition: str = "latest"
    limit: Annotated[int, Meta(ge=0, le=500)] = 50


class ListedTable(Answer, frozen=True):
    id: str
    label: str
    caption: str
    clause_id: str
    columns: Sequence[str]
    row_count: int


class FullTable(ListedTable, frozen=True):
    rows: tuple[tuple[str, ...], ...]


class TableAnswer(Answer, frozen=True):
    spec: str
    mode: Literal["get", "list"]
    table: FullTable | None = None
    total: int | None = None
    tables: Page[ListedTable] | None = None


def tables_text(answer: TableAnswer, _: TableQuery) -> Lines:
    if table := answer.table:
        grid = Table(tuple(table.columns), table.rows, label=table.label, caption=table.caption)
        yield from table_lines(grid, aside(f"in #{table.clause_id}"))
    if answer.tables is not None:
        yield line(extent(answer.tables, "table"))
        for head in answer.tables:
            label = Styled(f"{head.label}: ", "label")
            yield line(label, *styled(head.caption), aside(counted(head.row_count, "row")))


@tool("Tables", text=tables_text)
async def spec_tables(call: Call, arguments: TableQuery) -> TableAnswer:
    """A table's rows, or without `id` the list of tables."""
    opened = await open_edition(call, arguments.spec, arguments.edition)
    snapshot = opened.snapshot
    if arguments.id:
        clause, count = find_table(snapshot, arguments.id)
        table = read_table(snapshot, clause, count, await labels_abroad(call, opened, clause))
        head = (table.id or "", table.label, table.caption, clause.id, table.columns)
        return TableAnswer(opened.spec, "get", FullTable(*head, len(table.rows), table.rows))

    index = await derived(call.runtime, snapshot, index_tables, call.progress)
    page = call.page(tables_matching(snapshot, index, arguments.filter), arguments.limit)
    heads = page.map(lambda found: _listed(snapshot, *found))
    return TableAnswer(opened.spec, "list", total=heads.total, tables=heads)


def _listed(snapshot: Snapshot, clause: Clause, head: TableHead) -> ListedTable:
    return ListedTable(
        head.id,
        snapshot.targets.numbered(clause, "table", head.count),
        snapshot.written(head.caption, clause),
        clause.id,
        [snapshot.written(column, clause) for column in head.columns],
        head.row_count,
    )
