"""From source files to a snapshot, going over only what differs from the snapshot before."""

from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from .ecmarkup.parts import Draft
from .ecmarkup.scan import Flaw, Read, bad_source, scan
from .snapshot import Snapshot


class Parse:
    """A document that has been scanned. Its `unread` pieces can be drafted in any process.

    A source that is unbalanced or half written is refused with `bad_source`, naming file and line.
    Tags that do not balance are mended instead if `tolerant`, which is for text that has been
    committed, and so are those that were mended in `previous`.
    """

    def __init__(
        self, entry: str, read: Read, previous: Snapshot | None = None, *, tolerant: bool = False
    ) -> None:
        old_pieces, old_drafts = previous.parts if previous else ((), ())
        self._previous = previous
        self._known = dict(zip([piece.key for piece in old_pieces], old_drafts, strict=True))
        self._pieces = scan(entry, read, old_pieces)
        if not tolerant:
            _refuse_new_flaws(self._pieces[0].flaws, previous.flaws if previous else ())
        self.unread = [p for p in self._pieces if p.source and p.key not in self._known]

    def finish(self, drafts: Sequence[Draft] | None = None) -> Snapshot:
        """`drafts` are those of `unread`. Without them, they are made here."""
        if drafts is None:
            # Imported here so that a process which only decodes snapshots loads no HTML parser.
            from .ecmarkup.draft import draft_all

            drafts = draft_all(self.unread)
        known = self._known | dict(zip([piece.key for piece in self.unread], drafts, strict=True))
        pieces = [replace(piece, source=b"") if piece.source else piece for piece in self._pieces]
        return Snapshot(pieces, [known[piece.key] for piece in pieces], self._previous)


def _refuse_new_flaws(flaws: Sequence[Flaw], old_flaws: Sequence[Flaw]) -> None:
    allowed = Counter((flaw.file, flaw.problem) for flaw in old_flaws)
    for flaw in flaws:
        allowed[flaw.file, flaw.problem] -= 1
        if allowed[flaw.file, flaw.problem] < 0:
            raise bad_source(flaw.file, flaw.line, flaw.problem)
