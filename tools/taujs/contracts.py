"""The contracts that the installed τjs packages ship."""

from typing import Annotated

import msgspec

from ...stores.taujs.files.contracts import ContractFault
from ...stores.taujs.privacy.scrub import scrub_text
from ...stores.taujs.queries.contracts import CATALOGUED, InstalledContracts, graph_version
from ...stores.taujs.queries.results import PageWithTotal, Result, with_total
from ...stores.taujs.reading import Citation, Reading
from ..call import Call
from ..declaration import tool
from ..text.lines import Lines, Styled, block, extent, line, warning
from .answering import ChosenApp
from .common import AboutApp, Prescrubbed, Success


class FindContract(AboutApp, frozen=True, kw_only=True):
    id: Annotated[str, msgspec.Meta(max_length=200)] | None = None


class CatalogueRow(Result, frozen=True, kw_only=True):
    id: str
    title: str
    owner: str
    owner_version: str
    applies_to: tuple[str, ...] = ()
    related: tuple[str, ...] = ()


class Contract(Prescrubbed, frozen=True, kw_only=True):
    id: str
    title: str
    owner: str
    owner_version: str
    body: str
    truncated: bool


class Provenance(Result, frozen=True, kw_only=True):
    resolved_from: str
    installed_version: str
    graph_server_version: str


class Contracts(Success, frozen=True, kw_only=True):
    catalogue: PageWithTotal[CatalogueRow] | None = None
    unavailable_owners: tuple[ContractFault, ...] = ()
    contract: Contract | None = None
    citation: Citation | None = None
    provenance: Provenance | None = None


def _text(found: Contracts, _: FindContract) -> Lines:
    if found.catalogue is not None:
        owners = dict.fromkeys(f"{row.owner} {row.owner_version}" for row in found.catalogue)
        yield line(
            extent(found.catalogue, "contract"), f" of {', '.join(owners)}" if owners else ""
        )
        for row in found.catalogue:
            yield line(Styled(row.id, "name"), f" {row.title}", depth=1)
    for fault in found.unavailable_owners:
        yield warning(f"not read: {fault.owner}. {fault.detail}")
    if (contract := found.contract) and found.provenance:
        yield line(f"contract of {contract.owner} {contract.owner_version}")
        yield from block(contract.body)
        if contract.truncated:
            yield warning(f"cut at 16,000 bytes: the rest is in {found.provenance.resolved_from}")


@tool("Find a τjs contract", text=_text)
async def taujs_find_contract(call: Call, arguments: FindContract) -> Contracts:
    """The installed τjs packages' behaviour contracts: the list, or one by `id`."""
    return await (await ChosenApp.of(call, arguments)).answer(_find, arguments)


def _find(call: Call, reading: Reading, arguments: FindContract) -> Contracts:
    installed = InstalledContracts(reading, call.session.project())
    if not arguments.id:
        rows = [
            CatalogueRow(
                id=entry.id,
                title=entry.title,
                owner=catalogue.owner,
                owner_version=catalogue.version,
                applies_to=entry.applies_to or (),
                related=entry.related or (),
            )
            for catalogue in installed.catalogues
            for entry in catalogue.entries.values()
        ]
        page = with_total(call.page(rows, CATALOGUED))
        return Contracts(catalogue=page, unavailable_owners=installed.faults)
    catalogue, entry, body = installed.find(arguments.id)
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
            graph_server_version=graph_version(reading.view, catalogue),
        ),
    )
