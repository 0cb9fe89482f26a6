"""The numbered tables: a list of them, or one in full."""

from collections.abc import Sequence
from typing import Annotated, Literal

from msgspec import Meta

from ...stores.specs.ecmarkup.marks import write_out
from ...stores.specs.index_builds import derived
from ...stores.specs.indexing import each
from ...stores.specs.tables import find_table, index_tables, read_table
from ..call import Call
from ..declaration import Answer, Arguments, about, tool
from .editions import EditionName, SpecName, labels_abroad, open_edition


class Tables(Arguments, frozen=True):
    id: Annotated[str | None, about("Id, old id or `Table 5`")] = None
    filter: Annotated[str, about("Part of the caption or id")] = ""
    spec: SpecName = "262"
    edition: EditionName = "latest"
    limit: Annotated[int, Meta(ge=1, le=500)] = 50


class Head(Answer, frozen=True):
    id: str
    label: str
    caption: str
    clause_id: str
    columns: Sequence[str]
    row_count: int


class Whole(Head, frozen=True):
    rows: Sequence[Sequence[str]]


class TableAnswer(Answer, frozen=True):
    spec: str
    mode: Literal["get", "list"]
    table: Whole | None = None
    total: int | None = None
    tables: list[Head] | None = None


@tool("Tables")
async def spec_tables(call: Call, arguments: Tables) -> TableAnswer:
    """With `id`, one table's rows. Without, the list of tables."""
    opened = await open_edition(call, arguments.spec, arguments.edition)
    snapshot = opened.snapshot
    if arguments.id:
        clause, count = find_table(snapshot, arguments.id)
        table = read_table(snapshot, clause, count, await labels_abroad(call, opened, clause))
        head = (table.id or "", table.label, table.caption, clause.id, table.columns)
        return TableAnswer(opened.spec, "get", Whole(*head, len(table.rows), table.rows))

    wanted = arguments.filter.strip().casefold()
    matching = [
        (clause, head)
        for clause, head in each(
            snapshot, await derived(call.runtime, snapshot, index_tables, call.progress)
        )
        if wanted in head.id.casefold() or wanted in write_out(head.caption).casefold()
    ]
    matching.sort(key=lambda found: found[1].id)
    heads = [
        Head(
            head.id,
            snapshot.targets.numbered(clause, "table", head.count),
            snapshot.written(head.caption, clause),
            clause.id,
            [snapshot.written(column, clause) for column in head.columns],
            head.row_count,
        )
        for clause, head in call.window(matching, arguments.limit)
    ]
    return TableAnswer(opened.spec, "list", total=len(matching), tables=heads)
