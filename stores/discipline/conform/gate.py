"""Checking findings against the baseline, and freezing them into it."""

import posixpath
from collections import Counter

import anyio.to_thread
import msgspec

from ...base.files import inside
from ...base.refusal import Refusal
from ...base.text import counted, nearest, quoted
from ...base.worker import Worker
from ..extraction import unparsed_in
from ..moves import Move, moved_message
from ..project import Project
from ..reports import GateReport, Unparsed, not_checked, still_unparsed, verdict
from .lengths import growth_notices, lengths_now, read_lengths, write_lengths
from .moved import carried_over, moved_files
from .ratchet import (
    DEFAULT_BASELINE,
    file_of,
    judge,
    parse_baseline,
    render_baseline,
    unparsed_entry,
)
from .rules import Finding
from .sarif import REPORT, render_report, write_report
from .survey import ConformSurvey

# A report of more findings than this takes longer to render than a worker takes to start.
_MOST_RENDERED_HERE = 2000


class ConformReport(GateReport, frozen=True, kw_only=True):
    files: int
    baselined: int
    by_rule: dict[str, int]
    sarif: str
    unparsed: list[Unparsed]
    new: list[Finding]
    #: Entries of the baseline that a freeze would drop.
    stale: list[str]
    acknowledged: list[Finding]
    moved: tuple[Move, ...] = ()


class FreezeReport(GateReport, frozen=True, kw_only=True):
    baseline: str
    entries: int
    unparsed: list[Unparsed]
    #: What this freeze accepted for the first time.
    added: list[str]
    dropped: list[str]


async def conform_check(
    project: Project, *, scope: str | None = None, baseline: str = DEFAULT_BASELINE
) -> ConformReport:
    accepted = _read_baseline(project, baseline)
    survey = await project.conform()
    prefix = _prefix(project, survey, scope)
    findings, lengths = survey.findings, read_lengths(project, baseline)
    moves = await anyio.to_thread.run_sync(moved_files, survey, accepted)
    if prefix:
        moves = [move for move in moves if move.new.startswith(prefix)]
        findings = [finding for finding in findings if finding.file.startswith(prefix)]
        accepted = frozenset(entry for entry in accepted if file_of(entry).startswith(prefix))
    await _write_sarif(project, findings)
    return await anyio.to_thread.run_sync(
        _checked, survey, prefix, findings, accepted, moves, lengths
    )


async def conform_freeze(
    project: Project, *, baseline: str = DEFAULT_BASELINE, accept_unparsed: bool = False
) -> FreezeReport:
    """A file that does not parse is usually half typed, so it is accepted only on request."""
    async with project.lock():
        accepted = _read_baseline(project, baseline)
        survey = await project.conform()
        entries, report = await anyio.to_thread.run_sync(
            _frozen, survey, accepted, project.relative(baseline), accept_unparsed
        )
        recorded = read_lengths(project, baseline)
        project.write(baseline, render_baseline(entries))
        unread = {file_of(entry) for entry in entries} - survey.facts.keys()
        kept = {file: lines for file, lines in recorded.items() if file in unread}
        write_lengths(project, baseline, kept | lengths_now(survey, entries))
    return report


async def carry_moved_findings(project: Project) -> list[Move]:
    async with project.lock():
        accepted = _read_baseline(project, DEFAULT_BASELINE)
        survey = await project.conform()
        if moves := moved_files(survey, accepted):
            paths = {move.old: move.new for move in moves}
            recorded = read_lengths(project, DEFAULT_BASELINE).items()
            project.write(DEFAULT_BASELINE, render_baseline(carried_over(survey, accepted, moves)))
            write_lengths(project, DEFAULT_BASELINE, {paths.get(f, f): n for f, n in recorded})
    return moves


