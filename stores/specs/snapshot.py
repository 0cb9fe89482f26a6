"""One state of one document: its clauses numbered and named, and the indexes derived from it."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, Generic, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ..base.refusal import Refusal
from ..base.text import quoted
from .ecmarkup import marks
from .ecmarkup.grammar import alternatives
from .ecmarkup.outline import Parts, outline, same_outline
from .ecmarkup.parts import Draft
from .ecmarkup.scan import Piece, fingerprint
from .ecmarkup.steps import relabel
from .model import Clause, Content, Grammar, Production
from .names import Names
from .passages import every_block
from .targets import Targets

#: Raise it with every change to what the parser makes of a source, so that caches are rebuilt.
FORMAT = 4

_HEADER = f"groundwire spec snapshot {FORMAT}\n".encode()
_CONTENT = msgspec.json.Decoder(Content)

T = TypeVar("T")


class OverBudget(Exception):
    """Bringing an index up to date would be as much work as building it afresh."""


class Changes(Struct, frozen=True):
    """The ids of the clauses whose own text differs. Moving or renumbering one is no change."""

    added: tuple[str, ...]
    removed: tuple[str, ...]
    modified: tuple[str, ...]


class Earlier(Struct, Generic[T], frozen=True):
    """An index as it was built for an earlier snapshot, and what has changed since."""

    value: T
    changes: Changes


#: A pure function that builds an index, or brings an earlier one up to date without altering it.
#: Given an earlier one, it may raise `OverBudget`.
Build = Callable[["Snapshot", Earlier[T] | None], T]
#: Gives the label of an id in another document, if it can. The flag asks for the title.
Abroad = Callable[[str, bool], str | None]


class Snapshot:
    """Immutable, but for tables and indexes that are filled in when first needed."""

    def __init__(
        self, pieces: Sequence[Piece], drafts: Sequence[Draft], previous: Snapshot | None = None
    ) -> None:
        """Its indexes start from those of `previous`."""
        #: What a later parse can reuse. The first of each is the document's own.
        self.parts: Parts = (pieces, drafts)
        self.flaws = pieces[0].flaws
        kept = previous and same_outline(previous.clauses, previous.parts, self.parts)
        self.by_id: dict[str, Clause] = kept or outline(pieces, drafts)
        self.clauses: tuple[Clause, ...] = tuple(self.by_id.values())
        self.targets = Targets(self.by_id, drafts)
        if previous and kept:
            self.targets.carry_over(previous.targets)
        self.names = Names(self.clauses, self.targets)
        self._drafts = drafts
        self._defined: dict[int, dict[str, Production]] = {}
        self._indexes: dict[Build[Any], Any] = {}
        #: Indexes of earlier snapshots, each with the digests of the clauses it was built from.
        self._inherited: dict[Build[Any], tuple[Any, dict[str, bytes]]] = {}
        if previous:
            self._inherited |= previous._inherited
            for build, index in previous._indexes.items():
                self._inherited[build] = (index, previous._digests)

    @cached_property
    def digest(self) -> str:
        """The same for two snapshots exactly when their sources are."""
        keys = b"".join([piece.key for piece in self.parts[0]])
        return fingerprint(keys + "\0".join(self.files).encode()).hex()

    @cached_property
    def files(self) -> tuple[str, ...]:
        """The entry, and the files that hold clauses."""
        return tuple(dict.fromkeys([piece.file for piece in self.parts[0]]))

    @cached_property
    def metadata(self) -> dict[str, str]:
        """The fields of `<pre class="metadata">`: `title`, `shortname`, `location`, `stage`."""
        return msgspec.json.decode(self._drafts[0].content, type=dict[str, str])

    @property
    def table_count(self) -> int:
        return sum(1 for _ in self.targets.of_kind("table"))

    @property
    def production_count(self) -> int:
        return sum(1 for _ in self.targets.of_kind("production"))

    # The tree

    def children(self, clause: Clause | None) -> list[Clause]:
        """A clause's subclauses, or the chapters."""
        at, end = (clause.index + 1, clause.end) if clause else (0, len(self.clauses))
        found: list[Clause] = []
        while at < end:
            found.append(self.clauses[at])
            at = found[-1].end
        return found

    def descendants(self, clause: Clause) -> tuple[Clause, ...]:
        return self.clauses[clause.index + 1 : clause.end]

    def ancestors(self, clause: Clause) -> Iterator[Clause]:
        """From its parent outwards."""
        while clause.parent is not None:
            yield (clause := self.clauses[clause.parent])

    # Names

    def holder(self, target_id: str) -> Clause | None:
        """The clause that has, or holds the element that has, this id or old id."""
        target = self.targets.get(target_id)
        return target.clause if target else None

    def find(self, name: str) -> Clause | None:
        """The one clause with this id, old id, aoid, built-in name, number or URL."""
        if clause := self.by_id.get(name):
            return clause
        matches = self.names.matches(name)
        return matches[0] if len(matches) == 1 else None

    def resolve(self, name: str) -> Clause:
        """As `find`, but a name that no clause bears, or several do, is refused."""
        if clause := self.find(name):
            return clause
        if matches := self.names.matches(name):
            raise Refusal(
                "ambiguous_clause",
                f"{len(matches)} clauses are called {quoted(name)}. Name one of them by its id.",
                suggestions=[clause.id for clause in matches[:25]],
            )
        raise Refusal(
            "no_such_clause",
            f"No clause is called {quoted(name)} here. "
            "Try a suggestion, another `spec` or `edition`, or spec_search.",
            suggestions=self.names.near(name),
        )

    # Text

    def content(
        self,
        clause: Clause,
        label: Callable[[str], str] | None = None,
        *,
        abroad: Abroad | None = None,
    ) -> Content:
        """The clause's text, with each empty reference showing its target's label.

        Given `label`, that is called with the target's id instead, and nothing in the text depends
        on the rest of the document.
        """

        def written(target: str) -> str:
            text = _own_label(target, label) if label else self._label(target, clause, abroad)
            return msgspec.json.encode(text)[1:-1].decode()

        content = _CONTENT.decode(marks.write_out(self._encoded(clause).decode(), written))
        if label is None and any(algorithm.replaces_step for algorithm in content.algorithms):
            algorithms = list(content.algorithms)
            for at, algorithm in enumerate(algorithms):
                if first := self.targets.step_numbers(algorithm.replaces_step or ""):
                    algorithms[at] = replace(algorithm, steps=relabel(algorithm.steps, first))
            return replace(content, algorithms=tuple(algorithms))
        return content

    def marked(self, clause: Clause) -> Content:
        """The clause's text with the marks that say where it links. See `ecmarkup.marks`."""
        return _CONTENT.decode(self._encoded(clause))

    def written(self, marked: str, source: Clause) -> str:
        """A piece of a clause's marked text, as `content` would give it."""
        return marks.write_out(marked, lambda target: self._label(target, source))

    def foreign_ids(self, clause: Clause) -> set[str]:
        """What the clause's empty references point at, that this document does not have."""
        ids = marks.unlabelled_ids(self._encoded(clause).decode())
        return {name for name in ids if self.targets.get(name) is None}

    def mentions(self, text: str) -> Iterator[Clause]:
        """The clauses whose text may hold this, found without decoding any."""
        needle = msgspec.json.encode(text)[1:-1]
        pairs = zip(self.clauses, self._drafts[1:], strict=True)
        return (clause for clause, draft in pairs if needle in draft.content)

    def _productions(self, clause: Clause) -> dict[str, Production]:
        """The productions that a clause defines. A grammar summary asks for each in turn."""
        if clause.index not in self._defined:
            self._defined[clause.index] = {
                production.nonterminal: production
                for block in every_block(self.marked(clause))
                if isinstance(block, Grammar) and block.definition
                for production in block.productions
            }
        return self._defined[clause.index]

    def _encoded(self, clause: Clause) -> bytes:
        return self._drafts[clause.index + 1].content

    def _label(self, target: str, source: Clause, abroad: Abroad | None = None) -> str:
        sort, name = target[:1], target[1:]
        if sort == marks.OWN_LABEL:
            kind, count = name.split()
            return self.targets.numbered(source, kind, int(count))
        if sort == marks.PRODUCTION:
            return self._quote(name, source) or f"|{name.partition(' ')[0]}|"
        if sort in (marks.ID, marks.TITLE_OF_ID):
            titled = sort == marks.TITLE_OF_ID
            label = self.targets.label(name, source, titled=titled)
            return label or (abroad and abroad(name, titled)) or f"#{name}"
        return ""

    def _quote(self, reference: str, source: Clause) -> str:
        """The production, or the one alternative, that an `<emu-prodref>` stands for."""
        name, _, wanted = reference.partition(" ")
        home = self.holder(f"prod-{source.namespace}-{name}") or self.holder(f"prod-{name}")
        production = self._productions(home).get(name) if home else None
        if production is None:
            return ""
        lines = alternatives(production)
        labelled = wanted and wanted in production.labels
        return lines[production.labels.index(wanted)] if labelled else "\n".join(lines)

    # Change

    @cached_property
    def _digests(self) -> dict[str, bytes]:
        return {clause.id: clause.digest for clause in self.clauses}

    def changes_since(self, older: Snapshot) -> Changes:
        return self._changes(older._digests)

    def _changes(self, before: dict[str, bytes]) -> Changes:
        now = self._digests
        differing = [name for name, digest in now.items() if before.get(name) != digest]
        return Changes(
            tuple(name for name in differing if name not in before),
            tuple(name for name in before if name not in now),
            tuple(name for name in differing if name in before),
        )

    # Derived indexes

    def derived(self, build: Build[T]) -> T:
        """The index that `build` makes of this snapshot, built once and dropped with it."""
        if build not in self._indexes:
            try:
                self.keep(build, build(self, self.earlier(build)))
            except OverBudget:
                self.keep(build, build(self, None))
        return self._indexes[build]

    def has(self, build: Build[Any]) -> bool:
        return build in self._indexes

    def keep(self, build: Build[T], index: T) -> None:
        self._indexes[build] = index
        self._inherited.pop(build, None)

    def earlier(self, build: Build[T]) -> Earlier[T] | None:
        if build not in self._inherited:
            return None
        value, digests = self._inherited[build]
        return Earlier(value, self._changes(digests))

    # Bytes

    def encode(self) -> bytes:
        body = msgspec.msgpack.encode(self.parts)
        return b"".join((_HEADER, zlib.crc32(body).to_bytes(4), body))

    @staticmethod
    def decode(data: bytes) -> Snapshot:
        body = memoryview(data)[len(_HEADER) + 4 :]
        if data[: len(_HEADER) + 4] != _HEADER + zlib.crc32(body).to_bytes(4):
            raise Refusal("bad_snapshot", "This is no snapshot of this version, or it is damaged.")
        try:
            return Snapshot(*msgspec.msgpack.decode(body, type=tuple[list[Piece], list[Draft]]))
        except (msgspec.DecodeError, LookupError) as error:
            raise Refusal("bad_snapshot", f"This snapshot is malformed: {error}") from error

    def __reduce__(self) -> tuple[Callable[[bytes], Snapshot], tuple[bytes]]:
        return Snapshot.decode, (self.encode(),)


def _own_label(target: str, label: Callable[[str], str]) -> str:
    sort, name = target[:1], target[1:]
    if sort == marks.PRODUCTION:
        return f"|{name.partition(' ')[0]}|"
    return label(name) if sort in (marks.ID, marks.TITLE_OF_ID) else ""
