"""The operations that a clause calls, and those that they call, across documents."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct

from .crossrefs import Document
from .ecmarkup.grammar import without_edits
from .links import LinkingWords
from .model import Clause, Content
from .passages import passages

# An operation of ECMA-262 that this share of its algorithms call is the spec's basic vocabulary.
_ELEMENTARY_SHARE = 0.02
_FEWEST_CALLERS_OF_ELEMENTARY = 10

_INFORMATIVE = ("signature", "note", "code", "grammar")
_DELETED = re.compile(r"<del>(?:(?!<del>).)*?</del>")
# Code and strings are matched only so as to be stepped over, and a method has a dot before it.
_WRITTEN_AS_A_CALL = re.compile(
    r'`[^`]*`|\*"[^\n]{0,200}?"\*|(?<![\w.:/])([A-Z][a-z]+[A-Z0-9]\w*)\('
)


class Callee(Struct, frozen=True):
    name: str
    clause: Clause
    document: int
    """Its place among the documents that were given."""
    distance: int


class Callees:
    """A walk from some clauses to the operations that they call, each once and nearest first.

    A name means the first document's operation, so a proposal's own version beats ECMA-262's.
    """

    def __init__(self, documents: Sequence[Document]) -> None:
        self._documents = documents
        self._least_callers = [_least_callers(document) for document in documents]
        self._vocabulary = documents[0].graph.vocabulary
        if len(documents) > 1:
            names = (name for document in documents for name in document.snapshot.names.operations)
            self._vocabulary = LinkingWords(dict.fromkeys(names, True))
        self.elementary: list[Callee] = []
        """Those called from so many places that they are only named, and not followed."""
        self.piecewise: list[Callee] = []
        """Syntax-directed operations, which have an algorithm for each production."""
        self.deeper: list[Callee] = []
        """Those one call beyond the depth."""
        self.undefined: list[str] = []
        """What is written as a call, of something that none of the documents defines."""

    def walk(self, roots: Sequence[tuple[Clause, Content]], depth: int) -> Iterator[Callee]:
        """The operations to read in full. The others are in the lists once this has ended."""
        names = {clause.aoid for clause, _ in roots}
        # One clause may define several operations, each in an equation.
        read = {(0, clause.id) for clause, _ in roots}
        level = [content for _, content in roots]
        for distance in range(1, depth + 2):
            callers, level = level, list[Content]()
            for name in (name for content in callers for name in self._calls(content)):
                if name in names:
                    continue
                names.add(name)
                callee = self._callee(name, distance)
                if callee is None:
                    self.undefined.append(name)
                elif (callee.document, callee.clause.id) in read:
                    continue
                elif callee.clause.kind == "sdo":
                    self.piecewise.append(callee)
                elif self._is_elementary(callee):
                    self.elementary.append(callee)
                elif distance > depth:
                    self.deeper.append(callee)
                else:
                    read.add((callee.document, callee.clause.id))
                    level.append(self._documents[callee.document].snapshot.content(callee.clause))
                    yield callee

    def _calls(self, content: Content) -> Iterator[str]:
        """What a note, a description or a deleted step calls is no part of an algorithm."""
        for passage in passages(content):
            is_prose = passage.step is None and passage.kind not in ("early_error", "row")
            if passage.kind in _INFORMATIVE or (is_prose and content.algorithms):
                continue
            if passage.text.startswith("NOTE:"):
                continue
            text = without_edits(_DELETED.sub("", passage.text))
            for name, kind in self._vocabulary.in_text(text):
                if kind in ("call", "sdo"):
                    yield name
            if passage.step:
                yield from filter(None, _WRITTEN_AS_A_CALL.findall(text))

    def _callee(self, name: str, distance: int) -> Callee | None:
        for at, document in enumerate(self._documents):
            if clause := document.snapshot.names.operations.get(name):
                return Callee(name, clause, at, distance)
        # Older editions have operations that are only titled so, with no aoid.
        for at, document in enumerate(self._documents):
            for clause in document.snapshot.names.matches(name):
                if clause.name == name:
                    return Callee(name, clause, at, distance)
        return None

    def _is_elementary(self, callee: Callee) -> bool:
        """What a proposal or ECMA-402 defines is the reader's subject, however often it is called.

        `abs` and `floor` are defined in passing, in a clause about something else.
        """
        document = self._documents[callee.document]
        if document.spec != "262":
            return False
        callers = len(document.graph.sources.get(callee.name, ()))
        in_passing = callee.name not in (callee.clause.aoid, callee.clause.name)
        return in_passing or callers >= self._least_callers[callee.document]


def _least_callers(document: Document) -> float:
    algorithms = sum(1 for clause in document.snapshot.clauses if clause.algorithm_count)
    return max(_FEWEST_CALLERS_OF_ELEMENTARY, algorithms * _ELEMENTARY_SHARE)
