"""Checking the committed index and the orphans, and writing the index."""

import functools

from ...base.refusal import Refusal
from ...base.text import counted
from ..formats import pretty_json
from ..moves import moved_message
from ..policy import SPECMAP_POLICY
from ..project import Project
from ..reports import GateReport, GateVerdict, Unparsed, not_checked, verdict
from .citations import Orphan
from .documents import passage_of
from .drift import Drift
from .model import INDEX, IndexWarning, Suspect
from .moved import moved_files
from .survey import SpecmapSurvey
from .trace import Trace, TraceForm, TraceText, explain

_REWRITE = "Run specmap_write (`groundwire ts specmap`), review the change and commit it."


class SpecmapReport(GateReport, frozen=True, kw_only=True):
    counts: dict[str, int]
    unparsed: list[Unparsed]
    orphans: list[Orphan]
    drift: list[Drift]
    suspects: list[Suspect]
    warnings: list[IndexWarning]


async def specmap_check(project: Project, *, orphans_only: bool = False) -> SpecmapReport:
    survey = await project.specmap()
    faults: dict[str, str | None] = {
        "no_sources": survey.no_sources,
        "unparsed_files": not_checked(survey.unparsed),
    }
    if orphans_only:
        return _report(survey, verdict(faults | _orphans(survey), _no_orphan(survey)), [])
    if survey.unusable:
        faults[survey.unusable.reason] = f"{survey.unusable.message} {_REWRITE}"
    if survey.drift:
        faults["index_out_of_date"] = f"{INDEX} is out of date. {_REWRITE}"
    outcome = verdict(faults | _orphans(survey), f"{INDEX} is current. {_no_orphan(survey)}")
    return _report(survey, outcome, survey.drift)


async def specmap_write(project: Project) -> SpecmapReport:
    async with project.lock():
        survey = await project.specmap()
        unchecked = not_checked(survey.unparsed)
        if unchecked and survey.unusable and survey.unusable.reason == "index_unreadable":
            message = f"{unchecked} {INDEX} is damaged too, so what it says of them would be lost."
            raise Refusal("unparsed_files", message)
        if survey.overlooked:
            message = (
                f"No source file lies under `scan_roots`, so {INDEX} would lose every edge, "
                f"such as those of {survey.overlooked}. "
                f"Correct {SPECMAP_POLICY}, or delete the index."
            )
            raise Refusal("no_sources", message)
        project.write(INDEX, pretty_json(survey.index))
    remarks = filter(
        None, (f"Wrote {INDEX}.", survey.no_sources, unchecked, *_orphans(survey).values())
    )
    return _report(survey, GateVerdict(None, " ".join(remarks)), survey.drift)


async def trace(project: Project, target: str, form: TraceForm) -> Trace | TraceText:
    survey = await project.specmap()
    if unchecked := not_checked(survey.unparsed):
        project.stamp = project.stamp.despite(Refusal("unparsed_files", unchecked))
    passage = functools.partial(passage_of, project.root)
    return explain(survey.index, survey.external, target, form, passage)


def _orphans(survey: SpecmapSurvey) -> dict[str, str | None]:
    message = (
        f"{counted(len(survey.orphans), 'orphan')}: tag each export `@implements spec://…`, "
        "or its file `@scope spec://…`."
    )
    return {"orphans": message + moved_message(moved_files(survey)) if survey.orphans else None}


def _paid(survey: SpecmapSurvey) -> list[str]:
    moved = {move.old for move in moved_files(survey)}
    paid = [symbol for symbol in survey.paid if symbol.partition("::")[0] not in moved]
    owes = "owes nothing now: remove it" if len(paid) == 1 else "owe nothing now: remove them"
    return [f"{', '.join(paid)} {owes} from `dispositioned`."] if paid else []


def _no_orphan(survey: SpecmapSurvey) -> str:
    if not survey.checks_orphans:
        return "Orphans were not checked."
    return f"No export is an orphan in {counted(len(survey.facts), 'file')}."


def _report(survey: SpecmapSurvey, outcome: GateVerdict, drift: list[Drift]) -> SpecmapReport:
    index = survey.index
    lists = ("spec_units", "code_items", "edges", "suspects", "warnings")
    counts = {name: len(getattr(index, name)) for name in lists}
    return SpecmapReport(
        ok=outcome.ok,
        reason=outcome.reason,
        message=outcome.message,
        notices=(*survey.notices, *_paid(survey)),
        counts=counts
        | {"orphans": len(survey.orphans), "dispositioned": len(survey.dispositioned)},
        unparsed=survey.unparsed,
        orphans=survey.orphans,
        drift=drift,
        suspects=index.suspects,
        warnings=index.warnings,
    )
