"""How two graphs differ in what they declare. It states differences, never a verdict."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, Literal

import msgspec
from msgspec import UNSET, UnsetType

from ..files.graph import HEAD_SINCE, NEWEST_GRAPH, AppEntry, Header
from ..files.records import Record, Unreadable, decode_json, parse_versioned

Kind = Literal["app", "route", "security", "fallthrough"]
Change = Literal["added", "removed", "changed"]

_KINDS: tuple[Kind, ...] = ("app", "route", "security", "fallthrough")
# The order in which JavaScript's `localeCompare` puts punctuation, all of it before the digits.
_COLLATION = {ord(c): rank for rank, c in enumerate(" _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$")}


class _Middleware(Record, frozen=True, kw_only=True):
    auth: Any
    csp: Any


class _Route(Record, frozen=True, kw_only=True):
    """Facets are untyped, so that a key which a later server adds still counts."""

    id: str
    render: Any
    hydrate: Any
    middleware: _Middleware
    data: Any
    head: Any = None
    deferred: list[dict[str, Any]] | None = None

    def facets(self) -> dict[str, Any]:
        deferred = sorted(self.deferred or (), key=lambda entry: _collated(str(entry.get("key"))))
        return {
            "render": self.render,
            "hydrate": self.hydrate,
            "middleware.auth": self.middleware.auth,
            "middleware.csp": self.middleware.csp,
            "data": self.data,
            "head": self.head,
            "deferred": deferred or None,
        }


class Declarations(Header, frozen=True, kw_only=True):
    """As much of a graph as is compared."""

    emitted_at: str
    """Any text: a baseline under version control may have had its date blanked."""
    apps: tuple[AppEntry, ...]
    routes: tuple[_Route, ...]
    security: dict[str, Any]
    fallthrough: dict[str, Any]

    @property
    def records_head(self) -> bool:
        return self.is_at_least(HEAD_SINCE) or any(route.head for route in self.routes)


class Difference(Record, frozen=True, kw_only=True):
    kind: Kind
    change: Change
    id: str
    field: str | UnsetType = UNSET
    baseline: Any = UNSET
    current: Any = UNSET


class DifferenceCounts(Record, frozen=True, kw_only=True):
    added: int
    removed: int
    changed: int
    total: int


class Comparison(msgspec.Struct, frozen=True):
    rows: Sequence[Difference]
    ignored: Sequence[str]
    """Fields that only one side's server records."""

    @property
    def summary(self) -> DifferenceCounts:
        count = Counter(row.change for row in self.rows)
        added, removed, changed = count["added"], count["removed"], count["changed"]
        return DifferenceCounts(added=added, removed=removed, changed=changed, total=len(self.rows))


def parse_declarations(data: bytes, name: str = "graph.json") -> Declarations | Unreadable:
    return parse_versioned(data, name, NEWEST_GRAPH, lambda data: decode_json(data, Declarations))


def compare(baseline: Declarations, current: Declarations) -> Comparison:
    ignored: list[str] = []
    if baseline.records_head != current.records_head:
        ignored.append("head")
    if (baseline.schema_version == 1) != (current.schema_version == 1):
        ignored.append("cspDefaultMode")
    rows = [
        *_apps(baseline, current),
        *_routes(baseline, current, ignored),
        *_block("security", baseline.security, current.security, ignored),
        *_block("fallthrough", baseline.fallthrough, current.fallthrough, ignored),
    ]
    rows.sort(key=lambda row: (_KINDS.index(row.kind), _collated(row.id), row.field or ""))
    return Comparison(rows, ignored)


def _apps(baseline: Declarations, current: Declarations) -> Iterator[Difference]:
    before, after = ({app.app_id: app.entry_point for app in g.apps} for g in (baseline, current))
    for app in before | after:
        old, new = before.get(app, UNSET), after.get(app, UNSET)
        if old != new:
            change = "added" if old is UNSET else "removed" if new is UNSET else "changed"
            yield Difference(
                kind="app", change=change, id=app, field="entryPoint", baseline=old, current=new
            )


def _routes(
    baseline: Declarations, current: Declarations, ignored: Sequence[str]
) -> Iterator[Difference]:
    before, after = _numbered(baseline.routes), _numbered(current.routes)
    for key in before | after:
        name = key[0]
        if key not in before or key not in after:
            yield Difference(kind="route", change="added" if key in after else "removed", id=name)
        elif before[key] != after[key]:
            new = after[key].facets()
            for facet, old in before[key].facets().items():
                if old != new[facet] and facet not in ignored:
                    yield Difference(
                        kind="route",
                        change="changed",
                        id=name,
                        field=facet,
                        baseline=old,
                        current=new[facet],
                    )


def _numbered(routes: Sequence[_Route]) -> dict[tuple[str, int], _Route]:
    """Routes by id and by turn, so that a second declaration of one path shows as added."""
    turns = Counter[str]()
    numbered: dict[tuple[str, int], _Route] = {}
    for route in routes:
        turns[route.id] += 1
        numbered[route.id, turns[route.id]] = route
    return numbered


def _block(
    kind: Kind, old: dict[str, Any], new: dict[str, Any], ignored: Sequence[str]
) -> Iterator[Difference]:
    if any(old.get(key) != new.get(key) for key in old | new if key not in ignored):
        yield Difference(kind=kind, change="changed", id=kind, baseline=old, current=new)


def _collated(text: str) -> tuple[str, str]:
    return text.lower().translate(_COLLATION), text.swapcase()
