"""Cutting a document into clauses without parsing its HTML.

An HTML parser gives no positions and no errors, and one unclosed `<p>` makes it nest the next
clause. This scan knows only the clause tags, imports, and the places where a tag is not a tag.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from hashlib import sha256

from msgspec import Struct
from msgspec.structs import replace

from ...base.limits import MAX_NESTING
from ...base.refusal import Refusal
from .tags import attributes, imported_path, next_token

Read = Callable[[str], bytes]

#: Stands where a subclause stood, in its parent's source.
SUBCLAUSE = "emu-subclause"
#: Without a limit, a few small files that each import the next twice would never end.
MAX_IMPORTS_OF_A_FILE = 100
TOO_DEEP = f"this is nested deeper than the limit of {MAX_NESTING} levels"

_PLACEHOLDER = f"<{SUBCLAUSE}></{SUBCLAUSE}>".encode()


class Flaw(Struct, frozen=True, array_like=True, gc=False):
    """Clause tags that do not balance. ecmarkup overlooks this, as in ECMA-402 ES2017."""

    file: str
    line: int
    problem: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.problem}"


class Piece(Struct, frozen=True, array_like=True, gc=False):
    """A clause's own source: from its opening tag on, imports in place, subclauses cut out."""

    #: Empty where the piece was taken over from an earlier scan.
    source: bytes
    #: A hash of the source.
    key: bytes
    file: str
    line: int
    end_line: int
    parent: int | None
    descendants: int
    #: What lets a later scan step over the clause and its subclauses: the opening tag, and the
    #: size and hash of all up to the closing one. No hash if an import or a flaw lies within.
    opening: bytes = b""
    size: int = 0
    span: bytes = b""
    #: Of the document: each was mended as an HTML parser would mend it.
    flaws: tuple[Flaw, ...] = ()


class PastLimit(Exception):
    """Why a piece cannot be parsed. It becomes `bad_source` where the piece's place is known."""


def bad_source(file: str, line: int, problem: str) -> Refusal:
    return Refusal("bad_source", f"{file}:{line}: {problem}", file=file, line=line)


def fingerprint(data: bytes | memoryview) -> bytes:
    return sha256(data).digest()[:12]


def scan(entry: str, read: Read, earlier: Sequence[Piece] = ()) -> list[Piece]:
    """The document itself, then its clauses in order."""
    scanner = _Scanner(read, earlier)
    document = _Open(0, b"", b"", entry, 0, 1, 0)
    scanner.stack.append(document)
    lines = scanner.file(entry, read(entry))
    if scanner.flaws and earlier:
        # Placing a flaw takes the indents of the clauses that were stepped over.
        return scan(entry, read)
    if len(scanner.pieces) == 1:
        raise bad_source(entry, lines, "there is no <emu-clause> in this document")
    source, count = b"".join(document.own), len(scanner.pieces) - 1
    scanner.pieces[0] = Piece(
        source, fingerprint(source), entry, 1, lines, None, count, flaws=tuple(scanner.flaws)
    )
    return scanner.pieces


@dataclass(slots=True)
class _Open:
    """A clause whose closing tag is yet to come."""

    index: int
    element: bytes
    opening: bytes
    file: str
    start: int
    line: int
    irregular_before: int
    own: list[bytes] = field(default_factory=list[bytes])


_UNFINISHED = Piece(b"", b"", "", 0, 0, None, 0)


