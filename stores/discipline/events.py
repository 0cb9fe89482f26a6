"""What a reload changed, as an event for the feed."""

from collections.abc import Sequence

from ..base.events import Event
from ..base.text import clip, counted
from .conform.ratchet import judge
from .conform.survey import ConformSurvey
from .extraction import unparsed_in
from .reports import Unparsed
from .specmap.drift import drift_between
from .specmap.survey import SpecmapSurvey

SUBJECT = "discipline"

_SHOWN = 10


def conform_change(old: ConformSurvey, new: ConformSurvey) -> Event | None:
    """A finding that only moved is no news."""
    if broken := _stopped_parsing(unparsed_in(old.facts), unparsed_in(new.facts)):
        return broken
    files = old.by_file.keys() | new.by_file.keys()
    changed = [file for file in files if old.by_file.get(file) != new.by_file.get(file)]
    before, after = (
        [finding for file in changed for finding in survey.by_file.get(file, ())]
        for survey in (old, new)
    )
    judged = judge(after, frozenset(f.fingerprint for f in before if f.justification is None))
    appeared = [f"{finding.file}:{finding.line} {finding.rule}" for finding in judged.new]
    return _event("findings_changed", "conform finding", appeared, judged.stale, "conform_check")


def specmap_change(old: SpecmapSurvey, new: SpecmapSurvey) -> Event | None:
    before, after = ({orphan.symbol for orphan in survey.orphans} for survey in (old, new))
    if orphans := _event(
        "orphans_changed", "orphan", sorted(after - before), sorted(before - after), "specmap_check"
    ):
        return orphans
    drift = [
        each for each in drift_between(old.index, new.index) if "moved" not in each.kind.split("-")
    ]
    if not drift:
        return None
    summary = clip(f"{counted(len(drift), 'change')}: {drift[0].kind} {drift[0].subject}", 200)
    return Event(
        subject=SUBJECT,
        kind="specmap_changed",
        summary=summary + ("; specmap_check has the rest" if len(drift) > 1 else ""),
        details={"drift": drift[:_SHOWN], "drift_total": len(drift)},
    )


def _stopped_parsing(old: list[Unparsed], new: list[Unparsed]) -> Event | None:
    known = {each.file for each in old}
    broken = next((each for each in new if each.file not in known), None)
    if broken is None:
        return None
    summary = clip(f"{broken.file}:{broken.line} stopped parsing: {broken.message}", 300)
    return Event(subject=SUBJECT, kind="stopped_parsing", summary=summary, trouble=True)


def _event(
    kind: str, noun: str, appeared: Sequence[str], cleared: Sequence[str], tool: str
) -> Event | None:
    if not appeared and not cleared:
        return None
    added, removed = ([clip(line, 200) for line in lines[:_SHOWN]] for lines in (appeared, cleared))
    rest = f"; {tool} has the rest" if max(len(appeared), len(cleared)) > _SHOWN else ""
    return Event(
        subject=SUBJECT,
        kind=kind,
        summary=f"{counted(len(appeared), noun)} appeared, {len(cleared):,} cleared{rest}",
        trouble=bool(appeared),
        details={
            "appeared": added,
            "appeared_total": len(appeared),
            "cleared": removed,
            "cleared_total": len(cleared),
        },
        diff=(*(f"+ {line}" for line in added), *(f"- {line}" for line in removed)),
    )
