"""Findings by rule and file, with each reason and remedy said once."""

from collections import Counter
from collections.abc import Sequence

from ....stores.base.grouping import grouped
from ....stores.base.text import counted
from ....stores.discipline.conform.gate import ConformReport, FreezeReport
from ....stores.discipline.conform.ratchet import file_of, rule_of
from ....stores.discipline.conform.rules import Finding
from ....stores.discipline.moves import Move
from ...text.lines import Lines, Styled, line, nested, place, under
from .phrases import places_line, times, unparsed_lines


def check_lines(report: ConformReport) -> Lines:
    yield from move_lines(report.moved)
    # Where all of a file's findings came with it, there is nothing to look at.
    counts = Counter(finding.file for finding in report.new)
    settled = {move.new for move in report.moved if move.count >= counts[move.new]}
    yield from finding_lines([each for each in report.new if each.file not in settled])
    left = {move.old for move in report.moved}
    stale = [entry for entry in report.stale if file_of(entry) not in left]
    yield from unparsed_lines(report.unparsed)
    mended = f"{counted(len(stale), 'baselined finding')} mended; conform_freeze drops:"
    yield from under(line(mended), entry_lines(stale))
    if report.acknowledged:
        count = counted(len(report.acknowledged), "suppression")
        yield line(f"{count} with a reason, listed in ", place(report.sarif))


def freeze_lines(report: FreezeReport) -> Lines:
    yield from under(line("added:"), entry_lines(report.added))
    yield from under(line("dropped:"), entry_lines(report.dropped))
    yield from unparsed_lines(report.unparsed)


def move_lines(moves: Sequence[Move]) -> Lines:
    rows = (line(f"{move.old} to ", place(move.new), times(move.count)) for move in moves)
    return under(line("moved:"), rows)


def finding_lines(findings: Sequence[Finding]) -> Lines:
    for (rule, fix), alike in grouped(findings, lambda each: (each.rule, each.fix)).items():
        name, count = Styled(rule, "name"), times(len(alike))
        if len({each.why for each in alike}) > 1:
            yield line(name, f": {fix}{count}")
            yield from (line(place(f.file, f.line), f" {f.why}", depth=1) for f in alike)
            continue
        yield line(name, f": {alike[0].why}; {fix}{count}")
        by_file = grouped(alike, lambda each: each.file)
        yield from nested(places_line(file, (f.line for f in own)) for file, own in by_file.items())


def entry_lines(entries: Sequence[str]) -> Lines:
    """A baseline counts the findings of each file, so their positions are left out."""
    for rule, of_rule in grouped(entries, rule_of).items():
        files = (f"{file}{times(len(own))}" for file, own in grouped(of_rule, file_of).items())
        yield line(Styled(rule, "name"), f": {', '.join(files)}")
