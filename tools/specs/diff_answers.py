"""The answers of `spec_diff`, and their text."""

from typing import Annotated, get_args

from msgspec import Meta, field

from ...stores.base.page import Page
from ...stores.base.text import counted
from ...stores.specs.diff.align import Change
from ...stores.specs.diff.compare import Status
from ...stores.specs.diff.listing import Group
from ...stores.specs.ecmarkup.steps import every_step
from ...stores.specs.model import Clause, Content
from ..declaration import Answer, Arguments, about
from ..text.lines import Line, Lines, Part, Styled, extent, line, nested, under
from .text.changes import change_lines
from .text.names import aside, identified, short_title

#: A listing of no more changed clauses than this has their changed text too.
MOST_SPELT_OUT = 12
#: Beside added or removed clauses, the text form spells out no more characters of changes.
_LONGEST_UNASKED = 400
FOR_THE_TEXT = "Pass one as `id` for its changed text."
OWN_TEXT_ONLY = "This is its own text only. Pass it as `under` for its subclauses."


class Diff(Arguments, frozen=True):
    id: str | None = None
    spec: str = "262"
    from_: Annotated[str | None, about("Edition (latest), commit or HEAD")] = field(
        default=None, name="from"
    )
    to: Annotated[str | None, about("Edition (main), commit or local")] = None
    under: Annotated[str | None, about("A section")] = None
    limit: Annotated[int, Meta(ge=0, le=5000)] = 200


class ClauseSide(Answer, frozen=True):
    id: str
    number: str
    title: str
    signature: str = field(name="signatureRaw")
    step_count: int
    note_count: int


class ClauseDiff(Answer, frozen=True, kw_only=True):
    id: str
    from_: str = field(name="from")
    to: str
    same: bool
    status: Status
    renamed_from: str | None = None
    merged_into: str | None = None
    from_summary: ClauseSide | None = None
    to_summary: ClauseSide | None = None
    diffs: tuple[Change, ...] = ()
    drift: tuple[Change, ...] = ()
    """From a proposal's unmarked copy (`before`) to the spec (`after`)."""
    left_out: int = 0
    """How many of the spec's passages a proposal does not quote."""
    landed: bool = False
    """Whether the spec already reads as the proposal would have it."""
    hint: str | None = None


class ChangedClause(Answer, frozen=True):
    id: str
    number: str
    title: str
    renamed_from: str | None = None
    merged_into: str | None = None
    diffs: tuple[Change, ...] = ()
    drift: tuple[Change, ...] = ()
    landed: bool = False


class ChangedClauses(Answer, frozen=True, kw_only=True):
    """A clause whose id and text both changed is in `renamed` and in `modified`."""

    from_: str = field(name="from")
    to: str
    under: str | None = None
    same: bool
    totals: dict[Group, int]
    added: Page[ChangedClause]
    removed: Page[ChangedClause]
    renamed: Page[ChangedClause]
    modified: Page[ChangedClause]
    drifted: Page[ChangedClause] | None = None
    """A proposal's clauses whose unmarked text is not the spec's."""
    hint: str | None = None


def diff_text(answer: ClauseDiff | ChangedClauses, _: Diff) -> Lines:
    return _clause_text(answer) if isinstance(answer, ClauseDiff) else _listing_text(answer)


def _clause_text(answer: ClauseDiff) -> Lines:
    before, side = answer.from_summary, answer.to_summary or answer.from_summary
    assert side is not None
    was = [before.number] if before and before.number != side.number else []
    was += [f"#{answer.renamed_from}"] if answer.renamed_from else []
    verdict = f"{answer.status} from {answer.from_} to {answer.to}"
    if answer.drift and not answer.diffs:
        verdict = f"{answer.to} marks no change"
    yield line(
        *identified(side),
        ": ",
        Styled(verdict, "heading"),
        aside(
            f"was {' '.join(was)}" if was else None,
            _merger(answer.merged_into),
            f"already in {answer.from_}" if answer.landed else None,
        ),
    )
    yield from change_lines(answer.diffs)
    yield from under(_drift_heading("Drift", answer.from_), change_lines(answer.drift))
    if answer.left_out:
        yield line(
            Styled(f"Not quoted, so not compared: {counted(answer.left_out, 'passage')}", "dim")
        )
    if answer.hint:
        yield line(Styled(answer.hint, "dim"))


def _listing_text(answer: ChangedClauses) -> Lines:
    counts = ", ".join(f"{total:,} {group}" for group, total in answer.totals.items() if total)
    within = f" under #{answer.under}" if answer.under else ""
    yield line(f"From {answer.from_} to {answer.to}{within}: {counts or 'no changes'}")
    changes = {("modified", row.id): list(change_lines(row.diffs)) for row in answer.modified}
    changes |= {("drifted", row.id): list(change_lines(row.drift)) for row in answer.drifted or ()}
    size = sum(len(each.plain) for lines in changes.values() for each in lines)
    if (answer.totals["added"] or answer.totals["removed"]) and size > _LONGEST_UNASKED:
        changes = {}
        if answer.hint is None or FOR_THE_TEXT not in answer.hint:
            yield line(Styled(FOR_THE_TEXT, "dim"))
    if answer.hint:
        yield line(Styled(answer.hint, "dim"))
    pages = (answer.added, answer.removed, answer.renamed, answer.modified, answer.drifted)
    for group, page in zip(get_args(Group), pages, strict=True):
        if not page:
            continue
        shown = extent(page, "clause") if len(page) < page.total else None
        if group == "drifted":
            yield _drift_heading("Drifted", answer.from_, shown)
        else:
            yield line(Styled(group.title(), "heading"), aside(shown), ":")
        for row in page:
            was = f"was #{row.renamed_from}" if group == "renamed" else None
            landed = f"already in {answer.from_}" if row.landed else None
            yield line(*_name(row, group), aside(was, _merger(row.merged_into), landed), depth=1)
            yield from nested(nested(changes.get((group, row.id), ())))


def _drift_heading(label: str, spec: str, shown: str | None = None) -> Line:
    return line(Styled(label, "heading"), f", from its unmarked copy to {spec}", aside(shown), ":")


def _name(row: ChangedClause, group: Group) -> list[Part | None]:
    """The number of a removed clause is another's now."""
    if group in ("removed", "renamed"):
        return [Styled(short_title(row.title), "name"), Styled(f" #{row.id}", "dim")]
    return identified(row)


def _merger(heir: str | None) -> str | None:
    return f"merged into #{heir}" if heir else None


def side_of(clause: Clause, content: Content) -> ClauseSide:
    return ClauseSide(
        id=clause.id,
        number=clause.number,
        title=clause.title,
        signature=content.signature,
        step_count=sum(1 for one in content.algorithms for _ in every_step(one.steps)),
        note_count=len(content.notes),
    )
