"""Looking up the contracts of the installed τjs packages, locked to the version that is running."""

from pathlib import Path

from ....watchers.footprint import Reader
from ...base.refusal import Refusal
from ...base.stamp import Stamp, timestamp
from ...base.text import nearest, quoted
from ..files.contracts import (
    OWNERS,
    SERVER,
    Body,
    Catalogue,
    ContractFault,
    Entry,
    owner_of,
    read_body,
    read_catalogue,
)
from ..reading import Reading
from ..view import SUBJECT, View
from .results import first_few

CATALOGUED = 50


class InstalledContracts:
    def __init__(self, reading: Reading, project: Path) -> None:
        self._reader, app = Reader(), reading.view.app
        # As Node resolves a package, since a workspace hoists its members' dependencies.
        folders = [app, *(folder for folder in app.parents if folder.is_relative_to(project))]
        self._owners = {owner: read_catalogue(self._reader, folders, owner) for owner in OWNERS}
        written = timestamp(self._reader.footprint.modified())
        reading.cite(Stamp(subject=SUBJECT, source="files", state="live", as_of=written))
        self.catalogues = [c for c in self._owners.values() if isinstance(c, Catalogue)]
        self.faults = tuple(
            found
            for found in self._owners.values()
            if isinstance(found, ContractFault) and found.reason != "owner_not_installed"
        )

    def find(self, wanted: str) -> tuple[Catalogue, Entry, Body]:
        catalogue = self._owners.get(owner_of(wanted) or "")
        if isinstance(catalogue, ContractFault):
            raise _refusal(catalogue)
        if catalogue is None or wanted not in catalogue.entries:
            known = [name for each in self.catalogues for name in each.entries]
            raise Refusal(
                "unknown_contract",
                f"No installed package has a contract {quoted(wanted)}. Omit `id` for the list.",
                suggestions=nearest(wanted, known),
                knownIds=first_few(known, CATALOGUED),
                unavailableOwners=self.faults,
            )
        body = read_body(self._reader, catalogue, catalogue.entries[wanted])
        if isinstance(body, ContractFault):
            raise _refusal(body)
        return catalogue, catalogue.entries[wanted], body


def graph_version(view: View, catalogue: Catalogue) -> str:
    """The server that wrote the graph. A server's contract is served only if it is that one's."""
    locked = catalogue.owner == SERVER
    try:
        declared = [view.declared(boot) for boot in list(view.live) or [None]]
    except Refusal as refusal:
        if refusal.reason == "nothing_emitted":
            return "no graph emitted"
        if locked:
            message = f"The graph cannot show which server is in use. {refusal.message}"
            raise Refusal("graph_unusable", message, cause=refusal.reason) from None
        return "graph unusable"
    versions = [found.graph.document.taujs.server for found in declared]
    others = [version for version in versions if version != catalogue.version]
    if locked and others:
        raise Refusal(
            "version_mismatch",
            f"The graph is from {SERVER} {quoted(others[0])}, but {quoted(catalogue.version)} is "
            "installed. Restart the dev server or build again.",
            installedVersion=catalogue.version,
            graphServerVersion=others[0],
        )
    return versions[0]


def _refusal(fault: ContractFault) -> Refusal:
    return Refusal("contract_unavailable", fault.detail, owner=fault.owner, cause=fault.reason)
