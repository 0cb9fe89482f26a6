"""The current graph against a saved one, or against the previous boot's."""

import os
import zlib
from pathlib import PureWindowsPath

from ...stores.base.files import inside
from ...stores.base.refusal import Refusal
from ...stores.base.stamp import Stamp, timestamp
from ...stores.base.text import quoted
from ...stores.taujs.files.records import Unreadable
from ...stores.taujs.privacy.scrub import scrubbed
from ...stores.taujs.queries.compare import (
    Declarations,
    Difference,
    Summary,
    compare,
    parse_declarations,
)
from ...stores.taujs.view import SUBJECT, Declared
from ...watchers.footprint import read_file
from ..call import Call
from ..declaration import tool
from .inquiry import Inquiry
from .shapes import AboutBoot, Bounded, Part, RowLimit, Success, bounded
from .visit import Visit

_SCOPE = (
    "Declared fields only: apps, routes, security and fallthrough. Services and code are not "
    "compared, and a difference is not a verdict."
)


class Compare(AboutBoot, frozen=True, kw_only=True):
    baseline_path: str | None = None
    limit: RowLimit = 50


class Side(Part, frozen=True, kw_only=True):
    path: str | None = None
    boot_id: str | None = None
    source: str
    emitted_at: str
    taujs_server: str
    schema_version: int


class Differences(Success, frozen=True, kw_only=True):
    identical: bool
    baseline: Side
    current: Side
    summary: Summary
    changes: Bounded[Difference]
    ignored: tuple[str, ...] = ()
    """Fields that only one of the two servers records."""
    scope: str


@tool("Compare τjs graphs")
async def taujs_compare_graphs(call: Call, arguments: Compare) -> Differences:
    """How declared routes differ from the previous boot's, or from a graph.json saved at the
    project-relative `baselinePath`."""
    visit = await Visit.begin(call, arguments)
    if arguments.baseline_path is None:
        return await visit.answer(_with_previous_boot, arguments)
    return await visit.once(_with_file, arguments)


def _with_previous_boot(inquiry: Inquiry, arguments: Compare) -> Differences:
    declared = inquiry.declared(arguments.boot)
    boot = inquiry.view.previous_boot(declared)
    graph = inquiry.view.stored_graph(boot) if boot else None
    if graph is None:
        off = "" if inquiry.view.history.enabled else " GROUNDWIRE_HISTORY is off."
        message = (
            f"No earlier boot's graph is recorded.{off} Give `baselinePath`: a saved graph.json."
        )
        raise Refusal("no_previous_boot", message)
    at = graph.document.emitted_at
    stamp = Stamp(subject=SUBJECT, source="history", state="pinned", revision=boot, as_of=at)
    inquiry.cite(stamp, graph.checksum)
    baseline = _declarations(graph.data, "The previous boot's graph", "baseline_unreadable")
    return _differences(inquiry, arguments, baseline, _side(baseline, boot=boot), declared)


def _with_file(inquiry: Inquiry, arguments: Compare) -> Differences:
    given = arguments.baseline_path or ""
    data, written = _read_baseline(inquiry, given)
    declared = inquiry.declared(arguments.boot)
    stamp = Stamp(subject=SUBJECT, source="files", state="live", as_of=timestamp(written))
    inquiry.cite(stamp, zlib.crc32(data))
    baseline = _declarations(data, quoted(given), "baseline_unreadable")
    side = _side(baseline, path=given)
    return scrubbed(_differences(inquiry, arguments, baseline, side, declared))


def _read_baseline(inquiry: Inquiry, given: str) -> tuple[bytes, float]:
    """A path is relative to the app, or else to the workspace that it is in."""
    climbs = os.path.normpath(given.replace("\\", "/")).split("/")[0] == ".."
    if not given or climbs or PureWindowsPath(given).anchor:
        message = (
            f"`baselinePath` must be relative, and stay in the project: {quoted(given)} does not."
        )
        raise Refusal("invalid_baseline_path", message)
    roots = (inquiry.view.app, inquiry.call.session.project())
    root = next((root for root in roots if os.path.lexists(root / given)), roots[0])
    path = inside(root, given, reason="baseline_not_found")
    if not path.is_file():
        message = f"{quoted(given)} is not a file. Save a copy of a graph.json there first."
        raise Refusal("baseline_not_found", message)
    try:
        return read_file(path), path.stat().st_mtime
    except OSError as error:
        message = f"{quoted(given)} cannot be read: {error.strerror}."
        raise Refusal("baseline_unreadable", message) from None


def _declarations(data: bytes, name: str, reason: str) -> Declarations:
    found = parse_declarations(data, name)
    if isinstance(found, Unreadable):
        raise Refusal("schema_skew" if found.cause == "newer" else reason, found.message)
    return found


def _side(graph: Declarations, *, path: str | None = None, boot: str | None = None) -> Side:
    return Side(
        path=path,
        boot_id=boot,
        source=graph.source,
        emitted_at=graph.emitted_at,
        taujs_server=graph.taujs.server,
        schema_version=graph.schema_version,
    )


def _differences(
    inquiry: Inquiry, arguments: Compare, baseline: Declarations, side: Side, declared: Declared
) -> Differences:
    current = _declarations(declared.graph.data, "graph.json", "unreadable")
    comparison = compare(baseline, current)
    rows = comparison.rows
    return Differences(
        staleness=inquiry.staleness,
        identical=not rows,
        baseline=side,
        current=_side(current, boot=declared.boot),
        summary=comparison.summary,
        changes=bounded(inquiry.call.window(rows, arguments.limit), len(rows)),
        ignored=tuple(comparison.ignored),
        scope=_SCOPE,
    )
