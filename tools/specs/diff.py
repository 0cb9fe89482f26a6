"""`spec_diff`: how one clause changed, or which clauses did."""

from typing import Annotated

from msgspec import Meta, field

from ...stores.base.page import Page
from ...stores.base.refusal import Refusal
from ...stores.specs.diff.align import Change
from ...stores.specs.diff.compare import Comparison, Status
from ...stores.specs.diff.listing import Group, grouped
from ...stores.specs.ecmarkup.steps import every_step
from ...stores.specs.editions.edition import Edition
from ...stores.specs.editions.names import named_by_url
from ...stores.specs.model import Clause, Content
from ..call import Call
from ..declaration import Answer, Arguments, about, tool
from ..text.lines import Lines, Part, Styled, extent, line, nested
from .editions import open_edition
from .text.changes import change_lines
from .text.names import aside, identified, short_title

#: A listing of no more changed clauses than this has their changed text too.
_MOST_SPELT_OUT = 12
#: Beside added or removed clauses, the text form spells out no more characters of changes.
_LONGEST_UNASKED = 400
_FOR_THE_TEXT = "Pass one as `id` for its changed text."


class Diff(Arguments, frozen=True):
    id: str | None = None
    spec: str = "262"
    from_: Annotated[str, about("Edition (latest), commit or HEAD")] = field(
        default="latest", name="from"
    )
    to: Annotated[str, about("Edition (main), commit or local")] = "main"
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
    hint: str | None = None


class ChangedClause(Answer, frozen=True):
    id: str
    number: str
    title: str
    renamed_from: str | None = None
    merged_into: str | None = None
    diffs: tuple[Change, ...] = ()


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
    hint: str | None = None


def diff_text(answer: ClauseDiff | ChangedClauses, _: Diff) -> Lines:
    return _clause_text(answer) if isinstance(answer, ClauseDiff) else _listing_text(answer)


def _clause_text(answer: ClauseDiff) -> Lines:
    before, side = answer.from_summary, answer.to_summary or answer.from_summary
    assert side is not None
    was = [before.number] if before and before.number != side.number else []
    was += [f"#{answer.renamed_from}"] if answer.renamed_from else []
    yield line(
        *identified(side),
        ": ",
        Styled(f"{answer.status} from {answer.from_} to {answer.to}", "heading"),
        aside(f"was {' '.join(was)}" if was else None, _merger(answer.merged_into)),
    )
    yield from change_lines(answer.diffs)
    if answer.hint:
        yield line(Styled(answer.hint, "dim"))


def _listing_text(answer: ChangedClauses) -> Lines:
    counts = ", ".join(f"{total:,} {group}" for group, total in answer.totals.items() if total)
    within = f" under #{answer.under}" if answer.under else ""
    yield line(f"From {answer.from_} to {answer.to}{within}: {counts or 'no changes'}")
    changes = {row.id: list(change_lines(row.diffs)) for row in answer.modified}
    size = sum(len(each.plain) for lines in changes.values() for each in lines)
    if (answer.totals["added"] or answer.totals["removed"]) and size > _LONGEST_UNASKED:
        changes = {}
        yield line(Styled(_FOR_THE_TEXT, "dim"))
    if answer.hint:
        yield line(Styled(answer.hint, "dim"))
    pages = (answer.added, answer.removed, answer.renamed, answer.modified)
    for group, page in zip(answer.totals, pages, strict=True):
        if not page:
            continue
        shown = extent(page, "clause") if len(page) < page.total else None
        yield line(Styled(group.title(), "heading"), aside(shown), ":")
        for row in page:
            was = f"was #{row.renamed_from}" if group == "renamed" else None
            yield line(*_name(row, group), aside(was, _merger(row.merged_into)), depth=1)
            if group == "modified":
                yield from nested(nested(changes.get(row.id, ())))


