"""What one file's tags say: its code items, its edges, and the exports that cite nothing."""

import re
from collections.abc import Iterator

from msgspec import Struct

from ...typescript.facts import FileFacts, Item, Marker
from ..policy import is_test_file
from .model import CitationEdge, CodeItem, IndexWarning, Verb
from .units import ANCHOR

URI_FORM = "spec://<package>/<doc-path>#<anchor>[~r<N>]"
DROPPED_EDGE_CODES = ("bad-spec-uri", "deviates-missing-reason")

_URI = re.compile(rf"(spec://[^\s#/]+/[^\s#]+#{ANCHOR})(?:~r0*([1-9][0-9]{{0,8}}))?")
_PIN = re.compile(r"r=([0-9]{1,9})(?:\s+|\Z)")
_VERBS: dict[str, Verb] = {
    "scope": "implements",
    "implements": "implements",
    "verifies": "verifies",
    "documents": "documents",
    "deviates": "deviates",
    "informs": "informs",
}


class Orphan(Struct, frozen=True):
    symbol: str
    kind: str
    file: str
    line: int


class Citations(Struct, frozen=True):
    items: list[CodeItem]
    edges: list[CitationEdge]
    warnings: list[IndexWarning]
    orphans: list[Orphan]


def parse_uri(text: str) -> tuple[str, int | None] | None:
    """The URI without its pin, and the pin."""
    uri = _URI.fullmatch(text)
    return uri and (uri[1], int(uri[2]) if uri[2] else None)


def citations_in(file: str, facts: FileFacts) -> Citations:
    items: dict[str, CodeItem] = {}
    edges: list[CitationEdge] = []
    warnings: list[IndexWarning] = []
    for marker in facts.markers:
        edge = _edge(file, marker)
        if isinstance(edge, IndexWarning):
            warnings.append(edge)
            continue
        edges.append(edge)
        symbol = edge.from_symbol
        kind = "module" if symbol == file else "export"
        items.setdefault(symbol, CodeItem("src", file, kind, marker.line, symbol))
    orphans = (
        Orphan(f"{file}::{item.symbol}", item.kind, file, item.line)
        for item in _uncited(file, facts)
    )
    return Citations(list(items.values()), edges, warnings, list(orphans))


def _edge(file: str, marker: Marker) -> CitationEdge | IndexWarning:
    tag = f"`@{marker.tag} {marker.uri}`"
    if (cited := parse_uri(marker.uri)) is None:
        return IndexWarning("bad-spec-uri", file, marker.line, f"{tag} does not cite {URI_FORM}")
    (uri, pin), reason = cited, marker.reason
    if reason and (written := _PIN.match(reason)):
        pin, reason = int(written[1]), reason[written.end() :] or None
    if marker.tag == "deviates" and reason is None:
        return IndexWarning("deviates-missing-reason", file, marker.line, f"{tag} gives no reason")
    symbol = file if marker.symbol is None or marker.tag == "scope" else f"{file}::{marker.symbol}"
    return CitationEdge(file, symbol, marker.line, "authored", uri, _VERBS[marker.tag], pin, reason)


def _uncited(file: str, facts: FileFacts) -> Iterator[Item]:
    scopes = (marker.uri for marker in facts.markers if marker.tag == "scope")
    if is_test_file(file) or any(uri.startswith("spec://") for uri in scopes):
        return
    tags = (marker for marker in facts.markers if marker.tag != "scope")
    settled = {name for marker in tags for name in (marker.symbol, *marker.covers)}
    for item in facts.items:
        if item.is_exported and item.symbol not in settled:
            settled.add(item.symbol)
            yield item
