"""Orphans, drift and suspects, and the trace of one passage or symbol."""

from collections.abc import Iterable, Sequence
from typing import Any

from ....stores.base.grouping import grouped
from ....stores.base.text import counted
from ....stores.discipline.specmap.citations import Orphan
from ....stores.discipline.specmap.drift import Drift
from ....stores.discipline.specmap.gate import SpecmapReport
from ....stores.discipline.specmap.model import IndexWarning, Suspect
from ....stores.discipline.specmap.trace import Trace, TraceText
from ...json_form import as_data
from ...text.lines import Line, Lines, Styled, fields, line, nested, place, under, warning
from .phrases import places_line, times, unparsed_lines


def specmap_lines(report: SpecmapReport) -> Lines:
    yield from under(line("orphans:"), _orphan_lines(report.orphans))
    yield from unparsed_lines(report.unparsed)
    yield from drift_lines(report.drift)
    yield from _suspect_lines(report.suspects)
    yield from _warning_lines(report.warnings)
    if carried := report.counts["dispositioned"]:
        yield line(f"{counted(carried, 'orphan')} carried as debt")


def drift_lines(drift: Sequence[Drift]) -> Lines:
    for kind, alike in grouped(drift, lambda each: each.kind).items():
        if kind.endswith("-moved"):
            # Every edit above a tag moves it, and nothing is to be done but write the index.
            files = grouped(alike, lambda each: each.detail.removeprefix("to ").rpartition(":")[0])
            yield line(Styled(kind, "name"), f"{times(len(alike))} in {', '.join(files)}")
        else:
            yield line(Styled(kind, "name"), f"{times(len(alike))}:")
            yield from nested(map(_change_line, alike))


def trace_lines(trace: Trace | TraceText, _: Any = None) -> Lines:
    if isinstance(trace, TraceText):
        for row in trace.text.splitlines():
            words = row.lstrip(" ")
            yield line(words, depth=(len(row) - len(words)) // 2)
        return
    for name in ("items", "edges", "units", "suspects"):
        rows = as_data(getattr(trace, name))
        yield from under(line(f"{name}:"), (line(fields(row)) for row in rows))


def _change_line(change: Drift) -> Line:
    """A symbol opens with its file, which its place need not repeat."""
    file, is_symbol, rest = change.subject.partition("::")
    subject = rest if is_symbol and file in change.detail else change.subject
    return line(f"{subject}: {change.detail}")


def _orphan_lines(orphans: Iterable[Orphan]) -> Lines:
    for file, own in grouped(orphans, lambda each: each.file).items():
        first, *others = own
        rest = (f", {each.line} {_name(each.symbol)}" for each in others)
        yield line(place(file, first.line), f" {_name(first.symbol)}", *rest)


def _suspect_lines(suspects: Iterable[Suspect]) -> Lines:
    for (uri, current), own in grouped(suspects, lambda s: (s.uri, s.current_r)).items():
        yield warning(f"suspect: {uri} is at r{current}; review each, then raise its pin")
        for each in own:
            pin = f" {_name(each.from_symbol)} pins r{each.pinned_r}"
            yield line(place(each.file, each.line), pin, depth=1)


def _warning_lines(warnings: Iterable[IndexWarning]) -> Lines:
    for code, alike in grouped(warnings, lambda each: each.code).items():
        yield warning(f"{code}{times(len(alike))}:")
        for (file, message), own in grouped(alike, lambda w: (w.file, w.message)).items():
            yield line(*places_line(file, (w.line for w in own)).parts, f" {message}", depth=1)


def _name(symbol: str) -> str:
    return symbol.partition("::")[2] or "the file"
