"""`tcg_validate`: one file's errors, with the discipline's findings where that is adopted."""

from collections.abc import Sequence

from msgspec.structs import replace

from ...stores.base.refusal import Refusal
from ...stores.base.text import counted
from ...stores.discipline.enrichment import Fact, ReviewedFinding, review
from ...stores.discipline.project import Project
from ...stores.typescript.facts import Marker
from ...stores.typescript.model import Diagnostic
from ...stores.typescript.patch import Patch
from ...stores.typescript.store import Oracle
from ...stores.typescript.timeline import compare, headline
from ..call import Call
from ..declaration import Answer, Red, tool
from ..text.lines import Lines, Styled, line, place, warning
from .arguments import Asked, consulting
from .edits import Edits, Text, patch_of
from .errors import Reported, error_lines, reported
from .gaps import caveat_lines
from .paths import file_in_root


class Validate(Asked, frozen=True, kw_only=True):
    file: str
    content: Text | None = None
    edits: Edits = ()


class Validated(Answer, frozen=True, kw_only=True):
    diagnostics: list[Reported]
    new_total: int | None = None
    """How many of them `edits` would cause."""
    degraded: bool
    """Whether the file was not fully checked."""
    not_checked: str | None = None
    caveats: Sequence[str] = ()
    config: str
    config_errors: Sequence[Reported] = ()
    # In a project that has adopted the discipline.
    conform_findings: Sequence[ReviewedFinding] | None = None
    advice: Sequence[str] | None = None
    markers: Sequence[Marker] | None = None
    facts: Sequence[Fact] | None = None


def validated_text(answer: Validated, asked: Validate) -> Lines:
    if not answer.diagnostics and not answer.config_errors:
        verdict = "no syntax errors" if answer.not_checked else "no errors"
        under = None if answer.config == "tsconfig.json" else f" under {answer.config}"
        yield line(Styled(verdict, "good"), under)
    shown = [error for error in answer.diagnostics if error.new or answer.new_total is None]
    if older := len(answer.diagnostics) - len(shown):
        yield line(f"{len(shown):,} new, {older:,} from before")
    yield from error_lines(shown, asked.file)
    yield from error_lines(answer.config_errors)
    if answer.not_checked:
        yield warning(answer.not_checked)
    yield from caveat_lines(answer.caveats)
    findings = answer.conform_findings or ()
    new = [each for each in findings if not (each.baselined or each.acknowledged)]
    for each in new:
        yield line(place(asked.file, each.line), " ", Styled(each.rule, "error"), " ", each.message)
    if accepted := len(findings) - len(new):
        yield line(f"{counted(accepted, 'conform finding')} baselined or acknowledged")
    yield from (line("advice: ", advice) for advice in answer.advice or ())


@tool("Check a TypeScript file", text=validated_text)
async def tcg_validate(call: Call, arguments: Validate) -> Validated | Red[Validated]:
    """One file's errors. Pass its unsaved `content`, or `edits`, to check before saving."""
    file = file_in_root(call, arguments.file)
    patch = patch_of(call, file, arguments.content, arguments.edits)
    with consulting(call) as oracle:
        found = await oracle.queries.validate(file, patch.texts, call.remember)
        new = await _caused(oracle, patch, file, found.diagnostics) if arguments.edits else None
    answer = Validated(
        diagnostics=reported(found.diagnostics, set(new or ())),
        new_total=None if new is None else len(new),
        degraded=found.not_checked is not None,
        not_checked=found.not_checked and f"Its types were not checked: {found.not_checked}.",
        caveats=found.caveats,
        config=found.config,
        config_errors=reported(found.config_errors) or (),
    )
    reviewed = await review(Project(call.runtime, call.session), file, patch.texts.get(file))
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


async def _caused(
    oracle: Oracle, patch: Patch, file: str, errors: list[Diagnostic]
) -> list[Diagnostic]:
    """Those of a file's errors that it does not have as it is saved."""
    if not errors:
        return []
    try:
        saved = await oracle.queries.validate(patch.origins.get(file, file))
    except Refusal as refusal:
        if refusal.reason not in ("no_such_file", "not_checked", "no_tsconfig"):
            raise
        return errors
    return compare(saved.diagnostics, errors).appeared


def _errors(diagnostics: list[Diagnostic]) -> list[Diagnostic]:
    return [diagnostic for diagnostic in diagnostics if diagnostic.category == "error"]
