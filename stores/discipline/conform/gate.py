"""Checking findings against the baseline, and freezing them into it."""

import posixpath
from collections import Counter

import anyio.to_thread

from ...base.refusal import Refusal
from ...base.text import counted, nearest, quoted
from ..extraction import unparsed_in
from ..project import Project
from ..reports import Report, Unparsed, not_checked, verdict
from .ratchet import DEFAULT_BASELINE, file_of, judge, parse_baseline, render_baseline
from .rules import Finding
from .sarif import REPORT, render_report
from .survey import ConformSurvey


class ConformReport(Report, frozen=True, kw_only=True):
    files: int
    baselined: int
    by_rule: dict[str, int]
    sarif: str
    unparsed: list[Unparsed]
    new: list[Finding]
    #: Entries of the baseline that a freeze would drop.
    stale: list[str]
    acknowledged: list[Finding]


class FreezeReport(Report, frozen=True, kw_only=True):
    baseline: str
    entries: int
    unparsed: list[Unparsed]
    #: What this freeze accepted for the first time.
    added: list[str]
    dropped: list[str]


async def conform_check(
    project: Project, *, scope: str | None = None, baseline: str = DEFAULT_BASELINE
) -> ConformReport:
    accepted = read_baseline(project, baseline)
    survey = await project.conform()
    prefix = _prefix(project, survey, scope)
    facts = {path: each for path, each in survey.facts.items() if path.startswith(prefix)}
    findings = [finding for finding in survey.findings if finding.file.startswith(prefix)]
    in_scope = frozenset(entry for entry in accepted if file_of(entry).startswith(prefix))
    judged, sarif = await anyio.to_thread.run_sync(
        lambda: (judge(findings, in_scope), render_report(findings))
    )
    async with project.lock():
        project.write(REPORT, sarif, durable=False)

    unparsed = unparsed_in(facts)
    unknown = {each.file for each in unparsed}
    new = f"{counted(len(judged.new), 'new finding')}: fix each as its message says."
    outcome = verdict(
        {"new_findings": new if judged.new else None, "unparsed_files": not_checked(unparsed)},
        f"No new finding in {counted(len(facts), 'file')}; {len(judged.baselined):,} baselined.",
    )
    return ConformReport(
        ok=outcome.ok,
        reason=outcome.reason,
        message=outcome.message,
        notices=survey.notices,
        files=len(facts),
        baselined=len(judged.baselined),
        by_rule=Counter(finding.rule for finding in findings),
        sarif=REPORT,
        unparsed=unparsed,
        new=judged.new,
        stale=[entry for entry in judged.stale if file_of(entry) not in unknown],
        acknowledged=judged.acknowledged,
    )


async def conform_freeze(project: Project, *, baseline: str = DEFAULT_BASELINE) -> FreezeReport:
    async with project.lock():
        accepted = read_baseline(project, baseline)
        survey = await project.conform()
        unparsed = unparsed_in(survey.facts)
        unknown = {each.file for each in unparsed}
        live = [f for f in survey.findings if f.justification is None and f.file not in unknown]
        kept = frozenset(entry for entry in accepted if file_of(entry) in unknown)
        entries = kept.union(finding.fingerprint for finding in live)
        project.write(baseline, render_baseline(entries))
    judged = judge(live, accepted - kept)
    notices = [*survey.notices, *filter(None, [not_checked(unparsed)])]
    return FreezeReport(
        ok=True,
        message=f"The baseline accepts {counted(len(entries), 'finding')}: "
        f"{len(judged.new):,} added, {len(judged.stale):,} dropped.",
        notices=tuple(notices),
        baseline=project.relative(baseline),
        entries=len(entries),
        unparsed=unparsed,
        added=[finding.fingerprint for finding in judged.new],
        dropped=judged.stale,
    )


def read_baseline(project: Project, path: str = DEFAULT_BASELINE) -> frozenset[str]:
    data = project.read(path)
    return frozenset() if data is None else parse_baseline(path, data)


def _prefix(project: Project, survey: ConformSurvey, scope: str | None) -> str:
    if not scope or (prefix := project.relative(scope)) == ".":
        return ""
    prefix += "/" if scope.endswith("/") else ""
    if not any(path.startswith(prefix) for path in survey.by_file):
        folders = {posixpath.dirname(path) for path in survey.by_file}
        message = f"No checked file has a path that starts with {quoted(scope)}."
        raise Refusal("empty_scope", message, suggestions=nearest(prefix, sorted(folders)))
    return prefix