class _Scanner:
    def __init__(self, read: Read, earlier: Sequence[Piece]) -> None:
        self.read = read
        self.earlier = earlier
        self.reusable = {piece.opening: at for at, piece in enumerate(earlier) if piece.span}
        self.pieces = [_UNFINISHED]
        self.stack: list[_Open] = []
        self.importing: list[str] = []
        self.imports = Counter[str]()
        self.flaws: list[Flaw] = []
        #: Counts the imports and flaws so far: a clause with one inside is always scanned anew.
        self.irregular = 0

    def file(self, path: str, data: bytes) -> int:
        """Scan one file, whose clauses must all close within it, and count its lines."""
        data = data.removeprefix(b"\xef\xbb\xbf")
        if b"\r" in data:
            data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if not data or data.isspace():
            raise bad_source(path, 1, "the file is empty")
        self.importing.append(path)
        floor = len(self.stack)
        closed: list[tuple[_Open, int]] = []
        taken, at, line = 0, 0, 1

        while token := next_token(data, at):
            line = self.take(data[taken : token.start()], path, line)
            if not token["rest"]:
                raise bad_source(path, line, _unfinished(token))
            at = token.end()
            element = token["element"].lower()
            if element == b"import":
                if not token["slash"]:
                    self.follow(token[0], path, line)
            elif token["slash"]:
                if len(self.stack) > floor and self.stack[-1].element == element:
                    closed.append((self.stack[-1], token.start()))
                    self.close(data, at, line + token[0].count(b"\n"))
                else:
                    self.mend(data, closed, floor, element, Flaw(path, line, _stray(element)))
            elif whole := self.reuse(data, token, path, line):
                taken = at = token.start() + whole.size
                line = whole.end_line
                continue
            else:
                self.open(element, token, path, line)
                taken = token.start()
                continue
            line += token[0].count(b"\n")
            taken = at

        line = self.take(data[taken:], path, line)
        if len(self.stack) > floor:
            self.report(data, closed, _unclosed(self.stack[-1]))
            while len(self.stack) > floor:
                self.close(data, len(data), line)
        self.importing.pop()
        return line

    def take(self, text: bytes, path: str, line: int) -> int:
        """Give text to the innermost clause, and return the line on which it ends."""
        try:
            if not text.isascii():
                text.decode()
        except UnicodeDecodeError as error:
            line += text.count(b"\n", 0, error.start)
            raise bad_source(path, line, "the text is not UTF-8; save it as UTF-8") from None
        self.stack[-1].own.append(text)
        return line + text.count(b"\n")

    def open(self, element: bytes, token: re.Match[bytes], path: str, line: int) -> None:
        if len(self.stack) > MAX_NESTING:
            raise bad_source(path, line, TOO_DEEP)
        self.stack[-1].own.append(_PLACEHOLDER)
        self.stack.append(
            _Open(len(self.pieces), element, token[0], path, token.start(), line, self.irregular)
        )
        self.pieces.append(_UNFINISHED)

    def report(self, data: bytes, closed: list[tuple[_Open, int]], symptom: Flaw) -> None:
        self.flaws.append(_misplaced(data, closed) or symptom)
        self.irregular += 1
        closed.clear()

    def mend(
        self, data: bytes, closed: list[tuple[_Open, int]], floor: int, element: bytes, flaw: Flaw
    ) -> None:
        """A closing tag ends all that was opened since its element, or else is passed over."""
        still_open = [clause.element for clause in self.stack[floor:]]
        self.report(data, closed, _unclosed(self.stack[-1]) if element in still_open else flaw)
        while element in still_open:
            self.close(data, 0, flaw.line)
            if still_open.pop() == element:
                break

    def close(self, data: bytes, end: int, line: int) -> None:
        clause = self.stack.pop()
        span = memoryview(data)[clause.start : end]
        source = b"".join(clause.own)
        self.pieces[clause.index] = Piece(
            source,
            fingerprint(source),
            clause.file,
            clause.line,
            line,
            self.stack[-1].index,
            len(self.pieces) - clause.index - 1,
            clause.opening,
            len(span),
            fingerprint(span) if clause.irregular_before == self.irregular else b"",
        )

    def reuse(self, data: bytes, token: re.Match[bytes], path: str, line: int) -> Piece | None:
        """Take over a clause and its subclauses from the earlier scan, if no byte has changed."""
        first = self.reusable.get(token[0])
        if first is None:
            return None
        old = self.earlier[first]
        if fingerprint(memoryview(data)[token.start() : token.start() + old.size]) != old.span:
            return None
        index = len(self.pieces)
        down, along = line - old.line, index - first
        family = self.earlier[first : first + old.descendants + 1]
        if down or along or path != old.file:
            family = [
                replace(
                    piece,
                    file=path,
                    line=piece.line + down,
                    end_line=piece.end_line + down,
                    parent=(piece.parent or 0) + along,
                )
                for piece in family
            ]
        self.pieces += family
        self.pieces[index] = replace(family[0], parent=self.stack[-1].index)
        self.stack[-1].own.append(_PLACEHOLDER)
        return family[0]

    def follow(self, tag: bytes, importer: str, line: int) -> None:
        href = attributes(tag).get("href", "")
        path = imported_path(importer, href)
        self.irregular += 1
        self.imports[path] += 1
        problem = None
        if not href or "\0" in href:
            problem = "<emu-import> needs an href that names a file"
        elif path.partition("/")[0] in ("", ".."):
            problem = f"the import {href} lies outside the repository"
        elif path in self.importing:
            problem = f"{path} imports itself"
        elif self.imports[path] > MAX_IMPORTS_OF_A_FILE:
            problem = f"{path} is imported more than {MAX_IMPORTS_OF_A_FILE} times"
        elif len(self.importing) > MAX_NESTING:
            problem = TOO_DEEP
        if problem:
            raise bad_source(importer, line, problem)
        try:
            data = self.read(path)
        except (FileNotFoundError, IsADirectoryError, NotADirectoryError):
            raise bad_source(importer, line, f"the imported file {path} is missing") from None
        self.file(path, data)


def _unfinished(token: re.Match[bytes]) -> str:
    if name := token["opaque"]:
        return "this comment never ends" if name == b"!--" else f"<{name.decode()}> never ends"
    if name := token["element"]:
        return f"this <emu-{name.decode()}> tag never ends"
    return "a merge conflict is unresolved here"


def _stray(element: bytes) -> str:
    return f"</emu-{element.decode()}> closes nothing"


def _unclosed(clause: _Open) -> Flaw:
    tag = " ".join(clause.opening.decode(errors="replace").split())
    return Flaw(clause.file, clause.line, f"{tag[:200]} is never closed")


def _misplaced(data: bytes, closed: list[tuple[_Open, int]]) -> Flaw | None:
    """Where the balance was probably lost: the count only shows it at the end of the chapter.

    That is the first closing tag that is indented unlike the tag that it closed, among those that
    no well-indented clause encloses.
    """
    suspects: list[tuple[_Open, int]] = []
    for clause, end in closed:
        opened, ended = _indent(data, clause.start), _indent(data, end)
        if opened is None or ended is None or opened == ended:
            while suspects and suspects[-1][0].start > clause.start:
                suspects.pop()
        else:
            suspects.append((clause, end))
    if not suspects:
        return None
    clause, end = suspects[0]
    if (_indent(data, end) or 0) < (_indent(data, clause.start) or 0):
        return _unclosed(clause)
    line = clause.line + data.count(b"\n", clause.start, end)
    return Flaw(clause.file, line, _stray(clause.element))


def _indent(data: bytes, at: int) -> int | None:
    """The column of a tag that begins its line."""
    before = data[max(0, at - 2 * MAX_NESTING) : at].rpartition(b"\n")[2]
    return None if before.strip() else len(before)
