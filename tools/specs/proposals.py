"""`proposal_list` and `proposal_get`."""

from typing import Annotated

import msgspec

from ...stores.base.refusal import Refusal
from ...stores.proposals.lookup import stages_named
from ...stores.proposals.model import Proposal
from ...stores.proposals.store import Loaded, open_proposals
from ...stores.specs.editions.names import spec_named
from ..call import Call
from ..declaration import Answer, Arguments, about, tool
from .editions import library


class Row(Proposal, frozen=True):
    last_meeting: str | None = None
    edition: str | None = None
    """Pass it to the other tools to read the proposal's text."""
    fetch_command: str | None = None
    """What makes that text an edition."""


class ListProposals(Arguments, frozen=True):
    spec: Annotated[str | None, about("262 or 402")] = None
    stage: Annotated[str | None, about("0, 1, 2, 2.7, 3, finished, active or inactive")] = None
    champion: str = ""
    contains: Annotated[str, about("Part of a name")] = ""
    limit: Annotated[int, msgspec.Meta(ge=1, le=1000)] = 100


class Listing(Answer, frozen=True, kw_only=True):
    source: str
    proposals_sha: str | None = None
    total: int
    proposals: list[Row]


@tool("List TC39 proposals")
async def proposal_list(call: Call, arguments: ListProposals) -> Listing:
    """TC39 proposals with their stage, people and test262 flag. proposal_get adds meeting notes."""
    spec = spec_named(arguments.spec) if arguments.spec else None
    stages = stages_named(arguments.stage) if arguments.stage else None
    loaded = await _open(call)
    chosen = loaded.catalog.select(
        spec=spec, stages=stages, champion=arguments.champion, contains=arguments.contains
    )
    editions = await _editions(call)
    return Listing(
        source="index",
        proposals_sha=loaded.commit,
        total=len(chosen),
        proposals=[
            msgspec.structs.replace(_row(proposal, editions), meeting_notes=(), fetch_command=None)
            for proposal in call.window(chosen, arguments.limit)
        ],
    )


class GetProposal(Arguments, frozen=True):
    name: Annotated[str, msgspec.Meta(min_length=1), about("Name, slug or repository")]


class OneProposal(Answer, frozen=True, kw_only=True):
    source: str
    proposals_sha: str | None = None
    proposal: Row


@tool("Get a TC39 proposal")
async def proposal_get(call: Call, arguments: GetProposal) -> OneProposal:
    """One proposal: stage, people, meeting notes, and the `edition` that serves its spec text."""
    loaded = await _open(call)
    row = _row(loaded.catalog.find(arguments.name), await _editions(call))
    return OneProposal(source="index", proposals_sha=loaded.commit, proposal=row)


class IndexSummary(Answer, frozen=True, kw_only=True):
    proposals_sha: str | None = None
    generated_at: str
    proposal_count: int
    bytes_on_disk: int


async def about_index(call: Call) -> IndexSummary | None:
    """For spec_about: the list, if it is on this machine and can be read. This fetches nothing."""
    try:
        loaded = await _open(call, fetch=False)
    except (Refusal, OSError):
        return None
    return IndexSummary(
        proposals_sha=loaded.commit,
        generated_at=loaded.as_of,
        proposal_count=len(loaded.catalog.proposals),
        bytes_on_disk=loaded.size,
    )


async def _open(call: Call, *, fetch: bool = True) -> Loaded:
    loaded, stamp = await open_proposals(library(call, fetch=fetch).locator)
    call.cite(stamp, loaded.version)
    return loaded


async def _editions(call: Call) -> dict[str, str]:
    return {name.lower(): name for name in await library(call).proposal_editions()}


def _row(proposal: Proposal, editions: dict[str, str]) -> Row:
    folders = (name.lower() for name in (*proposal.repositories, f"proposal-{proposal.slug}"))
    edition = next((editions[folder] for folder in folders if folder in editions), None)
    fetchable = None if edition else proposal.tc39_repository
    return Row(
        *msgspec.structs.astuple(proposal),
        last_meeting=max((meeting.date for meeting in proposal.meeting_notes), default=None),
        edition=edition,
        fetch_command=fetchable and f"groundwire fetch {fetchable}",
    )
