"""`spec_diff`: how one clause changed, or which clauses did."""

import contextlib

from ...stores.base.page import Page
from ...stores.base.refusal import Refusal
from ...stores.specs.diff.compare import Comparison
from ...stores.specs.diff.listing import Group, group_changes
from ...stores.specs.editions.edition import Edition
from ...stores.specs.editions.names import LOCAL, SPECS, is_proposal, named_by_url
from ...stores.vendor.edition_names import LATEST, MAIN
from ..call import Call
from ..declaration import tool
from .diff_answers import (
    FOR_THE_TEXT,
    MOST_SPELT_OUT,
    OWN_TEXT_ONLY,
    ChangedClause,
    ChangedClauses,
    ClauseDiff,
    Diff,
    diff_text,
    side_of,
)
from .editions import open_edition, open_for
from .misses import explained
from .proposal_diff import proposal_diff


@tool("Compare two editions", text=diff_text)
async def spec_diff(call: Call, arguments: Diff) -> ClauseDiff | ChangedClauses:
    """How a clause changed, or without `id` which clauses did."""
    if arguments.id is not None and arguments.under is not None:
        raise Refusal(
            "invalid_argument", "Give `id` for one clause or `under` for a list, not both."
        )
    name = arguments.id or arguments.under or ""
    new = await open_for(call, name, arguments.spec, arguments.to or _usual_target(name))
    old = await _open_earlier(call, new, arguments.from_)
    if old.is_proposal and not new.is_proposal and old.spec != new.spec:
        new = await open_edition(call, old.spec, arguments.to or MAIN)
    try:
        if old.is_proposal != new.is_proposal:
            spec, proposal = (new, old) if old.is_proposal else (old, new)
            return await proposal_diff(call, spec, proposal, arguments)
        if arguments.id is None:
            return await _listing(call, old, new, arguments)
        return await call.remember(arguments, lambda: _clause_diff(old, new, name))
    except Refusal as refusal:
        raise await explained(call, new, name, refusal) from None


def _usual_target(name: str) -> str:
    """The URL of a proposal's clause asks what the proposal does to it."""
    _, edition = named_by_url(name, "", LATEST)
    return edition if is_proposal(edition) else MAIN


async def _open_earlier(call: Call, new: Edition, edition: str | None) -> Edition:
    """A fork or a proposal says for itself which spec it is to be compared with."""
    if edition is None and new.is_proposal:
        with contextlib.suppress(Refusal):  # The answer names the edition that it fell back on.
            return await open_edition(call, new.spec, MAIN)
    if edition is None and new.spec not in SPECS:
        edition = "HEAD" if new.edition == LOCAL else MAIN
    return await open_edition(call, new.spec, edition or LATEST)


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
        from_summary=before and side_of(before, comparison.content(old.snapshot, before)),
        to_summary=after and side_of(after, comparison.content(new.snapshot, after)),
        diffs=diffs,
        hint=OWN_TEXT_ONLY if deeper else None,
    )


async def _listing(call: Call, old: Edition, new: Edition, arguments: Diff) -> ChangedClauses:
    comparison = Comparison(old.snapshot, new.snapshot)
    under = None if arguments.under is None else comparison.resolve(arguments.under)
    pairings = comparison.pairings(under)
    groups = await group_changes(call.runtime, comparison, pairings, call.progress)
    spelt_out = len(groups["modified"]) <= MOST_SPELT_OUT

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
        hint=None if spelt_out else FOR_THE_TEXT,
    )
