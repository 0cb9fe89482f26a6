"""`tcg_diagnostics`: the errors of the whole project, and which of them are new."""

import os
from collections.abc import Sequence
from typing import Annotated

from ...stores.base.files import inside
from ...stores.base.refusal import Refusal
from ...stores.base.text import counted
from ...stores.typescript.gaps import Gap
from ...stores.typescript.model import CheckedProject, Diagnostic
from ...stores.typescript.store import Oracle
from ...stores.typescript.timeline import Difference
from ...stores.typescript.trial import try_patch
from ..call import Call
from ..declaration import Answer, about, tool
from ..text.lines import Line, Lines, Styled, line, warning
from .arguments import Asked, consulting
from .edits import Edit, Text, patch_of
from .errors import Reported, error_lines, reported
from .gaps import GapSentences, as_sentences, caveat_lines, gap_lines
from .paths import file_in_root


class Diagnose(Asked, frozen=True, kw_only=True):
    since: Annotated[str | None, about("An earlier `clock`")] = None
    file: str | None = None
    content: Text | None = None
    edits: tuple[Edit, ...] = ()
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
    complete: bool
    not_checked: GapSentences | None = None
    caveats: Sequence[str] = ()


def diagnosed_text(answer: Diagnosed, asked: Diagnose) -> Lines:
    """Where new errors were asked for, the others are only counted."""
    compared = answer.new_total is not None and not answer.fresh_instance
    shown = [error for error in answer.diagnostics if error.new or not compared]
    yield _headline(answer, asked, shown, compared=compared)
    if answer.fresh_instance:
        yield warning("`since` is not a clock that this daemon knows, so these are all there are.")
    yield from error_lines(shown)
    yield from gap_lines("not checked", answer.not_checked)
    yield from caveat_lines(answer.caveats)


def _headline(answer: Diagnosed, asked: Diagnose, shown: list[Reported], *, compared: bool) -> Line:
    noun = "new error" if compared else "error"
    if shown:
        files = len({error.file for error in shown if error.file})
        spread = f" in {counted(files, 'file')}" if files > 1 else ""
        verdict = Styled(counted(len(shown), noun) + spread, "error")
    else:
        files = sum(project.files for project in answer.projects)
        is_whole = asked.file is None or asked.content is not None
        scope = counted(files, "file") if is_whole else asked.file
        verdict = Styled(f"no {noun}s in {scope}", "good")
    older = answer.total - len(shown)
    return line(
        verdict,
        f", {answer.cleared_total:,} cleared" if answer.cleared_total else None,
        f", {older:,} from before" if older else None,
        Styled(f"; clock {answer.clock}", "dim"),
    )


@tool("Check the whole project", text=diagnosed_text)
async def tcg_diagnostics(call: Call, arguments: Diagnose) -> Diagnosed:
    """The project's errors, as tsc reports them; or those new since `since`, or that saving
    `edits`, or `content` as `file`, would cause anywhere."""
    if arguments.content is not None and (arguments.file is None or arguments.since is not None):
        raise Refusal("invalid_argument", "`content` goes with `file`, and without `since`.")
    if arguments.edits and arguments.since is not None:
        raise Refusal("invalid_argument", "Give `edits` or `since`, not both.")
    file = None if arguments.file is None else file_in_root(call, arguments.file)
    patch = patch_of(call, file, arguments.content, arguments.edits)
    only = file if arguments.content is None else None
    covered = difference = None
    unchecked: list[Gap] = []
    with consulting(call) as oracle:
        checker, project = oracle.checker, _project(oracle, arguments.project)
        if only:
            covered = await oracle.queries.coverage(only, patch.texts, project=project)
            only, project = covered.file, covered.project
            if covered.not_checked:
                unchecked = [Gap("skipped", covered.not_checked, [only], 1)]
        if patch.texts:
            trial = await try_patch(oracle, patch, project=project, report=call.progress)
            verdict, difference = trial.verdict, trial.difference
            unchecked = unchecked if only else trial.unchecked
        else:
            verdict = await checker.check(project=project, report=call.progress)
        clock = call.runtime.feed.clock()
        if arguments.since is not None:
            difference = checker.timeline(project).since(arguments.since)

    unknown = arguments.since is not None and difference is None
    if unknown:
        difference = Difference(verdict.diagnostics, [])
    told = {name for gap in unchecked for name in gap.names}
    others = (gap for gap in verdict.gaps if gap.count > len(told) or not told >= {*gap.names})
    gaps = [*unchecked, *verdict.stops, *(others if only is None else ())]
    errors = reported(
        _of_file(verdict.diagnostics, only), set(difference.appeared) if difference else ()
    )
    return Diagnosed(
        diagnostics=sorted(errors, key=lambda error: not error.new),
        total=len(errors),
        new_total=difference and sum(error.new for error in errors),
        cleared_total=None if unknown else difference and len(_of_file(difference.cleared, only)),
        fresh_instance=unknown,
        clock=clock,
        projects=verdict.projects,
        complete=not gaps,
        not_checked=as_sentences(gaps),
        caveats=covered.caveats if covered else verdict.caveats,
    )


def _project(oracle: Oracle, given: str | None) -> str | None:
    """It may be any in the root's workspace."""
    if given is None:
        return None
    return os.path.relpath(inside(oracle.supervisor.top, given, start=oracle.root), oracle.root)


def _of_file(diagnostics: list[Diagnostic], file: str | None) -> list[Diagnostic]:
    """The errors of a config, and those of no file, bear on every file."""
    return [
        diagnostic
        for diagnostic in diagnostics
        if file in (None, diagnostic.file)
        or not diagnostic.file
        or diagnostic.file.endswith(".json")
    ]
