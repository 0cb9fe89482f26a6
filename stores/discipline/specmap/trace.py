"""Explaining one unit or code item: what it cites, and what cites it."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Literal

from msgspec import Struct

from ...base.refusal import Refusal
from ...base.text import clip, nearest, quoted
from .citations import parse_uri
from .model import CitationEdge, CodeItem, Specmap, Suspect, Unit

#: `brief` is `text` with the passages in place of their hashes, and each citing file named once.
TraceForm = Literal["text", "brief", "json", "prose"]
Passage = Callable[[Unit], Sequence[str]]

_LONGEST_PASSAGE = 30


class TracedEdge(Struct, frozen=True):
    from_symbol: str
    verb: str
    uri: str
    pinned_r: int | None
    reason: str | None
    file: str
    line: int


class TracedUnit(Struct, frozen=True):
    uri: str
    heading: str
    revision: int | None
    content_hash: str
    file: str
    line: int


class TracedSuspect(Struct, frozen=True):
    from_symbol: str
    uri: str
    pinned_r: int
    current_r: int


class Trace(Struct, frozen=True):
    target: str
    items: list[CodeItem]
    edges: list[TracedEdge]
    units: list[TracedUnit]
    suspects: list[TracedSuspect]


class TraceText(Struct, frozen=True):
    target: str
    text: str


def explain(
    index: Specmap, external: Sequence[Unit], target: str, form: TraceForm, passage: Passage
) -> Trace | TraceText:
    target = _as_uri(index, target) or target
    near = _Neighbourhood(index, external, target, passage if form == "brief" else None)
    if form == "json":
        return near.as_data()
    lines = near.prose() if form == "prose" else near.text()
    return TraceText(target, "".join(f"{clip(line, 1000)}\n" for line in lines))


def _as_uri(index: Specmap, target: str) -> str | None:
    """The one unit with this anchor or heading, where no symbol ends so."""
    name = target.removeprefix("#").casefold()
    uris = {u.uri for u in index.spec_units if name in (u.anchor.casefold(), u.heading.casefold())}
    is_symbol = any(item.symbol.endswith(target) for item in index.code_items)
    return uris.pop() if len(uris) == 1 and not is_symbol else None


class _Neighbourhood:
    """The items and units that a target names or touches, and every edge with an end in them."""

    def __init__(
        self, index: Specmap, external: Sequence[Unit], target: str, passage: Passage | None
    ) -> None:
        self._passage = passage
        """Given for the brief form."""
        self._external = external
        self.target = target
        self.is_unit = target.startswith("spec://")
        units = [*index.spec_units, *external]
        if self.is_unit:
            uri, _ = parse_uri(target) or (target, None)
            uris = {uri}
            symbols = {edge.from_symbol for edge in index.edges if edge.uri == uri}
            if not symbols and all(unit.uri != uri for unit in units):
                raise _no_match("spec unit", target, [unit.uri for unit in units])
        else:
            known = [item.symbol for item in index.code_items]
            symbols = {symbol for symbol in known if symbol.endswith(target)}
            if not symbols:
                raise _no_match("tagged code item", target, known)
            uris = {edge.uri for edge in index.edges if edge.from_symbol in symbols}

        def touches(link: CitationEdge | Suspect) -> bool:
            return link.from_symbol in symbols or link.uri in uris

        self.uris = sorted(uris)
        self.items = [item for item in index.code_items if item.symbol in symbols]
        self.units = [unit for unit in units if unit.uri in uris]
        self.edges = list(filter(touches, index.edges))
        self.suspects = list(filter(touches, index.suspects))
        self._current = {(s.from_symbol, s.uri, s.pinned_r): s.current_r for s in self.suspects}

    def as_data(self) -> Trace:
        return Trace(
            self.target,
            self.items,
            [
                TracedEdge(e.from_symbol, e.verb, e.uri, e.pinned_r, e.reason, e.file, e.line)
                for e in self.edges
            ],
            [
                TracedUnit(u.uri, u.heading, u.revision, u.content_hash, u.file, u.line)
                for u in self.units
            ],
            [TracedSuspect(s.from_symbol, s.uri, s.pinned_r, s.current_r) for s in self.suspects],
        )

    def text(self) -> Iterator[str]:
        citers: defaultdict[str, list[CitationEdge]] = defaultdict(list)
        for edge in self.edges:
            citers[edge.uri].append(edge)
        if self.is_unit:
            (uri,) = self.uris
            yield uri
            yield from (f"  {line}" for line in self._unit_lines(uri))
            yield from [f"  {self._citation(edge)}" for edge in citers[uri]] or [
                "  nothing cites it"
            ]
            return
        item = self._sole_item()
        yield f"{item.symbol}: {item.item_kind} at {item.file}:{item.line}"
        for edge in (edge for edge in self.edges if edge.from_symbol == item.symbol):
            yield f"  {edge.verb} {edge.uri}{self._remarks(edge)}"
            yield from (f"    {line}" for line in self._unit_lines(edge.uri))
            others = (other for other in citers[edge.uri] if other.from_symbol != item.symbol)
            yield from (f"    also {self._citation(other)}" for other in others)

    def prose(self) -> Iterator[str]:
        yield from (f"# {self.target}", "")
        for edge in self.edges:
            place = f"{edge.file}:{edge.line}"
            yield f"- `{edge.from_symbol}` ({place}) {edge.verb} {edge.uri}{self._remarks(edge)}"
        for unit in self.units:
            yield from ("", f"## {unit.heading}", "", f"{unit.uri}, {_standing(unit)}.")
        yield from ("", "_Derived from the working tree's tags and spec documents._")

    def _sole_item(self) -> CodeItem:
        # An exact symbol, then a whole name or file name, then any suffix.
        endings = (f"::{self.target}", f"/{self.target}")
        items = (
            [item for item in self.items if item.symbol == self.target]
            or [item for item in self.items if item.symbol.endswith(endings)]
            or self.items
        )
        if len(items) > 1:
            message = f"{quoted(self.target)} ends {len(items)} symbols. Give more of one."
            raise Refusal("ambiguous_target", message, suggestions=[i.symbol for i in items])
        return items[0]

    def _unit_lines(self, uri: str) -> Iterator[str]:
        units = [unit for unit in self.units if unit.uri == uri]
        for unit in units:
            yield f"{unit.heading}: {_standing(unit)}"
            if not self._passage:
                yield unit.content_hash
            elif unit not in self._external:
                lines = self._passage(unit)
                yield from (f"  {line}" for line in lines[:_LONGEST_PASSAGE])
                if len(lines) > _LONGEST_PASSAGE:
                    yield f"  … and {len(lines) - _LONGEST_PASSAGE:,} more lines"
        if not units:
            yield "dangling: no unit has this URI"

    def _citation(self, edge: CitationEdge) -> str:
        if self._passage:
            name = edge.from_symbol.partition("::")[2] or "the file"
            return f"{edge.file}:{edge.line} {name} {edge.verb} it{self._remarks(edge)}"
        return f"{edge.from_symbol} {edge.verb} it at {edge.file}:{edge.line}{self._remarks(edge)}"

    def _remarks(self, edge: CitationEdge) -> str:
        pin = "" if edge.pinned_r is None else f", pinned r{edge.pinned_r}"
        current = self._current.get((edge.from_symbol, edge.uri, edge.pinned_r or 0))
        suspect = f", SUSPECT: the unit is at r{current}" if pin and current else ""
        return pin + suspect + (f" ({edge.reason})" if edge.reason else "")


def _standing(unit: Unit) -> str:
    words = (
        f"{unit.kind} r{unit.revision}" if unit.kind else "unmarked",
        f"disputed by #{unit.disputes}" if unit.disputes else unit.status,
        f"at {unit.file}:{unit.line}",
    )
    return ", ".join(filter(None, words))


def _no_match(what: str, target: str, known: list[str]) -> Refusal:
    message = f"No {what} matches {quoted(target)}."
    return Refusal("no_such_target", message, suggestions=nearest(target, known))
