"""What changed between two views of an app, as events for the feed."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
from msgspec import UNSET

from ..base.events import Event
from ..base.refusal import Refusal
from ..base.text import clip
from .files.graph import Graph
from .files.records import SLOW_MS, Episode, LogLine, Marker, Unreadable, spelled_ms
from .history.rings import Arrivals
from .privacy.scrub import scrub
from .queries.compare import Declarations, Difference, compare, parse_declarations
from .queries.episodeless import Episodeless
from .queries.requests import aborted_after_ms
from .queries.traffic import Traffic
from .view import SUBJECT, View

#: Slowness is not among them: a dev server's first request is always slow.
FAILURES = {
    "request_failed": "taujs_diagnose",
    "request_degraded": "taujs_diagnose",
    "request_aborted": "taujs_diagnose",
    "requests_failed": "taujs_doctor",
    "stopped": "taujs_diagnose",
    "graph_unreadable": "taujs_doctor",
}

_MOST_REQUESTS = 10
_MOST_ROWS = 12
_SIGNS = {"added": "+", "removed": "-"}


def events_between(before: View, after: View, arrivals: Arrivals) -> Iterator[Event]:
    ended = [marker for name, marker in before.live.items() if name not in after.live]
    troubles = list(_troubles(after, arrivals))
    # A boot's last requests come before its end, and its end before its successor's start.
    yield from _bounded([e for e in troubles if _boot_of(e) in before.live])
    for marker in ended:
        yield _stopped(after, marker)
    for name, marker in after.live.items():
        if name not in before.live:
            yield _booted(after, marker)
    yield from _graphs(before, after)
    yield from _bounded([e for e in troubles if _boot_of(e) not in before.live])


def _event(kind: str, summary: str, details: dict[str, Any], **more: Any) -> Event:
    line = clip(" ".join(summary.split()), 240)
    return Event(subject=SUBJECT, kind=kind, summary=line, details=scrub(details), **more)


def _boot_of(event: Event) -> str | None:
    return (event.details or {}).get("bootId")


def _stopped(view: View, marker: Marker) -> Event:
    try:
        run = view.run(marker.boot_id)
    except Refusal:  # The history that knew of it has just been erased.
        return _event("stopped", "stopped: the dev server has ended", {"bootId": marker.boot_id})
    summary, details = f"stopped: {view.ended(run)}", {"bootId": run.id}
    if unended := Episodeless(view, run, None).unended():
        left = f"{summary}. {unended[0]} had not ended"
        return _event("stopped", left, details | {"requestId": unended[0]}, trouble=True)
    return _event("stopped", summary, details)


def _booted(view: View, marker: Marker) -> Event:
    summary = "dev server booted" + (f" on {marker.host}:{marker.port}" if marker.port else "")
    details = {
        "bootId": marker.boot_id,
        "pid": marker.pid,
        "host": marker.host,
        "port": marker.port,
    }
    folder = next((f for f in view.substrate.sound_folders if f.boot_id == marker.boot_id), None)
    graph = folder and folder.own_graph
    if graph is None:
        return _event("booted", summary, details)
    summary = f"{summary} with {len(graph.document.routes)} routes"
    return _with_differences("booted", summary, details, _predecessor(view, marker.boot_id), graph)


def _predecessor(view: View, boot: str) -> Graph | None:
    try:
        previous = view.previous_boot(view.declared(boot))
    except Refusal:  # Its folder is inconsistent, which a tool's answer will explain.
        return None
    return view.stored_graph(previous) if previous else None


def _graphs(before: View, after: View) -> Iterator[Event]:
    """Graphs that changed with no boot beginning: one written late, a build's, a torn one."""
    earlier = {folder.name: folder for folder in before.substrate.folders}
    for folder in after.substrate.sound_folders:
        old, boot = earlier.get(folder.name), folder.boot_id
        if old and old.graph == folder.graph:
            continue
        if isinstance(folder.graph, Unreadable):
            yield from _unreadable(folder.graph)
        elif boot and (boot in before.live or boot not in after.live) and folder.own_graph:
            own = old.own_graph if old and old.boot_id == boot else None
            if own is None or own.data != folder.graph.data:
                summary = f"the dev server declares {len(folder.graph.document.routes)} routes"
                baseline = own or _predecessor(after, boot)
                details = {"bootId": boot}
                yield _with_differences("routes_declared", summary, details, baseline, folder.graph)
    old, build = before.substrate.build, after.substrate.build
    if isinstance(build, Unreadable) and build != old:
        yield from _unreadable(build)
    elif isinstance(build, Graph) and build is not old:
        summary = f"a build declares {len(build.document.routes)} routes"
        yield _with_differences(
            "built", summary, {}, old if isinstance(old, Graph) else None, build
        )


