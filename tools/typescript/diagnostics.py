"""The tools that report errors, of one file and of the whole project."""

from collections.abc import Collection, Sequence
from typing import Annotated

from msgspec.structs import replace

from ...stores.base.files import inside
from ...stores.base.refusal import Refusal
from ...stores.base.text import clip, counted
from ...stores.discipline.enrichment import Fact, ReviewedFinding, review
from ...stores.discipline.project import Project
from ...stores.typescript.facts import Marker
from ...stores.typescript.model import CheckedProject, Diagnostic, Skipped, Verdict
from ...stores.typescript.timeline import Difference, compare, headline, standing
from ..call import Call
from ..declaration import Answer, Red, about, tool
from .arguments import Asked, Content, consulting, file_in_root, overlays_of

_LONGEST_MESSAGE = 2000
_STOPPED = {
    "syntax": "its syntax errors are fixed",
    "options": "its options and global types are put right",
}


class Reported(Answer, frozen=True, kw_only=True):
    file: str | None = None
    line: int
    character: int
    code: int
    category: str
    message: str
    new: bool = False


class Validate(Asked, frozen=True, kw_only=True):
    file: str
    content: Content = None


class Validated(Answer, frozen=True, kw_only=True):
    diagnostics: list[Reported]
    degraded: bool
    """Whether the file was not fully checked."""
    not_checked: str | None = None
    config: str
    config_errors: Sequence[Reported] = ()
    # In a project that has adopted the discipline.
    conform_findings: Sequence[ReviewedFinding] | None = None
    advice: Sequence[str] | None = None
    markers: Sequence[Marker] | None = None
    facts: Sequence[Fact] | None = None


@tool("Check a TypeScript file")
async def tcg_validate(call: Call, arguments: Validate) -> Validated | Red[Validated]:
    """Does this file compile? Pass `content` to check an edit or a new file before saving it."""
    file = file_in_root(call, arguments.file)
    with consulting(call) as oracle:
        found = await oracle.queries.validate(file, overlays_of(file, arguments.content))
    answer = Validated(
        diagnostics=_reported(found.diagnostics),
        degraded=found.not_checked is not None,
        not_checked=found.not_checked and f"Its types were not checked: {found.not_checked}.",
        config=found.config,
        config_errors=_reported(found.config_errors) or (),
    )
    reviewed = await review(Project(call.runtime, call.session), file, arguments.content)
    if reviewed:
        answer = replace(
            answer,
            degraded=answer.degraded or reviewed.degraded,
            conform_findings=reviewed.conform_findings,
            advice=reviewed.advice,
            markers=reviewed.markers,
            facts=reviewed.facts,
        )
    if errors := _errors(found.diagnostics):
        return Red("type_errors", f"{file} has {counted(len(errors), 'error')}.", answer)
    if errors := _errors(found.config_errors):
        message = f"{file} has no error of its own, but tsc fails: {headline(errors[0])}"
        return Red("config_errors", message, answer)
    if reviewed and reviewed.objection:
        return Red("conform_red", reviewed.objection, answer)
    return answer


class Diagnose(Asked, frozen=True, kw_only=True):
    since: Annotated[str | None, about("An earlier `clock`")] = None
    file: str | None = None
    content: Content = None
    project: Annotated[str | None, about("Another tsconfig")] = None


class Diagnosed(Answer, frozen=True, kw_only=True):
    diagnostics: list[Reported]
    total: int
    new_total: int | None = None
    cleared_total: int | None = None
    fresh_instance: bool = False
    """`since` is not a time that this daemon knows, so every error is marked as new."""
    clock: str
    projects: list[CheckedProject]
    not_checked: Sequence[str] = ()


@tool("Check the whole project")
async def tcg_diagnostics(call: Call, arguments: Diagnose) -> Diagnosed:
    """The project's errors, as tsc reports them. `new` marks those since `since`, or those that
    saving `content` as `file` would cause anywhere."""
    if arguments.content is not None and (arguments.file is None or arguments.since is not None):
        raise Refusal("invalid_argument", "`content` goes with `file`, and without `since`.")
    file = None if arguments.file is None else file_in_root(call, arguments.file)
    overlays = overlays_of(file or "", arguments.content)
    project = _project(call, arguments.project)
    covered = None
    with consulting(call) as oracle:
        if file:
            covered = await oracle.queries.coverage(file, overlays, project=project)
            project = covered.project
        verdict = await oracle.checker.check(project=project, report=call.progress)
        clock = call.runtime.feed.clock()
        difference = None
        if overlays:
            saved = verdict.diagnostics
            verdict = await oracle.checker.check(overlays, project=project, report=call.progress)
            difference = compare(saved, standing(verdict, saved))
        elif arguments.since is not None:
            difference = oracle.checker.timeline(project).since(arguments.since)

    unknown = arguments.since is not None and difference is None
    if unknown:
        difference = Difference(verdict.diagnostics, [])
    only = None if overlays else file
    shown = _of_file(verdict.diagnostics, only)
    skipped = verdict.skipped if only is None else []
    if file and covered and covered.not_checked:
        skipped = [Skipped(covered.not_checked, 1, file)]
    reported = _reported(shown, set(difference.appeared) if difference else ())
    return Diagnosed(
        diagnostics=sorted(reported, key=lambda diagnostic: not diagnostic.new),
        total=len(reported),
        new_total=difference and sum(diagnostic.new for diagnostic in reported),
        cleared_total=None if unknown else difference and len(_of_file(difference.cleared, only)),
        fresh_instance=unknown,
        clock=clock,
        projects=verdict.projects,
        not_checked=[*map(_passed_over, skipped[:10]), *_gaps(verdict)] or (),
    )


def _project(call: Call, given: str | None) -> str | None:
    root = call.session.project()
    return None if given is None else inside(root, given).relative_to(root).as_posix()


def _passed_over(files: Skipped) -> str:
    more = f" So it is with {counted(files.count - 1, 'other file')}." if files.count > 1 else ""
    return f"The types of {files.example} were not checked: {files.cause}.{more}"


def _gaps(verdict: Verdict) -> list[str]:
    """What the check did not cover, in sentences."""
    gaps = [
        f"{project.config}: like tsc, it checks no types until {_STOPPED[project.stopped_at]}."
        for project in verdict.projects
        if project.stopped_at
    ]
    if others := verdict.other_projects:
        more = f" and {len(others) - 10} more" if len(others) > 10 else ""
        gaps.append(
            f"{', '.join(others[:10])}{more}: no part of this check. Pass one as `project`."
        )
    return gaps


def _of_file(diagnostics: list[Diagnostic], file: str | None) -> list[Diagnostic]:
    """The errors of a config, and those of no file, bear on every file."""
    return [
        diagnostic
        for diagnostic in diagnostics
        if file in (None, diagnostic.file)
        or not diagnostic.file
        or diagnostic.file.endswith(".json")
    ]


def _errors(diagnostics: list[Diagnostic]) -> list[Diagnostic]:
    return [diagnostic for diagnostic in diagnostics if diagnostic.category == "error"]


def _reported(diagnostics: list[Diagnostic], new: Collection[Diagnostic] = ()) -> list[Reported]:
    return [
        Reported(
            file=diagnostic.file,
            line=diagnostic.line,
            character=diagnostic.character,
            code=diagnostic.code,
            category=diagnostic.category,
            message=clip(diagnostic.message, _LONGEST_MESSAGE),
            new=diagnostic in new,
        )
        for diagnostic in diagnostics
    ]
