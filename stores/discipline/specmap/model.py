"""The types of `specmap.json`. Fields are in the order in which they are written."""

from typing import Literal

from msgspec import Struct

INDEX = "specmap.json"
SCHEMA = 3

Verb = Literal["implements", "verifies", "documents", "deviates", "informs"]


class Unit(Struct, frozen=True, omit_defaults=True, gc=False):
    """An anchored passage of a spec document."""

    anchor: str
    content_hash: str
    doc_path: str
    file: str
    heading: str
    line: int
    uri: str
    disputes: str | None = None
    kind: str | None = None
    revision: int | None = None
    status: str | None = None


class CodeItem(Struct, frozen=True, gc=False):
    crate_name: str
    file: str
    item_kind: str
    line: int
    symbol: str


class CitationEdge(Struct, frozen=True, omit_defaults=True, gc=False):
    file: str
    from_symbol: str
    line: int
    provenance: str
    uri: str
    verb: Verb
    pinned_r: int | None = None
    reason: str | None = None


class Suspect(Struct, frozen=True):
    """An edge pinned to an older revision of its unit."""

    current_r: int
    file: str
    from_symbol: str
    line: int
    pinned_r: int
    uri: str


class IndexWarning(Struct, frozen=True):
    code: str
    file: str
    line: int
    message: str


class Specmap(Struct, frozen=True):
    code_items: list[CodeItem]
    edges: list[CitationEdge]
    schema: int
    spec_units: list[Unit]
    suspects: list[Suspect]
    warnings: list[IndexWarning]
