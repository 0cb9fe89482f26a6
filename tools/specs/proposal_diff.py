"""`spec_diff` between a spec and a proposal, whichever of the two is `from`."""

import contextlib

from ...stores.base.page import Page
from ...stores.base.refusal import Refusal
from ...stores.specs.diff.compare import Comparison
from ...stores.specs.diff.listing import Group
from ...stores.specs.diff.proposal import ProposalComparison, Proposed
from ...stores.specs.editions.edition import Edition
from ...stores.specs.index_builds import paced
from ...stores.specs.model import Clause
from ..call import Call
from .diff_answers import (
    FOR_THE_TEXT,
    MOST_SPELT_OUT,
    OWN_TEXT_ONLY,
    ChangedClause,
    ChangedClauses,
    ClauseDiff,
    Diff,
    side_of,
)
from .editions import open_companion


async def proposal_diff(
    call: Call, spec: Edition, proposal: Edition, arguments: Diff
) -> ClauseDiff | ChangedClauses:
    specs = [spec.snapshot]
    # Temporal amends ECMA-402 too, and a proposal for Intl may amend `toLocaleString`.
    if spec.spec == "402" or any(proposal.snapshot.mentions("Intl")):
        with contextlib.suppress(Refusal):  # The stamps show which specs were read.
            other = "262" if spec.spec == "402" else "402"
            specs.append((await open_companion(call, spec, other, fetch=False)).snapshot)
    comparison = ProposalComparison(proposal.snapshot, specs, name=spec.edition)

    async def answer() -> ClauseDiff | ChangedClauses:
        name = arguments.id or arguments.under
        if name is None:
            return await _listing(call, spec, proposal, comparison, None, arguments.limit)
        own = proposal.snapshot.find(name)
        if own is None:
            pairing = Comparison(spec.snapshot, proposal.snapshot).resolve(name)
            own = pairing.after
            if arguments.under is not None and own is None:
                return await _listing(
                    call, spec, proposal, comparison, pairing.clause, arguments.limit
                )
            if own is None:
                return _untouched(spec, proposal, pairing.clause)
        if arguments.under is not None:
            return await _listing(call, spec, proposal, comparison, own, arguments.limit)
        return _clause_diff(spec, proposal, comparison.of(own))

    return await call.remember(arguments, answer)


def _untouched(spec: Edition, proposal: Edition, clause: Clause) -> ClauseDiff:
    return ClauseDiff(
        id=clause.id,
        from_=spec.edition,
        to=proposal.edition,
        same=True,
        status="identical",
        from_summary=side_of(clause, spec.snapshot.content(clause)),
        hint="The proposal does not quote this clause.",
    )


def _clause_diff(spec: Edition, proposal: Edition, found: Proposed) -> ClauseDiff:
    clause, original, home = found.clause, found.original, found.spec
    return ClauseDiff(
        id=clause.id,
        from_=spec.edition,
        to=proposal.edition,
        same=found.status == "identical" and not found.drift.changes,
        status=found.status,
        renamed_from=found.renamed_from,
        from_summary=side_of(original, home.content(original)) if original and home else None,
        to_summary=side_of(clause, proposal.snapshot.content(clause)),
        diffs=tuple(found.changes),
        drift=tuple(found.drift.changes),
        left_out=found.drift.left_out,
        landed=found.has_landed,
        hint=OWN_TEXT_ONLY if proposal.snapshot.descendants(clause) else None,
    )


async def _listing(
    call: Call,
    spec: Edition,
    proposal: Edition,
    comparison: ProposalComparison,
    top: Clause | None,
    limit: int,
) -> ChangedClauses:
    """`top` is a section of either. A proposal need not keep clauses in their sections."""
    clauses = proposal.snapshot.clauses
    every = await paced(comparison.of(clause, spelt_out=False) for clause in clauses)
    if top:
        within = {*_section(proposal, top), *_section(spec, top)}
        every = [one for one in every if one.clause in within or one.original in within]
    groups: dict[Group, list[Proposed]] = {
        "added": [one for one in every if one.status == "added"],
        "removed": [one for one in every if one.status == "removed"],
        "renamed": [one for one in every if one.renamed_from],
        "modified": [one for one in every if one.status == "modified"],
    }
    if drifted := [one for one in every if one.drift.changes]:
        groups["drifted"] = drifted
    brief = {group for group, members in groups.items() if len(members) <= MOST_SPELT_OUT}

    def rows(group: Group) -> Page[ChangedClause]:
        shown = group if group in brief else None
        return call.page(groups[group], limit).map(
            lambda one: ChangedClause(
                id=one.clause.id,
                number=one.clause.number,
                title=one.clause.title,
                renamed_from=one.renamed_from,
                diffs=tuple(one.changes) if shown == "modified" else (),
                drift=tuple(one.drift.changes) if shown == "drifted" else (),
                landed=one.has_landed,
            )
        )

    return ChangedClauses(
        from_=spec.edition,
        to=proposal.edition,
        under=top and top.id,
        same=not any(groups.values()),
        totals={group: len(members) for group, members in groups.items()},
        added=rows("added"),
        removed=rows("removed"),
        renamed=rows("renamed"),
        modified=rows("modified"),
        drifted=rows("drifted") if drifted else None,
        hint=FOR_THE_TEXT if {"modified", "drifted"} & groups.keys() - brief else None,
    )


def _section(edition: Edition, top: Clause) -> tuple[Clause, ...]:
    own = edition.snapshot.by_id.get(top.id)
    return (own, *edition.snapshot.descendants(own)) if own else ()
