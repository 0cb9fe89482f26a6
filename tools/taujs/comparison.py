"""The current graph against a saved one, or against the previous boot's."""

from typing import Any, cast

from msgspec import UNSET

from ...stores.taujs.queries import baselines
from ...stores.taujs.queries.compare import Declarations, Difference, DifferenceCounts, compare
from ...stores.taujs.queries.results import PageWithTotal, Result, with_total
from ...stores.taujs.reading import Reading
from ..call import Call
from ..declaration import tool
from ..text.lines import Line, Lines, Styled, extent, fields, line, warning
from .answering import ChosenApp
from .common import AboutBoot, RowLimit, Success
from .phrases import notes, short_id, words

_SCOPE = (
    "Declared fields only: apps, routes, security and fallthrough. Services and code are not "
    "compared, and a difference is not a verdict."
)


class Compare(AboutBoot, frozen=True, kw_only=True):
    baseline_path: str | None = None
    limit: RowLimit = 50


class ComparedGraph(Result, frozen=True, kw_only=True):
    path: str | None = None
    boot_id: str | None = None
    source: str
    emitted_at: str
    taujs_server: str
    schema_version: int


class Differences(Success, frozen=True, kw_only=True):
    identical: bool
    baseline: ComparedGraph
    current: ComparedGraph
    summary: DifferenceCounts
    changes: PageWithTotal[Difference]
    ignored: tuple[str, ...] = ()
    """Fields that only one of the two servers records."""
    scope: str
    declared_note: str | None = None


def _text(found: Differences, _: Compare) -> Lines:
    old, new, counts = found.baseline, found.current, found.summary
    baseline = old.path or f"boot {short_id(old.boot_id or '').text}"
    if found.identical:
        yield line(f"same apps, routes and security as {baseline}; services are not compared")
    else:
        told = f"{counts.added} added, {counts.removed} removed, {counts.changed} changed"
        yield line(f"{extent(found.changes, 'difference')} from {baseline}: {told}")
    yield from map(_difference_line, found.changes)
    if old.taujs_server != new.taujs_server:
        yield line(f"τjs {old.taujs_server} → {new.taujs_server}")
    if found.ignored:
        yield warning(f"not compared, since only one graph records it: {', '.join(found.ignored)}")
    yield from notes(found.declared_note)


def _difference_line(row: Difference) -> Line:
    name = words("app" if row.kind == "app" else None, row.id)
    if row.change != "changed":
        is_new = row.change == "added"
        return line(
            Styled(f"{'+' if is_new else '-'} {name}", "good" if is_new else "error"), depth=1
        )
    old, new = row.baseline, row.current
    if isinstance(old, dict) and isinstance(new, dict):
        was, now = cast(dict[str, Any], old), cast(dict[str, Any], new)
        old, new = (
            {k: v for k, v in a.items() if b.get(k, UNSET) != v}
            for a, b in ((was, now), (now, was))
        )
    before, after = (fields(side) if side else "none" for side in cast(tuple[Any, Any], (old, new)))
    return line(f"~ {words(name, row.field)}: {before} → {after}", depth=1)


@tool("Compare τjs graphs", text=_text)
async def taujs_compare_graphs(call: Call, arguments: Compare) -> Differences:
    """How routes differ from the previous boot's, or from a graph.json at `baselinePath`."""
    chosen = await ChosenApp.of(call, arguments)
    if arguments.baseline_path is None:
        return await chosen.remembered(_compare, arguments)
    return await chosen.answer(_compare, arguments)


def _compare(call: Call, reading: Reading, arguments: Compare) -> Differences:
    given, boot = arguments.baseline_path, None
    if given is None:
        declared = reading.declared(arguments.boot)
        boot, baseline = baselines.previous_boot_baseline(reading, declared)
    else:
        file = baselines.baseline_file(reading.view.app, call.session.project(), given)
        declared = reading.declared(arguments.boot)
        baseline = baselines.saved_baseline(reading, file, given)
    current = baselines.declarations(declared.graph.data, "graph.json", "unreadable")
    comparison = compare(baseline, current)
    return Differences(
        staleness=reading.staleness,
        identical=not comparison.rows,
        baseline=_described(baseline, given, boot),
        current=_described(current, None, declared.boot),
        summary=comparison.summary,
        changes=with_total(call.page(comparison.rows, arguments.limit)),
        ignored=tuple(comparison.ignored),
        scope=_SCOPE,
        declared_note=declared.graph.unrecorded_head,
    )


def _described(graph: Declarations, path: str | None, boot: str | None) -> ComparedGraph:
    return ComparedGraph(
        path=path,
        boot_id=boot,
        source=graph.source,
        emitted_at=graph.emitted_at,
        taujs_server=graph.taujs.server,
        schema_version=graph.schema_version,
    )
