"""Joining units and citations into the index."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import get_args

from .citations import Citations
from .model import SCHEMA, CitationEdge, IndexWarning, Specmap, Suspect, Unit, Verb
from .units import SpecDocument

_VERB_RANK = {verb: rank for rank, verb in enumerate(get_args(Verb))}


def build_index(
    documents: Sequence[SpecDocument],
    external: Sequence[Unit],
    citations: Sequence[Citations],
    max_connections: int,
) -> Specmap:
    units = [unit for document in documents for unit in document.units]
    edges = [edge for cited in citations for edge in cited.edges]
    warnings = [warning for part in (*documents, *citations) for warning in part.warnings]
    suspects: list[Suspect] = []
    # Of two units with one URI, the first counts.
    revisions = {unit.uri: unit.revision for unit in reversed([*units, *external])}
    for edge in edges:
        pin, revision = edge.pinned_r, revisions.get(edge.uri)
        if edge.uri not in revisions:
            warnings.append(_warning("dangling-edge", edge, f"cites {edge.uri}, which no unit has"))
        elif pin is None or pin == revision:
            continue
        elif revision is None:
            fault = f"pins r{pin}, but {edge.uri} declares no revision"
            warnings.append(_warning("pin-into-unmarked-unit", edge, fault))
        elif pin > revision:
            fault = f"pins r{pin}, but {edge.uri} is at r{revision}"
            warnings.append(_warning("pin-ahead-of-unit", edge, fault))
        else:
            suspects.append(
                Suspect(revision, edge.file, edge.from_symbol, edge.line, pin, edge.uri)
            )
    if max_connections:
        warnings += _overloaded(edges, max_connections)

    items = (item for cited in citations for item in cited.items)
    return Specmap(
        code_items=sorted(items, key=attrgetter("symbol")),
        edges=sorted(
            edges, key=lambda e: (e.from_symbol, _VERB_RANK[e.verb], e.uri, e.file, e.line)
        ),
        schema=SCHEMA,
        spec_units=sorted(units, key=attrgetter("doc_path", "line")),
        suspects=sorted(suspects, key=attrgetter("uri", "from_symbol", "file", "line")),
        warnings=sorted(warnings, key=attrgetter("file", "line", "code", "message")),
    )


def _overloaded(edges: list[CitationEdge], limit: int) -> Iterator[IndexWarning]:
    by_symbol: defaultdict[str, list[CitationEdge]] = defaultdict(list)
    for edge in edges:
        by_symbol[edge.from_symbol].append(edge)
    for own in by_symbol.values():
        if len(own) >= limit and (count := len({edge.uri for edge in own})) >= limit:
            first = min(own, key=attrgetter("line"))
            yield _warning("overloaded-item", first, f"cites {count} units; keep under {limit}")


def _warning(code: str, edge: CitationEdge, fault: str) -> IndexWarning:
    return IndexWarning(code, edge.file, edge.line, f"`{edge.from_symbol}` {fault}")
