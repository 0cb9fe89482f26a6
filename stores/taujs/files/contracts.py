"""The contract documents that the installed τjs packages ship.

Paths come from a fixed list of packages and from their manifests, never from a caller.
"""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import UNSET, UnsetType

from ....watchers.footprint import Reader
from ...base.text import decode, neutral, quoted
from .records import UPGRADE, Record, decode_json

SERVER = "@taujs/server"
OWNERS = (SERVER, "@taujs/react", "@taujs/vue", "@taujs/solid", "@taujs/html")
_MAX_MANIFEST_BYTES = 65_536
_MAX_ENTRIES = 100
_MAX_BODY_BYTES = 16_000


class Entry(Record, frozen=True, kw_only=True):
    id: str
    title: str
    doc: str
    applies_to: tuple[str, ...] | UnsetType = UNSET
    related: tuple[str, ...] | UnsetType = UNSET


class Catalogue(msgspec.Struct, frozen=True):
    """One package's contracts."""

    owner: str
    version: str
    folder: Path
    entries: dict[str, Entry]


class ContractFault(Record, frozen=True):
    owner: str
    reason: str
    detail: str


class Body(msgspec.Struct, frozen=True):
    text: str
    truncated: bool


class _Package(Record, frozen=True, kw_only=True):
    name: object = None
    version: Annotated[str, msgspec.Meta(min_length=1, max_length=64)]


class _Manifest(Record, frozen=True, kw_only=True):
    schema_version: int
    owner: str = ""
    contracts: msgspec.Raw = msgspec.Raw(b"null")


def owner_of(contract: str) -> str | None:
    owner = f"@taujs/{contract.partition(':')[0]}"
    return owner if owner in OWNERS else None


def read_catalogue(
    reader: Reader, folders: Iterable[Path], owner: str
) -> Catalogue | ContractFault:
    """The contracts of `owner`, as installed in the first of `folders` that has it."""
    for folder in folders:
        package = folder / "node_modules" / owner
        try:
            installed = decode_json(reader.read(package / "package.json"), _Package)
        except (OSError, msgspec.DecodeError):
            continue
        if installed.name != owner:
            detail = f"The package there calls itself {quoted(str(installed.name))}."
            return ContractFault(owner, "owner_identity_mismatch", detail)
        try:
            data = reader.read(package / "contracts/index.json")
        except (FileNotFoundError, NotADirectoryError):
            detail = f"{owner} {installed.version} ships no contracts. A later release may."
            return ContractFault(owner, "contracts_missing", detail)
        except OSError as error:
            return ContractFault(owner, "manifest_unreadable", f"index.json: {error.strerror}.")
        entries = _parse_manifest(data, owner)
        if isinstance(entries, ContractFault):
            return entries
        return Catalogue(owner, installed.version, package / "contracts", entries)
    return ContractFault(owner, "owner_not_installed", f"Install {owner} in the project.")


def _parse_manifest(data: bytes, owner: str) -> dict[str, Entry] | ContractFault:
    if len(data) > _MAX_MANIFEST_BYTES:
        return ContractFault(owner, "manifest_too_large", "index.json is over 65,536 bytes.")
    try:
        manifest = decode_json(data, _Manifest)
        if manifest.schema_version != 1:
            detail = f"index.json has schema version {manifest.schema_version}. {UPGRADE}"
            return ContractFault(owner, "manifest_schema_skew", detail)
        listed = msgspec.json.decode(manifest.contracts, type=list[Entry])
    except msgspec.ValidationError as error:
        return ContractFault(owner, "manifest_schema_skew", f"index.json: {error}.")
    except msgspec.DecodeError as error:
        return ContractFault(owner, "manifest_unreadable", f"index.json: {error}.")
    if len(listed) > _MAX_ENTRIES:
        return ContractFault(owner, "manifest_too_large", "index.json lists over 100 contracts.")
    entries = {entry.id: entry for entry in listed}
    shape = re.compile(rf"{owner.removeprefix('@taujs/')}:[a-z0-9]+(-[a-z0-9]+)*")
    if (
        manifest.owner != owner
        or len(entries) < len(listed)
        or not all(map(shape.fullmatch, entries))
    ):
        detail = f"index.json must name {owner}, and give each contract an id of its own under it."
        return ContractFault(owner, "manifest_identity_mismatch", detail)
    return entries


def read_body(reader: Reader, catalogue: Catalogue, entry: Entry) -> Body | ContractFault:
    try:
        path = catalogue.folder / entry.doc
        if os.path.dirname(os.path.realpath(path)) != os.path.realpath(catalogue.folder):
            detail = f"{quoted(entry.doc)} is not directly in the package's contracts folder."
            return ContractFault(catalogue.owner, "doc_outside_contracts", detail)
        data = reader.read(path)
    except (OSError, ValueError):
        detail = f"{quoted(entry.doc)} cannot be read. Reinstall the package."
        return ContractFault(catalogue.owner, "doc_unreadable", detail)
    text = decode(data[:_MAX_BODY_BYTES]).replace("\r\n", "\n")
    return Body(neutral(text), truncated=len(data) > _MAX_BODY_BYTES)


def servable(reader: Reader, app: Path) -> Catalogue | None:
    """The server's contracts that can be read, and so can be cited."""
    found = read_catalogue(reader, [app], SERVER)
    if isinstance(found, ContractFault):
        return None
    entries = found.entries.items()
    whole = {name: e for name, e in entries if isinstance(read_body(reader, found, e), Body)}
    return msgspec.structs.replace(found, entries=whole)
