"""`proposal_list` and `proposal_get`."""

import itertools
from collections.abc import Sequence
from typing import Annotated

import msgspec

from ...stores.base.page import Page
from ...stores.base.refusal import Refusal
from ...stores.proposals.lookup import stages_named
from ...stores.proposals.model import Link, Proposal
from ...stores.proposals.store import Loaded, open_proposals
from ...stores.specs.editions.names import spec_named
from ..call import Call
from ..declaration import Answer, Arguments, about, tool
from ..text.lines import Lines, Styled, extent, line
from .editions import library
from .notes import ItemRow, item_lines, latest_conclusions
from .text.names import aside


class ProposalRow(Proposal, frozen=True):
    last_meeting: str | None = None
    edition: str | None = None
    """Pass it to the other tools to read the proposal's text."""
    fetch_command: str | None = None
    """What makes that text an edition."""
    no_text: str | None = None
    """Why there is neither, where its repository has been fetched."""


class ListProposals(Arguments, frozen=True):
    spec: str | None = None
    stage: Annotated[str | None, about("0-3, 2.7, finished, active or inactive")] = None
    champion: str = ""
    contains: str = ""
    limit: Annotated[int, msgspec.Meta(ge=0, le=1000)] = 100


class ListedProposals(Answer, frozen=True, kw_only=True):
    source: str
    proposals_sha: str | None = None
    total: int
    proposals: Page[ProposalRow]


def list_text(answer: ListedProposals, _: ListProposals) -> Lines:
    yield line(extent(answer.proposals, "proposal"))
    for standing, rows in itertools.groupby(answer.proposals, _standing):
        yield line(Styled(f"{standing}:", "heading"))
        for row in rows:
            facts = (
                ", ".join(row.champions),
                row.publication_year and f"published {row.publication_year}",
                row.edition and f"edition {row.edition}",
                row.rationale,
            )
            told = "; ".join(fact for fact in facts if fact)
            yield line(Styled(row.name, "name"), told and f": {told}", depth=1)


def _standing(row: ProposalRow) -> str:
    stage = {"finished": "Finished (stage 4)", "inactive": "Inactive"}.get(row.stage)
    return f"{stage or f'Stage {row.stage}'}, ECMA-{row.spec}"


@tool("List TC39 proposals", text=list_text)
async def proposal_list(call: Call, arguments: ListProposals) -> ListedProposals:
    """TC39 proposals by stage, champion or part of a name."""
    spec = spec_named(arguments.spec) if arguments.spec else None
    stages = stages_named(arguments.stage) if arguments.stage else None
    loaded = await _open(call)
    chosen = loaded.catalog.select(
        spec=spec, stages=stages, champion=arguments.champion, contains=arguments.contains
    )
    editions = await _editions(call)
    return ListedProposals(
        source="index",
        proposals_sha=loaded.provenance.commit,
        total=len(chosen),
        proposals=call.page(chosen, arguments.limit).map(
            lambda proposal: msgspec.structs.replace(
                _row(proposal, editions), meeting_notes=(), fetch_command=None
            )
        ),
    )


class GetProposal(Arguments, frozen=True):
    name: Annotated[str, msgspec.Meta(min_length=1)]


class OneProposal(Answer, frozen=True, kw_only=True):
    source: str
    proposals_sha: str | None = None
    proposal: ProposalRow
    conclusions: tuple[ItemRow, ...] = ()
    """The latest agenda items that have one, after the very latest if that has none."""
    notes_hint: str | None = None


def proposal_text(answer: OneProposal, _: GetProposal) -> Lines:
    row = answer.proposal
    year = row.publication_year and f"published {row.publication_year}"
    yield line(
        Styled(f"{_standing(row)}: ", "label"), Styled(row.name, "heading"), aside(year or None)
    )
    for label, value in (
        ("URL", row.url),
        ("Parts", _links(row.parts)),
        ("Authors", ", ".join(row.authors)),
        ("Champions", ", ".join(row.champions)),
        ("Reviewers", ", ".join(row.reviewers)),
        ("test262 flag", row.test262_flag),
        ("Tests", _links(row.test262_links)),
        ("Rationale", row.rationale),
        ("Its text is the edition", row.edition),
        ("To read its text, run", row.fetch_command),
        ("No text", row.no_text),
    ):
        if value:
            yield line(Styled(f"{label}: ", "label"), value)
    meetings = sorted(row.meeting_notes, key=lambda meeting: meeting.date, reverse=True)
    if meetings:
        dates = dict.fromkeys(meeting.date for meeting in meetings)
        yield line(Styled("Discussed: ", "label"), ", ".join(dates))
    latest = next((meeting for meeting in meetings if meeting.url), None)
    if latest and not answer.conclusions:
        yield line(Styled(f"Notes of {latest.date}: ", "label"), latest.url)
    for item in answer.conclusions:
        yield from item_lines(item)
    if answer.notes_hint:
        yield line(Styled(answer.notes_hint, "dim"))


def _links(links: Sequence[Link]) -> str:
    return ", ".join(" ".join(filter(None, (link.text, link.url))) for link in links)


@tool("Get a TC39 proposal", text=proposal_text)
async def proposal_get(call: Call, arguments: GetProposal) -> OneProposal:
    """A proposal's stage, people, latest conclusions and edition."""
    loaded = await _open(call)
    proposal = loaded.catalog.find(arguments.name)
    conclusions, hint = await latest_conclusions(call, proposal, loaded.catalog)
    return OneProposal(
        source="index",
        proposals_sha=loaded.provenance.commit,
        proposal=_row(proposal, await _editions(call)),
        conclusions=conclusions,
        notes_hint=hint,
    )


class CatalogSummary(Answer, frozen=True, kw_only=True):
    proposals_sha: str | None = None
    generated_at: str
    proposal_count: int
    bytes_on_disk: int


async def about_index(call: Call) -> CatalogSummary | None:
    """For spec_about: the list, if it is on this machine and can be read. This fetches nothing."""
    try:
        loaded = await _open(call, fetch=False)
    except (Refusal, OSError):
        return None
    return CatalogSummary(
        proposals_sha=loaded.provenance.commit,
        generated_at=loaded.provenance.as_of,
        proposal_count=len(loaded.catalog.proposals),
        bytes_on_disk=loaded.size,
    )


async def _open(call: Call, *, fetch: bool = True) -> Loaded:
    loaded, stamp = await open_proposals(library(call, fetch=fetch).locator)
    call.cite(stamp, loaded.version)
    return loaded


async def _editions(call: Call) -> dict[str, str | None]:
    """The proposals' repositories that are here, each with its edition if it has a text."""
    sources = library(call)
    return {
        name.lower(): None if await sources.lacks_text(name) else name
        for name in await sources.proposal_editions()
    }


def _row(proposal: Proposal, editions: dict[str, str | None]) -> ProposalRow:
    folders = (name.lower() for name in (*proposal.repositories, f"proposal-{proposal.slug}"))
    here = [folder for folder in folders if folder in editions]
    edition = next(filter(None, map(editions.get, here)), None)
    fetchable = None if here else proposal.tc39_repository
    no_text = None
    if here and not edition:
        no_text = f"The default branch of {here[0]} has no ecmarkup source. Its README may link it."
    return ProposalRow(
        *msgspec.structs.astuple(proposal),
        last_meeting=max((meeting.date for meeting in proposal.meeting_notes), default=None),
        edition=edition,
        fetch_command=fetchable and f"groundwire fetch {fetchable}",
        no_text=no_text,
    )
