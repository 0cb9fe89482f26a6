"""Findings as the hook and the feed tell them."""

from collections.abc import Callable, Hashable, Sequence

from ..base.events import Event
from ..base.problems import Problem, pair
from ..base.text import clip, counted
from .findings import Report
from .wording import shortfalls_text

SUBJECT = "compat"

_LISTED = 20
_LIKENESSES: tuple[Callable[[Problem], Hashable], ...] = (
    lambda problem: (problem.file, problem.code, problem.source),
    lambda problem: (problem.file, problem.code),
)


def problems_of(report: Report) -> list[Problem]:
    return [
        Problem(
            file=use.file,
            line=use.line,
            message=f"{finding.feature} is {shortfalls_text(finding.shortfalls)}",
            code=finding.feature,
            identity=finding.feature,
            source=use.text,
        )
        for finding in report.missing
        for use in finding.uses
    ]


def change_between(
    before: Sequence[Problem], after: Sequence[Problem], *, is_first: bool
) -> Event | None:
    partners = pair(before, after, _LIKENESSES)
    kept = set(partners.values())
    appeared = [it for at, it in enumerate(after) if at not in partners]
    cleared = [it for at, it in enumerate(before) if at not in kept]
    if not appeared and not cleared:
        return None
    counts = [
        f"{counted(len(problems), 'unsupported built-in')} {verb}"
        for problems, verb in (
            (appeared, "found" if is_first else "appeared"),
            (cleared, "cleared"),
        )
        if problems
    ]
    return Event(
        subject=SUBJECT,
        kind="compat_findings_found" if is_first else "compat_findings_changed",
        summary=", ".join(counts) + ("" if is_first else f"; {len(after):,} now"),
        trouble=bool(appeared),
        details={
            "appeared": [_brief(it) for it in appeared[:_LISTED]],
            "cleared": [_brief(it) for it in cleared[:_LISTED]],
            "appeared_total": len(appeared),
            "cleared_total": len(cleared),
            "total": len(after),
        },
        diff=tuple(
            clip(f"{sign} {it.file}:{it.line} {it.message}", 240)
            for sign, problems in (("+", appeared), ("-", cleared))
            for it in problems[:5]
        ),
    )


def _brief(problem: Problem) -> dict[str, object]:
    message = clip(problem.message, 240)
    return {"file": problem.file, "line": problem.line, "feature": problem.code, "message": message}
