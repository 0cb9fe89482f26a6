"""Which clauses refer to which, within a document and between two."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import unquote

from msgspec import Struct

from .links import LinkingWords, LinkKind, Links, Site, definitions
from .model import Clause
from .snapshot import Earlier, OverBudget, Snapshot

_SPEC_URL = re.compile(r"https?://tc39\.(?:es|github\.io)/ecma(262|402)/[^#]*#(.+)")
_MOST_WORDS_IN_UPDATE = 12
_MOST_CLAUSES_IN_UPDATE = 100

Edges = list[tuple[Clause, list[Site]]]


class Graph(Struct, frozen=True):
    vocabulary: LinkingWords
    #: The id of the clause that defines each word, and the words that each clause defines.
    homes: dict[str, str]
    words: dict[str, list[str]]
    links: dict[str, Links]
    #: The clauses that link to each word or id.
    sources: dict[str, tuple[str, ...]]


def build_graph(snapshot: Snapshot, earlier: Earlier[Graph] | None) -> Graph:
    defined = definitions(snapshot)
    is_operation = {word: operation for word, (_, operation) in defined.items()}
    old = earlier.value if earlier else Graph(LinkingWords({}), {}, {}, {}, {})
    vocabulary, unread = old.vocabulary, set(snapshot.by_id)
    if earlier:
        unread = {*earlier.changes.added, *earlier.changes.modified}
        # A word that is defined or dropped changes the links of clauses that nobody edited.
        for at, (word, _) in enumerate(is_operation.items() ^ vocabulary.is_operation.items()):
            unread.update(clause.id for clause in snapshot.mentions(word))
            if at > _MOST_WORDS_IN_UPDATE or len(unread) > _MOST_CLAUSES_IN_UPDATE:
                raise OverBudget
    if is_operation != vocabulary.is_operation:
        vocabulary = LinkingWords(is_operation)

    gone = unread.union(earlier.changes.removed if earlier else ())
    links = dict(old.links)
    touched = {
        key: [source for source in old.sources[key] if source not in gone]
        for key in {key for clause_id in gone for key in links.pop(clause_id, ())}
    }
    # Most sites recur from clause to clause, so one copy of each saves most of the memory.
    shared: dict[tuple[Site, ...], tuple[Site, ...]] = {}
    for clause_id in unread:
        found = vocabulary.links(snapshot.marked(snapshot.by_id[clause_id]))
        links[clause_id] = {key: shared.setdefault(sites, sites) for key, sites in found.items()}
        for key in found:
            if key not in touched:
                touched[key] = list(old.sources.get(key, ()))
            touched[key].append(clause_id)
    sources = old.sources | {key: tuple(ids) for key, ids in touched.items()}

    words: dict[str, list[str]] = {}
    for word, (clause, _) in defined.items():
        words.setdefault(clause.id, []).append(word)
    homes = {word: clause.id for word, (clause, _) in defined.items()}
    return Graph(vocabulary, homes, words, links, sources)


class Document(Struct, frozen=True):
    """A snapshot with its graph. `spec` is None for a proposal, which no spec's URL points into."""

    snapshot: Snapshot
    graph: Graph
    spec: str | None

    def target(self, key: str) -> Clause | None:
        if key in self.graph.homes:
            return self.snapshot.by_id[self.graph.homes[key]]
        if key.startswith("#"):
            return self.snapshot.holder(key[1:])
        url = _SPEC_URL.fullmatch(key)
        return self.snapshot.holder(unquote(url[2])) if url and url[1] == self.spec else None

    def ids(self, clause: Clause) -> list[str]:
        """Every id and old id that leads to the clause."""
        return self.snapshot.targets.ids_in(clause)


def outgoing(home: Document, clause: Clause) -> Edges:
    return _edges(home, home.graph.links[clause.id].items(), clause)


def incoming(home: Document, clause: Clause) -> Edges:
    keys = [*home.graph.words.get(clause.id, ()), *(f"#{name}" for name in home.ids(clause))]
    sources: dict[str, list[Site]] = {}
    for key in keys:
        for source in home.graph.sources.get(key, ()):
            sources.setdefault(source, []).extend(home.graph.links[source][key])
    sources.pop(clause.id, None)
    edges = [(home.snapshot.by_id[source], sites) for source, sites in sources.items()]
    return sorted(edges, key=lambda edge: edge[0].index)


class Crossing:
    """The links from one document into another.

    ECMA-402 and proposals are compiled with ECMA-262's definitions at hand, so whatever they do
    not define themselves links there. Into ECMA-402 only calls and explicit links count.
    """

    def __init__(self, source: Document, other: Document) -> None:
        self._source = source
        self._other = other
        self._builds_on_other = other.spec == "262"
        self._vocabulary = LinkingWords(
            {**other.graph.vocabulary.is_operation, **source.graph.vocabulary.is_operation}
        )

    def outgoing(self, clause: Clause) -> Edges:
        links = self._vocabulary.links(self._source.snapshot.marked(clause))
        leaving = (
            (key, [site for site in sites if self._counts(site[0])])
            for key, sites in links.items()
            if self._source.target(key) is None
        )
        return _edges(self._other, ((key, sites) for key, sites in leaving if sites), None)

    def incoming(self, target: Clause) -> Iterator[Edges]:
        """For each of the source's clauses that may refer to a clause of the other, its edge."""
        words = (*self._other.graph.words.get(target.id, ()), *self._other.ids(target))
        found = {clause for word in words for clause in self._source.snapshot.mentions(word)}
        for source in sorted(found, key=lambda clause: clause.index):
            yield [(source, sites) for to, sites in self.outgoing(source) if to is target]

    def _counts(self, kind: LinkKind) -> bool:
        return self._builds_on_other or kind in ("call", "xref")


def _edges(
    into: Document, links: Iterable[tuple[str, Iterable[Site]]], source: Clause | None
) -> Edges:
    targets: dict[int, list[Site]] = {}
    for key, sites in links:
        if (target := into.target(key)) and target is not source:
            targets.setdefault(target.index, []).extend(sites)
    return [(into.snapshot.clauses[index], targets[index]) for index in sorted(targets)]
