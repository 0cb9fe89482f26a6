"""What `tcg_refactor` answers, and its text."""

from collections.abc import Iterable, Sequence

from ...stores.base.text import counted
from ...stores.typescript.model import Location
from ...stores.typescript.refactor.model import Mention, Move, Unfixed
from ..declaration import Answer
from ..text.lines import Line, Lines, Styled, block, line, nested, place, under, warning
from .errors import Reported, error_lines
from .gaps import GapSentences, gap_lines

#: Those that may break a program come first.
MENTION_KINDS = ("untyped", "string", "config", "text", "comment", "document")
_QUOTED_KINDS = MENTION_KINDS[:4]
_MOST_QUOTED = 8
_MOST_PLACES = 12


class Changed(Answer, frozen=True, kw_only=True):
    file: str
    lines: list[int]
    diff: str | None = None


class Refactored(Answer, frozen=True, kw_only=True):
    applied: bool
    refusal: str | None = None
    """Why it is not applied, or would not be."""
    renamed: str | None = None
    moved: Move | None = None
    files: list[Changed]
    """Those whose text changes."""
    fixed: Sequence[str] = ()
    unfixed: Sequence[Unfixed] = ()
    checked: bool
    """False where a dry run needed no check: it puts an unused word for another throughout."""
    new_errors: list[Reported]
    cleared_errors: list[Reported]
    conflicts: Sequence[Location] = ()
    mentions: list[Mention]
    mentions_total: int
    complete: bool
    not_searched: GapSentences | None = None
    not_checked: GapSentences | None = None


def refactored_lines(answer: Refactored, *, was_to_apply: bool) -> Lines:
    yield _headline(answer)
    if answer.refusal and not was_to_apply:
        yield warning(f"`apply` would be refused: {answer.refusal}")
    yield from error_lines(answer.new_errors)
    yield from under(warning("the new name is taken at:"), _places(answer.conflicts))
    yield from gap_lines("not searched", answer.not_searched)
    yield from gap_lines("not checked", answer.not_checked)
    for changed in answer.files:
        yield line(place(f"{changed.file}:{','.join(map(str, changed.lines))}"))
        yield from block(changed.diff or "", "code")
    for error in answer.unfixed:
        head = error.message.partition("\n")[0]
        offer = "choose a fix for" if error.fixes else "no fix for"
        yield line(f"{offer} line {error.line}: ", Styled(f"TS{error.code} ", "error"), head)
        yield from (line(Styled(f"{it.id} ", "label"), it.title, depth=1) for it in error.fixes)
    if answer.mentions_total:
        yield line(f"{counted(answer.mentions_total, 'mention')} left untouched:")
        yield from nested(_mention_lines(answer.mentions, answer.mentions_total))


def _headline(answer: Refactored) -> Line:
    if not answer.files and not answer.moved:
        return line("nothing to change")
    files = counted(len(answer.files), "file")
    if answer.moved:
        imports = f", with imports in {files}" if answer.files else ""
        verb, rest = ("move", "moved"), f" to {answer.moved.to}{imports}"
    elif answer.renamed:
        verb, rest = ("rename", "renamed"), f" {answer.renamed} in {files}"
    else:
        verb, rest = ("change", "changed"), f" {files}"
    if answer.new_errors:
        verdict = Styled(counted(len(answer.new_errors), "new error"), "error")
    elif not answer.checked:
        verdict = Styled("the name is unique, so no check was needed", "good")
    else:
        verdict = Styled(
            "no new errors"
            + (" where checked" if answer.not_checked or not answer.complete else ""),
            "good",
        )
    cleared = f", {len(answer.cleared_errors):,} cleared" if answer.cleared_errors else None
    return line(verb[1] if answer.applied else f"would {verb[0]}", rest, "; ", verdict, cleared)


def _mention_lines(mentions: Sequence[Mention], total: int) -> Lines:
    quoted = [it for it in mentions if it.kind in _QUOTED_KINDS][:_MOST_QUOTED]
    placed = [it for it in mentions if it not in quoted][:_MOST_PLACES]
    for mention in quoted:
        label = " (untyped) " if mention.kind == "untyped" else " "
        yield line(place(mention.file, mention.line), label, mention.text)
    yield from _places(placed)
    if more := total - len(quoted) - len(placed):
        yield line(f"and {more:,} more")


def _places(places: Iterable[Location | Mention]) -> Lines:
    numbers: dict[str, set[int]] = {}
    for each in places:
        numbers.setdefault(each.file, set()).add(each.line)
    for file, lines in numbers.items():
        yield line(place(f"{file}:{','.join(map(str, sorted(lines)))}"))