def _unreadable(graph: Unreadable) -> Iterator[Event]:
    if graph.cause != "missing":
        yield _event("graph_unreadable", graph.message, {}, trouble=True)


def _with_differences(
    kind: str, summary: str, details: dict[str, Any], baseline: Graph | None, current: Graph
) -> Event:
    old, new = (graph and parse_declarations(graph.data) for graph in (baseline, current))
    if not (isinstance(old, Declarations) and isinstance(new, Declarations)):
        return _event(kind, summary, details)
    comparison = compare(old, new)
    counts, shown = comparison.summary, comparison.rows[:_MOST_ROWS]
    told = f"{counts.added} added, {counts.removed} removed, {counts.changed} changed"
    rows = [msgspec.structs.replace(row, baseline=UNSET, current=UNSET) for row in shown]
    return _event(
        kind,
        f"{summary}: {told if counts.total else 'as before'}",
        details | msgspec.to_builtins({"summary": counts, "changes": rows}),
        diff=tuple(clip(line.replace("\n", " "), 200) for row in shown for line in _diff(row)),
    )


def _diff(row: Difference) -> Iterator[str]:
    if row.change in _SIGNS:
        yield f"{_SIGNS[row.change]} {row.id}"
        return
    name = f"{row.id} {row.field}" if row.field else row.id
    for sign, value in (("-", row.baseline), ("+", row.current)):
        yield f"{sign} {name} {msgspec.json.encode(value).decode()}"


def _troubles(view: View, arrivals: Arrivals) -> Iterator[Event]:
    for earlier, episode in arrivals.episodes:
        if episode.outcome == "failed" and earlier is None:
            why = episode.error.message if episode.error else "no error was recorded"
            yield _request("request_failed", episode, f"failed: {why}")
        elif new := [
            d for d in episode.degradations if not earlier or d not in earlier.degradations
        ]:
            yield _request("request_degraded", episode, f"degraded: {', '.join(new)}")
        elif episode.outcome == "aborted" and earlier is None:
            yield _aborted(view, episode)
        elif episode.is_slow and not (earlier and earlier.is_slow):
            yield _request("request_slow", episode, f"was slow: {spelled_ms(episode.duration_ms)}")
    # A status shows that the request is over, rather than that its episode is still to come.
    ended = {line.request_id: line for line in arrivals.orphans if _ended_badly(line)}
    for line in ended.values():
        details = {
            "bootId": line.boot_id,
            "requestId": line.request_id,
            "route": line.field("route"),
        }
        asked = _asked(line.field("method"), line.field("url") or line.request_id)
        summary = f"{asked} failed with no episode: {line.msg}"
        yield _event("request_failed", summary, details, trouble=True)


def _ended_badly(line: LogLine) -> bool:
    return line.level == "error" and line.is_ending


def _aborted(view: View, episode: Episode) -> Event:
    """A visitor who leaves at once is no trouble."""
    waited = aborted_after_ms(episode, Traffic(view.history, episode.boot_id).own_lines(episode))
    if waited is None:
        return _request("request_aborted", episode, "was aborted before it finished")
    what = f"was aborted after {spelled_ms(waited)}"
    return _request("request_aborted", episode, what, trouble=waited >= SLOW_MS)


def _asked(method: str | None, path: str) -> str:
    return clip(path if method in (None, "GET") else f"{method} {path}", 80)


def _request(kind: str, episode: Episode, what: str, *, trouble: bool = True) -> Event:
    details = {
        "bootId": episode.boot_id,
        "requestId": episode.request_id,
        "route": episode.route,
        "failedCalls": [call.name for call in episode.failed_calls[:5]],
    }
    summary = f"{_asked(episode.verb, episode.url.pathname)} {what}"
    return _event(kind, summary, details, trouble=trouble)


def _bounded(events: Sequence[Event]) -> Iterator[Event]:
    """A storm must not push other sources' events out of the feed, nor slowness hide a failure."""
    by_gravity = sorted(range(len(events)), key=lambda at: events[at].kind == "request_failed")
    if (skipped := len(events) - _MOST_REQUESTS) > 0:
        summary = f"{skipped} more requests had trouble: `taujs_doctor` has them all"
        yield _event("requests_failed", summary, {"count": skipped}, trouble=True)
    yield from (events[at] for at in sorted(by_gravity[-_MOST_REQUESTS:]))
