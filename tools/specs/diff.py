"""`spec_diff`: how one clause changed, or which clauses did."""

from typing import Annotated, Literal

from msgspec import Meta, field

from ...stores.base.memo import Memo
from ...stores.base.refusal import Refusal
from ...stores.base.worker import Worker
from ...stores.specs.diff.align import Change
from ...stores.specs.diff.compare import Comparison, Pairing, Status, modified_ids
from ...stores.specs.ecmarkup.steps import every_step
from ...stores.specs.editions.edition import Edition
from ...stores.specs.editions.names import named_by_url
from ...stores.specs.index_builds import INLINE_CLAUSES
from ...stores.specs.model import Clause, Content
from ..call import Call
from ..declaration import Answer, Arguments, about, tool
from .editions import SpecName, open_edition

#: A listing of no more changed clauses than this has their changed text too.
_MOST_SPELT_OUT = 12

Group = Literal["added", "removed", "renamed", "modified"]


class Diff(Arguments, frozen=True):
    id: Annotated[str | None, about("One clause. Omit it to list those that changed")] = None
    spec: SpecName = "262"
    from_: Annotated[str, about("An edition, a commit, HEAD or local")] = field(
        default="latest", name="from"
    )
    to: str = "main"
    under: Annotated[str | None, about("List this section only")] = None
    limit: Annotated[int, Meta(ge=1, le=5000)] = 200


class Summary(Answer, frozen=True):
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
    from_summary: Summary | None = None
    to_summary: Summary | None = None
    diffs: tuple[Change, ...] = ()
    hint: str | None = None


class Changed(Answer, frozen=True):
    id: str
    number: str
    title: str
    renamed_from: str | None = None
    merged_into: str | None = None
    diffs: tuple[Change, ...] = ()


class Listing(Answer, frozen=True, kw_only=True):
    """A clause whose id and text both changed is in `renamed` and in `modified`."""

    from_: str = field(name="from")
    to: str
    under: str | None = None
    same: bool
    totals: dict[Group, int]
    added: list[Changed]
    removed: list[Changed]
    renamed: list[Changed]
    modified: list[Changed]
    hint: str | None = None


@tool("Compare two editions")
async def spec_diff(call: Call, arguments: Diff) -> ClauseDiff | Listing:
    """A clause's changed text, step by step, following renames. Without `id`, the clauses added,
    removed, renamed and modified. For uncommitted edits: from HEAD to local."""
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


def _summary(clause: Clause, content: Content) -> Summary:
    return Summary(
        id=clause.id,
        number=clause.number,
        title=clause.title,
        signature=content.signature,
        step_count=sum(1 for one in content.algorithms for _ in every_step(one.steps)),
        note_count=len(content.notes),
    )


async def _listing(call: Call, old: Edition, new: Edition, arguments: Diff) -> Listing:
    comparison = Comparison(old.snapshot, new.snapshot)
    under = None if arguments.under is None else comparison.resolve(arguments.under)
    pairings = comparison.pairings(under)
    hint = None
    if new.is_proposal and not old.is_proposal:
        pairings = [pairing for pairing in pairings if pairing.after]
        hint = "A proposal has only the clauses that it touches, so none is listed as removed."
    modified = await _modified(call, comparison, pairings)
    groups: dict[Group, list[Pairing]] = {
        "added": [pairing for pairing in pairings if not pairing.before],
        "removed": [pairing for pairing in pairings if not pairing.after],
        "renamed": [pairing for pairing in pairings if pairing.renamed_from],
        "modified": [pairing for pairing in pairings if pairing.clause.id in modified],
    }
    spelt_out = len(modified) <= _MOST_SPELT_OUT
    if not spelt_out:
        hint = f"Pass one as `id` for its changed text. {hint or ''}".strip()

    def rows(group: Group) -> list[Changed]:
        return [
            Changed(
                id=pairing.clause.id,
                number=pairing.clause.number,
                title=pairing.clause.title,
                renamed_from=pairing.renamed_from,
                merged_into=comparison.merged_into(pairing),
                diffs=tuple(
                    comparison.changes(pairing) if spelt_out and group == "modified" else ()
                ),
            )
            for pairing in call.window(groups[group], arguments.limit)
        ]

    return Listing(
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


async def _modified(call: Call, comparison: Comparison, pairings: list[Pairing]) -> frozenset[str]:
    old, new = comparison.old, comparison.new
    ids = tuple(one.after.id for one in pairings if one.before and one.after and one.may_differ)
    recent = call.runtime.store((Memo, Listing), lambda: Memo[frozenset[str]](8))
    key = (old.digest, new.digest, ids)
    if (known := recent.get(key)) is not None:
        return known
    if len(ids) <= INLINE_CLAUSES:
        return recent.keep(key, modified_ids(old, new, ids))
    call.progress(f"comparing {len(ids):,} clauses")
    return recent.keep(
        key, await Worker(call.session.settings.home).run(modified_ids, old, new, ids)
    )
