"""How a committed index differs from the one that the tree gives now.

Indexes are compared as data. Layout, order, the schema number and the wording of warnings do not
count, nor does the `*` of the next JSDoc line, which typescript-ai-native records as a reason.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator

from msgspec import Struct
from msgspec.structs import replace

from .model import CitationEdge, IndexWarning, Specmap, Unit


class Drift(Struct, frozen=True):
    kind: str
    subject: str
    detail: str


def drift_between(old: Specmap, new: Specmap) -> list[Drift]:
    """Empty exactly when the two indexes say the same."""
    drift: list[Drift] = []
    if old.spec_units != new.spec_units:
        drift += _unit_drift(old, new)
    if old.edges != new.edges:
        drift += _edge_drift(old.edges, new.edges)
    before, after = (Counter(map(_identity, index.warnings)) for index in (old, new))
    for kind, changed in (("warning-added", after - before), ("warning-removed", before - after)):
        drift += (Drift(kind, file, code) for code, file, _ in changed)
    # These follow from the above, unless an external spec changed or the index was edited.
    for name in ("code_items", "suspects"):
        if not drift and _differ(getattr(old, name), getattr(new, name)):
            drift.append(Drift("list-changed", name, "differs from the tree"))
    return drift


def _identity(warning: IndexWarning) -> tuple[str, str, int]:
    # Which of a broken XML file's faults comes first is up to the parser.
    return warning.code, warning.file, 0 if warning.code == "xml-dialect" else warning.line


def _differ(old: Iterable[Hashable], new: Iterable[Hashable]) -> bool:
    return old != new and Counter(old) != Counter(new)


def _unit_drift(old: Specmap, new: Specmap) -> Iterator[Drift]:
    before, after = Counter(old.spec_units), Counter(new.spec_units)
    gone = {unit.uri: unit for unit in before - after}
    suspects = Counter(suspect.uri for suspect in new.suspects)
    for unit in after - before:
        if (was := gone.pop(unit.uri, None)) is None:
            yield Drift("unit-added", unit.uri, f"at {unit.file}:{unit.line}")
        else:
            yield _unit_change(was, unit, suspects[unit.uri])
    yield from (Drift("unit-removed", uri, f"from {unit.file}") for uri, unit in gone.items())


def _unit_change(old: Unit, new: Unit, suspects: int) -> Drift:
    if old.revision != new.revision:
        was, now = (f"r{unit.revision}" if unit.revision else "none" for unit in (old, new))
        return Drift("revision-changed", new.uri, f"{was} to {now}, leaving {suspects} suspect")
    if old.content_hash == new.content_hash:
        return Drift("unit-moved", new.uri, f"to {new.file}:{new.line}")
    if new.revision is None:
        return Drift("unit-edited", new.uri, "its text changed")
    return Drift("unbumped-hash", new.uri, f"its text changed, but it is still r{new.revision}")


def _edge_drift(old: list[CitationEdge], new: list[CitationEdge]) -> Iterator[Drift]:
    before, after = Counter(map(_without_stray_star, old)), Counter(map(_without_stray_star, new))
    gone = {_name(edge): edge for edge in before - after}
    for edge in after - before:
        place = f"{edge.file}:{edge.line}"
        if (was := gone.pop(_name(edge), None)) is None:
            yield Drift("edge-added", _name(edge), f"at {place}")
        elif replace(was, line=edge.line) == edge:
            yield Drift("edge-moved", _name(edge), f"to {place}")
        else:
            yield Drift("edge-edited", _name(edge), f"its pin or reason changed at {place}")
    yield from (Drift("edge-removed", name, f"from {edge.file}") for name, edge in gone.items())


def _name(edge: CitationEdge) -> str:
    return f"{edge.from_symbol} {edge.verb} {edge.uri}"


def _without_stray_star(edge: CitationEdge) -> CitationEdge:
    if edge.reason is None or not edge.reason.startswith("*"):
        return edge
    continued = edge.reason.lstrip("* \t") if edge.verb == "deviates" else ""
    return replace(edge, reason=continued or None)
