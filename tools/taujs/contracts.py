"""The contracts that the installed τjs packages ship, locked to the version that is running."""

from typing import Annotated

import msgspec

from ...stores.base.refusal import Refusal
from ...stores.base.stamp import Stamp, timestamp
from ...stores.base.text import nearest, quoted
from ...stores.taujs.files.contracts import (
    OWNERS,
    SERVER,
    Catalogue,
    Entry,
    Unavailable,
    owner_of,
    read_body,
    read_catalogue,
)
from ...stores.taujs.privacy.scrub import scrub_text, scrubbed
from ...stores.taujs.view import SUBJECT
from ...watchers.footprint import Reader
from ..call import Call
from ..declaration import tool
from .inquiry import Inquiry
from .shapes import AboutApp, Bounded, Citation, Part, Success, bounded
from .visit import Visit

_CATALOGUED = 50


class FindContract(AboutApp, frozen=True, kw_only=True):
    id: Annotated[str, msgspec.Meta(max_length=200)] | None = None


class Listing(Part, frozen=True, kw_only=True):
    id: str
    title: str
    owner: str
    owner_version: str
    applies_to: tuple[str, ...] = ()
    related: tuple[str, ...] = ()


class Contract(Part, frozen=True, kw_only=True):
    id: str
    title: str
    owner: str
    owner_version: str
    body: str
    truncated: bool


class Provenance(Part, frozen=True, kw_only=True):
    resolved_from: str
    installed_version: str
    graph_server_version: str


class Contracts(Success, frozen=True, kw_only=True):
    catalogue: Bounded[Listing] | None = None
    unavailable_owners: tuple[Unavailable, ...] = ()
    contract: Contract | None = None
    citation: Citation | None = None
    provenance: Provenance | None = None


@tool("Find a τjs contract")
async def taujs_find_contract(call: Call, arguments: FindContract) -> Contracts:
    """The installed τjs packages' behaviour contracts: the catalogue, or one by its `id`."""
    visit = await Visit.begin(call, arguments)
    return await visit.once(_find, arguments)


def _find(inquiry: Inquiry, arguments: FindContract) -> Contracts:
    reader, app = Reader(), inquiry.view.app
    # As Node resolves a package, since a workspace hoists its members' dependencies.
    root = inquiry.call.session.project()
    folders = [app, *(folder for folder in app.parents if folder.is_relative_to(root))]
    owners = {owner: read_catalogue(reader, folders, owner) for owner in OWNERS}
    written = timestamp(reader.footprint.modified())
    inquiry.cite(Stamp(subject=SUBJECT, source="files", state="live", as_of=written))
    catalogues = [found for found in owners.values() if isinstance(found, Catalogue)]
    listings = [_listing(found, entry) for found in catalogues for entry in found.entries.values()]
    unavailable = [
        found
        for found in owners.values()
        if isinstance(found, Unavailable) and found.reason != "owner_not_installed"
    ]
    if not arguments.id:
        page = bounded(inquiry.call.window(listings, _CATALOGUED), len(listings))
        return scrubbed(Contracts(catalogue=page, unavailable_owners=tuple(unavailable)))

    found = owners.get(owner_of(arguments.id) or "")
    if isinstance(found, Unavailable):
        raise _unavailable(found)
    if found is None or arguments.id not in found.entries:
        known = [listing.id for listing in listings]
        raise Refusal(
            "unknown_contract",
            f"No installed package has a contract {quoted(arguments.id)}. Omit `id` for the list.",
            suggestions=nearest(arguments.id, known),
            knownIds=bounded(known[:_CATALOGUED], len(known)),
            unavailableOwners=unavailable,
        )
    return _contract(inquiry, reader, found, found.entries[arguments.id])


def _listing(catalogue: Catalogue, entry: Entry) -> Listing:
    return Listing(
        id=entry.id,
        title=entry.title,
        owner=catalogue.owner,
        owner_version=catalogue.version,
        applies_to=entry.applies_to or (),
        related=entry.related or (),
    )


def _contract(inquiry: Inquiry, reader: Reader, catalogue: Catalogue, entry: Entry) -> Contracts:
    body = read_body(reader, catalogue, entry)
    if isinstance(body, Unavailable):
        raise _unavailable(body)
    owner, version = catalogue.owner, scrub_text(catalogue.version)
    return Contracts(
        contract=Contract(
            id=entry.id,
            title=scrub_text(entry.title),
            owner=owner,
            owner_version=version,
            body=body.text,
            truncated=body.truncated,
        ),
        citation=Citation(contract_id=entry.id, owner=owner, owner_version=version),
        provenance=Provenance(
            resolved_from=f"node_modules/{owner}/contracts/",
            installed_version=version,
            graph_server_version=scrub_text(_graph_version(inquiry, catalogue)),
        ),
    )


def _graph_version(inquiry: Inquiry, catalogue: Catalogue) -> str:
    """The server that wrote the graph. A server's contract is served only if it is that one's."""
    locked = catalogue.owner == SERVER
    try:
        declared = [inquiry.view.declared(boot) for boot in list(inquiry.view.live) or [None]]
    except Refusal as refusal:
        if refusal.reason == "nothing_emitted":
            return "no graph emitted"
        if locked:
            message = f"The graph cannot show which server is in use. {refusal.message}"
            raise Refusal("graph_unusable", message, cause=refusal.reason) from None
        return "graph unusable"
    versions = [found.graph.document.taujs.server for found in declared]
    if (
        locked
        and (other := next((v for v in versions if v != catalogue.version), None)) is not None
    ):
        raise Refusal(
            "version_mismatch",
            f"The graph is from {SERVER} {quoted(other)}, but {quoted(catalogue.version)} is "
            "installed. Restart the dev server or build again.",
            installedVersion=catalogue.version,
            graphServerVersion=other,
        )
    return versions[0]


def _unavailable(found: Unavailable) -> Refusal:
    return Refusal("contract_unavailable", found.detail, owner=found.owner, cause=found.reason)
