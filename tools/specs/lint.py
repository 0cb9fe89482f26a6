"""The `lint` toolset. It runs the project's code, so the team server has only `specs`."""

import itertools
from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta

from ...stores.base.page import Page
from ...stores.base.source import Source
from ...stores.base.text import counted
from ...stores.specs.builds import LINT_OPTION, Build
from ...stores.specs.lint.run import Finding
from ...stores.specs.lint.store import Linter
from ..call import Call
from ..declaration import Answer, Arguments, Red, Toolset, tool
from ..text.lines import Lines, Styled, extent, line, place, under
from .text.names import aside, warnings


class Lint(Arguments, frozen=True):
    limit: Annotated[int, Meta(ge=0, le=5000)] = 100


class LintReport(Answer, frozen=True, kw_only=True):
    total: int
    complete: bool
    """False where ecmarkup stopped early, which is the warning whose rule is `fatal`."""
    documents: Sequence[str]
    warnings: Page[Finding]
    hint: str | None = None


def lint_text(answer: LintReport, _: Lint) -> Lines:
    if not answer.total:
        yield line(f"No warnings in {', '.join(answer.documents)}")
    elif len(answer.warnings) < answer.total:
        yield line(extent(answer.warnings, "warning"))
    yield from warnings([answer.hint])
    for (file, clause), group in itertools.groupby(answer.warnings, lambda w: (w.file, w.clause)):
        head = line(place(file), clause and Styled(f" #{clause}", "name"))
        yield from under(head, (line(_position(w), w.message, aside(w.rule)) for w in group))


def _position(finding: Finding) -> Styled | None:
    numbers = ":".join(str(number) for number in (finding.line, finding.column) if number)
    return Styled(f"{numbers} ", "label") if numbers else None


@tool("Lint the project's spec text", text=lint_text)
async def spec_lint(call: Call, arguments: Lint) -> LintReport | Red[LintReport]:
    """Run the project's ecmarkup as its build does, writing nothing. Then saves are followed."""
    linter = _linter(call)
    if not call.page_number:
        linter.retry_if_stopped()
    published, stamp = await linter.current(call.progress)
    call.cite(stamp, published.version)
    report = published.value
    answer = LintReport(
        total=len(report.findings),
        complete=report.is_complete,
        documents=[build.source for build in report.builds],
        warnings=call.page(report.findings, arguments.limit),
        hint=_hint(report.builds),
    )
    if not report.findings:
        return answer
    found = f"{counted(answer.total, 'warning')} from ecmarkup"
    stopped = "" if report.is_complete else ", which stopped early, so there may be more"
    return Red("lint_warnings", f"{found}{stopped}.", answer)


def _hint(builds: Sequence[Build]) -> str | None:
    if builds[0].script is None:
        return f"No script runs ecmarkup's command, so it ran with: {' '.join(builds[0].options)}"
    if lax := [build.source for build in builds if LINT_OPTION not in build.options]:
        which = "" if len(lax) == len(builds) else f" for {', '.join(lax)}"
        return f"No script passes {LINT_OPTION}{which}, so style and variables are not checked."
    return None


def _linter(call: Call) -> Linter:
    return Linter.of(call.runtime, call.session.project(), call.session.env)


async def sources(call: Call) -> list[Source]:
    return [_linter(call)] if call.session.root else []


TOOLSET = Toolset(
    name="lint",
    tools=[spec_lint],
    instructions="After editing this project's ecmarkup, call spec_lint.",
    sources=sources,
)