def _name(row: ChangedClause, group: Group) -> list[Part | None]:
    """The number of a removed clause is another's now."""
    if group in ("removed", "renamed"):
        return [Styled(short_title(row.title), "name"), Styled(f" #{row.id}", "dim")]
    return identified(row)


def _merger(heir: str | None) -> str | None:
    return f"merged into #{heir}" if heir else None


@tool("Compare two editions", text=diff_text)
async def spec_diff(call: Call, arguments: Diff) -> ClauseDiff | ChangedClauses:
    """How a clause changed, or without `id` which clauses did."""
    if arguments.id is not None and arguments.under is not None:
        raise Refusal(
            "invalid_argument", "Give `id` for one clause or `under` for a list, not both."
        )
    spec, _ = named_by_url(arguments.id or arguments.under or "", arguments.spec, arguments.to)
    new = await open_edition(call, spec, arguments.to)
    # A fork or a proposal says for itself which spec it is to be compared with.
    old = await open_edition(call, new.spec, arguments.from_)
    if arguments.id is None:
        return await _listing(call, old, new, arguments)
    name = arguments.id
    return await call.remember(arguments, lambda: _clause_diff(old, new, name))


async def _clause_diff(old: Edition, new: Edition, name: str) -> ClauseDiff:
    comparison = Comparison(old.snapshot, new.snapshot)
    pairing = comparison.resolve(name)
    before, after = pairing.before, pairing.after
    diffs = tuple(comparison.changes(pairing))
    status = pairing.status(modified=bool(diffs))
    deeper = any(one.may_differ for one in comparison.pairings(pairing) if one != pairing)
    return ClauseDiff(
        id=pairing.clause.id,
        from_=old.edition,
        to=new.edition,
        same=status == "identical",
        status=status,
        renamed_from=pairing.renamed_from,
        merged_into=comparison.merged_into(pairing),
        from_summary=before and _summary(before, comparison.content(old.snapshot, before)),
        to_summary=after and _summary(after, comparison.content(new.snapshot, after)),
        diffs=diffs,
        hint="This is its own text only. Pass it as `under` for its subclauses."
        if deeper
        else None,
    )


def _summary(clause: Clause, content: Content) -> ClauseSide:
    return ClauseSide(
        id=clause.id,
        number=clause.number,
        title=clause.title,
        signature=content.signature,
        step_count=sum(1 for one in content.algorithms for _ in every_step(one.steps)),
        note_count=len(content.notes),
    )


async def _listing(call: Call, old: Edition, new: Edition, arguments: Diff) -> ChangedClauses:
    comparison = Comparison(old.snapshot, new.snapshot)
    under = None if arguments.under is None else comparison.resolve(arguments.under)
    pairings = comparison.pairings(under)
    hint = None
    if new.is_proposal and not old.is_proposal:
        pairings = [pairing for pairing in pairings if pairing.after]
        hint = "A proposal has only the clauses that it touches, so none is listed as removed."
    groups = await grouped(call.runtime, comparison, pairings, call.progress)
    spelt_out = len(groups["modified"]) <= _MOST_SPELT_OUT
    if not spelt_out:
        hint = f"{_FOR_THE_TEXT} {hint or ''}".strip()

    def rows(group: Group) -> Page[ChangedClause]:
        has_diffs = spelt_out and group == "modified"
        return call.page(groups[group], arguments.limit).map(
            lambda pairing: ChangedClause(
                id=pairing.clause.id,
                number=pairing.clause.number,
                title=pairing.clause.title,
                renamed_from=pairing.renamed_from,
                merged_into=comparison.merged_into(pairing),
                diffs=tuple(comparison.changes(pairing)) if has_diffs else (),
            )
        )

    return ChangedClauses(
        from_=old.edition,
        to=new.edition,
        under=under and under.clause.id,
        same=not any(groups.values()),
        totals={group: len(members) for group, members in groups.items()},
        added=rows("added"),
        removed=rows("removed"),
        renamed=rows("renamed"),
        modified=rows("modified"),
        hint=hint,
    )