def _checked(
    survey: ConformSurvey,
    prefix: str,
    findings: list[Finding],
    accepted: frozenset[str],
    moves: list[Move],
    lengths: dict[str, int],
) -> ConformReport:
    facts = {path: each for path, each in survey.facts.items() if path.startswith(prefix)}
    judged, broken = judge(findings, accepted), unparsed_in(facts)
    unparsed = [each for each in broken if unparsed_entry(each.file) not in accepted]
    carried = [each for each in broken if unparsed_entry(each.file) in accepted]
    new = f"{counted(len(judged.new), 'new finding')}: fix each as its message says."
    if moves:
        new = f"{counted(len(judged.new), 'new finding')}.{moved_message(moves)}"
    growth = growth_notices(lengths_now(survey, accepted), lengths)
    parsed = counted(len(facts) - len(broken), "file")
    outcome = verdict(
        {
            "new_findings": new if judged.new else None,
            "unparsed_files": not_checked(unparsed),
            "no_sources": survey.no_sources,
        },
        f"No new finding in {parsed}; {len(judged.baselined):,} baselined.",
    )
    return ConformReport(
        ok=outcome.ok,
        reason=outcome.reason,
        message=outcome.message,
        notices=(*survey.notices, *map(still_unparsed, carried), *growth),
        files=len(facts),
        baselined=len(judged.baselined),
        by_rule=Counter(finding.rule for finding in findings),
        sarif=REPORT,
        unparsed=unparsed,
        new=judged.new,
        stale=[entry for entry in judged.stale if survey.disproves(entry)],
        acknowledged=judged.acknowledged,
        moved=tuple(moves),
    )


def _frozen(
    survey: ConformSurvey, accepted: frozenset[str], baseline: str, accept_unparsed: bool
) -> tuple[set[str], FreezeReport]:
    broken = {unparsed_entry(each.file): each for each in unparsed_in(survey.facts)}
    waiting = [entry for entry in broken if entry not in accepted]
    admitted, unparsed = (waiting, []) if accept_unparsed else ([], [broken[e] for e in waiting])
    unknown = {each.file for each in unparsed}
    live = [f for f in survey.findings if f.justification is None and f.file not in unknown]
    judged = judge(live, accepted)
    dropped = [entry for entry in judged.stale if survey.disproves(entry)]
    entries = {*(f.fingerprint for f in live), *admitted, *set(judged.stale).difference(dropped)}
    added = [*(finding.fingerprint for finding in judged.new), *admitted]
    return entries, FreezeReport(
        ok=True,
        message=f"The baseline accepts {counted(len(entries), 'finding')}: "
        f"{len(added):,} added, {len(dropped):,} dropped.",
        notices=(*survey.notices, *filter(None, [not_checked(unparsed), survey.no_sources])),
        baseline=baseline,
        entries=len(entries),
        unparsed=unparsed,
        added=added,
        dropped=dropped,
    )


def _read_baseline(project: Project, path: str) -> frozenset[str]:
    data = project.read(path)
    return frozenset() if data is None else parse_baseline(path, data)


async def _write_sarif(project: Project, findings: list[Finding]) -> None:
    """With no lock: the report depends on no earlier one, and a check must not wait for a test."""
    if len(findings) <= _MOST_RENDERED_HERE:
        report = await anyio.to_thread.run_sync(render_report, findings)
        project.write(REPORT, report, durable=False)
    else:
        worker, path = Worker(project.session.settings.home), inside(project.root, REPORT)
        await worker.run(write_report, path, msgspec.msgpack.encode(findings))


def _prefix(project: Project, survey: ConformSurvey, scope: str | None) -> str:
    if not scope or (prefix := project.relative(scope)) == ".":
        return ""
    prefix += "/" if scope.endswith("/") else ""
    if not any(path.startswith(prefix) for path in survey.by_file):
        folders = {posixpath.dirname(path) for path in survey.by_file}
        message = f"No checked file has a path that starts with {quoted(scope)}."
        raise Refusal("empty_scope", message, suggestions=nearest(prefix, sorted(folders)))
    return prefix
